//! The language's public compatibility suite, which is data from elsewhere and so may be absent.

use crate::sandbox::{Ran, Sandbox, skip};
use std::fs;
use std::path::{Path, PathBuf};

fn suite() -> Option<PathBuf> {
    if let Some(folder) = std::env::var_os("SSPUR_CONFORMANCE") {
        return Some(folder.into());
    }
    Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/conformance"))
        .filter(|folder| folder.is_dir())
}

/// Standard output as the suite records it.
fn recorded(ran: &Ran, command: &str) -> String {
    let reduce = |line: &str| {
        let diagnostic: serde_json::Value = serde_json::from_str(line).unwrap();
        format!(
            "{} {}\n",
            diagnostic["code"].as_str().unwrap(),
            diagnostic["def"].as_str().unwrap_or("-")
        )
    };
    let output = if command == "check" {
        ran.stdout.lines().map(reduce).collect()
    } else {
        ran.stdout.clone()
    };
    match ran.code {
        Some(0) => output,
        code => format!("{output}-- exit {}\n", code.unwrap_or(-1)),
    }
}

#[test]
fn every_program_and_package_gives_the_recorded_output_in_the_fast_tier() {
    conforms("fast");
}

#[test]
fn every_program_and_package_gives_the_recorded_output_in_the_full_tier() {
    conforms("full");
}

fn conforms(tier: &'static str) {
    let Some(suite) = suite() else {
        return skip("no conformance suite; set SSPUR_CONFORMANCE to its folder");
    };
    // Builds write beside the source, so they run on a copy.
    let sandbox = Sandbox::with(&[]).in_tier(tier);
    Ran::of(
        sandbox
            .program("cp")
            .args(["-R", "--no-preserve=mode"])
            .arg(suite.canonicalize().unwrap().join("."))
            .arg("."),
    )
    .ok();
    let mut cases = Vec::new();
    for group in ["programs", "ws"] {
        for path in fs::read_dir(sandbox.path(group))
            .unwrap()
            .map(|entry| entry.unwrap().path())
        {
            let name = path.file_stem().unwrap().to_str().unwrap();
            if path.is_dir() {
                let file = if path.join("lib.ssp").exists() {
                    "lib.ssp"
                } else {
                    "main.ssp"
                };
                cases.push((
                    format!("{group}/{name}"),
                    file.to_string(),
                    format!("{group}/{name}"),
                ));
            } else if path.extension().is_some_and(|extension| extension == "ssp") {
                cases.push((
                    group.into(),
                    format!("{name}.ssp"),
                    format!("{group}/{name}"),
                ));
            }
        }
    }
    assert!(!cases.is_empty());
    cases.sort();

    let mut mismatches = Vec::new();
    for (folder, file, stem) in cases {
        for (command, flags) in [
            ("check", "--json --no-fill"),
            ("run", ""),
            ("test", "--full"),
        ] {
            let expected = fs::read_to_string(sandbox.path(&format!("{stem}.{command}.txt"))).ok();
            let Some(expected) = expected.or((command == "check").then(String::new)) else {
                continue;
            };
            let ran = sandbox.sspur_in(&folder, &format!("{command} {file} {flags}"));
            let actual = recorded(&ran, command);
            if actual != expected {
                let differing = actual
                    .lines()
                    .zip(expected.lines())
                    .find(|(actual, expected)| actual != expected);
                mismatches.push(format!(
                    "{stem} {command}: (got, wanted) = {differing:?}\n{:.600}",
                    ran.stderr
                ));
            }
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn every_public_program_passes_its_own_tests() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/programs");
    let Ok(entries) = fs::read_dir(folder) else {
        return skip("no public programs in ../shared/programs");
    };
    let paths = entries.map(|entry| entry.unwrap().path());
    let programs: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|it| it == "ssp"))
        .collect();
    assert!(!programs.is_empty());
    let mut failures = Vec::new();
    for program in programs {
        let source = fs::read_to_string(&program).unwrap();
        let written = source
            .lines()
            .filter(|line| line.starts_with("test ") || line.trim_start().starts_with("ex "));
        let report = format!("{} passed, 0 failed\n", written.count());
        for sandbox in Sandbox::each_generator(&[("program.ssp", &source)]) {
            let mut command = sandbox.command("", "test program.ssp");
            let ran = Ran::of(command.env("DATATEST_TMP", sandbox.path("")));
            if ran.stdout != report {
                failures.push(format!(
                    "{}: {}{:.600}",
                    program.display(),
                    ran.stdout,
                    ran.stderr
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
