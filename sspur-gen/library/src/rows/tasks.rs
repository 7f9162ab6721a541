//! The rows of atomics and channels.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "atomic(x: Int) -> Atomic[Int] ! conc", "ss_atomic")
        .doc("A new integer that tasks can share and change, starting at `x`."),
    call(GLOBAL, "chan[A]() -> Chan[A] ! conc", "ss_chan")
        .doc("A new channel, which carries values between tasks in the order in which they are sent."),
    call("Atomic[Int]", "load() -> Int ! conc", "ss_atomic_load")
        .doc("The value that it holds now."),
    call("Atomic[Int]", "store(v: Int) -> Unit ! conc", "ss_atomic_store")
        .doc("Replaces its value by `v`."),
    call("Atomic[Int]", "add(d: Int) -> Unit ! conc", "ss_atomic_add")
        .doc("Adds `d` to its value in one step; traps on overflow."),
    call("Atomic[Int]", "cas(expect: Int, value: Int) -> Bool ! conc", "ss_atomic_cas")
        .doc("Stores `value` only if it holds `expect`, in one step, and says whether it did."),
    call("Chan[A]", "send(x: A) -> Unit ! conc", "ss_chan_send")
        .doc("Puts `x` on the channel without waiting; traps if the channel is closed."),
    call("Chan[A]", "recv() -> Opt[A] ! conc", "ss_chan_recv")
        .doc("Waits for the next value, or gives `none` when the channel is closed and empty."),
    call("Chan[A]", "close() -> Unit ! conc", "ss_chan_close")
        .doc("Marks the end of sending; values already sent can still be received."),
];
