//! Sorting. Rust's sorts move elements through memory that the collector does not see. So each
//! function sorts a copy, while the original list keeps the values alive.

use crate::collections::compare::{Order, float_rank};
use crate::collections::list::List;
use crate::memory::{self, keep_alive};
use crate::values::{Closure, R, Str, Type, W, field};

/// An integer such that `rank(a) < rank(b)` means that `a` comes before `b`.
///
/// # Safety
/// `key` has the type of `order`.
unsafe fn rank(key: W, order: Order) -> W {
    match order {
        Order::Int => key,
        Order::Float => float_rank(key),
        Order::Str => {
            // SAFETY: the key is a string.
            let bytes = unsafe { Str::from_word(key) }.as_bytes();
            let prefix = std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
            W::from_be_bytes(prefix) ^ W::MIN
        }
        Order::Other(ty) if ty.kind() == sspur_library::abi::Kind::Tuple => {
            // SAFETY: the first word of a tuple has the type of its first argument.
            unsafe { rank(field(key, 0), Order::of(ty.argument(0))) }
        }
        Order::Other(_) => 0,
    }
}

/// The indexes below `len`, sorted stably by their keys. They are sorted by rank first, which
/// follows no pointer, and only keys of equal rank are then compared in full.
///
/// # Safety
/// `key` gives values of the type of `order`.
pub unsafe fn sorted_indexes(
    len: usize,
    key: impl Fn(usize) -> W,
    order: Order,
) -> impl Iterator<Item = usize> {
    /// Not generic, so that a program has one copy of Rust's sort.
    unsafe fn sort(ranked: &mut [(W, usize)], key: &dyn Fn(usize) -> W, order: Order) {
        ranked.sort_by_key(|&(rank, _)| rank);
        if matches!(order, Order::Int | Order::Float) {
            return;
        }
        for tied in ranked
            .chunk_by_mut(|a, b| a.0 == b.0)
            .filter(|tied| tied.len() > 1)
        {
            tied.iter_mut().for_each(|entry| entry.0 = key(entry.1));
            // SAFETY: the ranks were just replaced by the keys.
            tied.sort_by(|a, b| unsafe { order.compare(a.0, b.0) });
        }
    }
    // SAFETY: the keys have the type of `order`.
    unsafe {
        let mut ranked: Vec<_> = (0..len)
            .map(|index| (rank(key(index), order), index))
            .collect();
        sort(&mut ranked, &key, order);
        ranked.into_iter().map(|(_, index)| index)
    }
}

/// # Safety
/// The keys have the type of `order`.
unsafe fn sorted_by(elements: &[W], keys: &[W], order: Order) -> List {
    // SAFETY: the contract is the same.
    let indexes = unsafe { sorted_indexes(keys.len(), |index| keys[index], order) };
    keep_alive(keys);
    List::exactly(elements.len(), indexes.map(|index| elements[index]))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_sort(list: List, ty: Type) -> List {
    match Order::of(ty) {
        Order::Int => List::changed_copy(list.as_slice(), <[W]>::sort_unstable),
        // SAFETY: the elements have the type `ty`.
        order => unsafe { sorted_by(list.as_slice(), list.as_slice(), order) },
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_sort_by(list: List, f: Closure, key_type: Type) -> R {
    R::of(|| {
        let keys = List::try_filled(list.len(), |keys| {
            for (key, &element) in keys.iter_mut().zip(list.as_slice()) {
                // SAFETY: `f` takes an element.
                *key = unsafe { f.call1(element) }.result()?;
            }
            Ok(())
        })?;
        // SAFETY: `f` gave values of `key_type`.
        Ok(unsafe { sorted_by(list.as_slice(), keys.as_slice(), Order::of(key_type)) }.word())
    })
}

/// Interleaves two sorted slices into `merged`. `goes_first` gets the right one's element first.
pub fn merge<E>(
    left: &[W],
    right: &[W],
    merged: &mut [W],
    goes_first: impl Fn(W, W) -> Result<bool, E>,
) -> Result<(), E> {
    let (mut from_left, mut from_right) = (0, 0);
    while let (Some(&a), Some(&b)) = (left.get(from_left), right.get(from_right)) {
        let takes_right = goes_first(b, a)?;
        merged[from_left + from_right] = if takes_right { b } else { a };
        from_left += usize::from(!takes_right);
        from_right += usize::from(takes_right);
    }
    let rest = if from_left < left.len() {
        &left[from_left..]
    } else {
        &right[from_right..]
    };
    merged[from_left + from_right..].copy_from_slice(rest);
    Ok(())
}

/// Sorts `elements` with exactly the comparisons that the language specifies. `scratch` starts as a
/// copy of them.
fn merge_sort(
    elements: &mut [W],
    scratch: &mut [W],
    goes_first: impl Fn(W, W) -> Result<bool, R> + Copy,
) -> Result<(), R> {
    if elements.len() < 2 {
        return Ok(());
    }
    let middle = elements.len() / 2;
    let (left, right) = scratch.split_at_mut(middle);
    merge_sort(left, &mut elements[..middle], goes_first)?;
    merge_sort(right, &mut elements[middle..], goes_first)?;
    merge(left, right, elements, goes_first)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_sort_with(list: List, f: Closure) -> R {
    // SAFETY: `f` takes two elements.
    let goes_first = move |a, b| Ok(unsafe { f.call2(a, b) }.result()? < 0);
    let sorted = List::try_filled(list.len(), |elements| {
        // With one word to spare, a pointer past the end still keeps it alive.
        let scratch = &mut memory::alloc(list.len() + 1)[..list.len()];
        elements.copy_from_slice(list.as_slice());
        scratch.copy_from_slice(list.as_slice());
        merge_sort(elements, scratch, goes_first)
    });
    R::of(|| sorted.map(List::word))
}
