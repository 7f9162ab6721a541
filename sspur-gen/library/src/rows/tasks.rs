//! The rows of atomics and channels.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "atomic(x: Int) -> Atomic[Int] ! conc", "ss_atomic"),
    call(GLOBAL, "chan[A]() -> Chan[A] ! conc", "ss_chan"),
    call("Atomic[Int]", "load() -> Int ! conc", "ss_atomic_load"),
    call("Atomic[Int]", "store(v: Int) -> Unit ! conc", "ss_atomic_store"),
    call("Atomic[Int]", "add(d: Int) -> Unit ! conc", "ss_atomic_add"),
    call("Atomic[Int]", "cas(expect: Int, value: Int) -> Bool ! conc", "ss_atomic_cas"),
    call("Chan[A]", "send(x: A) -> Unit ! conc", "ss_chan_send"),
    call("Chan[A]", "recv() -> Opt[A] ! conc", "ss_chan_recv"),
    call("Chan[A]", "close() -> Unit ! conc", "ss_chan_close"),
];
