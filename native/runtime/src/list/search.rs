//! The methods of `List` that go by the structural order, sorting aside.

use std::cmp::Ordering;

use super::{Builder, List, ss_list_at};
use crate::compare::Order;
use crate::map::Index;
use crate::types::Type;
use crate::value::{Closure, NONE, R, W, object, opt, some};

fn position(list: List, wanted: W, ty: Type) -> Option<usize> {
    let mut elements = list.as_slice().iter();
    match Order::of(ty) {
        Order::Int => elements.position(|&element| element == wanted),
        order => elements.position(|&element| order.same(element, wanted)),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_contains(list: List, wanted: W, ty: Type) -> W {
    position(list, wanted, ty).is_some().into()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_index_of(list: List, wanted: W, ty: Type) -> W {
    opt(position(list, wanted, ty).map(|index| index as W))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_min(list: List, ty: Type) -> W {
    let order = Order::of(ty);
    opt(list
        .as_slice()
        .iter()
        .copied()
        .min_by(|&a, &b| order.compare(a, b)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_max(list: List, ty: Type) -> W {
    let order = Order::of(ty);
    opt(list
        .as_slice()
        .iter()
        .copied()
        .max_by(|&a, &b| order.compare(a, b)))
}

/// How many elements of a sorted list compare with `wanted` in a way that `is_before` accepts.
fn bound(list: List, wanted: W, ty: Type, is_before: impl Fn(Ordering) -> bool) -> usize {
    let (order, mut low, mut high) = (Order::of(ty), 0, list.len());
    while low < high {
        let middle = low.midpoint(high);
        match is_before(order.compare(ss_list_at(list, middle), wanted)) {
            true => low = middle + 1,
            false => high = middle,
        }
    }
    low
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_lower_bound(list: List, wanted: W, ty: Type) -> usize {
    bound(list, wanted, ty, Ordering::is_lt)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_upper_bound(list: List, wanted: W, ty: Type) -> usize {
    bound(list, wanted, ty, Ordering::is_le)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_binary_search(list: List, wanted: W, ty: Type) -> W {
    let index = ss_list_lower_bound(list, wanted, ty);
    opt(list
        .get(index)
        .filter(|&&found| Order::of(ty).same(found, wanted))
        .map(|_| index as W))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_merge(a: List, b: List, ty: Type) -> List {
    let order = Order::of(ty);
    let (merged, slots) = List::unfilled(a.len() + b.len());
    let Ok(()) = crate::sort::merge(a.as_slice(), b.as_slice(), slots, |right, left| {
        Ok::<_, std::convert::Infallible>(order.compare(right, left).is_lt())
    });
    merged
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_next_perm(list: List, ty: Type) -> W {
    let (order, elements) = (Order::of(ty), list.as_slice());
    let Some(pivot) = elements
        .windows(2)
        .rposition(|pair| order.compare(pair[0], pair[1]).is_lt())
    else {
        return NONE;
    };
    let larger = elements[pivot + 1..]
        .partition_point(|&later| order.compare(elements[pivot], later).is_lt());
    let next = List::changed_copy(elements, |next| {
        next.swap(pivot, pivot + larger);
        next[pivot + 1..].reverse();
    });
    some(next.word())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_unique(list: List, ty: Type) -> List {
    let mut index = Index::new(ty);
    for &element in list.as_slice() {
        index.number_of(element);
    }
    index.keys()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_counts(list: List, ty: Type) -> List {
    let (mut index, mut counts) = (Index::new(ty), Vec::new());
    for &element in list.as_slice() {
        match counts.get_mut(index.number_of(element)) {
            Some(count) => *count += 1,
            None => counts.push(1),
        }
    }
    List::exactly(
        counts.len(),
        index
            .keys()
            .as_slice()
            .iter()
            .zip(counts)
            .map(|(&key, count)| object([key, count])),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_group_by(list: List, f: Closure, key_type: Type) -> R {
    R::of(|| {
        let (mut index, mut groups) = (Index::new(key_type), Builder::new());
        for &element in list.as_slice() {
            let number = index.number_of(f.call1(element).result()?);
            if number == groups.elements().len() {
                groups.push(List::empty().word());
            }
            let group = &mut groups.elements()[number];
            *group = List::from_word(*group).push_exclusive(element).word();
        }
        Ok(super::methods::ss_list_zip(index.keys(), groups.finish()).word())
    })
}
