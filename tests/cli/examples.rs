//! The examples for other build systems build, run, follow an edit and then rest.

use crate::sandbox::{Ran, Sandbox, has_tool};
use std::path::Path;

/// Runs `configure` once and `build` repeatedly in a copy of an example, with our binaries on the `PATH`.
fn follows_edits(example: &str, configure: &str, build: &str, programs: &[(&str, &str)]) {
    let sandbox = Sandbox::with(&[]);
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples");
    let folders = [example, "geometry"].map(|name| examples.join(name));
    Ran::of(sandbox.program("cp").arg("-R").args(folders).arg(".")).ok();
    let binaries = Path::new(env!("CARGO_BIN_EXE_sspur")).parent().unwrap();
    let shell = |line: &str| {
        let script = format!("cd {example} && PATH=\"$0:$PATH\" && {line}");
        let mut command = sandbox.program("sh");
        let ran = Ran::of(
            command
                .args(["-c", &script])
                .arg(binaries)
                .env_remove("CARGO_TARGET_DIR"),
        );
        // These tools go by times, so the next edit must be in a later tick.
        sspur_exec::stamp::FileTime::now().wait_until_past();
        ran.ok().stdout
    };
    let times = || {
        let path = |program| sandbox.path(&format!("{example}/{program}"));
        let time = |(program, _): &(&str, _)| {
            path(program.to_string())
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
        };
        programs.iter().map(time).collect::<Vec<_>>()
    };
    let builds_and_rests = |unit: &str| {
        shell(build);
        for (program, expected) in programs {
            let printed = shell(program);
            assert!(
                printed.starts_with(&expected.replace("UNIT", unit)),
                "{printed}"
            );
        }
        let before = times();
        assert!(!shell(build).contains("built "));
        assert_eq!(times(), before);
    };

    shell(&format!("rm -rf build target && {configure}"));
    builds_and_rests("metres");
    sandbox.edit("geometry/units/lib.ssp", "metres", "feet");
    builds_and_rests("feet");
    shell("touch ../geometry/units/lib.ssp");
    builds_and_rests("feet");
}

const CALLER: &str = "12 square UNIT\nrefused: contract violated: pre width >= 0";
const BOTH: [(&str, &str); 2] = [
    ("build/program", "42 square UNIT\n"),
    ("build/caller", CALLER),
];

#[test]
fn cmake_with_ninja() {
    if has_tool("cmake") && has_tool("ninja") {
        follows_edits(
            "cmake",
            "cmake -S . -B build -G Ninja",
            "cmake --build build",
            &BOTH,
        );
    }
}

#[test]
fn cmake_with_make() {
    if has_tool("cmake") && has_tool("make") {
        follows_edits(
            "cmake",
            "cmake -S . -B build -G 'Unix Makefiles'",
            "cmake --build build",
            &BOTH,
        );
    }
}

#[test]
fn make() {
    if has_tool("make") && has_tool("pkg-config") {
        follows_edits("make", "true", "make -j2", &BOTH);
    }
}

#[test]
fn cargo() {
    follows_edits(
        "cargo",
        "true",
        "cargo build --offline",
        &[("target/debug/caller", CALLER)],
    );
}
