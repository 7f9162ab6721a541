//! Restores or publishes a whole result in one call, for a decider that keeps every output on disk.

use super::{Hints, ObservedCache, ObservedResult};
use crate::folder::depfile::{path_of, spell};
use crate::folder::{FileStatus, FileTime, Stamp, outputs};
use crate::footprint::{Binding, Declared, Decline, Findings, Sharing};
use crate::process::Transcript;
use crate::report::Reason;
use crate::results::remote::{is_inside, shareable_text};
use crate::results::{Artifact, Cost, NodeResult, Printed};
use sspur_graph::{Content, Key, Text};

/// Why no result was restored.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Miss {
    #[error("the cache has no result of this command for this folder")]
    Unknown,
    /// How the latest result's footprint differs.
    #[error("{0}")]
    Differs(Reason),
    #[error("the store has no good copy of `{0}`")]
    Lost(Text),
    #[error("restoring it would replace `{0}`")]
    InTheWay(Text),
}

pub(crate) struct Restored {
    pub printed: Transcript,
    pub cost: Cost,
    /// The inputs that its depfile named.
    pub discovered: Vec<Vec<u8>>,
    pub check: Check,
}

/// Says what was known when a result's facts were found to hold. What is known of a file outside the
/// build folder is kept until a command ends, so it may be outdated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Check {
    /// How many versions of files that have changed during the build had been seen.
    pub fresh_files: usize,
    pub has_side_files: bool,
}

impl ObservedCache<'_> {
    /// Says when the build began, for [`Self::knew`].
    pub fn since(self, tick: FileTime) -> Self {
        self.shared().present.fresh_since = tick;
        self
    }

    /// Whether `check` cannot have gone by an earlier version of the file that has `stamp` now.
    pub fn knew(&self, check: Check, stamp: Stamp) -> bool {
        let present = &self.shared().present;
        let number = || present.fresh.get(&(stamp.inode, stamp.changed.0));
        stamp.changed < present.fresh_since || number().is_some_and(|&it| it < check.fresh_files)
    }

    /// Puts in place the outputs and side files of a result of `key` whose footprint holds.
    pub fn restore(&self, key: Key, declared: &Declared) -> Result<Restored, Miss> {
        let mut miss = Miss::Unknown;
        for entry in self.candidates(key) {
            let (journal, state) = (None, &mut |_: &_| None);
            let (changes, fresh_files) = {
                let (shared, hints) = (&mut self.shared(), &mut Hints { journal, state });
                let changes = self.changes_in(shared, &entry.footprint, declared, hints);
                (changes, shared.present.fresh.len())
            };
            match changes.as_deref() {
                Some([]) if entry.result.outputs.len() == declared.outputs.len() => {
                    let restored = self.unpack(&entry, declared, fresh_files)?;
                    self.offer(key, declared, entry);
                    return Ok(restored);
                }
                Some([(fact, now), ..]) if miss == Miss::Unknown => {
                    miss = Miss::Differs(fact.reason(now))
                }
                _ => {}
            }
        }
        Err(miss)
    }

    fn unpack(
        &self,
        entry: &ObservedResult,
        declared: &Declared,
        fresh_files: usize,
    ) -> Result<Restored, Miss> {
        let (store, roots, result) = (self.results.store, self.roots(), &entry.result);
        let printed = result.printed.open(store, || None, ".".as_ref());
        let mut printed = printed.ok_or_else(|| Miss::Lost("what it printed".into()))?;
        if let Ok(text) = printed.reader().and_then(shareable_text) {
            printed = roots.reveal(&text).into();
        }
        let lacking = self.lacking_side_files(&entry.footprint, declared);
        let lacking = lacking.map_err(|path| Miss::InTheWay(path.clone()))?;
        // A run would have given each a new time, which something may be watching for.
        for (path, _) in &entry.footprint.side_files {
            let file = self.results.folder.open_file(path);
            let _ = file.and_then(|file| file.set_modified(std::time::SystemTime::now()));
        }
        self.restore_side_files(&lacking)
            .map_err(|path| Miss::Lost(path.clone()))?;
        // Renaming over a file makes ext4 write the new one out at once.
        for path in declared.outputs {
            outputs::remove(self.results.folder, *path);
        }
        let mut outputs = declared.outputs.iter().zip(&result.outputs);
        let lost = outputs.find(|(path, output)| self.results.restore(path, output).is_none());
        let stays_inside = declared.outputs.iter().all(|path| is_inside(path));
        self.shared().present.note_change(stays_inside);
        if let Some((path, _)) = lost {
            return Err(Miss::Lost(Text::new(path)));
        }
        let reveal =
            |(path, _): &(Text, _)| roots.reveal(path_of(path).as_os_str().as_encoded_bytes());
        Ok(Restored {
            printed,
            cost: result.cost,
            discovered: result.discovered.iter().map(reveal).collect(),
            check: Check {
                fresh_files,
                has_side_files: !entry.footprint.side_files.is_empty()
                    || !entry.footprint.folders.is_empty(),
            },
        })
    }

    /// Stores the result of a command that has just succeeded, or says why not.
    pub fn publish(
        &self,
        key: Key,
        declared: &Declared,
        findings: &Findings,
        printed: &Transcript,
        cost: Cost,
        discovered: &[Vec<u8>],
    ) -> Result<(), Decline> {
        let (folder, store, roots) = (self.results.folder, self.results.store, self.roots());
        if let Sharing::Never(why) = &findings.sharing {
            return Err(why.clone());
        } else if let Some(path) = &findings.unsteady {
            return Err(Decline::Unsteady(path.clone()));
        }
        let describe = |path: &&str| match folder.observe_afresh(path) {
            Ok(FileStatus::File(file)) if !outputs::is_link(folder, path) => {
                Ok(Artifact::from(&file))
            }
            _ => Err(Decline::NotAFile(Text::new(path))),
        };
        let outputs: Vec<_> = declared
            .outputs
            .iter()
            .map(describe)
            .collect::<Result<_, _>>()?;
        for (path, output) in declared.outputs.iter().zip(&outputs) {
            self.results.put_file(path, output);
        }
        self.put_side_files(findings);
        let mut footprint = self.footprint(findings);
        let hidden = printed.reader().and_then(shareable_text).ok();
        let hidden = hidden.map(|text| Transcript::from(roots.hide(&text)));
        if roots.may_be_named_in(hidden.as_ref().unwrap_or(printed)) {
            footprint.sharing.bind(Binding::Printed);
        }
        // The footprint has what these files held.
        let hide = |path: &Vec<u8>| (spell(&roots.hide(path)), Content::default());
        let result = NodeResult {
            cost,
            outputs,
            printed: Printed::keep(hidden.as_ref().unwrap_or(printed), Some(store), None),
            discovered: discovered.iter().map(hide).collect(),
            restorable: true,
        };
        let entry = ObservedResult { result, footprint };
        self.file(key, &entry);
        self.offer(key, declared, entry);
        Ok(())
    }
}
