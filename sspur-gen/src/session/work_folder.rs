//! Where a build's files lie: a folder for each file and goal, so that builds do not disturb each other.

use super::{Error, Goal, Session, files};
use sspur_exec::{Event, Observer};
use sspur_graph::Digest;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The folder of build products in a package.
pub(crate) const BUILD_FOLDER: &str = ".sspur-build";
const LOCK: &str = "lock";
/// How many work folders the cache keeps for files that have no package to keep theirs.
const KEPT_IN_CACHE: u64 = 32;
/// A small store keeps fewer: one, and one more for each time that this fits in its cap.
const CAP_PER_KEPT_FOLDER: u64 = 128 << 20;
const WORK_IN_CACHE: &str = "work";

pub(crate) struct WorkFolder {
    pub path: PathBuf,
    /// Exclusive.
    pub lock: File,
}

impl WorkFolder {
    /// Makes the folder if need be, and waits for any other build in it. It lies in `package`, the
    /// folder of the package whose own source is `source`, or else in the store.
    pub fn enter(
        session: &Session,
        source: &Path,
        package: Option<&Path>,
        goal: &Goal,
        observer: &mut dyn Observer,
    ) -> Result<WorkFolder, Error> {
        let name = match goal {
            Goal::Run => "run",
            Goal::Test { all: false } => "test",
            Goal::Test { all: true } => "test-all",
            Goal::Build { .. } => "build",
            Goal::Library { .. } => "library",
        };
        let in_package = package.map(|it| Self::lock(make_build_folder(it)?.join(name), observer));
        let folder = match in_package {
            Some(Ok(folder)) => folder,
            _ => {
                let source = Digest::of(real_path(source).as_os_str().as_bytes());
                let mut among = |all: &Path| {
                    let path = all.join(format!("{name}-{source:.16}"));
                    if !path.exists() {
                        let room = session.store.cap() / CAP_PER_KEPT_FOLDER;
                        keep_newest(all, room.min(KEPT_IN_CACHE - 1) as usize);
                    }
                    Self::lock(path, observer)
                };
                let in_cache = session.store.folder().join(WORK_IN_CACHE);
                among(&in_cache)
                    .or_else(|refusal| among(&private_temporary_folder().map_err(|_| refusal)?))
                    .map_err(Error::writing(&in_cache))?
            }
        };
        // If the store was emptied, the folder forgets its results too. The build then runs every
        // node, which fills the store again for other packages.
        let known = ("work folder", folder.path.as_os_str());
        if session.recall::<()>(&known).is_none() {
            let _ = fs::remove_dir_all(folder.path.join(sspur_exec::STATE_DIR));
        }
        session.remember(&known, &());
        Ok(folder)
    }

    /// Makes this the folder that [`Session::last_work_folder`] gives.
    pub fn mark_as_last(&self, session: &Session, source: &Path) {
        session.remember(&last_build_key(Some(source)), &self.path.as_os_str());
        session.remember(&last_build_key(None), &self.path.as_os_str());
    }

    fn lock(path: PathBuf, observer: &mut dyn Observer) -> io::Result<WorkFolder> {
        loop {
            fs::create_dir_all(&path)?;
            let lock = File::options()
                .create(true)
                .append(true)
                .open(path.join(LOCK))?;
            if lock.try_lock().is_err() {
                observer.event(Event::Waiting(&path));
                lock.lock()?;
            }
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
    /// Where the last build of `source` ran or, without one, the last build from the current folder.
    pub fn last_work_folder(&self, source: Option<&Path>) -> Option<PathBuf> {
        self.recall::<OsString>(&last_build_key(source))
            .map(PathBuf::from)
    }

    /// Removes the shortcuts, and the cache's work folders that no build is using. They hold
    /// nothing but copies of what is or was in the store.
    pub fn remove_idle_work(&self) {
        super::shortcut::remove_all(self);
        keep_newest(&self.store.folder().join(WORK_IN_CACHE), 0);
    }
}

/// Stands in for a cache that cannot be written. Programs are run from it, so it must be ours alone.
pub(crate) fn private_temporary_folder() -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let path = std::env::temp_dir().join(format!("sspur-work-{user}"));
    // What is there, new or old, is judged next.
    let _ = fs::DirBuilder::new().mode(0o700).create(&path);
    let found = path.symlink_metadata()?;
    match found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0 {
        true => Ok(path),
        false => Err(io::ErrorKind::PermissionDenied.into()),
    }
}

fn real_path(source: &Path) -> PathBuf {
    source.canonicalize().unwrap_or_else(|_| source.into())
}

fn last_build_key(source: Option<&Path>) -> (&'static str, OsString) {
    match source {
        Some(source) => ("last build", real_path(source).into()),
        None => (
            "last build from",
            std::env::current_dir().unwrap_or_default().into(),
        ),
    }
}

/// Makes a package's folder of build products, which version control is told to ignore.
pub(crate) fn make_build_folder(package_folder: &Path) -> io::Result<PathBuf> {
    let folder = package_folder.join(BUILD_FOLDER);
    files::replace_if_changed(&folder.join(".gitignore"), b"*\n")?;
    Ok(folder)
}

/// Removes all but `count` of our folders in `all`. One that is in use or cannot be removed stays.
fn keep_newest(all: &Path, count: usize) {
    let is_ours = |name: &str| {
        let digest = name.rsplit_once('-').map_or("", |(_, digest)| digest);
        digest.len() == 16 && digest.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let used = |path: PathBuf| Some((fs::metadata(path.join(LOCK)).ok()?.modified().ok()?, path));
    let mut folders: Vec<_> = fs::read_dir(all)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name().to_str().is_some_and(is_ours))
        .filter_map(|entry| used(entry.path()))
        .collect();
    folders.sort();
    for (_, path) in folders.iter().rev().skip(count) {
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
