//! `--watch` starts again when anything that a build reads changes.

use crate::sandbox::{Ran, Sandbox, has_tool};
use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

/// A running command and the lines that it prints. It is killed when dropped.
struct Watcher(Child, Receiver<String>);

impl Watcher {
    fn start(sandbox: &Sandbox, words: &str) -> Watcher {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = sandbox.command("", words);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        Watcher(command.spawn().unwrap(), lines)
    }

    #[track_caller]
    fn prints(&self, wanted: &str) {
        let mut lines = std::iter::from_fn(|| self.1.recv_timeout(Duration::from_secs(120)).ok());
        assert!(
            lines.any(|line| line.contains(wanted)),
            "never saw {wanted}"
        );
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn watch_follows_a_save_by_rename_and_a_new_module() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(".", "app", "", "fn a() -> Int = 1\n");
    let watcher = Watcher::start(&sandbox, "check --all --watch");
    watcher.prints("ok 1 definitions");
    sandbox.write("saved", "fn a() -> Int = 1\nfn b() -> Int = 2\n");
    std::fs::rename(sandbox.path("saved"), sandbox.path("lib.ssp")).unwrap();
    watcher.prints("ok 2 definitions");
    sandbox.edit("sspur.toml", "[deps]", "[deps]\ncore = 'deep/core'");
    watcher.prints("cannot open");
    sandbox.package("deep/core", "core", "", "fn c() -> Int = 3\n");
    watcher.prints("ok 3 definitions");
}

#[test]
fn watch_follows_an_extern_library_that_appears_and_is_rebuilt() {
    if !has_tool("cc") {
        return;
    }
    let source = "extern fn two() -> Int ! ffi from \"two\"\n\ntest is_two = two() == 2\n";
    let sandbox = Sandbox::with(&[("a.ssp", source), ("native/keep", "")]);
    let make_library = |value: u8| {
        sandbox.write("two.c", format!("long two(void) {{ return {value}; }}\n"));
        let words = ["-shared", "-fPIC", "two.c", "-o", "native/libtwo.so"];
        Ran::of(sandbox.program("cc").args(words)).ok();
    };
    let watcher = Watcher::start(&sandbox, "test a.ssp -L native --watch");
    watcher.prints("cannot load library two");
    make_library(2);
    watcher.prints("1 passed, 0 failed");
    make_library(3);
    watcher.prints("0 passed, 1 failed");
}

#[test]
fn a_watched_program_does_not_outlive_the_watcher() {
    let source =
        "fn main() -> Unit ! log, io\n= do\n  eprint(\"started\")\n  line = read_line()\n  ()\n";
    let sandbox = Sandbox::with(&[("a.ssp", source)]);
    let (reader, writer) = std::io::pipe().unwrap();
    let (input, _keeps_it_waiting) = std::io::pipe().unwrap();
    let mut command = sandbox.command("", "run a.ssp --watch");
    let mut watcher = command.stdin(input).stderr(writer).spawn().unwrap();
    drop(command);
    let (sender, lines) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(reader)
            .lines()
            .try_for_each(|line| sender.send(line.unwrap()))
    });
    let next = || lines.recv_timeout(std::time::Duration::from_secs(60));
    let first = next();
    watcher.kill().unwrap();
    watcher.wait().unwrap();
    assert_eq!(first.unwrap(), "started");
    assert_eq!(next(), Err(std::sync::mpsc::RecvTimeoutError::Disconnected));
}
