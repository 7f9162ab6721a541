//! A trap says where it happened.

use crate::sandbox::{Ran, Sandbox, has_tool};

/// Its argument chooses a trap. Each line that traps ends with that word and the function's name.
const TRAPS: &str = r#"type Share = {part: Int where _ >= 0}

fn scale(n: Int) -> Int
= do
  next = n + 1
  next * 9223372036854775807 // inlined scale

fn sum_of[T: Add](a: T, b: T) -> T
= a + b // instance sum_of

fn split(n: Int) -> (Int, Int)
= (1 / n, n) // spliced split

fn forever(n: Int) -> Int = forever(n + 1) + 1 // depth forever

fn positive(n: Int) -> Int // entry positive
  pre n > 0
= n

fn call(f: Int -> Int, n: Int) -> Int = f(n)

fn attempt(word: Str, zero: Int) -> Int
= do
  xs = [zero, 1]
  fn halve(n: Int) -> Int
  = n / zero // local attempt.halve
  match word
  | "inlined" => (0..3).map(i => scale(i + zero)).sum
  | "instance" => sum_of(9223372036854775807, zero + 1)
  | "spliced" => split(zero).0
  | "depth" => forever(zero)
  | "entry" => positive(zero)
  | "local" => halve(4)
  | "index" => xs[zero + 2] // index attempt
  | "field" => Share{part: zero - 1}.part // field attempt
  | "big" => (big(1) / big(zero)).str.len // big attempt
  | "power" => (zero + 10) ** 30 // power attempt
  | "lambda" => call(n => n / zero, 1) // lambda attempt.<lambda>
  | "fused" => xs.map(n => 1 / n).sum // fused attempt.<lambda>
  | _ => xs
    .find(_ > 5)
    .get // chain attempt

fn main() -> Unit ! log, env
= log(attempt(args()[0], args().len - 1).str)
"#;

fn backtrace(sandbox: &Sandbox, program: &str, argument: &str) -> String {
    let mut command = sandbox.program(sandbox.path(program));
    let ran = Ran::of(command.arg(argument).env("SSPUR_BACKTRACE", "1"));
    ran.fails(1, "runtime error: ").stderr
}

fn check_each_trap(sandbox: &Sandbox, build: &str) {
    let marked = TRAPS.lines().zip(1..);
    let marked = marked.filter_map(|(text, line)| Some((text.split_once(" // ")?.1, line)));
    for (mark, line) in marked {
        let (word, function) = mark.split_once(' ').unwrap();
        let printed = backtrace(sandbox, "a", word);
        let second = printed.lines().nth(1).unwrap_or_default();
        let second = second.trim_end_matches(" (recursively)");
        let expected = format!("  at a.ssp:{line} in {function}");
        assert_eq!(second, expected, "{build}: {word}: {printed}");
    }
}

#[test]
fn every_kind_of_trap_gives_its_line_in_every_tier() {
    let sandbox = Sandbox::with(&[("a.ssp", TRAPS)]);
    for flags in ["--tier fast", "--tier mixed", "--tier full", "--debug"] {
        sandbox.sspur(&format!("build a.ssp {flags}")).ok();
        check_each_trap(&sandbox, flags);
    }
}

#[test]
fn lines_survive_other_compilers_and_linkers() {
    let sandbox = Sandbox::with(&[("a.ssp", TRAPS)]);
    for (tool, variable, value) in [
        ("gcc", "CC", "gcc"),
        ("ld.bfd", "SSPUR_CFLAGS", "-fuse-ld=bfd"),
        ("ld.lld", "SSPUR_LTO", "thin"),
    ] {
        if has_tool(tool) {
            let mut build = sandbox.command("", "build a.ssp --tier full");
            Ran::of(build.env(variable, value)).ok();
            check_each_trap(&sandbox, value);
        }
    }
}

#[test]
fn a_backtrace_has_the_line_of_each_call() {
    for sandbox in Sandbox::each_generator(&[("a.ssp", TRAPS)]) {
        let mut run = sandbox.command("", "run a.ssp lambda");
        assert_eq!(
            Ran::of(run.env("SSPUR_BACKTRACE", "1")).stderr,
            "runtime error: division by zero\n  at a.ssp:38 in attempt.<lambda>\n  \
             at a.ssp:20 in call\n  at a.ssp:38 in attempt\n  at a.ssp:45 in main\n"
        );
    }
}

const DIVIDES: &str = "fn ratio(n: Int) -> Int\n= 1 / n\n\n\
    fn main() -> Unit ! log, env = log(ratio(args().len).str)\n\ntest fails = ratio(0) == 0\n";

#[test]
fn only_a_terminal_gets_the_second_line_and_the_same_program_serves_both() {
    let sandbox = Sandbox::with(&[("a.ssp", DIVIDES)]);
    let piped = sandbox.sspur("run a.ssp");
    assert_eq!(piped.stderr, "runtime error: division by zero\n");
    if !has_tool("script") {
        return;
    }
    let on_terminal = |words: &str| {
        let mut script = sandbox.program("script");
        script.env("SSPUR", env!("CARGO_BIN_EXE_sspur"));
        script.args(["-qc", &format!("\"$SSPUR\" {words}"), "/dev/null"]);
        Ran::of(&mut script).stdout.replace('\r', "")
    };
    let printed = on_terminal("run a.ssp --stats stats.json");
    let expected = "runtime error: division by zero\n  at a.ssp:2 in ratio\n";
    assert!(printed.ends_with(expected), "{printed}");
    let stats: serde_json::Value = serde_json::from_str(&sandbox.text("stats.json")).unwrap();
    assert_eq!(stats["nodes.run"].as_f64(), Some(0.0));
    let report = on_terminal("test a.ssp");
    assert!(
        report.contains("division by zero") && !report.contains(" in ratio"),
        "{report}"
    );
}

#[test]
fn a_comment_moves_the_line_and_compiles_no_function() {
    for sandbox in Sandbox::each_tier(&[]) {
        let library = "pub fn ratio(n: Int) -> Int\n= (n + 1) / n\n";
        sandbox.package("app/lib", "lib", "", library);
        let main = "fn main() -> Unit ! log, env = log(lib.ratio(args().len - 1).str)\n";
        sandbox.package("app", "app", "lib = { path = \"lib\" }", main);
        sandbox.sspur_in("app", "build").ok();
        let place = |line| format!("zero\n  at lib/lib.ssp:{line} in lib.ratio\n");
        assert!(backtrace(&sandbox, "app/app", "x").contains(&place(2)));

        sandbox.edit("app/lib/lib.ssp", "pub fn", "// A comment.\npub fn");
        sandbox.edit("app/lib/lib.ssp", "1) /", "1) // Another.\n  /");
        let built = sandbox.stats("app", "build").ok();
        let counts = ["nodes.run", "nodes.run.link", "functions.compiled"];
        assert_eq!(counts.map(|it| built.count(it)), [1, 1, 0]);
        assert!(backtrace(&sandbox, "app/app", "x").contains(&place(4)));
    }
}
