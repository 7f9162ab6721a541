//! Spells paths from the build folder or the source root, so that they mean the same in another checkout.
//!
//! `a/b` and `../a` start from the build folder, `//a` from the source root, and `/a` from the top.

use crate::folder::depfile::{path_of, spell};
use crate::process::Transcript;
use memchr::memmem;
use sspur_graph::{Digest, Text};
use std::borrow::Cow;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// What stands for the build folder, and for the source root, in hidden text.
const PLACEHOLDERS: [&[u8]; 2] = [b"\x01build\x02", b"\x01source\x02"];

#[derive(Clone, Debug)]
pub(crate) struct Roots {
    /// With links resolved and no slash at the end, so that the top folder is empty.
    pub(super) build: Vec<u8>,
    pub(super) source: Option<Vec<u8>>,
    /// Each way to write a root, with its placeholder; the longest first.
    names: Vec<(Vec<u8>, &'static [u8])>,
    /// Those names in each of their [`encodings`].
    searched: Vec<Vec<u8>>,
}

pub(super) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(if bytes.is_empty() {
        b"/"
    } else {
        bytes
    }))
}

fn bytes_of(path: PathBuf) -> Vec<u8> {
    let mut bytes = path.into_os_string().into_vec();
    bytes.pop_if(|last| *last == b'/');
    bytes
}

/// What follows `folder` and a slash in `path`; nothing if they are the same.
pub(super) fn inside<'p>(path: &'p [u8], folder: &[u8]) -> Option<&'p [u8]> {
    match path.strip_prefix(folder)? {
        [] => Some(&[]),
        rest => rest.strip_prefix(b"/"),
    }
}

/// The way from `folder` to `path`.
pub(super) fn relative(path: &[u8], mut folder: &[u8]) -> Vec<u8> {
    let mut way = Vec::new();
    loop {
        if let Some(rest) = inside(path, folder) {
            way.extend(rest);
            way.pop_if(|last| *last == b'/');
            return if way.is_empty() { b".".into() } else { way };
        }
        way.extend(b"../");
        folder = &folder[..memchr::memrchr(b'/', folder).unwrap_or(0)];
    }
}

/// Replaces `from` wherever `is_whole` accepts the byte that follows it.
fn replace(text: &[u8], from: &[u8], to: &[u8], is_whole: impl Fn(u8) -> bool) -> Vec<u8> {
    let (mut replaced, mut done) = (Vec::with_capacity(text.len()), 0);
    for start in memmem::find_iter(text, from) {
        if text
            .get(start + from.len())
            .is_none_or(|&next| is_whole(next))
        {
            replaced.extend_from_slice(&text[done..start]);
            replaced.extend_from_slice(to);
            done = start + from.len();
        }
    }
    replaced.extend_from_slice(&text[done..]);
    replaced
}

/// A name as it is, and as a wide string such as `L"" __FILE__` holds it: in UTF-16 or UTF-32.
pub(crate) fn encodings(name: &[u8]) -> [Vec<u8>; 3] {
    let text = String::from_utf8_lossy(name);
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let utf32 = text.chars().flat_map(|one| u32::from(one).to_le_bytes());
    [name.into(), utf16, utf32.collect()].map(|mut bytes: Vec<u8>| {
        // Without its last zeros, a name in ASCII is found in the other byte order too.
        while bytes.pop_if(|last| *last == 0).is_some() {}
        bytes
    })
}

impl Roots {
    /// Give each root as commands write it, if that is through a link.
    pub fn new(build: &Path, source: Option<&Path>) -> Self {
        let mut names = Vec::new();
        let mut resolve = |root: &Path, placeholder| {
            let real = bytes_of(root.canonicalize().unwrap_or_else(|_| root.into()));
            names.extend(
                root.is_absolute()
                    .then(|| (bytes_of(root.into()), placeholder)),
            );
            names.push((real.clone(), placeholder));
            real
        };
        let build = resolve(build, PLACEHOLDERS[0]);
        let source = source.map(|source| resolve(source, PLACEHOLDERS[1]));
        names.retain(|(name, _)| !name.is_empty());
        names.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
        names.dedup();
        Self {
            build,
            source,
            searched: names.iter().flat_map(|(name, _)| encodings(name)).collect(),
            names,
        }
    }

