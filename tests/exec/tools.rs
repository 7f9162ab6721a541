//! A tool is its contents, with all that it loads and starts, and not its path.

use crate::project::*;
use serde_json::json;

#[test]
fn a_changed_tool_or_helper_reruns_its_nodes_and_a_moved_one_does_not() {
    let project = Project::new(&[]);
    let declare = |path: &str| {
        let tools = json!({"tool": {"path": path, "helpers": ["./helper"]}});
        let nodes =
            json!([{"name": "out", "command": ["tool"], "vouched": true, "outputs": ["out"]}]);
        project.write(
            "graph.json",
            json!({"version": 1, "tools": tools, "nodes": nodes}).to_string(),
        );
    };
    declare("a/tool");
    project.write_script("a/tool", "echo out >> ran; ./helper > out");
    project.write_script("helper", "echo 1");
    project.builds(&["out"]);
    project.write_script("helper", "echo 2");
    project.builds(&["out"]).says("tool `tool`");
    project.write_script("a/tool", "echo out >> ran; ./helper x > out");
    project.builds(&["out"]);
    project.shell("mv a b").exits(0);
    declare("b/tool");
    project.builds(&[]);
}

#[test]
fn a_tool_that_appears_earlier_on_the_path_takes_over() {
    let node =
        json!({"name": "out", "command": ["tool"], "outputs": ["out"], "env": {"PATH": "a:b"}});
    let project = Project::new(&[node]);
    project.write_script("b/tool", "echo out >> ran; echo b > out");
    project.builds(&["out"]);
    project.write_script("a/tool", "echo out >> ran; echo a > out");
    project.builds(&["out"]);
    assert_eq!(project.read("out"), "a\n");
}

#[test]
fn a_changed_or_shadowed_library_reruns_the_tools_that_load_it() {
    let project =
        Project::new(&[json!({"name": "out", "command": ["./tool"], "outputs": ["out"]})]);
    let library = |folder: &str, value: char| {
        project.write(
            "value.c",
            format!("int value(void) {{ return '{value}'; }}"),
        );
        project
            .shell(&format!(
                "mkdir -p {folder}; cc -shared -fPIC value.c -o {folder}/libvalue.so"
            ))
            .exits(0);
    };
    library("late", '1');
    project.write("tool.c", "#include <stdio.h>\nint value(void); int main(void) { fputc(value(), fopen(\"out\", \"w\")); }");
    project
        .shell("cc tool.c -o tool -Llate -lvalue -Wl,-rpath,'$ORIGIN/early:$ORIGIN/late'")
        .exits(0);
    project.run(&[]).exits(0).says("1 ran");
    project.run(&[]).exits(0).says("1 up to date");
    for (folder, value) in [("late", '2'), ("early", '3')] {
        library(folder, value);
        project
            .run(&["--explain"])
            .exits(0)
            .says("tool `tool`, or a library");
        assert_eq!(project.read("out"), value.to_string());
    }
}

#[test]
fn a_tool_that_the_graph_builds_is_built_first() {
    let user = json!({"name": "out", "vouched": true, "command": ["./tool"], "outputs": ["out"]});
    let nodes = [
        user,
        step("tool", &["source"], "cp source tool; chmod +x tool"),
    ];
    let project = Project::new(&nodes);
    for value in ["1", "2"] {
        project.write(
            "source",
            format!("#!/bin/sh\necho out >> ran; printf {value} > out"),
        );
        project.builds(&["out", "tool"]);
        project.builds(&[]);
        assert_eq!(project.read("out"), value);
    }
    let other = project.sibling(&nodes);
    other.write("source", project.read("source"));
    other.builds(&[]);
}

#[test]
fn a_tool_replaced_under_its_command_leaves_the_node_dirty() {
    let project =
        Project::new(&[json!({"name": "out", "command": ["./tool"], "outputs": ["out"]})]);
    project.write_script(
        "tool",
        "echo out >> ran; : > out; cp tool copy; mv copy tool",
    );
    project.builds(&["out"]).says("tool` changed while it ran");
    project.builds(&["out"]);
}

#[test]
fn a_compiler_driver_is_asked_for_the_programs_that_it_starts() {
    let command = ["cc", "-Bparts/", "-c", "a.c", "-o", "a.o"];
    let node = json!({"name": "a", "command": command, "inputs": ["a.c"], "outputs": ["a.o"]});
    let project = Project::new(&[node]);
    project.write("a.c", "int a;");
    project.run(&[]).exits(0).says("1 ran");
    for version in ["1", "2"] {
        project.write_script("parts/as", &format!("exec as \"$@\" # {version}"));
        project.run(&["--explain"]).exits(0).says("tool `cc`");
        project.run(&[]).exits(0).says("1 up to date");
    }
}
