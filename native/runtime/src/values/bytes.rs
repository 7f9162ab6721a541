//! `Bytes`, which are sliced without copying and appended to in amortised constant time.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::memory;
use crate::values::{Str, W, opt};

/// The head of a buffer; its bytes follow, up to the address `limit`. Those below the address
/// `used` never change. Only a value that ends at `used` may claim more.
#[repr(C)]
struct Buffer {
    used: AtomicUsize,
    limit: usize,
}

struct Header {
    data: *mut u8,
    len: usize,
    buffer: &'static Buffer,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bytes(*const Header);

impl Bytes {
    /// # Safety
    /// `word` is a `Bytes`.
    pub unsafe fn from_word(word: W) -> Bytes {
        Bytes(word as *const Header)
    }

    pub fn word(self) -> W {
        self.0 as W
    }

    pub fn new(bytes: &[u8]) -> Bytes {
        Bytes::with_room(bytes, 0)
    }

    fn with_room(bytes: &[u8], room: usize) -> Bytes {
        let len = bytes.len();
        let buffer = memory::alloc_bytes(size_of::<Buffer>() + len + room).cast::<Buffer>();
        // SAFETY: the object is new, and has room for a `Buffer` and the bytes.
        unsafe {
            let data = buffer.add(1).cast::<u8>();
            buffer.write(Buffer {
                used: AtomicUsize::new(data as usize + len),
                limit: data as usize + len + room,
            });
            data.copy_from_nonoverlapping(bytes.as_ptr(), len);
            Bytes(memory::boxed(Header {
                data,
                len,
                buffer: &*buffer,
            }))
        }
    }

    fn header(self) -> &'static Header {
        // SAFETY: the value points to its header.
        unsafe { &*self.0 }
    }

    pub fn as_slice(self) -> &'static [u8] {
        // SAFETY: the header describes these bytes, which never change, and which the slice keeps alive.
        unsafe { std::slice::from_raw_parts(self.header().data, self.header().len) }
    }

    fn extend_in_place(self, added: &[u8]) -> Option<Bytes> {
        let &Header { data, len, buffer } = self.header();
        let end = data as usize + len;
        let new_end = Some(end + added.len()).filter(|&new_end| new_end <= buffer.limit)?;
        buffer
            .used
            .compare_exchange(end, new_end, Ordering::Relaxed, Ordering::Relaxed)
            .ok()?;
        // SAFETY: these bytes of the buffer were just claimed.
        unsafe {
            data.add(len)
                .copy_from_nonoverlapping(added.as_ptr(), added.len())
        };
        Some(Bytes(memory::boxed(Header {
            data,
            len: len + added.len(),
            buffer,
        })))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_to_bytes(text: Str) -> Bytes {
    Bytes::new(text.as_bytes())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_len(bytes: Bytes) -> usize {
    bytes.header().len
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_is_empty(bytes: Bytes) -> W {
    bytes.as_slice().is_empty().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_get(bytes: Bytes, index: usize) -> W {
    opt(bytes.as_slice().get(index).map(|&byte| byte.into()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_slice(bytes: Bytes, from: W, to: W) -> Bytes {
    let &Header { data, len, buffer } = bytes.header();
    let [from, to] = [from, to].map(|bound| bound.clamp(0, len as W) as usize);
    Bytes(memory::boxed(Header {
        data: data.wrapping_add(from),
        len: to.saturating_sub(from),
        buffer,
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_concat(a: Bytes, b: Bytes) -> Bytes {
    let (start, added) = (a.as_slice(), b.as_slice());
    let grown = || Bytes::with_room(start, added.len() + start.len() / 2).extend_in_place(added);
    a.extend_in_place(added)
        .or_else(grown)
        .expect("a new buffer has room")
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_to_str(bytes: Bytes) -> W {
    opt(str::from_utf8(bytes.as_slice())
        .ok()
        .map(|text| Str::new(text).word()))
}