    /// Differs between any two checkouts or build folders on a machine.
    pub fn identity(&self) -> Digest {
        let names = self.names.iter().map(|(name, _)| name);
        Digest::of_parts([&self.build].into_iter().chain(&self.source).chain(names))
    }

    /// Puts placeholders for the roots.
    pub fn hide(&self, text: &[u8]) -> Vec<u8> {
        let ends_name =
            |next: u8| !next.is_ascii_alphanumeric() && next < 128 && !b"._-+~@".contains(&next);
        (self.names.iter()).fold(text.into(), |text, (name, placeholder)| {
            replace(&text, name, placeholder, ends_name)
        })
    }

    /// Undoes [`Self::hide`], which may have been done in another checkout.
    pub fn reveal(&self, text: &[u8]) -> Vec<u8> {
        (self.names.iter()).fold(text.into(), |text, (name, placeholder)| {
            replace(&text, placeholder, name, |_| true)
        })
    }

    pub fn are_named_in(&self, text: &[u8]) -> bool {
        (self.searched.iter()).any(|name| memmem::find(text, name).is_some())
    }

    /// A text of more than a few megabytes is not searched, and counts as naming them.
    pub fn may_be_named_in(&self, printed: &Transcript) -> bool {
        const MOST_SEARCHED: u64 = 4 << 20;
        let mut text = Vec::new();
        let length =
            (printed.reader()).and_then(|all| all.take(MOST_SEARCHED).read_to_end(&mut text));
        !length.is_ok_and(|length| (length as u64) < MOST_SEARCHED) || self.are_named_in(&text)
    }

    pub(super) fn longest_name(&self) -> usize {
        self.searched.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub(super) fn contain(&self, path: &[u8]) -> bool {
        ([&self.build].into_iter().chain(&self.source)).any(|root| inside(path, root).is_some())
    }

    /// Whether `path` is a root, or a folder above one.
    pub(super) fn lie_in(&self, path: &[u8]) -> bool {
        ([&self.build].into_iter().chain(&self.source)).any(|root| inside(root, path).is_some())
    }

    /// The spelling of a resolved path that is fit for messages.
    pub(super) fn show(&self, path: &[u8]) -> Text {
        spell(
            inside(path, &self.build)
                .filter(|rest| !rest.is_empty())
                .unwrap_or(path),
        )
    }

    /// The ways in which facts may spell a resolved path, if there is no source root.
    pub fn spellings(&self, path: &Path) -> Vec<Text> {
        let path = path.as_os_str().as_bytes();
        let absolute = inside(path, &self.build).is_none().then(|| spell(path));
        [spell(&relative(path, &self.build))]
            .into_iter()
            .chain(absolute)
            .collect()
    }

    /// The file that a fact's path names: absolute, or relative to the build folder.
    pub fn locate<'p>(&self, path: &'p str) -> Cow<'p, Path> {
        match (path.strip_prefix("//"), &self.source) {
            (Some(rest), Some(source)) => as_path(source).join(path_of(rest)).into(),
            _ => path_of(path),
        }
    }

    /// What a fact holds of a link that leads to `target`.
    pub fn link_text(&self, target: &[u8]) -> Text {
        spell(&self.hide(target))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_text_is_revealed_with_the_roots_of_another_checkout() {
        let roots = |top: &str| Roots::new(format!("{top}/b").as_ref(), Some(top.as_ref()));
        let hidden = roots("/no/one").hide(b"-I/no/one/b -I/no/one/bb /no/one2/a.c /no/one");
        let revealed = roots("/no/two").reveal(&hidden);
        assert_eq!(revealed, b"-I/no/two/b -I/no/two/bb /no/one2/a.c /no/two");
    }

    #[test]
    fn a_way_climbs_to_the_common_folder() {
        for (path, way) in [
            ("/a/b/c", "c"),
            ("/a/b", "."),
            ("/a/bc", "../bc"),
            ("", "../.."),
        ] {
            assert_eq!(relative(path.as_bytes(), b"/a/b"), way.as_bytes());
        }
    }
}
