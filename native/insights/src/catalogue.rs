//! What the compiler leaves beside a build's record, so that symbols can be shown as source names.

use serde::{Deserialize, Serialize};
use sspur_graph::{Text, binary};
use std::path::Path;
use std::{fs, io};

const MAGIC: &[u8] = b"sspur catalogue 1\n";
const FILE: &str = "catalogue";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub profiling: Profiling,
    /// Every definition if compiles were profiled, and otherwise those that were isolated.
    pub definitions: Vec<Definition>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Profiling {
    #[default]
    Off,
    On,
    /// It was asked for, but this compiler is not clang.
    Unsupported(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Definition {
    pub symbol: Text,
    pub name: Text,
    pub package: Text,
    /// `PATH:LINE`, or empty for generated code.
    pub source: String,
    /// In IR instructions.
    pub size: u32,
    pub isolated: bool,
}

impl Catalogue {
    /// Replaces the catalogue in an executor's state folder. Most builds have none to write.
    pub fn save(&self, state_dir: &Path) -> io::Result<()> {
        let path = state_dir.join(FILE);
        if self.profiling != Profiling::Off || !self.definitions.is_empty() {
            return fs::write(path, binary::seal(MAGIC, self));
        }
        match fs::remove_file(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    /// An empty one if there is none, and a message if it cannot be read.
    pub(crate) fn load(state_dir: &Path) -> Result<Catalogue, String> {
        let path = state_dir.join(FILE);
        let unreadable =
            |cause: &dyn std::fmt::Display| format!("Cannot read {}: {cause}.", path.display());
        match fs::read(&path) {
            Ok(bytes) => binary::unseal(MAGIC, &bytes).map_err(|error| unreadable(&error)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Catalogue::default()),
            Err(error) => Err(unreadable(&error)),
        }
    }
}
