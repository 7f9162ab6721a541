//! `List`: a persistent sequence that is a plain array wherever it can be.
//!
//! Slices share their elements. A list that reaches an end of its buffer grows there in place. Any
//! other change to a long list goes into a trie laid over the array, in logarithmic time.

mod buffer;
mod methods;
mod search;
mod trie;

use std::sync::atomic::{AtomicPtr, Ordering};

pub use buffer::Builder;
pub use methods::*;

use crate::memory;
use crate::value::{Ownership, W, fields};
use buffer::{Buffer, End};
use trie::Trie;

/// Up to this length, copying a list is no slower than changing a trie.
const SHORT: usize = 64;
/// What a persistent change costs, in elements that could be copied instead. A variable gets a copy
/// of its own once its changes have cost as much as that would.
const PUSH_COST: usize = 16;
const SET_COST: usize = 128;

#[repr(C)]
struct Header {
    len: usize,
    /// The elements. Null for a trie, until something asks for them all.
    data: AtomicPtr<W>,
    /// `FIXED`, `TRIE`, or the address of the `Buffer` that the elements lie in.
    form: usize,
}

const FIXED: usize = 0;
const TRIE: usize = 1;

static EMPTY: Header = Header {
    len: 0,
    data: AtomicPtr::new(std::ptr::dangling_mut()),
    form: FIXED,
};

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct List(*const Header);

impl List {
    #[inline]
    pub fn from_word(word: W) -> List {
        List(word as *const Header)
    }

    #[inline]
    pub fn word(self) -> W {
        self.0 as W
    }

    pub fn empty() -> List {
        List(&EMPTY)
    }

    #[inline]
    fn flat(len: usize, data: *mut W, form: usize) -> List {
        List(memory::boxed(Header {
            len,
            data: AtomicPtr::new(data),
            form,
        }))
    }

    /// A new list, in one object with its header, and its elements for the caller to fill.
    #[inline]
    pub fn unfilled(len: usize) -> (List, &'static mut [W]) {
        // With one word to spare, a loop's pointer past the end still keeps the list alive.
        let header = memory::alloc(len.saturating_add(4)).cast::<Header>();
        // SAFETY: the object has room for the header, the elements and the spare word.
        unsafe {
            let data = header.add(1).cast::<W>();
            header.write(Header {
                len,
                data: AtomicPtr::new(data),
                form: FIXED,
            });
            data.add(len).write(0);
            (List(header), std::slice::from_raw_parts_mut(data, len))
        }
    }

    /// The first `len` of `elements`, of which there are that many.
    #[inline]
    pub fn exactly(len: usize, elements: impl IntoIterator<Item = W>) -> List {
        let (list, slots) = List::unfilled(len);
        slots
            .iter_mut()
            .zip(elements)
            .for_each(|(slot, element)| *slot = element);
        list
    }

    /// A copy of `elements`, after `change`.
    #[inline]
    pub fn changed_copy(elements: &[W], change: impl FnOnce(&mut [W])) -> List {
        let (list, slots) = List::unfilled(elements.len());
        slots.copy_from_slice(elements);
        change(slots);
        list
    }

    pub fn from_slice(elements: &[W]) -> List {
        List::changed_copy(elements, |_| ())
    }

