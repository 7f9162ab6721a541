//! The graph as plain data, which generators build and transforms rewrite.

use crate::Digest;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// A string that is cheap to clone and, when short, to make.
pub type Text = smol_str::SmolStr;

/// The `PATH` of every command that declares no other.
pub const FIXED_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// Commands and the files between them. Paths are relative to the folder that the executor runs in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// What the first words of commands stand for. Any other is a path or is found on the `PATH`.
    pub tools: BTreeMap<Text, Tool>,
    /// The outputs to build when none is asked for. If empty, those that no node reads.
    pub targets: Vec<Text>,
    /// Source inputs as the generator saw them, for `dump` and `diff`. The executor believes one
    /// only when its caller also provides the bytes.
    pub digests: BTreeMap<Text, Digest>,
}

/// One command. Its key covers `command`, `env`, `inputs`, `outputs` and `depfile`; the rest say how to run it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Node {
    pub name: Text,
    /// The tool, then its arguments.
    pub command: Vec<Text>,
    #[serde(default)]
    pub inputs: Vec<Text>,
    pub outputs: Vec<Text>,
    #[serde(default)]
    pub env: BTreeMap<Text, Text>,
    /// A file in Make's syntax in which the command lists further inputs that it read.
    #[serde(default)]
    pub depfile: Option<Text>,
    /// The generator is sure that it reads only its tool, its inputs and what its depfile names, writes
    /// only its outputs, and gives the same in any folder. It is then not observed.
    #[serde(default)]
    pub vouched: bool,
    /// With `false` it is not observed, and unless it is vouched for its result is not shared.
    #[serde(default)]
    pub observe: Option<bool>,
    /// Cost relative to the graph's other nodes.
    #[serde(default)]
    pub size: u64,
    /// Estimated peak memory in bytes.
    #[serde(default)]
    pub memory: u64,
    /// Added to `memory` for each byte of the inputs, whose sizes a generator may not know.
    #[serde(default)]
    pub memory_per_input_byte: u64,
    #[serde(default)]
    pub batch: Option<Batch>,
    /// What counters and reports file the node under, such as `compile`.
    #[serde(default)]
    pub kind: Text,
    /// The package or module that the node belongs to.
    #[serde(default)]
    pub package: Text,
    /// Names of the things, such as functions, that were grouped into the node.
    #[serde(default)]
    pub members: Vec<Text>,
}

/// Lets nodes with the same `env` and the same first `shared` words run as one process: those
/// words, then the remaining words of each member in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    pub shared: usize,
    /// Unless the user chose the job count, more than four such processes run at once only if
    /// each gets this much `size`.
    #[serde(default)]
    pub worthwhile_size: u64,
}

/// A program that commands call by name, so that keys do not hold its path.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tool {
    /// Where it is. If absent, it is looked for by name beside the executor, then on the `PATH`.
    pub path: Option<Text>,
    /// Programs that it starts, whose contents and libraries are part of its identity.
    pub helpers: Vec<Text>,
    /// Anything else that decides its results, such as its target.
    pub target: Text,
    /// Stands for the contents of the tool, its libraries and its helpers, which are then not read.
    pub identity: Option<Digest>,
}

impl Node {
    /// The command as a POSIX shell would take it, without its environment.
    pub fn command_line(&self) -> String {
        let words: Vec<_> = self.command.iter().map(|word| shell_quote(word)).collect();
        words.join(" ")
    }
}

/// Quotes `word`, if it needs it, so that a POSIX shell reads it as one argument.
pub fn shell_quote(word: &str) -> Cow<'_, str> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+./,:=@%".contains(&byte);
    if !word.is_empty() && word.bytes().all(plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}
