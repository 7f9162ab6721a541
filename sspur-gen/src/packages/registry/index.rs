//! Reads the index, from a folder, a git repository or a web server.

use super::{Published, download, is_offline};
use crate::packages::git::Remote;
use crate::packages::manifest::check_name;
use crate::packages::{PackageError, checkouts};
use crate::session::{INDEX_VARIABLE, files};
use semver::{Version, VersionReq};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use sspur_counters::count;
use sspur_graph::Digest;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

const PUBLIC: &str = "https://raw.githubusercontent.com/sspurlang/sspur-packages/main/";
const LARGEST_FILE: u64 = 64 << 20;

#[derive(Debug, PartialEq)]
enum Location {
    Folder(PathBuf),
    Git(String),
    /// With no `/` at its end.
    Web(String),
    Unknown,
}

/// Nothing is read until something is asked, and then each file once.
pub(crate) struct Index {
    setting: OsString,
    location: Location,
    /// Holds what was read, for offline use.
    cache: PathBuf,
    checkout: Option<PathBuf>,
    packages: BTreeMap<String, Vec<Listed>>,
}

/// A version as the index has it.
pub(crate) struct Listed {
    pub published: Published,
    /// The requirement on each full name.
    pub dependencies: BTreeMap<String, String>,
    pub yanked: bool,
    pub deprecated: Option<String>,
}

/// An element of `index.json`.
pub type Summary = serde_json::Map<String, serde_json::Value>;

#[derive(Deserialize)]
struct Schema {
    schema: u64,
}

#[derive(Deserialize)]
struct Summaries {
    packages: Vec<Summary>,
}

#[derive(Deserialize)]
struct PackageFile {
    name: String,
    versions: Vec<VersionEntry>,
}

#[derive(Deserialize)]
struct VersionEntry {
    version: String,
    git: String,
    commit: String,
    hash: String,
    snapshot: Option<SnapshotEntry>,
    deps: BTreeMap<String, String>,
    yanked: bool,
    deprecated: Option<String>,
}

#[derive(Deserialize)]
struct SnapshotEntry {
    url: String,
    sha256: String,
}

impl Location {
    fn of(setting: &OsString) -> Location {
        let text = setting.to_string_lossy();
        let trimmed = text.trim_end_matches('/');
        let starts = ["git@", "git://", "ssh://", "file://"];
        if Path::new(setting).join("packages").is_dir() {
            Location::Folder(setting.into())
        } else if trimmed.ends_with(".git") || starts.iter().any(|it| text.starts_with(it)) {
            Location::Git(text.into())
        } else if download::is_web_address(&text) {
            Location::Web(trimmed.into())
        } else {
            Location::Unknown
        }
    }
}

impl Index {
    /// The index that `SSPUR_INDEX` names, with its copies under `store`.
    pub fn from_env(store: &Path) -> Index {
        let setting = std::env::var_os(INDEX_VARIABLE).filter(|it| !it.is_empty());
        let setting = setting.unwrap_or_else(|| PUBLIC.into());
        let name = Digest::of(setting.as_encoded_bytes());
        Index {
            location: Location::of(&setting),
            cache: store.join(format!("index/{name:.16}")),
            setting,
            checkout: None,
            packages: BTreeMap::new(),
        }
    }

    /// Whether it is on this machine, and so may name other repositories that are.
    pub(super) fn is_local(&self) -> bool {
        match &self.location {
            Location::Folder(_) => true,
            Location::Git(url) => url.starts_with("file://") || Path::new(url).is_dir(),
            Location::Web(_) | Location::Unknown => false,
        }
    }

    /// The versions of a package, highest first.
    pub fn versions(&mut self, name: &str) -> Result<&[Listed], PackageError> {
        if !self.packages.contains_key(name) {
            let versions = self.read_versions(name)?;
            self.packages.insert(name.into(), versions);
        }
        Ok(&self.packages[name])
    }

    /// The highest version that `wanted` allows and that is not yanked.
    pub fn highest(&mut self, name: &str, wanted: &VersionReq) -> Result<&Listed, PackageError> {
        let mut versions = self.versions(name)?.iter();
        let found = versions.find(|it| !it.yanked && wanted.matches(&it.published.version));
        found.ok_or_else(|| {
            PackageError::Registry(format!(
                "{name} has no version that fits {wanted} and is not yanked"
            ))
        })
    }

    pub fn summaries(&mut self) -> Result<Vec<Summary>, PackageError> {
        let file: Option<Summaries> = self.document("index.json")?;
        let file = file.ok_or_else(|| self.fault("index.json", "there is no such file"))?;
        Ok(file.packages)
    }

