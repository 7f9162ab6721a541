//! Builds the core of the runtime and its optional parts, as the files that `src/runtime.rs` embeds.

mod cargo;
mod pack;
mod reach;

use std::error::Error;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// How the symbols that the core takes from the parts begin. The part's name and `_` follow.
const PART_PREFIX: &str = "sspur_part_";

fn main() -> Result<()> {
    for source in [
        "runtime",
        "parts",
        "../sspur-gen/library",
        "../Cargo.toml",
        "../Cargo.lock",
        pack::FIND_OBJECT,
    ] {
        println!("cargo::rerun-if-changed={source}");
    }
    let out = PathBuf::from(variable("OUT_DIR")?);
    let names = part_names()?;
    let packages: Vec<_> = names.iter().map(|name| format!("sspur-{name}")).collect();
    // The two builds share the outer one's job slots.
    let building_core = cargo::Build::start(&out, "runtime", &["sspur-runtime".into()])?;
    let building_parts = cargo::Build::start(&out, "parts", &packages)?;
    let (core, parts) = (building_core.finish(), building_parts.finish());
    let (core, parts) = (core?, parts?);

    let packer = pack::Packer::new(&out)?;
    let (object, archive) = packer.core(&core)?;
    let object = fs::read(object)?;
    let uses = reach::Uses::of(&object)?;
    let mut table = format!("pub static CORE: Embedded = {};\n", embedded(&archive)?);
    table += "pub static PARTS: &[Part] = &[\n";
    for name in &names {
        let file = embedded(&packer.part(&parts, name)?)?;
        let entries = uses.exports_that_reach(&format!("{PART_PREFIX}{name}_"));
        writeln!(table, "Part {{ file: {file}, entries: &{entries:?} }},")?;
    }
    Ok(fs::write(out.join("runtime.rs"), table + "];\n")?)
}

/// Each folder of `parts` but the interface is a part.
fn part_names() -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir("parts")? {
        let entry = entry?;
        if entry.path().join("Cargo.toml").exists() && entry.file_name() != "interface" {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

/// A file as an `Embedded`, in Rust.
fn embedded(path: &Path) -> Result<String> {
    let name = path.file_name().unwrap_or_default();
    let digest = blake3::hash(&fs::read(path)?);
    let digest = digest.as_bytes();
    Ok(format!(
        "Embedded {{ name: {name:?}, bytes: include_bytes!({path:?}), digest: {digest:?} }}"
    ))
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
