//! Gets the archive of a published version, checks all of it, and only then unpacks it.

use super::index::read_local;
use super::{Index, Published, download, is_offline};
use crate::packages::git::{Remote, Repository};
use crate::packages::manifest::check_name;
use crate::packages::{PackageError, checkouts};
use crate::session::work_folder::BUILD_FOLDER;
use sspur_counters::count;
use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// The registry's own limits.
const MOST_FILES: usize = 2000;
const LARGEST_FILE: u64 = 1 << 20;
const LARGEST_PACKAGE: u64 = 20 << 20;
/// With room for each file's header and padding.
const LARGEST_ARCHIVE: u64 = LARGEST_PACKAGE + (4 << 20);
const BLOCK: usize = 512;

/// The contents of each file, by a relative path that has only plain parts.
type Files = BTreeMap<PathBuf, Vec<u8>>;

/// The published packages in the cache, and the ways to get others.
pub(crate) struct Snapshots {
    pub index: Index,
    folder: PathBuf,
    /// Where a relative address is tried first.
    base: PathBuf,
}

impl Snapshots {
    pub fn new(store: &Path, base: &Path) -> Snapshots {
        Snapshots {
            index: Index::from_env(store),
            folder: store.join("pkgs"),
            base: base.into(),
        }
    }

    /// The package's folder in the cache, without links, and whether it had to be fetched.
    pub fn install(&mut self, it: &Published) -> Result<(PathBuf, bool), PackageError> {
        check_identifiers(it)?;
        let contents = it.sha256.as_ref().unwrap_or(&it.commit);
        let name = format!("{}-{contents}", it.name.replace('/', "--"));
        let folder = self.folder.join(name);
        let is_missing = !checkouts::is_whole(&folder);
        if is_missing {
            let files = self.files(it)?;
            let unpack = || {
                fs::create_dir_all(&self.folder)?;
                let scratch = tempfile::tempdir_in(&self.folder)?;
                let tree = scratch.path().join("tree");
                write_files(&tree, &files)?;
                checkouts::keep(&tree, &folder)
            };
            unpack().map_err(PackageError::writing(&folder))?;
        }
        let real = folder.canonicalize();
        Ok((real.map_err(PackageError::opening(&folder))?, is_missing))
    }

    /// The files of a version, once they have passed every check.
    pub fn files(&mut self, it: &Published) -> Result<Files, PackageError> {
        count!("packages.snapshots");
        check_identifiers(it)?;
        let downloaded = match (&it.snapshot, &it.sha256) {
            (Some(url), Some(_)) => self.download(url)?.map(|archive| (archive, url)),
            _ => None,
        };
        let (archive, origin) = match downloaded {
            Some(found) => found,
            None => (self.rebuild(it)?, &it.git),
        };
        let digest = ring::digest::digest(&ring::digest::SHA256, &archive);
        let found: String = digest
            .as_ref()
            .iter()
            .map(|it| format!("{it:02x}"))
            .collect();
        match &it.sha256 {
            Some(recorded) if *recorded != found => Err(PackageError::WrongDigest {
                release: format!("{} {}", it.name, it.version),
                origin: super::printable(origin),
                found,
                recorded: recorded.clone(),
            }),
            _ => read_archive(&archive).map_err(|reason| refusal(it, reason)),
        }
    }

    fn download(&mut self, url: &str) -> Result<Option<Vec<u8>>, PackageError> {
        let cannot_fetch = |reason| PackageError::Fetch {
            url: super::printable(url),
            reason,
        };
        if download::is_web_address(url) {
            return download::get(url, LARGEST_ARCHIVE, false).map_err(cannot_fetch);
        }
        let path = url.strip_prefix("file://").unwrap_or(url);
        match read_local(&self.base.join(path), LARGEST_ARCHIVE).map_err(cannot_fetch)? {
            None if !path.starts_with('/') => self.index.file(path, LARGEST_ARCHIVE),
            found => Ok(found),
        }
    }

    /// Makes the archive again from the author's repository.
    fn rebuild(&self, it: &Published) -> Result<Vec<u8>, PackageError> {
        let cannot_fetch = |reason: String| PackageError::Fetch {
            url: super::printable(&it.git),
            reason: format!(
                "{reason} ({} {} has no snapshot to be had)",
                it.name, it.version
            ),
        };
        if is_offline() {
            return Err(cannot_fetch("SSPUR_OFFLINE is set".into()));
        }
        let remote = Remote {
            url: &it.git,
            base: &self.base,
            from_user: self.index.is_local(),
        };
        let cannot_write = PackageError::writing(&self.folder);
        fs::create_dir_all(&self.folder).map_err(&cannot_write)?;
        let scratch = tempfile::tempdir_in(&self.folder).map_err(&cannot_write)?;
        let clone = Repository::prepare(scratch.path(), remote.from_user).map_err(&cannot_write)?;
        clone.copy(remote).map_err(cannot_fetch)?;
        let commit = clone.find(&it.commit).map_err(cannot_fetch)?;
        clone.check_out_alone(&commit).map_err(cannot_fetch)?;
        let tree = clone.into_tree().map_err(&cannot_write)?;
        pack(&tree).map_err(|reason| refusal(it, reason))
    }
}

