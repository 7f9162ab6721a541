//! Writes files whole or not at all.

use crate::Error;
use crate::packages::MANIFEST_NAME;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// Puts `bytes` at `path`, making its folder if need be. A reader sees the old file or the new.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_with_mode(path, bytes, 0o666)
}

/// Like [`replace`], but a file that is already right keeps its modification time.
pub fn replace_if_changed(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match path.is_file() && fs::read(path)? == bytes {
        true => Ok(()),
        false => replace(path, bytes),
    }
}

/// Fails if `output` is a source or manifest, as when a flag's value was left out before FILE.
pub fn refuse_source(output: &Path) -> Result<(), Error> {
    let is_source = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "ssp")
            || path.ends_with(MANIFEST_NAME)
    };
    match output.canonicalize() {
        Ok(real) if real.is_file() && (is_source(output) || is_source(&real)) => {
            Err(Error::OutputIsSource(output.into()))
        }
        _ => Ok(()),
    }
}

pub(crate) fn replace_with_mode(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    // A device or a pipe, such as /dev/stdout, is to be written to, and a link to be followed.
    if path.is_symlink() && !path.is_file() || path.exists() && !path.is_file() {
        let mut options = File::options();
        options.write(true).create(true).truncate(true).mode(mode);
        return options.open(path)?.write_all(bytes);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(&path)?;
    Ok(())
}
