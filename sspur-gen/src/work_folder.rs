//! Where a build's files lie: a folder for each file and goal, so that builds do not disturb each other.

use crate::packages::{Package, Role};
use crate::{Error, Goal, Session};
use sspur_graph::Digest;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The folder of build products in a package.
pub(crate) const BUILD_FOLDER: &str = ".sspur-build";
const LOCK: &str = "lock";
/// How many work folders the cache keeps for files that have no package to keep theirs.
const KEPT_IN_CACHE: usize = 32;

pub(crate) struct WorkFolder {
    pub path: PathBuf,
    /// Exclusive.
    pub lock: File,
}

impl WorkFolder {
    /// Makes the folder if need be, and waits for any other build in it.
    pub fn enter(session: &Session, root: &Package, goal: &Goal) -> Result<WorkFolder, Error> {
        let name = match goal {
            Goal::Run => "run",
            Goal::Test { all: false } => "test",
            Goal::Test { all: true } => "test-all",
            Goal::Build { .. } => "build",
        };
        let in_package = (root.role == Role::Root)
            .then(|| Self::lock(make_build_folder(&root.folder)?.join(name)));
        let folder = match in_package {
            Some(Ok(folder)) => folder,
            _ => {
                let all = session.store.folder().join("work");
                let path = all.join(format!(
                    "{name}-{:.16}",
                    Digest::of(source_path(root).as_os_str().as_bytes())
                ));
                if !path.exists() {
                    remove_oldest(&all);
                }
                Self::lock(path.clone()).map_err(Error::writing(&path))?
            }
        };
        // An emptied store means a build from nothing, which also fills it for other packages.
        let known = ("work folder", folder.path.as_os_str());
        if session.recall::<()>(&known).is_none() {
            let _ = fs::remove_dir_all(folder.path.join(sspur_exec::STATE_DIR));
        }
        session.remember(&known, &());
        Ok(folder)
    }

    /// Makes this the folder that [`Session::last_work_folder`] gives.
    pub fn mark_as_last(&self, session: &Session, root: &Package) {
        session.remember(&last_build_key(root), &self.path.as_os_str());
    }

    fn lock(path: PathBuf) -> io::Result<WorkFolder> {
        loop {
            fs::create_dir_all(&path)?;
            let lock = File::options()
                .create(true)
                .append(true)
                .open(path.join(LOCK))?;
            lock.lock()?;
            // The folder may have been removed as one of the oldest while this waited.
            if lock.metadata()?.nlink() > 0 {
                let _ = lock.set_modified(SystemTime::now());
                return Ok(WorkFolder {
                    path: std::path::absolute(path)?,
                    lock,
                });
            }
        }
    }

    /// Keeps builds out of a folder, unless one is running in it.
    pub fn hold_if_idle(path: &Path) -> Option<File> {
        File::open(path.join(LOCK))
            .ok()
            .filter(|lock| lock.try_lock_shared().is_ok())
    }
}

impl Session {
    /// The folder that the last build of `file`, or of the package around the current folder, ran in.
    pub fn last_work_folder(&mut self, file: Option<&Path>) -> Result<Option<PathBuf>, Error> {
        let packages = self.load(file)?;
        Ok(self
            .recall::<OsString>(&last_build_key(packages.root()))
            .map(PathBuf::from))
    }
}

fn source_path(root: &Package) -> PathBuf {
    root.path
        .canonicalize()
        .unwrap_or_else(|_| root.path.clone())
}

fn last_build_key(root: &Package) -> (&'static str, OsString) {
    ("last build", source_path(root).into())
}

/// Makes a package's folder of build products, which version control is told to ignore.
pub(crate) fn make_build_folder(package_folder: &Path) -> io::Result<PathBuf> {
    let folder = package_folder.join(BUILD_FOLDER);
    crate::replace_if_changed(&folder.join(".gitignore"), b"*\n")?;
    Ok(folder)
}

/// Makes room for one more folder in `all`. One that cannot be removed is only left to grow old.
fn remove_oldest(all: &Path) {
    let used = |path: PathBuf| Some((fs::metadata(path.join(LOCK)).ok()?.modified().ok()?, path));
    let mut folders: Vec<_> = fs::read_dir(all)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| used(entry.path()))
        .collect();
    folders.sort();
    for (_, path) in folders.iter().rev().skip(KEPT_IN_CACHE - 1) {
        // Renamed first, so that a build that wants it back starts in a new folder.
        let doomed = path.with_extension("old");
        if let Ok(lock) = File::open(path.join(LOCK))
            && lock.try_lock().is_ok()
            && fs::rename(path, &doomed).is_ok()
        {
            let _ = fs::remove_dir_all(doomed);
        }
    }
}
