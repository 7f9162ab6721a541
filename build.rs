//! Links the release for a quick, small start, with its hot functions first.

use sspur_order::List;
use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LIST: &str = "order/sspur.order";

/// The hash function is assembly with no section for each function, so a list cannot move it.
const HASHING: &str =
    "SECTIONS { .text.hash : ALIGN(4096) { *blake3_*_unix.o(.text) } } INSERT BEFORE .text;\n";

fn main() {
    println!("cargo::rerun-if-changed={LIST}");
    println!("cargo::rerun-if-env-changed=SSPUR_ORDER");
    let is = |name, value| env::var(name).is_ok_and(|set| set == value);
    if is("PROFILE", "release") && !is("SSPUR_ORDER", "off") {
        match script_flag().and_then(tried) {
            Ok(flag) => println!("cargo::rustc-link-arg-bin=sspur={flag}"),
            Err(error) => println!("cargo::warning=sspur is linked in the usual order: {error}"),
        }
    }
}

fn script_flag() -> Result<String> {
    let script = format!("{}/order.ld", env::var("OUT_DIR")?);
    let hot = List::read(Path::new(LIST))?.linker_script_in_runs(32);
    fs::write(&script, hot + HASHING)?;
    Ok(format!("-T{script}"))
}

/// The flag, if an empty program links with it and runs, since not every linker takes it.
fn tried(flag: String) -> Result<String> {
    let folder = env::var("OUT_DIR")?;
    fs::write(format!("{folder}/probe.rs"), "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(format!("{folder}/probe.rs"));
    rustc.args(["--out-dir", &folder, "--target", &env::var("TARGET")?]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={flag}"));
    if rustc.output()?.status.success()
        && Command::new(format!("{folder}/probe")).status()?.success()
    {
        Ok(flag)
    } else {
        Err(format!("the linker refuses {flag}").into())
    }
}
