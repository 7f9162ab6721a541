//! The paths that a Ninja file mentions, each held once in canonical form.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::manifest::StepId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

impl FileId {
    pub fn at(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A hash of a path. Unlike an id it is the same in every process, so several builds can share a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PathKey(pub u64);

impl PathKey {
    pub fn of(canonical: &[u8]) -> Self {
        Self(xxh3_64(canonical))
    }

    /// The key of a path in any spelling.
    pub fn of_any(path: &[u8]) -> Self {
        Self::of(&canonical(path))
    }
}

struct File {
    key: PathKey,
    start: usize,
    end: usize,
    producer: Option<StepId>,
}

#[derive(Default)]
pub struct Files {
    text: Vec<u8>,
    files: Vec<File>,
    by_key: FxHashMap<PathKey, FileId>,
}

impl Files {
    /// The id of a path, which is added if it is new.
    pub fn intern(&mut self, path: &[u8]) -> FileId {
        if !is_canonical(path) {
            return self.intern_canonical(&canonical(path));
        }
        self.intern_canonical(path)
    }

    fn intern_canonical(&mut self, path: &[u8]) -> FileId {
        let key = PathKey::of(path);
        *self.by_key.entry(key).or_insert_with(|| {
            let start = self.text.len();
            self.text.extend_from_slice(path);
            self.files.push(File {
                key,
                start,
                end: self.text.len(),
                producer: None,
            });
            FileId(self.files.len() as u32 - 1)
        })
    }

    pub fn find(&self, path: &[u8]) -> Option<FileId> {
        self.with_key(PathKey::of_any(path))
    }

    pub fn with_key(&self, key: PathKey) -> Option<FileId> {
        self.by_key.get(&key).copied()
    }

    pub fn count(&self) -> usize {
        self.files.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn key(&self, file: FileId) -> PathKey {
        self.files[file.index()].key
    }

    pub fn bytes(&self, file: FileId) -> &[u8] {
        let File { start, end, .. } = self.files[file.index()];
        &self.text[start..end]
    }

    pub fn path(&self, file: FileId) -> &Path {
        as_path(self.bytes(file))
    }

    /// The path, for a message.
    pub fn name(&self, file: FileId) -> String {
        lossy(self.bytes(file))
    }

    pub fn producer(&self, file: FileId) -> Option<StepId> {
        self.files[file.index()].producer
    }

    /// Makes `step` the producer of `file`, and says whether it is the only one.
    pub fn claim(&mut self, file: FileId, step: StepId) -> bool {
        self.files[file.index()].producer.replace(step).is_none()
    }
}

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// A quick test. If it fails, the path may still be canonical.
fn is_canonical(path: &[u8]) -> bool {
    let pairs = path.iter().zip(path.iter().skip(1));
    let suspect = pairs.fold(false, |found, (&a, &b)| {
        found | ((b == b'/') & ((a == b'/') | (a == b'.')))
    });
    !suspect && !matches!(path.last(), None | Some(b'/' | b'.'))
}

/// Removes `.`, `x/..` and repeated slashes by spelling alone, as Ninja does.
fn canonical(path: &[u8]) -> Vec<u8> {
    let mut parts: Vec<&[u8]> = Vec::new();
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." if parts.last().is_some_and(|last| last != b"..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let mut result = parts.join(&b'/');
    if path.starts_with(b"/") {
        result.insert(0, b'/');
    } else if result.is_empty() {
        result.push(b'.');
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_path_are_one_file() {
        let mut files = Files::default();
        for (spelling, expected) in [
            ("./a//b/", "a/b"),
            ("a/x/../b", "a/b"),
            ("../../a/./b", "../../a/b"),
            ("a/../../b", "../b"),
            ("/usr/lib/../include", "/usr/include"),
            ("a/..", "."),
            ("a./.b", "a./.b"),
            ("/", "/"),
        ] {
            let file = files.intern(spelling.as_bytes());
            assert_eq!(files.name(file), expected);
            assert_eq!(files.find(expected.as_bytes()), Some(file));
        }
    }
}
