//! A change to anything that a command used makes it run again, and nothing else does.

use super::{checkout, compile_tool, project};
use crate::project::*;
use serde_json::json;

/// Builds, sees that nothing is left to do, makes the change, and expects `out` to hold `text`.
#[track_caller]
fn follows(project: &Project, change: impl FnOnce(), text: &str) -> Finished {
    project.executes(&["out"]);
    project.executes(&[]);
    change();
    let finished = project.executes(&["out"]);
    assert_eq!(project.read("out"), text);
    project.executes(&[]);
    finished
}

#[test]
fn a_file_that_was_read_is_named_when_it_changes_and_a_revert_is_restored() {
    let project = project("cat sub/in > out", &[("sub/in", "1"), ("other", "")]);
    follows(&project, || project.write("sub/in", "2"), "2").says("observed input `sub/in` changed");
    project.write("other", "new");
    project.write("sub/in", "1");
    project.executes(&[]);
    assert_eq!(project.read("out"), "1");
    assert!(
        project
            .run(&["-t", "why"])
            .stdout
            .contains("`sub/in` changed")
    );
}

#[test]
fn a_file_that_was_looked_for_in_vain_may_appear() {
    let project = project(
        "cat a/b/in 2>/dev/null > out || cat in > out",
        &[("in", "far")],
    );
    follows(&project, || project.write("a/b/in", "near"), "near")
        .says("`a/b/in`, which it looked for");
}

#[test]
fn a_file_that_was_only_asked_about_counts() {
    let project = project("stat -c %s in > out", &[("in", "1")]);
    follows(&project, || project.write("in", "22"), "2\n");
}

#[test]
fn a_mode_counts_for_a_program_that_shows_it() {
    let project = project("stat -c %a in > out", &[("in", "1")]);
    project.set_mode("in", 0o644);
    follows(&project, || project.set_mode("in", 0o600), "600\n").says("the time or mode of `in`");
}

#[test]
fn a_folder_that_it_removes_and_makes_again_must_hold_nothing_else() {
    let project = project("rm -rf copy; cp -r sub copy; echo > out", &[("sub/a", "1")]);
    project.executes(&["out"]);
    project.executes(&[]);
    project.write("copy/old", "");
    project.executes(&["out"]);
    assert!(!project.has("copy/old"));
}

#[test]
fn a_listed_folder_may_gain_a_name() {
    let project = project("echo * > out", &[]);
    follows(&project, || project.write("new", ""), "graph.json new\n").says("which it listed");
}

#[test]
fn a_folder_that_it_made_and_listed_may_gain_a_name() {
    for end in ["true", "rm -r plugins"] {
        let project = project(&format!("mkdir -p plugins; ls plugins > out; {end}"), &[]);
        project.executes(&["out"]);
        project.executes(&[]);
        project.write("plugins/new", "");
        project.executes(&["out"]);
        assert_eq!(project.read("out"), "new\n");
    }
}

#[test]
fn a_file_outside_the_folder_counts_though_the_command_changes_its_mode() {
    let project = project("chmod +x ../gen; ../gen > out", &[("../gen", "echo 1")]);
    follows(&project, || project.write("../gen", "echo 2"), "2\n");
}

#[test]
fn each_link_of_a_chain_counts() {
    let project = project("cat first/in > out", &[("a/in", "a"), ("b/in", "b")]);
    project.link("first", "second");
    project.link("second", project.path("a"));
    follows(&project, || project.link("second", "b"), "b").says("link `second`");
}

#[test]
fn a_link_that_was_only_read_counts() {
    let project = project("readlink link > out", &[]);
    project.link("link", "nowhere");
    follows(
        &project,
        || project.link("link", "elsewhere"),
        "elsewhere\n",
    );
}

#[test]
fn dots_after_a_link_lead_where_the_kernel_takes_them() {
    let project = project(
        "cat link/../in > out",
        &[("a/b/x", ""), ("a/in", "1"), ("in", "")],
    );
    project.link("link", "a/b");
    follows(&project, || project.write("a/in", "2"), "2");
}

#[test]
fn paths_start_from_each_process_s_own_folder() {
    let script = "(cd sub; cat in) > out; cat in >> out";
    let project = project(script, &[("sub/in", "1"), ("in", "-")]);
    follows(&project, || project.write("sub/in", "2"), "2-");
}

#[test]
fn a_path_through_proc_is_followed() {
    let project = project("cd sub; cat /proc/self/cwd/in > ../out", &[("sub/in", "1")]);
    follows(&project, || project.write("sub/in", "2"), "2");
}

#[test]
fn a_script_s_interpreter_counts_though_only_the_kernel_opens_it() {
    let project = project("./script > out", &[("script", "#!./interpreter\n")]);
    project.set_mode("script", 0o755);
    let install = |program| std::fs::copy(program, project.path("interpreter")).unwrap();
    install("/bin/true");
    follows(&project, || _ = install("/bin/echo"), "./script\n");
}

