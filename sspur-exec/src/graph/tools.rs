//! The identities of one build's tools, each worked out once and kept in the journal.

use super::Error;
use crate::folder::{Freshness, Journal, table};
use crate::results::Store;
use crate::tool::{Identity, Search, ToolQuery};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_graph::{Graph, Node, Tool, binary};
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

/// Identifies a declared tool as a build in `dir` would. The digests of large files stay in the
/// store, so calling this early takes that time out of the build.
pub fn identify(name: &str, tool: &Tool, dir: &Path, store: &Store) -> Result<Identity, Error> {
    let (tool, search) = (Some(tool), Search::default());
    Ok(ToolQuery {
        name,
        tool,
        search,
        dir,
    }
    .identify(Some(store))?)
}

pub(super) struct Tools<'a> {
    graph: &'a Graph,
    dir: &'a Path,
    store: &'a Store,
    known: FxHashMap<(&'a str, Search<'a>), Arc<Identity>>,
    /// The last component of every path that an identity observed.
    file_names: FxHashSet<OsString>,
    /// Every identity that this build has used.
    pub used: Vec<Arc<Identity>>,
}

impl<'a> Tools<'a> {
    pub fn new(graph: &'a Graph, dir: &'a Path, store: &'a Store) -> Self {
        Self {
            graph,
            dir,
            store,
            known: FxHashMap::default(),
            file_names: FxHashSet::default(),
            used: Vec::new(),
        }
    }

    pub fn identity(
        &mut self,
        node: &'a Node,
        journal: &mut Journal,
    ) -> Result<Arc<Identity>, Error> {
        let key = (node.command[0].as_str(), Search::of(node));
        if let Some(identity) = self.known.get(&key) {
            return Ok(identity.clone());
        }
        let (name, search) = key.clone();
        let request = ToolQuery {
            name,
            tool: self.graph.tools.get(name),
            search,
            dir: self.dir,
        };
        let fingerprint = request.fingerprint().0;
        let saved = journal
            .get(table::TOOLS, &fingerprint)
            .and_then(|bytes| binary::decode::<Identity>(bytes).ok());
        let is_current = |mut saved: Identity| {
            (saved.observed.verify() == Freshness::Unchanged).then_some(saved)
        };
        let identity = match saved.and_then(is_current) {
            Some(saved) => saved,
            None => {
                let identity = request.identify(Some(self.store))?;
                // Serde cannot encode a `Path` that is not UTF-8, so such a tool is identified each time.
                if identity.path.to_str().is_some() {
                    journal.put(table::TOOLS, &fingerprint, &binary::encode(&identity));
                }
                identity
            }
        };
        let names = identity.observed.paths().filter_map(Path::file_name);
        self.file_names.extend(names.map(OsString::from));
        let identity = Arc::new(identity);
        self.known.insert(key, identity.clone());
        self.used.push(identity.clone());
        Ok(identity)
    }

    /// The build wrote `path`, which may be a library or program that some tool uses.
    pub fn note_written(&mut self, path: &str) {
        let name = Path::new(path).file_name();
        if name.is_some_and(|name| self.file_names.contains(name)) {
            self.known.retain(|_, identity| identity.observed.holds());
        }
    }
}
