//! One step's command, and all that a worker thread does around it.

use super::cache::{StepCache, Verdict};
use super::tracker::Workspace;
use super::{Options, precompiled, shell};
use crate::folder::{FileStatus, FileTime, Folder, Stamp, depfile};
use crate::ninja::Error;
use crate::ninja::files::{as_path, lossy};
use crate::ninja::manifest::{PoolId, StepId};
use crate::ninja::variables::Variable;
use crate::process::{Attempt, Measurement, Runner, Transcript};
use crate::results::{Cost, Restored};
use sspur_graph::Digest;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Where a command lists the further inputs that it read.
pub enum Depfile {
    None,
    /// `depfile` alone: the file stays, and losing it makes the step dirty.
    Kept(Vec<u8>),
    /// `deps = gcc`: the file is read and removed.
    Consumed(Vec<u8>),
    /// `deps = msvc`: the lines of output that start with this.
    Printed(Vec<u8>),
}

pub struct Job {
    pub step: StepId,
    pub command: Vec<u8>,
    pub command_hash: u64,
    /// A hash of its explicit inputs' contents. It only sorts the cache's results, so that many
    /// versions can be kept: each result has the whole digest of every file that it read.
    pub version: u64,
    /// What the declared inputs that no step makes held when it started.
    pub sources: Vec<u64>,
    pub description: Vec<u8>,
    pub outputs: Vec<PathBuf>,
    pub depfile: Depfile,
    pub rspfile: Option<(PathBuf, Vec<u8>)>,
    pub console: bool,
    pub restat: bool,
    pub is_generator: bool,
}

/// Where jobs run.
pub struct Site<'a> {
    pub runner: &'a Runner<'a>,
    pub folder: &'a Folder,
    pub options: &'a Options<'a>,
}

/// A command that has just succeeded.
pub struct Executed {
    started: FileTime,
    /// For each output of a step with `restat`, whether the command wrote or touched it.
    written: Vec<bool>,
}

/// What a successful command left.
pub struct Produced {
    pub started: FileTime,
    /// Each output, and whether the command wrote or touched it.
    pub outputs: Vec<(io::Result<FileStatus>, bool)>,
    pub discovered: Vec<Vec<u8>>,
    /// If the outputs were restored, what each of those held for the run that made them.
    pub held: Vec<Option<Digest>>,
    pub has_precompiled_header: bool,
}

impl Produced {
    fn new(job: &Job, folder: &Folder, executed: Executed, discovered: Vec<Vec<u8>>) -> Self {
        let Executed { started, written } = executed;
        let statuses = job.outputs.iter().map(|path| folder.observe_afresh(path));
        let outputs: Vec<_> = statuses.zip(written).collect();
        let mut files = (job.outputs.iter().zip(&outputs))
            .filter(|(_, (status, _))| matches!(status, Ok(FileStatus::File(_))));
        Self {
            started,
            has_precompiled_header: files.any(|(path, _)| precompiled::is_precompiled(path)),
            outputs,
            discovered,
            held: Vec::new(),
        }
    }
}

impl Job {
    pub fn new(now: &mut Workspace, id: StepId) -> Result<Self, Error> {
        let command_hash = now.command_hash(id)?;
        let (manifest, step) = (&now.manifest, now.manifest.step(id));
        let value = |variable| manifest.value(step, variable);
        let depfile = match (&value(Variable::DEPS)?[..], value(Variable::DEPFILE)?) {
            (b"", path) if path.is_empty() => Depfile::None,
            (b"", path) => Depfile::Kept(path),
            (b"gcc", path) if path.is_empty() => return Err(Error::NoDepfile(manifest.name(id))),
            (b"gcc", path) => Depfile::Consumed(path),
            (b"msvc", _) => Depfile::Printed(match value(Variable::MSVC_DEPS_PREFIX)? {
                prefix if prefix.is_empty() => b"Note: including file: ".into(),
                prefix => prefix,
            }),
            (kind, _) => {
                let (kind, step) = (lossy(kind), manifest.name(id));
                return Err(Error::UnknownDeps { kind, step });
            }
        };
        let rspfile = match value(Variable::RSPFILE)? {
            path if path.is_empty() => None,
            path => Some((as_path(&path).into(), value(Variable::RSPFILE_CONTENT)?)),
        };
        let outputs = step.outputs().iter();
        Ok(Self {
            step: id,
            command: value(Variable::COMMAND)?,
            command_hash,
            version: 0,
            sources: Vec::new(),
            description: value(Variable::DESCRIPTION)?,
            outputs: outputs.map(|&o| manifest.files.path(o).into()).collect(),
            depfile,
            rspfile,
            console: step.pool == Some(PoolId::CONSOLE),
            restat: step.dynamic_restat || manifest.is_set(step, Variable::RESTAT)?,
            is_generator: manifest.is_set(step, Variable::GENERATOR)?,
        })
    }

    /// All that a worker thread does with the job.
    pub fn run(
        &self,
        site: &Site,
        cache: Option<&StepCache>,
    ) -> (Attempt<Produced>, Option<Verdict>) {
        let script = self
            .prepare()
            .map_err(|error| error.to_string())
            .and_then(|()| {
                shell::script_for(&self.command)
                    .map_err(|cause| format!("cannot write the command to a file: {cause}"))
            });
        let script = match &script {
            Ok(script) => script.as_ref().map(|file| file.path()),
            Err(problem) => return (Attempt::without_process(Err(problem.clone())), None),
        };
        match cache.map(|cache| cache.run(self, site, script)) {
            Some((attempt, verdict)) => (attempt, Some(verdict)),
            None => (self.run_plainly(site, script), None),
        }
    }

