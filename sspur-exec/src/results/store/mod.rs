//! The content-addressed store that all projects share.
//!
//! Each process appends to pack files of its own and then lists what it wrote in a common index.
//! The index is searched on disk, so a process pays for the entries that it uses and not for the rest.
//! Everything read is verified, so damage, a torn write or a trim under way can only cause a miss.

mod index;
mod table;
mod trim;

use crate::folder::short;
use index::Index;
use rustc_hash::{FxHashMap, FxHashSet};
use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW};
use sspur_graph::Digest;
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use table::Location;

pub use trim::Usage;

/// The cache folder may be anyone's, so everything goes in this subfolder.
const SUBFOLDER: &str = "sspur-store-1";
const INDEX: &str = "index";
pub const DEFAULT_CAP: u64 = 5 << 30;
/// Packs are evicted whole, so they are kept small beside the cap.
const PACKS_PER_CAP: u64 = 32;
const MAX_PACK: u64 = 16 << 20;
const MAX_OPEN_PACKS: usize = 64;
const CHUNK: u64 = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("SSPUR_CACHE_SIZE: {0}")]
    Cap(#[from] crate::engine::budget::SizeError),
    #[error("there is no home folder to keep the cache in; set SSPUR_CACHE")]
    NoFolder,
}

#[derive(Clone)]
struct Pack {
    id: u64,
    file: Arc<File>,
    length: u64,
}

struct Shared {
    index: Index,
    /// Written to a pack, and not yet to the index.
    pending: FxHashMap<u64, Location>,
    readers: FxHashMap<u64, Arc<File>>,
    /// The packs that this process has marked as used.
    touched: FxHashSet<u64>,
    /// The packs being written: one that others may read, and one that they may not.
    writers: [Option<Pack>; 2],
    /// Locations whose bytes were found to be wrong.
    damaged: FxHashSet<Location>,
    wrote: bool,
    broken: bool,
    warning: Option<String>,
}

pub struct Store {
    dir: PathBuf,
    cap: u64,
    state: Mutex<Shared>,
}

