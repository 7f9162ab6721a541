//! What the compiler leaves beside a build's record, so that symbols can be shown as source names.

use serde::{Deserialize, Serialize};
use sspur_graph::plan::Reason;
use sspur_graph::{Text, binary};
use std::path::Path;
use std::{fs, io};

const MAGIC: &[u8] = b"sspur catalogue 2\n";
const FILE: &str = "catalogue";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub profiling: Profiling,
    /// Every definition if compiles were profiled, and otherwise those that were isolated.
    pub definitions: Vec<Definition>,
    pub tiers: Vec<Tiered>,
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Profiling {
    #[default]
    Off,
    On,
    /// As `On`, but this C compiler is not clang, so only the fast generator is timed.
    WithoutC(String),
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
    /// Its tier and the reason, in words.
    pub tier: String,
}

/// The tier of one function or test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tiered {
    pub package: Text,
    pub name: Text,
    pub reason: Reason,
}

impl Catalogue {
    /// Replaces the catalogue in an executor's state folder.
    pub fn save(&self, state_dir: &Path) -> io::Result<()> {
        fs::write(state_dir.join(FILE), binary::seal(MAGIC, self))
    }

    /// A line with the tier of each function that is called `name` or `PACKAGE.name`.
    pub fn explain_tier(&self, name: &str) -> String {
        let is_meant = |it: &&Tiered| {
            let qualifier = name.strip_suffix(it.name.as_str());
            qualifier
                .is_some_and(|rest| rest.is_empty() || rest.strip_suffix('.') == Some(&it.package))
        };
        let line = |it: &Tiered| format!("{}.{} is {}\n", it.package, it.name, it.reason);
        self.tiers.iter().filter(is_meant).map(line).collect()
    }

    /// Whether it was `sspur` that built there.
    pub(crate) fn is_in(state_dir: &Path) -> bool {
        state_dir.join(FILE).exists()
    }

    /// An empty one if there is none, and a message if it cannot be read.
    pub fn load(state_dir: &Path) -> Result<Catalogue, String> {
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
