//! Cores, memory and the jobserver.

use crate::project::*;
use serde_json::{Value, json};

/// Logs its start and end in the file `log`, and does not end before `company` commands have started.
fn overlapping(name: &str, company: usize) -> String {
    let wait = until(&format!("[ $(grep -c + log) -ge {company} ]"));
    format!("echo + >> log; {wait}; sleep 0.03; echo - >> log; : > {name}")
}

fn crowd(count: usize, company: usize) -> Vec<Value> {
    (0..count)
        .map(|number| format!("n{number}"))
        .map(|name| step(&name, &[], &overlapping(&name, company)))
        .collect()
}

fn most_at_once(project: &Project) -> i32 {
    let log = project.read("log");
    let running = log.lines().scan(0, |running, line| {
        *running += if line == "+" { 1 } else { -1 };
        Some(*running)
    });
    running.max().unwrap()
}

#[test]
fn the_job_count_comes_from_the_flag_the_variable_or_the_affinity_mask() {
    let mut cases = vec![("\"$EXEC\" -j 3", 3), ("SSPUR_JOBS=4 \"$EXEC\"", 4)];
    if has_tool("taskset") {
        cases.push((
            "taskset -c $(awk '/Cpus_allowed_list/ {print $2 + 0}' /proc/self/status) \"$EXEC\"",
            1,
        ));
    }
    for (command, jobs) in cases {
        let project = Project::new(&crowd(6, jobs));
        project.shell(&format!("{command} -f graph.json")).exits(0);
        assert_eq!(most_at_once(&project), jobs as i32);
    }
}

#[test]
fn memory_limits_what_runs_together_and_a_node_over_budget_still_runs() {
    for (memory, together) in [(400 << 20, 2), (5u64 << 30, 1)] {
        let nodes: Vec<_> = crowd(4, together)
            .into_iter()
            .map(|node| with(node, "memory", json!(memory)))
            .collect();
        let project = Project::new(&nodes);
        project.run(&["-j4", "--memory", "1G"]).exits(0);
        assert_eq!(most_at_once(&project), together as i32);
    }
}

#[test]
fn a_measured_peak_replaces_the_estimate() {
    let hog = |name| {
        let script = format!(
            "dd if=/dev/zero of=/dev/null bs=80M count=1 2>/dev/null; {}",
            overlapping(name, 1)
        );
        step(name, &["in"], &script)
    };
    let project = Project::new(&[hog("a"), hog("b")]);
    project.write("in", "1");
    project.run(&["-j2", "--stats", "stats.json"]).exits(0);
    assert!(project.stats()["memory.peak"].as_u64().unwrap() > 80 << 20);
    project.write("in", "2");
    project.remove("log");
    project.run(&["-j2", "--memory", "120M"]).exits(0);
    assert_eq!(most_at_once(&project), 1);
}

#[test]
fn the_longest_remaining_path_starts_first() {
    let sized = |name, inputs, size: u64| {
        with(
            step(name, inputs, &format!(": > {name}")),
            "size",
            json!(size),
        )
    };
    let project = Project::new(&[
        sized("small", &[], 5),
        sized("big", &[], 50),
        sized("head", &[], 1),
        sized("tail", &["head"], 90),
    ]);
    project.run(&["-j1"]).exits(0);
    assert_eq!(project.ran(), ["head", "tail", "big", "small"]);
}

#[test]
fn a_command_killed_for_memory_is_retried_once_alone() {
    let script = format!(
        "[ -e killed ] || {{ touch killed; kill -9 $$; }}; {}",
        overlapping("victim", 1)
    );
    let project = Project::new(&[
        step("victim", &[], &script),
        step("other", &[], &overlapping("other", 1)),
    ]);
    project
        .run(&["-j2"])
        .exits(0)
        .says("victim: killed by SIGKILL, most likely out of memory; retrying it alone");
    assert_eq!(most_at_once(&project), 1);

    let project = Project::new(&[step("victim", &[], "kill -9 $$")]);
    project
        .run(&[])
        .exits(1)
        .says("out of memory, even when run alone");
    assert_eq!(project.ran(), ["victim", "victim"]);
}

#[test]
fn under_make_exactly_its_job_count_runs() {
    if !has_tool("make") {
        return;
    }
    let project = Project::new(&crowd(8, 3));
    project.write("Makefile", "all:\n\t+\"$(EXEC)\" -f graph.json\n");
    let finished = project.shell("make -j3").exits(0);
    assert!(!finished.stderr.contains("jobserver"), "{finished:?}");
    assert_eq!(most_at_once(&project), 3);
}

