//! Effect handlers. A continuation is never stored, so an arm is a plain call on top of the body's
//! frames. To resume, the arm returns. To abandon the body, it returns a status that every frame
//! passes on until it reaches the `handle`.

use std::cell::Cell;

use sspur_library::abi::{RESUME, layout};

use crate::machine::trap::{self, Trap};
use crate::memory;
use crate::text::template::ss_trap;
use crate::values::{Closure, R, Type, W};

#[repr(C)]
pub struct Arm {
    operation: W,
    /// The type argument, if the effect is generic.
    instance: Option<Type>,
    code: Closure,
}

assert_layout!(Arm is layout::Arm { operation, instance, code });

/// Statements that follow `resume` in an arm, and so wait for the end of the handled body.
struct Deferred {
    statements: Closure,
    earlier: Option<&'static Deferred>,
}

/// A running `handle`, on the stack of its task. `machine.c` declares it too.
#[repr(C)]
pub struct Frame {
    outer: Option<&'static Frame>,
    arms: *const Arm,
    arm_count: usize,
    /// The latest of the statements that wait.
    deferred: Cell<Option<&'static Deferred>>,
    /// What the arm that abandoned the body ended with.
    outcome: Cell<R>,
}

impl Frame {
    fn arms(&self) -> &[Arm] {
        match self.arm_count {
            0 => &[],
            // SAFETY: generated code passes that many arms, which outlive the frame.
            count => unsafe { std::slice::from_raw_parts(self.arms, count) },
        }
    }

    /// The status that unwinds to this frame and no other.
    fn status(&self) -> W {
        -(std::ptr::from_ref(self) as W)
    }
}

fn innermost() -> &'static Cell<Option<&'static Frame>> {
    unsafe extern "C" {
        safe fn sspur_innermost() -> *const std::ffi::c_void;
    }
    // SAFETY: the word is this thread's own and holds 0 or a frame, and a `&Cell` stays on its thread.
    unsafe { &*sspur_innermost().cast() }
}

#[inline]
fn with_innermost<T>(frame: Option<&'static Frame>, body: impl FnOnce() -> T) -> T {
    let innermost = innermost();
    let before = innermost.replace(frame);
    let result = body();
    innermost.set(before);
    result
}

/// Calls `body` with no handler in force, and catches its traps.
pub fn without_any<T>(body: impl FnOnce() -> T) -> Result<T, Trap> {
    with_innermost(None, || trap::catch(body))
}

/// Whether a handler for the operation is in force.
pub fn is_handled(operation: W) -> bool {
    let mut frames = std::iter::successors(innermost().get(), |frame| frame.outer);
    frames.any(|frame| frame.arms().iter().any(|arm| arm.operation == operation))
}

/// Performs an operation, unless nothing handles it.
///
/// # Safety
/// `arguments` points to those that the operation takes.
#[inline]
pub unsafe fn perform(operation: W, instance: Option<Type>, arguments: *const W) -> Option<R> {
    let serves = |arm: &&Arm| {
        arm.operation == operation
            && arm
                .instance
                .zip(instance)
                .is_none_or(|(a, b)| a == b || a.same_as(b))
    };
    let mut frames = std::iter::successors(innermost().get(), |frame| frame.outer);
    let (frame, arm) = frames.find_map(|frame| Some((frame, frame.arms().iter().find(serves)?)))?;
    // SAFETY: an arm takes its frame and the arguments of its operation.
    let outcome = with_innermost(frame.outer, || unsafe {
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

/// `ss_perform`, where the fast path in `machine.c` does not serve. `unhandled` is the template, with
/// no holes, of the trap for want of a handler.
#[unsafe(no_mangle)]
unsafe extern "C" fn sspur_perform_slowly(
    operation: W,
    instance: Option<Type>,
    arguments: *const W,
    unhandled: *const u8,
) -> R {
    // SAFETY: the arguments are the operation's, and the template takes no words.
    unsafe {
        perform(operation, instance, arguments)
            .unwrap_or_else(|| ss_trap(unhandled, std::ptr::null()))
    }
}

/// # Safety
/// `statements` takes the value that the `handle` has so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_after(frame: &Frame, statements: Closure) -> W {
    let earlier = frame.deferred.get();
    frame.deferred.set(Some(memory::boxed(Deferred {
        statements,
        earlier,
    })));
    0
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_handle(
    body: Closure,
    on_return: Option<Closure>,
    arm_count: usize,
    arms: *const Arm,
) -> R {
    let frame = Frame {
        outer: innermost().get(),
        arms,
        arm_count,
        deferred: Cell::new(None),
        outcome: Cell::new(R::normal(0)),
    };
    // SAFETY: the frame is taken off the chain when the body returns, and by `without_any` after a trap.
    let linked = unsafe { &*std::ptr::from_ref(&frame) };
    // SAFETY: the body takes no argument.
    let ended = with_innermost(Some(linked), || unsafe { body.call0() });
    R::of(|| {
        let mut value = match (ended.status, on_return) {
            // SAFETY: the `return` arm takes the value of the body.
            (0, Some(on_return)) => unsafe { on_return.call1(ended.value) },
            (status, _) if status == frame.status() => frame.outcome.get(),
            _ => ended,
        }
        .result()?;
        for deferred in std::iter::successors(frame.deferred.get(), |it| it.earlier) {
            // SAFETY: the caller of `ss_after` said that the statements take this value.
            value = unsafe { deferred.statements.call1(value) }.result()?;
        }
        Ok(value)
    })
}
