//! The updates of a list that are made in place while nothing else can see it.

use super::buffer::End;
use super::{List, ss_list_at, ss_list_concat, ss_list_push};
use crate::machine::copies;
use crate::values::{Ownership, W, object, opt};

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
    #[inline]
    unsafe fn slice_owned(self, from: usize, to: usize, ownership: &mut Ownership) -> List {
        // A list that loses most of its elements at once lets go of their memory.
        if ownership.is_exclusive() && self.len() <= 4 * (to - from) + 16 {
            // SAFETY: nothing else sees the list, and the bounds are inside it.
            unsafe { self.narrow_exclusive(from, to) };
            return self;
        }
        ownership.share();
        self.slice(from, to)
    }
}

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

/// `grid[i][j] := cell`.
///
/// # Safety
/// `grid` is a list of lists, `ownership` is its state word, and both indexes are in range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_grid_set_owned(
    grid: List,
    i: usize,
    j: usize,
    cell: W,
    ownership: &mut Ownership,
) -> List {
    // SAFETY: the elements are lists. A grid whose rows have states is flat, and nothing else sees it.
    unsafe {
        let row = List::from_word(ss_list_at(grid, i));
        let Some(of_row) = ownership.row(i, grid.len()) else {
            return ss_list_set_owned(grid, i, row.set(j, cell).word(), ownership);
        };
        let row = ss_list_set_owned(row, j, cell, of_row);
        grid.data().add(i).write(row.word());
    }
    grid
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
    fn shared(list: List, element: W, ownership: &mut Ownership) -> List {
        match list.claim(ownership, PUSH_COST, list.len().max(4)) {
            // SAFETY: `claim` gives a new copy.
            Some(own) => unsafe { own.push_exclusive(element) },
            None => ss_list_push(list, element),
        }
    }
    if ownership.is_exclusive() {
        // SAFETY: the state word says that nothing else sees the list.
        unsafe { list.push_exclusive(element) }
    } else {
        shared(list, element, ownership)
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
    opt(list.get(0).copied().map(|first| {
        // SAFETY: the contract is the same.
        let rest = unsafe { list.slice_owned(1, list.len(), ownership) };
        object([first, rest.word()])
    }))
}

/// # Safety
/// `ownership` is the state word of `list`. It becomes that of the rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_pop_back_owned(list: List, ownership: &mut Ownership) -> W {
    let kept = list.len().wrapping_sub(1);
    opt(list.get(kept).copied().map(|last| {
        // SAFETY: the contract is the same.
        let rest = unsafe { list.slice_owned(0, kept, ownership) };
        object([last, rest.word()])
    }))
}
