//! What an observed command read and wrote, and who may use its result.
//!
//! A [`Trace`] follows a command's calls while it runs, and then gives [`Findings`]. Their facts say
//! what the command found at each path. Wherever the same facts hold, it would do the same again.

mod contents;
mod findings;
mod gcc;
mod listing;
mod programs;
mod roots;
mod sharing;
mod trace;
mod walk;

pub(crate) use contents::Contents;
pub(crate) use listing::Listing;
pub(crate) use programs::{COMPILERS, is_among};
pub(crate) use roots::{Roots, encodings};
pub(crate) use sharing::{Binding, Decline, Sharing};
pub(crate) use trace::Trace;

use crate::folder::{Snapshot, Stamp};
use crate::report::{Difference, Reason};
use serde::{Deserialize, Serialize};
use sspur_graph::{Content, Digest, Text};
use std::path::PathBuf;

/// What is at a path. No link is followed: each is a fact of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum State {
    Missing,
    Folder,
    /// A folder with the names that this digest stands for.
    Listed(Digest),
    Link(Text),
    /// A command that only asks for a file's metadata depends on its contents too, since it may take
    /// an unchanged time to mean that a copy in a cache of its own is still good.
    File(Content),
    /// A file's mode and modification time, as a second fact where the command may have used them.
    Metadata(u32, i64),
    /// A file that the command went on to replace, without reading it.
    Present,
    /// A device, a pipe or a socket.
    Special,
}

/// What a command found at one path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Fact {
    /// As [`Roots`] spells it.
    pub path: Text,
    pub state: State,
    /// It tried to read or run the file, and did not only ask about it.
    pub opened: bool,
    /// Its depfile names the file.
    pub in_depfile: bool,
}

impl State {
    pub fn metadata(stamp: Stamp) -> Self {
        Self::Metadata(stamp.mode, stamp.modified.0)
    }
}

impl Fact {
    /// Says how the path differs, now that it holds `now`.
    pub fn reason(&self, now: &State) -> Reason {
        let difference = match (&self.state, now) {
            (State::Missing, _) => Difference::Appeared,
            (_, State::Missing) => Difference::Vanished,
            (State::Link(_), _) => Difference::Link,
            (State::Metadata(..), _) => Difference::Metadata,
            (State::Listed(_), _) => Difference::Listing,
            _ => Difference::Changed,
        };
        let path = self.path.strip_prefix("//").unwrap_or(&self.path);
        Reason::Observed(path.replace('\0', "").into(), difference)
    }
}

/// What the graph or the Ninja file says of a command. Paths are relative to the build folder, or absolute.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    pub outputs: &'a [&'a str],
    /// Files that are neither inputs nor results, such as a depfile.
    pub scratch: &'a [&'a str],
    /// Folders in which nothing counts, such as a launcher's own cache.
    pub ignored: &'a [PathBuf],
    /// The command line and its variables, as it runs.
    pub text: &'a [u8],
    /// Its key was made with [`Roots::hide`], and so is the same in another checkout.
    pub roots_hidden: bool,
    /// Whether a path in the build folder is a source, or the output of another command.
    pub is_claimed: &'a dyn Fn(&str) -> bool,
}

/// All that observing one command showed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    /// In order of their paths.
    pub facts: Vec<Fact>,
    /// The files among them, as it found them.
    pub read: Vec<Snapshot>,
    /// Files that it made without declaring them, and that are restored with its outputs.
    pub side_files: Vec<(Text, Snapshot)>,
    /// The folders that it made, or made sure of, in the build folder.
    pub folders: Vec<Text>,
    /// Every other path at which it left a change.
    pub writes: Vec<Text>,
    /// The files that it opened more than once.
    pub reopened: Vec<Text>,
    /// It read one of its outputs, before or after writing it.
    pub read_output: bool,
    pub sharing: Sharing,
    /// A file that something else changed while it ran, so that the facts may not be what it saw.
    pub unsteady: Option<Text>,
    /// The file names of the programs that it ran.
    pub programs: Vec<Text>,
    /// Those of them that did not get the rights of their owner or group.
    pub setuid: Vec<Text>,
    /// The texts that an interpreter opened.
    pub scripts: Vec<PathBuf>,
}

impl Findings {
    /// What to tell the user if the command has failed.
    pub fn setuid_note(&self) -> Option<String> {
        let programs = self.setuid.join("`, `");
        (!programs.is_empty()).then(|| {
            format!(
                "it started `{programs}`, and a setuid program gains no rights while it is observed"
            )
        })
    }
}
