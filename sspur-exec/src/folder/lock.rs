//! One build at a time in a folder, except for builds that the running one starts.

use crate::process::tree;
use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// Held until dropped, or until the process dies in any way.
pub struct FolderLock {
    file: File,
    depth: usize,
    state_dir: PathBuf,
}

impl FolderLock {
    /// Creates `state_dir` if need be, and calls `on_wait` before waiting for another build.
    ///
    /// A command may itself start a build in this folder, which must not wait for the outer one. So
    /// `lock-0` holds the id of the process that has it, and a descendant of that process takes
    /// `lock-1` instead, and so on.
    pub fn acquire(state_dir: &Path, on_wait: impl FnOnce()) -> io::Result<Self> {
        fs::create_dir_all(state_dir)?;
        let mut depth = 0;
        let file = loop {
            let path = state_dir.join(format!("lock-{depth}"));
            let file = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)?;
            match file.try_lock() {
                Ok(()) => break file,
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if holder(&path).is_some_and(tree::is_ancestor) => {
                    depth += 1
                }
                Err(TryLockError::WouldBlock) => {
                    on_wait();
                    file.lock()?;
                    break file;
                }
            }
        };
        file.write_all_at(format!("{:<10}\n", std::process::id()).as_bytes(), 0)?;
        Ok(Self {
            file,
            depth,
            state_dir: state_dir.into(),
        })
    }

    pub(crate) fn state_dir(&self) -> &Path {
        &self.state_dir
    }

    /// A file in the state folder that only the holder of this lock uses.
    pub(crate) fn own_file(&self, name: &str) -> PathBuf {
        self.state_dir.join(format!("{name}-{}", self.depth))
    }

    /// Whether this process was started by a build in the same folder.
    pub fn is_nested(&self) -> bool {
        self.depth > 0
    }

    /// Another handle that keeps the folder locked while it is open.
    pub(crate) fn share(&self) -> io::Result<File> {
        self.file.try_clone()
    }
}

fn holder(path: &Path) -> Option<u32> {
    fs::read_to_string(path).ok()?.trim().parse().ok()
}
