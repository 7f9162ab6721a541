//! The sizes in which small objects come.

/// Up to this many words, each size is a class. `machine.c` has the same number.
pub const EXACT_WORDS: usize = 16;
/// How many classes there are of each sort. `machine.c` has the same number.
const CLASSES: usize = 40;
/// How many runs a thread has: one per class with pointers, and one per class without.
pub const RUNS: usize = 2 * CLASSES;

/// The larger sizes are those that leave little of a block unused.
#[rustfmt::skip]
const WORDS: [u16; CLASSES] = [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 20, 24,
    28, 32, 40, 48, 56, 64, 73, 85, 102, 128, 146, 170, 204, 256, 292, 341, 409, 512, 682, 1024,
];

/// A size of object, with or without pointers.
#[derive(Clone, Copy)]
pub struct Class(u8);

impl Class {
    /// The smallest class that fits, unless the object is a large one.
    pub fn of(words: usize, leaf: bool) -> Option<Class> {
        let size = WORDS.partition_point(|&fits| usize::from(fits) < words.max(1));
        (size < CLASSES).then(|| Class((size + if leaf { CLASSES } else { 0 }) as u8))
    }

    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    pub fn bytes(self) -> usize {
        8 * usize::from(WORDS[self.index() % CLASSES])
    }

    /// Whether its objects hold no pointers.
    pub fn is_leaf(self) -> bool {
        self.index() >= CLASSES
    }
}
