//! Validates a graph and numbers its files and edges.

use crate::{Graph, Node, Text};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::borrow::Cow;

/// A position in [`Graph::nodes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

/// A distinct path of a graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum GraphError {
    #[error("node `{node}` {problem}")]
    Malformed { node: Text, problem: &'static str },
    #[error("two nodes are named `{0}`")]
    DuplicateName(Text),
    #[error("`{path}` is produced by both `{first}` and `{second}`")]
    TwoProducers {
        path: Text,
        first: Text,
        second: Text,
    },
    #[error("dependency cycle: {}", .0.join(" -> "))]
    Cycle(Vec<Text>),
    #[error("unknown target `{0}`: no node has that name or produces that file")]
    UnknownTarget(Text),
}

/// Removes `.` components and doubled slashes. `..` stays, as it may follow a symbolic link.
pub fn normalize(path: &str) -> Cow<'_, str> {
    let relative = path.strip_prefix('/').unwrap_or(path);
    let redundant = |part: &[u8]| matches!(part, b"" | b".");
    if !relative
        .as_bytes()
        .split(|&byte| byte == b'/')
        .any(redundant)
    {
        return path.into();
    }
    let parts: Vec<_> = relative
        .split('/')
        .filter(|part| !redundant(part.as_bytes()))
        .collect();
    match &path[..path.len() - relative.len()] {
        "" if parts.is_empty() => ".".into(),
        root => format!("{root}{}", parts.join("/")).into(),
    }
}

/// One list of files for each node, stored end to end.
#[derive(Clone, Default)]
struct FileLists {
    files: Vec<FileId>,
    ends: Vec<usize>,
}

impl FileLists {
    fn get(&self, node: NodeId) -> &[FileId] {
        let start = node
            .index()
            .checked_sub(1)
            .map_or(0, |before| self.ends[before]);
        &self.files[start..self.ends[node.index()]]
    }
}

/// A graph that is known to be well formed and free of cycles.
#[derive(Clone)]
pub struct Index<'g> {
    pub graph: &'g Graph,
    paths: Vec<Cow<'g, str>>,
    ids: FxHashMap<Cow<'g, str>, FileId>,
    producers: Vec<Option<NodeId>>,
    inputs: FileLists,
    outputs: FileLists,
    order: Vec<NodeId>,
}

impl<'g> Index<'g> {
    pub fn new(graph: &'g Graph) -> Result<Self, GraphError> {
        let count = graph.nodes.len();
        let mut index = Self {
            graph,
            paths: Vec::with_capacity(2 * count),
            ids: FxHashMap::with_capacity_and_hasher(2 * count, FxBuildHasher),
            producers: Vec::with_capacity(2 * count),
            inputs: FileLists::default(),
            outputs: FileLists::default(),
            order: Vec::new(),
        };
        let mut names = FxHashSet::with_capacity_and_hasher(count, FxBuildHasher);
        for (id, node) in index.node_ids().zip(&graph.nodes) {
            if let Some(problem) = problem_with(node) {
                return Err(GraphError::Malformed {
                    node: node.name.clone(),
                    problem,
                });
            }
            if !names.insert(node.name.as_str()) {
                return Err(GraphError::DuplicateName(node.name.clone()));
            }
            index.add_outputs(id, node)?;
        }
        for node in &graph.nodes {
            index.add_inputs(node);
        }
        index.order = index.sort()?;
        Ok(index)
    }

    /// The same, with each input replaced by the file that `real` says it is.
    pub fn with_inputs(&self, real: impl Fn(FileId) -> FileId) -> Result<Self, GraphError> {
        let mut index = self.clone();
        (index.inputs.files.iter_mut()).for_each(|file| *file = real(*file));
        index.order = index.sort()?;
        Ok(index)
    }

    fn intern(&mut self, path: &'g str) -> FileId {
        *self.ids.entry(normalize(path)).or_insert_with_key(|path| {
            self.paths.push(path.clone());
            self.producers.push(None);
            FileId(self.paths.len() as u32 - 1)
        })
    }

    fn add_outputs(&mut self, id: NodeId, node: &'g Node) -> Result<(), GraphError> {
        for path in &node.outputs {
            let file = self.intern(path);
            if let Some(first) = self.producers[file.index()].replace(id) {
                return Err(GraphError::TwoProducers {
                    path: path.clone(),
                    first: self.node(first).name.clone(),
                    second: node.name.clone(),
                });
            }
            self.outputs.files.push(file);
        }
        self.outputs.ends.push(self.outputs.files.len());
        Ok(())
    }

    fn add_inputs(&mut self, node: &'g Node) {
        for path in &node.inputs {
            let file = self.intern(path);
            self.inputs.files.push(file);
        }
        self.inputs.files.extend(self.built_tool(node));
        self.inputs.ends.push(self.inputs.files.len());
    }

    /// The file that `node` runs, if the graph itself builds it.
    pub fn built_tool(&self, node: &Node) -> Option<FileId> {
        let name = &node.command[0];
        let declared = self
            .graph
            .tools
            .get(name)
            .and_then(|tool| tool.path.as_ref());
        let path = declared.or(name.contains('/').then_some(name))?;
        self.file(path)
            .filter(|&file| self.producer(file).is_some())
    }

