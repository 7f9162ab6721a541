//! Traps, which end the program, test or task that they happen in.

use std::cell::Cell;
use std::fmt::Display;
use std::mem::ManuallyDrop;

use super::{attempt, backtrace, jump};

#[derive(Debug, Default)]
pub struct Trap {
    pub message: String,
    /// The lines that say where it happened, if the user is to see them.
    pub backtrace: String,
}

thread_local! {
    /// The trap between `raise` and `catch`. It has no destructor, because registering one could
    /// fail when memory or stack has run out.
    static IN_FLIGHT: Cell<Option<ManuallyDrop<Trap>>> = const { Cell::new(None) };
}

impl Trap {
    /// A trap with no backtrace.
    pub fn new(message: impl Into<String>) -> Trap {
        Trap {
            message: message.into(),
            backtrace: String::new(),
        }
    }

    /// Passes on a trap that was caught, as a `par` does with the trap of one of its tasks.
    pub fn raise(self) -> ! {
        IN_FLIGHT.set(Some(ManuallyDrop::new(self)));
        jump()
    }
}

/// Traps. No destructor runs on the way out, so the caller must hold no lock.
#[cold]
pub fn trap(message: impl Display) -> ! {
    let message = message.to_string();
    sspur_trapped(message.as_ptr(), message.len());
    let backtrace = backtrace::capture();
    Trap { message, backtrace }.raise()
}

/// Where `sspur debug` stops, and reads the message.
#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn sspur_trapped(message: *const u8, length: usize) {
    std::hint::black_box((message, length));
}

/// Calls `body`, and stops a trap that happens in it.
pub fn catch<T>(body: impl FnOnce() -> T) -> Result<T, Trap> {
    attempt(body).ok_or_else(|| {
        IN_FLIGHT
            .take()
            .map(ManuallyDrop::into_inner)
            .unwrap_or_default()
    })
}

extern "C" fn overflow() -> ! {
    trap("integer overflow")
}

/// Generated C calls this from assembly, where the stack need not be aligned.
#[cfg(target_arch = "x86_64")]
#[unsafe(no_mangle)]
#[unsafe(naked)]
pub extern "C" fn ss_trap_overflow() -> ! {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "and rsp, -16",
        "call {}",
        "ud2",
        ".cfi_endproc",
        sym overflow
    )
}

#[cfg(not(target_arch = "x86_64"))]
#[unsafe(no_mangle)]
pub extern "C" fn ss_trap_overflow() -> ! {
    overflow()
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
pub extern "C" fn ss_trap_index(index: i64, len: i64) -> ! {
    trap(format_args!(
        "index {index} out of bounds for list of length {len}"
    ))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trap_byte(index: i64, len: i64) -> ! {
    trap(format_args!(
        "byte index {index} out of bounds for a string of {len} bytes"
    ))
}
