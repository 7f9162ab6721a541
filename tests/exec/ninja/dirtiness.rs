//! When a step of a Ninja file runs again.

use super::project;
use crate::project::{EXEC, finish, has_tool, until, wait_until};

const CHAIN: &str = "build a: cat in\nbuild b: cat a\n";

#[test]
fn content_decides_and_times_do_not() {
    let project = project(CHAIN, &["in"]);
    project.runs(&["a", "b"]);
    assert_eq!(project.runs(&[]).stdout, "ninja: no work to do.\n");
    project.touch("in");
    project.touch("a");
    project.runs(&[]);
    project
        .shell("cp -p in old; echo IN > in; touch -r old in")
        .exits(0);
    project
        .runs(&["a", "b"])
        .says("explain: a: input `in` changed");
    assert_eq!(project.read("b"), "IN\n");
}

#[test]
fn a_changed_command_or_list_of_inputs_reruns() {
    let project = project("build a: run\n  script = echo 1 > a\n", &["in"]);
    project.runs(&["a"]);
    project.set_ninja("build a: run\n  script = echo 2 > a\n");
    project.runs(&["a"]).says("the command line changed");
    project.set_ninja("build a: run | in\n  script = echo 2 > a\n");
    project.runs(&["a"]).says("input `in` was added");
}

#[test]
fn an_edited_or_deleted_output_is_made_again() {
    let project = project(CHAIN, &["in"]);
    project.runs(&["a", "b"]);
    project.write("b", "by hand");
    project.runs(&["b"]).says("output `b` was changed");
    project.remove("a");
    project.runs(&["a", "b"]).says("output `a` is missing");
}

#[test]
fn a_stamp_that_was_made_again_dirties_its_dependents_in_a_later_build_too() {
    let text = "build stamp: run in\n  script = cp in hidden; touch stamp\n\
                build out: run stamp\n  script = cp hidden out\n";
    let project = project(text, &["in"]);
    project.runs(&["out", "stamp"]);
    project.write("in", "new");
    project.runs_with(&["stamp"], &["stamp"]);
    project.runs(&["out"]);
    assert_eq!(project.read("out"), "new");
}

#[test]
fn restat_stops_a_rebuild_only_if_the_output_was_left_alone() {
    let text =
        "build a: run in\n  script = grep -q leave in || touch a\n  restat = 1\nbuild b: cat a\n";
    let project = project(text, &["in"]);
    project.runs(&["a", "b"]);
    project.write("in", "leave");
    project.runs(&["a"]);
    project.runs(&[]);
    project.next_tick();
    project.write("in", "touch");
    project.runs(&["a", "b"]);
}

#[test]
fn an_output_that_is_never_written_is_always_dirty() {
    let text = "build never: run\n  script = true\nbuild force: phony\n\
                build a: run never\n  script = touch a\nbuild b: run force\n  script = touch b\n\
                build c: run || never force\n  script = touch c\n";
    let project = project(text, &[]);
    project.runs(&["a", "b", "c", "never"]);
    project.runs(&["a", "b", "never"]);
}

#[test]
fn a_phony_target_stands_for_its_inputs() {
    let text = "build inner: phony h\nbuild group: phony inner || late\nbuild a: cat in | group\n";
    let project = project(text, &["in", "h", "late"]);
    project.runs(&["a"]);
    project.write("late", "edited");
    project.runs(&[]);
    project.write("h", "edited");
    project.runs(&["a"]);
}

#[test]
fn a_failed_step_runs_again_even_when_its_input_is_put_back() {
    let text = "build stamp: run in\n  script = cp in hidden && grep -q in in && touch stamp\n";
    let project = project(text, &["in"]);
    project.runs(&["stamp"]);
    project.write("in", "bad");
    project.ninja(&[]).exits(1);
    project.write("in", "in\n");
    project.runs(&["stamp"]).says("its last run failed");
    assert_eq!(project.read("hidden"), "in\n");
}

#[test]
fn a_step_that_was_killed_runs_again() {
    let text = format!(
        "build stamp: run in\n  script = touch stamp started; {}\n",
        waits_for("go")
    );
    let project = project(&text, &["in", "go"]);
    project.runs(&["stamp"]);
    project.shell("rm go started; echo new > in").exits(0);
    let mut build = project.program(EXEC).spawn().unwrap();
    wait_until(|| project.has("started"));
    build.kill().unwrap();
    build.wait().unwrap();
    project.shell("touch go; echo in > in").exits(0);
    project.runs(&["stamp"]);
}

fn waits_for(file: &str) -> String {
    until(&format!("[ -e {file} ]")).replace('$', "$$")
}

#[test]
fn an_input_that_changes_during_the_run_leaves_the_step_dirty() {
    for (edited, deps) in [("in", ""), ("h", "  depfile = a.d\n  deps = gcc\n")] {
        let script = format!(
            "cat in h > a; echo a: h > a.d; touch read; {}",
            waits_for("go")
        );
        let project = project(
            &format!("build a: run in\n  script = {script}\n{deps}"),
            &["in", "h"],
        );
        let build = project.program(EXEC).spawn().unwrap();
        wait_until(|| project.has("read"));
        project.next_tick();
        project.write(edited, "edited\n");
        project.write("go", "");
        finish(build).exits(0);
        project.runs(&["a"]).says("changed during the last run");
        assert!(project.read("a").contains("edited"));
        project.runs(&[]);
    }
}

