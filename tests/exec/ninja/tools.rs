//! The `-t` tools.

use super::{project, real_ninja};
use crate::project::Project;

const TEXT: &str = r#"rule link
  command = cat @$out.rsp 2> /dev/null; touch $out $out.map
  description = LINK $out
  rspfile = $out.rsp
  rspfile_content = $in_newline
build a$ "é".o: cat a.c | a.h || order
build b.o: cat b.c |@ lint
build lint: cat b.c
build order: phony
build app | app.map: link a$ "é".o b.o
build made: cat a.c
  generator = 1
"#;

fn sample() -> Project {
    project(TEXT, &["a.c", "a.h", "b.c"])
}

#[test]
fn tools_print_what_ninja_prints() {
    let Some(ninja) = real_ninja() else { return };
    let (ours, theirs) = (sample(), sample());
    let lines = [
        "-t targets",
        "-t targets all",
        "-t targets depth 0",
        "-t targets rule",
        "-t targets rule cat",
        "-t commands app",
        "-t commands -s app",
        "-t query b.o app lint a.h",
        "-t rules -d",
        "-t compdb link",
        "-t compdb -x cat link",
        "-t compdb",
        "-t compdb-targets app",
        "-t targets depth -1",
        "-t inputs app",
        "-t inputs -0 -E app made",
        "-t inputs --dependency-order made app",
        "-t multi-inputs app b.o",
        "-t multi-inputs -d ; --print0 app",
        "-t deps app",
        "--quiet",
        "-n -t clean",
        "-t clean b.o",
        "-t clean -r link",
        "-t clean",
        "-t clean -g",
    ];
    for line in lines {
        let words: Vec<_> = line.split(' ').collect();
        let printed =
            [(&ours, crate::project::EXEC), (&theirs, &ninja)].map(|(project, program)| {
                let folder = project.path("").canonicalize().unwrap();
                let text = project.call(program, &words).exits(0).stdout;
                text.replace(folder.to_str().unwrap(), "")
            });
        assert_eq!(printed[0], printed[1], "{line}");
    }
}

#[test]
fn the_graph_tool_keeps_names_as_text() {
    let dot = sample().ninja(&["-t", "graph", "app"]).exits(0).stdout;
    assert!(
        dot.starts_with("digraph ninja {") && dot.contains(r#"[label="a \"é\".o"]"#),
        "{dot}"
    );
    assert_eq!(dot.matches(" -> ").count(), 10);
}

#[test]
fn cleandead_removes_only_outputs_that_the_file_no_longer_mentions() {
    let project = project(
        "build a: cat in\nbuild b c: run\n  script = touch b c\nbuild d: cat in\n",
        &["in"],
    );
    project.ninja(&[]).exits(0);
    project.set_ninja("build d: cat in\nbuild e: cat a\n");
    project.ninja(&["-t", "recompact"]).exits(0);
    assert_eq!(
        project.ninja(&["-t", "cleandead"]).exits(0).stdout,
        "Cleaning... 2 files.\n"
    );
    assert_eq!(
        ["a", "b", "c", "d"].map(|name| project.has(name)),
        [true, false, false, true]
    );
    project.runs(&["e"]);
}

#[test]
fn the_version_is_three_numbers() {
    assert_eq!(sample().ninja(&["--version"]).exits(0).stdout, "1.13.2\n");
}

#[test]
fn why_explains_the_last_build() {
    let project = sample();
    project
        .ninja(&["-t", "why"])
        .exits(1)
        .says("no build has been recorded");
    project.ninja(&[]).exits(0);
    project.write("b.c", "edited");
    project.ninja(&["app"]).exits(0);
    let why = |name| project.ninja(&["-t", "why", name]).exits(0).stdout;
    assert_eq!(why("./b.o"), "b.o: ran\n  input `b.c` changed\n");
    assert_eq!(
        why("app.map"),
        "app: ran\n  input `b.o` changed or was made again\n"
    );
    assert_eq!(why("made"), "made: not needed for the targets\n");
    project.ninja(&["app"]).exits(0);
    assert!(why("app").starts_with("the last build ran nothing"));
}
