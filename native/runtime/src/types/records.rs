//! `with` on a record of so many fields that generated code does not spell out the copy.

use crate::memory;
use crate::value::{W, fields};

/// A copy of a record of `count` fields, with `value` for the one at `index`.
#[unsafe(no_mangle)]
pub extern "C" fn ss_record_with(record: W, count: usize, index: usize, value: W) -> W {
    let copy = memory::alloc(count);
    // SAFETY: both objects have `count` words, and `index` is one of them.
    unsafe {
        copy.copy_from_nonoverlapping(fields(record, 0, count).as_ptr(), count);
        copy.add(index).write(value);
    }
    copy as W
}
