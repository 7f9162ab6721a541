//! The methods of `List` that cut, build and transform, and ranges.

use super::{Builder, List};
use crate::machine::trap::{ss_trap_memory, trap};
use crate::values::{Closure, R, W, object, opt, opt_within};

const LONGEST_RANGE: usize = 1 << 26;
const LONGEST_REPEAT: usize = 1 << 28;

/// How many copies of `len` elements or bytes `repeat` is to make.
pub fn repeat_count(count: W, len: usize) -> usize {
    let count = usize::try_from(count).unwrap_or_else(|_| trap("repeat count must be >= 0"));
    match count.saturating_mul(len) {
        0 => 0,
        1..=LONGEST_REPEAT => count,
        _ => ss_trap_memory(),
    }
}

fn position(index: W) -> usize {
    index.max(0) as usize
}

fn group_size(size: W, what: &str) -> usize {
    if size <= 0 {
        trap(format_args!("{what} size must be > 0"));
    }
    size as usize
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_range(start: W, end: W) -> List {
    ss_list_range(start, end, 1)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_range_len(start: W, end: W, step: W) -> usize {
    if step == 0 {
        trap("range step must not be 0");
    }
    let distance = if (start < end) == (step > 0) {
        start.abs_diff(end)
    } else {
        0
    };
    let len = distance.div_ceil(step.unsigned_abs()) as usize;
    if len > LONGEST_RANGE {
        ss_trap_memory();
    }
    len
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_range(start: W, end: W, step: W) -> List {
    let len = ss_range_len(start, end, step);
    List::exactly(
        len,
        (0..len as W).map(|index| start.wrapping_add(index.wrapping_mul(step))),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_get(list: List, index: usize) -> W {
    opt_within(list.get(index))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_first(list: List) -> W {
    opt_within(list.get(0))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_last(list: List) -> W {
    opt_within(list.get(list.len().wrapping_sub(1)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_pop_front(list: List) -> W {
    opt(list
        .get(0)
        .map(|&first| object([first, list.slice(1, list.len()).word()])))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_pop_back(list: List) -> W {
    let rest = list.len().wrapping_sub(1);
    opt(list
        .get(rest)
        .map(|&last| object([last, list.slice(0, rest).word()])))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_slice(list: List, from: W, to: W) -> List {
    list.slice(position(from), position(to))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_take(list: List, count: W) -> List {
    list.slice(0, position(count))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_drop(list: List, count: W) -> List {
    list.slice(position(count), list.len())
}

/// The position of the first element for which `f` gives `wanted`.
///
/// # Safety
/// `f` takes an element of the list.
unsafe fn first_where(list: List, f: Closure, wanted: bool) -> Result<Option<usize>, R> {
    for index in 0..list.len() {
        // SAFETY: this is an element of the list.
        if (unsafe { f.call1(super::ss_list_at(list, index)) }.result()? != 0) == wanted {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_find_index(list: List, f: Closure) -> R {
    // SAFETY: `f` takes an element.
    let found = unsafe { first_where(list, f, true) };
    R::of(|| Ok(opt(found?.map(|index| index as W))))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_take_while(list: List, f: Closure) -> R {
    // SAFETY: `f` takes an element.
    let end = unsafe { first_where(list, f, false) };
    R::of(|| Ok(list.slice(0, end?.unwrap_or(list.len())).word()))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_drop_while(list: List, f: Closure) -> R {
    // SAFETY: `f` takes an element.
    let start = unsafe { first_where(list, f, false) };
    R::of(|| Ok(list.slice(start?.unwrap_or(list.len()), list.len()).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_reverse(list: List) -> List {
    List::exactly(list.len(), list.as_slice().iter().rev().copied())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_rotate(list: List, turns: W) -> List {
    let turns = turns.checked_rem_euclid(list.len() as W).unwrap_or(0) as usize;
    super::ss_list_concat(list.slice(turns, list.len()), list.slice(0, turns))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_repeat(list: List, count: W) -> List {
    let len = repeat_count(count, list.len()) * list.len();
    List::filled(len, |slots| match list.as_slice() {
        [] => {}
        &[only] => slots.fill(only),
        elements => slots
            .chunks_exact_mut(elements.len())
            .for_each(|copy| copy.copy_from_slice(elements)),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_chunks(list: List, size: W) -> List {
    let size = group_size(size, "chunk");
    let starts = (0..list.len()).step_by(size);
    List::exactly(
        starts.len(),
        starts.map(|start| list.slice(start, start + size).word()),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_windows(list: List, size: W) -> List {
    let size = group_size(size, "window");
    let count = (list.len() + 1).saturating_sub(size);
    List::exactly(
        count,
        (0..count).map(|start| list.slice(start, start + size).word()),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_zip(a: List, b: List) -> List {
    let pairs = a.walk().zip(b.walk());
    List::exactly(a.len().min(b.len()), pairs.map(|(a, b)| object([a, b])))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_list_enumerate(list: List) -> List {
    List::exactly(
        list.len(),
        list.as_slice()
            .iter()
            .zip(0..)
            .map(|(&element, index)| object([index, element])),
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_flatten(lists: List) -> List {
    // SAFETY: the elements are lists.
    let lists = unsafe { lists.as_slice_of::<List>() };
    List::filled(lists.iter().map(|list| list.len()).sum(), |mut slots| {
        for list in lists {
            let (filled, rest) = slots.split_at_mut(list.len());
            list.copy_to(filled);
            slots = rest;
        }
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_flat_map(list: List, f: Closure) -> R {
    R::of(|| {
        let mut flat = Builder::new();
        for &element in list.as_slice() {
            // SAFETY: `f` takes an element and gives a list.
            let part = unsafe { List::from_word(f.call1(element).result()?) };
            part.as_slice().iter().for_each(|&word| flat.push(word));
        }
        Ok(flat.finish().word())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_partition(list: List, f: Closure) -> R {
    R::of(|| {
        let mut sides = [Builder::new(), Builder::new()];
        for &element in list.as_slice() {
            // SAFETY: `f` takes an element.
            let holds = unsafe { f.call1(element) }.result()? != 0;
            sides[usize::from(!holds)].push(element);
        }
        Ok(object(sides.map(|side| side.finish().word())))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_list_scan(list: List, mut accumulator: W, f: Closure) -> R {
    let scanned = List::try_filled(list.len(), |slots| {
        for (slot, &element) in slots.iter_mut().zip(list.as_slice()) {
            // SAFETY: `f` takes the accumulator and an element.
            accumulator = unsafe { f.call2(accumulator, element) }.result()?;
            *slot = accumulator;
        }
        Ok(())
    });
    R::of(|| scanned.map(List::word))
}
