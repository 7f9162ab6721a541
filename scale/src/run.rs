//! Compiles a template at each size, with an empty store, and gathers the counters.

use crate::render::Template;
use crate::{Error, Growth};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

/// Counters of the machine and not of work. They differ from run to run, so only their own name selects them.
const MEASURED: [&str; 3] = ["cpu_seconds", "memory", "processes"];
/// The parser recurses as deeply as the source nests.
const STACK_BYTES: usize = 256 << 20;

type Counters = BTreeMap<String, f64>;

/// How far the compiler goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Parse,
    Check,
    Build,
}

pub struct Test {
    pub sspur: PathBuf,
    pub template: PathBuf,
    pub phase: Phase,
    /// Whether size N means N modules, one for each value.
    pub modules: bool,
}

/// One counter at every size.
pub struct Series {
    pub name: String,
    pub values: Vec<f64>,
    pub growth: Growth,
}

fn is_selected(name: &str, select: &str) -> bool {
    name.contains(select)
        && MEASURED
            .iter()
            .all(|measured| !name.starts_with(measured) || select.starts_with(measured))
}

impl Test {
    /// The counters that have `select` in their name and counted anything, by name. `sizes` ascend.
    pub fn run(
        &self,
        sizes: impl Iterator<Item = u32> + Clone,
        select: &str,
    ) -> Result<Vec<Series>, Error> {
        let template = Template::read(&self.template)?;
        let count = |size| {
            if self.phase == Phase::Parse {
                self.parse(&template, size)
            } else {
                self.compile(&template, size)
            }
        };
        let runs = sizes.clone().map(count).collect::<Result<Vec<_>, _>>()?;
        let counted = runs
            .iter()
            .flatten()
            .filter(|(name, value)| **value != 0.0 && is_selected(name, select));
        let names: BTreeSet<_> = counted.map(|(name, _)| name).collect();
        let series = |name: &String| {
            let values: Vec<_> = runs
                .iter()
                .map(|run| run.get(name).copied().unwrap_or(0.0))
                .collect();
            let points: Vec<_> = sizes
                .clone()
                .map(f64::from)
                .zip(values.iter().copied())
                .collect();
            Series {
                name: name.clone(),
                values,
                growth: Growth::fit(&points),
            }
        };
        Ok(names.into_iter().map(series).collect())
    }

    /// Starts gdb on the compiler, ready to compile one size.
    pub fn debug(&self, size: u32) -> Result<ExitStatus, Error> {
        let folder = tempfile::tempdir()?;
        Template::read(&self.template)?.write(folder.path(), size, self.modules)?;
        let mut gdb = Command::new("gdb");
        gdb.arg("--args").arg(&self.sspur);
        let status = self.prepare(&mut gdb, folder.path()).status();
        Ok(status
            .map_err(|error| io::Error::new(error.kind(), format!("cannot start gdb: {error}")))?)
    }

    fn prepare<'a>(&self, command: &'a mut Command, folder: &Path) -> &'a mut Command {
        command.args(if self.phase == Phase::Build {
            &["build"][..]
        } else {
            &["check", "--all"]
        });
        command
            .current_dir(folder)
            .env("SSPUR_CACHE", folder.join(".store"))
    }

    fn failure(&self, size: u32, output: String) -> Error {
        Error::Compile {
            path: self.template.clone(),
            size,
            output,
        }
    }

    fn compile(&self, template: &Template, size: u32) -> Result<Counters, Error> {
        let folder = tempfile::tempdir()?;
        template.write(folder.path(), size, self.modules)?;
        let output = self
            .prepare(&mut Command::new(&self.sspur), folder.path())
            .args(["--stats", "stats.json"])
            .output()?;
        if !output.status.success() {
            return Err(self.failure(
                size,
                String::from_utf8_lossy(&output.stderr).trim_end().into(),
            ));
        }
        let statistics = std::fs::read(folder.path().join("stats.json"))?;
        Ok(serde_json::from_slice(&statistics).map_err(io::Error::from)?)
    }

    /// No command stops after parsing, so this process parses and reads its own counters.
    fn parse(&self, template: &Template, size: u32) -> Result<Counters, Error> {
        sspur_counters::enable();
        let before = sspur_counters::totals();
        for value in if self.modules { 1 } else { size }..=size {
            let source = template.render(value)?;
            let parse = move || {
                let error = sspur_syntax::parse(&source).err()?;
                let line = 1 + source
                    .bytes()
                    .take(error.span.start as usize)
                    .filter(|byte| *byte == b'\n')
                    .count();
                Some(format!(
                    "line {line} of its output: {} {}",
                    error.code, error.msg
                ))
            };
            let parser = std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn(parse)?;
            if let Some(problem) = parser
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            {
                return Err(self.failure(size, problem));
            }
        }
        let added = |(name, total): (&str, u64)| {
            (name.into(), (total - before.get(name).unwrap_or(&0)) as f64)
        };
        Ok(sspur_counters::totals().into_iter().map(added).collect())
    }
}
