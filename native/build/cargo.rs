//! Runs cargo on the runtime's crates, which are optimised whatever the profile of this build.

use crate::{Result, variable};
use std::env;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

/// The language's SQLite has the math functions and loads no extensions. FTS3, which FTS5 has
/// replaced, would only lengthen the build. The calls for large files, which are the same as the
/// plain ones on a 64-bit machine, would tie programs to a recent glibc.
const SQLITE_FLAGS: &str = "-DSQLITE_ENABLE_MATH_FUNCTIONS -DSQLITE_OMIT_LOAD_EXTENSION \
    -USQLITE_ENABLE_FTS3 -USQLITE_ENABLE_FTS3_PARENTHESIS -DSQLITE_DISABLE_LFS -DSQLITE_DEFAULT_MEMSTATUS=0";

pub struct Build {
    cargo: Child,
    libraries: PathBuf,
}

impl Build {
    pub fn start(out: &Path, profile: &str, packages: &[String]) -> Result<Build> {
        // OUT_DIR is TARGET/PROFILE/build/PACKAGE/out, and all profiles share one runtime.
        let folder = out.ancestors().nth(4).unwrap_or(out).join("embedded");
        let target = variable("TARGET")?;
        let mut cargo = Command::new(variable("CARGO")?);
        cargo.args(["build", "--profile", profile]);
        cargo.args(packages.iter().flat_map(|package| ["--package", package]));
        cargo.arg("--target").arg(&target);
        cargo.arg("--target-dir").arg(&folder);
        for inherited in [
            "RUSTC_WORKSPACE_WRAPPER",
            "CLIPPY_ARGS",
            "CARGO_BUILD_BUILD_DIR",
        ] {
            cargo.env_remove(inherited);
        }
        // These replace the outer build's flags, and keep the home folder out of programs.
        let home = env::var("CARGO_HOME").unwrap_or_default();
        let mut flags = format!("--remap-path-prefix={home}=");
        if profile == "runtime" {
            // Profilers find callers through frame pointers.
            flags += "\x1f-Cforce-frame-pointers=yes";
        }
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags);
        cargo.env("LIBSQLITE3_FLAGS", SQLITE_FLAGS);
        Ok(Build {
            cargo: cargo.spawn()?,
            libraries: folder.join(target).join(profile),
        })
    }

    /// Waits, and gives the folder of the static libraries.
    pub fn finish(mut self) -> Result<PathBuf> {
        match self.cargo.wait()?.success() {
            true => Ok(self.libraries),
            false => Err("cargo failed while building the runtime".into()),
        }
    }
}
