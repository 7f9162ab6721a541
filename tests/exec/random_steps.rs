//! Whatever happens to a folder and its store, the next build of nodes that are vouched for gives a clean build's bytes.

use crate::project::*;
use fastrand::Rng;
use serde_json::json;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

const STEPS: usize = 200;
const SOURCES: [&str; 4] = ["s0", "s1", "s2", "header"];
/// Each output, its inputs, and whether it also reads `header`, which only its depfile tells.
const NODES: [(&str, &[&str], bool); 7] = [
    ("a", &["s0"], false),
    ("b", &["s1"], true),
    ("c", &["s2", "s0"], false),
    ("d", &["a", "b"], false),
    ("e", &["c"], true),
    ("f", &["d", "e"], false),
    ("g", &["b", "c"], false),
];

/// Each command writes its name, and then appends the line that it reads from each file, so it can be killed half-way.
fn nodes() -> Vec<serde_json::Value> {
    let node = |(name, inputs, discovers): (&str, &[&str], bool)| {
        let files = format!(
            "{} {}",
            inputs.join(" "),
            if discovers { "header" } else { "" }
        );
        let script = format!(
            "printf {name} >> {name}; for f in {files}; do read line < $f; printf \"($line)\" >> {name}; done"
        );
        match discovers {
            true => with(
                step(
                    name,
                    inputs,
                    &format!("{script}; echo {name}: {files} > {name}.d"),
                ),
                "depfile",
                json!(format!("{name}.d")),
            ),
            false => step(name, inputs, &script),
        }
    };
    NODES.map(node).into()
}

/// What a clean build writes to `name`.
fn model(project: &Project, name: &str) -> String {
    let Some(&(_, inputs, discovers)) = NODES.iter().find(|node| node.0 == name) else {
        return project.read(name);
    };
    let read = inputs.iter().copied().chain(discovers.then_some("header"));
    read.fold(name.into(), |text, file| {
        format!("{text}({})", model(project, file))
    })
}

fn check(project: &Project, context: &str) {
    for (name, ..) in NODES {
        assert_eq!(
            project.read(name),
            model(project, name),
            "`{name}` {context}"
        );
    }
}

/// Keeps the size and the modification time.
fn edit(project: &Project, name: &str, version: u32) {
    project.write(name, format!("{version:06}"));
    File::open(project.path(name))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
}

pub fn damage(path: &std::path::Path, rng: &mut Rng) {
    let mut bytes = fs::read(path).unwrap();
    let position = rng.usize(..=bytes.len());
    match bytes.get_mut(position) {
        Some(byte) if rng.bool() => *byte ^= rng.u8(1..),
        _ => bytes.truncate(position),
    }
    fs::write(path, bytes).unwrap();
}

fn disturb(project: &Project, rng: &mut Rng) -> &'static str {
    let (source, output) = (
        SOURCES[rng.usize(..SOURCES.len())],
        NODES[rng.usize(..NODES.len())].0,
    );
    let kind = rng.choice([
        "edit",
        "revert",
        "touch",
        "delete",
        "overwrite",
        "damage store",
        "damage state",
        "kill",
        "race",
    ]);
    match kind.unwrap() {
        "edit" => edit(project, source, rng.u32(..1_000_000)),
        "revert" => SOURCES
            .iter()
            .for_each(|source| edit(project, source, rng.u32(..2))),
        "touch" => File::open(project.path(source))
            .unwrap()
            .set_modified(SystemTime::now())
            .unwrap(),
        "delete" => project.remove(output),
        "overwrite" => project.write(output, project.read(output).to_uppercase()),
        "damage store" => {
            rng.choose_multiple(project.store_files(), 5)
                .iter()
                .for_each(|path| damage(path, rng));
            NODES.iter().for_each(|node| project.remove(node.0));
        }
        "damage state" => {
            for name in ["state", "shortcut"] {
                damage(&project.path(".sspur-exec").join(name), rng);
            }
        }
        "kill" => {
            edit(project, source, rng.u32(..1_000_000));
            let mut build = project.start(&[]);
            std::thread::sleep(Duration::from_micros(rng.u64(..15_000)));
            build.kill().unwrap();
            build.wait().unwrap();
        }
        _ => {
            edit(project, source, rng.u32(..1_000_000));
            for build in [project.start(&[]), project.start(&[])] {
                finish(build).exits(0);
            }
        }
    }
    kind.unwrap()
}

#[test]
fn every_build_after_a_random_step_equals_a_clean_one() {
    let seed = std::env::var("SSPUR_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = Rng::with_seed(seed);
    let project = Project::new(&nodes());
    SOURCES.iter().for_each(|source| edit(&project, source, 0));
    project.run(&[]).exits(0);
    check(&project, "in a clean build");
    for number in 0..STEPS {
        let kind = disturb(&project, &mut rng);
        project.run(&[]).exits(0);
        check(
            &project,
            &format!("after step {number} ({kind}) of seed {seed}"),
        );
    }
    project.builds(&[]);
}
