//! Counters of real work, for statistics and scale tests.
//!
//! `count!("check.unifications")` is all that a new counter takes. Counting is off until
//! [`enable`] is called, and then costs one predictable branch.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, Once, PoisonError};

static ENABLED: AtomicBool = AtomicBool::new(false);
static SITES: Mutex<Vec<&'static Site>> = Mutex::new(Vec::new());

/// Adds one, or the given amount, to the counter of that name.
#[macro_export]
macro_rules! count {
    ($name:literal) => {
        $crate::count!($name, 1)
    };
    ($name:literal, $amount:expr) => {
        if $crate::enabled() {
            static SITE: $crate::Site = $crate::Site::new($name);
            SITE.add($amount as u64);
        }
    };
}

/// One place in the source that counts. Sites with one name are summed.
#[doc(hidden)]
pub struct Site {
    name: &'static str,
    total: AtomicU64,
    registered: Once,
}

impl Site {
    pub const fn new(name: &'static str) -> Self {
        Self {
            name,
            total: AtomicU64::new(0),
            registered: Once::new(),
        }
    }

    #[cold]
    pub fn add(&'static self, amount: u64) {
        self.registered.call_once(|| {
            let mut sites = SITES.lock().unwrap_or_else(PoisonError::into_inner);
            sites.push(self);
        });
        self.total.fetch_add(amount, Relaxed);
    }
}

/// Starts counting, for the rest of the process.
pub fn enable() {
    ENABLED.store(true, Relaxed);
}

#[doc(hidden)]
#[inline(always)]
pub fn enabled() -> bool {
    ENABLED.load(Relaxed)
}

/// Every counter that has been reached, with its total so far.
pub fn totals() -> BTreeMap<&'static str, u64> {
    let mut totals = BTreeMap::new();
    for site in SITES.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        *totals.entry(site.name).or_default() += site.total.load(Relaxed);
    }
    totals
}

#[cfg(test)]
mod tests {
    #[test]
    fn sites_of_one_name_are_summed_once_enabled() {
        count!("apples", 100);
        super::enable();
        count!("apples");
        count!("apples", 2usize);
        assert_eq!(super::totals()["apples"], 3);
    }
}
