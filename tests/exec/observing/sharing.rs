//! Which results another checkout may take, and what comes back with them.

use super::{checkout, compile_tool, project};
use crate::project::*;
use serde_json::json;

const SOURCE: (&str, &str) = ("a.c", "int main(void) { return 0; }");

/// Builds the project and then a copy of it, which is returned. With a reason, the copy must run the node.
#[track_caller]
fn second_checkout(project: &Project, reason: Option<&str>) -> Project {
    let second = checkout(project);
    project.executes(&["out"]).says(reason.unwrap_or_default());
    second.executes(if reason.is_some() { &["out"] } else { &[] });
    project.executes(&[]);
    second.executes(&[]);
    second
}

#[test]
fn what_does_not_depend_on_its_folder_is_shared() {
    let scripts = [
        "cc a.c -o out",
        "ar qc lib.a a.c && ranlib lib.a && mv lib.a out",
        "t=$(mktemp -d); sort a.c > $t/x; gzip -n < $t/x > out 2>/dev/null; rm -r $t",
        "head -c 9 /dev/zero > out; nproc > /dev/null; id -un > /dev/null; cat /proc/self/status > /dev/null",
        "bash -c 'cat <(cat a.c) > out'",
    ];
    for script in scripts {
        let project = project(script, &[SOURCE]);
        let read = |project: &Project| std::fs::read(project.path("out")).unwrap();
        assert_eq!(read(&second_checkout(&project, None)), read(&project));
    }
}

#[test]
fn what_may_depend_on_its_folder_serves_only_that_folder() {
    let mut scripts = vec![
        "pwd | cksum > out".into(),
        "cat '../a folder é/a.c' > out".into(),
        "cc -g -S a.c -o - | cksum > out".into(),
        "basename \"$PWD\" > out".into(),
        "realpath a.c | gzip > out".into(),
        "cc -g a.c -o big && gzip < big > out && rm big".into(),
        "cc -march=native -c a.c -o out".into(),
    ];
    for compiler in ["gcc", "clang"].into_iter().filter(|name| has_tool(name)) {
        let flags = ["-g", "-g -gz", "-g -flto", "--coverage"];
        scripts.extend(flags.map(|flags| format!("{compiler} {flags} -c a.c -o out")));
    }
    scripts.extend(
        has_tool("clang")
            .then(|| "clang -fprofile-instr-generate -fcoverage-mapping -c a.c -o out".into()),
    );
    for script in scripts {
        let project = project(&script, &[SOURCE]);
        second_checkout(&project, Some("its result is not shared"));
        project.remove("out");
        std::fs::remove_dir_all(project.path(".sspur-exec")).unwrap();
        project.executes(&[]);
    }
}

#[test]
fn two_projects_with_one_command_line_get_their_own_results() {
    let first = project("./gen > out", &[]);
    let second = checkout(&first);
    for (project, text) in [(&first, "1"), (&second, "2")] {
        project.write_script("gen", &format!("printf {text}"));
        project.executes(&["out"]);
        assert_eq!(project.read("out"), text);
    }
}

#[test]
fn a_file_beside_the_folder_is_each_checkout_s_own() {
    for script in [
        "cat ../in > out",
        "(cd ..; cat in) > out",
        "cmake -P ../show.cmake 2> out",
    ] {
        if script.starts_with("cmake") && !has_tool("cmake") {
            continue;
        }
        let first = project(script, &[]);
        let second = checkout(&first);
        for (project, text) in [(&first, "1"), (&second, "2")] {
            project.write("../in", text);
            project.write(
                "../show.cmake",
                "file(READ ${CMAKE_CURRENT_LIST_DIR}/in text)\nmessage(${text})",
            );
            project.executes(&["out"]);
            assert_eq!(project.read("out").trim(), text);
        }
    }
}

#[test]
fn a_path_that_a_script_spells_out_is_not_taken_for_each_checkout_s_own() {
    let first = project("sh script > out", &[("in", "1")]);
    first.write("script", format!("cat '{}'", first.path("in").display()));
    let second = checkout(&first);
    first.executes(&["out"]);
    first.write("in", "2");
    second.executes(&["out"]);
    assert_eq!(second.read("out"), "2");
}

