//! `Bits`: a fixed number of flags, in a list of words so that changing one copies little.

use std::cmp::Ordering;

use crate::collections::list::{List, ss_list_set};
use crate::machine::trap::{ss_trap_memory, trap};
use crate::memory;
use crate::values::W;

/// As many words as a range may have elements.
const MOST_FLAGS: W = 64 << 26;

struct Flags {
    len: usize,
    /// Flag `i` is bit `i % 64` of word `i / 64`. The bits past the last flag are 0.
    words: List,
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bits(&'static Flags);

/// The word and the mask of a flag.
fn locate(index: W, len: usize) -> (usize, W) {
    if index as usize >= len {
        trap(format_args!(
            "bit index {index} out of range for {len} bits"
        ));
    }
    (index as usize / 64, 1 << (index % 64))
}

impl Bits {
    /// # Safety
    /// `word` is a `Bits`.
    pub unsafe fn from_word(word: W) -> Bits {
        // SAFETY: such a word points to its flags.
        Bits(unsafe { &*(word as *const Flags) })
    }

    pub fn word(self) -> W {
        std::ptr::from_ref(self.0) as W
    }

    fn of(len: usize, words: List) -> Bits {
        Bits(memory::boxed(Flags { len, words }))
    }

    /// `len` flags, which `fill` sets in words that start as 0.
    fn filled(len: usize, fill: impl FnOnce(&mut [W])) -> Bits {
        let words = List::filled(len.div_ceil(64), |words| {
            words.fill(0);
            fill(words);
            if let Some(last) = words.last_mut() {
                *last &= (u64::MAX >> (len.wrapping_neg() % 64)) as W;
            }
        });
        Bits::of(len, words)
    }

    pub fn words(self) -> &'static [W] {
        self.0.words.as_slice()
    }

    fn word_at(self, at: usize) -> W {
        *self.0.words.get(at).expect("the index has been checked")
    }

    fn changed(self, index: W, change: impl FnOnce(W, W) -> W) -> Bits {
        let (at, mask) = locate(index, self.0.len);
        let before = self.word_at(at);
        match change(before, mask) {
            after if after == before => self,
            after => Bits::of(self.0.len, ss_list_set(self.0.words, at, after)),
        }
    }

    fn combined(self, other: Bits, combine: impl Fn(W, W) -> W) -> Bits {
        let (len, others) = (self.0.len, other.0.len);
        if len != others {
            trap(format_args!("bit sets differ in size ({len} and {others})"));
        }
        Bits::filled(len, |words| {
            for (word, (&a, &b)) in words.iter_mut().zip(self.words().iter().zip(other.words())) {
                *word = combine(a, b);
            }
        })
    }

    /// The positions of the flags that are set.
    pub fn items(self) -> impl Iterator<Item = W> {
        self.words()
            .iter()
            .zip((0..).step_by(64))
            .flat_map(|(&word, first): (_, W)| {
                let mut left = word;
                std::iter::from_fn(move || {
                    let lowest = (left != 0).then_some(left.trailing_zeros())?;
                    left &= left.wrapping_sub(1);
                    Some(first + W::from(lowest))
                })
            })
    }

    /// By size, and then as the numbers that the flags spell.
    pub fn compare(self, other: Bits) -> Ordering {
        let [a, b] = [self, other].map(|bits| bits.words().iter().rev().map(|&word| word as u64));
        self.0.len.cmp(&other.0.len).then_with(|| a.cmp(b))
    }

    /// A `0` or `1` for each flag, the last first.
    pub fn digits(self) -> String {
        let words = self.words();
        let digit = |index: usize| char::from(b'0' + (words[index / 64] >> (index % 64) & 1) as u8);
        (0..self.0.len).rev().map(digit).collect()
    }

    pub fn from_digits(digits: &str) -> Option<Bits> {
        digits
            .bytes()
            .all(|digit| matches!(digit, b'0' | b'1'))
            .then(|| {
                Bits::filled(digits.len(), |words| {
                    for (index, digit) in digits.bytes().rev().enumerate() {
                        words[index / 64] |= W::from(digit - b'0') << (index % 64);
                    }
                })
            })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits(len: W) -> Bits {
    ss_list_to_bits(List::empty(), len)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_to_bits(positions: List, len: W) -> Bits {
    if len < 0 {
        trap("bits size must be >= 0");
    } else if len > MOST_FLAGS {
        ss_trap_memory();
    }
    Bits::filled(len as usize, |words| {
        for (at, mask) in positions.walk().map(|index| locate(index, len as usize)) {
            words[at] |= mask;
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_has(bits: Bits, index: W) -> W {
    let (at, mask) = locate(index, bits.0.len);
    (bits.word_at(at) & mask != 0).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_set(bits: Bits, index: W) -> Bits {
    bits.changed(index, |word, mask| word | mask)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_clear(bits: Bits, index: W) -> Bits {
    bits.changed(index, |word, mask| word & !mask)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_flip(bits: Bits, index: W) -> Bits {
    bits.changed(index, |word, mask| word ^ mask)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_union(a: Bits, b: Bits) -> Bits {
    a.combined(b, |a, b| a | b)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_inter(a: Bits, b: Bits) -> Bits {
    a.combined(b, |a, b| a & b)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_diff(a: Bits, b: Bits) -> Bits {
    a.combined(b, |a, b| a & !b)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_xor(a: Bits, b: Bits) -> Bits {
    a.combined(b, |a, b| a ^ b)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_flip_all(bits: Bits) -> Bits {
    bits.combined(bits, |word, _| !word)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_len(bits: Bits) -> usize {
    bits.0.len
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_count(bits: Bits) -> usize {
    bits.words()
        .iter()
        .map(|word| word.count_ones() as usize)
        .sum()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_bits_items(bits: Bits) -> List {
    List::exactly(ss_bits_count(bits), bits.items())
}