    pub fn run_plainly(&self, site: &Site, script: Option<&Path>) -> Attempt<Produced> {
        let start = &mut |command| site.runner.run(command, self.console);
        self.collect(site, self.execute(script, start))
    }

    /// Runs the command, and leaves its depfile and response file for [`Self::collect`].
    pub fn execute(&self, script: Option<&Path>, start: &mut shell::Start) -> Attempt<Executed> {
        let written_at = |path: &PathBuf| Stamp::of(path).map(|stamp| stamp.modified);
        let times = || (self.outputs.iter()).map(|path| self.restat.then(|| written_at(path)));
        let before: Vec<_> = times().collect();
        let started = FileTime::now();
        match shell::run(&self.command, script, start) {
            Ok(attempt) => attempt.and_then(|()| {
                let written = times().zip(before).map(|(after, before)| after != before);
                let written = written.collect();
                Ok(Executed { started, written })
            }),
            Err(cause) => {
                Attempt::without_process(Err(format!("cannot start the command: {cause}")))
            }
        }
    }

    pub fn collect(&self, site: &Site, mut attempt: Attempt<Executed>) -> Attempt<Produced> {
        let printed = match &self.depfile {
            Depfile::Printed(prefix) => take_includes(&mut attempt.printed, prefix),
            _ => Ok(Vec::new()),
        };
        attempt.and_then(|executed| {
            let printed =
                printed.map_err(|cause| format!("cannot read what it printed: {cause}"))?;
            let discovered = [printed, self.read_depfile()?].concat();
            self.tidy_up(site.options);
            Ok(Produced::new(self, site.folder, executed, discovered))
        })
    }

    /// The attempt of a job whose outputs the cache has put in place.
    pub fn restored(
        &self,
        site: &Site,
        started: FileTime,
        restored: Restored,
    ) -> Attempt<Produced> {
        self.tidy_up(site.options);
        let written = vec![true; self.outputs.len()];
        let executed = Executed { started, written };
        let (discovered, held) = restored.discovered.into_iter().unzip();
        let produced = Produced {
            held,
            ..Produced::new(self, site.folder, executed, discovered)
        };
        Attempt {
            printed: restored.printed,
            ..Attempt::without_process(Ok(produced))
        }
    }

    pub fn depfile_path(&self) -> Option<&Path> {
        match &self.depfile {
            Depfile::Kept(path) | Depfile::Consumed(path) => Some(as_path(path)),
            Depfile::None | Depfile::Printed(_) => None,
        }
    }

    /// After an interruption, removes the outputs that were written from the tick `since` on.
    pub fn remove_half_written(&self, since: FileTime) {
        let outputs = self.outputs.iter().map(PathBuf::as_path);
        for path in outputs.chain(self.depfile_path()) {
            if Stamp::of(path).is_some_and(|stamp| stamp.is_file() && stamp.changed >= since) {
                // If it stays, the log still has the step as unfinished.
                fs::remove_file(path).ok();
            }
        }
    }

    /// Its outputs, its response file and its depfile.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let rspfile = self.rspfile.as_ref().map(|(path, _)| path);
        let files = self.outputs.iter().chain(rspfile).map(PathBuf::as_path);
        files.chain(self.depfile_path())
    }

    fn prepare(&self) -> Result<(), Error> {
        for folder in self.files().filter_map(Path::parent) {
            if !folder.as_os_str().is_empty() && !folder.exists() {
                fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
            }
        }
        match &self.rspfile {
            Some((path, content)) => fs::write(path, content).map_err(Error::io("write", path)),
            None => Ok(()),
        }
    }

    fn read_depfile(&self) -> Result<Vec<Vec<u8>>, String> {
        let Some(path) = self.depfile_path() else {
            return Ok(Vec::new());
        };
        match depfile::read(path) {
            // gcc writes no depfile for plain assembly.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            inputs => inputs.map_err(|cause| format!("depfile {}: {cause}", path.display())),
        }
    }

    /// Removes a successful command's scratch files.
    fn tidy_up(&self, options: &Options) {
        if let Some((path, _)) = self.rspfile.as_ref().filter(|_| !options.keep_rspfiles) {
            fs::remove_file(path).ok();
        }
        if let (Depfile::Consumed(path), false) = (&self.depfile, options.keep_depfiles) {
            fs::remove_file(as_path(path)).ok();
        }
    }
}

pub fn cost(measurement: &Measurement) -> Cost {
    Cost {
        micros: measurement.wall.as_micros() as u64,
        size: 0,
        peak: measurement.peak,
    }
}

/// Takes out of a compiler's output the lines that `/showIncludes` adds, and returns their paths.
fn take_includes(output: &mut Transcript, prefix: &[u8]) -> io::Result<Vec<Vec<u8>>> {
    /// A longer line holds no path, and is read in pieces.
    const LONGEST_LINE: u64 = 64 << 10;
    let (mut includes, mut rest) = (Vec::new(), Transcript::new(".".as_ref()));
    let mut text = BufReader::new(output.reader()?);
    let (mut line, mut at_start) = (Vec::new(), true);
    while (&mut text)
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut line)?
        > 0
    {
        match line.strip_prefix(prefix).filter(|_| at_start) {
            Some(path) => includes.push(path.trim_ascii().to_vec()),
            None => rest.write_all(&line)?,
        }
        at_start = line.ends_with(b"\n");
        line.clear();
    }
    drop(text);
    *output = rest;
    Ok(includes)
}
