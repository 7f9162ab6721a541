//! Calls into a library from its host program, on any of the host's threads.

use std::ffi::{CStr, c_char, c_int};

use sspur_library::abi::HostStatus;

use crate::text::Str;
use crate::trap::{self, ss_trap_memory, trap};
use crate::types::Type;
use crate::value::{R, W};
use crate::{display, stack, tasks, template};

/// A C string that the host frees. Null if there is no memory for it.
fn for_host(text: &str) -> *mut c_char {
    // SAFETY: `strndup` reads no more than the text's bytes.
    unsafe { libc::strndup(text.as_ptr().cast(), text.len()) }
}

/// Runs `body(frame)`. Where `message` is not null it gets what went wrong, or else null.
#[unsafe(no_mangle)]
pub extern "C" fn ss_host_call(
    root: Str,
    body: extern "C" fn(W) -> R,
    frame: W,
    message: Option<&mut *mut c_char>,
) -> c_int {
    template::set_root(root);
    let call = || {
        body(frame)
            .result()
            .err()
            .map(|error| display::plain(error.value, Type(error.status)))
    };
    let (status, text) = match stack::enter(|| tasks::as_first_task(|| trap::catch(0, call))) {
        Some(Ok(None)) => (HostStatus::Ok, None),
        Some(Ok(error)) => (HostStatus::Error, error),
        Some(Err(trap)) => (HostStatus::Trap, Some(trap.message)),
        None => (HostStatus::Trap, Some("out of memory".into())),
    };
    if let Some(message) = message {
        *message = text.map_or(std::ptr::null_mut(), |text| {
            for_host(&text.replace('\0', "\\0"))
        });
    }
    status as c_int
}

/// A copy of the host's string for the parameter that `what` describes.
#[unsafe(no_mangle)]
pub extern "C" fn ss_host_argument(text: *const c_char, what: Str) -> Str {
    if text.is_null() {
        trap(format_args!("ffi: {} is a null string", what.as_str()));
    }
    // SAFETY: the library's header asks for a C string.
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
