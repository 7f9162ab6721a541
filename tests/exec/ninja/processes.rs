//! What commands inherit, and what signals do to them.

use super::project;
use crate::project::{EXEC, Project, finish, has_tool, until, wait_until};
use std::os::unix::process::CommandExt;

fn waits_for_go() -> String {
    until("[ -e go ]").replace('$', "$$")
}

impl Project {
    fn signal(&self, name: &str, process: u32) {
        self.shell(&format!("kill -{name} {process}")).exits(0);
    }
}

fn is_stopped(process: &str) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.trim()));
    status.unwrap().contains("State:\tT")
}

#[test]
fn makeflags_reaches_commands_untouched_unless_a_jobserver_is_asked_for() {
    let project = project(
        "build a: run\n  script = printenv MAKEFLAGS > a || echo unset > a\n",
        &[],
    );
    let seen = |line: &str| {
        project
            .shell(&format!("rm -f a; {line} --quiet && cat a"))
            .exits(0)
            .stdout
    };
    assert_eq!(seen(r#""$EXEC" -j3"#), "unset\n");
    let outer = r#"MAKEFLAGS='ks -j2 -- A=b\ -j' "$EXEC" -j3"#;
    assert_eq!(seen(outer), "ks -j2 -- A=b\\ -j\n");
    let served = seen(&format!("{outer} --jobserver"));
    assert!(
        served.starts_with("ks -j3 --jobserver-auth=") && served.ends_with(" -- A=b\\ -j\n"),
        "{served}"
    );
}

#[test]
fn an_inner_make_shares_the_jobs_only_with_a_jobserver() {
    if !has_tool("make") {
        return;
    }
    let project = project("build done: run\n  script = make -s\n", &[]);
    let meet = |own, other| {
        format!(
            "{own}:\n\ttouch {own}; {}\n",
            until(&format!("[ -e {other} ]")).replace('$', "$$")
        )
    };
    project.write(
        "Makefile",
        format!("done: x y\n{}{}", meet("x", "y"), meet("y", "x")),
    );
    project.ninja(&["-j2", "--jobserver"]).exits(0);
    project.write(
        "Makefile",
        "done: slow next\nslow:\n\tsleep 0.1; touch slow\nnext:\n\tcp slow next\n",
    );
    project.ninja(&["-j2"]).exits(0);
}

#[test]
fn ctrl_z_pauses_the_commands_until_the_build_goes_on() {
    // A shell that has just forked would wait for its stopped child, and not show as stopped itself.
    let text = "build a: run\n  script = echo $$$$ > id; mv id pid; read line < pipe; touch a\n";
    for flags in [&[][..], &["--cache"]] {
        let project = project(text, &[]);
        project.shell("mkfifo pipe").exits(0);
        let build = project
            .program(EXEC)
            .args(flags)
            .process_group(0)
            .spawn()
            .unwrap();
        wait_until(|| project.has("pid"));
        let command = project.read("pid");
        for _ in 0..2 {
            project.signal("TSTP", build.id());
            wait_until(|| is_stopped(&build.id().to_string()) && is_stopped(&command));
            project.signal("CONT", build.id());
            wait_until(|| !is_stopped(&command));
        }
        project.write("pipe", "go\n");
        finish(build).exits(0);
        assert!(project.has("a"));
    }
}

#[test]
fn an_interrupted_command_loses_what_it_had_begun_to_write() {
    let text = format!(
        "build half old: run\n  script = echo begun > half; {}\n",
        waits_for_go()
    );
    let project = project(&text, &["old"]);
    project.next_tick();
    let build = project.program(EXEC).spawn().unwrap();
    wait_until(|| project.has("half"));
    project.signal("INT", build.id());
    finish(build).exits(130);
    assert!(!project.has("half") && project.has("old"));
}

#[test]
fn a_shell_command_may_be_longer_than_an_argument() {
    let words = "word ".repeat(600_000);
    let project = project(
        &format!("build a: run\n  script = : && echo {words} | wc -w > a\n"),
        &[],
    );
    project.ninja(&["--quiet"]).exits(0);
    assert_eq!(project.read("a"), "600000\n");
}

#[test]
fn a_folder_that_cannot_be_written_is_a_fault_only_if_there_is_work() {
    if !has_tool("bwrap") {
        return;
    }
    let project = project("build a: cat in\n", &["in"]);
    project.runs(&["a"]);
    let read_only = r#"bwrap --bind / / --dev /dev --ro-bind "$PWD" "$PWD" "$EXEC""#;
    let built = project.shell(read_only).exits(0);
    assert_eq!(
        (&*built.stdout, &*built.stderr),
        ("ninja: no work to do.\n", "")
    );
    project.write("in", "edited");
    project
        .shell(read_only)
        .exits(1)
        .says("cannot lock .sspur-exec");
}
