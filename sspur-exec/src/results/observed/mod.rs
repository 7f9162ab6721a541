//! Results of observed commands. Each is kept with its footprint, and is used only where that holds.

mod pages;
mod present;
mod side_files;
mod step;
mod team;

pub(crate) use step::{Miss, Restored};
pub(crate) use team::Portable;

use super::{Artifact, NodeResult, ResultCache};
use crate::folder::{Journal, Observed};
use crate::footprint::{Contents, Declared, Fact, Findings, Roots, Sharing, State, Trace};
use pages::{Bits, FactSet, Pages, positions};
use present::Present;
use serde::{Deserialize, Serialize};
use sspur_graph::{Digest, Key, Text, binary};
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// How many results the store keeps for one key, and as many again for each folder.
const MAX_RESULTS: usize = 16;

/// What a command found and left, besides its outputs. [`Findings`] describes the fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Footprint {
    pub facts: FactSet,
    pub side_files: Vec<(Text, Artifact)>,
    pub folders: Vec<Text>,
    pub writes: Vec<Text>,
    pub sharing: Sharing,
    /// It may have facts of other commands, which ran in the same process.
    pub is_of_batch: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ObservedResult {
    pub result: NodeResult,
    pub footprint: Footprint,
}

/// What a decider knows better than the disk, when facts are checked.
pub(crate) struct Hints<'h> {
    /// Has the digests of files by their stamps.
    pub journal: Option<&'h mut Journal>,
    /// What the fact's path is to count as holding. A fact that it leaves to the disk may not be asked about again.
    pub state: &'h mut dyn FnMut(&Fact) -> Option<State>,
}

struct Shared {
    pages: Pages,
    present: Present,
    /// What the team cache is to be offered: a key, the outputs' paths and the result.
    offers: Vec<(Key, Vec<Text>, ObservedResult)>,
}

/// One build's use of observed results. Any thread may use it.
pub(crate) struct ObservedCache<'a> {
    results: ResultCache<'a>,
    contents: Contents<'a>,
    shared: Mutex<Shared>,
}

impl<'a> ObservedCache<'a> {
    pub fn new(results: ResultCache<'a>, roots: Roots) -> Self {
        let shared = Shared {
            pages: Pages::default(),
            present: Present::new(),
            offers: Vec::new(),
        };
        Self {
            results,
            contents: Contents::new(results.folder, roots, results.store),
            shared: Mutex::new(shared),
        }
    }

    pub fn roots(&self) -> &Roots {
        &self.contents.roots
    }

