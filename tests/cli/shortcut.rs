//! An unchanged build only looks at files, and no change gets past that look.

use crate::sandbox::{HELLO, Ran, Sandbox};
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::symlink;
use std::process::Stdio;

/// Runs twice, and gives the output of the first run. The second must take the shortcut.
#[track_caller]
fn run_twice(sandbox: &Sandbox, folder: &str, words: &str) -> String {
    let first = sandbox.sspur_in(folder, words).ok().stdout;
    assert_eq!(sandbox.stats(folder, words).count("shortcuts.taken"), 1);
    first
}

#[test]
fn an_edit_that_keeps_size_and_modification_time_is_seen() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    let modified = fs::metadata(sandbox.path("a.ssp"))
        .unwrap()
        .modified()
        .unwrap();
    assert_eq!(run_twice(&sandbox, "", "run a.ssp"), "hello\n");
    sandbox.edit("a.ssp", "hello", "jello");
    fs::File::options()
        .write(true)
        .open(sandbox.path("a.ssp"))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(run_twice(&sandbox, "", "run a.ssp"), "jello\n");
}

#[test]
fn a_file_that_appears_or_a_link_that_moves_is_seen() {
    let uses = "fn main() -> Unit ! log\n= log(\"{lib.f()}\")\n";
    let sandbox = Sandbox::with(&[
        ("app/sspur.toml", "name = 'app'\n[deps]\nlib = '../lib'"),
        ("app/main.ssp", uses),
        ("app/sub/x", ""),
    ]);
    sandbox.package("one", "lib", "", "pub fn f() -> Int = 1\n");
    sandbox.package("two", "lib", "", "pub fn f() -> Int = 2\n");
    symlink("one", sandbox.path("lib")).unwrap();
    assert_eq!(run_twice(&sandbox, "app/sub", "run"), "1\n");
    fs::remove_file(sandbox.path("lib")).unwrap();
    symlink("two", sandbox.path("lib")).unwrap();
    assert_eq!(run_twice(&sandbox, "app/sub", "run"), "2\n");
    sandbox.write("app/lib.ssp", HELLO);
    assert_eq!(run_twice(&sandbox, "app/sub", "run"), "hello\n");
    sandbox.package("app/sub", "sub", "", &HELLO.replace("hello", "nearer"));
    assert_eq!(run_twice(&sandbox, "app/sub", "run"), "nearer\n");
}

#[test]
fn a_changed_output_variable_or_compiler_is_seen() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]).in_tier("full");
    let wrapper = sandbox.script("my-cc", "exec cc \"$@\"");
    let build = |cflags| {
        sandbox
            .counted(
                sandbox
                    .command("", "build a.ssp -o out")
                    .env("CC", &wrapper)
                    .env("SSPUR_CFLAGS", cflags),
            )
            .ok()
    };
    let cold = build("").count("nodes.run.compile");
    assert_eq!(build("").count("shortcuts.taken"), 1);
    let program = sandbox.read("out");
    sandbox.write("out", "spoilt");
    assert!(build("").count("nodes.run") == 0 && sandbox.read("out") == program);
    assert_eq!(build("-O1").count("nodes.run.compile"), cold);
    sandbox.script("my-cc", "exec cc -DNEW \"$@\"");
    assert_eq!(build("-O1").count("nodes.run.compile"), cold);
}

#[test]
fn a_file_that_the_compilers_flags_name_is_an_input() {
    let outer = "#include \"inner.h\"\n";
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("extra.h", outer), ("inner.h", "")]);
    let cflags = format!("-include '{}'", sandbox.path("extra.h").display());
    let run = || {
        Ran::of(
            sandbox
                .command("", "run a.ssp")
                .env("SSPUR_CFLAGS", &cflags),
        )
    };
    run().ok();
    sandbox.write("inner.h", "#error it is included\n");
    run().fails(1, "it is included");
    sandbox.write("extra.h", "#error now it is read\n");
    run().fails(1, "now it is read");
}

#[test]
fn a_file_that_the_linkers_flags_name_is_an_input() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("versions", "{ local: *; };\n")]);
    let cflags = format!(
        "'-Wl,--version-script={}'",
        sandbox.path("versions").display()
    );
    let run = || {
        Ran::of(
            sandbox
                .command("", "run a.ssp")
                .env("SSPUR_CFLAGS", &cflags),
        )
    };
    run().ok();
    sandbox.write("versions", "{ broken");
    run().fails(1, "versions");
}

#[test]
fn concurrent_runs_in_one_folder_each_get_their_own_program() {
    let sandbox = Sandbox::with(&[("other.ssp", &HELLO.replace("hello", "other"))]);
    sandbox.package(".", "app", "", &format!("{HELLO}test yes = true\n"));
    let cases = [
        ("run", "hello\n"),
        ("run --debug", "hello\n"),
        ("run other.ssp", "other\n"),
        ("test", "1 passed, 0 failed\n"),
    ];
    std::thread::scope(|scope| {
        for (words, expected) in cases {
            let sandbox = &sandbox;
            scope.spawn(move || {
                (0..3).for_each(|_| {
                    assert_eq!(
                        Ran::of(&mut sandbox.command("", words)).ok().stdout,
                        expected
                    )
                })
            });
        }
    });
}

#[test]
fn a_second_build_in_a_folder_says_that_it_waits() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(".", "app", "", HELLO);
    sandbox.sspur("run").ok();
    let lock = fs::File::open(sandbox.path(".sspur-build/run/lock")).unwrap();
    lock.lock().unwrap();
    let mut command = sandbox.command("", "run");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (sender, lines) = std::sync::mpsc::channel();
    let stderr = BufReader::new(child.stderr.take().unwrap());
    std::thread::spawn(move || {
        stderr
            .lines()
            .try_for_each(|line| sender.send(line.unwrap()))
    });
    let said = lines.recv_timeout(std::time::Duration::from_secs(60));
    lock.unlock().unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"hello\n");
    assert!(said.unwrap().contains("waiting for another build"));
}
