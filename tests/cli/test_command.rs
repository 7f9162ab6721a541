//! `sspur test` and its flags.

use crate::sandbox::{Ran, Sandbox, has_tool};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

fn package() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("outside", "outside", "", "test never_run = false\n");
    sandbox.package(
        "app/core",
        "core",
        "",
        "pub fn two() -> Int\n  ex two() == 2\n= 2\n\ntest wrong = \"<&>\" == \"\"\n",
    );
    let source = "fn noisy() -> Bool ! log\n= do\n  log(\"hi\")\n  true\n\ntest talks = noisy()\ntest sums = core.two() + 1 == 3\n";
    sandbox.package(
        "app",
        "app",
        "core = 'core'\noutside = '../outside'",
        source,
    );
    sandbox
}

#[test]
fn all_adds_the_tests_of_modules_and_says_where_a_failure_is() {
    let sandbox = package();
    assert_eq!(
        sandbox.sspur_in("app", "test --full").ok().stdout,
        "pass  talks\npass  sums\n2 passed, 0 failed\n"
    );
    let module = sandbox.path("app/core/lib.ssp").canonicalize().unwrap();
    let expected = format!(
        "pass  talks\npass  sums\npass  core.two.ex1\nFAIL  core.wrong: left \"<&>\", right \"\"\n      at {}:5\n3 passed, 1 failed\n",
        module.display()
    );
    for jobs in [1, 2] {
        assert_eq!(
            sandbox
                .sspur_in("app", &format!("test --all --full -j {jobs} --junit r.xml"))
                .fails(1, "")
                .stdout,
            expected
        );
    }
    let xml = sandbox.text("app/r.xml");
    assert!(
        xml.contains(r#"<testsuite name="core" tests="2" failures="1">"#)
            && xml.contains("left &quot;&lt;&amp;&gt;&quot;"),
        "{xml}"
    );
}

#[test]
fn filter_chooses_by_test_or_module_and_show_logs_shows_them() {
    let sandbox = package();
    assert_eq!(
        sandbox
            .sspur_in("app", "test --all --filter talk --show-logs")
            .ok()
            .stdout,
        "pass  talks\n      | hi\n1 passed, 0 failed\n"
    );
    let by_module = sandbox.counted(&mut sandbox.command("app", "test --all --filter core"));
    assert!(
        by_module.stdout.ends_with("\n1 passed, 1 failed\n") && by_module.count("nodes.run") == 0
    );
}

#[test]
fn a_test_that_exits_or_never_ends_fails_alone() {
    let source = "\
fn leave() -> Bool ! proc
= do
  exit(0)
  true

fn spin() -> Bool ! div
= do
  var n = 0
  while n >= 0
    n := (n + 1) % 7
  true

test a_leaves = leave()
test a_stays = true
test spins = spin()
";
    let sandbox = Sandbox::with(&[("a.ssp", source)]);
    assert_eq!(
        sandbox
            .sspur("test a.ssp -j 1 --filter a_")
            .fails(1, "")
            .stdout,
        "FAIL  a_leaves: exited with code 0\n1 passed, 1 failed\n"
    );
    assert_eq!(
        sandbox
            .sspur("test a.ssp --filter spins --timeout 100ms")
            .fails(1, "")
            .stdout,
        "FAIL  spins: timed out after 0.1 s\n0 passed, 1 failed\n"
    );
    assert_eq!(
        sandbox
            .sspur("test a.ssp --filter stays --timeout 2m")
            .ok()
            .stdout,
        "1 passed, 0 failed\n"
    );
}

#[test]
fn a_filter_that_matches_nothing_fails() {
    let sandbox = package();
    for words in ["test --filter absent", "test --all --filter absent"] {
        sandbox
            .sspur_in("app", words)
            .fails(1, "no test has 'absent' in its name");
    }
    sandbox
        .sspur_in("app", "test --filter core")
        .fails(1, "add --all");
}

#[test]
fn modules_with_tests_that_were_left_out_are_named() {
    let sandbox = package();
    let note = "note: the tests of 1 module were left out (core); add --all to run them\n";
    // The second run takes the shortcut.
    for _ in 0..2 {
        assert_eq!(sandbox.sspur_in("app", "test").ok().stderr, note);
    }
    assert_eq!(sandbox.sspur_in("app", "test --all").stderr, "");
    sandbox.write("app/core/lib.ssp", "pub fn two() -> Int = 2\n");
    assert_eq!(sandbox.sspur_in("app", "test").ok().stderr, "");
}

#[test]
fn tests_need_no_temporary_folder() {
    let sandbox = Sandbox::with(&[("a.ssp", "test fine = true\n")]);
    sandbox.sspur("test a.ssp").ok();
    let ran = Ran::of(
        sandbox
            .command("", "test a.ssp")
            .env("TMPDIR", sandbox.path("absent")),
    );
    assert_eq!(ran.ok().stdout, "1 passed, 0 failed\n");
}

#[test]
fn a_program_that_cannot_start_is_an_error_and_not_a_failed_test() {
    if !has_tool("cc") {
        return;
    }
    let library = "#include <unistd.h>\nlong two(void) { return 2; }\n\
        __attribute__((constructor)) static void start(void) { _exit(3); }\n";
    let source = "extern fn two() -> Int ! ffi from \"./libtwo.so\"\n\ntest is_two = two() == 2\n";
    let sandbox = Sandbox::with(&[("two.c", library), ("a.ssp", source)]);
    Ran::of(
        sandbox
            .program("cc")
            .args(["-shared", "-fPIC", "two.c", "-o", "libtwo.so"]),
    )
    .ok();
    let cause = "cannot run the tests: their program exited with code 3 before it started is_two";
    assert_eq!(sandbox.sspur("test a.ssp").fails(1, cause).stdout, "");
}

#[test]
fn an_interrupted_run_names_the_running_test_and_the_failures_so_far() {
    let source = "\
fn hang() -> Bool ! io, div
= do
  eprint(\"hanging\")
  var n = 0
  while n >= 0
    n := (n + 1) % 7
  true

test fine = true
test wrong = 1 == 2
test hangs = hang()
test later = true
";
    let sandbox = Sandbox::with(&[("a.ssp", source)]);
    // A terminal signals the whole group, and a CI runner may signal only the command.
    for (signal, whole_group) in [(Signal::INT, true), (Signal::TERM, false)] {
        let mut command = sandbox.command("", "test a.ssp -j 1 --junit r.xml");
        command
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut errors = BufReader::new(child.stderr.take().unwrap()).lines();
        assert_eq!(errors.next().unwrap().unwrap(), "hanging");
        let send = if whole_group {
            kill_process_group
        } else {
            kill_process
        };
        send(Pid::from_child(&child), signal).unwrap();
        let output = child.wait_with_output().unwrap();
        let expected = "FAIL  wrong: left 1, right 2\nFAIL  hangs: still running when interrupted\n\
            1 passed, 2 failed, 1 not started\n";
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected);
        assert_eq!(output.status.code(), Some(128 + signal.as_raw()));
        // The stream ends, so the hung process is gone too.
        assert_eq!(
            errors.map(Result::unwrap).collect::<Vec<_>>(),
            ["interrupted"]
        );
        assert!(sandbox.text("r.xml").contains(r#"failures="2""#));
    }
}

#[test]
fn list_names_the_tests_in_running_order_and_compiles_nothing() {
    let sandbox = package();
    let list = |flags: &str| sandbox.stats("app", &format!("test --list {flags}"));
    assert_eq!(list("").ok().stdout, "talks\nsums\n");
    let all = list("--all").ok();
    assert_eq!(all.stdout, "talks\nsums\ncore.two.ex1\ncore.wrong\n");
    assert_eq!(all.count("nodes.run"), 0);
    assert_eq!(list("--all --filter wr").ok().stdout, "core.wrong\n");
    let sspur = |words| sandbox.sspur_in("app", words);
    sspur("test --list --filter wr").fails(1, "no test has 'wr' in its name");
    sandbox.write("app/lib.ssp", "test broken = missing\n");
    assert_eq!(sspur("test --list").fails(1, "E_UNKNOWN_NAME").stdout, "");
}
