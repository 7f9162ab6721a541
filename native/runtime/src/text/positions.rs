//! The methods of `Str` that count in characters.

use std::cell::RefCell;

use crate::memory;
use crate::values::{NONE, Str, W, opt, some};

/// How many characters lie between two marks.
const STRIDE: usize = 64;
/// For how many texts a thread keeps an index.
const INDEXES: usize = 16;
/// Closer than this to either end, a search needs no index.
const NEAR: usize = 32;

/// Where the characters are in a text that is not ASCII, as far as it has been searched.
struct Index {
    text: *const u8,
    /// The number of collections so far. After another one, `text` may be the address of other text.
    collections: usize,
    /// The character last found, and its offset.
    last: (usize, usize),
    /// The offsets of the characters `STRIDE`, `2 * STRIDE` and so on.
    marks: Vec<usize>,
}

thread_local! {
    /// The one that was used last comes first.
    static RECENT: RefCell<Vec<Index>> = const { RefCell::new(Vec::new()) };
}

impl Index {
    /// `text` starts at this index's address, but may be shorter or longer than it was last time.
    fn find(&mut self, text: &str, character: usize) -> usize {
        let (known, offset) = match self.last {
            (known, offset) if known.abs_diff(character) < NEAR && offset <= text.len() => {
                self.last
            }
            _ => {
                let count = character / STRIDE;
                while self.marks.len() < count {
                    let from = self.marks.last().copied().unwrap_or(0);
                    self.marks.push(from + offset_after(&text[from..], STRIDE));
                }
                (
                    count * STRIDE,
                    self.marks[..count].last().copied().unwrap_or(0),
                )
            }
        };
        self.last.1 = match character.checked_sub(known) {
            Some(ahead) => offset + offset_after(&text[offset..], ahead),
            None => offset_before_end(&text[..offset], known - character),
        };
        self.last.0 = character;
        self.last.1
    }
}

fn offset_before_end(text: &str, characters: usize) -> usize {
    let skipped = text.char_indices().rev().take(characters);
    skipped.last().map_or(text.len(), |(offset, _)| offset)
}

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
        if self.characters() - character < NEAR {
            return offset_before_end(text, self.characters() - character);
        }
        RECENT.with_borrow_mut(|recent| {
            let key = (text.as_ptr(), memory::collections());
            match recent
                .iter()
                .position(|it| (it.text, it.collections) == key)
            {
                Some(0) => {}
                Some(at) => recent[..=at].rotate_right(1),
                None => {
                    recent.truncate(INDEXES - 1);
                    let index = Index {
                        text: key.0,
                        collections: key.1,
                        last: (0, 0),
                        marks: Vec::new(),
                    };
                    recent.insert(0, index);
                }
            }
            recent[0].find(text, character)
        })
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
