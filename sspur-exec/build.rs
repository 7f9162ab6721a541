//! Compiles the library that `src/process/observe/misses.rs` embeds.

use std::error::Error;
use std::process::Command;

const SOURCE: &str = "src/process/observe/misses.c";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={SOURCE}");
    println!("cargo::rerun-if-changed=src/process/observe/mark.in");
    let library = format!("{}/misses.so", std::env::var("OUT_DIR")?);
    let flags = "-shared -fPIC -O2 -s -nostdlib -fno-builtin -fno-stack-protector";
    let mut cc = Command::new("cc");
    cc.args(flags.split(' ')).args([SOURCE, "-o", &library]);
    let status = cc
        .status()
        .map_err(|cause| format!("cannot run cc: {cause}"))?;
    Ok((status.success().then_some(())).ok_or(format!("cc failed on {SOURCE}"))?)
}
