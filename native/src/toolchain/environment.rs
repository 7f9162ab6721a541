//! The variables that choose the tools, and those that the tools need in order to run.
//!
//! A build's commands get no variable that their nodes do not name, and each named one is in the
//! key. So a probe sees only the variables that a command could be given, and a command is given
//! only those that its programs need.

use super::Look;
use serde::Serialize;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const LOADER_PATH: &str = "LD_LIBRARY_PATH";

/// A command's variables.
pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Environment {
    pub cc: Option<String>,
    pub cflags: String,
    pub path: OsString,
    /// `HOME` and the [`Environment::DRIVER_VARIABLES`], where they are set.
    for_tools: Variables,
}

impl Environment {
    /// The variables through which a compiler driver finds its parts and libraries.
    pub const DRIVER_VARIABLES: &[&str] = &[
        "LIBRARY_PATH",
        "COMPILER_PATH",
        "GCC_EXEC_PREFIX",
        "CCC_OVERRIDE_OPTIONS",
        LOADER_PATH,
    ];

    pub fn current() -> Environment {
        let names = Environment::DRIVER_VARIABLES.iter().chain(&["HOME"]);
        let read = |&name: &&str| {
            let value = std::env::var(name).ok().filter(|value| !value.is_empty())?;
            let is_list = name.ends_with("PATH");
            Some((
                name.into(),
                if is_list {
                    absolute(value.as_ref())
                } else {
                    value
                },
            ))
        };
        Environment {
            cc: std::env::var("CC").ok().filter(|cc| !cc.trim().is_empty()),
            cflags: std::env::var("SSPUR_CFLAGS").unwrap_or_default(),
            path: std::env::var_os("PATH").unwrap_or_default(),
            for_tools: names.filter_map(read).collect(),
        }
    }

    /// Whether other tools might be found from another folder.
    pub fn may_depend_on_folder(&self) -> bool {
        self.cc.is_some()
            || !self.cflags.is_empty()
            || self.for_tools.contains_key("GCC_EXEC_PREFIX")
            || std::env::split_paths(&self.path).any(|folder| folder.is_relative())
    }

    /// A command that asks a tool something.
    pub(super) fn probe(&self, program: impl AsRef<OsStr>) -> Command {
        sspur_counters::count!("toolchain.probes");
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(self.everything())
            .envs(std::env::var_os("TMPDIR").map(|folder| ("TMPDIR", folder)))
            .stdin(Stdio::null());
        command
    }

    /// The variables for a program that starts no other, such as a linker.
    pub fn needed_by(&self, program: &Path) -> Variables {
        match is_script(program) {
            true => self.everything(),
            false => self.loader_path_for(program).into_iter().collect(),
        }
    }

    /// The variables for a compiler driver that starts `helpers`. A launcher may look anywhere.
    pub(super) fn needed_by_driver(
        &self,
        driver: &Path,
        helpers: &[PathBuf],
        is_launched: bool,
    ) -> Variables {
        let mut variables = self.everything();
        if !is_launched {
            let is_standard = |helper: &PathBuf| {
                ["/usr/bin", "/usr/lib", "/usr/libexec", "/bin"]
                    .iter()
                    .any(|folder| helper.starts_with(folder))
            };
            variables.retain(|name, _| match name.as_str() {
                "PATH" => !helpers.iter().all(is_standard),
                other => other != "HOME" && other != LOADER_PATH,
            });
            for program in helpers.iter().map(PathBuf::as_path).chain([driver]) {
                variables.extend(self.needed_by(program));
            }
        }
        // Gcc writes `PWD` into debug information if it leads to the current folder.
        variables.insert("PWD".into(), "/proc/self/cwd".into());
        variables
    }

    fn everything(&self) -> Variables {
        let mut variables = self.for_tools.clone();
        variables.insert("PATH".into(), absolute(&self.path));
        variables
    }

    /// `LD_LIBRARY_PATH`, if the loader takes one of the program's libraries from it.
    fn loader_path_for(&self, program: &Path) -> Option<(String, String)> {
        let folders = self.for_tools.get(LOADER_PATH)?;
        let mut trace = self.probe(program);
        // This is all that `ldd` does. A static program would run, and only print its version.
        trace.env("LD_TRACE_LOADED_OBJECTS", "1").arg("--version");
        let listing = String::from_utf8_lossy(&trace.output().ok()?.stdout).into_owned();
        let mut loaded = listing
            .lines()
            .filter_map(|line| Some(Path::new(line.split_once(" => ")?.1)));
        loaded
            .any(|file| std::env::split_paths(folders).any(|folder| file.starts_with(folder)))
            .then(|| (LOADER_PATH.into(), folders.clone()))
    }

    /// Finds a program as a shell would.
    pub fn find(&self, name: &str, look: Look) -> Option<PathBuf> {
        let mut runs = |path: &PathBuf| look(path) && is_executable(path);
        let found = match name.contains('/') {
            true => Some(PathBuf::from(name)).filter(runs),
            false => std::env::split_paths(&self.path)
                .map(|folder| folder.join(name))
                .find(&mut runs),
        };
        std::path::absolute(found?).ok()
    }
}

fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    let read = std::fs::File::open(program).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == *b"#!"
}

/// A list of folders that means the same in a build's own folder. Empty entries are dropped.
fn absolute(list: &OsStr) -> String {
    let folders = std::env::split_paths(list).filter_map(|folder| std::path::absolute(folder).ok());
    let folders: Vec<_> = folders.map(|folder| folder.display().to_string()).collect();
    folders.join(":")
}
