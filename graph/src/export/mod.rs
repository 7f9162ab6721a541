//! Writes a graph as a Ninja file, a Makefile or a compilation database.

mod compdb;
mod make;
mod ninja;

use std::fmt::Write;
use std::path::Path;

use crate::{FIXED_PATH, Graph, Node, Text, shell_quote};

pub use compdb::compdb;
pub use make::{Makefile, make};
pub use ninja::ninja;

/// Linux takes at most 128 KiB in one argument, such as that of `sh -c`; a longer line is a script.
const LONGEST_LINE: usize = 100_000;

/// A graph, with what an exported file needs besides. Its tools should have paths.
pub struct Export<'a> {
    pub graph: &'a Graph,
    /// The absolute folder that the graph's paths start from. `None` keeps them relative, for a
    /// file that is run from that folder.
    pub folder: Option<&'a str>,
    /// A folder for the other tool's records, as a path of the graph.
    pub state: &'a str,
    pub regeneration: Option<Regeneration>,
}

/// How the exported file makes itself again.
pub struct Regeneration {
    /// The exported file, as a path of the graph.
    pub file: Text,
    /// Other names by which a user may give the file to the tool, which compares them as text.
    pub spellings: Vec<Text>,
    /// Its outputs are the graph's inputs that it writes, each only when it has changed. Its inputs
    /// may disappear, which is then a reason to run it. It inherits the tool's environment.
    pub node: Node,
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
        match self.folder {
            Some(folder) => Path::new(folder).join(path).display().to_string(),
            None => path.into(),
        }
    }

    /// A node's inputs and its program, so that a new compiler rebuilds.
    fn prerequisites<'n>(&'n self, node: &'n Node) -> impl Iterator<Item = &'n str> {
        let program = Some(program(self.graph, node)).filter(|word| word.contains('/'));
        node.inputs.iter().map(Text::as_str).chain(program)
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
        self.shell_line(launcher, node)
    }

    fn regeneration_line(&self, regeneration: &Regeneration) -> String {
        self.shell_line("env".into(), &regeneration.node)
    }

    fn shell_line(&self, mut line: String, node: &Node) -> String {
        for (name, value) in &node.env {
            let _ = write!(line, " {}", shell_quote(&format!("{name}={value}")));
        }
        let program = program(self.graph, node);
        if program.contains('=') {
            // `env` would take this program for one more variable.
            line.push_str(r#" /bin/sh -c 'exec "$0" "$@"'"#);
        }
        let arguments = node.command.iter().skip(1).map(Text::as_str);
        for word in std::iter::once(program).chain(arguments) {
            let _ = write!(line, " {}", shell_quote(word));
        }
        match self.folder {
            Some(folder) => format!("cd {} && {line}", shell_quote(folder)),
            None => line,
        }
    }
}
