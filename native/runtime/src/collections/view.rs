//! `View`: a lazy sequence, as a chain of stages.
//!
//! A view never changes. Walking one works on a copy of each stage, which is made when the walk
//! first reaches that stage. The functions in a view are pure, so none unwinds.

use crate::collections::list::{Builder, List, ss_list_at};
use crate::machine::trap::{ss_trap_memory, ss_trap_overflow};
use crate::memory;
use crate::values::{Closure, W, object, opt};

/// The most elements that `to_list` gives, as for a range.
const MOST_ELEMENTS: usize = 1 << 26;

/// Each closure takes the elements of the cursor beside it.
#[derive(Clone, Copy)]
#[repr(C, u64)]
pub enum Stage {
    List {
        list: List,
        at: usize,
    },
    Iota {
        at: W,
        end: W,
    },
    Iterate {
        value: W,
        step: Closure,
        given: W,
        count: W,
    },
    Map(Cursor, Closure),
    Filter(Cursor, Closure),
    Take(Cursor, W),
    Drop(Cursor, W),
    TakeWhile(Cursor, Closure),
    DropWhile(Cursor, Option<Closure>),
    Zip(Cursor, Cursor),
    Chain(Cursor, Cursor),
    Ended,
}

/// A position in a view.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Cursor {
    stage: *mut Stage,
    /// Whether `stage` is this cursor's own copy, and no longer the view's.
    started: usize,
}

pub type View = &'static Stage;

fn walk(view: View) -> Cursor {
    Cursor {
        stage: std::ptr::from_ref(view).cast_mut(),
        started: 0,
    }
}

fn view(stage: Stage) -> View {
    memory::boxed(stage)
}

/// # Safety
/// `test` takes `element`, and gives a `Bool`.
unsafe fn accepts(test: Closure, element: W) -> bool {
    // SAFETY: the caller says so.
    unsafe { test.call1(element) }.value != 0
}

impl Iterator for Cursor {
    type Item = W;

    fn next(&mut self) -> Option<W> {
        // SAFETY: a view's stage is only read, and the copy is seen by this cursor alone.
        let stage = unsafe {
            if self.started == 0 {
                (self.stage, self.started) = (memory::boxed(*self.stage), 1);
            }
            &mut *self.stage
        };
        // SAFETY: each closure is given an element of its cursor, or its own last result.
        let next = unsafe {
            match stage {
                Stage::List { list, at } => (*at < list.len()).then(|| {
                    *at += 1;
                    ss_list_at(*list, *at - 1)
                }),
                Stage::Iota { at, end } => (at < end).then(|| std::mem::replace(at, *at + 1)),
                Stage::Iterate {
                    value,
                    step,
                    given,
                    count,
                } => (given < count).then(|| {
                    if *given > 0 {
                        *value = step.call1(*value).value;
                    }
                    *given += 1;
                    *value
                }),
                Stage::Map(source, f) => source.next().map(|element| f.call1(element).value),
                Stage::Filter(source, f) => source.find(|&element| accepts(*f, element)),
                Stage::Take(_, ..=0) | Stage::Ended => None,
                Stage::Take(source, left) => {
                    *left -= 1;
                    source.next()
                }
                Stage::Drop(source, count) => source.nth(std::mem::take(count).max(0) as usize),
                Stage::TakeWhile(source, f) => {
                    source.next().filter(|&element| accepts(*f, element))
                }
                Stage::DropWhile(source, f) => match f.take() {
                    Some(f) => source.find(|&element| !accepts(f, element)),
                    None => source.next(),
                },
                Stage::Zip(left, right) => {
                    left.next().and_then(|a| Some(object([a, right.next()?])))
                }
                Stage::Chain(first, second) => {
                    // Leaning to the right, a chain of chains is not descended for each element.
                    while let Stage::Chain(left, right) = *first.stage {
                        (*first, *second) = (left, walk(view(Stage::Chain(right, *second))));
                    }
                    return first.next().or_else(|| {
                        *self = *second;
                        self.next()
                    });
                }
            }
        };
        if next.is_none() {
            *stage = Stage::Ended;
        }
        next
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_of_list(list: List) -> View {
    view(Stage::List { list, at: 0 })
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_iota(at: W, end: W) -> View {
    view(Stage::Iota { at, end })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_iterate(value: W, step: Closure, count: W) -> View {
    view(Stage::Iterate {
        value,
        step,
        given: 0,
        count,
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_map(source: View, f: Closure) -> View {
    view(Stage::Map(walk(source), f))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_filter(source: View, f: Closure) -> View {
    view(Stage::Filter(walk(source), f))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_take(source: View, count: W) -> View {
    view(Stage::Take(walk(source), count))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_drop(source: View, count: W) -> View {
    view(Stage::Drop(walk(source), count))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_take_while(source: View, f: Closure) -> View {
    view(Stage::TakeWhile(walk(source), f))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_drop_while(source: View, f: Closure) -> View {
    view(Stage::DropWhile(walk(source), Some(f)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_enumerate(source: View) -> View {
    ss_view_zip(ss_view_iota(0, W::MAX), source)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_zip(left: View, right: View) -> View {
    view(Stage::Zip(walk(left), walk(right)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_chain(first: View, second: View) -> View {
    view(Stage::Chain(walk(first), walk(second)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_to_list(source: View) -> List {
    let mut list = Builder::new();
    for (position, element) in walk(source).enumerate() {
        if position == MOST_ELEMENTS {
            ss_trap_memory();
        }
        list.push(element);
    }
    list.finish()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_fold(source: View, start: W, f: Closure) -> W {
    // SAFETY: `f` takes its own result and an element.
    walk(source).fold(
        start,
        |total, element| unsafe { f.call2(total, element) }.value,
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_len(source: View) -> usize {
    walk(source).count()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_sum(source: View) -> W {
    let total = walk(source).try_fold(0, W::checked_add);
    total.unwrap_or_else(|| ss_trap_overflow())
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_view_first(source: View) -> W {
    opt(walk(source).next())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_find(source: View, f: Closure) -> W {
    // SAFETY: `f` takes an element.
    opt(walk(source).find(|&element| unsafe { accepts(f, element) }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_any(source: View, f: Closure) -> W {
    // SAFETY: `f` takes an element.
    walk(source)
        .any(|element| unsafe { accepts(f, element) })
        .into()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_all(source: View, f: Closure) -> W {
    // SAFETY: `f` takes an element.
    walk(source)
        .all(|element| unsafe { accepts(f, element) })
        .into()
}

/// The cursor of a `for` loop.
#[unsafe(no_mangle)]
pub extern "C" fn ss_view_start(source: View) -> *mut Cursor {
    memory::boxed(walk(source))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_view_next(cursor: *mut Cursor) -> W {
    // SAFETY: it came from `ss_view_start`, and only its loop has it.
    opt(unsafe { &mut *cursor }.next())
}
