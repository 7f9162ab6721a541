//! Seeded tests of the data structures against Rust's own. They run side by side, so each is
//! also stopped by the collections of the others.
//!
//! They call the exports as generated code does, with words of the right types.

#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "the reason is the same for all, and given above"
)]

mod layers;
mod lists;
mod maps;
mod memory;
mod text;

use fastrand::Rng;

/// Runs `body` once per seed, as a program would be run.
fn for_seeds(seeds: u64, body: impl Fn(&mut Rng)) {
    for seed in 0..seeds {
        let run = || {
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                body(&mut Rng::with_seed(seed))
            }))
        };
        let ended = crate::control::stack::enter(run).expect("no trap");
        assert!(ended.is_ok(), "seed {seed}");
    }
}
