//! Finds the C compiler and the linker, and asks them for the commands that a build runs.
//!
//! Asking starts processes, so every answer is serialisable and every file that it rests on is
//! shown to a [`Look`], by which the caller can keep the answer until one of them changes.

mod compile;
mod configuration;
mod environment;
mod libraries;
mod link;
mod lld;
mod symbols;

pub use compile::{CompileLine, Lto, Optimisation, Settings};
pub use environment::{Environment, Variables};
pub use libraries::{Libraries, Library};
pub use link::LinkLine;
pub use symbols::{Format, Symbols};

use configuration::Configuration;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Is shown a path that an answer depends on, and says whether something is there.
pub type Look<'a> = &'a mut dyn FnMut(&Path) -> bool;

/// The compiler driver, with the flags that the user gave it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiler {
    pub program: PathBuf,
    /// The further words of `CC`.
    words: Vec<String>,
    /// `SSPUR_CFLAGS`, which come after our flags and so outrank them.
    cflags: Vec<String>,
    /// Whether `cc` stands in for a clang that was not found.
    pub stands_in: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum ToolchainError {
    #[error("no C compiler: neither clang nor cc is on PATH; install clang, or set CC")]
    NoCompiler,
    #[error("cannot find the C compiler '{0}', which CC names")]
    NoSuchCompiler(String),
    #[error("{0} has an unclosed quote")]
    Quoting(&'static str),
    #[error("cannot run the C compiler {}: {source}", program.display())]
    Start {
        program: PathBuf,
        source: std::io::Error,
    },
    #[error("the C compiler {} does not work with these flags (see CC and SSPUR_CFLAGS): {complaint}", program.display())]
    Refused { program: PathBuf, complaint: String },
    #[error(
        "link-time optimisation needs a linker that reads the output of clang {0}: install lld {0}, or build without --lto"
    )]
    NoLinkerForLto(u32),
}

/// What a driver says under `-###`.
struct DryRun {
    /// The commands that it would run.
    commands: Vec<Vec<String>>,
    /// Clang's major version.
    clang: Option<u32>,
    /// Whether the program that we started is a script or a launcher in front of the driver.
    is_launched: bool,
    configuration: Configuration,
}

impl Compiler {
    /// `CC`, else clang, else `cc`. Starts no process.
    pub fn find(environment: &Environment, look: Look) -> Result<Compiler, ToolchainError> {
        let cflags =
            shlex::split(&environment.cflags).ok_or(ToolchainError::Quoting("SSPUR_CFLAGS"))?;
        let compiler = |program, words, stands_in| Compiler {
            program,
            words,
            cflags,
            stands_in,
        };
        let Some(cc) = &environment.cc else {
            return match environment.find("clang", look) {
                Some(clang) => Ok(compiler(clang, Vec::new(), false)),
                None => Ok(compiler(
                    environment
                        .find("cc", look)
                        .ok_or(ToolchainError::NoCompiler)?,
                    Vec::new(),
                    true,
                )),
            };
        };
        if let Some(program) = environment.find(cc, look) {
            return Ok(compiler(program, Vec::new(), false));
        }
        let words = shlex::split(cc).ok_or(ToolchainError::Quoting("CC"))?;
        let missing = || ToolchainError::NoSuchCompiler(cc.clone());
        let (name, words) = words.split_first().ok_or_else(missing)?;
        Ok(compiler(
            environment.find(name, look).ok_or_else(missing)?,
            words.to_vec(),
            false,
        ))
    }

    /// The driver's arguments: `ours` between the words of `CC` and `SSPUR_CFLAGS`.
    fn arguments(&self, ours: &[&str]) -> Vec<String> {
        let ours = ours.iter().map(|flag| flag.to_string());
        self.words
            .iter()
            .cloned()
            .chain(ours)
            .chain(self.cflags.iter().cloned())
            .collect()
    }

