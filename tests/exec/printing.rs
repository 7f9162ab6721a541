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

#[test]
fn clicolor_force_keeps_colours_unless_no_color_is_set() {
    let project = Project::new(&[step("out", &[], r"printf '\033[31mred\n'; : > out")]);
    let printed = |variables| {
        project
            .shell(&format!("{variables} \"$EXEC\" -f graph.json"))
            .stdout
    };
    assert_eq!(printed("CLICOLOR_FORCE=1"), "\x1b[31mred\n");
    assert_eq!(printed("CLICOLOR_FORCE=0"), "red\n");
    assert_eq!(printed("CLICOLOR_FORCE=1 NO_COLOR=1"), "red\n");
}

#[test]
fn a_long_text_is_shown_and_replayed_whole_without_being_held_in_memory() {
    let project = Project::new(&[step("out", &[], "yes 0123456 | head -c 64000000; : > out")]);
    let builds = |ran: usize| {
        let (peak, printed) = project.peak_and_printed("-f graph.json");
        assert!(peak < 40, "{peak} MiB");
        assert_eq!((printed, project.ran().len()), (64_000_000, ran));
    };
    builds(1);
    builds(0);
    project.shell("rm -r .sspur-exec").exits(0);
    builds(0);
}

#[test]
fn a_long_text_outlives_the_store_and_is_printed_anew_once_all_copies_are_lost() {
    let project = Project::new(&[step("out", &[], "seq 20000; : > out")]);
    let text = project.builds(&["out"]).stdout;
    std::fs::remove_dir_all(&project.cache).unwrap();
    assert!(project.builds(&[]).stdout == text);
    project
        .shell("for f in .sspur-exec/printed-*; do echo damaged >> $f; done")
        .exits(0);
    assert!(project.builds(&["out"]).says("printed is lost").stdout == text);
}

#[test]
fn one_cause_that_spoils_many_results_is_warned_of_once() {
    let reader = |name| step(name, &["in"], &format!("echo more >> in; : > {name}"));
    let project = Project::new(&["a", "b", "c"].map(reader));
    project.write("in", "");
    let stderr = project.builds(&["a", "b", "c"]).stderr;
    assert_eq!(stderr.matches("warning:").count(), 1, "{stderr}");
    project.builds(&["a", "b", "c"]);
}

#[test]
fn explain_sums_up_many_nodes_from_the_store_and_why_still_lists_them() {
    let names: Vec<_> = (0..20).map(|number| format!("n{number}")).collect();
    let mut nodes: Vec<_> = names
        .iter()
        .map(|name| step(name, &[], &format!(": > {name}")))
        .collect();
    let first = Project::new(&nodes);
    first.run(&[]).exits(0);
    nodes.push(step("new", &[], ": > new"));
    let project = first.sibling(&nodes);
    let finished = project
        .builds(&["new"])
        .says("explain: new: ")
        .says("20 nodes were taken from the store");
    assert_eq!(finished.stderr.matches("explain:").count(), 2);
    assert!(
        project
            .run(&["-t", "why", "n7"])
            .stdout
            .contains("no record")
    );
}

#[test]
fn explain_counts_the_reasons_of_a_node_past_the_twelfth() {
    let inputs: Vec<_> = (0..20).map(|number| format!("in{number}")).collect();
    let inputs: Vec<_> = inputs.iter().map(String::as_str).collect();
    let project = Project::new(&[step("out", &inputs, ": > out")]);
    inputs.iter().for_each(|input| project.write(input, "one"));
    project.builds(&["out"]);
    inputs.iter().for_each(|input| project.write(input, "two"));
    let finished = project.builds(&["out"]).says("explain: out: and 8 more");
    assert_eq!(finished.stderr.matches("changed").count(), 12);
}

#[test]
fn a_warning_is_shown_again_without_reading_the_graph() {
    let project = Project::new(&[step("a", &[], "echo careful; : > a")]);
    wait_until(|| {
        assert_eq!(project.run(&[]).exits(0).stdout, "careful\n");
        project.has(".sspur-exec/shortcut")
    });
    // Only a build that reads the graph needs the journal.
    project.remove(".sspur-exec/state");
    assert_eq!(project.run(&[]).exits(0).stdout, "careful\n");
    assert!(!project.has(".sspur-exec/state"));
}
