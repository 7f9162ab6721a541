//! Make and Ninja rebuild by `--depfile` when a source changes and only then, whatever its path.

use crate::sandbox::{HELLO, Ran, Sandbox, has_tool};
use std::time::{Duration, SystemTime};

const MAKEFILE: &str = "$(OUT):\n\t@\"$$TOOL\" build -o '$@' --depfile out.d\n-include out.d\n";

/// Whether `tool`, run in `app`, started `sspur`.
fn builds(sandbox: &Sandbox, tool: &str, output: &str) -> bool {
    let mut command = sandbox.program(tool);
    command
        .args(["-C", "app"])
        .env("TOOL", env!("CARGO_BIN_EXE_sspur"))
        .env("OUT", output);
    Ran::of(command.env_remove("MAKELEVEL"))
        .ok()
        .stdout
        .contains("built ")
}

fn set_age(sandbox: &Sandbox, path: &str, is_new: bool) {
    let (now, hour) = (SystemTime::now(), Duration::from_secs(3600));
    let file = std::fs::File::open(sandbox.path(path)).unwrap();
    file.set_modified(if is_new { now + hour } else { now - hour })
        .unwrap();
}

/// A module in a folder for each character, and for each combination that means something.
fn follows_every_path(tool: &str, file: &str, rules: &str) {
    if !has_tool(tool) {
        return;
    }
    let characters = ('!'..='~').filter(|it| it.is_ascii_punctuation() && *it != '/');
    let mut folders: Vec<_> = characters
        .chain([' ', '\t', '\n'])
        .map(|it| format!("a{it}b"))
        .collect();
    folders.extend(["[ab]", "(a b)", "a\\ b", "a\\#b", "a: b", "$(a)", "a:=b"].map(String::from));
    let sandbox = Sandbox::with(&[(&format!("app/{file}"), rules)]);
    let mut deps = String::new();
    for (n, folder) in folders.iter().enumerate() {
        sandbox.package(&format!("app/{folder}"), &format!("m{n}"), "", "");
        deps += &format!("m{n} = {folder:?}\n");
    }
    sandbox.package("app", "app", &deps, HELLO);
    let builds = || builds(&sandbox, tool, "out");
    assert!(builds() && !builds());
    for folder in &folders {
        let source = format!("app/{folder}/lib.ssp");
        set_age(&sandbox, &source, true);
        let mut question = sandbox.program(tool);
        let plan = Ran::of(question.args(["-C", "app", "-n"]).env("OUT", "out"))
            .ok()
            .stdout;
        assert!(plan.contains("--depfile"), "{folder}: {plan}");
        set_age(&sandbox, &source, false);
    }
    assert!(!builds());

    sandbox.package("app", "app", "", HELLO);
    for folder in &folders {
        std::fs::remove_dir_all(sandbox.path(&format!("app/{folder}"))).unwrap();
    }
    assert!(builds() && !builds());
}

#[test]
fn make_follows_sources_with_any_character_in_their_paths() {
    follows_every_path("make", "Makefile", MAKEFILE);
}

#[test]
fn ninja_follows_sources_with_any_character_in_their_paths() {
    let rules = "rule sspur\n  command = \"$$TOOL\" build -o out --depfile out.d\n  depfile = out.d\nbuild out: sspur\n";
    follows_every_path("ninja", "build.ninja", rules);
}

#[test]
fn make_finds_the_rule_of_a_target_with_odd_characters() {
    if !has_tool("make") {
        return;
    }
    let sandbox = Sandbox::with(&[("app/Makefile", MAKEFILE)]);
    sandbox.package("app", "app", "", HELLO);
    for output in ["os=linux/out", "a|b", "a&b", "a$b", "a#b"] {
        set_age(&sandbox, "app/lib.ssp", false);
        let _ = std::fs::remove_file(sandbox.path("app/out.d"));
        let builds = || builds(&sandbox, "make", output);
        assert!(builds() && !builds(), "{output}");
        set_age(&sandbox, "app/lib.ssp", true);
        assert!(builds(), "{output}");
    }
}

#[test]
fn cmake_with_make_rebuilds_in_a_folder_with_an_equals_sign() {
    if !has_tool("cmake") || !has_tool("make") {
        return;
    }
    let lists = r#"cmake_minimum_required(VERSION 3.20)
project(app NONE)
set(out "${CMAKE_BINARY_DIR}/out")
add_custom_command(OUTPUT "${out}" DEPFILE "${out}.d" VERBATIM
  COMMAND "$ENV{TOOL}" build "${CMAKE_SOURCE_DIR}/lib.ssp" -o "${out}" --depfile "${out}.d")
add_custom_target(app ALL DEPENDS "${out}")
"#;
    let sandbox = Sandbox::with(&[("os=linux/CMakeLists.txt", lists)]);
    sandbox.package("os=linux", "app", "", HELLO);
    let cmake = |words: &[&str]| {
        let mut command = sandbox.program("cmake");
        Ran::of(command.args(words).env("TOOL", env!("CARGO_BIN_EXE_sspur")))
            .ok()
            .stdout
    };
    cmake(&[
        "-G",
        "Unix Makefiles",
        "-S",
        "os=linux",
        "-B",
        "os=linux/build",
    ]);
    let builds = || cmake(&["--build", "os=linux/build"]).contains("built ");
    assert!(builds() && !builds());
    set_age(&sandbox, "os=linux/lib.ssp", true);
    assert!(builds());
}
