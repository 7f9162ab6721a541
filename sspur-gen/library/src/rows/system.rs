//! The rows of standard input, the process, clocks and files.

use crate::builtin::{Builtin, GLOBAL, call};

#[rustfmt::skip]
pub const ROWS: &[Builtin] = &[
    call(GLOBAL, "read_line() -> Opt[Str] ! io", "ss_read_line")
        .doc("Reads one line from standard input and drops its line ending, or gives `none` when the input is used up."),
    call(GLOBAL, "read_lines() -> List[Str] ! io", "ss_read_lines")
        .doc("Reads the rest of standard input as lines without their endings."),
    call(GLOBAL, "args() -> List[Str] ! env", "ss_args")
        .doc("The arguments that the program was started with, not counting its own name."),
    call(GLOBAL, "env_var(name: Str) -> Opt[Str] ! env", "ss_env_var")
        .doc("The value of the environment variable, or `none` if it is not set or is not UTF-8."),
    call(GLOBAL, "exit(code: Int) -> Unit ! proc", "ss_exit")
        .doc("Stops the program now, with `code` as its exit status."),
    call(GLOBAL, "now_ms() -> Int ! time", "ss_now_ms")
        .doc("The time of day, as milliseconds since the start of 1970 in UTC."),
    call(GLOBAL, "mono_ns() -> Int ! time", "ss_mono_ns")
        .doc("A reading in nanoseconds of a clock that only moves forward, for timing one moment against another."),
    call(GLOBAL, "sleep_ms(ms: Int) -> Unit ! time", "ss_sleep_ms")
        .doc("Waits for `ms` milliseconds."),
    call(GLOBAL, "read_file(path: Str) -> Res[Str, Str] ! fs", "ss_read_file")
        .doc("The text of the file, or an `err` if it cannot be read or is not UTF-8."),
    call(GLOBAL, "write_file(path: Str, s: Str) -> Res[Unit, Str] ! fs", "ss_write_file")
        .doc("Makes `s` the whole text of the file, which is created if need be."),
    call(GLOBAL, "append_file(path: Str, s: Str) -> Res[Unit, Str] ! fs", "ss_append_file")
        .doc("Writes `s` at the end of the file, which is created if need be."),
    call(GLOBAL, "read_bytes(path: Str) -> Res[List[Int], Str] ! fs", "ss_read_bytes")
        .doc("The contents of the file as numbers from 0 to 255."),
    call(GLOBAL, "write_bytes(path: Str, bs: List[Int]) -> Res[Unit, Str] ! fs", "ss_write_bytes")
        .doc("Makes the numbers, each from 0 to 255, the whole contents of the file."),
    call(GLOBAL, "remove_file(path: Str) -> Res[Unit, Str] ! fs", "ss_remove_file")
        .doc("Deletes a file or a symbolic link, or gives an `err` if there is none."),
    call(GLOBAL, "rename(from: Str, to: Str) -> Res[Unit, Str] ! fs", "ss_rename")
        .doc("Gives the file or directory at `from` the path `to`."),
    call(GLOBAL, "copy_file(from: Str, to: Str) -> Res[Unit, Str] ! fs", "ss_copy_file")
        .doc("Makes `to` a copy of the file `from`, with the same permissions."),
    call(GLOBAL, "exists(path: Str) -> Bool ! fs", "ss_exists")
        .doc("Whether there is a file or directory at the path, following symbolic links."),
    call(GLOBAL, "is_dir(path: Str) -> Bool ! fs", "ss_is_dir")
        .doc("Whether there is a directory at the path, following symbolic links."),
    call(GLOBAL, "file_size(path: Str) -> Res[Int, Str] ! fs", "ss_file_size")
        .doc("How many bytes the file has."),
    call(GLOBAL, "modified_ms(path: Str) -> Res[Int, Str] ! fs", "ss_modified_ms")
        .doc("When the file was last changed, as milliseconds since the start of 1970 in UTC."),
    call(GLOBAL, "list_dir(path: Str) -> Res[List[Str], Str] ! fs", "ss_list_dir")
        .doc("The names of what the directory holds, in sorted order."),
    call(GLOBAL, "mkdir(path: Str) -> Res[Unit, Str] ! fs", "ss_mkdir")
        .doc("Creates one directory, or gives an `err` if it is there already or its parent is not."),
    call(GLOBAL, "mkdir_all(path: Str) -> Res[Unit, Str] ! fs", "ss_mkdir_all")
        .doc("Creates the directory and any parents that it needs, and succeeds if it is there already."),
    call(GLOBAL, "remove_dir(path: Str) -> Res[Unit, Str] ! fs", "ss_remove_dir")
        .doc("Deletes a directory, which must be empty."),
    call(GLOBAL, "read_bin(path: Str) -> Res[Bytes, Str] ! fs", "ss_read_bin")
        .doc("The contents of the file as `Bytes`."),
    call(GLOBAL, "write_bin(path: Str, b: Bytes) -> Res[Unit, Str] ! fs", "ss_write_bin")
        .doc("Makes `b` the whole contents of the file, which is created if need be."),
    call(GLOBAL, "symlink(target: Str, link: Str) -> Res[Unit, Str] ! fs", "ss_symlink")
        .doc("Creates a symbolic link at `link` that points to `target`."),
    call(GLOBAL, "read_link(path: Str) -> Res[Str, Str] ! fs", "ss_read_link")
        .doc("The path that a symbolic link points to."),
    call(GLOBAL, "is_symlink(path: Str) -> Bool ! fs", "ss_is_symlink")
        .doc("Whether the path itself is a symbolic link."),
    call(GLOBAL, "file_mode(path: Str) -> Res[Int, Str] ! fs", "ss_file_mode")
        .doc("The file's permission bits, as a number from 0 to 4095."),
    call(GLOBAL, "set_mode(path: Str, mode: Int) -> Res[Unit, Str] ! fs", "ss_set_mode")
        .doc("Sets the file's permission bits to `mode`, a number from 0 to 4095."),
    call(GLOBAL, "run_cmd(prog: Str, args: List[Str], input: Str) -> Res[(Int, Str, Str), Str] ! proc", "ss_run_cmd")
        .doc("Runs a program to its end with `input` as its standard input, and gives its exit status, its output and its error output."),
    call(GLOBAL, "open_file(path: Str, mode: Str) -> Res[File, Str] ! fs", "ss_open_file")
        .doc("Opens a file in the mode `r`, `w`, `a`, `r+`, `w+` or `a+`; traps on any other mode."),
    call(GLOBAL, "with_file[A, e](path: Str, mode: Str, f: File -> A ! e) -> Res[A, Str] ! fs, e", "ss_with_file")
        .doc("Opens a file as `open_file` does, passes it to `f`, and closes it afterwards even if `f` raises an error."),
    call("File", "read(n: Int) -> Res[List[Int], Str] ! fs", "ss_file_read")
        .doc("Reads up to `n` bytes; traps if `n` is negative."),
    call("File", "read_line() -> Res[Opt[Str], Str] ! fs", "ss_file_read_line")
        .doc("Reads one line and drops its line ending, or gives `ok(none)` at the end of the file."),
    call("File", "read_all() -> Res[Str, Str] ! fs", "ss_file_read_all")
        .doc("Reads the rest of the file as text."),
    call("File", "lines() -> Res[List[Str], Str] ! fs", "ss_file_lines")
        .doc("Reads the rest of the file as lines without their endings."),
    call("File", "fold_lines[A, e](init: A, g: (A, Str) -> A ! e) -> Res[A, Str] ! fs, e", "ss_file_fold_lines")
        .doc("Starts from `init`, and has `g` combine the value so far with each line that is left."),
    call("File", "write(s: Str) -> Res[Unit, Str] ! fs", "ss_file_write")
        .doc("Writes the text `s` to the file."),
    call("File", "write_bytes(bs: List[Int]) -> Res[Unit, Str] ! fs", "ss_file_write_bytes")
        .doc("Writes the numbers, each from 0 to 255, to the file as bytes."),
    call("File", "seek(pos: Int) -> Res[Unit, Str] ! fs", "ss_file_seek")
        .doc("Moves the position to `pos` bytes from the start."),
    call("File", "close() -> Res[Unit, Str] ! fs", "ss_file_close")
        .doc("Closes the file, after which any use of it gives an `err`."),
    call("File", "tell() -> Res[Int, Str] ! fs", "ss_file_tell")
        .doc("The position, in bytes from the start."),
    call("File", "size() -> Res[Int, Str] ! fs", "ss_open_file_size")
        .doc("How many bytes the file has."),
];
