//! The updates of a list that are made in place while nothing else can see it.

use super::buffer::End;
use super::{List, ss_list_concat, ss_list_push};
use crate::machine::copies;
use crate::values::{ElementStates, NONE, Ownership, W, some_pair};

/// What one persistent change costs, counted in elements that could be copied in the same time. A
/// variable gets its own copy of a list once `changes > len / cost`.
const PUSH_COST: usize = 16;
const SET_COST: usize = 128;
/// `+` pushes the elements of a list of up to this length one by one.
const MOST_PUSHED: usize = 16;

impl List {
    /// Counts a write to a variable's shared list. Once `writes > len / cost`, it makes the variable
    /// exclusive and gives it a copy with `room` spare slots.
    fn claim(self, ownership: &mut Ownership, cost: usize, room: usize) -> Option<List> {
        let is_paid_for = ownership.count_write(self.len() / cost);
        is_paid_for.then(|| {
            ownership.set_exclusive(true);
            copies::note_copy(self.len());
            self.copy_with_room(End::Back, room)
        })
    }

    /// The elements at `from..to`, where `from <= to <= len`.
    ///
    /// # Safety
    /// `ownership` is this list's state word.
    #[inline(always)]
    unsafe fn slice_owned(self, from: usize, to: usize, ownership: &mut Ownership) -> List {
        // A list that loses most of its elements at once lets go of their memory.
        if ownership.is_exclusive() && self.len() <= 4 * (to - from) + 16 {
            if let Some(mut states) = ownership.elements() {
                states.of(to..self.len()).fill(0);
                ownership.set_elements(states.starting_at(from));
            }
            // SAFETY: nothing else sees the list, and the bounds are inside it.
            unsafe { self.narrow_exclusive(from, to) };
            return self;
        }
        ownership.share();
        self.slice(from, to)
    }
}

/// The caller sets any states of the new element.
///
/// # Safety
/// `ownership` is the state word of the variable that holds `list`, and `index` is in range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_set_owned(
    list: List,
    index: usize,
    element: W,
    ownership: &mut Ownership,
) -> List {
    let own = if ownership.is_exclusive() {
        Some(list)
    } else {
        list.claim(ownership, SET_COST, 0)
    };
    let Some(own) = own else {
        return list.set(index, element);
    };
    // SAFETY: an exclusive list is flat, nothing else sees it, and the index is in range.
    unsafe { own.data().add(index).write(element) };
    own
}

/// Gives the state of `list`, once word `word` of its elements' states is `inner`. It stays without
/// such states if it is shared, or until they are paid for.
///
/// # Safety
/// `state` is that of `list`, each element has `stride` parts, and `inner` is the state of that part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_note_state(
    list: List,
    state: W,
    stride: usize,
    word: usize,
    inner: W,
) -> W {
    let mut ownership = Ownership::from(state);
    if inner != 0 {
        ownership.count_inner_write(list.len(), stride);
    }
    if let Some(mut states) = ownership.elements() {
        states.words()[word] = inner;
    }
    ownership.into()
}

/// # Safety
/// `ownership` is the state word of the variable that holds `list`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_push_owned(
    list: List,
    element: W,
    ownership: &mut Ownership,
) -> List {
    #[inline(never)]
    fn slowly(list: List, element: W, ownership: &mut Ownership) -> List {
        if let Some(mut states) = ownership.elements() {
            let len = list.len();
            if len == states.slots() {
                let mut larger = ElementStates::new(2 * len + 1, states.stride());
                larger.of(0..len).copy_from_slice(states.words());
                ownership.set_elements(larger);
            }
            // SAFETY: only the elements of an exclusive list have states.
            return unsafe { list.push_exclusive(element) };
        }
        match list.claim(ownership, PUSH_COST, list.len().max(4)) {
            // SAFETY: `claim` gives a new copy.
            Some(own) => unsafe { own.push_exclusive(element) },
            None => ss_list_push(list, element),
        }
    }
    if ownership.is_plainly_exclusive() {
        // SAFETY: the state word says that nothing else sees the list.
        unsafe { list.push_exclusive(element) }
    } else {
        slowly(list, element, ownership)
    }
}

/// # Safety
/// `ownership` is the state word of `a`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_concat_owned(a: List, b: List, ownership: &mut Ownership) -> List {
    if b.len() > MOST_PUSHED {
        ownership.set_exclusive(false);
        return ss_list_concat(a, b);
    }
    b.as_slice().iter().fold(a, |list, &element| {
        // SAFETY: the state word follows the list.
        unsafe { ss_list_push_owned(list, element, ownership) }
    })
}

/// # Safety
/// `ownership` is the state word of `list`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_take_owned(
    list: List,
    count: W,
    ownership: &mut Ownership,
) -> List {
    let count = (count.max(0) as usize).min(list.len());
    // SAFETY: the contract is the same.
    unsafe { list.slice_owned(0, count, ownership) }
}

/// # Safety
/// `ownership` is the state word of `list`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_drop_owned(
    list: List,
    count: W,
    ownership: &mut Ownership,
) -> List {
    let count = (count.max(0) as usize).min(list.len());
    // SAFETY: the contract is the same.
    unsafe { list.slice_owned(count, list.len(), ownership) }
}

/// # Safety
/// `ownership` is the state word of `list`. It becomes that of the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_pop_front_owned(list: List, ownership: &mut Ownership) -> W {
    list.get(0).copied().map_or(NONE, |first| {
        // SAFETY: the contract is the same.
        let rest = unsafe { list.slice_owned(1, list.len(), ownership) };
        some_pair(first, rest.word())
    })
}

/// # Safety
/// `ownership` is the state word of `list`. It becomes that of the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_pop_back_owned(list: List, ownership: &mut Ownership) -> W {
    let kept = list.len().wrapping_sub(1);
    list.get(kept).copied().map_or(NONE, |last| {
        // SAFETY: the contract is the same.
        let rest = unsafe { list.slice_owned(0, kept, ownership) };
        some_pair(last, rest.word())
    })
}
