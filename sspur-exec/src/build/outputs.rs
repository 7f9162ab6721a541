//! Changes output files so that a failure leaves the previous ones whole.

use super::result::Output;
use crate::files::{Folder, Snapshot};
use rustix::fs::{AtFlags, FileType, Mode, OFlags, fstat, openat, renameat, statat, unlinkat};
use rustix::io::Errno;
use sspur_graph::Digest;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The hidden name that an output has while it is being written or is set aside. It is always the
/// same, so what a killed build leaves is cleared by the next.
fn spare_name(path: &str) -> PathBuf {
    Path::new(path).with_file_name(format!(".sspur-{:.16}", Digest::of(path.as_bytes())))
}

/// Removes a file that need not exist.
fn remove(folder: &Folder, path: impl rustix::path::Arg) {
    let _ = unlinkat(folder, path, AtFlags::empty());
}

pub(super) fn create_parent(folder: &Folder, path: &str) -> io::Result<()> {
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
    output: &Output,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> io::Result<Snapshot> {
    let spare = spare_name(path);
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    let create = || {
        openat(
            folder,
            &spare,
            flags,
            Mode::from_raw_mode(output.mode & 0o777),
        )
    };
    let mut file = File::from(create().or_else(|_| {
        remove(folder, &spare);
        create_parent(folder, path)?;
        io::Result::Ok(create()?)
    })?);
    let placed = fill(&mut file).and_then(|()| Ok(renameat(folder, &spare, folder, path)?));
    placed.inspect_err(|_| remove(folder, &spare))?;
    Ok(Snapshot::unsettled(
        fstat(&file)?.into(),
        output.content.digest,
    ))
}

pub(crate) fn is_link(folder: &Folder, path: &str) -> bool {
    statat(folder, path, AtFlags::SYMLINK_NOFOLLOW)
        .is_ok_and(|stat| FileType::from_raw_mode(stat.st_mode).is_symlink())
}

/// Clears the way for a command, so that an old file is neither taken for its work nor appended to.
/// Unless [`Self::keep`] is called, dropping it puts the old file back.
pub(super) struct SetAside<'a> {
    folder: &'a Folder,
    path: &'a str,
    previous: Option<PathBuf>,
    kept: bool,
}

impl<'a> SetAside<'a> {
    pub fn new(folder: &'a Folder, path: &'a str) -> io::Result<Self> {
        let previous = match statat(folder, path, AtFlags::SYMLINK_NOFOLLOW)
            .map(|stat| FileType::from_raw_mode(stat.st_mode))
        {
            Ok(FileType::RegularFile | FileType::Symlink) => {
                let spare = spare_name(path);
                renameat(folder, path, folder, &spare)?;
                Some(spare)
            }
            Ok(_) => return Err(io::Error::other("it is not a regular file")),
            Err(Errno::NOENT) => None,
            Err(error) => return Err(error.into()),
        };
        Ok(Self {
            folder,
            path,
            previous,
            kept: false,
        })
    }

    /// The command succeeded, so its file stays.
    pub fn keep(mut self) {
        self.kept = true;
    }
}

impl Drop for SetAside<'_> {
    fn drop(&mut self) {
        match (&self.previous, self.kept) {
            (_, true) => remove(self.folder, spare_name(self.path)),
            // If this fails, the next build sees a file that no success recorded and replaces it.
            (Some(previous), false) => {
                let _ = renameat(self.folder, previous, self.folder, self.path);
            }
            (None, false) => remove(self.folder, self.path),
        }
    }
}
