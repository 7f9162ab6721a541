//! `--cache` restores a step only if running it would give the same, and says what it did.

use super::project;
use crate::project::{EXEC, Finished, Project, finish, has_tool, wait_until};

const RULES: &str = "\
cc = cc
rule cc
  command = $cc $flags -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule link
  command = $cc $in $libraries -o $out $after
rule archive
  command = rm -f $out && ar qc $out $in && ranlib $out
";

/// A program that exits with `V`, from `a.c`. `bindings` come after the rules, and before its steps.
fn program(bindings: &str, start: &str) -> Project {
    let steps = "build a.o: cc a.c\nbuild app: link a.o\n";
    let project = project(&format!("{RULES}{bindings}\n{steps}"), &[]);
    project.write("a.c", format!("{start}\nint main(void) {{ return V; }}\n"));
    project
}

impl Project {
    /// Builds with the cache, in a folder that is as good as new, with these variables.
    #[track_caller]
    fn afresh(&self, variables: &str) -> Finished {
        let clean = "rm -rf a.o app *.dwo *.gcno app.bin .sspur-exec";
        (self.shell(&format!("{clean}; {variables} \"$EXEC\" --cache --explain"))).exits(0)
    }
}

#[test]
fn compiles_archives_and_links_are_restored_only_on_request() {
    let steps = "build a.o: cc a.c\nbuild a.a: archive a.o\nbuild app: link a.a\n";
    let project = project(&format!("{RULES}{steps}"), &[]);
    project.write(
        "a.c",
        "#include \"v.h\"\n#warning look\nint main(void) { return V; }\n",
    );
    project.write("v.h", "#define V 0\n");
    project.ninja(&[]).exits(0).tallies([0, 0, 0]);
    for (value, tally) in [(1, [0, 3, 0]), (2, [0, 3, 0]), (1, [3, 0, 0])] {
        project.write("v.h", format!("#define V {value}\n"));
        let built = project
            .shell(r#"SSPUR_NINJA_CACHE=1 "$EXEC""#)
            .tallies(tally);
        assert_eq!(built.stdout.matches(" (cached)\n").count(), tally[0]);
        assert!(built.stdout.contains("#warning look"));
        project.shell("./app").exits(value);
    }
    let why = project.ninja(&["-t", "why", "a.o"]).exits(0).stdout;
    assert!(
        why.starts_with("a.o: taken from the store\n  input `v.h` changed\n  cache hit"),
        "{why}"
    );
    assert_eq!(
        project.ninja(&["--cache"]).stdout,
        "ninja: no work to do.\n"
    );
    project.write("v.h", "#define V 3\n");
    (project.ninja(&["--cache", "--explain"]))
        .says("a.o: cache miss: ")
        .says("v.h` changed");
    project.remove("app");
    project.ninja(&[]).exits(0).tallies([0, 0, 0]);
    project
        .shell(r#"SSPUR_NINJA_CACHE=yes "$EXEC""#)
        .exits(2)
        .says("set it to 1 or 0");
}

#[test]
fn a_header_that_hides_another_and_a_library_found_by_name_count() {
    let project = program(
        "flags = -Ifirst -Isecond\nlibraries = -Llib -lv",
        "#include <v.h>\nint v(void);",
    );
    project.write("second/v.h", "#define V v()\n");
    for (value, tally) in [(1, [0, 2, 0]), (2, [1, 1, 0]), (1, [2, 0, 0])] {
        project.write("lib/v.c", format!("int v(void) {{ return {value}; }}\n"));
        project
            .shell("cd lib; cc -c v.c; ar rcD libv.a v.o")
            .exits(0);
        project.afresh("").tallies(tally);
        project.shell("./app").exits(value);
    }
    project.write("first/v.h", "#define V 7\n");
    project.afresh("").tallies([0, 2, 0]);
    project.shell("./app").exits(7);
}

#[test]
fn a_variable_counts_if_the_compiler_the_command_or_a_script_can_read_it() {
    let project = program("cc = ./outer $$ON_THE_LINE", "#include <v.h>");
    project.write_script("outer", "exec tools/inner \"$@\"");
    project.write_script("tools/inner", "exec cc ${IN_A_SCRIPT} \"$@\"");
    project.write("x/v.h", "#ifndef V\n#define V 1\n#endif\n");
    project.write("y/v.h", "#define V 2\n");
    project.write_script("other/cc", "PATH=${PATH#*:} exec cc -DV=5 \"$@\"");
    for (variables, value, hits) in [
        ("CPATH=x", 1, 0),
        ("CPATH=y", 2, 0),
        ("CPATH=x ON_THE_LINE=-DV=3", 3, 0),
        ("CPATH=x IN_A_SCRIPT=-DV=4", 4, 0),
        ("CPATH=x PATH=other:$PATH", 5, 0),
        ("CPATH=x EDITOR=ed PATH=/nowhere:$PATH", 1, 2),
    ] {
        project.afresh(variables).tallies([hits, 2 - hits, 0]);
        project.shell("./app").exits(value);
    }
    project.write_script("outer", "next=inner; exec tools/$next \"$@\"");
    (project.afresh("CPATH=x").tallies([0, 0, 2])).says("it runs `inner`");
}

#[test]
fn a_new_compiler_is_seen_behind_any_launcher() {
    let ccache = has_tool("ccache").then_some("ccache ./tool");
    for form in ["'./tool'", "LANG=C ./tool", "env ./tool"]
        .into_iter()
        .chain(ccache)
    {
        let project = program(&format!("cc = {form}"), "");
        for (value, tally) in [(1, [0, 2, 0]), (2, [0, 2, 0]), (1, [2, 0, 0])] {
            project.write_script("tool", &format!("exec cc -DV={value} \"$@\""));
            project.afresh("CCACHE_DIR=$PWD/../ccache").tallies(tally);
            project.shell("./app").exits(value);
        }
    }
}

#[test]
fn side_files_come_back_with_the_outputs() {
    let after = "after = && objcopy -O binary -j .data app app.bin";
    let project = program(
        &format!("flags = -g -gsplit-dwarf -ftest-coverage -frandom-seed=1\n{after}"),
        "",
    );
    let mut seen = Vec::new();
    // The first run found no side files, and so says nothing of a folder that has another version's.
    let (miss, hit) = ([0, 2, 0], [2, 0, 0]);
    for (version, tally) in [
        ("A", miss),
        ("BB", miss),
        ("A", miss),
        ("BB", hit),
        ("A", hit),
    ] {
        project.write("a.c", format!("char v[] = \"{version}\"; int f{version}(void) {{ return 0; }} int main(void) {{}}\n"));
        project.ninja(&["--cache", "--explain"]).tallies(tally);
        seen.push(project.shell("cksum a.dwo a.gcno app.bin").exits(0).stdout);
    }
    assert!(seen[1..3] == seen[3..] && seen[0] != seen[1], "{seen:?}");
    project.afresh("").tallies([2, 0, 0]);
    assert_eq!(project.shell("cksum a.dwo a.gcno app.bin").stdout, seen[0]);
}

#[test]
fn a_step_that_may_do_more_than_build_really_runs_and_says_why() {
    for (bindings, start, reason) in [
        ("", "const char *built = __TIME__;", "uses the date or time"),
        ("after = && date > when", "", "uses the date or time"),
        (
            "after = && cp app ../installed",
            "",
            "installed`, which cannot be restored",
        ),
        (
            "after = && echo linked >> history",
            "",
            "it changes `history`",
        ),
        (
            "after = && head -c 4 /dev/urandom > id",
            "",
            "the device `/dev/urandom`",
        ),
        ("after = && ./app", "", "it runs `app`"),
        (
            "after = && bash -c 'echo $$RANDOM' > id",
            "",
            "it uses `$RANDOM`",
        ),
    ] {
        let project = program(&format!("flags = -DV=0\n{bindings}"), start);
        project.afresh("");
        assert_eq!(project.afresh("").says(reason).tally()[2], 1, "{reason}");
    }
    let text = "build a: run in\n  script = cp in a\nbuild b: cat a\n  pool = console\n";
    let project = project(text, &["in"]);
    (project
        .runs_with(&["--cache"], &["a", "b"])
        .tallies([0, 0, 2]))
    .says("a: cache declined: it does not compile, assemble, archive or link")
    .says("b: cache declined: it uses the console");
}

#[test]
fn a_build_that_a_step_starts_has_the_cache_too() {
    let project = program("flags = -DV=0", "");
    let outer = "rule r\n  command = sspur-exec\nbuild outer: r\n";
    project.write("outer.ninja", outer);
    let build = r#"rm -f a.o app; PATH=$(dirname "$EXEC"):$PATH SSPUR_NINJA_CACHE=1 "$EXEC" -f outer.ninja"#;
    project.shell(build).exits(0).tallies([0, 2, 0]);
    project.shell(build).exits(0).tallies([2, 0, 0]);
}

#[test]
fn a_link_too_long_for_one_argument_is_restored() {
    let padding = "word ".repeat(30_000);
    let project = program(&format!("flags = -DV=4\nafter = && : {padding}"), "");
    project.afresh("").tallies([0, 2, 0]);
    project.afresh("").tallies([2, 0, 0]);
    project.shell("./app").exits(4);
}

#[test]
fn clangs_precompiled_header_is_never_restored_with_old_times_in_it() {
    if !has_tool("clang") {
        return;
    }
    let text = "cc = clang\nbuild v.pch: cc v.h\n  flags = -x c-header\nbuild a.o: cc a.c | v.pch\n  flags = -include-pch v.pch\n";
    let project = project(&format!("{RULES}{text}"), &[]);
    project.write("v.h", "#define V 1\n");
    for day in 1..3 {
        project.write("a.c", format!("int v = V + {day};\n"));
        project
            .shell(&format!("touch -d 2020-01-0{day} v.h"))
            .exits(0);
        (project.ninja(&["--cache", "--explain"]).exits(0)).says("`v.pch` holds the times");
    }
}

#[test]
fn a_long_text_is_shown_and_restored_whole_without_being_held_in_memory() {
    let script = "cc -c a.c; head -c 64000000 /dev/zero | tr -c x x; echo";
    for deps in ["", "  deps = msvc\n"] {
        let text = format!("rule r\n  command = {script}\nbuild a.o: r a.c\n{deps}");
        let project = project(&text, &[]);
        project.write("a.c", "int a;\n");
        for ran in [1, 0] {
            let (peak, printed) = project.peak_and_printed("--cache --quiet");
            assert!(peak < 60, "{peak} MiB");
            assert_eq!(printed, 64_000_001);
            assert_eq!(project.stats()["nodes.run"], ran);
            project.remove("a.o");
        }
    }
}

#[test]
fn a_tilde_depends_on_the_home_folder() {
    let project = program("flags = -I ~", "#include <v.h>");
    for value in [1, 2] {
        project.write(&format!("{value}/v.h"), format!("#define V {value}\n"));
        project.afresh(&format!("HOME=$PWD/{value}"));
        project.shell("./app").exits(value);
    }
}

#[test]
fn the_time_is_noticed_in_a_wrapper_and_in_a_precompiled_header() {
    let project = program("cc = ./wrapper", "");
    project.write_script("wrapper", "exec cc -DV='*__TIME__' \"$@\"");
    project
        .afresh("")
        .says("a.o: cache declined: it uses the date");

    let text = "build v.h.gch: cc v.h\nbuild a.o: cc a.c | v.h.gch\n  flags = -include v.h\n";
    project.set_ninja(&format!("{RULES}{text}"));
    for (value, tally) in [("*__TIME__", [0, 0, 2]), ("1", [0, 2, 0])] {
        project.write("v.h", format!("#define V {value}\n"));
        project.ninja(&["--cache", "--explain"]).tallies(tally);
    }
    project.afresh("").tallies([2, 0, 0]);
}

#[test]
fn a_header_that_changes_between_two_hits_is_not_taken_for_what_they_read() {
    let changes = [
        "cp ../two/v.h ../one",
        "ln -sfn two ../include",
        "mv ../one ../old; mv ../two ../one",
    ];
    let ways = [(false, ""), (false, "| ../include/v.h"), (true, "")];
    for (change, (is_absolute, declared)) in changes.iter().flat_map(|it| ways.map(|way| (it, way)))
    {
        // The build stands still while it shows the first step's long warning, until that is read.
        let steps = format!(
            "flags = -Iheaders\nbuild a.o: cc a.c\nbuild b.o: cc b.c {declared} || a.o\nbuild app: link b.o\n"
        );
        let project = project(&format!("{RULES}{steps}"), &[]);
        let warning = format!("#warning {}\n", "long ".repeat(40_000));
        project.write("a.c", format!("#include \"v.h\"\n{warning}"));
        project.write("b.c", "#include \"v.h\"\nint main(void) { return V; }\n");
        project.write("../one/v.h", "#define V 1\n");
        project.write("../two/v.h", "#define V 2\n");
        project.link("../include", "one");
        match is_absolute {
            true => project.link(
                "headers",
                project.path("..").canonicalize().unwrap().join("include"),
            ),
            false => project.link("headers", "../include"),
        }
        project.ninja(&["--cache"]).tallies([0, 3, 0]);
        project.shell("rm a.o b.o app").exits(0);
        let build = project.program(EXEC).arg("--cache").spawn().unwrap();
        wait_until(|| project.has("a.o"));
        project.shell(change).exits(0);
        finish(build).exits(0);
        project.ninja(&["--cache"]).exits(0);
        project.shell("./app").exits(2);
    }
}

#[test]
fn a_hit_leaves_its_step_clean() {
    let steps = "\
rule keep
  command = cc -MD -MF $out.d -c $in -o $out
  depfile = $out.d
build always: run
  script = echo same > unread
build a.o: keep a.c | unread || always
";
    let project = project(steps, &[]);
    project.write("h.h", "");
    project.write("unread", "same\n");
    let versions = ["int a;\n", "#include \"h.h\"\n"];
    for (round, text) in versions.iter().cycle().take(4).enumerate() {
        project.write("a.c", text);
        let hits = usize::from(round >= 2);
        assert_eq!(project.ninja(&["--cache"]).tally()[0], hits);
        project.ninja(&["--cache"]).tallies([0, 0, 1]);
    }
}

#[test]
fn a_restored_output_is_seen_under_its_other_names() {
    let steps = "build a.o: cc a.c\nbuild copy: cat alias || a.o\n";
    // With this many steps, all files are looked at before any step runs.
    let padding = String::from_iter(
        (0..300).map(|number| format!("build p{number}: phony alias i{number}\n")),
    );
    let project = project(&format!("{RULES}{steps}{padding}"), &[]);
    (0..300).for_each(|number| project.write(&format!("i{number}"), "x"));
    project.link("alias", "a.o");
    project.write("a.o", "");
    for value in [1, 2, 1] {
        project.write("a.c", format!("int v = {value};\n"));
        project.ninja(&["--cache"]).exits(0);
        project.shell("cmp a.o copy").exits(0);
    }
}

#[test]
fn a_step_that_starts_with_a_python_script_is_declined_without_being_observed() {
    if !has_tool("python3") {
        return;
    }
    let steps = "rule tool\n  command = ./tool > $out\nbuild out: tool\n";
    let project = project(steps, &[]);
    let script = "#!/usr/bin/env python3\nprint(open('/proc/self/status').read())\n";
    project.write("tool", script);
    project.set_mode("tool", 0o755);
    let built = project.ninja(&["--cache", "--explain"]).tallies([0, 0, 1]);
    built.says("it runs `tool`, which may use the time");
    let filters = |status: &str| {
        let mut lines = status.lines();
        lines.find_map(|line| Some(line.strip_prefix("Seccomp_filters:")?.to_owned()))
    };
    let ours = std::fs::read_to_string("/proc/self/status").unwrap();
    assert_eq!(filters(&project.read("out")), filters(&ours));
}
