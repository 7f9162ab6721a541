//! The definitions of the library's own records and sums, which `build/definitions.rs` writes as
//! static data. A program links only those that it mentions.

use sspur_library::abi::FIRST_ARGUMENT;

use super::Type;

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

impl Type {
    /// Whether this `Named` type has the definition that is in `symbol`.
    fn is_defined_in(self, symbol: &[Word]) -> bool {
        std::ptr::addr_eq(self.definition(), &symbol[FIRST_ARGUMENT as usize])
    }

    pub fn is_flat_map(self) -> bool {
        self.is_defined_in(&ss_definition_FlatMap)
    }

    /// Whether a value of this `Named` type is more than its fields, so that only the library can make one.
    pub fn is_sealed(self) -> bool {
        self.is_defined_in(&ss_definition_Zone)
            || self.is_defined_in(&ss_definition_Proc)
            || self.is_defined_in(&ss_definition_Locale)
    }
}

include!(concat!(env!("OUT_DIR"), "/definitions.rs"));
