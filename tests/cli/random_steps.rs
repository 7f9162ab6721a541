//! Whatever happens to a workspace and its store, the next build gives a clean build's program.

use crate::sandbox::{GENERATORS, Ran, Sandbox};
use fastrand::Rng;
use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

const STEPS: &[&str] = &[
    "edit",
    "touch",
    "delete",
    "overwrite",
    "damage",
    "kill",
    "race",
];
const ROUNDS: usize = 4;

/// One of two versions for each of the two libraries, so that edits are often reverts.
type Versions = [u8; 2];

/// Every version has the same size and modification time.
fn write(sandbox: &Sandbox, [inner, outer]: Versions) {
    sandbox.package(
        "inner",
        "inner",
        "",
        &format!("pub fn base(n: Int where _ >= 0 and _ < 9) -> Int = n + {inner}\n"),
    );
    sandbox.package(
        "outer",
        "outer",
        "inner = '../inner'",
        &format!("pub fn value() -> Int = inner.base(1) * 10 + {outer}\n"),
    );
    sandbox.package(
        "app",
        "app",
        "outer = '../outer'",
        "fn main() -> Unit ! log\n= log(\"{outer.value()}\")\n",
    );
    for package in ["inner", "outer"] {
        set_time(
            &sandbox.path(package).join("lib.ssp"),
            SystemTime::UNIX_EPOCH,
        );
    }
}

fn set_time(path: &Path, time: SystemTime) {
    File::open(path).unwrap().set_modified(time).unwrap();
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    entries.sort();
    entries
        .into_iter()
        .flat_map(|path| {
            if path.is_dir() {
                files_under(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

fn damage(path: &Path, rng: &mut Rng) {
    let mut bytes = fs::read(path).unwrap();
    if !bytes.is_empty() {
        let position = rng.usize(..bytes.len());
        bytes[position] ^= rng.u8(1..);
    }
    fs::write(path, bytes).unwrap();
}

fn disturb(sandbox: &Sandbox, step: &str, versions: &mut Versions, rng: &mut Rng) {
    if matches!(step, "edit" | "kill" | "race") {
        versions[rng.usize(..2)] ^= 1;
        write(sandbox, *versions);
    }
    let start = || {
        sandbox
            .command("app", "build -o out")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    let mut products = files_under(&sandbox.path("app/.sspur-build"));
    products.push(sandbox.path("app/out"));
    let products = rng.choose_multiple(products, 6);
    match step {
        "touch" => set_time(&sandbox.path("inner/lib.ssp"), SystemTime::now()),
        "delete" => products
            .iter()
            .for_each(|path| fs::remove_file(path).unwrap()),
        "overwrite" => products.iter().for_each(|path| damage(path, rng)),
        "damage" => {
            files_under(&sandbox.path("../cache"))
                .iter()
                .for_each(|path| damage(path, rng));
            fs::remove_dir_all(sandbox.path("app/.sspur-build")).unwrap();
        }
        "kill" => {
            let mut build = start();
            std::thread::sleep(Duration::from_millis(rng.u64(..150)));
            build.kill().unwrap();
            build.wait().unwrap();
        }
        "race" => assert!(
            [start(), start()].map(|mut build| build.wait().unwrap().success()) == [true; 2]
        ),
        _ => {}
    }
}

fn clean_build(tier: &'static str, versions: Versions) -> Vec<u8> {
    let sandbox = Sandbox::with(&[]).in_tier(tier);
    write(&sandbox, versions);
    sandbox.sspur_in("app", "build -o out").ok();
    let printed = Ran::of(&mut sandbox.program(sandbox.path("app/out")))
        .ok()
        .stdout;
    assert_eq!(printed, format!("{}{}\n", versions[0] + 1, versions[1]));
    sandbox.read("app/out")
}

#[test]
fn every_build_after_a_random_step_equals_a_clean_one() {
    for tier in GENERATORS {
        let seed = std::env::var("SSPUR_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
        let mut rng = Rng::with_seed(seed);
        let mut steps = STEPS.repeat(ROUNDS);
        rng.shuffle(&mut steps);
        let (sandbox, mut versions, mut clean) =
            (Sandbox::with(&[]).in_tier(tier), [0, 0], HashMap::new());
        write(&sandbox, versions);
        sandbox.sspur_in("app", "build -o out").ok();
        for (number, step) in steps.into_iter().enumerate() {
            disturb(&sandbox, step, &mut versions, &mut rng);
            sandbox.sspur_in("app", "build -o out").ok();
            let expected = clean
                .entry(versions)
                .or_insert_with(|| clean_build(tier, versions));
            assert!(
                sandbox.read("app/out") == *expected,
                "after step {number} ({step}) of seed {seed}"
            );
        }
    }
}
