//! A bad graph gets one message that names the cause, and nothing is run or lost.

use crate::project::*;
use serde_json::json;

#[track_caller]
fn refused(project: &Project, message: &str) {
    let finished = project.run(&[]).exits(1).says(message);
    assert_eq!(finished.stderr.lines().count(), 1, "{finished:?}");
    assert!(project.ran().is_empty());
}

#[test]
fn a_graph_that_cannot_be_built_is_refused_by_its_cause() {
    let cases = [
        (
            vec![copy("a", "b"), copy("b", "c"), copy("c", "a")],
            "dependency cycle: a -> b -> c -> a",
        ),
        (vec![copy("a", "a")], "dependency cycle: a -> a"),
        (
            vec![copy("a", "in"), copy("./a", "in")],
            "`./a` is produced by both `a` and `./a`",
        ),
        (
            vec![copy("a", "absent")],
            "input `absent` of `a` is missing",
        ),
        (
            vec![copy("a", ".")],
            "input `.` of `a` is not a regular file",
        ),
        (
            vec![with(copy("a", "in"), "colour", json!(1))],
            "unknown field `colour`",
        ),
        (
            vec![with(copy("a", "in"), "command", json!([]))],
            "node `a` has no command",
        ),
        (
            vec![with(copy("a", "in"), "command", json!(["no-such-tool"]))],
            "tool `no-such-tool` was not found",
        ),
    ];
    for (nodes, message) in cases {
        let project = Project::new(&nodes);
        project.write("in", "");
        refused(&project, message);
    }
}

#[test]
fn a_file_that_is_no_good_graph_is_refused_by_name() {
    let binary = sspur_graph::file::to_binary(&sspur_graph::Graph::default());
    let cases: [(&[u8], &str); 4] = [
        (
            br#"{"version": 7, "steps": []}"#,
            "graph.json: graph version 7 is unknown",
        ),
        (
            br#"{"version": 1, "nodes": [{"na"#,
            "graph.json: invalid JSON graph: EOF",
        ),
        (
            &binary[..binary.len() - 1],
            "graph.json: the graph file is truncated or damaged",
        ),
        (b"\x93\x00\xfe random bytes", "graph.json"),
    ];
    for (bytes, message) in cases {
        let project = Project::new(&[]);
        project.write("graph.json", bytes);
        project.run(&[]).exits(1).says(message);
    }
}

#[test]
fn a_graph_saved_with_a_byte_order_mark_and_crlf_builds() {
    let project = Project::new(&[step("out", &[], ": > out")]);
    project.write(
        "graph.json",
        format!("\u{feff}\r\n{}\r\n", project.read("graph.json")),
    );
    project.builds(&["out"]);
}

#[test]
fn a_folder_in_an_outputs_place_is_left_alone() {
    let project = Project::new(&[step("out", &[], ": > out")]);
    project.builds(&["out"]);
    project.remove("out");
    project.write("out/precious", "kept");
    project
        .run(&[])
        .exits(1)
        .says("cannot replace `out`: it is not a regular file");
    assert_eq!(project.read("out/precious"), "kept");
}

#[test]
fn bad_usage_exits_with_2_and_an_unknown_target_with_1() {
    let project = Project::new(&[]);
    project.run(&["--frobnicate"]).exits(2);
    project
        .run(&["--memory", "lots"])
        .exits(2)
        .says("`lots` is not a size");
    project
        .run(&["nothing"])
        .exits(1)
        .says("unknown target `nothing`");
}

#[test]
fn statistics_never_replace_the_graph() {
    let project = Project::new(&[step("out", &[], ": > out")]);
    let graph = project.read("graph.json");
    project.run(&["--stats", "./graph.json"]).exits(2);
    assert_eq!(project.read("graph.json"), graph);
}

#[test]
fn stats_replace_no_file_of_the_build_however_it_is_spelled() {
    let node = json!({"name": "out", "command": ["./tool"], "inputs": ["in"], "outputs": ["out"], "depfile": "out.d"});
    let ninja = "include rules\nbuild out: run in\n";
    for file in ["graph.json", "build.ninja"] {
        let mut used = vec![file, "in", "sub/../in", "soft", "hard", "header", "tool"];
        used.extend((file == "build.ninja").then_some("rules"));
        for stats in used {
            let project = Project::new(std::slice::from_ref(&node));
            project.write("build.ninja", ninja);
            project.write(
                "rules",
                "rule run\n  command = ./tool\n  depfile = out.d\n  deps = gcc\n",
            );
            project.write_script("tool", "echo 'out: header' > out.d; : > out");
            project
                .shell("mkdir sub; echo 1 > in; echo 2 > header; ln -s in soft; ln in hard")
                .exits(0);
            let before = project.read(stats);
            // The first build has yet to discover the header, and the second knows it.
            for _ in 0..2 {
                project
                    .run(&["-f", file, "--stats", stats])
                    .exits(2)
                    .says("--stats would replace");
                assert_eq!(project.read(stats), before);
            }
            for _ in 0..2 {
                project.run(&["-f", file, "--stats", "stats.json"]).exits(0);
            }
        }
    }
}

#[test]
fn stats_replace_only_statistics_and_add_to_a_log() {
    let project =
        Project::new(&[json!({"name": "out", "command": ["touch", "out"], "outputs": ["out"]})]);
    project.write("main.ssp", "precious\n");
    project
        .run(&["-f", "graph.json", "--stats", "main.ssp"])
        .exits(2)
        .says("--stats would replace main.ssp");
    assert_eq!(project.read("main.ssp"), "precious\n");
    project.write("log", "earlier\n");
    project
        .shell("\"$EXEC\" -f graph.json --stats /dev/stdout >> log")
        .exits(0);
    assert!(project.read("log").starts_with("earlier\n{"));
    project
        .shell("\"$EXEC\" -f graph.json --stats /dev/fd/3 3>> log")
        .exits(0);
    assert_eq!(project.read("log").matches('{').count(), 2);
}
