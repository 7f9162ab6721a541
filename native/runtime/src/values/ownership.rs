//! State words, which say whether anything else can see a collection or those in its elements.

use std::ops::Range;

use sspur_library::abi::state::{EXCLUSIVE, MOST_PLAIN};

use crate::memory;
use crate::values::W;

/// How many states can be made in the time of one update that is not in place.
const STATES_PER_WRITE: usize = 64;

/// The state word that generated code keeps beside a collection that it updates in place, as
/// `abi::state` describes it. Generated code zeroes it whenever something else may see the value.
#[derive(Default)]
#[repr(transparent)]
pub struct Ownership(W);

impl Ownership {
    /// Whether nothing else can see the value.
    #[inline]
    pub fn is_exclusive(&self) -> bool {
        self.0 >= EXCLUSIVE
    }

    /// Whether it is exclusive and its elements have no states, which an update would have to keep right.
    #[inline]
    pub fn is_plainly_exclusive(&self) -> bool {
        (EXCLUSIVE..=MOST_PLAIN).contains(&self.0)
    }

    pub fn set_exclusive(&mut self, exclusive: bool) {
        self.0 = if exclusive { EXCLUSIVE } else { 0 };
    }

    /// Notes that the value is shared, and keeps any count of writes.
    pub fn share(&mut self) {
        self.0 = self.0.min(0);
    }

    /// Counts a write to a shared value, and says whether the count has passed `enough`: the number
    /// of writes that cost as much as a private copy.
    pub fn count_write(&mut self, enough: usize) -> bool {
        self.0 = self.0.min(0) - 1;
        -self.0 as usize > enough
    }

    #[inline]
    pub fn elements(&self) -> Option<ElementStates> {
        (self.0 > MOST_PLAIN).then_some(ElementStates(self.0 as *mut W))
    }

    /// Notes that the value is exclusive, and that its elements have these states.
    pub fn set_elements(&mut self, states: ElementStates) {
        // An address so low would be taken for a count. Doing without the states is only slower.
        let address = states.0 as W;
        self.0 = if address > MOST_PLAIN {
            address
        } else {
            EXCLUSIVE
        };
    }

    /// Counts a write to one of an exclusive collection's `slots` elements that found no states.
    /// Once such writes have paid for it, the elements get states.
    pub fn count_inner_write(&mut self, slots: usize, stride: usize) {
        if !self.is_plainly_exclusive() {
            return;
        }
        if self.0 as usize > slots * stride / STATES_PER_WRITE || self.0 == MOST_PLAIN {
            self.set_elements(ElementStates::new(slots, stride));
        } else {
            self.0 += 1;
        }
    }
}

/// `stride` state words for each slot of a list or of a map's table, all 0 where a slot is unused.
/// The two words before the first are the number of slots and the stride.
#[derive(Clone, Copy)]
pub struct ElementStates(*mut W);

impl ElementStates {
    pub fn new(slots: usize, stride: usize) -> ElementStates {
        // With one word to spare, the address of no states at all still keeps the object alive.
        let words = memory::alloc_zeroed(2 + slots * stride + 1);
        // SAFETY: the object is new, and has room for the two words and the states.
        unsafe { ElementStates::at(words.as_mut_ptr().add(2), slots, stride) }
    }

    /// # Safety
    /// The states at `first`, and the two words before them, are part of an object that is ours.
    unsafe fn at(first: *mut W, slots: usize, stride: usize) -> ElementStates {
        // SAFETY: the caller vouches for the two words.
        unsafe { first.cast::<[usize; 2]>().sub(1).write([slots, stride]) };
        ElementStates(first)
    }

    #[inline]
    pub fn slots(self) -> usize {
        // SAFETY: `at` wrote the word.
        unsafe { self.0.sub(2).read() as usize }
    }

    #[inline]
    pub fn stride(self) -> usize {
        // SAFETY: `at` wrote the word.
        unsafe { self.0.sub(1).read() as usize }
    }

    #[inline]
    pub fn words(&mut self) -> &mut [W] {
        // SAFETY: there are that many, and only the collection's owner has their address.
        unsafe { std::slice::from_raw_parts_mut(self.0, self.slots() * self.stride()) }
    }

    #[inline]
    pub fn of(&mut self, slots: Range<usize>) -> &mut [W] {
        let stride = self.stride();
        &mut self.words()[slots.start * stride..slots.end * stride]
    }

    /// The states of the slots from `first` on, which take the place of these.
    pub fn starting_at(mut self, first: usize) -> ElementStates {
        let (slots, stride) = (self.slots(), self.stride());
        // SAFETY: the words before those states are those of dropped slots, or the old two.
        unsafe { ElementStates::at(self.of(first..slots).as_mut_ptr(), slots - first, stride) }
    }
}

impl From<W> for Ownership {
    fn from(state: W) -> Ownership {
        Ownership(state)
    }
}

impl From<Ownership> for W {
    fn from(ownership: Ownership) -> W {
        ownership.0
    }
}
