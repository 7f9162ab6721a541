//! Keeps sets of facts small, as most of a compile's facts are those of every other compile.
//!
//! Facts are gathered into pages, which are stored once. A set has a bit for each fact of the pages that it uses.

use super::present::is_outside;
use crate::folder::{Journal, table};
use crate::footprint::Fact;
use crate::results::Store;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sspur_graph::{Digest, binary};

const PAGE_SIZE: usize = 256;
/// So few facts that no other set has are not worth a page.
const MAX_LOOSE: usize = 16;

/// The start of a page's digest.
pub(crate) type PageId = [u8; 12];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FactSet {
    pub(super) pages: Vec<(PageId, Vec<u8>)>,
    pub loose: Vec<Fact>,
}

impl FactSet {
    pub fn page_ids(&self) -> impl Iterator<Item = &PageId> {
        self.pages.iter().map(|(id, _)| id)
    }
}

/// The positions of the bits that are set in `bits` and not in `except`.
pub(super) fn positions<'b>(bits: &'b [u8], except: &'b [u8]) -> impl Iterator<Item = usize> + 'b {
    let bytes = bits.iter().zip(except).map(|(bits, except)| bits & !except);
    (bytes.enumerate().filter(|(_, byte)| *byte != 0)).flat_map(|(index, byte)| {
        (0..8)
            .filter(move |bit| byte >> bit & 1 == 1)
            .map(move |bit| index * 8 + bit)
    })
}

pub(super) type Bits = [u8; PAGE_SIZE / 8];

pub(super) struct Page {
    pub facts: Vec<Fact>,
    /// Those that were found to hold, and the count of changes to files at the time.
    pub verified: (Bits, u64),
    /// Those whose paths lead out of the build folder.
    pub outside: Bits,
    is_in_store: bool,
}

/// The pages that one build has made or read.
#[derive(Default)]
pub(super) struct Pages {
    pub by_id: FxHashMap<PageId, Page>,
    /// Each fact's page and position, or `None` if one set has had it loose.
    places: FxHashMap<Fact, Option<(PageId, usize)>>,
    /// The pages that are not in `places` yet. A build that only restores never needs them there.
    unplaced: Vec<PageId>,
}

fn id_of(bytes: &[u8]) -> PageId {
    let digest = Digest::of(bytes);
    std::array::from_fn(|index| digest.0[index])
}

fn address(id: &PageId) -> Digest {
    Digest::of_parts([&b"page of facts"[..], id])
}

impl Pages {
    pub fn pack(&mut self, facts: &[Fact]) -> FactSet {
        for id in self.unplaced.drain(..) {
            for (position, fact) in self.by_id[&id].facts.iter().enumerate() {
                (self.places.entry(fact.clone()).or_default()).get_or_insert((id, position));
            }
        }
        let (mut places, mut again, mut new) = (Vec::new(), Vec::new(), Vec::new());
        for fact in facts {
            match self.places.get(fact) {
                Some(Some(place)) => places.push(*place),
                Some(None) => again.push(fact.clone()),
                None => new.push(fact.clone()),
            }
        }
        if new.len() > MAX_LOOSE {
            again.append(&mut new);
        }
        for facts in again.chunks(PAGE_SIZE) {
            let id = id_of(&binary::encode(facts));
            self.add(id, facts.into(), false);
            places.extend((0..facts.len()).map(|position| (id, position)));
        }
        self.places
            .extend(new.iter().map(|fact| (fact.clone(), None)));
        let mut pages: Vec<(PageId, Vec<u8>)> = Vec::new();
        places.sort_unstable();
        for page in places.chunk_by(|a, b| a.0 == b.0) {
            let mut bits = vec![0; page[page.len() - 1].1 / 8 + 1];
            page.iter()
                .for_each(|(_, position)| bits[position / 8] |= 1 << (position % 8));
            pages.push((page[0].0, bits));
        }
        FactSet { pages, loose: new }
    }

    fn add(&mut self, id: PageId, facts: Vec<Fact>, is_in_store: bool) {
        let mut outside = Bits::default();
        for (position, fact) in facts.iter().enumerate().take(PAGE_SIZE) {
            outside[position / 8] |= u8::from(is_outside(&fact.path)) << (position % 8);
        }
        self.unplaced.push(id);
        let verified = Default::default();
        let page = Page {
            facts,
            verified,
            outside,
            is_in_store,
        };
        self.by_id.entry(id).or_insert(page);
    }

    /// Reads the set's pages, and says whether all of them could be had.
    pub fn load(&mut self, set: &FactSet, journal: Option<&Journal>, store: &Store) -> bool {
        set.page_ids().all(|id| {
            if self.by_id.contains_key(id) {
                return true;
            }
            let kept = journal.and_then(|journal| journal.get(table::PAGES, id));
            let bytes = kept.map(Vec::from).or_else(|| store.get(address(id)));
            let facts = bytes.and_then(|bytes| binary::decode(&bytes).ok());
            facts
                .map(|facts| self.add(*id, facts, kept.is_none()))
                .is_some()
        })
    }

    /// The facts of a set that has been loaded.
    pub fn each<'s>(&'s self, set: &'s FactSet) -> impl Iterator<Item = &'s Fact> {
        let paged = set.pages.iter().flat_map(|(id, bits)| {
            let page = &self.by_id[id].facts;
            positions(bits, &[0; PAGE_SIZE / 8]).filter_map(|at| page.get(at))
        });
        set.loose.iter().chain(paged)
    }

    /// The same, in order of their paths.
    pub fn unpack(&self, set: &FactSet) -> Vec<Fact> {
        let mut facts: Vec<_> = self.each(set).cloned().collect();
        facts.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        facts
    }

    /// Makes sure that the store has the pages of a set that has been loaded, and marks them as used.
    pub fn store(&mut self, set: &FactSet, store: &Store) {
        for id in set.page_ids() {
            if let Some(page) = self.by_id.get_mut(id)
                && !std::mem::replace(&mut page.is_in_store, true)
                && store.get(address(id)).is_none()
            {
                store.put(address(id), &binary::encode(&page.facts));
            }
        }
    }

    /// A folder has its own copy of the pages, so that it stays up to date whatever the store evicts.
    pub fn remember(&self, set: &FactSet, journal: &mut Journal) {
        for id in set.page_ids() {
            if let Some(page) = self
                .by_id
                .get(id)
                .filter(|_| journal.get(table::PAGES, id).is_none())
            {
                journal.put(table::PAGES, id, &binary::encode(&page.facts));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::footprint::State;

    #[test]
    fn sets_that_overlap_come_back_whole_and_take_a_few_bits_for_each_fact() {
        let (mut pages, mut random) = (Pages::default(), fastrand::Rng::with_seed(1));
        let (mut bytes, mut count) = (0, 0);
        for source in 0..300 {
            let headers = (0..1000).filter(|_| random.u8(..5) == 0);
            let paths = headers.map(|header| format!("include/{header:03}.h"));
            let facts: Vec<_> = (paths.chain([format!("src/{source}.c")]))
                .map(|path| Fact {
                    path: path.into(),
                    state: State::File(Default::default()),
                    opened: true,
                    in_depfile: false,
                })
                .collect();
            let set = pages.pack(&facts);
            assert_eq!(pages.unpack(&set), facts);
            (bytes, count) = (bytes + binary::encode(&set).len(), count + facts.len());
        }
        assert!(bytes < 4 * count, "{bytes} bytes for {count} facts");
    }
}
