//! The random draws that take a list.

use super::List;
use crate::values::random::Generator;
use crate::values::{Rng, W, opt};

#[unsafe(no_mangle)]
pub extern "C" fn ss_rand_weighted(seed: W, weights: List) -> W {
    Generator::draw_from_seed(seed, |generator| generator.weighted(weights.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_rng_weighted(rng: &Rng, weights: List) -> W {
    Generator::draw_from_rng(rng, |generator| generator.weighted(weights.as_slice()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_shuffle(list: List, seed: W) -> List {
    let mut generator = Generator::seeded(seed);
    List::changed_copy(list.as_slice(), |elements| {
        for last in (1..elements.len()).rev() {
            elements.swap(last, generator.int(0, last as W + 1) as usize);
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_choice(list: List, seed: W) -> W {
    let index = Generator::seeded(seed).int(0, list.len().max(1) as W);
    opt(list.get(index as usize).copied())
}
