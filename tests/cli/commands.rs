//! What `check`, `run`, `build`, `new` and `doctor` print and leave behind.

use crate::sandbox::{HELLO, Ran, Sandbox};

const WRONG: &str = "fn one() -> Int\n= \"é\" + missing\n";
const WARNS: &str = "fn one() -> Int ! log\n= 1\n\nfn main() -> Unit ! log\n= log(\"{one()}\")\n";

#[test]
fn a_new_package_checks_runs_tests_and_builds() {
    let sandbox = Sandbox::with(&[]);
    sandbox.sspur("new hello").ok();
    assert_eq!(
        sandbox.sspur_in("hello", "check").ok().stdout,
        "ok 3 definitions\n"
    );
    let ran = sandbox.sspur_in("hello", "run").ok();
    assert_eq!((&*ran.stdout, &*ran.stderr), ("Hello, world!\n", ""));
    assert_eq!(
        sandbox.sspur_in("hello", "test").ok().stdout,
        "2 passed, 0 failed\n"
    );
    let summary = sandbox.sspur_in("hello", "build").ok().stdout;
    assert!(
        summary.starts_with("built ") && summary.lines().count() == 1,
        "{summary}"
    );
    assert_eq!(
        Ran::of(&mut sandbox.program(sandbox.path("hello/hello"))).stdout,
        "Hello, world!\n"
    );
    assert_eq!(sandbox.text("hello/.sspur-build/.gitignore"), "*\n");
    sandbox.sspur("new hello").fails(1, "exists already");
    sandbox.sspur("new Hello").fails(2, "must be lowercase");
}

#[test]
fn a_source_error_has_its_place_an_excerpt_and_a_json_form() {
    let sandbox = Sandbox::with(&[("a.ssp", WRONG)]);
    for command in ["check", "run", "test", "build"] {
        let ran = sandbox
            .sspur(&format!("{command} a.ssp"))
            .fails(1, "  2 | = \"é\" + missing\n    |         ^^^^^^^\n");
        assert!(
            ran.stderr.starts_with("a.ssp:2:9 E_UNKNOWN_NAME ") && ran.stdout.is_empty(),
            "{ran:?}"
        );
    }
    let json = sandbox.sspur("check --json a.ssp").fails(1, "").stdout;
    assert!(
        json.starts_with(
            r#"{"code":"E_UNKNOWN_NAME","severity":"error","def":"one","span":[25,32],"msg":"#
        ),
        "{json}"
    );
}

#[test]
fn a_warning_is_shown_again_by_a_build_that_does_nothing() {
    let sandbox = Sandbox::with(&[("a.ssp", WARNS)]);
    let first = sandbox
        .sspur("run a.ssp")
        .fails(0, " warning W_EFFECT_UNUSED ");
    for words in ["run a.ssp", "check a.ssp"] {
        let again = sandbox.stats("", words);
        assert_eq!(
            (again.count("packages.checked"), &again.stderr),
            (0, &first.stderr)
        );
    }
}

#[test]
fn a_program_gets_its_arguments_and_gives_its_exit_code() {
    let source = "fn main() -> Unit ! log, env, proc\n= do\n  log(\"{args()}\")\n  exit(7)\n";
    let sandbox = Sandbox::with(&[("a.ssp", source)]);
    let ran = sandbox
        .sspur("run -j 1 a.ssp x -v --jobs 1 -5 -- --debug --")
        .fails(7, "");
    assert_eq!(ran.stdout, "[\"x\", \"-v\", \"-5\", \"--debug\", \"--\"]\n");
    sandbox.package("p", "p", "", source);
    assert_eq!(sandbox.sspur_in("p", "run -- x").stdout, "[\"x\"]\n");
}

#[test]
fn a_file_runs_whatever_its_name() {
    let sandbox = Sandbox::with(&[]);
    for name in ["-x.ssp", "@a b.ssp", "..ssp"] {
        sandbox.write(name, HELLO);
        assert_eq!(
            Ran::of(sandbox.command("", "run --").arg(name)).ok().stdout,
            "hello\n"
        );
    }
}

#[test]
fn a_missing_or_misshapen_main_is_reported() {
    let sandbox = Sandbox::with(&[
        ("none.ssp", "fn f() -> Int = 1\n"),
        ("odd.ssp", "fn main(n: Int) -> Int = n\n"),
    ]);
    sandbox
        .sspur("run none.ssp")
        .fails(1, "runtime error: no 'main' function\n");
    sandbox
        .sspur("run odd.ssp")
        .fails(1, "runtime error: 'main' must take no parameters\n");
    sandbox
        .sspur("build none.ssp -o out")
        .fails(2, "no 'main' function");
    assert_eq!(
        sandbox.sspur("test none.ssp").ok().stdout,
        "0 passed, 0 failed\n"
    );
}

#[test]
fn output_into_a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    for words in [
        "check a.ssp",
        "graph dump a.ssp",
        "completions bash",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            Ran::of(sandbox.command("", words).stdout(writer))
                .ok()
                .stderr,
            ""
        );
    }
}

#[test]
fn doctor_names_the_tools_and_what_is_missing() {
    let sandbox = Sandbox::with(&[]);
    let report = sandbox.sspur("doctor").ok().stdout;
    let rows: Vec<_> = report
        .lines()
        .filter_map(|line| line.split(' ').next())
        .collect();
    assert_eq!(
        rows,
        [
            "compiler",
            "linker",
            "z3",
            "git",
            "cores",
            "observing",
            "memory",
            "store",
            "trial"
        ]
    );
    let bare = Ran::of(sandbox.command("", "doctor").env("PATH", sandbox.path(""))).fails(1, "");
    assert!(bare.stdout.contains("install clang"), "{}", bare.stdout);
}

#[test]
fn progress_is_shown_on_a_terminal_and_nowhere_else() {
    let sandbox = Sandbox::with(&[("hello.ssp", HELLO)]);
    assert!(!sandbox.sspur("build hello.ssp").ok().stderr.contains('\r'));
    if sspur_skip::has_tool("script") {
        sandbox.empty_store();
        let mut terminal = sandbox.program("script");
        terminal
            .env("TERM", "xterm")
            .env("COMPILER", env!("CARGO_BIN_EXE_sspur"));
        let shown = Ran::of(terminal.args(["-qec", "\"$COMPILER\" build hello.ssp", "/dev/null"]))
            .ok()
            .stdout;
        assert!(
            shown.contains("] 0/") && shown.contains("built hello"),
            "{shown:?}"
        );
    }
}
