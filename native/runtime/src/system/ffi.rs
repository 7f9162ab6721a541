//! Converts the arguments and results of `extern fn`.

use std::ffi::{CStr, c_char};

use crate::collections::list::List;
use crate::memory::alloc_bytes;
use crate::values::{F64, Str, W};

fn packed<const N: usize>(items: impl ExactSizeIterator<Item = [u8; N]>) -> *const u8 {
    let count = items.len();
    let copy = alloc_bytes(count * N);
    for (index, item) in (0..count).zip(items) {
        // SAFETY: the copy has room for every item.
        unsafe { copy.cast::<[u8; N]>().add(index).write(item) };
    }
    copy
}

/// A copy that ends with NUL, or null if the text holds one.
#[unsafe(no_mangle)]
pub extern "C" fn ss_ffi_text(text: Str) -> *const u8 {
    let bytes = text.as_bytes();
    if bytes.contains(&0) {
        return std::ptr::null();
    }
    packed((0..bytes.len() + 1).map(|index| [bytes.get(index).copied().unwrap_or(0)]))
}

/// A copy of a C string, or 0 if it is not UTF-8.
///
/// # Safety
/// `text` is a C string, as the extern's declaration says. Generated code has ruled out null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_ffi_str(text: *const c_char) -> W {
    // SAFETY: the caller says that it is a C string.
    unsafe { CStr::from_ptr(text) }
        .to_str()
        .map_or(0, |text| Str::new(text).word())
}

/// The elements, each of which is known to be in range, as a C array.
#[unsafe(no_mangle)]
pub extern "C" fn ss_ffi_array(list: List, element_bytes: W, is_float: W) -> *const u8 {
    let words = list.as_slice().iter();
    match (element_bytes, is_float != 0) {
        (4, true) => packed(words.map(|&word| (F64(word).get() as f32).to_ne_bytes())),
        (1, _) => packed(words.map(|&word| [word as u8])),
        (2, _) => packed(words.map(|&word| (word as u16).to_ne_bytes())),
        (4, _) => packed(words.map(|&word| (word as u32).to_ne_bytes())),
        _ => packed(words.map(|word| word.to_ne_bytes())),
    }
}
