//! Converts between `Bytes` and lists of numbers.

use super::List;
use crate::machine::trap::trap;
use crate::values::{Bytes, W};

pub fn list_of(bytes: &[u8]) -> List {
    List::exactly(bytes.len(), bytes.iter().map(|&byte| byte.into()))
}

/// The numbers as bytes, or the first that is not one.
pub fn narrow(numbers: List) -> Result<Vec<u8>, W> {
    numbers
        .as_slice()
        .iter()
        .map(|&number| u8::try_from(number).map_err(|_| number))
        .collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes(numbers: List) -> Bytes {
    Bytes::new(
        &narrow(numbers).unwrap_or_else(|number| {
            trap(format_args!("bytes: {number} is not a byte (0 to 255)"))
        }),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_to_list(bytes: Bytes) -> List {
    list_of(bytes.as_slice())
}
