//! Changes output files so that a failure leaves the previous ones whole.

use super::{Folder, FolderLock, Snapshot};
use rustc_hash::FxHashMap;
use rustix::fs::{AtFlags, FileType, Mode, OFlags, fstat, openat, renameat, statat, unlinkat};
use rustix::io::Errno;
use sspur_graph::Digest;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A hidden name beside an output. It is always the same, so a later build finds what a killed one left.
fn hidden_name(path: &str, role: &str) -> PathBuf {
    Path::new(path).with_file_name(format!(".sspur-{:.16}.{role}", Digest::of(path.as_bytes())))
}

/// Removes a file that need not exist.
pub(crate) fn remove(folder: &Folder, path: impl rustix::path::Arg) {
    let _ = unlinkat(folder, path, AtFlags::empty());
}

pub(crate) fn create_parent(folder: &Folder, path: &str) -> io::Result<()> {
    match Path::new(path).parent() {
        Some(parent) if !parent.as_os_str().is_empty() => {
            fs::create_dir_all(folder.path().join(parent))
        }
        _ => Ok(()),
    }
}

/// Puts a new file, which `fill` writes, at `path` in one step.
pub(crate) fn replace(
    folder: &Folder,
    path: &str,
    digest: Digest,
    mode: u32,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<Snapshot> {
    let spare = hidden_name(path, "new");
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let create = || openat(folder, &spare, flags, Mode::from_raw_mode(mode & 0o777));
    let mut file = File::from(create().or_else(|_| {
        remove(folder, &spare);
        create_parent(folder, path)?;
        io::Result::Ok(create()?)
    })?);
    let placed = fill(&mut file).and_then(|()| Ok(renameat(folder, &spare, folder, path)?));
    placed.inspect_err(|_| remove(folder, &spare))?;
    Ok(Snapshot::unsettled(fstat(&file)?.into(), digest))
}

pub(crate) fn is_link(folder: &Folder, path: &str) -> bool {
    statat(folder, path, AtFlags::SYMLINK_NOFOLLOW)
        .is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_symlink())
}

/// Lists the outputs that running commands are writing, so that the build after a `kill -9` can undo
/// their work. Each entry is a mark, a path and a NUL, and a path's last entry counts.
pub(crate) struct UndoLog {
    path: PathBuf,
    file: OnceLock<Option<File>>,
}

/// The output's previous file is set aside.
const REPLACING: char = 'r';
/// The output had no previous file.
const CREATING: char = 'c';
const ENDED: char = 'e';

impl UndoLog {
    pub fn new(lock: &FolderLock) -> Self {
        Self {
            path: lock.own_file("undo"),
            file: OnceLock::new(),
        }
    }

    /// If the log cannot be written, a previous output still comes back when its command next fails.
    fn note(&self, mark: char, path: &str) {
        let open = || {
            File::options()
                .append(true)
                .create(true)
                .open(&self.path)
                .ok()
        };
        if let Some(mut file) = self.file.get_or_init(open).as_ref() {
            let _ = file.write_all(format!("{mark}{path}\0").as_bytes());
        }
    }

    /// Undoes the work of the commands that were running when the last build was killed.
    pub fn recover(&self, folder: &Folder) {
        let Ok(log) = fs::read(&self.path) else {
            return;
        };
        let log = String::from_utf8_lossy(&log);
        let entries = log.split_inclusive('\0').filter_map(|entry| {
            let mut entry = entry.strip_suffix('\0')?.chars();
            let mark = entry.next()?;
            Some((entry.as_str(), mark))
        });
        for (path, mark) in entries.collect::<FxHashMap<_, _>>() {
            undo(folder, path, mark);
        }
        let _ = fs::remove_file(&self.path);
    }
}

impl Drop for UndoLog {
    fn drop(&mut self) {
        if self.file.get().is_some() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

fn undo(folder: &Folder, path: &str, mark: char) {
    match mark {
        // If this fails, the next build sees a file that no success recorded and replaces it.
        REPLACING => {
            let _ = renameat(folder, hidden_name(path, "old"), folder, path);
        }
        CREATING => remove(folder, path),
        _ => {}
    }
}

/// Clears the way for a command, so that an old file is neither taken for its work nor appended to.
/// Unless [`Self::keep`] is called, dropping it puts the old file back.
pub(crate) struct SetAside<'a> {
    folder: &'a Folder,
    log: &'a UndoLog,
    path: &'a str,
    mark: char,
}

impl<'a> SetAside<'a> {
    pub fn new(folder: &'a Folder, log: &'a UndoLog, path: &'a str) -> io::Result<Self> {
        let previous = hidden_name(path, "old");
        let kind = |path: &Path| {
            statat(folder, path, AtFlags::SYMLINK_NOFOLLOW)
                .map(|stat| FileType::from_raw_mode(stat.st_mode))
        };
        let exists = match kind(path.as_ref()) {
            Ok(FileType::RegularFile | FileType::Symlink) => true,
            Ok(_) => return Err(io::Error::other("it is not a regular file")),
            Err(Errno::NOENT) => false,
            Err(error) => return Err(error.into()),
        };
        // A killed build set it aside, and its log is gone. What is at `path` is half written.
        let is_aside = kind(&previous).is_ok();
        let mark = if exists || is_aside {
            REPLACING
        } else {
            CREATING
        };
        log.note(mark, path);
        if exists && is_aside {
            unlinkat(folder, path, AtFlags::empty())?;
        } else if exists {
            renameat(folder, path, folder, &previous)?;
        }
        Ok(Self {
            folder,
            log,
            path,
            mark,
        })
    }

    /// The command succeeded, so its file stays.
    pub fn keep(mut self) {
        if std::mem::replace(&mut self.mark, ENDED) == REPLACING {
            remove(self.folder, hidden_name(self.path, "old"));
        }
    }
}

impl Drop for SetAside<'_> {
    fn drop(&mut self) {
        undo(self.folder, self.path, self.mark);
        self.log.note(ENDED, self.path);
    }
}
