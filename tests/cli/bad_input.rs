//! Each kind of bad input gets one clear message, and loses nothing.

use crate::sandbox::{HELLO, Ran, Sandbox};

#[track_caller]
fn one_line(ran: Ran, code: i32, message: &str) {
    let ran = ran.fails(code, message);
    assert_eq!(
        (ran.stderr.lines().count(), &*ran.stdout),
        (1, ""),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_broken_package_graph_gives_one_message() {
    let sandbox = Sandbox::with(&[("empty/readme", ""), ("bare/sspur.toml", "name = 'bare'")]);
    sandbox.package("a", "a", "b = '../b'", "");
    sandbox.package("b", "b", "a = '../a'", "");
    sandbox.package("one", "lib", "", "pub fn f() -> Int = 1\n");
    sandbox.package("two", "lib", "", "pub fn f() -> Int = 2\n");
    sandbox.package("user", "user", "lib = '../two'", "");
    for (deps, message) in [
        ("x = ", "app/sspur.toml: line 4: "),
        ("gone = '../gone'", "cannot open "),
        (
            "empty = '../empty'",
            "empty: no sspur.toml, so it is not a package",
        ),
        (
            "bare = '../bare'",
            "bare: no source; set src in sspur.toml or add lib.ssp",
        ),
        ("other = '../one'", "one is named lib, not other"),
        ("a = '../a'", "dependency cycle: a -> b -> a"),
        (
            "lib = '../one'\nuser = '../user'",
            "E_DEP_CONFLICT two versions of lib",
        ),
        (
            "http = { version = '1' }",
            "SSPUR_INDEX must be a folder that holds packages/",
        ),
    ] {
        sandbox.package("app", "app", deps, HELLO);
        one_line(sandbox.sspur_in("app", "build"), 1, message);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let sandbox = Sandbox::with(&[]);
    one_line(
        sandbox.sspur("run gone.ssp"),
        2,
        "cannot read gone.ssp: No such file",
    );
    one_line(sandbox.sspur("check"), 1, "no sspur.toml here or above");
    sandbox.write("a.ssp", b"// ok\n// caf\xe9\n");
    sandbox
        .sspur("check a.ssp")
        .fails(1, "a.ssp:2:7 E_LEX_CHAR invalid UTF-8 at byte offset 12");
}

#[test]
fn a_damaged_graph_file_gives_one_message() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    sandbox.sspur("graph emit a.ssp -o build.graph").ok();
    let whole = sandbox.read("build.graph");
    sandbox.write("build.graph", &whole[..whole.len() / 2]);
    one_line(sandbox.sspur("graph dump build.graph"), 1, "build.graph");
}

#[test]
fn a_missing_compiler_gives_one_message_and_does_not_stop_check() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    let with = |words, name, value| Ran::of(sandbox.command("", words).env(name, value));
    one_line(
        with("run a.ssp", "CC", "no-such-cc"),
        1,
        "cannot find the C compiler 'no-such-cc'",
    );
    one_line(with("run a.ssp", "CC", "false"), 1, "does not work");
    one_line(with("run a.ssp", "PATH", "none"), 1, "no C compiler");
    one_line(
        with("run a.ssp", "SSPUR_CFLAGS", "--no-such-flag"),
        1,
        "--no-such-flag",
    );
    with("check a.ssp", "PATH", "none").ok();
}

#[test]
fn a_flag_or_command_that_is_lacking_is_refused_by_name() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    one_line(
        sandbox.sspur("run a.ssp --interp"),
        2,
        "'--interp' is not supported",
    );
    one_line(
        sandbox.sspur("build a.ssp --target aarch64-qemu"),
        2,
        "'--target' is not supported",
    );
    one_line(
        sandbox.sspur("publish --dry-run"),
        2,
        "'publish' is not supported",
    );
    one_line(
        sandbox.sspur("run a.ssp --lto fat"),
        1,
        "unknown --lto 'fat' (use off, thin or full)",
    );
    sandbox.sspur("run a.ssp --colour").fails(2, "--colour");
    one_line(sandbox.sspur("deps list"), 1, "usage: sspur deps fetch");
    sandbox.sspur("").fails(2, "Usage");
    assert_eq!(
        sandbox.sspur("version").ok().stdout,
        format!("sspur {}\n", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let sandbox = Sandbox::with(&[]);
    let file = std::fs::File::create(sandbox.path("huge.ssp")).unwrap();
    file.set_len(2 << 30).unwrap();
    one_line(sandbox.sspur("check huge.ssp"), 2, "larger than 1 GiB");
    let mut executor = sandbox.program(env!("CARGO_BIN_EXE_sspur-exec"));
    one_line(
        Ran::of(executor.args(["-f", "huge.ssp"])),
        1,
        "larger than 1 GiB",
    );
}

#[test]
fn a_lone_file_runs_when_the_store_cannot_be_written() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("not-a-folder", ""), ("tmp/keep", "")]);
    let mut command = sandbox.command("", "run a.ssp");
    command
        .env("SSPUR_CACHE", sandbox.path("not-a-folder"))
        .env("TMPDIR", sandbox.path("tmp"));
    let ran = Ran::of(&mut command).fails(0, "warning: cannot write to the store");
    assert_eq!(ran.stdout, "hello\n");
}
