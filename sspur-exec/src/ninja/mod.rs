//! Stands in for Ninja: reads its files and builds them, deciding by content what is dirty.
//!
//! `read` makes a `manifest`, `build` walks it and runs the dirty steps on the executor's
//! scheduler, and `log` is what one build leaves for the next. Like Ninja, all of it works in the
//! current folder.

mod build;
mod error;
mod files;
mod log;
mod manifest;
mod missing_edge;
mod read;
pub mod tools;
mod variables;

use std::path::Path;

pub use build::{Options, Verbosity, build};
pub use error::Error;

use crate::lock::FolderLock;
use manifest::Manifest;

/// The answer to `--version`, which CMake and Meson parse as Ninja's.
pub const VERSION: &str = "1.13.0-sspur";

/// A build file's path, and the text that it had a moment ago.
#[derive(Clone, Copy)]
pub struct BuildFile<'a> {
    pub path: &'a Path,
    pub text: &'a [u8],
}

impl BuildFile<'_> {
    /// Parses the file and, for a caller that `writes`, locks the folder that the file names.
    fn open(self, writes: bool) -> Result<(Manifest, Option<FolderLock>), Error> {
        let mut manifest = read::parse(self.path, self.text)?;
        if !writes {
            return Ok((manifest, None));
        }
        let folder = log::folder(&manifest);
        let mut waited = false;
        let lock = FolderLock::acquire(&folder, || {
            eprintln!("waiting for another build in this folder to finish");
            waited = true;
        });
        let lock = lock.map_err(Error::io("lock", &folder))?;
        if waited {
            // The other build may have regenerated the file.
            manifest = read::read(self.path)?;
        }
        Ok((manifest, Some(lock)))
    }
}
