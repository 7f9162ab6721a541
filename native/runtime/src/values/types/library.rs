//! The definitions of the library's own records and sums, which `build/definitions.rs` writes as
//! static data. A program links only those that it mentions.

/// A number, or the address of other static data.
#[repr(transparent)]
pub struct Word(*const Word);

// SAFETY: neither a word nor what it points to ever changes.
unsafe impl Sync for Word {}

const fn number(value: usize) -> Word {
    Word(std::ptr::without_provenance(value))
}

/// The address of the word at `offset` in `data`.
const fn address<T>(data: *const T, offset: usize) -> Word {
    Word(data.cast::<Word>().wrapping_add(offset))
}

include!(concat!(env!("OUT_DIR"), "/definitions.rs"));
