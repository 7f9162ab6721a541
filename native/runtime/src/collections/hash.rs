//! The hash that tables use. Two values that are equal in the structural order have the same hash.
//! A program never sees it: `x.hash` is another function, in `control::traits`.

use crate::collections::compare::{Order, float_rank};
use crate::collections::typed::{Typed, View};
use crate::values::exact::{Big, ss_big_sign};
use crate::values::{Str, Type, W};

/// Digits of pi and of the golden ratio: any odd numbers with well-spread bits would do.
const SEED: u64 = 0x243f_6a88_85a3_08d3;
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[inline(always)]
fn mix(state: u64, word: u64) -> u64 {
    let product = u128::from(state ^ word) * u128::from(MULTIPLIER);
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn hash_bytes(bytes: &[u8]) -> u64 {
    let state = SEED.wrapping_mul(bytes.len() as u64 + 1);
    if let Some(last) = bytes.last_chunk() {
        let (words, _) = bytes[..bytes.len() - 1].as_chunks();
        let state = words
            .iter()
            .fold(state, |state, word| mix(state, u64::from_le_bytes(*word)));
        mix(state, u64::from_le_bytes(*last))
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        mix(
            state,
            u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last)),
        )
    } else {
        mix(
            state,
            bytes
                .iter()
                .fold(0, |word, &byte| word << 8 | u64::from(byte)),
        )
    }
}

impl Order {
    /// # Safety
    /// `value` has the type that this is the order of.
    #[inline(always)]
    pub unsafe fn hash(self, value: W) -> u64 {
        match self {
            Order::Int => hash_word(value),
            Order::Float => hash_word(float_rank(value)),
            // SAFETY: the value is a string.
            Order::Str => hash_bytes(unsafe { Str::from_word(value) }.as_bytes()),
            // SAFETY: the value has the type `ty`.
            Order::Other(ty) => hash_view(unsafe { Typed::new(value, ty) }),
        }
    }
}

#[inline(always)]
fn hash_word(word: W) -> u64 {
    mix(SEED, word as u64)
}

fn hash_big(number: Big) -> u64 {
    let digits = number.digits().iter();
    digits.fold(hash_word(ss_big_sign(number)), |state, &digit| {
        mix(state, digit.into())
    })
}

#[inline(always)]
fn hash_all(start: W, parts: impl IntoIterator<Item = Typed>) -> u64 {
    let mut state = mix(MULTIPLIER, start as u64);
    for part in parts {
        let is_int = part.ty() == Type::INT;
        state = mix(
            state,
            if is_int {
                hash_word(part.word())
            } else {
                hash_view(part)
            },
        );
    }
    state
}

fn hash_view(value: Typed) -> u64 {
    match value.view() {
        View::Unit => SEED,
        View::Bool(_) | View::Int(_) | View::Time(_) | View::Duration(_) | View::Opaque => {
            hash_word(value.word())
        }
        View::Float(_) => hash_word(float_rank(value.word())),
        View::Str(text) | View::Regex(text) => hash_bytes(text.as_bytes()),
        View::Big(number) => hash_big(number),
        View::Dec(number) => mix(hash_big(number.digits()), number.scale() as u64),
        View::Ratio(number) => mix(
            hash_big(number.num()).rotate_left(1),
            hash_big(number.den()),
        ),
        View::Bytes(bytes) => hash_bytes(bytes.as_slice()),
        View::Bits(bits) => bits
            .words()
            .iter()
            .fold(SEED, |state, &word| mix(state, word as u64)),
        View::Rng(rng) => mix(hash_word(rng.state), rng.gamma as u64),
        View::Wrapper(content) | View::Guess(content, _) => hash_view(content),
        View::Opt(payload) => hash_all(0, payload),
        View::Res(Ok(payload)) => hash_all(0, [payload]),
        View::Res(Err(payload)) => hash_all(1, [payload]),
        View::Tuple(tuple) => hash_all(0, tuple.parts()),
        View::Record(record) => hash_all(
            record.variant().rank(),
            record.fields().map(|(_, value)| value),
        ),
        View::Sequence(sequence) => hash_all(0, sequence.elements()),
        View::Map(entries) => hash_all(0, entries.flattened()),
    }
}