#[test]
fn files_that_it_created_or_replaced_come_back_with_its_outputs() {
    let script = "mkdir -p a/empty t; echo 1 > a/new; echo 2 > t/x; mv t moved; echo 3 > x; mv x renamed; ./tool; echo > out";
    let project = project(script, &[]);
    let body = "char name[40]; int fd = open(\".\", O_TMPFILE | O_WRONLY, 0644); write(fd, \"4\\n\", 2); sprintf(name, \"/proc/self/fd/%d\", fd); return linkat(AT_FDCWD, name, AT_FDCWD, \"linked\", AT_SYMLINK_FOLLOW);";
    compile_tool(&project, body, "");
    let second = second_checkout(&project, None);
    let all = || {
        ["a/new", "moved/x", "renamed", "linked"]
            .map(|name| second.read(name))
            .concat()
    };
    assert_eq!(
        (all().as_str(), second.has("a/empty"), second.has("t")),
        ("1\n2\n3\n4\n", true, false)
    );
    second.remove("a/new");
    second.executes(&[]).says("`a/new`, which it also makes");
    assert_eq!(all(), "1\n2\n3\n4\n");
}

#[test]
fn a_side_file_that_is_edited_after_its_command_read_it_is_not_the_command_s() {
    let script = "[ -e settings ] || echo default > settings; cat settings > out";
    // The command waits for this to end, since a file to wait for would be a changed input too.
    let mut gate = std::process::Command::new("sleep")
        .arg("60")
        .spawn()
        .unwrap();
    let wait = until(&format!("! kill -0 {} 2> /dev/null", gate.id()));
    let project = project(&format!("{script}; {wait}"), &[]);
    let build = project.start(&[]);
    wait_until(|| project.has("out") && project.read("out") == "default\n");
    project.write("settings", "mine");
    gate.kill().unwrap();
    gate.wait().unwrap();
    finish(build).exits(0);
    project.executes(&["out"]);
    assert_eq!(project.read("out"), "mine");
}

#[test]
fn a_side_file_is_never_restored_over_the_user_s_own() {
    let first = project(
        "[ -f settings ] || echo default > settings; echo > out",
        &[],
    );
    let second = checkout(&first);
    first.executes(&["out"]);
    second.write("settings", "mine");
    second.executes(&["out"]);
    assert_eq!(second.read("settings"), "mine");
    first.write("settings", "");
    first.executes(&["out"]);
    assert_eq!(first.read("settings"), "");
}

#[test]
fn any_other_lasting_write_or_a_device_keeps_a_result_from_being_shared() {
    let cases = [
        ("echo x >> log", "it changes `log`"),
        ("echo x > ../outside", "outside`, which cannot be restored"),
        ("rm old", "it changes `old`"),
        ("chmod +x old", "it changes `old`"),
        ("ln -s old link", "it changes `link`"),
        (
            "head -c 1 /dev/urandom > /dev/null",
            "the device `/dev/urandom`",
        ),
        (
            "cat /proc/sys/kernel/random/uuid > /dev/null",
            "random/uuid`",
        ),
        ("date > /dev/null", "the date or time"),
        ("cc -E now.c > /dev/null", "the date or time (`now.c`)"),
    ];
    for (script, reason) in cases {
        let project = project(
            &format!("{script}; echo > out"),
            &[("old", "x"), ("now.c", "__TIME__")],
        );
        second_checkout(&project, Some(reason));
    }
}

#[test]
fn a_write_to_another_node_s_source_is_not_restored() {
    let reader = with(
        observed("copy", "cp source copy"),
        "inputs",
        json!(["out", "source"]),
    );
    let project = Project::new(&[observed("out", "echo > out; echo new > source"), reader]);
    project.write("source", "old");
    project
        .run(&["--explain", "out"])
        .exits(0)
        .says("it changes `source`");
}

#[test]
fn a_result_that_was_vouched_for_or_not_observed_is_not_taken_for_an_observed_one() {
    for (field, value) in [("vouched", true), ("observe", false)] {
        let node = observed("out", "cat in > out");
        let first = Project::new(&[with(node.clone(), field, json!(value))]);
        first.write("in", "1");
        let alike = checkout(&first);
        first.executes(&["out"]);
        alike.executes(if field == "vouched" { &[] } else { &["out"] });
        first.write("in", "2");
        first.executes(&[]);
        first.set_nodes(&[node]);
        first.executes(&["out"]);
        assert_eq!(first.read("out"), "2");
    }
}