    fn dry_run(
        &self,
        environment: &Environment,
        arguments: &[String],
        more: &[&str],
    ) -> Result<DryRun, ToolchainError> {
        let output = environment
            .probe(&self.program)
            .args(arguments)
            .args(more)
            .arg("-###")
            .output()
            .map_err(|source| ToolchainError::Start {
                program: self.program.clone(),
                source,
            })?;
        let text = String::from_utf8_lossy(&output.stderr);
        // Before version 17, clang exits with 0 under `-###` even when it refuses a flag.
        let complaint = text
            .lines()
            .find(|line| !line.starts_with(' ') && line.contains("error: "));
        if complaint.is_some() || !output.status.success() {
            let complaint = complaint
                .or(text.lines().last())
                .map_or(output.status.to_string(), String::from);
            return Err(ToolchainError::Refused {
                program: self.program.clone(),
                complaint,
            });
        }
        let commands = text
            .lines()
            .filter(|line| line.starts_with(' ') && !line.starts_with(" ("));
        let commands: Vec<_> = commands
            .filter_map(shlex::split)
            .filter(|words| !words.is_empty())
            .collect();
        // Gcc names itself on a line of its own, and clang as the program that compiles. When clang
        // only links, it names just its folder.
        let value = |key| text.lines().find_map(|line| line.strip_prefix(key));
        let clang = major_version(&text, "clang version ");
        let installed = value("InstalledDir: ")
            .zip(clang)
            .and_then(|(folder, major)| {
                let names = [format!("clang-{major}"), "clang".into()];
                names
                    .into_iter()
                    .map(|name| Path::new(folder).join(name))
                    .find(|path| path.exists())
            });
        let named = value("COLLECT_GCC=").or(commands.first().map(|command| command[0].as_str()));
        let mut drivers = named.map(Path::new).into_iter().chain(installed.as_deref());
        Ok(DryRun {
            is_launched: !drivers.any(|driver| is_same_file(driver, &self.program)),
            clang,
            configuration: Configuration::of(&text, &self.program),
            commands,
        })
    }

    /// The first line of `--version`.
    pub fn version(&self, environment: &Environment) -> Option<String> {
        let output = environment
            .probe(&self.program)
            .args(&self.words)
            .arg("--version")
            .output()
            .ok()?;
        Some(
            String::from_utf8_lossy(&output.stdout)
                .lines()
                .next()?
                .to_string(),
        )
    }
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize()
        .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// The number that follows `after` in what a tool printed.
fn major_version(text: &str, after: &str) -> Option<u32> {
    text.split_once(after)?.1.split('.').next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    #[test]
    fn cc_stands_in_for_clang_and_every_miss_is_shown() {
        let folder = tempfile::tempdir().unwrap();
        let mut environment = Environment::default();
        environment.path = folder.path().into();
        let mut seen = Vec::new();
        let mut look = |path: &Path| {
            seen.push(path.to_path_buf());
            path.exists()
        };
        assert!(matches!(
            Compiler::find(&environment, &mut look),
            Err(ToolchainError::NoCompiler)
        ));
        std::os::unix::fs::symlink("/bin/sh", folder.path().join("cc")).unwrap();
        assert!(Compiler::find(&environment, &mut look).unwrap().stands_in);
        assert!(seen.contains(&folder.path().join("clang")));
    }

    #[test]
    fn the_probed_commands_build_a_program_with_every_compiler_here() {
        for cc in ["clang", "cc"] {
            let mut environment = Environment::current();
            (environment.cc, environment.cflags) = (Some(cc.into()), String::new());
            let look: Look = &mut |path| path.exists();
            let Ok(compiler) = Compiler::find(&environment, look) else {
                sspur_skip::skip(&format!("{cc} is not installed"));
                continue;
            };
            let folder = tempfile::tempdir().unwrap();
            let run = |command: Vec<String>| {
                Command::new(&command[0])
                    .args(&command[1..])
                    .current_dir(&folder)
                    .status()
                    .unwrap()
                    .code()
            };
            let source = "double sqrt(double); int main(int n, char **v) { return sqrt(48 + n); }";
            std::fs::write(folder.path().join("a.c"), source).unwrap();
            let settings = Settings::default();
            let compile = compiler.compile_line(&environment, settings, look).unwrap();
            assert!(compile.batches || cc != "clang");
            let files = compile
                .file_arguments("a.c", "a.o")
                .into_iter()
                .map(String::from);
            assert_eq!(
                run(compile.prefix.iter().cloned().chain(files).collect()),
                Some(0)
            );
            let link = compiler
                .link_line(&environment, settings, &["-lm"], look)
                .unwrap();
            assert!(
                link.files
                    .iter()
                    .any(|file| file.to_string_lossy().contains("/libm"))
            );
            assert_eq!(run(link.command(&["a.o".into()], "a")), Some(0));
            assert_eq!(
                run(vec![folder.path().join("a").display().to_string()]),
                Some(7)
            );
        }
    }
}
