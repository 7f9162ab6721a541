//! Restores or publishes a whole result in one call, for a decider that keeps every output on disk.

use super::{Hints, ObservedCache, ObservedResult};
use crate::folder::depfile::{path_of, spell};
use crate::folder::{FileStatus, outputs, short};
use crate::footprint::{Binding, Declared, Decline, Findings, Sharing, State};
use crate::process::Transcript;
use crate::report::Reason;
use crate::results::remote::{is_inside, shareable_text};
use crate::results::{Artifact, Cost, NodeResult, Printed};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_graph::{Content, Digest, Key, Text};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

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
    /// The inputs that its depfile named, each with what it held if the command read it.
    pub discovered: Vec<(Vec<u8>, Option<Digest>)>,
    /// Nothing but its outputs is new, and its sources held what the caller took them to.
    pub is_as_expected: bool,
}

impl ObservedCache<'_> {
    /// Puts in place the outputs and side files of a result of `key` whose footprint holds.
    /// `sources` has the [`short`] digests of the declared sources, as the caller last saw them.
    pub fn restore(
        &self,
        key: Key,
        declared: &Declared,
        sources: &[u64],
    ) -> Result<Restored, Miss> {
        let mut entry = self.find(key, declared)?;
        // What is known of files outside the build folder is kept until a command ends. If the
        // caller knows otherwise, then either the command never read the file or it has just changed.
        let mut unread: FxHashSet<_> = sources.iter().collect();
        for fact in self.shared().pages.each(&entry.footprint.facts) {
            if let State::File(content) = fact.state {
                unread.remove(&short(content.digest));
            }
        }
        if !unread.is_empty() {
            self.files_changed();
            entry = self.find(key, declared)?;
        }
        let mut restored = self.unpack(&entry, declared)?;
        restored.is_as_expected &= unread.is_empty();
        self.offer(key, declared, entry);
        Ok(restored)
    }

    fn find(&self, key: Key, declared: &Declared) -> Result<ObservedResult, Miss> {
        let mut miss = Miss::Unknown;
        for entry in self.candidates(key) {
            let (journal, state) = (None, &mut |_: &_| None);
            match self
                .changes(&entry.footprint, declared, &mut Hints { journal, state })
                .as_deref()
            {
                Some([]) if entry.result.outputs.len() == declared.outputs.len() => {
                    return Ok(entry);
                }
                Some([(fact, now), ..]) if miss == Miss::Unknown => {
                    miss = Miss::Differs(fact.reason(now))
                }
                _ => {}
            }
        }
        Err(miss)
    }

    fn unpack(&self, entry: &ObservedResult, declared: &Declared) -> Result<Restored, Miss> {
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
        let reveal = |(path, content): &(Text, Content)| {
            let path = roots.reveal(path_of(path).as_os_str().as_encoded_bytes());
            (
                path,
                (*content != Content::default()).then_some(content.digest),
            )
        };
        Ok(Restored {
            printed,
            cost: result.cost,
            discovered: result.discovered.iter().map(reveal).collect(),
            is_as_expected: entry.footprint.side_files.is_empty()
                && entry.footprint.folders.is_empty(),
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
        let read: FxHashMap<_, _> = (findings.read.iter())
            .map(|file| (file.stamp.inode, file.content))
            .collect();
        let hide = |path: &Vec<u8>| {
            let stamp = folder.stamp(OsStr::from_bytes(path)).ok().flatten();
            let content = stamp.and_then(|stamp| read.get(&stamp.inode).copied());
            (spell(&roots.hide(path)), content.unwrap_or_default())
        };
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
