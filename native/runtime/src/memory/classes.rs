//! The size classes: the sizes in which small objects come.

use sspur_library::abi::layout::{EXACT_WORDS, SIZE_CLASSES};

/// A larger object takes whole blocks, so a smaller block wastes less of the last one.
pub const BLOCK_BYTES: usize = 8 << 10;

/// How many runs a thread has: one per size with pointers, and one per size without.
pub const RUNS: usize = 2 * SIZE_CLASSES;

/// Every size up to `EXACT_WORDS`, and then those that leave little of a block unused.
#[rustfmt::skip]
const WORDS: [u16; SIZE_CLASSES] = [
    0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 18, 20, 24,
    28, 32, 36, 40, 48, 56, 64, 73, 78, 85, 93, 102, 113, 128, 146, 170, 204, 256, 341, 512,
];

// `machine.c` finds the run of such an object by its number of words.
const _: () = assert!(WORDS[EXACT_WORDS] as usize == EXACT_WORDS);

/// How a block is divided into objects of one size.
#[derive(Clone, Copy)]
pub struct Division {
    object_bytes: u16,
    objects: u16,
    /// ceil(2^32 / `object_bytes`), to divide by multiplying.
    reciprocal: u32,
}

static DIVISIONS: [Division; SIZE_CLASSES] = {
    let (mut divisions, mut size) = ([Division::NONE; SIZE_CLASSES], 1);
    while size < SIZE_CLASSES {
        divisions[size] = Division::by(8 * WORDS[size]);
        size += 1;
    }
    divisions
};

impl Division {
    /// That of a block with no small objects.
    pub const NONE: Division = Division {
        object_bytes: 0,
        objects: 0,
        reciprocal: 0,
    };

    const fn by(object_bytes: u16) -> Division {
        Division {
            object_bytes,
            objects: BLOCK_BYTES as u16 / object_bytes,
            reciprocal: (1u64 << 32).div_ceil(object_bytes as u64) as u32,
        }
    }

    #[inline]
    pub fn object_bytes(self) -> usize {
        self.object_bytes.into()
    }

    #[inline]
    pub fn objects(self) -> usize {
        self.objects.into()
    }

    /// The number of the object that holds the byte at `offset` in the block.
    #[inline]
    pub fn object_at(self, offset: usize) -> usize {
        (offset * self.reciprocal as usize) >> 32
    }
}

/// A size of object, and whether it is a leaf: an object that holds no pointers.
#[derive(Clone, Copy)]
pub struct Class(u8);

impl Class {
    /// The smallest class that fits, or `None` for a large object.
    pub fn of(words: usize, leaf: bool) -> Option<Class> {
        let size = WORDS.partition_point(|&fits| usize::from(fits) < words.max(1));
        (size < SIZE_CLASSES).then(|| Class((size + if leaf { SIZE_CLASSES } else { 0 }) as u8))
    }

    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    pub fn division(self) -> Division {
        DIVISIONS[self.index() % SIZE_CLASSES]
    }

    pub fn is_leaf(self) -> bool {
        self.index() >= SIZE_CLASSES
    }
}
