//! Turns the protocol's URIs into paths, and back.

use lsp_types::Uri;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

const IN_PATH: &AsciiSet = &(NON_ALPHANUMERIC.remove(b'/').remove(b'-'))
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// What no URI may hold, but some editors leave as it is.
const NEVER: &AsciiSet = &(CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>'))
    .add(b'[')
    .add(b']')
    .add(b'\\')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

pub fn parse(written: &str) -> Option<Uri> {
    let escaped = percent_encode(written.as_bytes(), NEVER).to_string();
    escaped.parse().ok()
}

pub fn of_path(path: &Path) -> Option<Uri> {
    let escaped = percent_encode(path.as_os_str().as_bytes(), IN_PATH);
    format!("file://{escaped}").parse().ok()
}

/// The file's path without links. A buffer that is no file gets its URI as a relative path.
pub fn to_path(uri: &Uri) -> PathBuf {
    if !uri.as_str().starts_with("file:/") {
        return uri.as_str().into();
    }
    let bytes = percent_decode_str(uri.path().as_str()).collect();
    without_links(Path::new(&OsString::from_vec(bytes)))
}

/// Resolves the links in as much of `path` as exists.
pub fn without_links(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        let mut resolved = existing.canonicalize().ok()?;
        resolved.extend(rest);
        Some(resolved)
    });
    resolved
        .filter(|_| path.is_absolute())
        .unwrap_or(path.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_the_same_whether_or_not_the_editor_escapes_it() {
        let path = Path::new("/no such/café [1]/a.ssp");
        let escaped = of_path(path).unwrap();
        assert_eq!(
            escaped.as_str(),
            "file:///no%20such/caf%C3%A9%20%5B1%5D/a.ssp"
        );
        assert_eq!(to_path(&escaped), path);
        assert_eq!(
            to_path(&parse("file:///no such/café [1]/a.ssp").unwrap()),
            path
        );
    }
}