#[test]
fn every_way_to_open_a_file_is_seen() {
    let bodies = [
        ("copy(syscall(SYS_open, \"sub/in\", 0));", "-static"),
        ("copy(openat(open(\"sub\", O_PATH), \"in\", 0));", ""),
        ("fchdir(open(\"sub\", 0)); copy(open(\"in\", 0));", ""),
        (
            "long how[3] = {0}; copy(syscall(437, AT_FDCWD, \"sub/in\", how, sizeof how));",
            "",
        ),
        (
            "link(\"sub/in\", \"hard\"); copy(open(\"hard\", 0)); unlink(\"hard\");",
            "",
        ),
        (
            "void *work(void *_) { return copy(open(\"sub/in\", 0)); } pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0);",
            "-O1",
        ),
        (
            "if (!fork()) { ptrace(PTRACE_TRACEME, 0, 0, 0); execlp(\"cat\", \"cat\", \"sub/in\", NULL); } int child = wait(0); if (ptrace(PTRACE_CONT, child, 0, 0)) return 1; wait(0);",
            "",
        ),
    ];
    for (body, flags) in bodies.into_iter().filter(|_| has_tool("gcc")) {
        let project = project("./tool > out", &[("sub/in", "1")]);
        compile_tool(&project, body, flags);
        follows(&project, || project.write("sub/in", "2"), "2").says("`sub/in` changed");
    }
}

#[test]
fn a_32_bit_call_is_seen() {
    let project = project("./tool > out", &[("in", "1")]);
    let body = "long fd; asm volatile (\"int $0x80\" : \"=a\"(fd) : \"a\"(5), \"b\"(\"in\"), \"c\"(0)); copy(fd);";
    compile_tool(&project, body, "-no-pie");
    // A kernel may be built without these calls.
    if project.shell("./tool").stdout == "1" {
        follows(&project, || project.write("in", "2"), "2");
    }
}

#[test]
fn a_header_added_earlier_on_the_path_is_used() {
    let source = "#include \"v.h\"\nV\n";
    let project = project(
        "cc -E -P -Ifirst -Isecond a.c -o out",
        &[("a.c", source), ("second/v.h", "#define V 1")],
    );
    follows(
        &project,
        || project.write("first/v.h", "#define V 2"),
        "2\n",
    );
}

#[test]
fn each_place_that_gcc_tried_in_vain_counts_though_it_was_not_stopped_there() {
    if !has_tool("gcc") {
        return;
    }
    let source = "#include <sub/v.h>\n#if __has_include(\"extra.h\")\nint extra;\n#endif\n";
    let files = [
        ("a.c", source),
        ("last/sub/v.h", "int last;"),
        ("near/other", ""),
    ];
    let changes = [
        ("mkdir near/sub; echo 'int near;' > near/sub/v.h", "near"),
        (
            "mkdir -p far/sub; echo 'int far;' > far/sub/v.h; ln -s ../far/sub near/sub",
            "far",
        ),
        (
            "mkdir -p absent/sub; echo 'int absent;' > absent/sub/v.h",
            "absent",
        ),
        ("touch last/extra.h", "extra"),
    ];
    for (change, variable) in changes {
        let project = project("gcc -Iabsent -Inear -Ilast -c a.c -o out", &files);
        project.executes(&["out"]);
        checkout(&project).executes(&[]);
        project.shell(change).exits(0);
        project.executes(&["out"]);
        assert!(project.shell("nm out").stdout.contains(variable));
    }
}

#[test]
fn a_link_among_system_headers_counts_though_gcc_opens_its_target() {
    let project = project(
        "gcc -isystem ./././././././././././././././././././././././././././././././././system -c a.c -o out",
        &[
            ("a.c", "#include <linked.h>"),
            ("system/1", "int one;"),
            ("system/2", "int two;"),
        ],
    );
    for target in ["1", "2"].into_iter().filter(|_| has_tool("gcc")) {
        project.link("system/linked.h", target);
        project.executes(&["out"]);
    }
}

#[test]
fn one_of_many_files_that_were_sought_in_a_folder_may_appear() {
    let script = "for n in $(seq 60); do [ ! -f sub/$n ] || echo $n; [ ! -f none/$n ] || echo $n; done > out";
    let project = project(script, &[("sub/other", "")]);
    follows(&project, || project.write("sub/55", ""), "55\n");
    project.write("none/7", "");
    project.executes(&["out"]);
}

#[test]
fn a_file_that_changes_during_the_run_is_not_trusted() {
    let project = project(
        &format!("cat in > out; echo > ../read; {}", until("[ -s in.done ]")),
        &[("in", "1")],
    );
    let build = project.start(&[]);
    wait_until(|| project.has("../read"));
    project.write("in", "2");
    project.write("in.done", "yes");
    finish(build).exits(0).says("changed while it ran");
    project.executes(&["out"]);
    assert_eq!(project.read("out"), "2");
}

#[test]
fn a_file_that_is_read_and_then_written_settles_and_still_counts() {
    let project = project("sed -i s/a/b/ text; cat text > out", &[("text", "a")]);
    follows(&project, || project.write("text", "aa"), "ba");
}

#[test]
fn the_members_of_a_batch_keep_their_own_inputs_unless_one_reads_another_s() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let script =
        "for f; do read more < $f.in; echo $more > $f; [ ! -f $more ] || cat $more >> $f; done";
    let project = Project::new(&names.map(|name| {
        json!({"name": name, "command": ["sh", "-c", script, "sh", name], "inputs": [format!("{name}.in")],
            "outputs": [name], "batch": {"shared": 4}})
    }));
    names
        .iter()
        .for_each(|name| project.write(&format!("{name}.in"), "none\n"));
    project.write("a.in", "b.in\n");
    project.run(&["-j1", "--stats", "stats.json"]).exits(0);
    assert!(project.stats()["processes"].as_u64().unwrap() < 8);
    project.write("h.in", "new\n");
    project.executes(&["h"]);
    project.write("b.in", "new\n");
    project.run(&[]).exits(0);
    assert_eq!(project.read("a"), "b.in\nnew\n");
}
