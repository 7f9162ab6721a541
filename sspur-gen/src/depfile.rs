//! Tells an outer build system which files a program was made from.

use crate::Error;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Writes a rule in the syntax of `gcc -MD -MP`: each source also has an empty rule, so that make
/// does not stop when one is deleted.
pub fn write_depfile(path: &Path, target: &OsStr, sources: &[OsString]) -> Result<(), Error> {
    let text = || -> io::Result<Vec<u8>> {
        let sources = sources
            .iter()
            .map(|source| escape(source))
            .collect::<io::Result<Vec<_>>>()?;
        let mut text = [&escape(target)?[..], b":"].concat();
        text.extend(
            sources
                .iter()
                .flat_map(|source| [b" \\\n  ", &source[..]].concat()),
        );
        text.push(b'\n');
        text.extend(
            sources
                .iter()
                .flat_map(|source| [&source[..], b":\n"].concat()),
        );
        Ok(text)
    };
    text()
        .and_then(|text| crate::replace(path, &text))
        .map_err(Error::writing(path))
}

fn escape(path: &OsStr) -> io::Result<Vec<u8>> {
    let mut escaped = Vec::new();
    for &byte in path.as_bytes() {
        match byte {
            b'\n' | b'\r' | b'\t' => {
                return Err(io::Error::other(format!(
                    "a depfile cannot name the path {path:?}"
                )));
            }
            b' ' => {
                // Backslashes stand for themselves, except in front of a space.
                let backslashes = escaped
                    .iter()
                    .rev()
                    .take_while(|&&byte| byte == b'\\')
                    .count();
                escaped.extend(std::iter::repeat_n(b'\\', backslashes + 1));
            }
            b'#' | b':' => escaped.push(b'\\'),
            b'$' => escaped.push(b'$'),
            _ => {}
        }
        escaped.push(byte);
    }
    Ok(escaped)
}
