//! Diagnostics as the user sees them. Those of the parser and the checker have their snapshots in
//! `sspur-gen/check/tests`; the rest have theirs here.

use crate::sandbox::{HELLO, Ran, Sandbox, has_tool};

const WRONG: &str = "fn f() -> F64\n= 1\n";

/// Standard error of a command, with `SANDBOX` for the folder that it ran in.
fn shown(sandbox: &Sandbox, words: &str) -> String {
    let folder = sandbox.path("").display().to_string();
    sandbox
        .sspur(words)
        .stderr
        .replace(folder.trim_end_matches('/'), "SANDBOX")
}

/// Leaves out what depends on the machine: the text between `from` and the next `to`.
fn elide(text: &str, from: &str, to: &str) -> String {
    let (before, rest) = text.split_once(from).expect(text);
    format!(
        "{before}{from}...{to}{}",
        rest.split_once(to).expect(text).1
    )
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

#[test]
fn a_cached_error_points_to_where_another_package_now_declares_the_function() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package(
        "app",
        "app",
        "m = { path = \"m\" }",
        "fn f() -> Int = m.twice(\"2\")\n",
    );
    sandbox.package("app/m", "m", "", "pub fn twice(n: Int) -> Int = n * 2\n");
    insta::assert_snapshot!(shown(&sandbox, "check app/lib.ssp"));
    assert!(
        !sandbox
            .sspur_in("app", "check --json")
            .stdout
            .contains("declared here")
    );

    sandbox.write(
        "app/m/lib.ssp",
        "// Doubles.\n\npub fn twice(n: Int) -> Int\n= n + n\n",
    );
    let again = sandbox
        .counted(&mut sandbox.command("app", "build"))
        .fails(1, "m/lib.ssp:3:14\n");
    assert_eq!(again.count("packages.checked"), 1);
}

#[test]
fn libraries_that_cannot_be_used() {
    let sandbox = Sandbox::with(&[("one.c", "long pick(void) { return 1; }\n")]);
    for library in ["liba.so", "libb.so"] {
        Ran::of(
            sandbox
                .program("cc")
                .args(["-shared", "-fPIC", "one.c", "-o", library]),
        )
        .ok();
    }
    let build = |libraries: &[&str]| {
        let declare =
            |(n, from)| format!("extern fn f{n}() -> Int ! ffi from \"{from}\" as \"pick\"\n");
        let externs: String = libraries.iter().enumerate().map(declare).collect();
        let calls: Vec<_> = (0..libraries.len()).map(|n| format!("f{n}()")).collect();
        let main = format!("fn main() ! log, ffi = log(({}).str)\n", calls.join(" + "));
        sandbox.write("a.ssp", externs + &main);
        shown(&sandbox, "build a.ssp")
    };
    let text = build(&["./absent.so", "./one.c", "absent"]) + &build(&["./liba.so", "./libb.so"]);
    insta::assert_snapshot!(elide(&text, "looked in ", ";"));
}

#[test]
fn a_definition_too_long_for_the_address_space() {
    let source = format!("fn f(x: Int) -> Int\n= x{}\n", "+x".repeat(99_000));
    let sandbox = Sandbox::with(&[("a.ssp", &source)]);
    let script = "ulimit -v 600000 && exec \"$0\" check a.ssp";
    let ran = Ran::of(
        sandbox
            .program("sh")
            .args(["-c", script, env!("CARGO_BIN_EXE_sspur")]),
    );
    insta::assert_snapshot!(elide(&ran.stderr, "'ulimit -v' to ", ","));
}

#[test]
fn dependencies_that_cannot_be_resolved() {
    let sandbox = Sandbox::with(&[]);
    sandbox.package("a", "a", "b = '../b'", "");
    sandbox.package("b", "b", "a = '../a'", "");
    sandbox.package("one", "lib", "", "");
    sandbox.package("two", "lib", "", "pub fn f() = ()");
    sandbox.package("user", "user", "lib = '../two'", "");
    let lock = "[[dep]]\nname = 'units'\nsource = 'git+../units'\nhash = 'abc'\ndeps = []\n";
    sandbox.write(
        "app/sspur.lock",
        format!("{lock}rev = '{}'\n", "1".repeat(40)),
    );
    let check = |deps| {
        sandbox.package("app", "app", deps, HELLO);
        shown(&sandbox, "check app/lib.ssp")
    };
    let deps = [
        "a = '../a'",
        "lib = '../one'\nuser = '../user'",
        "units = { git = '../units', tag = 'v2' }",
    ];
    insta::assert_snapshot!(deps.map(check).concat());
}

#[test]
fn a_mismatch_at_the_end_of_a_long_chain_is_labelled_in_one_walk() {
    for branch in ["1", "raise Bad"] {
        let chain = format!("if n == 0 then {branch} else ").repeat(2_000);
        let source = format!(
            "type E = Bad\nfn f(n: Int) ! fail[E] = do\n  x = {chain}if n == 1 + \"\" then 1 else \"\"\n"
        );
        let sandbox = Sandbox::with(&[("a.ssp", &source)]);
        let ran = sandbox
            .counted(&mut sandbox.command("", "build a.ssp"))
            .fails(1, "must have the same type as this");
        assert!(
            (1..5_000).contains(&ran.count("check.label_spans")),
            "{branch}"
        );
    }
}
