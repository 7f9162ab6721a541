//! Inputs that commands discover.

use super::project;
use crate::project::{Project, has_tool};

fn compiled_by(compiler: &str, deps: &str) -> Project {
    let rule = format!(
        "rule cc\n  command = echo $out >> ran; {compiler} -MD -MP -MF $out.d -MT $out -MT other -E $in -o $out\n  depfile = $out.d\n{deps}"
    );
    project(&format!("{rule}build a.i: cc a.c\n"), &[])
}

#[test]
fn headers_with_any_name_are_tracked() {
    let names = [
        "sp ace.h",
        "do$llar.h",
        "ha#sh.h",
        "co:lon.h",
        "é'%=;&(x)[y]*?.h",
        "end:",
    ];
    for compiler in ["gcc", "clang"].into_iter().filter(|name| has_tool(name)) {
        let project = compiled_by(compiler, "  deps = gcc\n");
        names.iter().for_each(|name| project.write(name, ""));
        project.write(
            "a.c",
            names.map(|name| format!("#include \"{name}\"\n")).concat(),
        );
        project.runs(&["a.i"]);
        assert!(!project.has("a.i.d"));
        project.runs(&[]);
        for name in names {
            project.write(name, "int x;");
            project
                .runs(&["a.i"])
                .says(&format!("input `{name}` changed"));
        }
    }
}

#[test]
fn a_deleted_header_or_a_lost_depfile_means_a_rerun() {
    let project = compiled_by("cc", "");
    project.write(
        "a.c",
        "#if __has_include(\"a.h\")\n#include \"a.h\"\n#endif\n",
    );
    project.write("a.h", "");
    project.runs(&["a.i"]);
    project.remove("a.h");
    project.runs(&["a.i"]).says("input `a.h` is missing");
    project.remove("a.i.d");
    project.runs(&["a.i"]).says("its depfile is missing");
    project.runs(&[]);
}

#[test]
fn a_generated_header_without_an_edge_is_named_and_then_built_first() {
    let text = |edge| {
        format!(
            "build g.h: cat in\nbuild order: phony g.h\nbuild a: run {edge}\n  script = cp g.h a; echo a: g.h > a.d\n  depfile = a.d\n  deps = gcc\n"
        )
    };
    let project = project(&text(""), &["in"]);
    project.runs_with(&["g.h"], &["g.h"]);
    project
        .runs_with(&["a"], &["a"])
        .says("missing edge: 'a' reads the generated file 'g.h'");
    project.ninja(&["-t", "missingdeps"]).exits(3);
    project.write("in", "new");
    project.runs_with(&["a"], &["a", "g.h"]);
    assert_eq!(project.read("a"), "new");

    project.set_ninja(&text("|| order"));
    project.write("in", "newer");
    assert!(!project.runs(&["a", "g.h"]).stderr.contains("missing edge"));
    project.ninja(&["-t", "missingdeps"]).exits(0);
}

#[test]
fn an_outdated_discovery_does_not_make_a_cycle() {
    let reader = |list| {
        format!(
            "build first: run\n  script = true\nbuild a: run || first\n  script = touch a; echo a: {list} > a.d\n  depfile = a.d\n"
        )
    };
    for target in ["a", "b"] {
        let project = project(&reader("b"), &["b"]);
        project.runs(&["a", "first"]);
        project.set_ninja(&format!("{}build b: cat a\n", reader("")));
        project.runs_with(&[target], &["a", "b", "first"]);
        project.runs(&["first"]);
    }
}

#[test]
fn includes_that_a_compiler_prints_are_tracked_and_hidden() {
    let text = "build a: run\n  script = echo Note: including file:  a.h; echo other; touch a\n  deps = msvc\n";
    let project = project(text, &["a.h"]);
    assert_eq!(project.runs_with(&["--quiet"], &["a"]).stdout, "other\n");
    project.write("a.h", "edited");
    project.runs(&["a"]);
}

#[test]
fn a_caret_finds_the_step_that_read_a_header() {
    let project = compiled_by("cc", "  deps = gcc\nbuild other: cat a.c\n");
    project.write("a.c", "#include \"a.h\"\n");
    project.write("a.h", "");
    project.runs_with(&["a.i"], &["a.i"]);
    project.write("a.h", "int x;");
    project.runs_with(&["./a.h^"], &["a.i"]);
}
