//! Sizes the stacks of the checker and lowering, which recurse as deeply as the source nests.
//!
//! Stack that is never touched takes no memory, but it does count against `ulimit -v`.

use rustix::process::{Resource, getrlimit};
use sspur_syntax::{Diagnostic, MAX_CHAIN, ast};

/// The size of each stack when address space is not limited.
const UNLIMITED: usize = 1 << 30;
/// Enough for everything within the nesting limits but a long chain.
const BASE: usize = 16 << 20;
/// What one link of a chain may take. An unoptimised compiler was measured at 3.3 KB.
const PER_LINK: usize = 5 << 10;
/// Enough for any source.
const DEEPEST: usize = BASE + PER_LINK * MAX_CHAIN as usize;

/// How many threads to start, and the stack of each.
#[derive(Debug, PartialEq)]
pub(crate) struct Stacks {
    pub count: usize,
    pub bytes: usize,
}

impl Stacks {
    pub fn for_jobs(jobs: usize) -> Stacks {
        let limit = getrlimit(Resource::As).current;
        Stacks::within(limit.map_or(usize::MAX, |bytes| bytes as usize), jobs)
    }

    /// Stacks get a third of the address space. Threads are given up before depth is.
    fn within(address_space: usize, jobs: usize) -> Stacks {
        let room = address_space / 3;
        let count = (room / DEEPEST).clamp(1, jobs);
        Stacks {
            count,
            bytes: (room / count).clamp(BASE, UNLIMITED),
        }
    }
}

/// Refuses a definition that might overflow a stack which the limit has made small.
pub(crate) fn refuse_too_long(file: &ast::File) -> Result<(), Box<Diagnostic>> {
    let stack = Stacks::for_jobs(1).bytes;
    // The shortest link, such as `+x`, is two bytes of source.
    let needs = |item: &ast::Item| (BASE + PER_LINK * (item.span.range().len() / 2)).min(DEEPEST);
    match file.items.iter().find(|item| needs(item) > stack) {
        None => Ok(()),
        Some(item) => {
            let message = "this definition is too long to check within the limit on address space";
            let kilobytes = (3 * needs(item)).div_ceil(1024);
            let hint = format!("raise 'ulimit -v' to {kilobytes}, or split the definition");
            Err(Diagnostic::error("E_LIMIT", item.span, message)
                .with_hint(hint)
                .into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_takes_threads_away_before_it_takes_depth() {
        let stacks = |gigabytes: usize| Stacks::within(gigabytes << 30, 64);
        assert_eq!(
            stacks(1000),
            Stacks {
                count: 64,
                bytes: UNLIMITED
            }
        );
        assert!(stacks(8).count == 5 && stacks(8).bytes >= DEEPEST);
        assert!(stacks(2).count == 1 && stacks(2).bytes >= DEEPEST);
        assert!(stacks(1).count == 1 && stacks(1).bytes < DEEPEST);
    }
}
