//! Writes files whole or not at all: a reader, or a `kill -9`, finds the old file or the new one.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

/// The permissions of a new file, before the umask.
pub(crate) const DATA: u32 = 0o666;
pub(crate) const PROGRAM: u32 = 0o777;

/// Puts `bytes` at `path`, making its folder if need be. A link there is replaced, not followed.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_with_mode(path, bytes, DATA)
}

/// Like [`replace`], but a file that is already right keeps its modification time.
pub fn replace_if_changed(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match path.is_file() && fs::read(path)? == bytes {
        true => Ok(()),
        false => replace(path, bytes),
    }
}

/// Gives a user's file new contents. It keeps its permissions and its owner, and links to it stay.
pub fn rewrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    // Opening it for writing is what refuses a read-only file.
    let old = File::options().write(true).open(&path)?.metadata()?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(bytes)?;
    // Only root may give a file away, so for anyone else it becomes their own.
    let _ = std::os::unix::fs::fchown(&file, Some(old.uid()), Some(old.gid()));
    file.as_file().set_permissions(old.permissions())?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

pub(crate) fn replace_with_mode(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(&path)?;
    Ok(())
}

/// Writes to a path that the user named. Links are followed, and a device or pipe is written to.
pub(crate) fn write_named(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    if let Some(mut stream) = standard_stream(path) {
        stream.write_all(bytes)
    } else if path.exists() && !path.is_file() {
        File::options().write(true).open(path)?.write_all(bytes)
    } else {
        replace_with_mode(&destination(path)?, bytes, mode)
    }
}

/// The open descriptor that `path` names, as /dev/stdout and /dev/fd/3 do. It may be a log file,
/// which replacing would empty.
pub(crate) fn standard_stream(path: &Path) -> Option<File> {
    let named = file_id(path).ok().filter(|_| path.is_symlink())?;
    let (stdout, stderr) = (io::stdout(), io::stderr());
    let streams = [stdout.as_fd(), stderr.as_fd()].map(|fd| fd.try_clone_to_owned());
    let is_named = |file: &File| {
        file.metadata()
            .is_ok_and(|it| (it.dev(), it.ino()) == named)
    };
    let is_numbered = path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd");
    let other = || is_numbered.then(|| File::options().append(true).open(path).ok())?;
    (streams.into_iter().flatten().map(File::from).find(is_named)).or_else(other)
}

/// The absolute path, free of links, of the file that writing to `path` makes or replaces.
pub fn destination(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let missing = match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => error,
        found => return found,
    };
    match (path.parent(), path.components().next_back()) {
        (Some(folder), Some(Component::Normal(name))) => match destination(folder)?.join(name) {
            link if link.is_symlink() => destination(&link.with_file_name(link.read_link()?)),
            file => Ok(file),
        },
        // Making the folder in `new/../file` would lead to a file that no check has looked at.
        _ => Err(missing),
    }
}

/// A device and inode, which every path to a file or folder shares.
pub(crate) type FileId = (u64, u64);

pub(crate) fn file_id(path: &Path) -> io::Result<FileId> {
    path.metadata().map(|it| (it.dev(), it.ino()))
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    matches!((file_id(a), file_id(b)), (Ok(a), Ok(b)) if a == b)
}
