//! Effect handlers. A continuation is never stored, so an arm is a plain call on top of the body,
//! and abandoning the body is a status that travels back to the `handle`.

use std::cell::Cell;

use sspur_library::abi::RESUME;

use crate::template::ss_trap;
use crate::types::Type;
use crate::value::{Closure, R, W, field, object};

#[repr(C)]
pub struct Arm {
    operation: W,
    /// The type argument of a generic effect, or 0.
    instance: Type,
    code: Closure,
}

/// A running `handle`, on the stack of its task.
pub struct Frame {
    outer: Option<&'static Frame>,
    arms: &'static [Arm],
    /// The statements that wait for the body's end, latest first, as `[closure, earlier]`.
    waiting: Cell<W>,
    /// What the arm that abandoned the body ended with.
    outcome: Cell<R>,
}

impl Frame {
    /// The status that unwinds to this frame and no other.
    fn status(&self) -> W {
        -(std::ptr::from_ref(self) as W)
    }
}

thread_local! {
    static INNERMOST: Cell<Option<&'static Frame>> = const { Cell::new(None) };
}

#[inline]
fn with_innermost<T>(frame: Option<&'static Frame>, body: impl FnOnce() -> T) -> T {
    let before = INNERMOST.replace(frame);
    let result = body();
    INNERMOST.set(before);
    result
}

/// Calls `body` with no handler in force.
pub fn without_any<T>(body: impl FnOnce() -> T) -> T {
    with_innermost(None, body)
}

/// Performs an operation, unless nothing handles it.
#[inline]
pub fn perform(operation: W, instance: Type, arguments: *const W) -> Option<R> {
    let serves = |arm: &&Arm| {
        arm.operation == operation
            && (arm.instance == instance
                || arm.instance.0 == 0
                || instance.0 == 0
                || arm.instance.same_as(instance))
    };
    let mut frames = std::iter::successors(INNERMOST.get(), |frame| frame.outer);
    let (frame, arm) = frames.find_map(|frame| Some((frame, frame.arms.iter().find(serves)?)))?;
    let outcome = with_innermost(frame.outer, || {
        arm.code
            .call2(std::ptr::from_ref(frame) as W, arguments as W)
    });
    if outcome.status == RESUME {
        return Some(R::normal(outcome.value));
    }
    frame.outcome.set(outcome);
    Some(R {
        value: 0,
        status: frame.status(),
    })
}

/// `unhandled` is the template, with no holes, of the trap for want of a handler.
#[unsafe(no_mangle)]
pub extern "C" fn ss_perform(
    operation: W,
    instance: Type,
    arguments: *const W,
    unhandled: *const u8,
) -> R {
    perform(operation, instance, arguments).unwrap_or_else(|| ss_trap(unhandled, std::ptr::null()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_after(frame: &Frame, statements: Closure) -> W {
    frame
        .waiting
        .set(object([statements.0, frame.waiting.get()]));
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_handle(
    body: Closure,
    on_return: Closure,
    arm_count: usize,
    arms: *const Arm,
) -> R {
    let frame = Frame {
        outer: INNERMOST.get(),
        // SAFETY: generated code passes that many arms, which outlive this call.
        arms: if arm_count == 0 {
            &[]
        } else {
            unsafe { std::slice::from_raw_parts(arms, arm_count) }
        },
        waiting: Cell::new(0),
        outcome: Cell::new(R::normal(0)),
    };
    // SAFETY: the frame is taken off the chain when the body returns, and by `trap::catch` if it traps.
    let ended = with_innermost(Some(unsafe { &*std::ptr::from_ref(&frame) }), || {
        body.call0()
    });
    R::of(|| {
        let mut value = match ended.status {
            0 if on_return.0 != 0 => on_return.call1(ended.value),
            status if status == frame.status() => frame.outcome.get(),
            _ => ended,
        }
        .result()?;
        let mut waiting = frame.waiting.get();
        while waiting != 0 {
            value = Closure(field(waiting, 0)).call1(value).result()?;
            waiting = field(waiting, 1);
        }
        Ok(value)
    })
}
