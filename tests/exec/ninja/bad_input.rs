//! A Ninja file that cannot be built gets a message that names the cause, before anything runs.

use super::project;

#[test]
fn faults_in_the_file_are_named() {
    for (text, message) in [
        ("build a: cat $%\n", "build.ninja:5:14: bad $-escape"),
        ("subninja build.ninja\n", "it includes itself"),
        (
            "build a: cat b\nbuild b: cat a\n",
            "dependency cycle: a -> b -> a",
        ),
        (
            "build ok: cat in\nbuild a: cat lost\n",
            "'lost', needed by 'a', missing and no known rule",
        ),
        (
            "build a: cat in\n  deps = gcc\n",
            "'a' has deps = gcc but no depfile",
        ),
        ("build a: cat in\n  deps = tcc\n", "unknown deps type 'tcc'"),
        (
            "build a: cat || in\n  dyndep = in\n",
            "in:1:1: expected 'ninja_dyndep_version = 1'",
        ),
    ] {
        let project = project(text, &["in"]);
        project.ninja(&[]).exits(1).says(message);
        assert!(project.ran().is_empty());
    }
}

#[test]
fn a_cycle_through_a_dyndep_file_is_named() {
    let text = "build a: cat in || dd\n  dyndep = dd\nbuild b: cat a\nbuild dd: cat scan\n";
    let project = project(text, &["in"]);
    project.write("scan", "ninja_dyndep_version = 1\nbuild a: dyndep | b\n");
    project
        .ninja(&[])
        .exits(1)
        .says("dependency cycle: a -> b -> a");
    project
        .ninja(&[])
        .exits(1)
        .says("dependency cycle: b -> a -> b");
}

#[test]
fn wrong_targets_tools_and_depfiles_are_named() {
    let project = project(
        "build program: run\n  script = echo junk > p.d\n  depfile = p.d\n",
        &[],
    );
    project
        .ninja(&["progam"])
        .exits(1)
        .says("unknown target 'progam', did you mean 'program'?");
    project.ninja(&["-t", "browse"]).exits(2).says("browse");
    assert!(
        project
            .ninja(&[])
            .exits(1)
            .stdout
            .contains("depfile p.d: line 1: expected ':'")
    );
    project.remove("build.ninja");
    project.ninja(&[]).exits(1).says("cannot read build.ninja");
}
