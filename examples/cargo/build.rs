//! Builds an SSPUR package as a static library, and tells Cargo to link it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let depfile = folder.join("geometry.d");
    // `sspur` finds Cargo's jobserver in CARGO_MAKEFLAGS.
    let status = Command::new(env::var_os("SSPUR").unwrap_or("sspur".into()))
        .args(["build", "--lib", "../geometry/lib.ssp", "-o"])
        .arg(&folder)
        .arg("--depfile")
        .arg(&depfile)
        .status()
        .expect("sspur is on the PATH, or named by SSPUR");
    assert!(status.success(), "sspur build failed");

    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=static=geometry");
    println!("cargo::rerun-if-env-changed=SSPUR");
    // The depfile ends with a line `PATH:` for each source and manifest.
    let rules = fs::read_to_string(depfile).expect("sspur wrote the depfile");
    for path in rules.lines().filter_map(|line| line.strip_suffix(':')) {
        let escapes = [(r"\ ", " "), (r"\#", "#"), (r"\:", ":"), ("$$", "$")];
        let path =
            (escapes.iter()).fold(path.to_owned(), |path, (from, to)| path.replace(from, to));
        println!("cargo::rerun-if-changed={path}");
    }
}
