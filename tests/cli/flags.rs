//! Debugging a program, and building one as a step of another build.

use crate::sandbox::{Ran, Sandbox, has_tool};

const TRAPS: &str = "fn inner(n: Int) -> Int\n= 10 / n\n\nfn outer(n: Int) -> Int\n= inner(n - 1)\n\nfn main() -> Int\n= outer(1)\n";

#[test]
fn a_backtrace_names_the_functions_that_a_trap_happened_in() {
    for sandbox in Sandbox::each_tier(&[("a.ssp", TRAPS)]) {
        assert_eq!(
            sandbox
                .sspur("run a.ssp")
                .fails(1, "runtime error: ")
                .stderr
                .lines()
                .count(),
            1
        );
        let stderr = Ran::of(sandbox.command("", "run a.ssp").env("SSPUR_BACKTRACE", "1"))
            .fails(1, "inner")
            .stderr;
        assert!(stderr.find("inner") < stderr.find("outer"), "{stderr}");
    }
}

#[test]
fn a_debug_build_has_source_lines_and_no_trace_of_its_folder() {
    let sandboxes = [(); 2].map(|()| Sandbox::with(&[("a.ssp", TRAPS)]));
    let [first, second] =
        [("", &sandboxes[0]), ("--no-batch", &sandboxes[1])].map(|(flag, sandbox)| {
            sandbox.sspur(&format!("build a.ssp --debug {flag}")).ok();
            sandbox.read("a")
        });
    assert!(first == second);
    if has_tool("gdb") {
        let lines = Ran::of(sandboxes[0].program("gdb").args([
            "-nx",
            "-batch",
            "-ex",
            "info line a.ssp:2",
            "-ex",
            "list a.ssp:2,2",
            "a",
        ]))
        .ok();
        assert!(
            lines.stdout.contains("inner") && lines.stdout.contains("= 10 / n"),
            "{lines:?}"
        );
    }
}

#[test]
fn gcc_builds_small_functions_whose_calls_form_diamonds() {
    if !sspur_skip::has_tool("gcc") {
        return;
    }
    let mut source = String::from("fn f0(n: Int) -> Int = n\nfn f1(n: Int) -> Int = n\n");
    for n in 2..=24 {
        source += &format!("fn f{n}(n: Int) -> Int = f{}(n) + f{}(n)\n", n - 1, n - 2);
    }
    source += "fn main() -> Unit ! log = log(f24(1).str)\n";
    let sandbox = Sandbox::with(&[("main.ssp", &source)]);
    let ran = Ran::of(
        sandbox
            .command("", "run main.ssp --tier full")
            .env("CC", "gcc"),
    );
    assert_eq!(ran.ok().stdout, "75025\n");
}
