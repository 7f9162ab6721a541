//! `Bytes`, which are sliced without copying and appended to in amortised constant time.

use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::alphabet::{Alphabet, STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use crate::list::List;
use crate::memory;
use crate::text::Str;
use crate::trap::trap;
use crate::value::{W, opt};

const fn engine(alphabet: &Alphabet, padded: bool) -> GeneralPurpose {
    let config = GeneralPurposeConfig::new().with_encode_padding(padded);
    GeneralPurpose::new(
        alphabet,
        config.with_decode_padding_mode(DecodePaddingMode::Indifferent),
    )
}

const BASE64: GeneralPurpose = engine(&STANDARD, true);
const BASE64_URL: GeneralPurpose = engine(&URL_SAFE, false);

/// Bytes follow. Those below the address `used` never change, and only a value that ends there
/// may claim more, up to `limit`.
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
    pub fn from_word(word: W) -> Bytes {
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

    pub fn base64(self) -> String {
        BASE64.encode(self.as_slice())
    }
}

/// Padding must be complete or absent. The engine alone would also take half of it.
fn decode(engine: &GeneralPurpose, text: &str) -> Option<Bytes> {
    if text.ends_with('=') && !text.len().is_multiple_of(4) {
        return None;
    }
    engine.decode(text).ok().map(|bytes| Bytes::new(&bytes))
}

pub fn from_base64(text: &str) -> Option<Bytes> {
    decode(&BASE64, text)
}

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
pub extern "C" fn ss_bytes_to_list(bytes: Bytes) -> List {
    list_of(bytes.as_slice())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_to_str(bytes: Bytes) -> W {
    opt(str::from_utf8(bytes.as_slice())
        .ok()
        .map(|text| Str::new(text).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_hex(bytes: Bytes) -> Str {
    Str::new(&hex::encode(bytes.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_base64(bytes: Bytes) -> Str {
    Str::new(&bytes.base64())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bytes_base64url(bytes: Bytes) -> Str {
    Str::new(&BASE64_URL.encode(bytes.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_from_hex(text: Str) -> W {
    opt(hex::decode(text.as_str())
        .ok()
        .map(|bytes| Bytes::new(&bytes).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_from_base64(text: Str) -> W {
    opt(from_base64(text.as_str()).map(Bytes::word))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_from_base64url(text: Str) -> W {
    opt(decode(&BASE64_URL, text.as_str()).map(Bytes::word))
}