    /// A depth-first search with its own stack, since chains may be millions long.
    fn sort(&self) -> Result<Vec<NodeId>, GraphError> {
        #[derive(Clone, Copy, PartialEq)]
        enum Mark {
            New,
            Open,
            Closed,
        }
        let mut marks = vec![Mark::New; self.graph.nodes.len()];
        let mut order = Vec::with_capacity(marks.len());
        let mut stack: Vec<(NodeId, usize)> = Vec::new();
        for root in self.node_ids() {
            if marks[root.index()] == Mark::New {
                stack.push((root, 0));
            }
            while let Some((node, visited)) = stack.last_mut() {
                marks[node.index()] = Mark::Open;
                let Some(&input) = self.inputs(*node).get(*visited) else {
                    marks[node.index()] = Mark::Closed;
                    order.push(*node);
                    stack.pop();
                    continue;
                };
                *visited += 1;
                let Some(next) = self.producer(input) else {
                    continue;
                };
                match marks[next.index()] {
                    Mark::New => stack.push((next, 0)),
                    Mark::Open => return Err(self.cycle(&stack, next, input)),
                    Mark::Closed => {}
                }
            }
        }
        Ok(order)
    }

    fn cycle(&self, stack: &[(NodeId, usize)], start: NodeId, closing: FileId) -> GraphError {
        let ring = stack.iter().skip_while(|(node, _)| *node != start);
        let files = ring.map(|&(node, visited)| self.inputs(node)[visited - 1]);
        let path = std::iter::once(closing).chain(files);
        GraphError::Cycle(path.map(|file| self.path(file).into()).collect())
    }

    pub fn node_ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.graph.nodes.len() as u32).map(NodeId)
    }

    pub fn node(&self, id: NodeId) -> &'g Node {
        &self.graph.nodes[id.index()]
    }

    pub fn file_count(&self) -> usize {
        self.paths.len()
    }

    pub fn file(&self, path: &str) -> Option<FileId> {
        self.ids.get(&*normalize(path)).copied()
    }

    /// The normalised path.
    pub fn path(&self, file: FileId) -> &str {
        &self.paths[file.index()]
    }

    pub fn producer(&self, file: FileId) -> Option<NodeId> {
        self.producers[file.index()]
    }

    /// The declared inputs in order, then the tool if the graph builds it.
    pub fn inputs(&self, node: NodeId) -> &[FileId] {
        self.inputs.get(node)
    }

    pub fn outputs(&self, node: NodeId) -> &[FileId] {
        self.outputs.get(node)
    }

    /// The normalised paths of the node's outputs.
    pub fn output_paths(&self, node: NodeId) -> impl Iterator<Item = &str> {
        self.outputs(node).iter().map(|&file| self.path(file))
    }

    /// The producer of each input that has one; a node may come up more than once.
    pub fn dependencies(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.inputs(node)
            .iter()
            .filter_map(|&file| self.producer(file))
    }

    /// Every node, each after those that it depends on.
    pub fn order(&self) -> &[NodeId] {
        &self.order
    }

    /// The files that `targets`, which are outputs or node names, stand for; or the default ones.
    pub fn targets(&self, targets: &[Text]) -> Result<Vec<FileId>, GraphError> {
        let targets = if targets.is_empty() {
            &self.graph.targets
        } else {
            targets
        };
        if targets.is_empty() {
            let mut read = vec![false; self.file_count()];
            self.inputs
                .files
                .iter()
                .for_each(|file| read[file.index()] = true);
            return Ok(self
                .outputs
                .files
                .iter()
                .copied()
                .filter(|file| !read[file.index()])
                .collect());
        }
        let mut files = Vec::new();
        let mut by_name: Option<FxHashMap<&Text, NodeId>> = None;
        for target in targets {
            if let Some(file) = self
                .file(target)
                .filter(|&file| self.producer(file).is_some())
            {
                files.push(file);
                continue;
            }
            let names = by_name.get_or_insert_with(|| {
                self.node_ids()
                    .map(|id| (&self.node(id).name, id))
                    .collect()
            });
            let node = names
                .get(target)
                .ok_or_else(|| GraphError::UnknownTarget(target.clone()))?;
            files.extend(self.outputs(*node));
        }
        Ok(files)
    }
}

fn problem_with(node: &Node) -> Option<&'static str> {
    let paths = || node.inputs.iter().chain(&node.outputs).chain(&node.depfile);
    let texts = paths()
        .chain(&node.command)
        .chain(node.env.keys())
        .chain(node.env.values());
    if node.command.first().is_none_or(|tool| tool.is_empty()) {
        Some("has no command")
    } else if node.outputs.is_empty() {
        Some("has no outputs")
    } else if paths().any(|path| path.is_empty()) {
        Some("has an empty path")
    } else if { texts }.any(|text| text.as_bytes().contains(&0)) {
        Some("has a NUL character in its command, environment or paths")
    } else if node
        .env
        .keys()
        .any(|name| name.is_empty() || name.contains('='))
    {
        Some("has a variable whose name is empty or holds `=`")
    } else if node
        .batch
        .is_some_and(|batch| !(1..=node.command.len()).contains(&batch.shared))
    {
        Some("has a batch that shares no word, or more words than its command has")
    } else if node.depfile.as_ref().is_some_and(|depfile| {
        node.inputs
            .iter()
            .any(|input| normalize(input) == normalize(depfile))
    }) {
        Some("has a depfile that is also its input")
    } else {
        None
    }
}
