//! A command that uses another node's output comes after that node, whatever the graph says.

use crate::project::*;
use serde_json::{Value, json};

/// The reader is by far the larger, and so starts first.
fn pair(reader: &str, writer: &str) -> Project {
    let project = Project::new(&[
        with(observed("out", reader), "size", json!(1000)),
        observed("gen/mid", writer),
    ]);
    project.write("in", "1");
    project
}

fn reading(node: Value, input: impl Into<Value>) -> Value {
    with(node, "inputs", Value::Array(vec![input.into()]))
}

#[test]
fn a_reader_that_came_too_early_runs_again_and_later_builds_remember() {
    for reader in [
        "cat gen/mid > out",
        "cat gen/mid > out 2>/dev/null; true",
        "cd gen; [ -f mid ] && cat mid > ../out",
    ] {
        let project = pair(reader, "cp in gen/mid");
        let first = project.run(&["-j1"]).exits(0);
        first.says("out: missing edge: it reads `gen/mid`, which `gen/mid` makes");
        assert_eq!(project.read("out"), "1");
        project.executes(&[]);
        project.write("in", "2");
        let second = project.run(&["-j1", "--stats", "stats.json"]).exits(0);
        assert!(!second.stderr.contains("warning"), "{second:?}");
        assert_eq!(
            (project.read("out"), project.stats()["processes"].as_u64()),
            ("2".into(), Some(2))
        );
    }
}

#[test]
fn a_writer_is_built_though_no_target_names_it() {
    let project = pair("cat gen/mid > out", "cp in gen/mid");
    for text in ["1", "2"] {
        project.write("in", text);
        project.run(&["out"]).exits(0);
        assert_eq!(project.read("out"), text);
    }
}

#[test]
fn another_checkout_waits_for_the_writer_and_runs_nothing() {
    let project = pair("cat gen/mid > out", "cp in gen/mid");
    let second = super::checkout(&project);
    project.run(&[]).exits(0);
    second.executes(&[]).says("missing edge");
    assert_eq!(second.read("out"), "1");
}

#[test]
fn an_edge_that_closes_a_cycle_names_both_nodes() {
    let declared = Project::new(&[
        observed("a", "cat b > a; true"),
        reading(observed("b", "cp a b"), "a"),
    ]);
    let undeclared = Project::new(&[
        observed("a", "cat b > a; true"),
        observed("b", "cat a > b; true"),
    ]);
    for project in [declared, undeclared] {
        for _ in 0..2 {
            project
                .run(&["-j1"])
                .exits(1)
                .says("dependency cycle")
                .says("`a`")
                .says("`b`");
        }
    }
}

#[test]
fn a_remembered_edge_may_turn_round() {
    let project = Project::new(&[observed("a", "sh a.sh > a"), observed("b", "sh b.sh > b")]);
    for (a, b, text) in [("cat b", "echo 1", "1\n"), ("echo 2", "cat a", "2\n")] {
        project.write("a.sh", a);
        project.write("b.sh", b);
        project.run(&[]).exits(0);
        assert_eq!([project.read("a"), project.read("b")], [text; 2]);
    }
    project.executes(&[]);
}

#[test]
fn listing_a_folder_adds_no_edge() {
    let nodes = [
        observed("list", "find dir -size -9 -type f > list"),
        reading(observed("dir/later", "echo > dir/later"), "list"),
    ];
    let project = Project::new(&nodes);
    assert!(
        !project
            .executes(&["dir/later", "list"])
            .stderr
            .contains("warning")
    );
    project.run(&[]).exits(0);
    project.executes(&[]);
}

#[test]
fn a_listing_has_the_output_of_a_node_that_came_later_by_chance() {
    let project = pair("ls gen > out", "cp in gen/mid");
    project.run(&["-j1"]).exits(0);
    assert_eq!(project.read("out"), "mid\n");
}

#[test]
fn an_input_is_the_same_file_by_any_spelling() {
    for spelling in ["absolute", "sub/../mid", "here/mid", "link"] {
        let project = Project::new(&[]);
        let input = if spelling == "absolute" {
            project.path("mid").display().to_string()
        } else {
            spelling.into()
        };
        project.set_nodes(&[
            with(step("out", &[&input], "cat mid > out"), "size", json!(1000)),
            copy("mid", "in"),
        ]);
        project.write("sub/x", "");
        project.link("here", ".");
        project.link("link", "here/mid");
        for text in ["1", "2"] {
            project.write("in", text);
            project.builds(&["mid", "out"]);
            assert_eq!(project.read("out"), text);
        }
    }
}

#[test]
fn two_spellings_of_one_output_are_two_producers() {
    let project = Project::new(&[observed("a", "echo > a"), observed("here/a", "echo > a")]);
    project.link("here", ".");
    project.run(&[]).exits(1).says("is produced by both");
}

#[test]
fn an_output_that_was_left_packed_is_there_for_a_command_that_reads_or_lists_it() {
    for script in ["cat dir/first own > out", "(ls dir; cat own) > out"] {
        let project = Project::new(&[
            observed("dir/first", "echo first > dir/first"),
            reading(observed("second", "cp dir/first second"), "dir/first"),
            reading(observed("out", script), "second"),
        ]);
        let other = super::checkout(&project);
        for (project, text) in [(&project, "1"), (&other, "2")] {
            project.write("own", text);
            assert!(!project.run(&[]).exits(0).stderr.contains("warning"));
            assert_eq!(project.read("out"), format!("first\n{text}"));
        }
    }
}

#[test]
fn a_reader_of_another_node_s_side_file_is_right_in_the_same_build() {
    let project = pair(
        "cat side > out 2>/dev/null; true",
        "cp in side; echo > gen/mid",
    );
    project
        .run(&["-j1"])
        .exits(0)
        .says("missing edge: it reads `side`");
    assert_eq!(project.read("out"), "1");
    project.write("in", "2");
    project.run(&["-j1"]).exits(0);
    assert_eq!(project.read("out"), "2");
    project.executes(&[]);
}
