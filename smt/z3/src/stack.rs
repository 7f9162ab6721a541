//! Runs work on a thread with a large stack, since decoding and proving recurse as deeply as code nests.

use rustix::process::{Resource, getrlimit};
use std::{io, panic, thread};

/// Untouched stack costs nothing, except against a limit on address space.
const MOST_BYTES: u64 = 1 << 30;
const SHARE_OF_ADDRESS_SPACE: u64 = 8;

pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> io::Result<T> {
    let limit = getrlimit(Resource::As).current.unwrap_or(u64::MAX);
    let bytes = MOST_BYTES.min(limit / SHARE_OF_ADDRESS_SPACE);
    thread::scope(|scope| {
        let running = thread::Builder::new()
            .stack_size(bytes as usize)
            .spawn_scoped(scope, work);
        let running =
            running.map_err(|error| io::Error::other(format!("cannot start a thread: {error}")))?;
        Ok(running
            .join()
            .unwrap_or_else(|cause| panic::resume_unwind(cause)))
    })
}
