//! Fills the templates from which generated code makes strings and trap messages.

use std::cell::Cell;

use sspur_library::abi::marker;

use crate::collections::typed::Typed;
use crate::machine::is_root_package;
use crate::machine::trap::trap;
use crate::text::display::{write_int, write_nested, write_plain};
use crate::values::{Str, Type, W};

/// How much of a value a test's explanation shows.
const CUT_BYTES: usize = 300;
/// A string this long is added to and not copied, so `s := "({s})"` is not quadratic.
const WORTH_EXTENDING: usize = 256;
/// A scratch buffer that has grown larger is not kept.
const SCRATCH_BYTES: usize = 64 << 10;

thread_local! {
    static SCRATCH: Cell<String> = const { Cell::new(String::new()) };
}

/// What is left of a template, and of the words for its holes. Only the exports below make one.
#[derive(Clone, Copy)]
struct Reader {
    template: *const u8,
    words: *const W,
}

impl Reader {
    /// The text up to the next marker, and that marker.
    ///
    /// # Safety
    /// The reader has not passed the marker `END`.
    #[inline]
    unsafe fn piece(&mut self) -> (&'static str, u8) {
        // SAFETY: a template is static UTF-8 between markers, and ends with one.
        unsafe {
            let (start, mut len) = (self.template, 0);
            while *start.add(len) < marker::INT {
                len += 1;
            }
            self.template = start.add(len + 1);
            (
                str::from_utf8_unchecked(std::slice::from_raw_parts(start, len)),
                *start.add(len),
            )
        }
    }

    /// # Safety
    /// A word is left.
    #[inline]
    unsafe fn word(&mut self) -> W {
        // SAFETY: the caller says that the word is there.
        unsafe {
            self.words = self.words.add(1);
            *self.words.sub(1)
        }
    }

    /// Writes up to the end, or up to a long string, which it then gives.
    ///
    /// # Safety
    /// The reader is at the start of a piece, and its words are those that the holes from there take.
    unsafe fn write(&mut self, out: &mut String) -> Option<Str> {
        loop {
            // SAFETY: the loop ends at `END`.
            let (text, hole) = unsafe { self.piece() };
            match text.as_bytes() {
                [] => {}
                &[byte] => out.push(char::from(byte & 0x7f)),
                _ => out.push_str(text),
            }
            // SAFETY: each hole takes the words that `abi::marker` gives for it.
            unsafe {
                match hole {
                    marker::END => return None,
                    marker::INT => write_int(out, self.word()),
                    marker::STR => match Str::from_word(self.word()) {
                        long if long.as_bytes().len() >= WORTH_EXTENDING => return Some(long),
                        short => out.push_str(short.as_str()),
                    },
                    marker::PACKAGE => write_prefix(out, self.piece().0),
                    _ => {
                        let ty = Type::from_word(self.word());
                        write_value(out, hole, Typed::new(self.word(), ty));
                    }
                }
            }
        }
    }

    /// # Safety
    /// As for `write`.
    unsafe fn fill(mut self) -> Str {
        let (text, long) = SCRATCH.with(|scratch| {
            let mut out = scratch.take();
            out.clear();
            // SAFETY: the contract is the same.
            let long = unsafe { self.write(&mut out) };
            let text = Str::new(&out);
            if out.capacity() <= SCRATCH_BYTES {
                scratch.set(out);
            }
            (text, long)
        });
        long.map_or(text, |long| {
            // SAFETY: after a long string the reader is at the start of a piece.
            text.concat(long).concat(unsafe { self.fill() })
        })
    }
}

fn write_prefix(out: &mut String, package: &str) {
    if !is_root_package(package) {
        out.push_str(package);
        out.push('.');
    }
}

fn write_value(out: &mut String, hole: u8, value: Typed) {
    if hole == marker::PLAIN {
        return write_plain(out, value);
    }
    let limit = out.len() + CUT_BYTES;
    write_nested(out, value);
    if hole == marker::CUT && out.len() > limit {
        out.truncate(out.floor_char_boundary(limit));
        out.push_str("...");
    }
}

/// # Safety
/// `template` is a template, and `words` are those that its holes take.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_format(template: *const u8, words: *const W) -> Str {
    // SAFETY: the reader is at the start of the template.
    unsafe { Reader { template, words }.fill() }
}

/// # Safety
/// As for `ss_format`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_trap(template: *const u8, words: *const W) -> ! {
    let (mut reader, mut message) = (Reader { template, words }, String::new());
    // SAFETY: the reader is at the start of a piece each time.
    while let Some(long) = unsafe { reader.write(&mut message) } {
        message.push_str(long.as_str());
    }
    trap(message)
}

/// The forms that take their words as arguments.
macro_rules! with_words {
    ($format:ident, $trap:ident: $($word:ident),+) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $format(template: *const u8, $($word: W),+) -> Str {
            // SAFETY: the contract is the same.
            unsafe { ss_format(template, [$($word),+].as_ptr()) }
        }

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $trap(template: *const u8, $($word: W),+) -> ! {
            // SAFETY: the contract is the same.
            unsafe { ss_trap(template, [$($word),+].as_ptr()) }
        }
    };
}

with_words!(ss_format1, ss_trap1: a);
with_words!(ss_format2, ss_trap2: a, b);
with_words!(ss_format3, ss_trap3: a, b, c);
with_words!(ss_format4, ss_trap4: a, b, c, d);
with_words!(ss_format5, ss_trap5: a, b, c, d, e);
