//! Has the release `sspur` linked with its hot functions first, which keeps its start-up to few pages.

use sspur_order::List;
use std::error::Error;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const LIST: &str = "order/sspur.order";

fn main() {
    println!("cargo::rerun-if-changed={LIST}");
    println!("cargo::rerun-if-env-changed=SSPUR_ORDER");
    let is = |name, value| env::var(name).is_ok_and(|set| set == value);
    if !is("PROFILE", "release") || is("SSPUR_ORDER", "off") {
        return;
    }
    match script_flag() {
        Ok(flag) => println!("cargo::rustc-link-arg-bin=sspur={flag}"),
        Err(error) => println!("cargo::warning=sspur is linked in the usual order: {error}"),
    }
}

/// Writes the linker script, and tries it on an empty program, since not every linker takes it.
fn script_flag() -> Result<String, Box<dyn Error>> {
    let folder = env::var("OUT_DIR")?;
    let flag = format!("-T{folder}/order.ld");
    fs::write(
        format!("{folder}/order.ld"),
        List::read(Path::new(LIST))?.linker_script(),
    )?;
    fs::write(format!("{folder}/probe.rs"), "fn main() {}")?;
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(format!("{folder}/probe.rs")).args([
        "--out-dir",
        &folder,
        "--target",
        &env::var("TARGET")?,
    ]);
    rustc.args(env::var("CARGO_ENCODED_RUSTFLAGS")?.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    let linked = rustc
        .arg(format!("-Clink-arg={flag}"))
        .output()?
        .status
        .success();
    if linked {
        Ok(flag)
    } else {
        Err("the linker refuses the script".into())
    }
}
