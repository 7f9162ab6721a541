//! Finds a tool and digests all that decides what it does: its contents, its interpreter, the
//! libraries that it loads and the helpers that it starts. Its path is no part of that.

mod driver;

use crate::folder::{Observed, Stamp};
use object::elf::{ELFCLASS32, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian, ReadCache};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sspur_graph::{Digest, FIXED_PATH, Node, Tool, binary};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Large files are hashed in pieces of this size, side by side.
const SEGMENT: u64 = 2 << 20;
/// The kernel follows no longer chain of `#!` lines.
const MAX_INTERPRETERS: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    /// Absolute, with symbolic links kept, as a program may act on the name that it is called by.
    pub path: PathBuf,
    pub digest: Digest,
    /// The files that were read, and the places where a new file would be found before them.
    pub observed: Observed,
}

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("tool `{name}` was not found: {place}")]
    NotFound { name: String, place: String },
    #[error("cannot read the tool {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
}

/// Keeps the digests of large files from one build to the next.
pub(crate) trait DigestCache {
    fn recall(&self, key: Digest) -> Option<Digest>;
    fn remember(&self, key: Digest, digest: Digest);
}

/// The variables and flags of a command that decide which files make up its tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Search<'a> {
    path: Option<&'a str>,
    library_path: Option<&'a str>,
    preload: Option<&'a str>,
    /// Absent if the tool is not used as a compiler driver.
    driver: Option<driver::Choices<'a>>,
}

impl<'a> Search<'a> {
    pub fn of(node: &'a Node) -> Self {
        let get = |name: &str| node.env.get(name).map(|value| value.as_str());
        Self {
            path: get("PATH"),
            library_path: get("LD_LIBRARY_PATH"),
            preload: get("LD_PRELOAD"),
            driver: driver::Choices::of(node),
        }
    }
}

pub(crate) struct ToolQuery<'a> {
    pub name: &'a str,
    pub tool: Option<&'a Tool>,
    pub search: Search<'a>,
    pub dir: &'a Path,
}

impl ToolQuery<'_> {
    /// Equal for requests that have the same answer while the files that it observed stay the same.
    pub fn fingerprint(&self) -> Digest {
        let beside = self.beside_us().unwrap_or_default();
        let fields = binary::encode(&(self.name, self.tool, &self.search));
        Digest::of_parts([
            &fields,
            self.dir.as_os_str().as_bytes(),
            beside.as_os_str().as_bytes(),
        ])
    }

    fn beside_us(&self) -> Option<PathBuf> {
        self.tool.filter(|tool| tool.path.is_none())?;
        Some(std::env::current_exe().ok()?.with_file_name(self.name))
    }

    pub fn identify(&self, cache: Option<&dyn DigestCache>) -> Result<Identity, ToolError> {
        let mut scan = Scan {
            request: self,
            cache,
            observed: Observed::default(),
            digests: Vec::new(),
        };
        let name = self
            .tool
            .and_then(|tool| tool.path.as_deref())
            .unwrap_or(self.name);
        let path = scan.locate(name.as_ref(), self.beside_us())?;
        let undeclared = Tool::default();
        let tool = self.tool.unwrap_or(&undeclared);
        if let Some(stated) = tool.identity {
            scan.digests.push(stated);
        } else {
            scan.add_program(&path, MAX_INTERPRETERS)?;
            for helper in &tool.helpers {
                let helper = scan.locate(helper.as_ref(), None)?;
                scan.add_program(&helper, MAX_INTERPRETERS)?;
            }
            if tool.helpers.is_empty() {
                scan.add_driver_parts(&path)?;
            }
        }
        let called = path.file_name().unwrap_or_default().as_bytes();
        let contents = scan.digests.iter().map(|digest| &digest.0[..]);
        let digest = Digest::of_parts([called, tool.target.as_bytes()].into_iter().chain(contents));
        Ok(Identity {
            path,
            digest,
            observed: scan.observed,
        })
    }
}

/// Collects the files that make up one tool.
struct Scan<'a> {
    request: &'a ToolQuery<'a>,
    cache: Option<&'a dyn DigestCache>,
    observed: Observed,
    digests: Vec<Digest>,
}

