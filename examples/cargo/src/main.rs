//! Calls the library from Rust. A broken contract comes back as a status and a message.

use std::ffi::{CStr, c_char, c_int};
use std::ptr::null_mut;

unsafe extern "C" {
    safe fn geometry_describe(
        width: i64,
        height: i64,
        result: &mut *mut c_char,
        message: &mut *mut c_char,
    ) -> c_int;
    fn free(text: *mut c_char);
}

fn describe(width: i64, height: i64) -> Result<String, String> {
    let (mut result, mut message) = (null_mut(), null_mut());
    let succeeded = geometry_describe(width, height, &mut result, &mut message) == 0;
    let raw = if succeeded { result } else { message };
    // SAFETY: the library set this pointer to a C string, which is the caller's to free.
    let text = unsafe {
        let text = CStr::from_ptr(raw).to_string_lossy().into_owned();
        free(raw);
        text
    };
    if succeeded { Ok(text) } else { Err(text) }
}

fn main() {
    for (width, height) in [(3, 4), (-1, 4)] {
        match describe(width, height) {
            Ok(text) => println!("{text}"),
            Err(message) => println!("refused: {message}"),
        }
    }
}
