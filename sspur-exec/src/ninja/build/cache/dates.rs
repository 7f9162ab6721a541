//! Follows `__DATE__` and its kin through precompiled headers.
//!
//! A compile that uses such a header never opens the text in which they would show. So the step that
//! makes one leaves a mark in the store if it read none of them, and its users need that mark.

use crate::folder::Folder;
use crate::footprint::{Findings, Roots, Sharing, State};
use crate::ninja::build::precompiled::is_precompiled;
use crate::results::Store;
use sspur_graph::Digest;
use std::path::Path;

fn mark(contents: Digest) -> Digest {
    Digest::of_parts([&b"precompiled without the date"[..], &contents.0])
}

/// Objects to a command that read a precompiled header with no mark, and else marks those that it made.
pub fn follow(
    findings: &Findings,
    outputs: &[&str],
    roots: &Roots,
    folder: &Folder,
    store: &Store,
) -> Option<String> {
    for fact in findings.facts.iter().filter(|fact| fact.opened) {
        let path = roots.locate(&fact.path);
        if let State::File(content) = fact.state
            && is_precompiled(&path)
            && store.get(mark(content.digest)).is_none()
        {
            return Some(format!(
                "`{}` may hold the date, or was made without the cache",
                path.display()
            ));
        }
    }
    let is_known = !matches!(findings.sharing, Sharing::Never(_));
    let files = outputs
        .iter()
        .filter(|path| is_known && Path::new(path).is_file());
    for path in files.filter(|path| is_precompiled(path.as_ref())) {
        if let Some(file) = folder
            .observe_afresh(path)
            .ok()
            .as_ref()
            .and_then(|status| status.file())
        {
            store.put(mark(file.content.digest), &[]);
        }
    }
    None
}
