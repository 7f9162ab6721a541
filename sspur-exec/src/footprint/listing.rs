//! The names in a folder, and a digest of them from which a command's own files can be left out.

use rustc_hash::FxHashMap;
use sspur_graph::Digest;
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

#[derive(Debug, Default)]
pub(crate) struct Listing {
    entries: FxHashMap<Vec<u8>, Digest>,
    /// The exclusive or of the entries' digests.
    all: Digest,
}

fn toggle(sum: &mut Digest, entry: &Digest) {
    (sum.0.iter_mut().zip(entry.0)).for_each(|(sum, byte)| *sum ^= byte);
}

impl Listing {
    /// The executor's own files are left out, as they come and go at any time.
    pub fn of(folder: &Path) -> Self {
        let mut listing = Self::default();
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().into_vec();
            if !name.starts_with(b".sspur-") {
                // A program learns each entry's type from the listing, without asking for it.
                let kind = entry.file_type().ok();
                let kind = kind.map(|kind| [kind.is_dir(), kind.is_symlink()].map(u8::from));
                let digest = Digest::of_parts([&name[..], &kind.unwrap_or_default()]);
                toggle(&mut listing.all, &digest);
                listing.entries.insert(name, digest);
            }
        }
        listing
    }

    pub fn digest_without<'n>(&self, names: impl Iterator<Item = &'n [u8]>) -> Digest {
        let mut left_out: Vec<_> = names.filter_map(|name| self.entries.get(name)).collect();
        left_out.sort_unstable();
        left_out.dedup();
        let mut digest = self.all;
        left_out
            .into_iter()
            .for_each(|entry| toggle(&mut digest, entry));
        digest
    }
}
