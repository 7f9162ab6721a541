//! Lets a build that had nothing to do spare the next one the parsing and the log.

use super::Options;
use super::tracker::Tracker;
use crate::engine::Report;
use crate::folder::{Folder, STATE_DIR, Stamp, shortcut};
use crate::ninja::{BuildFile, log};
use crate::report::{Event, Observer};
use sspur_graph::Digest;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub struct Shortcut<'a> {
    folder: &'a Folder,
    request: Digest,
}

impl<'a> Shortcut<'a> {
    /// `None` if the options ask for more than to hear that there is no work.
    pub fn of(
        folder: &'a Folder,
        file: BuildFile,
        targets: &[&[u8]],
        options: &Options,
    ) -> Option<Self> {
        let file = [b"ninja", file.path.as_os_str().as_bytes(), file.text];
        (!options.dry_run && !options.run_all && !options.count_clean_steps).then(|| Self {
            folder,
            request: Digest::of_parts(file.iter().chain(targets).copied()),
        })
    }

    /// Says whether the build is over.
    pub fn take(&self, observer: &mut dyn Observer) -> bool {
        let state_dir = Path::new(STATE_DIR);
        let on_wait = || observer.event(Event::Waiting(state_dir));
        let is_taken = shortcut::take(self.folder, state_dir, self.request, on_wait).is_some();
        if is_taken {
            Report::mark_reused(state_dir);
            observer.event(Event::UpToDate);
        }
        is_taken
    }

    /// For a build that has run nothing.
    pub fn leave(&self, Tracker { now, .. }: &Tracker) {
        let (manifest, state_dir) = (&now.manifest, Path::new(STATE_DIR));
        // Without parsing, no other state folder can be found, and no warning be given.
        let log = log::file(manifest);
        let is_usual = log.strip_prefix(".").unwrap_or(&log).starts_with(state_dir)
            && manifest.self_references.is_empty();
        if let Some(mut observed) = now.disk.observed(&manifest.files).filter(|_| is_usual) {
            observed.extend(&manifest.observed);
            // The log only grows or is replaced, so its stamp need not be settled.
            observed.add_stamp(log.clone(), Stamp::of(&log));
            // Without the record, the next build is only slower.
            shortcut::leave(
                self.folder,
                state_dir,
                self.request,
                Default::default(),
                &observed,
            )
            .ok();
        }
    }
}
