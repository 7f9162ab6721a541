//! Says when a folder is to tell the store again that its results are in use.
//!
//! The store evicts what was used least recently, and a build that takes the shortcut never opens
//! the store. The results of a stable project would thus be evicted first. To prevent that, one
//! build an hour skips the shortcut and marks them as used.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

const FILE: &str = "renewed";
const INTERVAL: Duration = Duration::from_secs(3600);

pub fn is_due(state_dir: &Path) -> bool {
    let last = fs::metadata(state_dir.join(FILE)).and_then(|metadata| metadata.modified());
    !last.is_ok_and(|last| last.elapsed().is_ok_and(|age| age < INTERVAL))
}

pub(crate) fn mark_done(state_dir: &Path) -> io::Result<()> {
    File::create(state_dir.join(FILE))?.set_modified(SystemTime::now())
}