impl Scan<'_> {
    fn locate(&mut self, name: &OsStr, first: Option<PathBuf>) -> Result<PathBuf, ToolError> {
        let ToolQuery { dir, search, .. } = self.request;
        let search_path = search.path.unwrap_or(FIXED_PATH);
        let is_path = name.as_bytes().contains(&b'/');
        let folders = if is_path { "" } else { search_path };
        let mut candidates = first
            .into_iter()
            .chain(folders.split(':').map(|folder| dir.join(folder).join(name)));
        let found = candidates.find(|path| {
            self.observed
                .note_settled(path)
                .is_some_and(|stamp| stamp.is_file() && stamp.is_executable())
        });
        found.ok_or_else(|| ToolError::NotFound {
            name: name.to_string_lossy().into(),
            place: if is_path {
                "no executable file has that path".into()
            } else {
                format!("it is not in {search_path}")
            },
        })
    }

    fn add_program(&mut self, path: &Path, interpreters_left: usize) -> Result<(), ToolError> {
        let unreadable = |cause| ToolError::Unreadable {
            path: path.into(),
            cause,
        };
        let mut head = Vec::new();
        let file = File::open(path).map_err(unreadable)?;
        (&file)
            .take(4096)
            .read_to_end(&mut head)
            .map_err(unreadable)?;
        let mut files = vec![path.to_owned()];
        if let Some(loader) = elf_loader::<FileHeader64<_>>(&file) {
            files.extend(self.libraries(&loader, path).map_err(unreadable)?);
        }
        for file in files {
            let stamp = self.observed.note_settled(&file);
            let digest = self
                .digest(&file, stamp)
                .map_err(|cause| ToolError::Unreadable { path: file, cause })?;
            self.digests.push(digest);
        }
        for interpreter in script_interpreters(&head)
            .into_iter()
            .filter(|_| interpreters_left > 0)
        {
            let interpreter = self.locate(interpreter, None)?;
            self.add_program(&interpreter, interpreters_left - 1)?;
        }
        Ok(())
    }

    /// Asks a compiler driver which programs it starts. A script is never asked, even if it is called
    /// `gcc`, since running it might do real work.
    fn add_driver_parts(&mut self, program: &Path) -> Result<(), ToolError> {
        let ToolQuery { dir, search, .. } = self.request;
        let Some(choices) = &search.driver else {
            return Ok(());
        };
        if !starts_with(program, b"\x7fELF") {
            return Ok(());
        }
        for part in choices.parts_of(program) {
            for place in choices.places(&part) {
                self.observed.note_settled(&dir.join(place));
            }
            let mut driver = Command::new(program);
            driver
                .current_dir(dir)
                .env_clear()
                .env("PATH", search.path.unwrap_or(FIXED_PATH))
                .envs(search.library_path.map(|value| ("LD_LIBRARY_PATH", value)));
            // A part that is not installed, such as the one for C++, is not used either.
            if let Some(answer) = choices.ask(driver, &part)
                && let Ok(path) = self.locate(&answer, None)
            {
                self.add_program(&path, MAX_INTERPRETERS)?;
            }
        }
        Ok(())
    }

    /// Asks the program's own loader, which alone knows its rules. Nothing of the program is run.
    fn libraries(&mut self, loader: &Path, program: &Path) -> io::Result<Vec<PathBuf>> {
        let ToolQuery { dir, search, .. } = self.request;
        self.observed.note_settled("/etc/ld.so.cache".as_ref());
        self.observed.note_settled("/etc/ld.so.preload".as_ref());
        let mut command = Command::new(loader);
        command
            .arg("--list")
            .arg(program.canonicalize()?)
            .current_dir(dir)
            .env_clear()
            .env("LD_DEBUG", "libs");
        command.envs(search.library_path.map(|value| ("LD_LIBRARY_PATH", value)));
        command.envs(search.preload.map(|value| ("LD_PRELOAD", value)));
        let listing = command.output()?;
        let mut libraries = Vec::new();
        for line in String::from_utf8_lossy(&listing.stderr).lines() {
            if let Some((_, tried)) = line.split_once("trying file=") {
                self.observed.note_settled(&dir.join(tried));
            }
        }
        for line in String::from_utf8_lossy(&listing.stdout).lines() {
            let entry = line
                .rsplit_once(" (0x")
                .map_or("", |(entry, _)| entry.trim_start());
            let path = dir.join(entry.split_once(" => ").map_or(entry, |(_, path)| path));
            // The kernel's own library is listed too, and is no file.
            if path.is_file() {
                libraries.push(path);
            }
        }
        Ok(libraries)
    }

    fn digest(&self, path: &Path, stamp: Option<Stamp>) -> io::Result<Digest> {
        let key = Digest::of_parts([
            b"tool file",
            path.as_os_str().as_bytes(),
            &binary::encode(&stamp),
        ]);
        let is_worth_keeping =
            stamp.is_some_and(|stamp| stamp.size > SEGMENT && stamp.is_settled());
        let cache = self.cache.filter(|_| is_worth_keeping);
        if let Some(known) = cache.and_then(|cache| cache.recall(key)) {
            return Ok(known);
        }
        let digest = digest_in_segments(&File::open(path)?)?;
        if let Some(cache) = cache.filter(|_| Stamp::of(path) == stamp) {
            cache.remember(key, digest);
        }
        Ok(digest)
    }
}

