//! The collector.

use super::for_seeds;
use crate::memory::{alloc, alloc_bytes, collections};
use crate::values::{W, field, fields, object};

/// A chain of objects of every size, each reached only through a pointer to its last word.
fn chain(sizes: &[usize]) -> W {
    sizes.iter().fold(0, |previous, &words| {
        let link = alloc(words);
        link.fill(words as W);
        object([link.as_ptr() as W + 8 * (words as W - 1), previous])
    })
}

#[test]
fn what_an_interior_pointer_reaches_survives_collections_by_any_thread() {
    let check = || {
        for_seeds(3, |rng| unsafe {
            let sizes: Vec<usize> = (0..300)
                .map(|_| 1 + (rng.usize(..9000) >> rng.u8(..12)))
                .collect();
            let (mut link, first) = (chain(&sizes), collections());
            while collections() < first + 3 {
                let bytes = sizes[rng.usize(..sizes.len())] * 8;
                alloc_bytes(bytes).write_bytes(0xff, bytes);
                alloc(bytes / 8).fill(-1);
            }
            for &words in sizes.iter().rev() {
                let start = field(link, 0) - 8 * (words as W - 1);
                assert!(
                    fields(start, 0, words)
                        .iter()
                        .all(|&word| word == words as W)
                );
                link = field(link, 1);
            }
        });
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(check))));
}
