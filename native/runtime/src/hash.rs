//! The hash that tables use: values that the structural order holds equal hash alike.
//! A program never sees it; `x.hash` is in `traits`.

use sspur_library::abi::Kind;

use crate::compare::{Order, float_rank};
use crate::heap::Heap;
use crate::list::List;
use crate::map::Map;
use crate::text::Str;
use crate::types::Type;
use crate::value::{W, field, payload};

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

#[inline(always)]
pub fn hash(value: W, order: Order) -> u64 {
    match order {
        Order::Int => mix(SEED, value as u64),
        Order::Float => mix(SEED, float_rank(value) as u64),
        Order::Str => hash_bytes(Str::from_word(value).as_bytes()),
        Order::Other(ty) => hash_parts(value, ty),
    }
}

fn hash_all(start: W, parts: impl Iterator<Item = (W, Type)>) -> u64 {
    parts.fold(mix(MULTIPLIER, start as u64), |state, (part, ty)| {
        mix(state, hash(part, Order::of(ty)))
    })
}

fn hash_parts(value: W, ty: Type) -> u64 {
    let elements = |list: List| {
        hash_all(
            0,
            list.as_slice()
                .iter()
                .map(|&element| (element, ty.argument(0))),
        )
    };
    match ty.kind() {
        Kind::Tuple | Kind::Guess => hash_all(
            0,
            ty.arguments()
                .iter()
                .enumerate()
                .map(|(index, &ty)| (field(value, index), ty)),
        ),
        Kind::Named => {
            let (variant, words) = ty.definition().open(&value);
            hash_all(
                variant.rank,
                words
                    .iter()
                    .zip(variant.fields())
                    .map(|(&word, field)| (word, ty.field_type(field))),
            )
        }
        Kind::List => elements(List::from_word(value)),
        Kind::Heap => elements(Heap::from_word(value).items(ty.argument(0))),
        Kind::Opt => hash_all(
            0,
            payload(value)
                .map(|word| (word, ty.argument(0)))
                .into_iter(),
        ),
        Kind::Res => hash_all(
            field(value, 0),
            [(field(value, 1), ty.argument(field(value, 0) as usize))].into_iter(),
        ),
        Kind::Map | Kind::HashMap | Kind::Set | Kind::HashSet => {
            let entries = Map::from_word(value).entries(ty.argument(0));
            hash_all(
                0,
                entries
                    .iter()
                    .flat_map(|&entry| entry.into_iter().zip(ty.arguments().iter().copied())),
            )
        }
        Kind::Secret | Kind::Pii | Kind::Untrusted => hash(value, Order::of(ty.argument(0))),
        Kind::Unit => SEED,
        Kind::Function | Kind::Atomic | Kind::Chan | Kind::File => hash(value, Order::Int),
        // The remaining library types are equal exactly when they display alike.
        _ => hash_bytes(crate::display::plain(value, ty).as_bytes()),
    }
}
