//! Diagnostics as the user sees them. Those of the parser and the checker have their snapshots in
//! `sspur-gen/check/tests`; the rest have theirs here.

use crate::sandbox::{HELLO, Ran, Sandbox, has_tool};

const WRONG: &str = "fn f() -> F64\n= 1\n";

/// Standard error of a command, with the sandbox's folder left out of its paths.
fn shown(sandbox: &Sandbox, words: &str) -> String {
    let folder = sandbox.path("").display().to_string();
    sandbox.sspur(words).stderr.replace(&folder, "")
}

#[test]
fn colour_is_for_terminals_unless_the_environment_says_otherwise() {
    let sandbox = Sandbox::with(&[("a.ssp", WRONG)]);
    let run = |mut command: std::process::Command, settings: &[&str]| {
        for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CI"] {
            command.env_remove(name);
        }
        command
            .env("TERM", "xterm")
            .envs(settings.iter().map(|name| (name, "1")));
        let ran = Ran::of(&mut command).fails(1, "");
        ran.stdout + &ran.stderr
    };
    let piped = |words, settings| run(sandbox.command("", words), settings);
    let (plain, forced) = (
        piped("check a.ssp", &[]),
        piped("check a.ssp", &["CLICOLOR_FORCE"]),
    );
    assert!(
        !plain.contains('\x1b') && forced.contains("\x1b[91mE_TYPE_MISMATCH"),
        "{forced:?}"
    );
    assert_eq!(anstream::adapter::strip_str(&forced).to_string(), plain);
    assert_eq!(piped("check a.ssp", &["CLICOLOR_FORCE", "NO_COLOR"]), plain);
    assert!(!piped("check a.ssp --json", &["CLICOLOR_FORCE"]).contains('\x1b'));
    if has_tool("script") {
        let on_terminal = |settings| {
            let mut script = sandbox.program("script");
            script.args(["-qec", "\"$PROGRAM\" check a.ssp", "/dev/null"]);
            script.env("PROGRAM", env!("CARGO_BIN_EXE_sspur"));
            run(script, settings).replace("\r\n", "\n")
        };
        assert_eq!(on_terminal(&[]), forced);
        assert_eq!(on_terminal(&["NO_COLOR"]), plain);
    }
}

#[test]
fn thousands_of_errors_on_one_line_take_work_and_text_in_step_with_their_number() {
    let cost = |errors: usize| {
        let source = format!("fn f() -> List[Int] = [{}]", "\"é\", ".repeat(errors));
        let sandbox = Sandbox::with(&[("a.ssp", &source)]);
        let ran = sandbox.counted(&mut sandbox.command("", "build a.ssp"));
        assert_eq!(ran.stderr.matches("E_TYPE_MISMATCH").count(), errors);
        [ran.count("diagnostics.bytes_scanned"), ran.stderr.len()]
    };
    for (few, many) in cost(1_000).into_iter().zip(cost(4_000)) {
        assert!(0 < few && many < 5 * few, "{few} then {many}");
    }
}

#[test]
fn source_that_is_not_utf8() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("a.ssp", b"fn f() -> Str\n= \"caf\xe9\"\n");
    insta::assert_snapshot!(shown(&sandbox, "check a.ssp"));
}

#[test]
fn a_conversion_that_may_trap() {
    let sandbox = Sandbox::with(&[("a.ssp", "fn f(x: F64) -> Int\n= x.round\n")]);
    insta::assert_snapshot!(shown(&sandbox, "check a.ssp"));
}

#[test]
fn unknown_keys_in_a_manifest() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(
        "app",
        "app",
        "m = { path = \"m\", branch = \"main\", pth = 1 }",
        HELLO,
    );
    sandbox.package("app/m", "m", "", "");
    insta::assert_snapshot!(shown(&sandbox, "check app/lib.ssp"));
}
