//! The rows that write lines.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "log(msg: Str) -> Unit ! log", "ss_log"),
    call(GLOBAL, "log.debug(m: Str) -> Unit ! log", "ss_log_debug"),
    call(GLOBAL, "log.info(m: Str) -> Unit ! log", "ss_log_info"),
    call(GLOBAL, "log.warn(m: Str) -> Unit ! log", "ss_log_warn"),
    call(GLOBAL, "log.error(m: Str) -> Unit ! log", "ss_log_error"),
    call(GLOBAL, "eprint(s: Str) -> Unit ! io", "ss_eprint"),
];
