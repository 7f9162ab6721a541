//! The methods of `List` that go by the structural order, sorting aside.
//!
//! # Safety
//! In every function here, `ty` is the type of the list's elements, and of `wanted`.

use std::cmp::Ordering;
use std::convert::Infallible;

use super::{Builder, List, ss_list_at, ss_list_zip};
use crate::collections::compare::Order;
use crate::collections::map::Interner;
use crate::values::{Closure, NONE, R, Type, W, object, opt, some};

impl List {
    /// The elements, for a reader that may stop early, and so must not pay to flatten a trie.
    #[inline]
    pub fn walk(self) -> impl Iterator<Item = W> {
        (0..self.len()).map(move |index| match self.data().is_null() {
            true => ss_list_at(self, index),
            false => self.as_slice()[index],
        })
    }

    #[inline]
    fn position(self, accepts: impl Fn(W) -> bool) -> Option<usize> {
        match self.data().is_null() {
            true => self.walk().position(accepts),
            false => self.as_slice().iter().copied().position(accepts),
        }
    }
}

unsafe fn position(list: List, wanted: W, ty: Type) -> Option<usize> {
    match Order::of(ty) {
        Order::Int => list.position(|element| element == wanted),
        // SAFETY: both have the type `ty`.
        order => list.position(|element| unsafe { order.same(element, wanted) }),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_contains(list: List, wanted: W, ty: Type) -> W {
    // SAFETY: the contract is the same.
    unsafe { position(list, wanted, ty) }.is_some().into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_index_of(list: List, wanted: W, ty: Type) -> W {
    // SAFETY: the contract is the same.
    opt(unsafe { position(list, wanted, ty) }.map(|index| index as W))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_min(list: List, ty: Type) -> W {
    let (order, elements) = (Order::of(ty), list.as_slice().iter().copied());
    // SAFETY: both are elements.
    opt(elements.min_by(|&a, &b| unsafe { order.compare(a, b) }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_max(list: List, ty: Type) -> W {
    let (order, elements) = (Order::of(ty), list.as_slice().iter().copied());
    // SAFETY: both are elements.
    opt(elements.max_by(|&a, &b| unsafe { order.compare(a, b) }))
}

/// How many elements of a sorted list compare with `wanted` in a way that `is_before` accepts.
unsafe fn bound(list: List, wanted: W, ty: Type, is_before: impl Fn(Ordering) -> bool) -> usize {
    let (order, mut low, mut high) = (Order::of(ty), 0, list.len());
    while low < high {
        let middle = low.midpoint(high);
        // SAFETY: both have the type `ty`.
        match is_before(unsafe { order.compare(ss_list_at(list, middle), wanted) }) {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    low
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_lower_bound(list: List, wanted: W, ty: Type) -> usize {
    // SAFETY: the contract is the same.
    unsafe { bound(list, wanted, ty, Ordering::is_lt) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_upper_bound(list: List, wanted: W, ty: Type) -> usize {
    // SAFETY: the contract is the same.
    unsafe { bound(list, wanted, ty, Ordering::is_le) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_binary_search(list: List, wanted: W, ty: Type) -> W {
    // SAFETY: the contract is the same.
    let index = unsafe { ss_list_lower_bound(list, wanted, ty) };
    // SAFETY: both have the type `ty`.
    let is_wanted = |&found| unsafe { Order::of(ty).same(found, wanted) };
    opt(list.get(index).is_some_and(is_wanted).then_some(index as W))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_merge(a: List, b: List, ty: Type) -> List {
    let order = Order::of(ty);
    // SAFETY: both lists have elements of the type `ty`.
    let goes_first =
        |right, left| Ok::<_, Infallible>(unsafe { order.compare(right, left) }.is_lt());
    let Ok(merged) = List::try_filled(a.len() + b.len(), |slots| {
        crate::collections::sort::merge(a.as_slice(), b.as_slice(), slots, goes_first)
    });
    merged
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_next_perm(list: List, ty: Type) -> W {
    let (order, elements) = (Order::of(ty), list.as_slice());
    // SAFETY: this is called only with elements.
    let is_less = |a, b| unsafe { order.compare(a, b) }.is_lt();
    let Some(pivot) = elements
        .windows(2)
        .rposition(|pair| is_less(pair[0], pair[1]))
    else {
        return NONE;
    };
    let larger = elements[pivot + 1..].partition_point(|&later| is_less(elements[pivot], later));
    let next = List::changed_copy(elements, |next| {
        next.swap(pivot, pivot + larger);
        next[pivot + 1..].reverse();
    });
    some(next.word())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_unique(list: List, ty: Type) -> List {
    let mut distinct = Interner::new(ty);
    for &element in list.as_slice() {
        // SAFETY: the element has the type `ty`.
        unsafe { distinct.number_of(element) };
    }
    distinct.keys()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_counts(list: List, ty: Type) -> List {
    let (mut distinct, mut counts) = (Interner::new(ty), Vec::new());
    for &element in list.as_slice() {
        // SAFETY: the element has the type `ty`.
        match counts.get_mut(unsafe { distinct.number_of(element) }) {
            Some(count) => *count += 1,
            None => counts.push(1),
        }
    }
    let pairs = distinct.keys().as_slice().iter().zip(counts);
    List::exactly(pairs.len(), pairs.map(|(&key, count)| object([key, count])))
}

/// # Safety
/// `f` takes an element of the list, and gives a value of `key_type`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_group_by(list: List, f: Closure, key_type: Type) -> R {
    R::of(|| {
        let (mut distinct, mut groups) = (Interner::new(key_type), Builder::new());
        for &element in list.as_slice() {
            // SAFETY: `f` takes an element and gives a key.
            let number = unsafe { distinct.number_of(f.call1(element).result()?) };
            if number == groups.elements().len() {
                groups.push(List::empty().word());
            }
            let group = &mut groups.elements()[number];
            // SAFETY: each group is a list that nothing else has seen.
            *group = unsafe { List::from_word(*group).push_exclusive(element) }.word();
        }
        Ok(ss_list_zip(distinct.keys(), groups.finish()).word())
    })
}