fn refusal(it: &Published, reason: io::Error) -> PackageError {
    let reason = super::printable(&reason.to_string());
    let (name, version) = (&it.name, &it.version);
    PackageError::Registry(format!(
        "{name} {version}: its snapshot is refused: {reason}"
    ))
}

/// These come from an index or a lock, and go into a folder's name.
fn check_identifiers(it: &Published) -> Result<(), PackageError> {
    check_name(&it.name).map_err(|cause| PackageError::Registry(cause.to_string()))?;
    let is_hex = |text: &str, length| {
        text.len() == length
            && text
                .bytes()
                .all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
    };
    let problem = match &it.sha256 {
        Some(digest) if !is_hex(digest, 64) => "its sha256 is not 64 hex digits",
        _ if !is_hex(&it.commit, 40) => "its commit is not 40 hex digits",
        _ => return Ok(()),
    };
    let (name, version) = (&it.name, &it.version);
    Err(PackageError::Registry(format!(
        "{name} {version}: {problem}"
    )))
}

/// What the files so far add up to.
#[derive(Default)]
struct Tally {
    files: usize,
    bytes: u64,
}

impl Tally {
    fn admit(&mut self, path: &Path, is_file: bool, size: u64) -> io::Result<()> {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(size);
        Err(io::Error::other(if !is_file {
            format!("{path:?} is a link or a special file")
        } else if size > LARGEST_FILE {
            format!("{path:?} is over 1 MiB")
        } else if self.files > MOST_FILES {
            format!("it has over {MOST_FILES} files")
        } else if self.bytes > LARGEST_PACKAGE {
            "its files come to over 20 MiB".into()
        } else {
            return Ok(());
        }))
    }
}

fn read_archive(archive: &[u8]) -> io::Result<Files> {
    let (mut files, mut tally) = (Files::new(), Tally::default());
    for entry in tar::Archive::new(archive).entries()? {
        let mut entry = entry?;
        let (kind, written) = (entry.header().entry_type(), entry.path()?.into_owned());
        let refuse = |problem| Err(io::Error::other(format!("{written:?} {problem}")));
        let mut path = PathBuf::new();
        for part in written.components() {
            match part {
                // Git runs the programs that a `.git/config` names, and a build trusts its own folder.
                Component::Normal(name)
                    if name.eq_ignore_ascii_case(".git") || name == BUILD_FOLDER =>
                {
                    return refuse("is in a folder that belongs to git or to sspur");
                }
                Component::Normal(name) => path.push(name),
                Component::CurDir => {}
                _ => return refuse("leads out of the package"),
            }
        }
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        tally.admit(&written, kind.is_file(), entry.size())?;
        let mut contents = Vec::new();
        if entry.read_to_end(&mut contents)? as u64 != entry.size() {
            return refuse("is cut short");
        }
        if files.insert(path, contents).is_some() {
            return refuse("is there twice");
        }
    }
    Ok(files)
}

/// Makes `folder`, with these files in it.
pub(crate) fn write_files(folder: &Path, files: &Files) -> io::Result<()> {
    fs::create_dir(folder)?;
    files.iter().try_for_each(|(path, contents)| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, contents)
    })
}

/// The archive that the registry makes of these files, to the byte.
fn pack(tree: &Path) -> io::Result<Vec<u8>> {
    let (mut paths, mut tally) = (Vec::new(), Tally::default());
    for entry in walkdir::WalkDir::new(tree) {
        let entry = entry?;
        let (kind, path) = (entry.file_type(), entry.path());
        if !kind.is_dir() {
            let path = path.strip_prefix(tree).unwrap_or(path);
            tally.admit(path, kind.is_file(), entry.metadata()?.len())?;
            paths.push(path.as_os_str().to_owned());
        }
    }
    paths.sort();
    let mut archive = Vec::new();
    for path in paths {
        let contents = fs::read(tree.join(&path))?;
        let mut header = tar::Header::new_ustar();
        header.set_path(path)?;
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(contents.len() as u64);
        header.set_mtime(0);
        header.set_entry_type(tar::EntryType::Regular);
        header.set_cksum();
        // The registry writes six digits where the library writes seven.
        let sum = format!("{:06o}\0 ", header.cksum()?);
        header.as_old_mut().cksum.copy_from_slice(sum.as_bytes());
        archive.extend(header.as_bytes());
        archive.extend(contents);
        archive.resize(archive.len().next_multiple_of(BLOCK), 0);
    }
    archive.resize(archive.len() + 2 * BLOCK, 0);
    Ok(archive)
}
