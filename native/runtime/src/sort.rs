//! Sorting. Rust's sorts move elements through memory that the collector does not see, so each
//! works on a copy while the original keeps the values alive.

use crate::compare::{Order, float_rank};
use crate::list::List;
use crate::memory::keep_alive;
use crate::text::Str;
use crate::types::Type;
use crate::value::{Closure, R, W, field};

/// An integer that orders as `key` does, as far as one word can, and whether that is all the way.
fn rank(key: W, order: Order) -> (W, bool) {
    match order {
        Order::Int => (key, true),
        Order::Float => (float_rank(key), true),
        Order::Str => {
            let bytes = Str::from_word(key).as_bytes();
            let prefix = std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
            (W::from_be_bytes(prefix) ^ W::MIN, false)
        }
        Order::Other(ty) if ty.kind() == sspur_library::abi::Kind::Tuple => {
            (rank(field(key, 0), Order::of(ty.argument(0))).0, false)
        }
        Order::Other(_) => (0, false),
    }
}

/// The indexes below `len` in the stable order of their keys. Most comparisons are settled by the
/// ranks, without following a pointer.
pub fn sorted_indexes(
    len: usize,
    key: impl Fn(usize) -> W,
    order: Order,
) -> impl Iterator<Item = usize> {
    fn sort(ranked: &mut [(W, usize)], key: &dyn Fn(usize) -> W, order: Order, is_exact: bool) {
        ranked.sort_by_key(|&(rank, _)| rank);
        if !is_exact {
            for tied in ranked
                .chunk_by_mut(|a, b| a.0 == b.0)
                .filter(|tied| tied.len() > 1)
            {
                tied.iter_mut().for_each(|entry| entry.0 = key(entry.1));
                tied.sort_by(|a, b| order.compare(a.0, b.0));
            }
        }
    }
    let mut ranked: Vec<_> = (0..len)
        .map(|index| (rank(key(index), order).0, index))
        .collect();
    sort(&mut ranked, &key, order, len > 0 && rank(key(0), order).1);
    ranked.into_iter().map(|(_, index)| index)
}

fn sorted_by(elements: &[W], keys: &[W], order: Order) -> List {
    let indexes = sorted_indexes(keys.len(), |index| keys[index], order);
    keep_alive(keys);
    List::exactly(elements.len(), indexes.map(|index| elements[index]))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_sort(list: List, ty: Type) -> List {
    match Order::of(ty) {
        Order::Int => List::changed_copy(list.as_slice(), <[W]>::sort_unstable),
        order => sorted_by(list.as_slice(), list.as_slice(), order),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_sort_by(list: List, f: Closure, key_type: Type) -> R {
    R::of(|| {
        let (_, keys) = List::unfilled(list.len());
        for (key, &element) in keys.iter_mut().zip(list.as_slice()) {
            *key = f.call1(element).result()?;
        }
        Ok(sorted_by(list.as_slice(), keys, Order::of(key_type)).word())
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

/// Sorts `elements`, of which `scratch` starts as a copy, with the calls that the language lays down.
fn merge_sort(elements: &mut [W], scratch: &mut [W], f: Closure) -> Result<(), R> {
    if elements.len() < 2 {
        return Ok(());
    }
    let middle = elements.len() / 2;
    let (left, right) = scratch.split_at_mut(middle);
    merge_sort(left, &mut elements[..middle], f)?;
    merge_sort(right, &mut elements[middle..], f)?;
    merge(
        left,
        right,
        elements,
        |a, b| Ok(f.call2(a, b).result()? < 0),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_sort_with(list: List, f: Closure) -> R {
    let [(sorted, elements), (_, scratch)] = [(); 2].map(|()| List::unfilled(list.len()));
    elements.copy_from_slice(list.as_slice());
    scratch.copy_from_slice(list.as_slice());
    R::of(|| merge_sort(elements, scratch, f).map(|()| sorted.word()))
}
