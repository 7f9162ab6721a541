//! `Str`: UTF-8 text that is sliced without copying and added to at either end in amortised constant time.

use std::cmp::Ordering;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicUsize};

use sspur_library::abi::layout;

use crate::memory;
use crate::values::{Ownership, W};

const UNCOUNTED: W = -1;
/// A shorter result of `+` is a plain copy, with no room to grow.
const SHORT: usize = 48;

#[repr(C)]
struct Header {
    len: usize,
    data: *const u8,
    /// How many characters there are, once that is known.
    characters: AtomicI64,
    /// The buffer that holds the bytes, if the string may grow in place.
    buffer: Option<&'static Buffer>,
}

assert_layout!(Header is layout::Text { len, data, characters, buffer });

// SAFETY: a header that two threads can see changes only in its atomic word.
unsafe impl Sync for Header {}

/// Bytes that strings share. Only a string that ends at `used`, or starts at `first`, can grow there
/// in place. The bytes follow this header.
#[repr(C)]
struct Buffer {
    first: AtomicUsize,
    used: AtomicUsize,
    limit: usize,
}

impl Buffer {
    /// A new buffer that holds these pieces, with `front` and `back` spare bytes around them.
    fn of(pieces: [&[u8]; 2], front: usize, back: usize) -> (&'static Buffer, *const u8) {
        let len = pieces[0].len() + pieces[1].len();
        let buffer = memory::alloc_bytes(size_of::<Buffer>() + front + len + back).cast::<Buffer>();
        // SAFETY: the object is new, and has room for all of that.
        unsafe {
            let data = buffer.add(1).cast::<u8>().add(front);
            buffer.write(Buffer {
                first: AtomicUsize::new(data as usize),
                used: AtomicUsize::new(data as usize + len),
                limit: data as usize + len + back,
            });
            copy(pieces[0], data);
            copy(pieces[1], data.add(pieces[0].len()));
            (&*buffer, data)
        }
    }

    /// The address of its first byte.
    fn floor(&self) -> usize {
        ptr::from_ref(self) as usize + size_of::<Buffer>()
    }

    /// How many bytes are spare at the front and at the back.
    fn room(&self) -> (usize, usize) {
        (
            self.first.load(Relaxed) - self.floor(),
            self.limit - self.used.load(Relaxed),
        )
    }
}

const fn ascii_header(data: *const u8, len: usize) -> Header {
    Header {
        len,
        data,
        characters: AtomicI64::new(len as W),
        buffer: None,
    }
}

static ASCII: [u8; 128] = {
    let (mut bytes, mut code) = ([0; 128], 0);
    while code < 128 {
        bytes[code] = code as u8;
        code += 1;
    }
    bytes
};

static EMPTY: Header = ascii_header(ASCII.as_ptr(), 0);

/// The strings of one ASCII character. They are shared, so making one allocates nothing.
static CHARACTERS: [Header; 128] = {
    let (mut headers, mut code) = ([const { ascii_header(ptr::null(), 1) }; 128], 0);
    while code < 128 {
        headers[code].data = &ASCII[code];
        code += 1;
    }
    headers
};

