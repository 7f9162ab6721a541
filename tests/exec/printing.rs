//! What the user sees, and the flags that change it.

use crate::project::*;

#[test]
fn the_outputs_of_commands_are_never_interleaved() {
    let talker = |me: &str, other: &str| {
        let script = format!(
            "echo {me}1; touch {me}.said; {}; echo {me}2 >&2; : > {me}",
            until(&format!("[ -e {other}.said ]"))
        );
        step(me, &[], &script)
    };
    let stdout = Project::new(&[talker("a", "b"), talker("b", "a")])
        .run(&["-j2"])
        .exits(0)
        .stdout;
    assert!(
        stdout == "a1\na2\nb1\nb2\n" || stdout == "b1\nb2\na1\na2\n",
        "{stdout}"
    );
}

#[test]
fn k_sets_how_many_failures_stop_the_build() {
    let nodes = [
        step("a", &[], "false"),
        step("b", &[], "false"),
        step("c", &[], ": > c"),
        copy("d", "a"),
    ];
    for (flags, ran) in [
        (&["-j1"][..], &["a"][..]),
        (&["-j1", "-k2"], &["a", "b"]),
        (&["-j1", "-k0"], &["a", "b", "c"]),
    ] {
        let project = Project::new(&nodes);
        project.run(flags).exits(1);
        assert_eq!(project.ran(), ran);
    }
}

#[test]
fn n_lists_the_commands_that_v_prints_and_changes_nothing() {
    let project = Project::new(&[copy("out", "mid"), copy("mid", "in")]);
    project.write("in", "one");
    let listed = project.run(&["-n"]).exits(0).says("2 would run").stdout;
    assert!(!project.has("mid") && project.ran().is_empty());
    assert_eq!(listed.lines().count(), 2);
    assert_eq!(project.run(&["-v"]).exits(0).stdout, listed);
    project.remove("out");
    assert_eq!(
        project
            .run(&["-n"])
            .exits(0)
            .says("1 from the store")
            .stdout,
        ""
    );
    assert!(!project.has("out"));
}

#[test]
fn colour_and_progress_are_for_terminals_unless_asked_for() {
    let project = Project::new(&[step("out", &[], r"printf '\033[31mred\033[0m\n'; false")]);
    let plain = project.run(&[]).exits(1);
    assert_eq!(plain.stdout, "red\n");
    assert!(!plain.stderr.contains(['\x1b', '\r']));
    assert!(
        project
            .run(&["--color", "always"])
            .says("\x1b[1;31mFAILED")
            .stdout
            .contains("\x1b[31m")
    );
    if has_tool("script") {
        let on_terminal = |before: &str, flags: &str| {
            project
                .shell(&format!(
                    "TERM=xterm {before} script -qc '\"$EXEC\" -f graph.json {flags}' /dev/null"
                ))
                .stdout
        };
        let shown = on_terminal("", "");
        assert!(
            shown.contains("\x1b[1;31mFAILED") && shown.contains("] 0/1 out"),
            "{shown:?}"
        );
        assert!(!on_terminal("NO_COLOR=1", "").contains("\x1b[31m"));
        assert!(!on_terminal("", "--color never").contains("\x1b[31m"));
    }
}

#[test]
fn tools_list_and_clean_a_graph() {
    let project = Project::new(&[copy("out", "in")]);
    project.write("in", "one");
    project.builds(&["out"]);
    assert_eq!(
        project.run(&["-t", "targets"]).exits(0).stdout,
        "out: out\n"
    );
    project.run(&["-t", "clean"]).exits(0);
    assert!(project.has("in") && !project.has("out"));
    project.run(&["-t", "polish"]).exits(2);
}
