//! Sets `cfg(libz3)` if a program can be linked with libz3, looked for as the `z3` crate does.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const LIBRARY_INDEX: &str = "/etc/ld.so.cache";
const PROBE: &str = "void Z3_reset_memory(void);\nint main(void) { Z3_reset_memory(); }\n";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(libz3)");
    println!("cargo::rerun-if-env-changed=SSPUR_WITHOUT_Z3");
    println!("cargo::rerun-if-env-changed=Z3_LIBRARY_PATH_OVERRIDE");
    if env::var_os("SSPUR_WITHOUT_Z3").is_none() && links() {
        println!("cargo::rustc-cfg=libz3");
    } else if Path::new(LIBRARY_INDEX).exists() {
        // So that building again after installing libz3 finds it.
        println!("cargo::rerun-if-changed={LIBRARY_INDEX}");
    }
}

fn links() -> bool {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("probe.c"), PROBE).expect("OUT_DIR is writable");
    let library = pkg_config::Config::new().cargo_metadata(false).probe("z3");
    let mut folders = library.map(|found| found.link_paths).unwrap_or_default();
    folders.extend(env::var_os("Z3_LIBRARY_PATH_OVERRIDE").map(PathBuf::from));
    let mut cc = Command::new("cc");
    cc.current_dir(&out).args(["probe.c", "-o", "probe"]);
    for folder in folders {
        cc.arg("-L").arg(folder);
    }
    cc.arg("-lz3")
        .output()
        .is_ok_and(|ran| ran.status.success())
}
