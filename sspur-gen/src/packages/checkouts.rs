//! Checks git dependencies out into the cache, one folder per commit.

use super::PackageError;
use super::git::{Remote, Repository};
use crate::session::files;
use crate::session::work_folder::BUILD_FOLDER;
use sspur_graph::Digest;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Goes into each checkout's digest, so that one made under other rules is fetched again.
const CHECKOUT_RULES: &[u8] = b"exact bytes, with submodules";

pub(super) struct Checkout {
    pub folder: PathBuf,
    pub commit: String,
    /// Whether it was not in the cache before.
    pub fetched: bool,
}

impl Checkout {
    pub fn place(&self) -> (PathBuf, Option<String>) {
        (self.folder.clone(), Some(self.commit.clone()))
    }
}

/// The checkout of `commit`, if the cache holds it as it was fetched.
pub(super) fn cached(checkouts: &Path, commit: &str) -> Option<Checkout> {
    let is_commit = commit.len() >= 40 && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    let folder = checkouts.join(commit);
    (is_commit && is_whole(&folder)).then(|| Checkout {
        folder,
        commit: commit.into(),
        fetched: false,
    })
}

/// Whether a folder of the cache is as [`keep`] left it.
pub(super) fn is_whole(folder: &Path) -> bool {
    let saved = fs::read(digest_path(folder)).ok();
    saved.is_some_and(|saved| digest_tree(folder).is_ok_and(|digest| saved == digest.0))
}

/// Moves `tree`, which is inside a scratch folder, to its place in the cache.
pub(super) fn keep(tree: &Path, folder: &Path) -> io::Result<()> {
    files::replace(&digest_path(folder), &digest_tree(tree)?.0)?;
    if folder.exists() && !is_whole(folder) {
        fs::rename(folder, tree.with_file_name("damaged"))?;
    }
    match fs::rename(tree, folder) {
        // A concurrent build may have put the same files there first.
        Err(error) if !folder.is_dir() => Err(error),
        _ => Ok(()),
    }
}

/// The file that holds a checkout's digest.
fn digest_path(checkout: &Path) -> PathBuf {
    checkout.with_extension("digest")
}

/// Covers the name and contents of every file and link, apart from build products.
fn digest_tree(folder: &Path) -> io::Result<Digest> {
    let mut digests = vec![Digest::of(CHECKOUT_RULES).0];
    let walk = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != BUILD_FOLDER) {
        let entry = entry?;
        let contents = match entry.file_type() {
            kind if kind.is_file() => fs::read(entry.path())?,
            kind if kind.is_symlink() => fs::read_link(entry.path())?
                .into_os_string()
                .into_encoded_bytes(),
            _ => continue,
        };
        let name = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        digests.push(Digest::of_parts([name.as_os_str().as_encoded_bytes(), &contents]).0);
    }
    Ok(Digest::of_parts(digests))
}

/// Clones `remote`, and checks out a tag, branch or commit with its submodules.
pub(super) fn fetch(
    checkouts: &Path,
    remote: Remote,
    revision: &str,
) -> Result<Checkout, PackageError> {
    let url = remote.url;
    let cannot_write = |source| PackageError::Write {
        path: checkouts.into(),
        source,
    };
    let cannot_fetch = |reason| PackageError::Fetch {
        url: url.into(),
        reason,
    };
    if super::registry::is_offline() {
        return Err(cannot_fetch(
            "it is not in the cache, and SSPUR_OFFLINE is set".into(),
        ));
    }
    fs::create_dir_all(checkouts).map_err(cannot_write)?;
    let scratch = tempfile::tempdir_in(checkouts).map_err(cannot_write)?;
    let clone = Repository::prepare(scratch.path(), remote.from_user).map_err(cannot_write)?;
    clone.copy(remote).map_err(cannot_fetch)?;
    let commit = clone
        .find(revision)
        .map_err(|reason| PackageError::NoRevision {
            url: url.into(),
            revision: revision.into(),
            reason,
        })?;
    if let Some(checkout) = cached(checkouts, &commit) {
        return Ok(checkout);
    }
    clone.check_out(&commit).map_err(cannot_fetch)?;
    let tree = clone.into_tree().map_err(cannot_write)?;
    let folder = checkouts.join(&commit);
    keep(&tree, &folder).map_err(cannot_write)?;
    Ok(Checkout {
        folder,
        commit,
        fetched: true,
    })
}
