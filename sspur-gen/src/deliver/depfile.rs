//! Tells an outer build system which files a program was made from.
//!
//! Make, Ninja and CMake all read the file, and agree on few escapes. For `=`, `;`, `%`, `|` and
//! others, no spelling works in all three. A source with such a character in its path is therefore
//! named through a symbolic link with a plain path, which all three follow.

use crate::session::work_folder::private_temporary_folder;
use crate::session::{Error, Session, outputs};
use sspur_graph::Digest;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The folder of those links. If one is deleted, the outer build runs `sspur` again, which remakes it.
const LINKS: &str = "links";

/// Writes a rule in the syntax of `gcc -MD -MP`: each source also has an empty rule, so that make
/// does not stop when one is deleted.
pub fn write_depfile(
    session: &Session,
    path: &Path,
    target: &OsStr,
    sources: &[OsString],
) -> Result<(), Error> {
    session.refuse_input(path)?;
    let (mut prerequisites, mut empty_rules) = (Vec::new(), Vec::new());
    for source in sources {
        let name = source_name(session, source).map_err(Error::writing(path))?;
        prerequisites.extend([b" \\\n  ", &name[..]].concat());
        empty_rules.extend([&name[..], b":\n"].concat());
    }
    let rule = |target: &Vec<u8>| [target, &b":"[..], &prerequisites, b"\n"].concat();
    let rules = target_names(target.as_bytes())
        .iter()
        .flat_map(rule)
        .collect();
    outputs::write_output(path, &[rules, empty_rules].concat())
}

fn source_name(session: &Session, source: &OsStr) -> io::Result<Vec<u8>> {
    if is_plain(source.as_bytes()) {
        return Ok(escape(source.as_bytes()));
    }
    let link = link_in(session.store.folder(), source)
        .or_else(|_| link_in(&private_temporary_folder()?, source))?;
    Ok(escape(link.as_os_str().as_bytes()))
}

/// Makes a link to `source`, which is an absolute path, under `folder`.
fn link_in(folder: &Path, source: &OsStr) -> io::Result<PathBuf> {
    let links = std::path::absolute(folder)?.join(LINKS);
    let link = links.join(format!("{:.32}", Digest::of(source.as_bytes())));
    if !is_plain(link.as_os_str().as_bytes()) {
        let message = format!("a depfile cannot name the path {source:?}");
        return Err(io::Error::other(message));
    }
    fs::create_dir_all(links)?;
    match std::os::unix::fs::symlink(source, &link) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(link),
    }
}

/// Whether every reader takes [`escape`]'s spelling for this path.
fn is_plain(path: &[u8]) -> bool {
    let is_known = |byte: &u8| {
        byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._-+,@!~(){} #:$".contains(byte)
    };
    // Make takes `a(b)` for a member of an archive.
    path.iter().all(is_known) && !matches!(path.last(), Some(b')' | b':' | b' '))
}

/// The target has to keep the name that the outer build knows it by, so no link can stand in.
///
/// Ninja wants that name as it is. Make cannot read some characters, but expands a wildcard in
/// their place to the target, which exists. Under Make the reader may also be CMake, which wants
/// the name as it is and knows no comments. So it gets a second rule, in what Make takes for one.
fn target_names(target: &[u8]) -> Vec<Vec<u8>> {
    let without = |unreadable: &[u8]| {
        let spell = |byte: &u8| {
            if unreadable.contains(byte) {
                b'?'
            } else {
                *byte
            }
        };
        escape(&target.iter().map(spell).collect::<Vec<_>>())
    };
    let (exact, for_make) = (without(b"\n\r\t"), without(b"\n\r\t=;%|[\\"));
    match exact != for_make && std::env::var_os("MAKELEVEL").is_some() {
        true => vec![for_make, [b"# ", &exact[..]].concat()],
        false => vec![exact],
    }
}

fn escape(path: &[u8]) -> Vec<u8> {
    let mut escaped = Vec::new();
    for &byte in path {
        match byte {
            b' ' => {
                // Backslashes stand for themselves, except in front of a space.
                let backslashes = escaped.iter().rev().take_while(|&&it| it == b'\\').count();
                escaped.extend(std::iter::repeat_n(b'\\', backslashes + 1));
            }
            b'#' | b':' => escaped.push(b'\\'),
            b'$' => escaped.push(b'$'),
            _ => {}
        }
        escaped.push(byte);
    }
    escaped
}
