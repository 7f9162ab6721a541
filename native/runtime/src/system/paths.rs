//! Whole files, directories and links, named by their paths.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use super::{Outcome, Reason, about, bytes_to_write, on_path, text};
use crate::collections::list::{List, bytes};
use crate::system::output;
use crate::values::{Bytes, Str, W};

const MODE_BITS: u32 = 0o7777;

/// The `Res` of system calls on `path`, whose result `convert` makes a value of.
fn fetch<T: Send>(
    path: Str,
    call: impl FnMut(&str) -> Outcome<T> + Send,
    convert: impl FnOnce(T) -> Outcome,
) -> W {
    about(path, on_path(path, call).and_then(convert))
}

/// The same for calls that give an `Int`.
fn query(path: Str, call: impl FnMut(&str) -> Outcome + Send) -> W {
    fetch(path, call, Ok)
}

/// The same for calls that give `Unit`.
fn change(path: Str, call: impl FnMut(&str) -> Outcome<()> + Send) -> W {
    fetch(path, call, |()| Ok(0))
}

fn read(path: Str, convert: impl FnOnce(&[u8]) -> Outcome) -> W {
    fetch(path, |path| Ok(fs::read(path)?), |bytes| convert(&bytes))
}

fn write(path: Str, bytes: &[u8], append: bool) -> W {
    change(path, move |path| write_all(path, bytes, append))
}

fn write_all(path: &str, bytes: &[u8], append: bool) -> Outcome<()> {
    let mut file = OpenOptions::new()
        .write(true)
        .create(true)
        .append(append)
        .truncate(!append)
        .open(path)?;
    // The path may be that of standard output.
    if path.starts_with("/dev/") {
        output::flush();
    }
    Ok(file.write_all(bytes)?)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_read_file(path: Str) -> W {
    read(path, text)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_read_bytes(path: Str) -> W {
    read(path, |read| Ok(bytes::list_of(read).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_read_bin(path: Str) -> W {
    read(path, |read| Ok(Bytes::new(read).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_write_file(path: Str, text: Str) -> W {
    write(path, text.as_bytes(), false)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_append_file(path: Str, text: Str) -> W {
    write(path, text.as_bytes(), true)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_write_bytes(path: Str, numbers: List) -> W {
    match bytes_to_write(numbers) {
        Ok(bytes) => write(path, &bytes, false),
        Err(reason) => about(path, Err(reason)),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_write_bin(path: Str, bytes: Bytes) -> W {
    write(path, bytes.as_slice(), false)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_remove_file(path: Str) -> W {
    change(path, |path| Ok(fs::remove_file(path)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_rename(from: Str, to: Str) -> W {
    let to = to.as_str();
    change(from, move |from| Ok(fs::rename(from, to)?))
}

/// Opens what is to be copied to `to`, and gives its permission bits.
fn open_original(from: &str, to: &str) -> Outcome<(File, u32)> {
    let file = File::open(from)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(Reason::Other("is a directory"));
    }
    if fs::metadata(to).is_ok_and(|to| (to.dev(), to.ino()) == (metadata.dev(), metadata.ino())) {
        return Err(Reason::Other("same file"));
    }
    Ok((file, metadata.mode() & MODE_BITS))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_copy_file(from: Str, to: Str) -> W {
    let target = to.as_str();
    let (mut original, mode) = match on_path(from, move |from| open_original(from, target)) {
        Ok(opened) => opened,
        Err(reason) => return about(from, Err(reason)),
    };
    change(to, |to| {
        let mut copy = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(mode)
            .open(to)?;
        // Before the contents, which may be private; and never on a device.
        if copy.metadata()?.is_file() {
            copy.set_permissions(Permissions::from_mode(mode))?;
        }
        Ok(io::copy(&mut original, &mut copy).map(drop)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_exists(path: Str) -> W {
    on_path(path, |path| Path::new(path).exists()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_is_dir(path: Str) -> W {
    on_path(path, |path| Path::new(path).is_dir()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_is_symlink(path: Str) -> W {
    on_path(path, |path| Path::new(path).is_symlink()).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_size(path: Str) -> W {
    query(path, |path| Ok(fs::metadata(path)?.len() as W))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_modified_ms(path: Str) -> W {
    query(path, |path| {
        let metadata = fs::metadata(path)?;
        Ok(metadata
            .mtime()
            .saturating_mul(1000)
            .saturating_add(metadata.mtime_nsec() / 1_000_000))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_dir(path: Str) -> W {
    let list = |path: &str| {
        fs::read_dir(path)?
            .map(|entry| Ok(entry?.file_name()))
            .collect()
    };
    fetch(path, list, |mut names: Vec<OsString>| {
        names.sort_unstable();
        names
            .iter()
            .map(|name| text(name.as_bytes()))
            .collect::<Outcome<List>>()
            .map(List::word)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mkdir(path: Str) -> W {
    change(path, |path| Ok(fs::create_dir(path)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mkdir_all(path: Str) -> W {
    change(path, |path| match fs::create_dir_all(path) {
        _ if path.is_empty() => Err(Reason::Other("not found")),
        Err(error) if error.kind() == ErrorKind::NotADirectory => {
            Err(Reason::Other("already exists"))
        }
        outcome => Ok(outcome?),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_remove_dir(path: Str) -> W {
    change(path, |path| Ok(fs::remove_dir(path)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_symlink(target: Str, link: Str) -> W {
    let target = target.as_str();
    change(link, move |link| {
        Ok(std::os::unix::fs::symlink(target, link)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_read_link(path: Str) -> W {
    let read = |path: &str| match fs::read_link(path) {
        Err(error) if error.raw_os_error() == Some(libc::EINVAL) => {
            Err(Reason::Other("not a symlink"))
        }
        target => Ok(target?),
    };
    fetch(path, read, |target| text(target.as_os_str().as_bytes()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_file_mode(path: Str) -> W {
    query(path, |path| {
        Ok((fs::metadata(path)?.mode() & MODE_BITS).into())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_set_mode(path: Str, mode: W) -> W {
    change(path, |path| {
        let mode = u32::try_from(mode)
            .ok()
            .filter(|&mode| mode <= MODE_BITS)
            .ok_or(Reason::Other("mode out of range"))?;
        Ok(fs::set_permissions(path, Permissions::from_mode(mode))?)
    })
}
