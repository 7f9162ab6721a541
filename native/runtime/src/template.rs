//! Fills the templates from which generated code makes strings and trap messages.

use std::cell::Cell;
use std::sync::atomic::{AtomicI64, Ordering};

use sspur_library::abi::marker;

use crate::display::{write_int, write_nested, write_plain};
use crate::text::Str;
use crate::trap::trap;
use crate::types::Type;
use crate::value::W;

/// How much of a value a test's explanation shows.
const CUT_BYTES: usize = 300;
/// A template that starts with a string this long appends to it, so `s := "{s}x"` is not quadratic.
const WORTH_APPENDING: usize = 256;
/// A scratch buffer that has grown larger is not kept.
const SCRATCH_BYTES: usize = 64 << 10;

/// The name, a static string, of the package whose functions messages name without a prefix.
static ROOT: AtomicI64 = AtomicI64::new(0);

thread_local! {
    static SCRATCH: Cell<String> = const { Cell::new(String::new()) };
}

pub fn set_root(package: Str) {
    ROOT.store(package.word(), Ordering::Relaxed);
}

pub fn is_root(package: &[u8]) -> bool {
    let root = ROOT.load(Ordering::Relaxed);
    root != 0 && Str::from_word(root).as_bytes() == package
}

/// What is left of a template, and of the words for its holes.
#[derive(Clone, Copy)]
struct Reader {
    template: *const u8,
    words: *const W,
}

impl Reader {
    /// The text up to the next marker, and that marker.
    #[inline]
    fn piece(&mut self) -> (&'static str, u8) {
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

    #[inline]
    fn word(&mut self) -> W {
        // SAFETY: generated code passes the words that its template takes.
        unsafe {
            self.words = self.words.add(1);
            *self.words.sub(1)
        }
    }

    fn write(mut self, out: &mut String) {
        loop {
            let (text, hole) = self.piece();
            match text.as_bytes() {
                [] => {}
                &[byte] => out.push(char::from(byte & 0x7f)),
                _ => out.push_str(text),
            }
            match hole {
                marker::END => return,
                marker::INT => write_int(out, self.word()),
                marker::STR => out.push_str(Str::from_word(self.word()).as_str()),
                marker::PACKAGE => write_prefix(out, self.piece().0),
                _ => write_value(out, hole, Type(self.word()), self.word()),
            }
        }
    }

    fn fill(self) -> Str {
        SCRATCH.with(|scratch| {
            let mut out = scratch.take();
            out.clear();
            self.write(&mut out);
            let text = Str::new(&out);
            if out.capacity() <= SCRATCH_BYTES {
                scratch.set(out);
            }
            text
        })
    }
}

fn write_prefix(out: &mut String, package: &str) {
    if !is_root(package.as_bytes()) {
        out.push_str(package);
        out.push('.');
    }
}

fn write_value(out: &mut String, hole: u8, ty: Type, value: W) {
    if hole == marker::PLAIN {
        return write_plain(out, value, ty);
    }
    let limit = out.len() + CUT_BYTES;
    write_nested(out, value, ty);
    if hole == marker::CUT && out.len() > limit {
        out.truncate(out.floor_char_boundary(limit));
        out.push_str("...");
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_format(template: *const u8, words: *const W) -> Str {
    let whole = Reader { template, words };
    let mut rest = whole;
    if rest.piece() == ("", marker::STR) {
        let start = Str::from_word(rest.word());
        if start.as_bytes().len() >= WORTH_APPENDING {
            return start.concat(rest.fill());
        }
    }
    whole.fill()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_trap(template: *const u8, words: *const W) -> ! {
    let mut message = String::new();
    Reader { template, words }.write(&mut message);
    trap(message)
}

/// The forms that take their words as arguments.
macro_rules! with_words {
    ($format:ident, $trap:ident: $($word:ident),+) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $format(template: *const u8, $($word: W),+) -> Str {
            ss_format(template, [$($word),+].as_ptr())
        }

        #[unsafe(no_mangle)]
        pub extern "C" fn $trap(template: *const u8, $($word: W),+) -> ! {
            ss_trap(template, [$($word),+].as_ptr())
        }
    };
}

with_words!(ss_format1, ss_trap1: a);
with_words!(ss_format2, ss_trap2: a, b);
with_words!(ss_format3, ss_trap3: a, b, c);
with_words!(ss_format4, ss_trap4: a, b, c, d);
with_words!(ss_format5, ss_trap5: a, b, c, d, e);
