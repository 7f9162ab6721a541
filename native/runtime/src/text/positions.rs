//! The methods of `Str` that count in characters.

use std::cell::Cell;

use crate::memory;
use crate::values::{NONE, Str, W, opt, some};

/// A place in a text.
#[derive(Clone, Copy)]
struct Cursor {
    text: *const u8,
    /// The number of collections so far. After another one, `text` may be the address of other text.
    collections: usize,
    character: usize,
    byte: usize,
}

thread_local! {
    /// The last place found, so that walking a text that is not ASCII by position takes linear time.
    static CURSOR: Cell<Cursor> =
        const { Cell::new(Cursor { text: std::ptr::null(), collections: 0, character: 0, byte: 0 }) };
}

/// Closer than this to the start, a search neither needs the cursor nor moves it.
const NEAR: usize = 32;

fn offset_after(text: &str, characters: usize) -> usize {
    text.char_indices()
        .nth(characters)
        .map_or(text.len(), |(offset, _)| offset)
}

impl Str {
    /// The offset of a character, which is at most the number of characters.
    #[inline]
    fn offset_of(self, character: usize) -> usize {
        if self.characters() == self.as_bytes().len() {
            character
        } else {
            self.search_for(character)
        }
    }

    fn search_for(self, character: usize) -> usize {
        let text = self.as_str();
        if character < NEAR {
            return offset_after(text, character);
        }
        let (last, collections) = (CURSOR.get(), memory::collections());
        let usable = last.text == text.as_ptr()
            && last.collections == collections
            && last.byte <= text.len();
        let (known, offset) =
            match usable && last.character.abs_diff(character) < self.characters() - character {
                true => (last.character, last.byte),
                false if character > self.characters() / 2 => (self.characters(), text.len()),
                false => (0, 0),
            };
        let byte = match character.checked_sub(known) {
            Some(ahead) => offset + offset_after(&text[offset..], ahead),
            None => text[..offset]
                .char_indices()
                .nth_back(known - character - 1)
                .map_or(0, |(byte, _)| byte),
        };
        CURSOR.set(Cursor {
            text: text.as_ptr(),
            collections,
            character,
            byte,
        });
        byte
    }

    fn clamped(self, count: W) -> usize {
        self.characters().min(count.max(0) as usize)
    }
}

pub fn character(character: char) -> W {
    Str::new(character.encode_utf8(&mut [0; 4])).word()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_len(text: Str) -> W {
    text.characters() as W
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_get(text: Str, index: W) -> W {
    if index as usize >= text.characters() {
        return NONE;
    }
    opt(text.as_str()[text.offset_of(index as usize)..]
        .chars()
        .next()
        .map(character))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_first(text: Str) -> W {
    opt(text.as_str().chars().next().map(character))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_last(text: Str) -> W {
    opt(text.as_str().chars().next_back().map(character))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_take(text: Str, count: W) -> Str {
    let count = text.clamped(count);
    text.counted_part(&text.as_str()[..text.offset_of(count)], count as W)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_drop(text: Str, count: W) -> Str {
    let count = text.clamped(count);
    text.counted_part(
        &text.as_str()[text.offset_of(count)..],
        (text.characters() - count) as W,
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_index_of(text: Str, wanted: Str) -> W {
    super::methods::find(text.as_str(), wanted.as_str()).map_or(NONE, |offset| {
        some(text.as_str()[..offset].chars().count() as W)
    })
}
