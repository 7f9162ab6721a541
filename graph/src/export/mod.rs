//! Writes a graph as a Ninja file, a Makefile or a compilation database.

mod compdb;
mod make;
mod ninja;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use crate::{Digest, FIXED_PATH, Graph, Node, Text, shell_quote};

pub use compdb::compdb;
pub use make::{Makefile, make};
pub use ninja::ninja;

/// Linux takes at most 128 KiB in one argument, such as that of `sh -c`; a longer line is a script.
const LONGEST_LINE: usize = 100_000;

/// A graph, with what an exported file needs besides. Its tools should have paths.
pub struct Export<'a> {
    pub graph: &'a Graph,
    /// The folder that the graph's paths start from, as the other tool sees it.
    pub folder: &'a str,
    /// A folder for the other tool's records, as a path of the graph.
    pub state: &'a str,
    pub regeneration: Regeneration,
}

/// How the exported file makes itself again. Its paths are as the other tool sees them.
pub struct Regeneration {
    pub file: Text,
    /// Other names by which a user may give the file to the tool, which compares them as text.
    /// One that the format cannot express is left out.
    pub spellings: Vec<Text>,
    /// Where the command runs.
    pub folder: Text,
    pub command: Vec<Text>,
    /// What it gets besides the tool's environment.
    pub env: BTreeMap<Text, Text>,
    /// The files that it reads. One may disappear, which is then a reason to run it.
    pub sources: Vec<Text>,
    /// The graph's inputs that it writes, each only when it has changed, as paths of the graph.
    pub written: Vec<Text>,
}

impl Regeneration {
    fn line(&self) -> String {
        let words = self.command.iter().map(Text::as_str);
        shell_line(&self.folder, "env".into(), &self.env, words)
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{format} cannot express {text:?}, because of its {character:?}")]
pub struct ExportError {
    format: &'static str,
    text: String,
    character: char,
}

fn refuse(format: &'static str, text: &str, characters: &[char]) -> Result<(), ExportError> {
    match text.chars().find(|c| characters.contains(c)) {
        Some(character) => Err(ExportError {
            format,
            text: text.into(),
            character,
        }),
        None => Ok(()),
    }
}

/// What starts a node: its tool's path if the graph gives one.
fn program<'g>(graph: &'g Graph, node: &'g Node) -> &'g str {
    let word = node.command.first().map_or("", Text::as_str);
    let path = graph.tools.get(word).and_then(|tool| tool.path.as_deref());
    path.unwrap_or(word)
}

impl Export<'_> {
    /// A path of the graph, as the other tool should see it.
    fn locate(&self, path: &str) -> String {
        Path::new(self.folder).join(path).display().to_string()
    }

    /// A node's inputs and its program, so that a new compiler rebuilds.
    fn prerequisites<'n>(&'n self, node: &'n Node) -> impl Iterator<Item = &'n str> {
        let program = Some(program(self.graph, node)).filter(|word| word.contains('/'));
        node.inputs.iter().map(Text::as_str).chain(program)
    }

    /// Where a node's command goes when it is a script, as a path of the graph.
    fn script(&self, node: &Node) -> String {
        format!("{}/{:.16}.sh", self.state, Digest::of(node.name.as_bytes()))
    }

    /// The outputs that no node reads, unless the graph names its targets.
    fn targets(&self) -> Vec<&str> {
        if !self.graph.targets.is_empty() {
            return self.graph.targets.iter().map(Text::as_str).collect();
        }
        let nodes = || self.graph.nodes.iter();
        let read: rustc_hash::FxHashSet<_> = nodes().flat_map(|node| &node.inputs).collect();
        let outputs = nodes().flat_map(|node| &node.outputs);
        let unread = outputs.filter(|output| !read.contains(output));
        unread.map(Text::as_str).collect()
    }

    /// A shell line that runs a node as the executor does: in the folder, with only its variables.
    fn isolated_line(&self, node: &Node) -> String {
        let mut launcher = String::from("env -i");
        if !node.env.contains_key("PATH") {
            let _ = write!(launcher, " PATH={FIXED_PATH}");
        }
        let arguments = node.command.iter().skip(1).map(Text::as_str);
        let words = [program(self.graph, node)].into_iter().chain(arguments);
        shell_line(self.folder, launcher, &node.env, words)
    }
}

/// Adds variables and a command to `line`, which starts `env`, and makes it run in `folder`.
fn shell_line<'a>(
    folder: &str,
    mut line: String,
    env: &BTreeMap<Text, Text>,
    words: impl Iterator<Item = &'a str>,
) -> String {
    for (name, value) in env {
        let _ = write!(line, " {}", shell_quote(&format!("{name}={value}")));
    }
    let mut words = words.peekable();
    if words.peek().is_some_and(|program| program.contains('=')) {
        // `env` would take this program for one more variable.
        line.push_str(r#" /bin/sh -c 'exec "$0" "$@"'"#);
    }
    for word in words {
        let _ = write!(line, " {}", shell_quote(word));
    }
    // A leading dot keeps `cd` from searching CDPATH.
    let folder = Path::new(".").join(folder).display().to_string();
    format!("cd {} && {line}", shell_quote(&folder))
}
