//! The rows that write lines.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "log(msg: Str) -> Unit ! log", "ss_log")
        .doc("Prints `msg` as a line on standard output, unless a `handle` takes it."),
    call(GLOBAL, "log.debug(m: Str) -> Unit ! log", "ss_log_debug")
        .doc("Logs `m` with `debug: ` before it; `SSPUR_LOG_LEVEL` can hide such lines."),
    call(GLOBAL, "log.info(m: Str) -> Unit ! log", "ss_log_info")
        .doc("Logs `m` with `info: ` before it; `SSPUR_LOG_LEVEL` can hide such lines."),
    call(GLOBAL, "log.warn(m: Str) -> Unit ! log", "ss_log_warn")
        .doc("Logs `m` with `warn: ` before it; `SSPUR_LOG_LEVEL` can hide such lines."),
    call(GLOBAL, "log.error(m: Str) -> Unit ! log", "ss_log_error")
        .doc("Logs `m` with `error: ` before it."),
    call(GLOBAL, "eprint(s: Str) -> Unit ! io", "ss_eprint")
        .doc("Prints `s` as a line on standard error."),
];
