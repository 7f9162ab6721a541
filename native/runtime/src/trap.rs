//! Traps, which end the program, test or task that they happen in.

use std::cell::Cell;
use std::fmt::Display;
use std::mem::ManuallyDrop;

use crate::value::W;
use crate::{backtrace, handlers, machine};

#[derive(Debug, Default)]
pub struct Trap {
    pub message: String,
    /// One line per function that it happened in, if the user asked for them.
    pub backtrace: String,
}

thread_local! {
    /// Has no destructor, since registering one could fail when memory or stack has run out.
    static IN_FLIGHT: Cell<Option<ManuallyDrop<Trap>>> = const { Cell::new(None) };
}

impl Trap {
    /// Traps again, where a task's trap becomes that of its `par`.
    pub fn raise(self) -> ! {
        IN_FLIGHT.set(Some(ManuallyDrop::new(self)));
        machine::jump()
    }
}

/// Traps. No destructor runs on the way out, so the caller must hold no lock.
#[cold]
pub fn trap(message: impl Display) -> ! {
    Trap {
        message: message.to_string(),
        backtrace: backtrace::capture(),
    }
    .raise()
}

/// Calls `body` with no handler in force and `depth` calls counted, and stops a trap.
pub fn catch<T>(depth: i64, body: impl FnOnce() -> T) -> Result<T, Trap> {
    let outer_depth = machine::depth();
    machine::set_depth(depth);
    let result = handlers::without_any(|| machine::attempt(body));
    machine::set_depth(outer_depth);
    result.ok_or_else(|| {
        IN_FLIGHT
            .take()
            .map(ManuallyDrop::into_inner)
            .unwrap_or_default()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trap_overflow() -> ! {
    trap("integer overflow")
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trap_division() -> ! {
    trap("division by zero")
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trap_memory() -> ! {
    trap("out of memory")
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trap_none() -> ! {
    trap("unwrapped none with .get; check with is_some, match on some/none, or use .or(default)")
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trap_index(index: W, len: W) -> ! {
    trap(format_args!(
        "index {index} out of bounds for list of length {len}"
    ))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trap_byte(index: W, len: W) -> ! {
    trap(format_args!(
        "byte index {index} out of bounds for a string of {len} bytes"
    ))
}
