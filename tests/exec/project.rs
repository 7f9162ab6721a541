//! A temporary build folder with a store of its own.

use serde_json::{Value, json};
pub use sspur_skip::has_tool;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

pub const EXEC: &str = env!("CARGO_BIN_EXE_sspur-exec");

pub struct Project {
    root: tempfile::TempDir,
    pub cache: PathBuf,
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` in {self:#?}");
        self
    }
}

/// A node named for its one output, which adds that name to the file `ran` and then runs `script`.
/// It is vouched for, as that line would keep an observed result from being shared.
pub fn step(output: &str, inputs: &[&str], script: &str) -> Value {
    let script = format!("echo '{output}' >> ran; {script}");
    json!({"name": output, "command": ["sh", "-c", script], "inputs": inputs, "outputs": [output], "vouched": true})
}

/// A node that declares only its one output, and is named for it.
pub fn observed(output: &str, script: &str) -> Value {
    json!({"name": output, "command": ["sh", "-c", script], "outputs": [output]})
}

pub fn copy(output: &str, input: &str) -> Value {
    step(output, &[input], &format!("cat '{input}' > '{output}'"))
}

pub fn with(mut node: Value, field: &str, value: Value) -> Value {
    node[field] = value;
    node
}

/// A shell fragment that waits for `condition`, and fails the command after a minute.
pub fn until(condition: &str) -> String {
    format!("n=0; until {condition}; do n=$((n+1)); [ $n -lt 6000 ] || exit 9; sleep 0.01; done")
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "waited in vain"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn finish(child: Child) -> Finished {
    child.wait_with_output().unwrap().into()
}

impl Project {
    pub fn new(nodes: &[Value]) -> Self {
        let root = tempfile::tempdir().unwrap();
        let project = Self {
            cache: root.path().join("cache"),
            root,
        };
        project.set_nodes(nodes);
        project
    }

    /// Another folder on the same store.
    pub fn sibling(&self, nodes: &[Value]) -> Self {
        Self {
            cache: self.cache.clone(),
            ..Self::new(nodes)
        }
    }

    pub fn set_nodes(&self, nodes: &[Value]) {
        self.write(
            "graph.json",
            json!({"version": 1, "nodes": nodes}).to_string(),
        );
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join("a folder é").join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn write_script(&self, name: &str, body: &str) {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        self.set_mode(name, 0o755);
    }

    pub fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// Any program, run in the folder with this project's store and no jobserver.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.path(""))
            .env("SSPUR_CACHE", &self.cache);
        for name in [
            "MAKEFLAGS",
            "CARGO_MAKEFLAGS",
            "SSPUR_JOBS",
            "SSPUR_CACHE_SIZE",
            "NO_COLOR",
            "CLICOLOR_FORCE",
        ] {
            command.env_remove(name);
        }
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(EXEC);
        command.args(["-f", "graph.json"]).args(arguments);
        command
    }

    pub fn start(&self, arguments: &[&str]) -> Child {
        self.command(arguments).spawn().unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        finish(self.start(arguments))
    }

    pub fn shell(&self, script: &str) -> Finished {
        finish(
            self.program("sh")
                .args(["-c", script])
                .env("EXEC", EXEC)
                .spawn()
                .unwrap(),
        )
    }

    /// The steps that have started since the last call, in order.
    pub fn ran(&self) -> Vec<String> {
        let log = fs::read_to_string(self.path("ran")).unwrap_or_default();
        self.write("ran", "");
        log.lines().map(String::from).collect()
    }

    /// Builds, which must succeed and start exactly `steps`, in any order.
    #[track_caller]
    pub fn builds(&self, steps: &[&str]) -> Finished {
        self.ran();
        let finished = self.run(&["--explain"]).exits(0);
        let mut ran = self.ran();
        ran.sort();
        assert_eq!(ran, steps, "{finished:#?}");
        finished
    }

    /// Like [`Self::builds`], for nodes that leave no line in the file `ran`.
    #[track_caller]
    pub fn executes(&self, nodes: &[&str]) -> Finished {
        let finished = self.run(&["--explain"]).exits(0);
        let why = self.run(&["-t", "why"]).exits(0).stdout;
        let lines = why
            .lines()
            .filter(|_| !why.contains("the last build ran nothing"));
        let mut ran: Vec<_> = lines
            .filter_map(|line| line.strip_suffix(": ran"))
            .collect();
        ran.sort();
        assert_eq!(ran, nodes, "{finished:#?}");
        finished
    }

    /// Makes `name` a symbolic link to `target`, whatever it was.
    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        let _ = fs::remove_file(self.path(name));
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
    }

    /// The counters that a build with `--stats stats.json` wrote.
    pub fn stats(&self) -> Value {
        serde_json::from_str(&self.read("stats.json")).unwrap()
    }

    /// The build's peak memory in MiB, and how many bytes it printed.
    pub fn peak_and_printed(&self, arguments: &str) -> (u64, u64) {
        let script = format!("\"$EXEC\" {arguments} --stats stats.json | wc -c");
        let printed = self.shell(&script).exits(0).stdout;
        let peak = self.stats()["memory.peak"].as_u64().unwrap();
        (peak >> 20, printed.trim().parse().unwrap())
    }

    pub fn store_files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.cache.join("sspur-store-1"))
            .into_iter()
            .flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.sort();
        files
    }
}
