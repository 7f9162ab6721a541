//! Says when a folder is to tell the store again that its results are in use.
//!
//! A build with nothing to do never opens the store, whose trimming would then take the results
//! that are used most for those used least. So one such build an hour goes the long way.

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
