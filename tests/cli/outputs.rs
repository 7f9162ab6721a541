//! No output of `sspur` costs the user a file.

use crate::sandbox::{HELLO, Ran, Sandbox, has_tool};
use std::fs;
use std::os::unix::fs::symlink;

#[test]
fn a_failed_build_leaves_the_previous_output_whole() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    sandbox.sspur("build a.ssp -o out").ok();
    let before = sandbox.read("out");
    sandbox.edit("a.ssp", "hello", "goodbye");
    for flags in ["-include no-such-header.h", "-Wl,--no-such-flag"] {
        Ran::of(
            sandbox
                .command("", "build a.ssp -o out")
                .env("SSPUR_CFLAGS", flags),
        )
        .fails(1, "no-such-");
    }
    sandbox.edit("a.ssp", "log(", "lag(");
    sandbox
        .sspur("build a.ssp -o out")
        .fails(1, "E_UNKNOWN_NAME");
    assert!(sandbox.read("out") == before);
}

#[test]
fn an_output_never_replaces_a_source() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("bare", HELLO)]);
    for words in [
        "build a.ssp -o ./a.ssp",
        "build bare",
        "graph emit a.ssp -o a.ssp",
        "graph dump a.ssp -o a.ssp",
        "check a.ssp --stats a.ssp",
    ] {
        sandbox.sspur(words).fails(2, "is an input of this build");
    }
    assert_eq!([sandbox.text("a.ssp"), sandbox.text("bare")], [HELLO; 2]);
}

#[test]
fn no_report_replaces_a_source_whether_or_not_the_build_reads_it() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("b.ssp", HELLO), ("bare", HELLO)]);
    sandbox.sspur("build bare -o out").ok();
    for words in [
        "build bare -o out --stats bare",
        "build bare -o out --depfile bare",
        "test bare --junit bare",
        "build a.ssp -o b.ssp",
    ] {
        sandbox.sspur(words).fails(2, "choose another output");
    }
    sandbox.sspur("check --stats b.ssp").fails(1, "sspur.toml");
    assert_eq!([sandbox.text("b.ssp"), sandbox.text("bare")], [HELLO; 2]);
}

#[test]
fn a_program_written_through_a_dangling_link_can_be_run() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    std::os::unix::fs::symlink("real", sandbox.path("link")).unwrap();
    sandbox.sspur("build a.ssp -o link").ok();
    assert_eq!(
        Ran::of(&mut sandbox.program(sandbox.path("real"))).stdout,
        "hello\n"
    );
}

#[test]
fn without_a_named_output_build_replaces_only_a_program() {
    let script = "#!/bin/sh\n# precious\n";
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("a", script), ("notes", "precious")]);
    sandbox.sspur("build a.ssp").fails(2, "a is in the way");
    assert_eq!(sandbox.text("a"), script);

    sandbox.sspur("build a.ssp -o program").ok();
    let program = sandbox.read("program");
    sandbox.edit("a.ssp", "hello", "goodbye");
    for target in ["notes", "program", "absent"] {
        fs::remove_file(sandbox.path("a")).unwrap();
        symlink(target, sandbox.path("a")).unwrap();
        sandbox.sspur("build a.ssp").fails(2, "a is in the way");
    }
    assert!(sandbox.text("notes") == "precious" && sandbox.read("program") == program);
    assert!(!sandbox.path("absent").exists());

    fs::rename(sandbox.path("program"), sandbox.path("a")).unwrap();
    sandbox.sspur("build a.ssp").ok();
    assert!(sandbox.read("a") != program);
}

#[test]
fn a_library_replaces_only_its_own_earlier_files() {
    let sandbox = Sandbox::with(&[("one.ssp", "pub fn get() -> Int = 1\n"), ("empty", "")]);
    let archive = "!<arch>\nmine.o/         0           0     0     644     0         `\n";
    sandbox.write("libone.a", archive);
    sandbox
        .sspur("build one.ssp --lib")
        .fails(2, "libone.a is in the way");
    assert_eq!(sandbox.text("libone.a"), archive);
    fs::remove_file(sandbox.path("libone.a")).unwrap();
    for name in ["libone.a", "one.h", "one.pc"] {
        symlink("empty", sandbox.path(name)).unwrap();
        sandbox
            .sspur("build one.ssp --lib")
            .fails(2, "is in the way");
        fs::remove_file(sandbox.path(name)).unwrap();
    }
    assert_eq!(sandbox.text("empty"), "");
    sandbox.sspur("build one.ssp --lib").ok();
    sandbox.edit("one.ssp", "get", "renamed");
    sandbox.sspur("build one.ssp --lib").ok();
}

#[test]
fn a_link_in_the_build_folder_is_not_written_through() {
    let sandbox = Sandbox::with(&[("notes", "precious"), (".sspur-build/keep", "")]);
    sandbox.package(".", "app", "", HELLO);
    symlink("../notes", sandbox.path(".sspur-build/.gitignore")).unwrap();
    sandbox.sspur("graph emit -o g").ok();
    assert_eq!(sandbox.text("notes"), "precious");
}