impl Store {
    /// The store in `SSPUR_CACHE` or the platform's cache folder, capped at `SSPUR_CACHE_SIZE`.
    pub fn from_env() -> Result<Self, StoreError> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let platform = || {
            let configured = variable("XDG_CACHE_HOME")
                .map(PathBuf::from)
                .filter(|path| path.is_absolute());
            Some(
                configured
                    .or_else(|| Some(std::env::home_dir()?.join(".cache")))?
                    .join("sspur"),
            )
        };
        let folder = variable("SSPUR_CACHE")
            .map(PathBuf::from)
            .or_else(platform)
            .ok_or(StoreError::NoFolder)?;
        let cap = variable("SSPUR_CACHE_SIZE")
            .map(|size| crate::engine::budget::parse_size(&size.to_string_lossy()))
            .transpose()?;
        Ok(Self::new(&folder, cap.unwrap_or(DEFAULT_CAP)))
    }

    /// Touches nothing until it is used.
    pub fn new(cache_folder: &Path, cap: u64) -> Self {
        let dir = cache_folder.join(SUBFOLDER);
        let dir = std::path::absolute(&dir).unwrap_or(dir);
        let state = Shared {
            index: Index::new(dir.join(INDEX), cap),
            pending: FxHashMap::default(),
            readers: FxHashMap::default(),
            touched: FxHashSet::default(),
            writers: [None, None],
            damaged: FxHashSet::default(),
            wrote: false,
            broken: false,
            warning: None,
        };
        Self {
            dir,
            cap,
            state: Mutex::new(state),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.dir
    }

    pub fn cap(&self) -> u64 {
        self.cap
    }

    /// Why the store could not be written, once.
    pub fn take_warning(&self) -> Option<String> {
        self.state().warning.take()
    }

    /// The value last put under `key`.
    pub fn get(&self, key: Digest) -> Option<Vec<u8>> {
        let (location, file) = self.find(key)?;
        let mut bytes = Vec::new();
        read_chunks(&file, location, |chunk| bytes.write_all(chunk)).ok()?;
        let (value, checksum) = bytes.split_last_chunk()?;
        let length = (blake3::keyed_hash(&key.0, value) == *checksum).then_some(value.len())?;
        bytes.truncate(length);
        Some(bytes)
    }

    /// Files `value` under `key`, and makes the blobs put before it visible to other processes.
    pub fn put(&self, key: Digest, value: &[u8]) {
        let checksum = blake3::keyed_hash(&key.0, value);
        let length = (value.len() + checksum.as_bytes().len()) as u64;
        let written = self.append(
            key,
            length,
            false,
            &mut value.chain(&checksum.as_bytes()[..]),
        );
        if let Err(error) = written {
            self.disable_writes(&mut self.state(), &error);
        }
        self.flush();
    }

    /// Makes the blobs put so far visible to other processes.
    pub fn flush(&self) {
        let mut state = self.state();
        if state.pending.is_empty() {
            return;
        }
        let pending = std::mem::take(&mut state.pending).into_iter().collect();
        let listed = (state.index).locked(|index| index.add(pending, || self.pack_bytes()));
        if let Err(error) = listed {
            self.disable_writes(&mut state, &error);
        }
    }

    /// Whether the blob is listed and its pack exists. Only reading it proves it whole.
    pub fn has_blob(&self, digest: Digest) -> bool {
        self.find(digest).is_some()
    }

    /// Stores the `length` bytes of `source`, whose digest is given. Other users cannot read a `private` blob.
    pub fn put_blob(&self, digest: Digest, length: u64, private: bool, source: &mut dyn Read) {
        if length == 0 || self.has_blob(digest) {
            return;
        }
        match self.append(digest, length, private, source) {
            // A source that shrank is no fault of the store.
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
                self.disable_writes(&mut self.state(), &error)
            }
            _ => {}
        }
    }

    /// Writes the blob to `sink` and says whether it was whole. If not, discard what was written.
    pub fn read_blob(&self, digest: Digest, sink: &mut dyn Write) -> bool {
        let Some((location, file)) = self.find(digest) else {
            return digest == Digest::of(b"");
        };
        let mut hasher = blake3::Hasher::new();
        let read = read_chunks(&file, location, |chunk| {
            hasher.update(chunk);
            sink.write_all(chunk)
        });
        let whole = read.is_ok() && digest == hasher.finalize().into();
        if !whole {
            self.state().damaged.insert(location);
        }
        whole
    }

    fn state(&self) -> MutexGuard<'_, Shared> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn pack_path(&self, id: u64) -> PathBuf {
        self.dir.join(format!("{id:016x}.pack"))
    }

    fn disable_writes(&self, state: &mut Shared, error: &io::Error) {
        if !std::mem::replace(&mut state.broken, true) {
            let dir = self.dir.display();
            state.warning = Some(format!(
                "cannot write to the store {dir}: {error}; results are not being cached"
            ));
        }
    }

    /// Finds an entry and marks its pack as used.
    fn find(&self, digest: Digest) -> Option<(Location, Arc<File>)> {
        let state = &mut *self.state();
        // What is read is checked against the whole digest, so a clash is only a miss.
        let id = short(digest);
        let location = (state.pending.get(&id).copied()).or_else(|| state.index.get(id))?;
        if state.damaged.contains(&location) {
            return None;
        }
        if let Some(file) = state.readers.get(&location.pack) {
            return Some((location, file.clone()));
        }
        let path = self.pack_path(location.pack);
        let file = Arc::new(File::open(&path).ok()?);
        if state.touched.insert(location.pack) {
            let now = Timespec {
                tv_sec: 0,
                tv_nsec: UTIME_NOW,
            };
            // A store that is read-only still serves.
            let _ = rustix::fs::utimensat(
                CWD,
                &path,
                &Timestamps {
                    last_access: now,
                    last_modification: now,
                },
                AtFlags::empty(),
            );
        }
        if state.readers.len() >= MAX_OPEN_PACKS {
            state.readers.clear();
        }
        state.readers.insert(location.pack, file.clone());
        Some((location, file))
    }

    fn append(
        &self,
        digest: Digest,
        length: u64,
        private: bool,
        source: &mut dyn Read,
    ) -> io::Result<()> {
        let Some((location, file)) = self.reserve(length, private)? else {
            return Ok(());
        };
        let mut buffer = vec![0; length.min(CHUNK) as usize];
        for start in (0..length).step_by(CHUNK as usize) {
            let chunk = &mut buffer[..(length - start).min(CHUNK) as usize];
            source.read_exact(chunk)?;
            file.write_all_at(chunk, location.offset + start)?;
        }
        self.state().pending.insert(short(digest), location);
        Ok(())
    }

    /// Sets room aside in a pack, so that threads can copy into it side by side.
    fn reserve(&self, length: u64, private: bool) -> io::Result<Option<(Location, Arc<File>)>> {
        let mut state = self.state();
        if state.broken || length > self.cap {
            return Ok(None);
        }
        state.wrote = true;
        let room = (self.cap / PACKS_PER_CAP).min(MAX_PACK);
        let writer = &mut state.writers[usize::from(private)];
        let pack = match writer {
            Some(pack) if pack.length + length <= room => pack,
            _ => writer.insert(self.create_pack(private)?),
        };
        let location = Location {
            pack: pack.id,
            offset: pack.length,
            length,
        };
        pack.length += length;
        Ok(Some((location, pack.file.clone())))
    }

    fn create_pack(&self, private: bool) -> io::Result<Pack> {
        fs::create_dir_all(&self.dir)?;
        let id = RandomState::new().hash_one(std::process::id());
        let mode = if private { 0o600 } else { 0o666 };
        let file = File::options()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(self.pack_path(id))?;
        Ok(Pack {
            id,
            file: Arc::new(file),
            length: 0,
        })
    }
}

/// Reads in chunks, so that a damaged length costs no more memory than the pack holds.
fn read_chunks(
    file: &File,
    location: Location,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let mut buffer = vec![0; location.length.min(CHUNK) as usize];
    for start in (0..location.length).step_by(CHUNK as usize) {
        let chunk = &mut buffer[..(location.length - start).min(CHUNK) as usize];
        file.read_exact_at(chunk, location.offset.saturating_add(start))?;
        take(chunk)?;
    }
    Ok(())
}
