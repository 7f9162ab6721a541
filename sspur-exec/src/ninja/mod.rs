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
mod native_logs;
mod read;
pub mod tools;
mod variables;

use std::path::{Path, PathBuf};

pub use build::{Options, Phase, Summary, build};
pub use error::Error;

use crate::folder::stamp::find_same_file;
use crate::folder::{FolderLock, depfile};
use crate::report::{Event, Observer};
use files::as_path;
use manifest::Manifest;
use variables::Variable;

/// The answer to `--version`. It is three plain numbers, since build tools parse it as Ninja's.
pub const VERSION: &str = "1.13.2";

/// Where the build of `build.ninja` in the current folder keeps its state. The file chooses that.
pub fn state_folder() -> Option<PathBuf> {
    Some(log::folder(&read::read("build.ninja".as_ref()).ok()?))
}

/// Whether a Ninja file's build keeps its state in this folder.
pub fn has_state_in(folder: &Path) -> bool {
    folder.join(log::FILE_NAME).exists()
}

/// A build file's path, and the text that it had a moment ago.
#[derive(Clone, Copy)]
pub struct BuildFile<'a> {
    pub path: &'a Path,
    pub text: &'a [u8],
}

impl BuildFile<'_> {
    /// The name under which the build uses the file that `path` leads to, if it does.
    pub fn find_file(self, path: &Path) -> Option<PathBuf> {
        find_same_file(path, || {
            // A build may have made the file anew. One that cannot be read is reported by the build.
            let Ok(manifest) = read::read(self.path).or_else(|_| self.parse()) else {
                return Vec::new();
            };
            let log = log::Log::open(&manifest);
            let named = manifest.files.ids().map(|file| manifest.files.path(file));
            let mut files: Vec<_> = named
                .chain(log.paths().map(as_path))
                .map(PathBuf::from)
                .collect();
            for step in &manifest.steps {
                let depfile = manifest.value(step, Variable::DEPFILE).unwrap_or_default();
                let listed = depfile::read(as_path(&depfile)).unwrap_or_default();
                let command = manifest.value(step, Variable::COMMAND).unwrap_or_default();
                let program = command.split(u8::is_ascii_whitespace).next();
                let program = program.filter(|word| word.contains(&b'/'));
                let paths = listed.iter().chain([&depfile]).map(Vec::as_slice);
                files.extend(paths.chain(program).map(|path| as_path(path).into()));
            }
            files.extend(manifest.sources);
            files
        })
    }

    fn parse(self) -> Result<Manifest, Error> {
        read::parse(self.path, self.text)
    }

    /// Locks the folder that the file names. After a wait, `manifest` is read again.
    fn lock(
        self,
        manifest: &mut Manifest,
        observer: &mut dyn Observer,
    ) -> Result<FolderLock, Error> {
        let folder = log::folder(manifest);
        let mut waited = false;
        let lock = FolderLock::acquire(&folder, || {
            observer.event(Event::Waiting(&folder));
            waited = true;
        });
        let lock = lock.map_err(Error::io("lock", &folder))?;
        if waited {
            // The other build may have regenerated the file.
            *manifest = read::read(self.path)?;
        }
        Ok(lock)
    }
}