#[test]
fn steps_that_link_or_edit_earlier_outputs_settle_in_one_build() {
    let text = "build a: cat in\nbuild link: run in\n  script = ln -f in link\n\
                build stripped: run || a\n  script = echo stripped >> a; touch stripped\n";
    let project = project(text, &["in"]);
    project.runs(&["a", "link", "stripped"]);
    project.runs(&[]);
}

#[test]
fn a_torn_log_costs_only_a_rebuild() {
    let project = project(CHAIN, &["in"]);
    project.runs(&["a", "b"]);
    project.write(".sspur-exec/ninja-log", "not a log");
    project.runs(&["a", "b"]);
    project.runs(&[]);
}

#[test]
fn touching_an_empty_input_is_a_trigger() {
    let project = project(
        "build all: phony trigger\nbuild a: cat trigger\nbuild b: cat in | all\n",
        &["in"],
    );
    project.write("trigger", "");
    project.runs(&["a", "b"]);
    project.runs(&[]);
    project.touch("trigger");
    project
        .runs(&["a", "b"])
        .says("`trigger` changed or was touched");
    project.runs(&[]);
}

#[test]
fn a_precompiled_header_goes_by_the_times_of_all_its_inputs() {
    for (output, magic) in [("h.pch", ""), ("any.name", "CPCH")] {
        let script = format!("echo {magic} > {output}; echo {output}: inner > d");
        let text =
            format!("build {output}: run h\n  script = {script}\n  depfile = d\n  deps = gcc\n");
        let project = project(&text, &["h", "inner"]);
        project.runs(&[output]);
        for header in ["h", "inner"] {
            project.touch(header);
            project.runs(&[output]);
            project.runs(&[]);
        }
    }
}

#[test]
fn a_step_settles_if_it_only_touches_its_input_and_not_if_it_changes_it() {
    for (action, settles) in [("touch", true), ("echo more >>", false)] {
        for input in ["in", "empty", "h"] {
            let script = format!("sleep 0.02; {action} {input}; touch a; echo a: h > d");
            let text = format!("build a: run in empty\n  script = {script}\n  depfile = d\n");
            let project = project(&text, &["in", "h"]);
            project.write("empty", "");
            project.runs(&["a"]);
            project.runs(&["a"]);
            project.runs(if settles { &[] } else { &["a"] });
        }
    }
}

#[test]
fn a_missing_order_only_input_or_validation_matters_only_as_in_ninja() {
    let text = "build before: phony || folder\nbuild a: cat in || before gone |@ absent\n";
    let project = project(text, &["in", "gone"]);
    project.runs(&["a"]);
    project.remove("gone");
    project.runs(&[]);
    project.write("in", "edited");
    project.ninja(&[]).exits(1).says("'gone', needed by 'a'");
}

#[test]
fn a_phony_with_only_a_validation_is_always_dirty() {
    let project = project(
        "build check: cat in\nbuild p: phony |@ check\nbuild a: cat in | p\n",
        &["in"],
    );
    project.runs(&["a", "check"]);
    project.runs(&["a"]);
}

#[test]
fn no_cache_runs_every_step() {
    let project = project(CHAIN, &["in"]);
    project.runs(&["a", "b"]);
    project.runs_with(&["--no-cache"], &["a", "b"]);
    project.runs(&[]);
}

#[test]
fn the_shortcut_sees_every_change_that_a_full_look_does() {
    let changes = [
        ("echo new > in", &["a", "b"][..]),
        ("echo new > header", &["c"]),
        ("echo edited > b", &["b"]),
        ("rm b", &["b"]),
        ("touch empty", &["d"]),
        ("echo 'word = two' > words.ninja", &["d"]),
        ("echo 'build e: cat in' >> build.ninja", &["e"]),
        ("sed -i 's/dyndep$/dyndep | in/' dd", &["d"]),
        ("rm .sspur-exec/ninja-log", &["a", "b", "c", "d"]),
    ];
    let more = "include words.ninja\n\
        build c: run\n  script = cat header > c; echo 'c: header' > c.d\n  depfile = c.d\n  deps = gcc\n\
        build d: run empty || dd\n  script = echo $word > d\n  dyndep = dd\n";
    for (change, steps) in changes {
        let project = project(&format!("{CHAIN}{more}"), &["in", "header"]);
        project.write("empty", "");
        project.write("words.ninja", "word = one\n");
        project.write("dd", "ninja_dyndep_version = 1\nbuild d: dyndep\n");
        project.runs(&["a", "b", "c", "d"]);
        wait_until(|| project.runs(&[]).code == Some(0) && project.has(".sspur-exec/shortcut"));
        project.shell(change).exits(0);
        project.runs(steps);
    }
}

#[test]
fn a_second_build_with_nothing_to_do_does_not_open_the_log() {
    if !has_tool("strace") {
        return;
    }
    let project = project(CHAIN, &["in"]);
    project.runs_with(&["a"], &["a"]);
    let opens_log = || {
        let traced = project.call("strace", &["-f", "-e", "trace=open,openat", EXEC, "a"]);
        assert_eq!(traced.stdout, "ninja: no work to do.\n");
        traced.stderr.contains("ninja-log")
    };
    assert!(opens_log());
    wait_until(|| !opens_log());
    project.runs(&["b"]);
}