pub(crate) fn starts_with<const N: usize>(program: &Path, magic: &[u8; N]) -> bool {
    let mut start = [0; N];
    let read = File::open(program).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == *magic
}

fn digest_in_segments(file: &File) -> io::Result<Digest> {
    let length = file.metadata()?.len();
    let segment = |number: u64| {
        let end = length.min((number + 1) * SEGMENT);
        let (mut hasher, mut buffer) = (blake3::Hasher::new(), [0; 64 << 10]);
        for start in (number * SEGMENT..end).step_by(buffer.len()) {
            let chunk = &mut buffer[..(end - start).min(64 << 10) as usize];
            file.read_exact_at(chunk, start)?;
            hasher.update(chunk);
        }
        Ok(*hasher.finalize().as_bytes())
    };
    let segments: io::Result<Vec<_>> = match length.div_ceil(SEGMENT) {
        count @ 0..=1 => (0..count).map(segment).collect(),
        count => (0..count).into_par_iter().map(segment).collect(),
    };
    Ok(Digest::of_parts(segments?))
}

/// The interpreter on a `#!` line, and the program that it names if it is `env`.
fn script_interpreters(head: &[u8]) -> Vec<&OsStr> {
    let line = head
        .strip_prefix(b"#!")
        .and_then(|rest| rest.split(|&byte| byte == b'\n').next());
    let mut words = line
        .unwrap_or_default()
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty());
    let first = words.next();
    let through_env = first.is_some_and(|first| first.ends_with(b"/env"));
    let second = words.find(|word| through_env && !word.starts_with(b"-") && !word.contains(&b'='));
    first
        .into_iter()
        .chain(second)
        .map(OsStr::from_bytes)
        .collect()
}

/// The dynamic loader that a little-endian ELF program asks for in its `PT_INTERP` header.
fn elf_loader<Header: FileHeader<Endian = LittleEndian>>(file: &File) -> Option<PathBuf> {
    let data = &ReadCache::new(file);
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let mut segments = header.program_headers(endian, data).ok()?.iter();
    let name = segments.find_map(|segment| segment.interpreter(endian, data).ok()?)?;
    Some(OsStr::from_bytes(name).into())
}

/// The interpreter or loader that the kernel starts in order to run `program`.
pub(crate) fn started_by_kernel(program: &Path) -> Option<Vec<u8>> {
    let (file, mut head) = (File::open(program).ok()?, [0; 256]);
    let length = file.read_at(&mut head, 0).ok()?;
    let path = match &head[..length] {
        [0x7f, b'E', b'L', b'F', ELFCLASS32, ..] => elf_loader::<FileHeader32<_>>(&file)?,
        [0x7f, b'E', b'L', b'F', ..] => elf_loader::<FileHeader64<_>>(&file)?,
        head => script_interpreters(head).first()?.into(),
    };
    Some(path.into_os_string().into_encoded_bytes())
}
