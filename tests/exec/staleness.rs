//! Content decides what runs.

use crate::project::*;
use serde_json::json;
use std::fs::File;
use std::os::unix::fs::MetadataExt;

fn chain() -> Project {
    let project = Project::new(&[copy("mid", "in"), copy("out", "mid")]);
    project.write("in", "one");
    project.builds(&["mid", "out"]);
    project
}

#[test]
fn a_touched_file_reruns_nothing() {
    let project = chain();
    project.builds(&[]);
    project.shell("touch in mid out").exits(0);
    project.builds(&[]).says("2 up to date");
}

#[test]
fn an_unchanged_build_does_not_read_the_journal() {
    let project = chain();
    project.remove(".sspur-exec/state");
    project.builds(&[]).says("2 up to date");
    assert!(!project.has(".sspur-exec/state"));
    assert!(
        project
            .run(&["-t", "why"])
            .stdout
            .starts_with("the last build ran nothing")
    );
}

#[test]
fn new_bytes_with_the_same_size_and_time_rerun() {
    let project = chain();
    let modified = project.path("in").metadata().unwrap().modified().unwrap();
    for number in 100..120 {
        project.write("in", number.to_string());
        File::open(project.path("in"))
            .unwrap()
            .set_modified(modified)
            .unwrap();
        project
            .builds(&["mid", "out"])
            .says("mid: input `in` changed");
        assert_eq!(project.read("out"), number.to_string());
    }
}

#[test]
fn reverting_an_edit_restores_from_the_store() {
    let project = chain();
    project.write("in", "two");
    project.builds(&["mid", "out"]);
    project.write("in", "one");
    project.builds(&[]).says("2 from the store");
    assert_eq!([project.read("mid"), project.read("out")], ["one", "one"]);
}

#[test]
fn an_output_that_comes_out_the_same_stops_the_rebuild() {
    let project = Project::new(&[
        step("mid", &["in"], "head -c 1 in > mid"),
        copy("out", "mid"),
    ]);
    project.write("in", "ab");
    project.builds(&["mid", "out"]);
    project.write("in", "ac");
    project.builds(&["mid"]);
}

#[test]
fn another_folder_follows_a_cached_chain_without_unpacking_it() {
    let first = chain();
    let second = first.sibling(&[copy("mid", "in"), copy("out", "mid")]);
    second.write("in", "one");
    second.builds(&[]);
    second.builds(&[]).says("2 up to date");
    assert_eq!(
        (second.read("out").as_str(), second.has("mid")),
        ("one", false)
    );
    let third = first.sibling(&[copy("mid", "in"), copy("out", "mid")]);
    third.write("in", "one");
    third.builds(&[]);
    third.write("mid", "stray");
    third.builds(&[]);
    assert_eq!(third.read("mid"), "one");
    second.set_nodes(&[copy("mid", "in"), copy("other", "mid")]);
    second.builds(&["other"]);
    assert_eq!(second.read("other"), "one");
}

#[test]
fn an_input_that_changes_under_its_command_leaves_the_node_dirty() {
    for undone in [false, true] {
        let script = format!(
            "touch started; {}; cat in > out; touch read; {}",
            until("[ -e go ]"),
            until("[ -e end ]")
        );
        let project = Project::new(&[step("out", &["in"], &script)]);
        project.write("in", "one");
        let build = project.start(&[]);
        wait_until(|| project.has("started"));
        project.write("in", "two");
        project.write("go", "");
        wait_until(|| project.has("read"));
        if undone {
            project.write("in", "one");
        }
        project.write("end", "");
        finish(build)
            .exits(0)
            .says("input `in` changed while it ran");
        project.write("in", "one");
        project.builds(&["out"]);
        assert_eq!(project.read("out"), "one");
    }
}

