//! The commits of git dependencies: read from `sspur.lock`, which is never written, and from
//! `sspur.pins`, which holds those that the lock lacks or that `deps update` has moved.

use super::PackageError;
use super::manifest::{Source, parse_toml};
use crate::session::files;
use crate::session::outputs::{LOCK, PINS};
use serde::{Deserialize, Serialize};
use sspur_exec::Observed;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const HEADING: &str = "# Written by sspur: the commit of each git dependency. Commit this file.\n";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pin {
    name: String,
    #[serde(default)]
    source: String,
    #[serde(rename = "ref")]
    reference: Option<String>,
    rev: Option<String>,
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
        self.rev.clone().unwrap_or_else(|| self.source.clone())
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

    /// Notes the commit that the graph uses for `name`.
    pub(super) fn hold(&mut self, name: &str, source: &Source, rev: Option<&str>, commit: &str) {
        let mut pin = Pin {
            name: name.into(),
            source: source.to_string(),
            reference: rev.map(String::from),
            rev: Some(commit.into()),
            overrides: None,
        };
        let lock = self.locked.get(name);
        if lock != Some(&pin) {
            pin.overrides = lock.map(Pin::fingerprint);
            self.needed.insert(name.into(), pin);
        }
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
