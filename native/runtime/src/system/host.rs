//! Calls into a library from its host program, on any of the host's threads.

use std::ffi::{CStr, c_char};

use sspur_library::abi::HostStatus;

use crate::control::{stack, tasks};
use crate::machine;
use crate::machine::trap::{ss_trap_memory, trap};
use crate::system::entry;
use crate::values::{R, Str, W};

/// A C string that the host frees. Null if there is no memory for it.
fn for_host(text: &str) -> *mut c_char {
    // SAFETY: `strndup` reads no more than the text's bytes.
    unsafe { libc::strndup(text.as_ptr().cast(), text.len()) }
}

/// Runs `body(frame)`. Where `message` is not null it gets what went wrong, or else null.
///
/// # Safety
/// `root` is a literal, and `body` is generated code that takes `frame`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_host_call(
    root: Str,
    body: unsafe extern "C" fn(W) -> R,
    frame: W,
    message: Option<&mut *mut c_char>,
) -> W {
    machine::set_root_package(root.as_str());
    // SAFETY: the caller vouches for `body`, so a status that it returns is the type of its error.
    let call = || unsafe {
        body(frame)
            .result()
            .err()
            .map(|error| entry::error_text(error))
    };
    let ended = stack::enter(|| tasks::as_first_task(|| tasks::isolated(0, call)));
    let (status, text) = match ended.flatten() {
        Ok(None) => (HostStatus::Ok, None),
        Ok(error) => (HostStatus::Error, error),
        Err(trap) => (HostStatus::Trap, Some(trap.message)),
    };
    if let Some(message) = message {
        *message = text.map_or(std::ptr::null_mut(), |text| {
            for_host(&text.replace('\0', "\\0"))
        });
    }
    status as W
}

/// A copy of the host's string for the parameter that `what` describes.
///
/// # Safety
/// `text` is null or a C string, as the library's header asks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_host_argument(text: *const c_char, what: Str) -> Str {
    if text.is_null() {
        trap(format_args!("ffi: {} is a null string", what.as_str()));
    }
    // SAFETY: it is not null, so it is a C string.
    let text = unsafe { CStr::from_ptr(text) }.to_str();
    Str::new(
        text.unwrap_or_else(|_| trap(format_args!("ffi: {} is not valid UTF-8", what.as_str()))),
    )
}

/// A copy, for the host, of the result that `what` describes.
#[unsafe(no_mangle)]
pub extern "C" fn ss_host_result(text: Str, what: Str) -> *mut c_char {
    if text.as_bytes().contains(&0) {
        trap(format_args!("ffi: {} contains a NUL byte", what.as_str()));
    }
    Some(for_host(text.as_str()))
        .filter(|copy| !copy.is_null())
        .unwrap_or_else(|| ss_trap_memory())
}