    #[inline]
    fn header(self) -> &'static Header {
        // SAFETY: a list points to its header.
        unsafe { &*self.0 }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.header().len
    }

    #[inline]
    fn data(self) -> *mut W {
        self.header().data.load(Ordering::Acquire)
    }

    #[inline]
    fn trie(self) -> Option<&'static Trie> {
        // SAFETY: a header of this form is the start of a `Trie`.
        (self.header().form == TRIE).then(|| unsafe { &*self.0.cast() })
    }

    #[inline]
    fn buffer(self) -> Option<&'static Buffer> {
        // SAFETY: any other form is the address of a buffer.
        (self.header().form > TRIE).then(|| unsafe { &*(self.header().form as *const Buffer) })
    }

    /// All the elements. The first call on a trie takes linear time.
    #[inline]
    pub fn as_slice(self) -> &'static [W] {
        if self.data().is_null() {
            self.flatten();
        }
        fields(self.data() as W, 0, self.len())
    }

    #[cold]
    fn flatten(self) {
        if self.trie().is_some() {
            let (_, slots) = List::unfilled(self.len());
            self.copy_to(slots);
            self.header()
                .data
                .store(slots.as_mut_ptr(), Ordering::Release);
        }
    }

    fn copy_to(self, slots: &mut [W]) {
        match self.trie() {
            Some(trie) if self.data().is_null() => trie.copy_to(slots),
            _ => slots.copy_from_slice(self.as_slice()),
        }
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<&'static W> {
        match self.trie() {
            Some(trie) if self.data().is_null() => {
                (index < self.len()).then(|| trie.element(index))
            }
            _ => self.as_slice().get(index),
        }
    }

    /// The elements at `from..to`, with both bounds clamped to the list.
    pub fn slice(self, from: usize, to: usize) -> List {
        let len = to.min(self.len()).saturating_sub(from);
        if len == self.len() {
            self
        } else if len == 0 {
            List::empty()
        } else if len <= 16 && self.len() > 256 {
            // A small piece is copied, so that it does not keep a much larger list alive.
            List::exactly(len, (from..).map_while(|index| self.get(index).copied()))
        } else if let Some(trie) = self.trie() {
            trie.slice(from, len)
        } else {
            List::flat(len, self.data().wrapping_add(from), self.header().form)
        }
    }

    fn set(self, index: usize, element: W) -> List {
        if self.len() > SHORT {
            return Trie::over(self).set(index as isize, element);
        }
        let (list, slots) = List::unfilled(self.len());
        self.copy_to(slots);
        slots[index] = element;
        list
    }

    /// The list with `added` at one end.
    #[inline]
    fn extend(self, end: End, added: &[W]) -> List {
        self.extend_in_place(end, added)
            .unwrap_or_else(|| self.extend_elsewhere(end, added))
    }

    fn extend_elsewhere(self, end: End, added: &[W]) -> List {
        // Copying is paid for if the list has merely outgrown its buffer, or never had one.
        let is_blocked = self.trie().is_some() || self.buffer().is_some() && !self.reaches(end);
        if is_blocked && self.len() > SHORT * added.len() {
            return match end {
                End::Back => added.iter().fold(self, |list, &it| {
                    Trie::over(list).set(list.len() as isize, it)
                }),
                End::Front => added
                    .iter()
                    .rfold(self, |list, &it| Trie::over(list).set(-1, it)),
            };
        }
        // The first `+` leaves little room, since most results are never added to.
        let is_growing = !is_blocked && (self.buffer().is_some() || added.len() == 1);
        let room = added.len() + if is_growing { self.len().max(3) } else { 2 };
        self.copy_with_room(end, room)
            .extend_in_place(end, added)
            .expect("the copy has room")
    }

    /// Counts a write to a variable's list, and gives it a copy of its own once that is paid for.
    fn claim(self, ownership: &mut Ownership, cost: usize, room: usize) -> Option<List> {
        let is_paid_for = ownership.count_write(self.len() / cost);
        is_paid_for.then(|| {
            ownership.set_exclusive(true);
            self.copy_with_room(End::Back, room)
        })
    }
}

impl FromIterator<W> for List {
    fn from_iter<I: IntoIterator<Item = W>>(elements: I) -> List {
        let mut list = Builder::new();
        elements.into_iter().for_each(|element| list.push(element));
        list.finish()
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_new(len: usize) -> List {
    List::unfilled(len).0
}

/// Cuts a list that `ss_list_new` has just made to the elements that were filled.
#[unsafe(no_mangle)]
pub extern "C" fn ss_list_trim(list: List, len: usize) -> List {
    if len < list.len() / 2 {
        return List::from_slice(&list.as_slice()[..len]);
    }
    // SAFETY: nothing else has seen the list.
    unsafe { (*list.0.cast_mut()).len = len };
    list
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_of(len: usize, elements: *const W) -> List {
    List::exactly(len, fields(elements as W, 0, len).iter().copied())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_at(list: List, index: usize) -> W {
    *list.get(index).expect("generated code checks the index")
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_data(list: List) -> *const W {
    list.as_slice().as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_set(list: List, index: usize, element: W) -> List {
    list.set(index, element)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_set_owned(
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
    // SAFETY: the elements are flat and the variable's alone, and generated code checks the index.
    unsafe { own.data().add(index).write(element) };
    own
}

/// `grid[i][j] := cell`. While the outer list is the variable's alone, `rows` has a state for each row.
#[unsafe(no_mangle)]
pub extern "C" fn ss_grid_set_owned(
    grid: List,
    i: usize,
    j: usize,
    cell: W,
    ownership: &mut Ownership,
    rows: &mut *mut Ownership,
) -> List {
    let row = List::from_word(ss_list_at(grid, i));
    if ownership.is_exclusive() {
        // SAFETY: the call that made the outer list exclusive made a state for each of its rows.
        let row = ss_list_set_owned(row, j, cell, unsafe { &mut *rows.add(i) });
        return ss_list_set_owned(grid, i, row.word(), ownership);
    }
    let grid = ss_list_set_owned(grid, i, row.set(j, cell).word(), ownership);
    if ownership.is_exclusive() {
        *rows = memory::alloc_zeroed(grid.len()).cast();
    }
    grid
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_push(list: List, element: W) -> List {
    list.extend(End::Back, &[element])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_push_owned(list: List, element: W, ownership: &mut Ownership) -> List {
    #[inline(never)]
    fn shared(list: List, element: W, ownership: &mut Ownership) -> List {
        match list.claim(ownership, PUSH_COST, list.len().max(4)) {
            Some(own) => own.push_exclusive(element),
            None => ss_list_push(list, element),
        }
    }
    if ownership.is_exclusive() {
        list.push_exclusive(element)
    } else {
        shared(list, element, ownership)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_push_front(list: List, element: W) -> List {
    list.extend(End::Front, &[element])
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_concat(a: List, b: List) -> List {
    match (a.len(), b.len()) {
        (_, 0) => a,
        (0, _) => b,
        (first, second) if first >= second => a.extend(End::Back, b.as_slice()),
        _ => b.extend(End::Front, a.as_slice()),
    }
}