#[test]
fn outputs_edited_or_deleted_by_hand_are_put_right() {
    let project = chain();
    for name in ["mid", "out"] {
        project.write(name, "bad");
        project
            .builds(&[])
            .says(&format!("output `{name}` was changed"));
        assert_eq!(project.read(name), "one");
        project.remove(name);
        project
            .builds(&[])
            .says(&format!("output `{name}` is missing"));
        assert_eq!(project.read(name), "one");
        assert_eq!(project.path(name).metadata().unwrap().nlink(), 1);
    }
}

#[test]
fn a_restored_output_has_its_permissions_and_a_link_stays_a_link() {
    let nodes = [
        step("link", &["in"], "ln -s in link"),
        step("program", &[], "echo a > program; chmod 755 program"),
        step("secret", &[], "echo b > secret; chmod 600 secret"),
    ];
    let project = Project::new(&nodes);
    project.write("in", "one");
    project.builds(&["link", "program", "secret"]);
    project.builds(&[]);
    project.shell("rm link secret; chmod -x program").exits(0);
    project.builds(&["link"]);
    let mode = |name| project.path(name).metadata().unwrap().mode();
    assert_eq!(
        (mode("program") & 0o100, mode("secret") & 0o777),
        (0o100, 0o600)
    );
    assert!(project.path("link").is_symlink());
}

#[test]
fn hard_linking_an_input_is_not_a_change_to_it() {
    let project = Project::new(&[step("out", &["in"], "ln in out")]);
    project.write("in", "one");
    project.builds(&["out"]);
    project.builds(&[]);
}

#[test]
fn the_executable_bit_of_an_input_is_in_the_key() {
    let project = chain();
    project.set_mode("in", 0o755);
    project
        .builds(&["mid"])
        .says("the executable bit of input `in` changed");
}

#[test]
fn a_command_sees_only_its_declared_variables() {
    let node = |value| json!({"name": "env", "command": ["env"], "outputs": ["out"], "env": {"WANTED": value}});
    let project = Project::new(&[node("1")]);
    let finished = finish(project.command(&[]).env("SECRET", "x").spawn().unwrap());
    let mut names: Vec<_> = finished
        .stdout
        .lines()
        .filter_map(|line| Some(line.split_once('=')?.0))
        .collect();
    names.sort();
    assert_eq!(names, ["MAKEFLAGS", "PATH", "WANTED"]);
}

#[test]
fn a_changed_argument_or_variable_reruns_and_is_named() {
    let node = |word, value| {
        let command = json!(["sh", "-c", "echo out >> ran; echo $0 $V > out", word]);
        json!({"name": "out", "command": command, "outputs": ["out"], "env": {"V": value}, "vouched": true})
    };
    let project = Project::new(&[node("a", "1")]);
    project.builds(&["out"]);
    project.set_nodes(&[node("b", "1")]);
    project.builds(&["out"]).says("argument `a` became `b`");
    project.set_nodes(&[node("b", "2")]);
    project.builds(&["out"]).says("variable `V` changed");
    assert_eq!(project.read("out"), "b 2\n");
    assert_eq!(
        project.run(&["-t", "why", "out"]).stdout,
        "out: ran\n  variable `V` changed\n"
    );
}

/// Copies the file that `in` names, and reports it by its absolute path.
fn includer() -> serde_json::Value {
    let script =
        r#"cat "$(cat in)" > out; echo "out: in $(pwd -P | sed 's/ /\\ /g')/$(cat in)" > out.d"#;
    with(step("out", &["in"], script), "depfile", json!("out.d"))
}

#[test]
fn inputs_from_a_depfile_count_like_declared_ones() {
    let project = Project::new(&[includer()]);
    project.write("in", "header");
    project.write("header", "one");
    project.builds(&["out"]);
    project.shell("touch header").exits(0);
    project.builds(&[]);
    project.write("header", "two");
    project.builds(&["out"]).says("input `header` changed");
    project.write("header", "one");
    project.builds(&[]);
    assert_eq!(project.read("out"), "one");

    let other = project.sibling(&[includer()]);
    other.write("in", "header");
    other.write("header", "three");
    other.builds(&["out"]);
    other.remove("header");
    other.write("in", "graph.json");
    other.builds(&["out"]);
}

