//! Notices the one way in which two tasks can reach the same captured variable.
//!
//! The checker keeps closures out of tasks, but not one hidden in a value of a type parameter, which
//! an impl may then call. From the first such `par` on, no captured variable is updated in place.

use std::sync::atomic::{AtomicI64, Ordering};

use sspur_library::abi::Kind;

use crate::values::{Type, W};

static CLOSURES_ARE_SHARED: AtomicI64 = AtomicI64::new(0);

/// `seen` has the definitions that were searched already.
fn holds_function(ty: Type, seen: &mut Vec<usize>) -> bool {
    if ty.kind() == Kind::Function || ty.arguments().iter().any(|&it| holds_function(it, seen)) {
        return true;
    }
    if ty.kind() != Kind::Named {
        return false;
    }
    let definition = std::ptr::from_ref(ty.definition()) as usize;
    if seen.contains(&definition) {
        return false;
    }
    seen.push(definition);
    let mut fields = ty.variants().flat_map(|variant| variant.fields());
    fields.any(|field| holds_function(field.ty, seen))
}

/// Generic code is about to start tasks that may be given values of `ty`.
#[unsafe(no_mangle)]
pub extern "C" fn ss_share_with_tasks(ty: Type) -> W {
    if holds_function(ty, &mut Vec::new()) {
        CLOSURES_ARE_SHARED.store(1, Ordering::SeqCst);
    }
    0
}

/// The address of a word that is 1 once the states of captured variables no longer count.
#[unsafe(no_mangle)]
pub extern "C" fn ss_closures_are_shared() -> *const W {
    CLOSURES_ARE_SHARED.as_ptr()
}
