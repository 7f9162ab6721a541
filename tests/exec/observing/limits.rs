//! Commands that cannot be observed, or not wholly, work all the same.

use super::{checkout, compile_tool, project};
use crate::project::*;
use serde_json::json;
use std::os::unix::net::UnixListener;

#[test]
fn a_build_inside_an_observed_one_says_so_once_and_shares_nothing() {
    let inner = Project::new(&[observed("a", "cat in > a"), observed("b", "cat in > b")]);
    inner.write("in", "1");
    let other = checkout(&inner);
    let (store, folder) = (inner.cache.display(), inner.path(""));
    let script = format!(
        "SSPUR_CACHE='{store}' '{EXEC}' -C '{}' -f graph.json 2> out",
        folder.display()
    );
    let outer = project(&script, &[]);
    outer.run(&[]).exits(0);
    assert_eq!(
        outer
            .read("out")
            .matches("inside another that is observed")
            .count(),
        1
    );
    assert_eq!(inner.read("b"), "1");
    other.executes(&["a", "b"]);
    inner.write("in", "2");
    inner.executes(&["a", "b"]);
}

#[test]
fn a_build_in_a_container_that_forbids_listeners_works() {
    let project = project("cat in > out", &[("in", "1")]);
    // A filter that answers `seccomp` with EPERM, and then the build.
    let body = "struct { short code; char yes, no; unsigned value; } steps[] = {{0x20, 0, 0, 0}, {0x15, 0, 1, 317}, {6, 0, 0, 0x50001}, {6, 0, 0, 0x7fff0000}}; \
        struct { short length; void *steps; } filter = {4, steps}; syscall(SYS_prctl, 38, 1, 0, 0, 0); syscall(SYS_seccomp, 1, 0, &filter); \
        return execl(getenv(\"EXEC\"), \"x\", \"-f\", \"graph.json\", NULL);";
    compile_tool(&project, body, "");
    let other = checkout(&project);
    project
        .shell("./tool")
        .exits(0)
        .says("forbids seccomp listeners");
    project.shell("./tool").exits(0).says("1 up to date");
    other.executes(&["out"]);
}

#[test]
fn a_command_that_talks_to_a_server_or_uses_io_uring_is_not_shared() {
    let home = tempfile::tempdir().unwrap();
    let socket = home.path().join("socket");
    let _server = UnixListener::bind(&socket).unwrap();
    let connect = format!(
        "struct sockaddr_un to = {{AF_UNIX, {socket:?}}}; return connect(socket(AF_UNIX, SOCK_STREAM, 0), &to, sizeof to);"
    );
    let uring = "char settings[120] = {0}; syscall(425, 1, settings);";
    for (body, reason) in [(connect.as_str(), "talks to a server"), (uring, "io_uring")] {
        let project = project("./tool > out", &[]);
        compile_tool(&project, body, "");
        let other = checkout(&project);
        project.run(&[]).exits(0).says(reason);
        project.executes(&[]);
        other.executes(&["out"]);
    }
}

/// A program that outlives its command, and copies `go` to `done` once that exists.
fn daemon(launcher: &str) -> String {
    format!(
        "{launcher} sh -c 'echo > started; {}; cp go done' > /dev/null 2>&1 &",
        until("[ -s go ]")
    )
}

#[test]
fn a_program_left_running_goes_on_working_after_the_build() {
    for launcher in ["", "setsid"] {
        let project = project(&format!("{} echo > out", daemon(launcher)), &[]);
        project.executes(&["out"]).says("leaves a program running");
        project.write("go", "now");
        wait_until(|| project.has("done"));
    }
}

#[test]
fn a_program_that_left_the_group_goes_on_working_after_the_build_is_killed() {
    let project = project(&format!("{} sleep 60", daemon("setsid")), &[]);
    let mut build = project.start(&[]);
    wait_until(|| project.has("started"));
    build.kill().unwrap();
    build.wait().unwrap();
    project.set_nodes(&[observed("out", "echo > out")]);
    project.executes(&["out"]);
    project.write("go", "now");
    wait_until(|| project.has("done"));
}

#[test]
fn killing_the_build_while_commands_are_starting_leaves_the_folder_free() {
    let nodes: Vec<_> = (0..200)
        .map(|number| {
            let output = format!("out/{number}");
            with(
                observed(&output, ""),
                "command",
                serde_json::json!(["touch", output]),
            )
        })
        .collect();
    let project = Project::new(&nodes);
    for round in 0..60 {
        let _ = std::fs::remove_dir_all(project.path("out"));
        let mut build = project.start(&["--no-cache"]);
        wait_until(|| project.has("out"));
        std::thread::sleep(std::time::Duration::from_micros(round * 100));
        build.kill().unwrap();
        build.wait().unwrap();
        let lock = std::fs::File::open(project.path(".sspur-exec/lock-0")).unwrap();
        wait_until(|| lock.try_lock().is_ok());
    }
}

#[test]
fn a_command_that_stays_in_the_group_costs_no_further_process() {
    let project = project("cat /proc/$PPID/task/*/children | wc -w > out", &[]);
    project.executes(&["out"]);
    // They are the leader of the group, and the command.
    assert!(project.read("out").trim().parse::<u32>().unwrap() <= 2);
}

#[test]
fn a_child_that_ends_does_not_make_a_shell_s_call_fail() {
    let script = "n=0; while [ $n -lt 300 ]; do n=$((n+1)); true & for i in 1 2 3 4 5 6 7 8 9; do [ -f in ] || exit 1; done; done; wait; echo > out";
    project(script, &[("in", "")]).executes(&["out"]);
}

#[test]
fn a_failure_after_a_setuid_program_names_it_and_the_ways_out() {
    let node = observed("out", "./special 'NoNewPrivs:.0' /proc/self/status > out");
    let project = Project::new(std::slice::from_ref(&node));
    std::fs::copy("/bin/grep", project.path("special")).unwrap();
    project.set_mode("special", 0o4755);
    project
        .run(&[])
        .exits(1)
        .says("`special`")
        .says("\"observe\": false")
        .says("--no-observe");
    // The tests may themselves run where no program gains rights.
    if project.shell("grep 'NoNewPrivs:.0' /proc/self/status").code == Some(0) {
        project.run(&["--no-observe"]).exits(0);
        project.remove("out");
        project.set_nodes(&[with(node, "observe", json!(false))]);
        project.executes(&["out"]);
    }
}
