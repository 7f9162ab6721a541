//! Observed results in the team cache, which holds one result for each key.
//!
//! So a result goes there twice: as the latest of its key, and under the key and its facts. If the
//! latest does not hold here, its paths with what they hold here name the one to ask for next.

use super::{Footprint, Hints, ObservedCache, ObservedResult};
use crate::footprint::{Declared, Fact, Sharing, State};
use crate::process::Runner;
use crate::results::Printed;
use crate::results::remote::{
    CacheQuery, Input, LocalSide, Remote, RemoteFile, RemoteResult, Upload, shareable_text,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sspur_graph::{Digest, Key, Text, binary};
use std::sync::Arc;

/// A footprint as it travels. The side files follow the outputs in the result that it belongs to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Portable {
    facts: Vec<Fact>,
    pub side_files: Vec<Text>,
    folders: Vec<Text>,
}

impl Portable {
    /// Where the latest observed result of `key` is. Under `key` itself is one that was not observed.
    pub fn latest(key: Key) -> Key {
        Key(Digest::of_parts([&b"latest observed"[..], &key.0.0]))
    }

    /// Where the result of `key` is that has these facts, but for `changes`.
    pub fn exact(&self, key: Key, changes: &[(Fact, State)]) -> Key {
        let changes: FxHashMap<_, _> = changes
            .iter()
            .map(|(fact, now)| (&fact.path, now))
            .collect();
        let facts = self.facts.iter();
        let facts = facts.map(|fact| {
            (
                &fact.path,
                changes.get(&fact.path).copied().unwrap_or(&fact.state),
            )
        });
        Key::of(&binary::encode(&("observed", key, Vec::from_iter(facts))))
    }
}

impl ObservedCache<'_> {
    /// A server's result, unless it was not observed or would write where it must not.
    pub fn adopt(&self, found: &RemoteResult, declared: &Declared) -> Option<ObservedResult> {
        let (portable, mut result) = (found.footprint.as_ref()?, found.result.clone());
        let mut made = portable.side_files.iter().chain(&portable.folders);
        made.all(|path| self.may_make(path, declared))
            .then_some(())?;
        let side_files = result.outputs.split_off(declared.outputs.len());
        let footprint = Footprint {
            facts: self.shared().pages.pack(&portable.facts),
            side_files: portable
                .side_files
                .iter()
                .cloned()
                .zip(side_files)
                .collect(),
            folders: portable.folders.clone(),
            ..Footprint::default()
        };
        Some(ObservedResult { result, footprint })
    }

    /// What to send of a result whose facts have been read, if it may go anywhere.
    pub fn uploads<'q>(
        &self,
        key: Key,
        outputs: &[&'q str],
        entry: &ObservedResult,
        printed: &[u8],
    ) -> Option<[Upload<'q>; 2]> {
        let footprint =
            Some(&entry.footprint).filter(|footprint| footprint.sharing == Sharing::Anywhere)?;
        let (side_files, files): (_, Vec<_>) = footprint.side_files.iter().cloned().unzip();
        let portable = Portable {
            facts: self.facts(footprint, None)?,
            side_files,
            folders: footprint.folders.clone(),
        };
        let mut result = entry.result.clone();
        result.outputs.extend(files);
        let uploads = [portable.exact(key, &[]), Portable::latest(key)].map(|key| Upload {
            query: CacheQuery {
                key,
                outputs: outputs.into(),
            },
            result: result.clone(),
            footprint: Some(portable.clone()),
            printed: printed.into(),
            was_cached: false,
            found: None,
        });
        uploads[0].query.is_cacheable().then_some(uploads)
    }

    /// Copies to the store a result of `key` that holds here, and says whether the team cache had one.
    pub fn fetch(&self, remote: &Remote, key: Key, declared: &Declared, runner: &Runner) -> bool {
        let (read, interrupted) = (&|_: &Input| None, &|| runner.interrupted());
        let local = LocalSide { read, interrupted };
        let ask = |key| {
            let outputs = declared.outputs.into();
            let query = Some(CacheQuery { key, outputs }).filter(CacheQuery::is_cacheable)?;
            let found = remote.look_up(&[query], local).pop()??;
            let entry = self.adopt(&found, declared)?;
            let (journal, state) = (None, &mut |_: &_| None);
            let changes =
                self.changes(&entry.footprint, declared, &mut Hints { journal, state })?;
            Some((Arc::new(found), entry, changes))
        };
        let answer = ask(Portable::latest(key)).and_then(|answer| match answer.2.is_empty() {
            true => Some(answer),
            false => ask(answer.0.footprint.as_ref()?.exact(key, &answer.2)),
        });
        let Some((found, mut entry, _)) = answer.filter(|answer| answer.2.is_empty()) else {
            return false;
        };
        let store = self.results.store;
        let files =
            (0..found.result.outputs.len()).map(|position| RemoteFile(found.clone(), position));
        let files: Vec<_> = files
            .filter(|file| !store.has_blob(file.output().content.digest))
            .collect();
        let mut lacking = files.len();
        remote.download(&files, local, |position, mut bytes| {
            self.results.put_bytes(files[position].output(), &mut bytes);
            lacking -= 1;
        });
        if lacking == 0 {
            if let Printed::Short(text) = entry.result.printed {
                entry.result.printed = Printed::keep(&text.into(), Some(store), None);
            }
            self.file(key, &entry);
            if let Some(portable) = &found.footprint {
                store.put(remote.upload_mark(portable.exact(key, &[])), &[]);
            }
        }
        lacking == 0
    }

    pub(super) fn offer(&self, key: Key, declared: &Declared, entry: ObservedResult) {
        let outputs = declared.outputs.iter().map(Text::new).collect();
        self.shared().offers.push((key, outputs, entry));
    }

    /// Gives the team cache what [`Self::publish`] and [`Self::restore`] have handled and it lacks.
    /// Returns how many results it took.
    pub fn upload(&self, remote: &Remote) -> usize {
        let (store, offers) = (
            self.results.store,
            std::mem::take(&mut self.shared().offers),
        );
        let uploads = offers.iter().filter_map(|(key, outputs, entry)| {
            let printed = entry.result.printed.open(store, || None, ".".as_ref())?;
            let printed = printed.reader().and_then(shareable_text).ok()?;
            self.uploads(
                *key,
                &Vec::from_iter(outputs.iter().map(Text::as_str)),
                entry,
                &printed,
            )
        });
        let read = &|input: &Input| {
            let mut bytes = Vec::new();
            store
                .read_blob(input.content.digest, &mut bytes)
                .then_some(bytes)
        };
        let interrupted = &|| false;
        self.send(remote, uploads.collect(), LocalSide { read, interrupted })
    }

    /// Sends what [`Self::uploads`] gave, and returns how many results the team cache took.
    pub fn send(&self, remote: &Remote, mut pairs: Vec<[Upload; 2]>, local: LocalSide) -> usize {
        let store = self.results.store;
        for pair in &mut pairs {
            let was_cached = store.get(remote.upload_mark(pair[0].query.key)).is_some();
            pair.iter_mut()
                .for_each(|upload| upload.was_cached = was_cached);
        }
        let taken = rustc_hash::FxHashSet::from_iter(remote.upload(pairs.as_flattened(), local));
        pairs.retain(|pair| pair.iter().any(|upload| taken.contains(&upload.query.key)));
        for [exact, _] in &pairs {
            store.put(remote.upload_mark(exact.query.key), &[]);
        }
        pairs.len()
    }
}
