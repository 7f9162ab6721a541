//! The compiler under a limit on address space.

use crate::sandbox::{HELLO, Ran, Sandbox};

fn limited(sandbox: &Sandbox, kilobytes: u32, words: &str) -> Ran {
    let script = format!("ulimit -v {kilobytes} && exec \"$0\" {words}");
    Ran::of(
        sandbox
            .program("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_sspur")]),
    )
}

#[test]
fn every_command_works_in_two_gigabytes_of_address_space() {
    let source = format!("{HELLO}fn next(n: Int) -> Int = n + 1\ntest counts = next(1) == 2\n");
    for sandbox in Sandbox::each_generator(&[("a.ssp", &source)]) {
        let prints = |words| limited(&sandbox, 2_000_000, words).ok().stdout;
        assert_eq!(prints("check a.ssp"), "ok 3 definitions\n");
        assert_eq!(prints("run a.ssp"), "hello\n");
        assert_eq!(prints("test a.ssp"), "1 passed, 0 failed\n");
        assert!(prints("build a.ssp").starts_with("built a "));
    }
}

#[test]
fn the_longest_chain_is_lowered_or_refused_by_name_and_never_overflows() {
    let source = format!("fn f(x: Int) -> Int = x{}\n", "+x".repeat(99_000));
    let sandbox = Sandbox::with(&[("long.ssp", &source), ("a.ssp", HELLO)]);
    limited(&sandbox, 600_000, "check a.ssp").ok();
    limited(&sandbox, 600_000, "check long.ssp").fails(1, "raise 'ulimit -v' to 1");
    limited(&sandbox, 2_000_000, "graph dump long.ssp --after plan").ok();
}
