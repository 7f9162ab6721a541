//! Nodes that share a process keep their own keys and results.

use crate::project::*;
use serde_json::json;

const FLAGS: &[&str] = &["-j1", "-k0", "--stats", "stats.json"];

/// The tool copies each file in turn. It stops half-way through one that says `bad`, and warns of one that says `odd`.
fn project() -> Project {
    let node = |name: &str| {
        let batch = json!({"shared": 1, "worthwhile_size": 1000});
        json!({"name": name, "kind": "copy", "vouched": true, "command": ["./tool", name], "inputs": [name], "outputs": [format!("{name}.out")], "batch": batch})
    };
    let names = ["a", "b", "c", "d"];
    let project = Project::new(&names.map(node));
    names.iter().for_each(|name| project.write(name, name));
    project.write_script("tool", "echo \"$*\" >> ran; for f; do : > $f.out; ! grep -q bad $f || exit 1; grep odd $f; cat $f > $f.out; done");
    project
}

#[test]
fn members_share_a_process_and_are_cached_singly() {
    let project = project();
    project.run(FLAGS).exits(0);
    assert_eq!(project.ran(), ["a b c d"]);
    assert_eq!(
        (
            &project.stats()["processes"],
            &project.stats()["nodes.run.copy"]
        ),
        (&json!(1), &json!(4))
    );
    project.write("c", "new");
    project.run(&["--no-batch"]).exits(0);
    assert_eq!(project.ran(), ["c"]);
    project.run(&["-j1", "--no-batch", "--no-cache"]).exits(0);
    assert_eq!(project.ran().len(), 4);
}

#[test]
fn one_members_failure_fails_only_that_member() {
    let project = project();
    project.write("b", "bad");
    project
        .run(FLAGS)
        .exits(1)
        .says("FAILED: b")
        .says("1 failed, 3 ran");
    assert_eq!(
        (project.read("d.out").as_str(), project.has("b.out")),
        ("d", false)
    );
}

#[test]
fn a_warning_stays_with_the_member_that_caused_it() {
    let project = project();
    project.write("b", "odd");
    assert_eq!(project.run(FLAGS).exits(0).stdout, "odd\n");
    project.write("b", "even");
    assert_eq!(project.run(FLAGS).exits(0).stdout, "");
}
