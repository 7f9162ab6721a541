//! `List`: a persistent sequence that is a plain array wherever it can be.
//!
//! Slices share their elements. A list that reaches an end of its buffer grows there in place. Any
//! other change to a long list goes into a trie laid over the array, in logarithmic time.

mod buffer;
pub mod bytes;
mod methods;
mod owned;
mod random;
mod search;
mod trie;

use std::convert::Infallible;
use std::sync::atomic::{AtomicPtr, Ordering};

pub use buffer::Builder;
use sspur_library::abi::layout;
pub use {methods::*, owned::*, random::*, search::*};

use crate::machine::copies;
use crate::memory;
use crate::values::{W, fields};
use buffer::{Buffer, End};
use trie::Trie;

/// Up to this length, copying a list is no slower than changing a trie.
const SHORT: usize = 64;

#[repr(C)]
struct Header {
    len: usize,
    /// The elements. Null for a trie, until something asks for them all.
    data: AtomicPtr<W>,
    /// `FIXED`, `TRIE`, or the address of the `Buffer` that the elements lie in.
    form: usize,
}

assert_layout!(Header is layout::List { len, data, form });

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
    /// # Safety
    /// `word` is a `List`.
    #[inline]
    pub unsafe fn from_word(word: W) -> List {
        List(word as *const Header)
    }

    #[inline]
    pub fn word(self) -> W {
        self.0 as W
    }

    pub fn empty() -> List {
        List(&EMPTY)
    }

    /// # Safety
    /// `data` points to `len` elements. `form` is `FIXED`, or the buffer that they lie in.
    #[inline]
    unsafe fn flat(len: usize, data: *mut W, form: usize) -> List {
        List(memory::boxed(Header {
            len,
            data: AtomicPtr::new(data),
            form,
        }))
    }

    /// A new list of `len` elements, which `fill` writes. It is one object with its header.
    #[inline]
    pub fn try_filled<E>(
        len: usize,
        fill: impl FnOnce(&mut [W]) -> Result<(), E>,
    ) -> Result<List, E> {
        // With one word to spare, a loop's pointer past the end still keeps the list alive.
        let header = memory::alloc(len.saturating_add(size_of::<Header>() / 8 + 1))
            .as_mut_ptr()
            .cast::<Header>();
        // SAFETY: the object is new, and has room for the header, the elements and the spare word.
        let slots = unsafe {
            let data = header.add(1).cast::<W>();
            header.write(Header {
                len,
                data: AtomicPtr::new(data),
                form: FIXED,
            });
            data.add(len).write(0);
            std::slice::from_raw_parts_mut(data, len)
        };
        fill(slots).map(|()| List(header))
    }

    /// As `try_filled`, where `fill` cannot fail.
    #[inline]
    pub fn filled(len: usize, fill: impl FnOnce(&mut [W])) -> List {
        let Ok(list) = List::try_filled(len, |slots| {
            fill(slots);
            Ok::<_, Infallible>(())
        });
        list
    }

    /// The first `len` of `elements`, of which there are that many.
    #[inline]
    pub fn exactly(len: usize, elements: impl IntoIterator<Item = W>) -> List {
        List::filled(len, |slots| {
            slots
                .iter_mut()
                .zip(elements)
                .for_each(|(slot, element)| *slot = element);
        })
    }

    /// A copy of `elements`, after `change`.
    #[inline]
    pub fn changed_copy(elements: &[W], change: impl FnOnce(&mut [W])) -> List {
        List::filled(elements.len(), |slots| {
            slots.copy_from_slice(elements);
            change(slots);
        })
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
        // SAFETY: the header describes these elements. They change only while nothing else sees the list.
        unsafe { fields(self.data() as W, 0, self.len()) }
    }

    /// All the elements, as handles such as `Str`.
    ///
    /// # Safety
    /// Each element is a valid `T`.
    #[inline]
    pub unsafe fn as_slice_of<T>(self) -> &'static [T] {
        const { assert!(size_of::<T>() == size_of::<W>()) };
        let words = self.as_slice();
        // SAFETY: a `T` is one word, and the caller says that these are `T`s.
        unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), words.len()) }
    }

    #[cold]
    fn flatten(self) {
        if self.trie().is_some() {
            copies::note_copy(self.len());
            let flat = List::filled(self.len(), |slots| self.copy_to(slots));
            self.header().data.store(flat.data(), Ordering::Release);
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
            // SAFETY: these are some of this list's elements.
            unsafe { List::flat(len, self.data().add(from), self.header().form) }
        }
    }

    fn set(self, index: usize, element: W) -> List {
        copies::note_version();
        if self.len() > SHORT {
            return Trie::over(self).set(index as isize, element);
        }
        copies::note_copy(self.len());
        List::filled(self.len(), |slots| {
            self.copy_to(slots);
            slots[index] = element;
        })
    }

    /// The list with `added` at one end.
    #[inline]
    fn extend(self, end: End, added: &[W]) -> List {
        self.extend_in_place(end, added)
            .unwrap_or_else(|| self.extend_elsewhere(end, added))
    }

    fn extend_elsewhere(self, end: End, added: &[W]) -> List {
        // A list that has outgrown its buffer, or never had one, is copied: doubling makes that
        // amortised constant. One that another list blocks could be copied at every step, so a long
        // one becomes a trie.
        let is_blocked = self.trie().is_some() || self.buffer().is_some() && !self.reaches(end);
        if is_blocked && self.len() > SHORT * added.len() {
            copies::note_version();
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
        copies::note_copy(self.len());
        self.copy_with_room(end, room)
            .extend_in_place(end, added)
            .expect("the copy has room")
    }
}

impl FromIterator<W> for List {
    fn from_iter<I: IntoIterator<Item = W>>(elements: I) -> List {
        let mut list = Builder::new();
        elements.into_iter().for_each(|element| list.push(element));
        list.finish()
    }
}

/// A list whose elements generated code is about to store.
#[unsafe(no_mangle)]
pub extern "C" fn ss_list_new(len: usize) -> List {
    List::filled(len, |_| ())
}

/// Cuts a list to its first `len` elements.
///
/// # Safety
/// `ss_list_new` made the list with at least `len` elements, and nothing else has seen it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_trim(list: List, len: usize) -> List {
    if len < list.len() / 2 {
        return List::from_slice(&list.as_slice()[..len]);
    }
    // SAFETY: nothing else has seen the list.
    unsafe { (*list.0.cast_mut()).len = len };
    list
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_of(len: usize, elements: *const W) -> List {
    // SAFETY: generated code passes the address of `len` words.
    let elements = unsafe { fields(elements as W, 0, len) };
    List::exactly(len, elements.iter().copied())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_at(list: List, index: usize) -> W {
    if list.trie().is_some_and(Trie::has_been_read_enough) {
        list.flatten();
    }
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
pub extern "C" fn ss_list_push(list: List, element: W) -> List {
    list.extend(End::Back, &[element])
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