    fn read_versions(&mut self, name: &str) -> Result<Vec<Listed>, PackageError> {
        check_name(name).map_err(|cause| PackageError::Registry(cause.to_string()))?;
        let path = match name.contains('/') {
            true => format!("packages/@{name}.json"),
            false => format!("packages/{name:.2}/{name}.json"),
        };
        let Some(file) = self.document::<PackageFile>(&path)? else {
            return Err(PackageError::Registry(format!(
                "no package {name} in the index {}; 'sspur search' lists what is there",
                self.setting.display()
            )));
        };
        if file.name != name {
            return Err(self.fault(&path, format!("it is about {:?}", file.name)));
        }
        let mut versions = Vec::new();
        for entry in file.versions {
            let version = Version::parse(&entry.version)
                .map_err(|cause| self.fault(&path, format!("{:?}: {cause}", entry.version)))?;
            let (snapshot, sha256) = entry.snapshot.map(|it| (it.url, it.sha256)).unzip();
            versions.push(Listed {
                published: Published {
                    name: name.into(),
                    version,
                    hash: entry.hash,
                    git: entry.git,
                    commit: entry.commit,
                    snapshot,
                    sha256,
                },
                dependencies: entry.deps,
                yanked: entry.yanked,
                deprecated: entry.deprecated,
            });
        }
        versions.sort_by(|a, b| b.published.version.cmp(&a.published.version));
        Ok(versions)
    }

    fn fault(&self, path: &str, reason: impl std::fmt::Display) -> PackageError {
        let index = self.setting.to_string_lossy();
        let index = index.trim_end_matches('/');
        PackageError::Registry(format!("cannot read {index}/{path}: {reason}"))
    }

    /// A download is kept only once it has parsed, so that a broken one never spoils the copy.
    fn document<T: DeserializeOwned>(&mut self, path: &str) -> Result<Option<T>, PackageError> {
        count!("packages.index_files");
        let (is_web, copy) = (
            matches!(self.location, Location::Web(_)),
            self.cache.join(path),
        );
        let bytes = match is_web && is_offline() && copy.is_file() {
            true => Some(fs::read(&copy).map_err(PackageError::opening(&copy))?),
            false => self.file(path, LARGEST_FILE)?,
        };
        let Some(bytes) = bytes else {
            return Ok(None);
        };
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let Schema { schema } = serde_json::from_slice(json).map_err(|it| self.fault(path, it))?;
        if schema != 1 {
            let reason = format!("it has schema {schema}, and this sspur knows only schema 1");
            return Err(self.fault(path, reason));
        }
        let document = serde_json::from_slice(json).map_err(|it| self.fault(path, it))?;
        if is_web {
            files::replace_if_changed(&copy, &bytes).map_err(PackageError::writing(&copy))?;
        }
        Ok(Some(document))
    }

    /// The file at a path from the top of the index, if there is one.
    pub(super) fn file(&mut self, path: &str, limit: u64) -> Result<Option<Vec<u8>>, PackageError> {
        let read = match &self.location {
            Location::Folder(folder) => read_local(&folder.join(path), limit),
            Location::Git(url) => {
                let folder = match &self.checkout {
                    Some(folder) => folder,
                    None => self.checkout.insert(check_out(&self.cache, url)?),
                };
                read_local(&folder.join(path), limit)
            }
            // The index vouches for every snapshot, so it must not be open to change on its way.
            Location::Web(base) => match base.starts_with("https://") {
                false if !download::is_loopback(base) => {
                    Err("an index on another machine needs https://".into())
                }
                is_https => download::get(&format!("{base}/{path}"), limit, is_https),
            },
            Location::Unknown => Err(format!(
                "{INDEX_VARIABLE} must be a folder that holds packages/, an https:// address or a git URL"
            )),
        };
        read.map_err(|reason| self.fault(path, reason))
    }
}

/// The newest commit of a git index or, offline, the last one that was seen.
fn check_out(cache: &Path, url: &str) -> Result<PathBuf, PackageError> {
    let head = cache.join("HEAD");
    let last = || checkouts::cached(cache, &fs::read_to_string(&head).ok()?);
    if let Some(checkout) = is_offline().then(last).flatten() {
        return Ok(checkout.folder);
    }
    let remote = Remote {
        url,
        base: Path::new("."),
        from_user: true,
    };
    let checkout = checkouts::fetch(cache, remote, "HEAD")?;
    files::replace(&head, checkout.commit.as_bytes()).map_err(PackageError::writing(&head))?;
    Ok(checkout.folder)
}

/// As [`download::get`], for a file on this machine.
pub(super) fn read_local(path: &Path, limit: u64) -> Result<Option<Vec<u8>>, String> {
    match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(found) if !found.is_file() => Err("it is not a regular file".into()),
        _ => {
            let file = fs::File::open(path).map_err(|error| error.to_string())?;
            download::read_at_most(file, limit).map(Some)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_git_by_its_start_or_end_and_the_default_is_read_file_by_file() {
        let of = |text: &str| Location::of(&text.into());
        for url in ["https://h/i.git", "git@h:i", "ssh://h/i", "file:///i"] {
            assert_eq!(of(url), Location::Git(url.into()));
        }
        let public = PUBLIC.trim_end_matches('/');
        assert!(public.starts_with("https://"));
        assert_eq!(of(PUBLIC), Location::Web(public.into()));
        assert_eq!(of("nowhere"), Location::Unknown);
        assert!(download::is_loopback("http://[::1]:80/index"));
        assert!(!download::is_loopback("http://127.0.0.1.example/index"));
    }
}
