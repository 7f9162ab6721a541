//! A node's key, and the recipe that is hashed into it and that explains why two keys differ.

use crate::{Content, Digest, FileId, Index, NodeId, Text, binary};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// Names the result of running a node on particular inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default, Serialize, Deserialize)]
pub struct Key(pub Digest);

impl Key {
    pub fn of(recipe: &[u8]) -> Self {
        Self(Digest::of(recipe))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Changes whenever the same recipe would mean something else.
const RECIPE_VERSION: u8 = 1;

/// A recipe as [`write_recipe`] lays it out.
#[derive(Deserialize)]
struct Recipe<'a> {
    _version: u8,
    tool_name: &'a str,
    tool: Digest,
    arguments: Vec<&'a str>,
    env: BTreeMap<&'a str, &'a str>,
    inputs: Vec<(&'a str, Content)>,
    outputs: Vec<&'a str>,
    depfile: Option<&'a str>,
}

/// Serialises what an iterator yields as a sequence, without collecting it.
struct Sequence<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Sequence<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// Replaces `recipe` with everything that decides the node's result.
pub fn write_recipe(
    recipe: &mut Vec<u8>,
    index: &Index,
    id: NodeId,
    tool: Digest,
    content: impl Fn(FileId) -> Content,
) {
    let node = index.node(id);
    // A program may act on the name that it is called by, but its folder is no part of it.
    let tool_name = node.command[0].rsplit('/').next().unwrap_or_default();
    let inputs = index
        .inputs(id)
        .iter()
        .map(|&file| (index.path(file), content(file)));
    let outputs = index.outputs(id).iter().map(|&file| index.path(file));
    let fields = (
        RECIPE_VERSION,
        tool_name,
        tool,
        &node.command[1..],
        &node.env,
        Sequence(inputs),
        Sequence(outputs),
        &node.depfile,
    );
    recipe.clear();
    binary::encode_into(&fields, recipe);
}

/// One way in which two recipes differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Tool(Text),
    Arguments {
        removed: Vec<Text>,
        added: Vec<Text>,
    },
    Variable(Text),
    Input(Text),
    InputMode(Text),
    InputAdded(Text),
    InputRemoved(Text),
    InputOrder,
    Outputs,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tool(name) => write!(
                f,
                "tool `{name}`, or a library or program that it uses, changed"
            ),
            Self::Arguments { removed, added } => match (&removed[..], &added[..]) {
                ([], _) => write!(f, "argument `{}` was added", abridge(added)),
                (_, []) => write!(f, "argument `{}` was removed", abridge(removed)),
                _ => write!(
                    f,
                    "argument `{}` became `{}`",
                    abridge(removed),
                    abridge(added)
                ),
            },
            Self::Variable(name) => write!(f, "variable `{name}` changed"),
            Self::Input(path) => write!(f, "input `{path}` changed"),
            Self::InputMode(path) => write!(f, "the executable bit of input `{path}` changed"),
            Self::InputAdded(path) => write!(f, "input `{path}` was added"),
            Self::InputRemoved(path) => write!(f, "input `{path}` was removed"),
            Self::InputOrder => f.write_str("the inputs are listed in another order"),
            Self::Outputs => f.write_str("the list of outputs or the depfile changed"),
        }
    }
}

fn abridge(words: &[Text]) -> String {
    match words {
        [first, .., last] if words.len() > 8 => format!("{first} ... {last}"),
        _ => words.join(" "),
    }
}

/// How the recipe `new` differs from `old`. Empty if they are equal or one is not a recipe.
pub fn changes(old: &[u8], new: &[u8]) -> Vec<Change> {
    let (Ok(old), Ok(new)) = (binary::decode::<Recipe>(old), binary::decode::<Recipe>(new)) else {
        return Vec::new();
    };
    let mut changes = Vec::new();
    if (old.tool_name, old.tool) != (new.tool_name, new.tool) {
        changes.push(Change::Tool(new.tool_name.into()));
    }
    changes.extend(argument_change(&old.arguments, &new.arguments));
    let names: BTreeSet<_> = old.env.keys().chain(new.env.keys()).collect();
    let changed = names
        .into_iter()
        .filter(|name| old.env.get(*name) != new.env.get(*name));
    changes.extend(changed.map(|name| Change::Variable((*name).into())));
    changes.extend(input_changes(&old.inputs, &new.inputs));
    if (old.outputs, old.depfile) != (new.outputs, new.depfile) {
        changes.push(Change::Outputs);
    }
    changes
}

fn argument_change(mut old: &[&str], mut new: &[&str]) -> Option<Change> {
    while !old.is_empty() && old.first() == new.first() {
        (old, new) = (&old[1..], &new[1..]);
    }
    while !old.is_empty() && old.last() == new.last() {
        (old, new) = (&old[..old.len() - 1], &new[..new.len() - 1]);
    }
    let owned = |words: &[&str]| words.iter().map(Text::new).collect();
    (old != new).then(|| Change::Arguments {
        removed: owned(old),
        added: owned(new),
    })
}

fn input_changes(old: &[(&str, Content)], new: &[(&str, Content)]) -> Vec<Change> {
    let mut before: BTreeMap<_, _> = old.iter().copied().collect();
    let after: BTreeMap<_, _> = new.iter().copied().collect();
    let mut changes = Vec::new();
    for (path, now) in after {
        match before.remove(path) {
            None => changes.push(Change::InputAdded(path.into())),
            Some(was) if was.digest != now.digest => changes.push(Change::Input(path.into())),
            Some(was) if was != now => changes.push(Change::InputMode(path.into())),
            Some(_) => {}
        }
    }
    changes.extend(
        before
            .into_keys()
            .map(|path| Change::InputRemoved(path.into())),
    );
    if changes.is_empty() && old != new {
        changes.push(Change::InputOrder);
    }
    changes
}

/// Each node's key as far as the graph alone tells: an input not yet built stands as its
/// producer's key, a source as its entry in `digests`, and a tool as its declaration.
pub fn planned_keys(index: &Index) -> Vec<Key> {
    let mut keys = vec![Key::default(); index.graph.nodes.len()];
    for &id in index.order() {
        keys[id.index()] = Key::of(&planned_recipe(index, id, &keys));
    }
    keys
}

pub(crate) fn planned_recipe(index: &Index, id: NodeId, keys: &[Key]) -> Vec<u8> {
    let graph = index.graph;
    let tool = graph.tools.get(&index.node(id).command[0]);
    let tool = Digest::of(&binary::encode(
        &tool.map(|tool| (&tool.target, tool.identity)),
    ));
    let mut recipe = Vec::new();
    write_recipe(&mut recipe, index, id, tool, |file| {
        let digest = match index.producer(file) {
            Some(producer) => keys[producer.index()].0,
            None => graph
                .digests
                .get(index.path(file))
                .copied()
                .unwrap_or_default(),
        };
        Content {
            digest,
            executable: false,
        }
    });
    recipe
}