#[test]
fn a_discovered_input_that_changes_under_its_command_leaves_the_node_dirty() {
    let script = format!(
        "cat header > out; echo 'out: header' > out.d; touch read; {}",
        until("[ -e end ]")
    );
    let project = Project::new(&[with(step("out", &[], &script), "depfile", json!("out.d"))]);
    project.write("header", "one");
    let build = project.start(&[]);
    wait_until(|| project.has("read"));
    project.write("header", "two");
    project.write("end", "");
    finish(build)
        .exits(0)
        .says("input `header` changed while it ran");
    project.builds(&["out"]);
    assert_eq!(project.read("out"), "two");
}

#[test]
fn a_discovered_input_that_the_graph_builds_is_built_first() {
    let project = Project::new(&[includer(), copy("header", "source")]);
    project.write("in", "header");
    project.write("source", "one");
    project.run(&["header"]).exits(0);
    project.builds(&["out"]);
    project.write("source", "two");
    project.run(&["out"]).exits(0);
    assert_eq!(project.read("out"), "two");
}

#[test]
fn an_old_depfile_cannot_deadlock_a_graph_that_was_turned_around() {
    let project = Project::new(&[includer()]);
    project.write("in", "header");
    project.write("header", "one");
    project.builds(&["out"]);
    project.write("in", "in");
    project.set_nodes(&[includer(), copy("header", "out")]);
    project.builds(&["header", "out"]);
    project.builds(&[]);
}

#[test]
fn a_missing_output_is_a_failure_even_if_an_old_one_was_there() {
    let project = Project::new(&[step(
        "out",
        &["in"],
        "grep -q write in && echo made > out; true",
    )]);
    project.write("in", "write");
    project.builds(&["out"]);
    project.write("in", "skip");
    project
        .run(&[])
        .exits(1)
        .says("did not write its output `out`");
}

#[test]
fn a_failure_is_not_cached_and_leaves_the_previous_output_whole() {
    let project = Project::new(&[step("out", &["in"], "cat in > out; grep -q good in")]);
    project.write("in", "good");
    project.builds(&["out"]);
    project.write("in", "bad");
    for _ in 0..2 {
        project.run(&[]).exits(1).says("FAILED: out: exit code 1");
        assert_eq!(project.ran(), ["out"]);
        assert_eq!(project.read("out"), "good");
    }
}

#[test]
fn warnings_are_shown_again_on_a_hit() {
    let nodes = [step("out", &[], "echo careful >&2; : > out")];
    let project = Project::new(&nodes);
    assert_eq!(project.builds(&["out"]).stdout, "careful\n");
    assert_eq!(project.builds(&[]).stdout, "careful\n");
    assert_eq!(project.sibling(&nodes).builds(&[]).stdout, "careful\n");
}

#[test]
fn no_cache_runs_everything() {
    let project = chain();
    project.run(&["--no-cache"]).exits(0);
    assert_eq!(project.ran(), ["mid", "out"]);
}

#[test]
fn only_what_the_targets_need_is_built() {
    let project = Project::new(&[
        copy("deep/a", "in"),
        copy("b", "./deep//a"),
        copy("c", "absent"),
    ]);
    project.write("in", "one");
    project.run(&["./b"]).exits(0);
    assert_eq!(project.ran(), ["deep/a", "b"]);
}

#[test]
fn a_discovered_input_whose_name_is_not_utf_8_is_tracked() {
    let script = r"cat caf*.h > out; printf 'out: caf\351.h\n' > out.d";
    let project = Project::new(&[with(step("out", &[], script), "depfile", json!("out.d"))]);
    let set = |text| {
        project
            .shell(&format!(r"echo {text} > $(printf 'caf\351.h')"))
            .exits(0)
    };
    set("one");
    project.builds(&["out"]);
    project.builds(&[]);
    set("two");
    project.builds(&["out"]).says("input `café.h` changed");
    set("one");
    project.builds(&[]);
    assert_eq!(project.read("out"), "one\n");
}
