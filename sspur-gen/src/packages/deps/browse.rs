//! The work of `sspur search` and `sspur source`, which need no package of the user's.

use crate::packages::PackageError;
use crate::packages::registry::{
    Index, Published, Snapshots, Summary, parse_requirement, write_files,
};
use crate::packages::root::package_here;
use crate::session::{Error, Session};
use semver::VersionReq;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The packages that have `query` in their name, a keyword or their description, in that order
/// and then by name. An exact name comes first.
pub fn search(session: &Session, query: &str) -> Result<Vec<Summary>, Error> {
    let query = query.to_lowercase();
    let has_query = |text: &serde_json::Value| {
        text.as_str()
            .is_some_and(|it| it.to_lowercase().contains(&query))
    };
    let rank = |package: Summary| {
        let name = package.get("name")?.as_str()?.to_string();
        let keywords = package.get("keywords").and_then(|it| it.as_array());
        let matches = [
            name == query,
            name.contains(&query),
            keywords.is_some_and(|all| all.iter().any(has_query)),
            package.get("description").is_some_and(has_query),
        ];
        Some(((matches.iter().position(|&it| it)?, name), package))
    };
    let all = Index::from_env(session.store.folder()).summaries()?;
    let mut found: Vec<_> = all.into_iter().filter_map(rank).collect();
    found.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(found.into_iter().map(|(_, package)| package).collect())
}

/// Puts the files of a published version in a new or empty folder, and says where.
pub fn source(
    session: &mut Session,
    spec: &str,
    folder: Option<&Path>,
) -> Result<(Published, PathBuf), Error> {
    let (name, requirement) = super::typed_requirement(spec)?;
    let wanted = match &requirement {
        Some(text) => parse_requirement(name, text)?,
        None => VersionReq::STAR,
    };
    let base = package_here(&mut session.observed).unwrap_or_else(|_| ".".into());
    let mut snapshots = Snapshots::new(session.store.folder(), &base);
    // A yanked version can still be read by whoever names it.
    let mut versions = snapshots
        .index
        .versions(name)?
        .iter()
        .map(|it| &it.published);
    let named = versions.find(|it| requirement == Some(format!("={}", it.version)));
    let published = match named.cloned() {
        Some(published) => published,
        None => snapshots.index.highest(name, &wanted)?.published.clone(),
    };
    let default = format!("{}-{}", name.replace('/', "-"), published.version);
    let folder = folder.map_or(default.into(), Path::to_path_buf);
    let is_empty = folder.read_dir().is_ok_and(|mut it| it.next().is_none());
    if folder.symlink_metadata().is_ok() && !is_empty {
        let message = format!("{} exists already; name another folder", folder.display());
        return Err(PackageError::Refused(message).into());
    }
    let files = snapshots.files(&published)?;
    let unpack = || -> io::Result<()> {
        let folder = std::path::absolute(&folder)?;
        let beside = folder.parent().filter(|_| !is_empty).unwrap_or(&folder);
        fs::create_dir_all(beside)?;
        let scratch = tempfile::tempdir_in(beside)?;
        let tree = scratch.path().join("tree");
        write_files(&tree, &files)?;
        if !is_empty {
            return fs::rename(tree, folder);
        }
        // The folder itself stays, since a shell may be in it.
        let top: Vec<_> = tree.read_dir()?.collect::<Result<_, _>>()?;
        top.iter()
            .try_for_each(|it| fs::rename(it.path(), folder.join(it.file_name())))
    };
    unpack().map_err(PackageError::writing(&folder))?;
    Ok((published, folder))
}
