//! `http`. The protocol is in `native/parts/http`, and this side turns values into its messages and back.

mod client;
mod messages;
mod server;
mod signals;

pub use {client::*, messages::*, server::*};

use std::time::Duration;

use crate::values::W;

const DEFAULT_TIMEOUT_MS: W = 30_000;

/// A `timeout_ms` that is not positive sets no limit, for which ten years will do.
fn timeout(milliseconds: W) -> Duration {
    const LONGEST: W = 10 * 365 * 24 * 3600 * 1000;
    let limit = if milliseconds > 0 {
        milliseconds.min(LONGEST)
    } else {
        LONGEST
    };
    Duration::from_millis(limit as u64)
}
