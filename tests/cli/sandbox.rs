//! Runs the real binaries in a temporary folder, with a store and an index of its own.

pub use sspur_skip::{has_tool, skip};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub const HELLO: &str = "fn main() -> Unit ! log\n= log(\"hello\")\n";

pub const TIERS: [&str; 3] = ["fast", "mixed", "full"];
/// The tiers that use one code generator each.
pub const GENERATORS: [&str; 2] = ["fast", "full"];

pub struct Sandbox {
    temporary: TempDir,
    /// The `SSPUR_TIER` of its commands.
    pub tier: Option<&'static str>,
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    /// Absent if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    counters: BTreeMap<String, f64>,
}

impl Sandbox {
    /// A sandbox that holds these files, each a path and its text.
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox {
            temporary: tempfile::tempdir().unwrap(),
            tier: None,
        };
        fs::create_dir(sandbox.path("")).unwrap();
        files
            .iter()
            .for_each(|(path, text)| sandbox.write(path, text));
        sandbox
    }

    /// Makes `tier` the default of every command. The output of a test that fails names it.
    pub fn in_tier(self, tier: &'static str) -> Sandbox {
        println!("SSPUR_TIER={tier}");
        Sandbox {
            tier: Some(tier),
            ..self
        }
    }

    /// A sandbox with these files for each of [`GENERATORS`].
    pub fn each_generator(files: &[(&str, &str)]) -> impl Iterator<Item = Sandbox> + use<> {
        Self::each_of(GENERATORS, files)
    }

    /// A sandbox with these files for each of [`TIERS`].
    pub fn each_tier(files: &[(&str, &str)]) -> impl Iterator<Item = Sandbox> + use<> {
        Self::each_of(TIERS, files)
    }

    fn each_of<const N: usize>(
        tiers: [&'static str; N],
        files: &[(&str, &str)],
    ) -> impl Iterator<Item = Sandbox> + use<N> {
        let pairs = tiers.map(|tier| (Sandbox::with(files), tier));
        pairs
            .into_iter()
            .map(|(sandbox, tier)| sandbox.in_tier(tier))
    }

    /// The kind of node that makes an object, in a sandbox of one generator.
    pub fn object_kind(&self) -> &'static str {
        match self.tier {
            Some("fast") => "codegen",
            Some("full") => "compile",
            tier => panic!("{tier:?} may use both generators"),
        }
    }

    /// Every path has a space and an accent in it, as users' paths do.
    pub fn path(&self, path: &str) -> PathBuf {
        assert!(!path.starts_with('/'), "{path} is outside the sandbox");
        self.temporary.path().join("my café").join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    /// Writes an executable shell script, and gives its path.
    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        // Made by a child, since a file that this process has open for writing while another
        // test's thread forks cannot be executed.
        self.write("script.txt", format!("#!/bin/sh\n{body}\n"));
        Ran::of(self.program("cp").args(["script.txt", path])).ok();
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self.path(path)
    }

    pub fn read(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.read(path)).unwrap()
    }

    /// Replaces the first `old` in a file.
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        assert!(self.text(path).contains(old), "{path} has no {old}");
        self.write(path, self.text(path).replacen(old, new, 1));
    }

    /// Writes the package `name` in `folder`, with these lines of `[deps]` and this `lib.ssp`.
    pub fn package(&self, folder: &str, name: &str, deps: &str, source: &str) {
        self.write(
            &format!("{folder}/sspur.toml"),
            format!("[package]\nname = \"{name}\"\n[deps]\n{deps}\n"),
        );
        self.write(&format!("{folder}/lib.ssp"), source);
    }

    pub fn empty_store(&self) {
        fs::remove_dir_all(self.temporary.path().join("cache")).unwrap();
    }

    /// Any program, set to run in the sandbox without the settings of whoever runs the tests.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        let is_setting =
            |name: &str| name.starts_with("SSPUR") || name.contains("MAKEFLAGS") || name == "CC";
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_setting(&name.to_string_lossy()))
        {
            command.env_remove(name);
        }
        command
            .current_dir(self.path(""))
            .env("SSPUR_CACHE", self.temporary.path().join("cache"))
            .env("SSPUR_INDEX", self.path("index"))
            .envs(self.tier.map(|tier| ("SSPUR_TIER", tier)))
            .stdin(Stdio::null());
        command
    }

    /// `sspur` with these space-separated words, set to run in `folder`.
    pub fn command(&self, folder: &str, words: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_sspur"));
        command
            .current_dir(self.path(folder))
            .args(words.split_whitespace());
        command
    }

    pub fn sspur(&self, words: &str) -> Ran {
        self.sspur_in("", words)
    }

    pub fn sspur_in(&self, folder: &str, words: &str) -> Ran {
        Ran::of(&mut self.command(folder, words))
    }

    /// Runs a command with `--stats`, for [`Ran::count`].
    pub fn counted(&self, command: &mut Command) -> Ran {
        let stats = self.temporary.path().join("stats.json");
        let ran = Ran::of(command.arg("--stats").arg(&stats));
        let counters = serde_json::from_slice(
            &fs::read(&stats).unwrap_or_else(|_| panic!("no stats: {ran:?}")),
        )
        .unwrap();
        fs::remove_file(stats).unwrap();
        Ran { counters, ..ran }
    }

    /// The counters of an `sspur` command that has to succeed.
    pub fn stats(&self, folder: &str, words: &str) -> Ran {
        self.counted(&mut self.command(folder, words)).ok()
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Ran {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            counters: BTreeMap::new(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Ran {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts the exit code, and that standard error holds `message`.
    #[track_caller]
    pub fn fails(self, code: i32, message: &str) -> Ran {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        assert!(
            self.stderr.contains(message) && !self.stderr.contains("panicked"),
            "wanted {message:?} in: {}",
            self.stderr
        );
        self
    }

    /// How many objects the two generators made.
    pub fn objects(&self) -> usize {
        self.count("nodes.run.compile") + self.count("nodes.run.codegen")
    }

    /// A counter, which is 0 if nothing counted it.
    pub fn count(&self, counter: &str) -> usize {
        assert!(!self.counters.is_empty(), "the command ran without --stats");
        self.counters
            .get(counter)
            .map_or(0, |&count| count as usize)
    }
}