/// Copies bytes, without a call when they are few.
///
/// # Safety
/// `to` has room for them.
#[inline(always)]
unsafe fn copy(bytes: &[u8], to: *mut u8) {
    // SAFETY: every write lies within the first `bytes.len()` bytes of `to`.
    unsafe {
        let end = to.add(bytes.len());
        if bytes.len() > 16 {
            to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        } else if let (Some(first), Some(last)) =
            (bytes.first_chunk::<8>(), bytes.last_chunk::<8>())
        {
            to.cast::<[u8; 8]>().write(*first);
            end.cast::<[u8; 8]>().sub(1).write(*last);
        } else if let (Some(first), Some(last)) =
            (bytes.first_chunk::<4>(), bytes.last_chunk::<4>())
        {
            to.cast::<[u8; 4]>().write(*first);
            end.cast::<[u8; 4]>().sub(1).write(*last);
        } else if let Some(last) = bytes.len().checked_sub(1) {
            for index in [0, last / 2, last] {
                to.add(index).write(bytes[index]);
            }
        }
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Str(*const Header);

impl Str {
    /// # Safety
    /// `word` is a `Str`.
    #[inline]
    pub unsafe fn from_word(word: W) -> Str {
        Str(word as *const Header)
    }

    #[inline]
    pub fn word(self) -> W {
        self.0 as W
    }

    /// A copy of `text`.
    #[inline]
    pub fn new(text: &str) -> Str {
        Str::shared(text).unwrap_or_else(|| Str::join(&[text]))
    }

    #[inline]
    fn shared(text: &str) -> Option<Str> {
        match *text.as_bytes() {
            [] => Some(Str(&EMPTY)),
            [code] => Some(Str(&CHARACTERS[usize::from(code & 0x7f)])),
            _ => None,
        }
    }

    /// The pieces one after the other.
    #[inline]
    pub fn join(pieces: &[&str]) -> Str {
        Str::gather(
            pieces.iter().map(|piece| piece.len()).sum(),
            pieces.iter().copied(),
        )
    }

    /// The pieces, of `len` bytes in all, in one object with their header.
    #[inline]
    pub fn gather<'a>(len: usize, pieces: impl Iterator<Item = &'a str>) -> Str {
        let header = memory::alloc_bytes(size_of::<Header>() + len).cast::<Header>();
        // SAFETY: the object has room for the header and `len` bytes, and no piece goes beyond.
        unsafe {
            let (data, mut filled) = (header.add(1).cast::<u8>(), 0);
            pieces.for_each(|piece| {
                assert!(piece.len() <= len - filled);
                copy(piece.as_bytes(), data.add(filled));
                filled += piece.len();
            });
            header.write(Header {
                len: filled,
                data,
                characters: AtomicI64::new(UNCOUNTED),
                buffer: None,
            });
        }
        Str(header)
    }

    #[inline]
    fn header(self) -> &'static Header {
        // SAFETY: a string points to its header.
        unsafe { &*self.0 }
    }

    #[inline]
    pub fn as_bytes(self) -> &'static [u8] {
        // SAFETY: the header describes these bytes, which never change, and which the slice keeps alive.
        unsafe { std::slice::from_raw_parts(self.header().data, self.header().len) }
    }

    #[inline]
    pub fn as_str(self) -> &'static str {
        // SAFETY: strings are made only of UTF-8.
        unsafe { str::from_utf8_unchecked(self.as_bytes()) }
    }

    #[inline]
    fn known_characters(self) -> W {
        self.header().characters.load(Relaxed)
    }

    /// How many characters there are.
    #[inline]
    pub fn characters(self) -> usize {
        let mut count = self.known_characters();
        if count == UNCOUNTED {
            let text = self.as_str();
            count = if text.is_ascii() {
                text.len()
            } else {
                text.chars().count()
            } as W;
            self.header().characters.store(count, Relaxed);
        }
        count as usize
    }

    /// A copy of this string, after `change`.
    #[inline]
    pub fn changed_copy(self, change: impl FnOnce(&mut str)) -> Str {
        let copy = Str::join(&[self.as_str()]);
        let &Header { data, len, .. } = copy.header();
        // SAFETY: the bytes are UTF-8, and nothing else has seen the copy.
        change(unsafe {
            str::from_utf8_unchecked_mut(std::slice::from_raw_parts_mut(data.cast_mut(), len))
        });
        copy
    }

    /// A string of `piece`, which lies within this one.
    #[inline]
    pub fn part(self, piece: &'static str) -> Str {
        let is_ascii = self.known_characters() == self.header().len as W;
        self.counted_part(
            piece,
            if is_ascii {
                piece.len() as W
            } else {
                UNCOUNTED
            },
        )
    }

    /// As `part`, where the number of characters in the piece is known.
    #[inline]
    pub fn counted_part(self, piece: &'static str, characters: W) -> Str {
        // A small piece is copied, so that it does not keep a much larger text alive.
        if piece.len() <= 1 || piece.len() <= 256 && self.header().len > 1024 {
            return Str::new(piece);
        }
        let characters = AtomicI64::new(characters);
        Str(memory::boxed(Header {
            len: piece.len(),
            data: piece.as_ptr(),
            characters,
            buffer: None,
        }))
    }

    #[inline]
    pub fn equals(self, other: Str) -> bool {
        let (a, b) = (self.as_bytes(), other.as_bytes());
        a.len() == b.len() && a.first() == b.first() && (a.len() <= 1 || a == b)
    }

    #[inline]
    pub fn compare(self, other: Str) -> Ordering {
        let (a, b) = (self.as_bytes(), other.as_bytes());
        a.first().cmp(&b.first()).then_with(|| a.cmp(b))
    }

    #[inline]
    fn characters_with(self, other: Str) -> W {
        let (a, b) = (self.known_characters(), other.known_characters());
        if a == UNCOUNTED {
            UNCOUNTED
        } else {
            a + if b == UNCOUNTED {
                other.characters() as W
            } else {
                b
            }
        }
    }

    pub fn concat(self, other: Str) -> Str {
        match (self.header().len, other.header().len) {
            (_, 0) => self,
            (0, _) => other,
            (a, b) if a + b < SHORT => Str::join(&[self.as_str(), other.as_str()]),
            (a, b) if a < b => other.prepend(self, other.room_to_grow()),
            _ => self.append(other, self.room_to_grow()),
        }
    }

    /// The first `+` leaves no room, since most results are never added to.
    fn room_to_grow(self) -> usize {
        self.header().buffer.map_or(0, |_| self.header().len)
    }

    /// The room that a copy keeps at the end that is not growing now, as in `"(" + s + ")"`.
    fn room_to_keep(self) -> (usize, usize) {
        let (front, back) = self.header().buffer.map_or((0, 0), Buffer::room);
        (front.min(self.header().len), back.min(self.header().len))
    }

    /// Both texts as one. If this text is the last in its buffer and the other fits, they share that
    /// buffer. Otherwise they get a new one, with `room` spare bytes.
    fn append(self, other: Str, room: usize) -> Str {
        let (start, added) = (self.as_bytes(), other.as_bytes());
        let (end, len) = (start.as_ptr_range().end as usize, start.len() + added.len());
        let claim = |buffer: &&Buffer| {
            added.len() <= buffer.limit - end
                && buffer
                    .used
                    .compare_exchange(end, end + added.len(), Relaxed, Relaxed)
                    .is_ok()
        };
        let place = match self.header().buffer.filter(claim) {
            Some(buffer) => {
                // SAFETY: these bytes were just claimed.
                unsafe { copy(added, end as *mut u8) };
                (buffer, start.as_ptr())
            }
            None => Buffer::of([start, added], self.room_to_keep().0, room),
        };
        Str::within(place, len, self.characters_with(other))
    }

    /// As `append`, with `other` in front.
    fn prepend(self, other: Str, room: usize) -> Str {
        let (added, rest) = (other.as_bytes(), self.as_bytes());
        let start = rest.as_ptr() as usize;
        let claim = |buffer: &&Buffer| {
            added.len() <= start - buffer.floor()
                && buffer
                    .first
                    .compare_exchange(start, start - added.len(), Relaxed, Relaxed)
                    .is_ok()
        };
        let place = match self.header().buffer.filter(claim) {
            Some(buffer) => {
                let data = (start - added.len()) as *mut u8;
                // SAFETY: these bytes were just claimed.
                unsafe { copy(added, data) };
                (buffer, data.cast_const())
            }
            None => Buffer::of([added, rest], room, self.room_to_keep().1),
        };
        Str::within(place, added.len() + rest.len(), self.characters_with(other))
    }

    fn within((buffer, data): (&'static Buffer, *const u8), len: usize, characters: W) -> Str {
        Str(memory::boxed(Header {
            len,
            data,
            characters: AtomicI64::new(characters),
            buffer: Some(buffer),
        }))
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_concat(a: Str, b: Str) -> Str {
    a.concat(b)
}

/// # Safety
/// `ownership` is the state word of the variable that holds `a`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_str_concat_owned(a: Str, b: Str, ownership: &mut Ownership) -> Str {
    let added = b.as_bytes();
    if ownership.is_exclusive()
        && let Some(buffer) = a.header().buffer
        && let end = buffer.used.load(Relaxed)
        && added.len() <= buffer.limit - end
    {
        let characters = a.characters_with(b);
        buffer.used.store(end + added.len(), Relaxed);
        // SAFETY: nothing else sees the header, and its text is the last in the buffer, which has room.
        unsafe {
            (*a.0.cast_mut()).len += added.len();
            a.header().characters.store(characters, Relaxed);
            copy(added, end as *mut u8);
        }
        return a;
    }
    // The state must not become exclusive here. With nothing added, an older string would end at
    // the same byte, and could claim the bytes after it.
    if added.is_empty() {
        return a;
    }
    // A longer text may have room in front of it, and then need not be copied.
    if added.len() > a.header().len.max(SHORT) {
        ownership.set_exclusive(false);
        return a.concat(b);
    }
    ownership.set_exclusive(true);
    a.append(b, a.header().len.max(SHORT))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_buf() -> Str {
    Str(&EMPTY)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_equal(a: Str, b: Str) -> W {
    a.equals(b).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_compare(a: Str, b: Str) -> W {
    a.compare(b) as W
}
