//! Ninja's own logs: timing tools can read them, and Ninja can take the folder over.

use super::{project, real_ninja};
use crate::project::{EXEC, has_tool};

const TEXT: &str = "\
rule listed
  command = echo $out >> ran; cat $in h > $out; echo $out: $in h > $out.d
  depfile = $out.d
  deps = gcc
rule response
  command = echo $out >> ran; cat $$(cat list) > $out; touch b.extra
  rspfile = list
  rspfile_content = $in
build a: listed in
build b | b.extra: response a
build c: run b
  script = test -e c || touch c
  restat = 1
";

#[test]
fn ninja_goes_on_from_where_we_stopped() {
    let Some(ninja) = real_ninja() else { return };
    // Every length of command takes its own way through Ninja's hash.
    let sized = |n: usize| format!("build s{n}: sized\n  line = >s{n}{}\n", " ".repeat(n) + ";");
    let sized: String = (0..110).map(sized).collect();
    let project = project(
        &format!("{TEXT}rule sized\n  command = $line\n{sized}"),
        &["in", "h"],
    );
    let ninja_runs = |steps: &[&str]| {
        project.ran();
        let built = project.call(&ninja, &["-d", "explain"]).exits(0);
        assert_eq!(project.ran(), steps, "{built:#?}");
        assert!(
            !built.stdout.contains(">s") && !built.stderr.contains("warning"),
            "{built:#?}"
        );
    };
    for edit in ["first", "second"] {
        project.next_tick();
        project.write("in", edit);
        project.runs(&["a", "b", "c"]);
        ninja_runs(&[]);
    }
    let deps = |program: &str| {
        project
            .call(program, &["-t", "deps", "a", "b"])
            .exits(0)
            .stdout
    };
    assert_eq!(deps(EXEC), deps(&ninja));
    assert!(deps(&ninja).contains("(VALID)\n    in\n    h\n"));
    project.ninja(&["-t", "recompact"]).exits(0);
    ninja_runs(&[]);
    project.touch("h");
    ninja_runs(&["a", "b", "c"]);
}

#[test]
fn ninja_does_not_take_the_output_of_another_command_for_its_own() {
    for ninja in real_ninja()
        .into_iter()
        .chain(has_tool("ninja").then(|| "ninja".into()))
    {
        let project = project("", &[]);
        for (program, word) in [(&*ninja, "A"), (EXEC, "B"), (&ninja, "A")] {
            project.set_ninja(&format!("build o: run\n  script = printf {word} > o\n"));
            project.call(program, &[]).exits(0);
            assert_eq!(project.read("o"), word);
        }
    }
}

#[test]
fn the_log_has_times_for_each_output_and_survives_damage() {
    let project = project(
        "builddir = state\nbuild a b: run in\n  script = sleep 0.05; touch a b\n",
        &["in"],
    );
    for damage in [
        "",
        "# ninja log v5\n1\t2\t3\told\t4\n",
        "# ninja log v7\n1\t2\t3\tcut",
    ] {
        project.write("state/.ninja_log", damage);
        project.write("state/.ninja_deps", damage);
        project.write("in", damage);
        project.runs(&["a b"]);
        let log = project.read("state/.ninja_log");
        let lines: Vec<Vec<_>> = log.lines().map(|line| line.split('\t').collect()).collect();
        assert_eq!(
            (lines.len(), lines[0][0], lines[1][3], lines[2][3]),
            (3, "# ninja log v7", "a", "b")
        );
        let [start, end] = [0, 1].map(|field| lines[1][field].parse::<u32>().unwrap());
        assert!(end >= start + 49, "{log}");
    }
}

#[test]
fn restat_needs_no_build_file() {
    let project = project("", &["a", "b"]);
    project.remove("build.ninja");
    project.ninja(&["-t", "restat"]).exits(0);
    project.write(
        ".ninja_log",
        "# ninja log v7\n1\t2\t3\ta\tff\n1\t2\t3\tb\tff\n",
    );
    project.shell("touch -d @5 a b").exits(0);
    project.ninja(&["-t", "restat", "b"]).exits(0);
    assert_eq!(
        project.read(".ninja_log"),
        "# ninja log v7\n1\t2\t3\ta\tff\n1\t2\t5000000000\tb\tff\n"
    );
}
