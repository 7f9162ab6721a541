//! Signals, stray children and other builds.

use crate::project::*;
use std::io::{BufRead, BufReader};

fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn pids(project: &Project) -> Vec<String> {
    let text = std::fs::read_to_string(project.path("pids")).unwrap_or_default();
    text.lines().map(String::from).collect()
}

#[test]
fn no_child_or_grandchild_outlives_a_signal() {
    for (signal, code) in [("INT", 130), ("TERM", 143), ("HUP", 129)] {
        let stubborn = "sh -c 'trap \"\" INT TERM HUP; echo $$ >> pids; exec sleep 100'";
        let script = format!(
            "echo $$ >> pids; {stubborn} & (setsid {stubborn} &); echo half > out; sleep 100"
        );
        let project = Project::new(&[step("out", &[], &script)]);
        let build = project.start(&[]);
        wait_until(|| pids(&project).len() == 3);
        project
            .shell(&format!("kill -{signal} {}", build.id()))
            .exits(0);
        finish(build).exits(code).says("interrupted");
        assert!(!pids(&project).iter().any(|pid| is_alive(pid)));
        assert!(!project.has("out"));
    }
}

#[test]
fn a_command_that_answers_a_signal_with_success_is_not_believed() {
    let project = Project::new(&[step(
        "out",
        &[],
        "trap 'exit 0' TERM; echo half > out; [ -e again ] || { kill -TERM $PPID; sleep 100; }",
    )]);
    project.run(&[]).exits(143);
    project.write("again", "");
    project.builds(&["out"]);
}

#[test]
fn kill_9_ends_the_commands_and_leaves_nothing_valid() {
    let script = "echo half > out; echo $$ >> pids; [ -e again ] || sleep 100; echo whole >> out";
    let project = Project::new(&[step("out", &[], script)]);
    let mut build = project.start(&[]);
    wait_until(|| pids(&project).len() == 1);
    build.kill().unwrap();
    build.wait().unwrap();
    wait_until(|| !is_alive(&pids(&project)[0]));
    project.write("again", "");
    project.builds(&["out"]);
    assert_eq!(project.read("out"), "half\nwhole\n");
}

#[test]
fn a_command_ends_with_its_process_though_a_child_keeps_its_pipe() {
    let script = format!(
        "({}) & echo $! > pids; echo said; : > out",
        until("[ -e end ]")
    );
    let project = Project::new(&[step("out", &[], &script)]);
    assert_eq!(project.builds(&["out"]).stdout, "said\n");
    let child = &pids(&project)[0];
    assert!(is_alive(child));
    project.builds(&[]);
    project.write("end", "");
    wait_until(|| !is_alive(child));
}

#[test]
fn a_second_build_in_the_folder_says_so_and_waits() {
    let project = Project::new(&[step(
        "out",
        &[],
        &format!("touch started; {}; : > out", until("[ -e go ]")),
    )]);
    let first = project.start(&[]);
    wait_until(|| project.has("started"));
    let mut second = project.start(&[]);
    let mut line = String::new();
    BufReader::new(second.stderr.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert!(line.starts_with("waiting for another build in"), "{line}");
    project.write("go", "");
    finish(first).exits(0);
    finish(second).exits(0).says("1 up to date");
    assert_eq!(project.ran(), ["out"]);
}

#[test]
fn a_nested_build_in_the_same_folder_does_not_deadlock() {
    let script = format!("SSPUR_CACHE=cache '{EXEC}' -f graph.json inner && cp inner outer");
    let project = Project::new(&[step("outer", &[], &script), copy("inner", "in")]);
    project.write("in", "one");
    project.run(&["outer"]).exits(0);
    assert_eq!(project.ran(), ["outer", "inner"]);
    project.builds(&[]);
}

#[test]
fn the_build_after_kill_9_puts_the_last_good_output_back() {
    let script = "echo half > out; if grep -q slow in; then touch started; sleep 100; fi; grep good in > out";
    // The next build fails in the node, fails before it, or has lost the folder's state.
    for next in ["echo bad > in", "rm in", "echo bad > in; rm -r .sspur-exec"] {
        let project = Project::new(&[step("out", &["in"], script)]);
        project.write("in", "good\n");
        project.builds(&["out"]);
        project.write("in", "slow");
        let mut build = project.start(&[]);
        wait_until(|| project.has("started"));
        build.kill().unwrap();
        build.wait().unwrap();
        project.shell(next).exits(0);
        project.run(&[]).exits(1);
        assert_eq!(project.read("out"), "good\n", "{next}");
        assert_eq!(
            project.shell("ls -A | grep -c '^.sspur-.*old'").stdout,
            "0\n"
        );
    }
}

#[test]
fn the_build_after_kill_9_removes_a_half_written_first_output() {
    let script = "echo half > out; [ ! -e started ] && touch started && sleep 100";
    let project = Project::new(&[copy("done", "in"), step("out", &["done"], script)]);
    project.write("in", "one");
    let mut build = project.start(&[]);
    wait_until(|| project.has("started"));
    build.kill().unwrap();
    build.wait().unwrap();
    project.run(&["-n"]).exits(0);
    assert!(project.has("out"));
    project.run(&[]).exits(1);
    assert!(project.has("done") && !project.has("out"));
}
