//! What the runtime promises a built program: its library, bounded memory, deep calls, tasks and output.

use crate::sandbox::{GENERATORS, Ran, Sandbox};
use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// The scenes share one program, which takes a scene's name. Each generator builds it once.
static PROGRAMS: LazyLock<HashMap<&str, Vec<u8>>> = LazyLock::new(|| {
    let sandbox = Sandbox::with(&[("scenes.ssp", include_str!("runtime/scenes.ssp"))]);
    HashMap::from(GENERATORS.map(|tier| {
        sandbox
            .sspur(&format!("build scenes.ssp --tier {tier}"))
            .ok();
        (tier, sandbox.read("scenes"))
    }))
});

fn scene(tier: &'static str, name: &str) -> (Sandbox, Command) {
    let sandbox = Sandbox::with(&[]).in_tier(tier);
    // Copied by a child, since a file that this process has had open for writing may be busy.
    sandbox.write("program", &PROGRAMS[tier]);
    Ran::of(sandbox.program("install").args(["program", "scenes"])).ok();
    let mut command = sandbox.program(sandbox.path("scenes"));
    command.arg(name);
    (sandbox, command)
}

fn run(tier: &'static str, name: &str) -> Ran {
    let (_sandbox, mut command) = scene(tier, name);
    Ran::of(&mut command)
}

fn passes(source: &str) {
    for sandbox in Sandbox::each_generator(&[("tests.ssp", source)]) {
        let report = sandbox.sspur("test tests.ssp").ok().stdout;
        assert_eq!(
            report,
            format!("{} passed, 0 failed\n", source.matches("\ntest ").count())
        );
    }
}

#[test]
fn the_everyday_library_does_what_its_specification_says() {
    passes(include_str!("runtime/library.ssp"));
}

#[test]
fn corners_of_patterns_encodings_and_big_numbers_follow_the_specification() {
    passes(include_str!("runtime/corners.ssp"));
}

#[test]
fn a_number_past_the_limit_is_refused_before_it_is_computed() {
    let source = include_str!("runtime/too_large.ssp");
    let report = Sandbox::with(&[("tests.ssp", source)]).sspur("test tests.ssp");
    assert_eq!(
        report.stdout.matches(": out of memory\n").count(),
        source.matches("\ntest ").count(),
        "{}{}",
        report.stdout,
        report.stderr
    );
}

#[test]
fn a_collection_neither_interrupts_an_extern_nor_frees_its_arguments() {
    for tier in GENERATORS {
        assert_eq!(
            run(tier, "wait_in_externs").ok().stdout,
            "([0, 0, 0], true)\n"
        );
    }
}

#[test]
fn an_extern_may_call_back_into_its_library_while_other_threads_collect() {
    for sandbox in Sandbox::each_generator(&[
        ("callback.ssp", include_str!("runtime/callback.ssp")),
        ("host.c", include_str!("runtime/callback.c")),
    ]) {
        sandbox.sspur("build callback.ssp --lib -o out/").ok();
        let flags = "-Wall -Wextra -Werror host.c -Iout -Lout -lcallback -lm -lpthread -o host";
        Ran::of(sandbox.program("cc").args(flags.split(' '))).ok();
        let ran = Ran::of(&mut sandbox.program(sandbox.path("host")));
        assert_eq!(ran.ok().stdout, "600 600\n");
    }
}

#[test]
fn tasks_that_use_files_keep_their_values_through_collections() {
    for tier in GENERATORS {
        assert_eq!(run(tier, "files_in_tasks").ok().stdout, "800\n");
    }
}

#[test]
fn programs_run_in_two_gigabytes_of_address_space() {
    for tier in GENERATORS {
        let limited = |name| {
            let (sandbox, _) = scene(tier, name);
            let script = format!("ulimit -v 2000000 && exec ./scenes {name}");
            Ran::of(sandbox.program("sh").args(["-c", &script]))
        };
        assert_eq!(limited("hoard").ok().stdout, "9000000\n");
        assert_eq!(limited("relay").ok().stdout, "100\n");
        let ran = limited("recurse").fails(1, "stack overflow in count");
        assert_eq!(ran.stdout, "1000000\n(1000000, 1000000)\n");
    }
}

#[test]
fn tasks_make_progress_independently() {
    passes(include_str!("runtime/tasks.ssp"));
}

#[test]
fn allocating_ten_gigabytes_while_holding_little_stays_under_a_hundred_megabytes() {
    for tier in GENERATORS {
        for name in ["churn", "churn_in_tasks"] {
            let output = run(tier, name).ok().stdout;
            let [words, peak_kilobytes] =
                [0, 1].map(|line| output.lines().nth(line).unwrap().parse::<u64>().unwrap());
            assert!(
                8 * words >= 10_000_000_000 && peak_kilobytes < 100_000,
                "{name}: {output}"
            );
        }
    }
}

#[test]
fn a_million_nested_calls_fit_and_endless_ones_trap() {
    for tier in GENERATORS {
        let ran = run(tier, "recurse").fails(1, "runtime error: stack overflow in count\n");
        assert_eq!(ran.stdout, "1000000\n(1000000, 1000000)\n");
    }
}

#[test]
fn the_leftmost_failure_of_a_par_wins_and_a_deadlock_comes_last() {
    for tier in GENERATORS {
        run(tier, "failures").fails(1, "runtime error: division by zero\n");
        run(tier, "deadlock").fails(
            1,
            "runtime error: deadlock: every task is blocked on recv\n",
        );
    }
}

#[test]
fn logged_lines_keep_their_order_with_all_other_output() {
    for tier in GENERATORS {
        let (sandbox, mut command) = scene(tier, "interleave");
        let file = std::fs::File::create(sandbox.path("both")).unwrap();
        Ran::of(command.stdout(file.try_clone().unwrap()).stderr(file)).fails(1, "");
        assert_eq!(
            sandbox.text("both"),
            "1\n2\n3\n4\n5\n6\n7\nruntime error: negative exponent\n"
        );
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly_and_a_full_disk_does_not() {
    let (_sandbox, mut command) = scene("fast", "chatter");
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stderr[..]),
        (Some(141), &b""[..])
    );

    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    Ran::of(command.stdout(full)).fails(1, "cannot write to standard output");
}

#[test]
fn the_log_level_hides_lower_lines() {
    let (_sandbox, mut command) = scene("fast", "levels");
    assert_eq!(
        Ran::of(&mut command).stdout,
        "debug: a\nb\nwarn: c\nerror: d\n"
    );
    assert_eq!(
        Ran::of(command.env("SSPUR_LOG_LEVEL", "Warn")).stdout,
        "warn: c\nerror: d\n"
    );
}

#[test]
fn a_backtrace_names_the_functions_around_a_trap() {
    let source = "fn share(n: Int) -> Int\n= if n > 0 then share(n - 1) + 1 else 1 / n\n\n\
                  fn report() -> Int ! env\n= share(args().len + 3)\n\n\
                  fn main() -> Unit ! log, env\n= log(report().str)\n";
    for sandbox in Sandbox::each_tier(&[("a.ssp", source)]) {
        let ran = Ran::of(sandbox.command("", "run a.ssp").env("SSPUR_BACKTRACE", "1"));
        assert_eq!(
            ran.stderr,
            "runtime error: division by zero\n  at a.ssp:2 in share (recursively)\n  at a.ssp:5 in report\n  at a.ssp:8 in main\n"
        );
    }
}
