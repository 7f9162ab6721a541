//! What a command printed, as its result holds it.

use super::Store;
use crate::folder::digest_and_size;
use crate::process::Transcript;
use serde::{Deserialize, Serialize};
use sspur_graph::Digest;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Printed {
    Short(Vec<u8>),
    /// The digest of a text that is kept apart, so that reading results does not load it.
    Long(Digest),
}

impl Printed {
    /// Puts a long text in the store and in the file `copy`. If neither works, the command runs again.
    pub fn keep(text: &Transcript, store: Option<&Store>, copy: Option<&Path>) -> Self {
        copy.inspect(|copy| drop(fs::remove_file(copy)));
        if let Transcript::Short(text, _) = text
            && text.len() <= Transcript::MAX_SHORT
        {
            return Self::Short(text.clone());
        }
        let (digest, size) = text.reader().and_then(digest_and_size).unwrap_or_default();
        if let Some((store, mut text)) = store.zip(text.reader().ok()) {
            store.put_blob(digest, size, false, &mut text);
        }
        if let Some((copy, mut text)) = copy.zip(text.reader().ok()) {
            let _ = File::create(copy).and_then(|mut file| io::copy(&mut text, &mut file));
        }
        Self::Long(digest)
    }

    /// The text, if `copy` or the store has it whole. One from the store is unpacked in `folder`.
    pub fn open(
        &self,
        store: &Store,
        copy: impl FnOnce() -> Option<PathBuf>,
        folder: &Path,
    ) -> Option<Transcript> {
        let digest = match self {
            Self::Short(text) => return Some(text.clone().into()),
            Self::Long(digest) => *digest,
        };
        if let Some(Ok(file)) = copy().map(File::open)
            && digest_and_size(&file).is_ok_and(|(found, _)| found == digest)
        {
            return Some(Transcript::Long(file));
        }
        let mut text = Transcript::new(folder);
        store.read_blob(digest, &mut text).then_some(text)
    }
}