    pub fn trace(&self) -> Trace<'_> {
        Trace::new(&self.contents)
    }

    /// Says that a command has run without a trace, or that files may have changed in some other way.
    pub fn files_changed(&self) {
        self.shared().present.note_change(false);
    }

    fn shared(&self) -> MutexGuard<'_, Shared> {
        let mut shared = self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        if self.contents.has_run.swap(false, Ordering::SeqCst) {
            shared.present.note_change(false);
        }
        shared
    }

    pub fn footprint(&self, findings: &Findings) -> Footprint {
        let side_files = findings.side_files.iter();
        Footprint {
            facts: self.shared().pages.pack(&findings.facts),
            side_files: side_files
                .map(|(path, file)| (path.clone(), file.into()))
                .collect(),
            folders: findings.folders.clone(),
            writes: findings.writes.clone(),
            sharing: findings.sharing.clone(),
            is_of_batch: false,
        }
    }

    /// `None` if some of them have been lost.
    pub fn facts(&self, footprint: &Footprint, journal: Option<&Journal>) -> Option<Vec<Fact>> {
        let pages = &mut self.shared().pages;
        (pages.load(&footprint.facts, journal, self.results.store))
            .then(|| pages.unpack(&footprint.facts))
    }

    /// Puts in the journal what it needs to hold this footprint.
    pub fn remember(&self, footprint: &Footprint, journal: &mut Journal) {
        self.shared().pages.remember(&footprint.facts, journal);
    }

    /// The facts that do not hold, each with what is there instead. `None` if some have been lost.
    pub fn changes(
        &self,
        footprint: &Footprint,
        declared: &Declared,
        hints: &mut Hints,
    ) -> Option<Vec<(Fact, State)>> {
        let Shared { pages, present, .. } = &mut *self.shared();
        (pages.load(
            &footprint.facts,
            hints.journal.as_deref(),
            self.results.store,
        ))
        .then_some(())?;
        let (mut changes, now) = (Vec::new(), present.changes);
        let last_change_anywhere = present.last_change_anywhere;
        // Says whether the fact holds for every command, and not just for this one.
        let mut check = |fact: &Fact| {
            let hint = (hints.state)(fact);
            let is_general = hint.is_none() && !matches!(fact.state, State::Listed(_));
            let state = hint.unwrap_or_else(|| match fact.state {
                State::Listed(_) => {
                    let mut own = [declared.outputs, declared.scratch].concat();
                    let made = footprint.side_files.iter().map(|(path, _)| path);
                    own.extend(made.chain(&footprint.folders).map(Text::as_str));
                    (present.listing(&fact.path, &own, &self.contents))
                        .map_or(State::Missing, State::Listed)
                }
                State::Metadata(..) => present.metadata(&fact.path, &self.contents),
                _ => (present.state(&fact.path, &self.contents, hints.journal.as_deref_mut()))
                    .clone(),
            });
            let holds = state == fact.state;
            if !holds && !Self::is_as_good(footprint, fact, &state) {
                changes.push((fact.clone(), state));
            }
            holds && is_general
        };
        for (id, bits) in &footprint.facts.pages {
            let page = pages.by_id.get_mut(id)?;
            let known = match page.verified {
                (bits, when) if when == now => bits,
                (bits, when) if when >= last_change_anywhere => {
                    std::array::from_fn(|at| bits[at] & page.outside[at])
                }
                _ => Bits::default(),
            };
            page.verified = (known, now);
            for position in positions(bits, &known) {
                page.verified.0[position / 8] |=
                    u8::from(check(page.facts.get(position)?)) << (position % 8);
            }
        }
        for fact in &footprint.facts.loose {
            check(fact);
        }
        Some(changes)
    }

    /// Where the store lists the results of `key` that are for any folder, or those for this one.
    fn address(&self, key: Key, for_this_folder: bool) -> Digest {
        let folder = for_this_folder.then(|| self.roots().identity());
        Digest::of(&binary::encode(&("observed results 1", key, folder)))
    }

    fn listed_at(&self, address: Digest) -> Vec<ObservedResult> {
        let bytes = self.results.store.get(address);
        (bytes.and_then(|bytes| binary::decode(&bytes).ok())).unwrap_or_default()
    }

    /// The stored results of `key` that this folder may use if their facts hold, latest first.
    pub fn candidates(&self, key: Key) -> Vec<ObservedResult> {
        let lists =
            [true, false].map(|for_this_folder| self.listed_at(self.address(key, for_this_folder)));
        lists.into_iter().flatten().collect()
    }

    /// Files a result whose outputs and side files have been put, unless it may not be shared.
    pub fn file(&self, key: Key, entry: &ObservedResult) {
        let address = match entry.footprint.sharing {
            Sharing::Anywhere => self.address(key, false),
            Sharing::Folder(_) => self.address(key, true),
            Sharing::Never(_) => return,
        };
        self.shared()
            .pages
            .store(&entry.footprint.facts, self.results.store);
        let mut list = self.listed_at(address);
        list.retain(|other| other.footprint.facts != entry.footprint.facts);
        list.truncate(MAX_RESULTS - 1);
        list.insert(0, entry.clone());
        self.results.store.put(address, &binary::encode(&list));
    }

    /// Keeps a result that has been checked from being evicted soon.
    pub fn mark_as_used(&self, key: Key, footprint: &Footprint) {
        let store = self.results.store;
        store.has_blob(self.address(key, footprint.sharing != Sharing::Anywhere));
        for (_, file) in &footprint.side_files {
            store.has_blob(file.content.digest);
        }
        self.shared().pages.store(&footprint.facts, store);
    }

    /// After this, checking a fact notes a stamp that any later change to its file will alter.
    /// Says whether any has to be checked again for that.
    pub fn settle(&self) -> bool {
        self.shared().present.settle()
    }

    /// Notes how all paths looked that have been checked since files last changed.
    pub fn report(&self, observed: &mut Observed) {
        self.shared().present.report(&self.contents, observed);
    }
}
