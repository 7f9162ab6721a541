//! Runs the commands that the docs show. CONTRIBUTING.md says how a page marks them.

use crate::sandbox::{Ran, Sandbox, has_tool, skip};
use std::fs;
use std::path::Path;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Whether `text` is `pattern`, in which `...` stands for anything.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else {
        return pattern.trim_end() == text.trim_end();
    };
    text.strip_prefix(start).is_some_and(|text| {
        (0..=text.len()).any(|at| {
            text.get(at..)
                .is_some_and(|tail| fits(rest.trim_start(), tail))
        })
    })
}

/// Runs one page's commands, and says how many there were.
fn follow(page: &Path) -> usize {
    let sandbox = Sandbox::with(&[]);
    Ran::of(
        sandbox
            .program("cp")
            .arg("-R")
            .arg(Path::new(ROOT).join("examples"))
            .arg("."),
    )
    .ok();
    let programs = Path::new(env!("CARGO_BIN_EXE_sspur")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let (text, mut folder, mut commands) = (fs::read_to_string(page).unwrap(), sandbox.path(""), 0);
    let parts: Vec<&str> = text.split("```").collect();
    for pair in parts.chunks_exact(2) {
        let (language, block) = pair[1].split_once('\n').unwrap();
        if language != "console" {
            if let Some(intro) = pair[0].trim_end().strip_suffix("`:") {
                let file = folder.join(intro.rsplit('`').next().unwrap());
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, block).unwrap();
            }
            continue;
        }
        for step in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            if let Some(inner) = command.strip_prefix("cd ") {
                folder.push(inner);
                continue;
            }
            let mut shell = sandbox.program("bash");
            shell
                .current_dir(&folder)
                .env("PATH", &path)
                .args(["-c", &format!("exec 2>&1\n{command}")]);
            let ran = Ran::of(&mut shell);
            assert!(
                ran.code == Some(0) && fits(shown, &ran.stdout),
                "{}: {command}\n{}",
                page.display(),
                ran.stdout
            );
            commands += 1;
        }
    }
    commands
}

#[test]
fn every_command_that_a_page_shows_prints_what_it_shows() {
    if !["clang", "ninja", "make", "cmake"]
        .iter()
        .all(|tool| has_tool(tool))
    {
        return;
    }
    if Sandbox::with(&[])
        .sspur("doctor")
        .stdout
        .contains("libz3-dev")
    {
        return skip("sspur was built without libz3");
    }
    let pages = fs::read_dir(Path::new(ROOT).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|kind| kind == "md"));
    let commands: usize = pages
        .chain([Path::new(ROOT).join("README.md")])
        .map(|page| follow(&page))
        .sum();
    assert!(commands > 20, "only {commands} commands were found");
}

#[test]
fn dots_stand_for_any_text_and_nothing_else_does() {
    assert!(fits("a ... c\n", "a b\nb c\n") && fits("...\n", "anything\n") && fits("", ""));
    assert!(!fits("a ... c\n", "a b d\n") && !fits("", "surprise\n"));
}

#[test]
fn the_release_archive_works_away_from_the_checkout() {
    let sandbox = Sandbox::with(&[("hello.ssp", "fn main() -> Unit ! log = log(\"hi\")")]);
    // Links stand in for the programs, so that the archive lands in the sandbox.
    fs::create_dir(sandbox.path("built")).unwrap();
    for program in [
        env!("CARGO_BIN_EXE_sspur"),
        env!("CARGO_BIN_EXE_sspur-exec"),
        env!("CARGO_BIN_EXE_sspur-z3"),
    ] {
        let link = sandbox
            .path("built")
            .join(Path::new(program).file_name().unwrap());
        std::os::unix::fs::symlink(program, link).unwrap();
    }
    let archive = Ran::of(
        sandbox
            .program("bash")
            .arg(Path::new(ROOT).join("scripts/release"))
            .arg("built"),
    )
    .ok()
    .stdout;
    Ran::of(
        sandbox
            .program("tar")
            .args(["--strip-components=1", "-xf", archive.trim()]),
    )
    .ok();
    assert_eq!(
        Ran::of(
            sandbox
                .program(sandbox.path("bin/sspur"))
                .args(["run", "hello.ssp"])
        )
        .ok()
        .stdout,
        "hi\n"
    );
    assert!(
        sandbox
            .text("share/man/man1/sspur-graph-dump.1")
            .contains("after")
    );
    assert!(
        sandbox
            .text("share/man/man1/sspur-exec.1")
            .contains("memory")
    );
    assert!(
        sandbox
            .text("share/bash-completion/completions/sspur")
            .contains("scale-test")
    );
}
