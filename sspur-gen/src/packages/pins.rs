//! The commits of git dependencies and the versions of published ones: read from `sspur.lock`, which
//! is never written, and from `sspur.pins`, which holds those that the lock lacks or that have moved.

use super::PackageError;
use super::manifest::{Source, parse_toml};
use super::registry::{Chosen, Published};
use crate::session::files;
use crate::session::outputs::{LOCK, PINS};
use serde::{Deserialize, Serialize};
use sspur_exec::Observed;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

const REGISTRY: &str = "registry";
const VERSION: u32 = 1;
const HEADING: &str =
    "# Written by sspur: what each fetched dependency is held to. Commit this file.\n";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Pin {
    name: String,
    version: Option<String>,
    #[serde(default)]
    source: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    rev: Option<String>,
    hash: Option<String>,
    git: Option<String>,
    snapshot: Option<String>,
    sha256: Option<String>,
    /// The lock's commit when this pin was made. The pin wins over the lock until that commit changes.
    overrides: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct PinFile {
    version: Option<u32>,
    #[serde(default)]
    dep: Vec<Pin>,
}

/// Both files of one root package, and the pins that the graph being resolved needs.
pub struct Pins {
    folder: PathBuf,
    locked: BTreeMap<String, Pin>,
    saved: BTreeMap<String, Pin>,
    needed: BTreeMap<String, Pin>,
}

impl Pin {
    fn wanted(&self) -> String {
        describe(&self.source, self.reference.as_deref())
    }

    fn fingerprint(&self) -> String {
        let commit = self.rev.as_ref().unwrap_or(&self.source);
        match &self.version {
            Some(version) if self.source == REGISTRY => format!("{version}@{commit}"),
            _ => commit.clone(),
        }
    }

    fn published(&self) -> Option<Published> {
        Some(Published {
            name: self.name.clone(),
            version: self.version.as_ref()?.parse().ok()?,
            hash: self.hash.clone().unwrap_or_default(),
            git: self.git.clone().unwrap_or_default(),
            commit: self.rev.clone()?,
            snapshot: self.snapshot.clone(),
            sha256: self.sha256.clone(),
        })
    }
}

impl Pins {
    pub(super) fn read(folder: &Path, observed: &mut Observed) -> Result<Pins, PackageError> {
        let by_name = |file: PinFile| {
            file.dep
                .into_iter()
                .map(|pin| (pin.name.clone(), pin))
                .collect()
        };
        let saved = read_file(&folder.join(PINS), observed)?;
        if let Some(version) = saved.version.filter(|&version| version != VERSION) {
            return Err(PackageError::PinsVersion {
                path: folder.join(PINS),
                version,
            });
        }
        Ok(Pins {
            folder: folder.into(),
            locked: by_name(read_file(&folder.join(LOCK), observed)?),
            saved: by_name(saved),
            needed: BTreeMap::new(),
        })
    }

    /// The entry that counts for `name`, and the file that holds it.
    fn entry(&self, name: &str) -> Option<(&Pin, &'static str)> {
        match (self.locked.get(name), self.saved.get(name)) {
            (Some(lock), Some(pin)) if pin.overrides == Some(lock.fingerprint()) => {
                Some((pin, PINS))
            }
            (Some(lock), _) => Some((lock, LOCK)),
            (None, pin) => pin.map(|pin| (pin, PINS)),
        }
    }

    /// The repository and commit that `name` is held to, whatever the manifest now says.
    pub(super) fn previous(&self, name: &str) -> Option<(&str, &str)> {
        let (pin, _) = self.entry(name)?;
        Some((pin.source.strip_prefix("git+")?, pin.rev.as_deref()?))
    }

    /// The commit that `name` is held to, if it is pinned.
    pub(super) fn commit(
        &self,
        name: &str,
        source: &str,
        reference: Option<&str>,
    ) -> Result<Option<String>, PackageError> {
        let Some((pin, file)) = self.entry(name) else {
            return Ok(None);
        };
        let want = describe(source, reference);
        if want != pin.wanted() {
            return Err(PackageError::Stale {
                name: name.into(),
                want,
                file,
                have: pin.wanted(),
            });
        }
        Ok(pin.rev.clone())
    }

    /// The published version that `name` is held to, whatever the manifest now says.
    pub(super) fn published(&self, name: &str) -> Result<Option<Published>, PackageError> {
        let entry = self.entry(name).filter(|(pin, _)| pin.source == REGISTRY);
        let read = |(pin, file): (&Pin, &str)| {
            pin.published().ok_or_else(|| {
                PackageError::Registry(format!(
                    "{name}: its entry in {file} needs a version of three numbers and a rev; run 'sspur update {name}'"
                ))
            })
        };
        entry.map(read).transpose()
    }

    /// Notes the version that the graph uses of a published package.
    pub(super) fn hold_published(&mut self, chosen: &Chosen) {
        let it = chosen.published.clone();
        let pin = Pin {
            name: it.name,
            version: Some(it.version.to_string()),
            source: REGISTRY.into(),
            reference: Some(chosen.requirement.clone()),
            rev: Some(it.commit),
            hash: Some(it.hash),
            git: Some(it.git),
            snapshot: it.snapshot,
            sha256: it.sha256,
            overrides: None,
        };
        // Which dependent's requirement a lock records for an indirect dependency is up to its writer.
        let is_locked = self.locked.get(&pin.name).is_some_and(|lock| {
            lock.published().as_ref() == Some(&chosen.published)
                && (!chosen.is_direct || lock.wanted() == pin.wanted())
        });
        self.need(pin, is_locked);
    }

    fn need(&mut self, mut pin: Pin, is_locked: bool) {
        if !is_locked {
            pin.overrides = self.locked.get(&pin.name).map(Pin::fingerprint);
            self.needed.insert(pin.name.clone(), pin);
        }
    }

    /// Notes the commit that the graph uses for `name`.
    pub(super) fn hold(&mut self, name: &str, source: &Source, rev: Option<&str>, commit: &str) {
        let pin = Pin {
            name: name.into(),
            source: source.to_string(),
            reference: rev.map(String::from),
            rev: Some(commit.into()),
            ..Pin::default()
        };
        let lock = self.locked.get(name);
        let is_locked =
            lock.is_some_and(|lock| lock.wanted() == pin.wanted() && lock.rev == pin.rev);
        self.need(pin, is_locked);
    }

    /// Writes `sspur.pins` if its contents would change.
    pub fn save(&self) -> Result<(), PackageError> {
        if self.needed == self.saved {
            return Ok(());
        }
        let path = self.folder.join(PINS);
        let file = PinFile {
            version: Some(VERSION),
            dep: self.needed.values().cloned().collect(),
        };
        toml::to_string(&file)
            .map_err(io::Error::other)
            .and_then(|text| {
                // A link is followed only to a file that is known to hold pins.
                let file = match self.saved.is_empty() {
                    true => path.clone(),
                    false => path.canonicalize()?,
                };
                files::replace(&file, format!("{HEADING}{text}").as_bytes())
            })
            .map_err(|source| PackageError::Write { path, source })
    }
}

fn describe(source: &str, reference: Option<&str>) -> String {
    match reference {
        Some(reference) => format!("{source}@{reference}"),
        None => source.into(),
    }
}

fn read_file(path: &Path, observed: &mut Observed) -> Result<PinFile, PackageError> {
    match super::root::read(observed, path) {
        Ok(bytes) => parse_toml(&bytes).map_err(|source| PackageError::Manifest {
            path: path.into(),
            source,
        }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(PinFile::default()),
        Err(error) => Err(PackageError::opening(path)(error)),
    }
}
