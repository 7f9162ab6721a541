//! The rows of standard input, the process, clocks and files.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "read_line() -> Opt[Str] ! io", "ss_read_line"),
    call(GLOBAL, "read_lines() -> List[Str] ! io", "ss_read_lines"),
    call(GLOBAL, "args() -> List[Str] ! env", "ss_args"),
    call(GLOBAL, "env_var(name: Str) -> Opt[Str] ! env", "ss_env_var"),
    call(GLOBAL, "exit(code: Int) -> Unit ! proc", "ss_exit"),
    call(GLOBAL, "now_ms() -> Int ! time", "ss_now_ms"),
    call(GLOBAL, "mono_ns() -> Int ! time", "ss_mono_ns"),
    call(GLOBAL, "sleep_ms(ms: Int) -> Unit ! time", "ss_sleep_ms"),
    call(GLOBAL, "read_file(path: Str) -> Res[Str, Str] ! fs", "ss_read_file"),
    call(GLOBAL, "write_file(path: Str, s: Str) -> Res[Unit, Str] ! fs", "ss_write_file"),
    call(GLOBAL, "append_file(path: Str, s: Str) -> Res[Unit, Str] ! fs", "ss_append_file"),
    call(GLOBAL, "read_bytes(path: Str) -> Res[List[Int], Str] ! fs", "ss_read_bytes"),
    call(GLOBAL, "write_bytes(path: Str, bs: List[Int]) -> Res[Unit, Str] ! fs", "ss_write_bytes"),
    call(GLOBAL, "remove_file(path: Str) -> Res[Unit, Str] ! fs", "ss_remove_file"),
    call(GLOBAL, "rename(from: Str, to: Str) -> Res[Unit, Str] ! fs", "ss_rename"),
    call(GLOBAL, "copy_file(from: Str, to: Str) -> Res[Unit, Str] ! fs", "ss_copy_file"),
    call(GLOBAL, "exists(path: Str) -> Bool ! fs", "ss_exists"),
    call(GLOBAL, "is_dir(path: Str) -> Bool ! fs", "ss_is_dir"),
    call(GLOBAL, "file_size(path: Str) -> Res[Int, Str] ! fs", "ss_file_size"),
    call(GLOBAL, "modified_ms(path: Str) -> Res[Int, Str] ! fs", "ss_modified_ms"),
    call(GLOBAL, "list_dir(path: Str) -> Res[List[Str], Str] ! fs", "ss_list_dir"),
    call(GLOBAL, "mkdir(path: Str) -> Res[Unit, Str] ! fs", "ss_mkdir"),
    call(GLOBAL, "mkdir_all(path: Str) -> Res[Unit, Str] ! fs", "ss_mkdir_all"),
    call(GLOBAL, "remove_dir(path: Str) -> Res[Unit, Str] ! fs", "ss_remove_dir"),
];
