//! Hashes the files that commands read and wrote, and searches them for what bears on sharing.

use super::Roots;
use super::gcc::SystemLinks;
use super::roots::as_path;
use crate::folder::{FileTime, Folder, Snapshot, Stamp, digest_and_size};
use crate::tool::DigestCache;
use memchr::memmem;
use object::{CompressionFormat, Object, ObjectSection, ReadCache};
use rustc_hash::FxHashMap;
use rustix::fs::{Mode, OFlags};
use sspur_graph::{Digest, binary};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

/// The digest of a larger file outside the roots, such as a compiler, is kept in the store.
const LARGE: u64 = 2 << 20;
const CHUNK: u64 = 256 << 10;
const DATE_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
/// The words by which a script gets at its working folder.
const FOLDER_WORDS: [&str; 15] = [
    "PWD",
    "pwd",
    "cwd",
    "Cwd",
    "abspath",
    "realpath",
    "rel2abs",
    "resolve(",
    "absolute(",
    "__file__",
    "sys.path",
    "argv[0]",
    "FindBin",
    "relpath",
    "~+",
];

/// What a text holds.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mentions {
    pub root: bool,
    pub date: bool,
    pub working_folder: bool,
}

impl Mentions {
    pub fn add(&mut self, text: &[u8], is_binary: bool, roots: &Roots) {
        let has = |word: &&str| memmem::find(text, word.as_bytes()).is_some();
        self.root |= roots.are_named_in(text);
        if is_binary {
            // A program need not ask the kernel, as a shell before it has set this variable.
            self.working_folder |= has(&"\0PWD\0");
        } else {
            self.date |= DATE_MACROS.iter().any(has);
            self.working_folder |= FOLDER_WORDS.iter().any(has);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Scanned {
    pub snapshot: Snapshot,
    pub mentions: Mentions,
    pub is_binary: bool,
}

/// Serves all the commands of one build, so that each file is read once.
pub(crate) struct Contents<'a> {
    pub folder: &'a Folder,
    pub roots: Roots,
    large: &'a (dyn DigestCache + Sync),
    known: Mutex<FxHashMap<Vec<u8>, Scanned>>,
    /// Set when an observed command ends, for those who remember what files held.
    pub has_run: AtomicBool,
    pub(super) system_links: SystemLinks,
}

/// Stands for a file that we may not read, which the command could not either.
fn unreadable(stamp: Stamp) -> Snapshot {
    let mut snapshot = Snapshot::unsettled(stamp, Digest::of_parts([b"unreadable"]));
    snapshot.settled = stamp.is_settled();
    snapshot
}

/// Opens a file, with the stamp that it has now and the snapshot's `settled`.
fn open(path: &Path) -> io::Result<(File, Snapshot)> {
    let tick = FileTime::tick();
    let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let mut snapshot = Snapshot::unsettled(rustix::fs::fstat(&file)?.into(), Digest::default());
    snapshot.settled = snapshot.stamp.was_settled_at(tick);
    match snapshot.stamp.is_file() {
        true => Ok((file, snapshot)),
        false => Err(io::ErrorKind::InvalidInput.into()),
    }
}

impl<'a> Contents<'a> {
    pub fn new(folder: &'a Folder, roots: Roots, large: &'a (dyn DigestCache + Sync)) -> Self {
        Self {
            folder,
            roots,
            large,
            known: Mutex::default(),
            has_run: AtomicBool::default(),
            system_links: SystemLinks::default(),
        }
    }

    fn is_large(stamp: &Stamp) -> bool {
        stamp.size > LARGE
    }

    /// What the regular file at `path`, last seen with `stamp`, holds now.
    pub fn snapshot(&self, path: &Path, stamp: Stamp) -> Snapshot {
        let hash = || {
            let (file, mut snapshot) = open(path)?;
            let key = Self::is_large(&stamp).then(|| {
                let name = path.file_name().unwrap_or_default().as_encoded_bytes();
                Digest::of_parts([b"large file", name, &binary::encode(&snapshot.stamp)])
            });
            let key = key.filter(|_| snapshot.settled);
            let known = key.and_then(|key| self.large.recall(key));
            snapshot.content.digest =
                known.map_or_else(|| digest_and_size(&file).map(|all| all.0), Ok)?;
            if let Some(key) = key.filter(|_| known.is_none()) {
                self.large.remember(key, snapshot.content.digest);
            }
            io::Result::Ok(snapshot)
        };
        hash().unwrap_or_else(|_| unreadable(stamp))
    }

    /// Like [`Self::snapshot`], and searches the file unless it is a large one outside the roots.
    pub(super) fn scan_input(&self, path: &[u8], stamp: Stamp) -> Scanned {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(scanned) = (known().get(path)).filter(|known| known.snapshot.stamp == stamp) {
            return *scanned;
        }
        let is_searched = !Self::is_large(&stamp) || self.roots.contain(path);
        let scanned = is_searched.then(|| self.scan(as_path(path)).ok()).flatten();
        let scanned = scanned.unwrap_or_else(|| Scanned {
            snapshot: self.snapshot(as_path(path), stamp),
            mentions: Mentions::default(),
            is_binary: true,
        });
        if scanned.snapshot.settled {
            known().insert(path.into(), scanned);
        }
        scanned
    }

    pub(super) fn scan(&self, path: &Path) -> io::Result<Scanned> {
        let (file, mut snapshot) = open(path)?;
        let (mut hasher, mut mentions) = (blake3::Hasher::new(), Mentions::default());
        let mut window = Vec::with_capacity(snapshot.stamp.size.min(CHUNK) as usize + 1);
        let mut is_binary = None;
        loop {
            let kept = window.len();
            let count = (&file).take(CHUNK).read_to_end(&mut window)?;
            hasher.update(&window[kept..]);
            let start = &window[..window.len().min(1024)];
            let is_binary = *is_binary.get_or_insert_with(|| start.contains(&0));
            mentions.add(&window, is_binary, &self.roots);
            if (count as u64) < CHUNK {
                snapshot.content.digest = hasher.finalize().into();
                return Ok(Scanned {
                    snapshot,
                    mentions,
                    is_binary,
                });
            }
            // A word may lie across two chunks.
            window.drain(..window.len() - self.roots.longest_name().max(16));
        }
    }
}

/// Whether a compiler's output has parts that are compressed or packed into bits: debug information
/// with `-gz`, code for LTO, clang's map for coverage, or a precompiled header.
pub(super) fn is_encoded(path: &Path) -> bool {
    const FORMATS: [&[u8; 4]; 4] = [b"BC\xc0\xde", b"CPCH", b"gpch", b"\x1f\x8b\x08\0"];
    const SECTIONS: [&str; 6] = [
        ".zdebug",
        ".gnu.lto_",
        ".llvmbc",
        ".llvm.lto",
        "__llvm_covmap",
        "__llvm_prf_names",
    ];
    let (Ok(mut file), mut magic) = (File::open(path), [0; 4]) else {
        return true;
    };
    if file.read_exact(&mut magic).is_err() || magic != *b"\x7fELF" {
        return FORMATS.contains(&&magic);
    }
    let data = ReadCache::new(file);
    let Ok(object) = object::File::parse(&data) else {
        return true;
    };
    object.sections().any(|section| {
        let name = section.name().unwrap_or_default();
        let range = section.compressed_file_range();
        SECTIONS.iter().any(|start| name.starts_with(start))
            || !range.is_ok_and(|range| range.format == CompressionFormat::None)
    })
}
