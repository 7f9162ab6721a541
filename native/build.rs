//! Builds the runtime, and packs it as the small archive that `src/runtime.rs` embeds.

use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The one part of the unwinder that would otherwise tie programs to a recent glibc.
const FIND_OBJECT: &str = "src/find_object.c";

fn main() -> Result<()> {
    for source in ["runtime", "regex", "../sspur-gen/library", FIND_OBJECT] {
        println!("cargo::rerun-if-changed={source}");
    }
    let out = PathBuf::from(variable("OUT_DIR")?);
    let archive = pack(&compile(&out)?, &out)?;
    println!(
        "cargo::rustc-env=RUNTIME_DIGEST={}",
        blake3::hash(&fs::read(archive)?)
    );
    Ok(())
}

fn variable(name: &str) -> Result<OsString> {
    Ok(env::var_os(name).ok_or(format!("cargo did not set {name}"))?)
}

fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        eprintln!("{}", String::from_utf8_lossy(&output.stderr));
        return Err(format!("{program} failed while building the runtime").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs cargo on the runtime, which is optimised whatever the profile of this build. Gives the
/// folder of its libraries.
fn compile(out: &Path) -> Result<PathBuf> {
    // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out, and all profiles share one runtime.
    let folder = out.ancestors().nth(4).unwrap_or(out).join("embedded");
    let target = variable("TARGET")?;
    let mut cargo = Command::new(variable("CARGO")?);
    cargo.args([
        "build",
        "--profile=runtime",
        "--package=sspur-runtime",
        "--package=sspur-regex",
    ]);
    cargo
        .arg("--target")
        .arg(&target)
        .arg("--target-dir")
        .arg(&folder);
    for inherited in [
        "RUSTC_WORKSPACE_WRAPPER",
        "CLIPPY_ARGS",
        "CARGO_BUILD_BUILD_DIR",
    ] {
        cargo.env_remove(inherited);
    }
    // These replace the outer build's flags, and keep the home folder out of the archive.
    let home = env::var("CARGO_HOME").unwrap_or_default();
    run(cargo.env(
        "CARGO_ENCODED_RUSTFLAGS",
        format!("--remap-path-prefix={home}="),
    ))?;
    Ok(folder.join(target).join("runtime"))
}

/// Makes one object of the runtime and one of the regular expression engine, which a linker reads
/// only if it is called. Each holds the unwinder, and only `ss_*` is visible in it. So a program
/// needs no libgcc_s, and neither its externs nor a Rust host can clash with what is inside.
fn pack(libraries: &Path, out: &Path) -> Result<PathBuf> {
    let tool = |name: &str| {
        let mut command = Command::new(name);
        command.current_dir(out);
        command
    };
    run(tool("cc")
        .args([
            "-c",
            "-O2",
            "-fPIC",
            "-ffunction-sections",
            "-o",
            "find_object.o",
        ])
        .arg(std::path::absolute(FIND_OBJECT)?))?;
    for (name, object) in [("sspur_runtime", "runtime.o"), ("sspur_regex", "regex.o")] {
        let library = libraries.join(format!("lib{name}.a"));
        // The other members stand in for libgcc and libm, which every program links anyway.
        let listing = run(tool("ar").arg("t").arg(&library))?;
        let members: Vec<_> = listing
            .lines()
            .filter(|member| member.starts_with(name) || member.ends_with("machine.o"))
            .collect();
        run(tool("ar").arg("x").arg(&library).args(&members))?;
        run(tool("cc")
            .args(["-r", "-nostdlib", "-o", object, "find_object.o"])
            .args(&members)
            .args(["-lgcc_eh", "-lgcc"]))?;
        run(tool("objcopy")
            .args(["--strip-debug", "--wildcard", "--keep-global-symbol=ss_*"])
            .args(
                [".llvm*", ".group", ".comment"]
                    .map(|section| format!("--remove-section={section}")),
            )
            .arg(object))?;
        run(tool("ar").args(["crsD", "libsspur_runtime.a", object]))?;
    }
    Ok(out.join("libsspur_runtime.a"))
}