#[test]
fn every_output_flag_refuses_an_input_however_it_is_spelled() {
    let source = format!("{HELLO}test fine = true\n");
    let sandbox = Sandbox::with(&[("input", &source), ("folder/keep", "")]);
    symlink("input", sandbox.path("soft")).unwrap();
    symlink("new/../input", sandbox.path("dangling")).unwrap();
    fs::hard_link(sandbox.path("input"), sandbox.path("hard")).unwrap();
    let commands = [
        "build input -o",
        "build input -o out --depfile",
        "build input -o out --stats",
        "run input --stats",
        "check input --stats",
        "verify input --stats",
        "test input --junit",
        "graph emit input -o",
        "graph export input --format ninja -o",
        "insights input --html",
        "insights input --trace",
        "order record --output",
    ];
    for command in commands {
        for spelling in [
            "./input",
            "folder/../input",
            "new/../input",
            "soft",
            "dangling",
            "hard",
        ] {
            let program = if command.starts_with("order") {
                "-- true"
            } else {
                ""
            };
            let ran = sandbox.sspur(&format!("{command} {spelling} {program}"));
            assert!(
                matches!(ran.code, Some(1 | 2)),
                "{command} {spelling}: {ran:?}"
            );
            assert_eq!(
                sandbox.text(if spelling == "hard" { "hard" } else { "input" }),
                source,
                "{command} {spelling}"
            );
            let _ = fs::remove_dir(sandbox.path("new"));
        }
    }
}

#[test]
fn saved_graphs_order_lists_pins_and_other_outputs_are_kept() {
    let sandbox = Sandbox::with(&[
        ("a.ssp", HELLO),
        ("wrong.ssp", "fn"),
        ("sspur.pins", "version = 1\n"),
    ]);
    sandbox.write("none.ssp", "fn f() -> Int = 1\n");
    sandbox.write("hot.order", "precious");
    sandbox.write("libx.so", "precious");
    sandbox.sspur("graph emit a.ssp -o g").ok();
    let graph = sandbox.read("g");
    for words in [
        "graph dump g -o g",
        "graph dump g --stats g",
        "emit g g",
        "check a.ssp --stats sspur.pins",
        "graph emit none.ssp --order hot.order -o hot.order",
        "build wrong.ssp --order hot.order --stats hot.order",
        "build wrong.ssp --stats libx.so",
        "graph emit a.ssp -o twice --stats ./twice",
    ] {
        let ran = sandbox.sspur(words);
        assert!(
            ran.code != Some(0) && ran.stderr.contains("choose another output"),
            "{words}: {ran:?}"
        );
    }
    assert!(sandbox.read("g") == graph && sandbox.read("twice") == graph);
    assert_eq!(
        [sandbox.text("hot.order"), sandbox.text("libx.so")],
        ["precious"; 2]
    );
    assert_eq!(sandbox.text("sspur.pins"), "version = 1\n");
}

#[test]
fn an_output_to_dev_stdout_is_added_to_the_log_that_it_leads_to() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("log", "earlier\n")]);
    let log = fs::File::options()
        .append(true)
        .open(sandbox.path("log"))
        .unwrap();
    Ran::of(
        sandbox
            .command("", "check a.ssp --stats /dev/stdout")
            .stdout(log),
    )
    .ok();
    assert!(
        sandbox
            .text("log")
            .starts_with("earlier\nok 1 definitions\n{")
    );
}

#[test]
fn the_last_good_program_survives_a_kill_at_any_write_or_rename() {
    if !has_tool("strace") {
        return;
    }
    let sandbox = Sandbox::with(&[("a.ssp", HELLO)]);
    let prints = || Ran::of(&mut sandbox.program(sandbox.path("a"))).ok().stdout;
    sandbox.sspur("build a.ssp").ok();
    let old = sandbox.read("a");
    sandbox.edit("a.ssp", "hello", "goodbye");
    sandbox.sspur("build a.ssp").ok();
    for calls in ["write", "/^rename"] {
        let is_killed_at = |nth: &usize| {
            Ran::of(sandbox.program("rm").arg("a")).ok();
            sandbox.write("old", &old);
            Ran::of(sandbox.program("install").args(["old", "a"])).ok();
            let inject = format!("inject={calls}:signal=KILL:when={nth}");
            let mut strace = sandbox.program("strace");
            strace.args([
                "-o",
                "/dev/null",
                "-e",
                &inject,
                env!("CARGO_BIN_EXE_sspur"),
                "build",
                "a.ssp",
            ]);
            let code = Ran::of(&mut strace).code;
            assert!(sandbox.read("a") == old || prints() == "goodbye\n");
            code.is_none()
        };
        assert!((1..).take_while(is_killed_at).count() > 0);
        assert_eq!(prints(), "goodbye\n");
    }
}

#[test]
fn no_report_replaces_a_library_or_a_graph_that_the_command_never_reads() {
    let sandbox = Sandbox::with(&[("a.ssp", HELLO), ("liba.a", "!<arch>\n")]);
    sandbox.sspur("graph emit a.ssp -o g.json").ok();
    sandbox.sspur("graph emit a.ssp -o g.bin").ok();
    sandbox.sspur("build a.ssp -o program").ok();
    for file in ["liba.a", "g.json", "g.bin", "program"] {
        let before = sandbox.read(file);
        for command in [
            "check a.ssp --stats",
            "insights a.ssp --html",
            "test a.ssp --junit",
        ] {
            sandbox
                .sspur(&format!("{command} {file}"))
                .fails(2, "no report replaces");
        }
        assert!(sandbox.read(file) == before);
        sandbox.sspur("build a.ssp -o program").ok();
    }
}
