//! The rows of `proc`.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "proc.spawn(prog: Str, args: List[Str], env: List[(Str, Str)]) -> Res[Proc, Str] ! proc", "ss_proc_spawn")
        .doc("Starts a program with these added variables, and does not wait for it."),
    call("Proc", "line(timeout_ms: Int) -> Opt[Str] ! proc", "ss_proc_line")
        .doc("The next line of its output or error output, or `none` if that has ended or no line comes in time."),
    call("Proc", "running() -> Bool ! proc", "ss_proc_running")
        .doc("Whether it has not exited yet."),
    call("Proc", "wait() -> Int ! proc", "ss_proc_wait")
        .doc("Waits until it exits, and gives its status."),
    call("Proc", "stop() -> Int ! proc", "ss_proc_stop")
        .doc("Asks it to end, kills it after 10 seconds, and gives its status."),
];