#[test]
fn a_make_that_we_start_shares_our_jobs() {
    if !has_tool("make") {
        return;
    }
    let project = Project::new(&[step("out", &[], "make -s && : > out")]);
    project.write(
        "Makefile",
        format!(
            "all: a b c d e f\na b c d e f:\n\t{}\n",
            overlapping("$@", 3)
                .replace("$(", "$$(")
                .replace("$n", "$$n")
        ),
    );
    assert_eq!(project.run(&["-j3"]).exits(0).stdout, "");
    assert_eq!(most_at_once(&project), 3);
}

#[test]
fn an_executor_that_we_start_shares_our_jobs_by_pipe_or_fifo() {
    for flags in [&["-j3"][..], &["-j3", "--jobserver-fifo"]] {
        let script = format!("echo \"$MAKEFLAGS\" > out; SSPUR_CACHE=cache '{EXEC}' -f inner.json");
        let project = Project::new(&[step("out", &[], &script)]);
        project.write(
            "inner.json",
            json!({"version": 1, "nodes": crowd(6, 3)}).to_string(),
        );
        project.run(flags).exits(0);
        assert_eq!(most_at_once(&project), 3);
        assert_eq!(project.read("out").contains("fifo:"), flags.len() == 2);
    }
}

#[test]
fn every_token_goes_back_on_every_way_out() {
    let endings = [
        (": > last", 0),
        ("exit 1", 1),
        ("kill -TERM $PPID; sleep 60", 143),
    ];
    for (ending, code) in endings {
        let mut nodes = crowd(2, 3);
        nodes.push(step(
            "last",
            &[],
            &format!("{}; {ending}", overlapping("/dev/null", 3)),
        ));
        let project = Project::new(&nodes);
        let script = "mkfifo tokens; exec 7<>tokens; printf xy >&7
            MAKEFLAGS=--jobserver-auth=fifo:tokens \"$EXEC\" -f graph.json; code=$?
            echo >&7; read left <&7; printf %s $left; exit $code";
        let left = project.shell(script).exits(code).stdout;
        assert!(left == "xy" || left == "yx", "{left}");
    }
}

#[test]
fn a_time_limit_is_not_taken_for_lack_of_memory() {
    for script in [
        "exit 137",
        "timeout -s KILL 0.01 sleep 60; exit $?",
        "exec timeout -s KILL 0.01 sleep 60",
    ] {
        let project = Project::new(&[step("out", &[], script)]);
        let finished = project.run(&[]).exits(1);
        assert!(!finished.stderr.contains("memory"), "{finished:?}");
        assert_eq!(project.ran(), ["out"]);
    }
}

#[test]
fn a_new_checkout_knows_the_peaks_of_another() {
    let hog = |name| {
        format!(
            "dd if=/dev/zero of=/dev/null bs=80M count=1 2>/dev/null; {}",
            overlapping(name, 1).replace("0.03", "0.3")
        )
    };
    let nodes = ["a", "b"].map(|name| step(name, &["in"], &hog(name)));
    let steps = ["a", "b"].map(|name| {
        format!(
            "build {name}: run\n  script = {}\n",
            hog(name).replace('$', "$$")
        )
    });
    for file in ["graph.json", "build.ninja"] {
        let first = Project::new(&nodes);
        let second = first.sibling(&nodes);
        for (project, input) in [(&first, "1"), (&second, "2")] {
            project.write("in", input);
            project.write(
                "build.ninja",
                format!("rule run\n  command = $script\n{}", steps.concat()),
            );
            project
                .run(&["-f", file, "-j2", "--memory", "120M"])
                .exits(0);
        }
        assert_eq!(most_at_once(&second), 1, "{file}");
    }
}

#[test]
fn a_limit_on_address_space_lowers_the_jobs_of_a_build_with_large_stacks() {
    let project = Project::new(&[]);
    project.write("main.ssp", "fn main() -> Unit ! log = log(\"hi\")\n");
    let sspur = env!("CARGO_BIN_EXE_sspur");
    let script = format!(
        "ulimit -v 2000000; SSPUR_INDEX=index '{sspur}' run main.ssp -j8 --stats stats.json"
    );
    assert_eq!(project.shell(&script).exits(0).stdout, "hi\n");
    assert_eq!(project.stats()["jobs"], 2);
}
