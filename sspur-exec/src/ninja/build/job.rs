//! One step's command, and all that a worker thread does around it.

use super::tracker::Workspace;
use super::{Options, shell};
use crate::folder::{FileStatus, FileTime, Folder, Stamp, depfile};
use crate::ninja::Error;
use crate::ninja::files::{as_path, lossy};
use crate::ninja::manifest::{PoolId, StepId};
use crate::ninja::variables::Variable;
use crate::process::{Attempt, Runner, Transcript};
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
    pub description: Vec<u8>,
    pub outputs: Vec<PathBuf>,
    pub depfile: Depfile,
    rspfile: Option<(PathBuf, Vec<u8>)>,
    pub console: bool,
    pub restat: bool,
    pub is_generator: bool,
}

/// What a successful command left.
pub struct Produced {
    pub started: FileTime,
    /// Each output, and whether the command wrote or touched it.
    pub outputs: Vec<(io::Result<FileStatus>, bool)>,
    pub discovered: Vec<Vec<u8>>,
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
            description: value(Variable::DESCRIPTION)?,
            outputs: outputs.map(|&o| manifest.files.path(o).into()).collect(),
            depfile,
            rspfile,
            console: step.pool == Some(PoolId::CONSOLE),
            restat: step.dynamic_restat || manifest.is_set(step, Variable::RESTAT)?,
            is_generator: manifest.is_set(step, Variable::GENERATOR)?,
        })
    }

    pub fn run(&self, runner: &Runner, folder: &Folder, options: &Options) -> Attempt<Produced> {
        let unstarted = |problem| Attempt::without_process(Err(problem));
        if let Err(error) = self.prepare() {
            return unstarted(error.to_string());
        }
        let written_at = |path: &PathBuf| Stamp::of(path).map(|stamp| stamp.modified);
        let times = || {
            self.outputs
                .iter()
                .map(|path| self.restat.then(|| written_at(path)))
        };
        let before: Vec<_> = times().collect();
        let started = FileTime::now();
        let mut attempt = match shell::run(&self.command, runner, self.console) {
            Ok(attempt) => attempt,
            Err(cause) => return unstarted(format!("cannot start the command: {cause}")),
        };

        let printed = match &self.depfile {
            Depfile::Printed(prefix) => take_includes(&mut attempt.printed, prefix),
            _ => Ok(Vec::new()),
        };
        attempt.and_then(|()| {
            let printed =
                printed.map_err(|cause| format!("cannot read what it printed: {cause}"))?;
            let discovered = [printed, self.tidy_up(options)?].concat();
            let outputs = (self.outputs.iter().zip(times().zip(before)))
                .map(|(path, (after, before))| (folder.observe_afresh(path), after != before))
                .collect();
            Ok(Produced {
                started,
                outputs,
                discovered,
            })
        })
    }

    fn prepare(&self) -> Result<(), Error> {
        let depfile = match &self.depfile {
            Depfile::Kept(path) | Depfile::Consumed(path) => Some(as_path(path)),
            Depfile::None | Depfile::Printed(_) => None,
        };
        let rspfile = self.rspfile.as_ref().map(|(path, _)| path);
        let files = self.outputs.iter().chain(rspfile).map(PathBuf::as_path);
        for folder in files.chain(depfile).filter_map(Path::parent) {
            if !folder.as_os_str().is_empty() && !folder.exists() {
                fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
            }
        }
        match &self.rspfile {
            Some((path, content)) => fs::write(path, content).map_err(Error::io("write", path)),
            None => Ok(()),
        }
    }

    /// Removes a successful command's scratch files, and returns the inputs that its depfile lists.
    fn tidy_up(&self, options: &Options) -> Result<Vec<Vec<u8>>, String> {
        if let Some((path, _)) = self.rspfile.as_ref().filter(|_| !options.keep_rspfiles) {
            fs::remove_file(path).ok();
        }
        let (Depfile::Kept(path) | Depfile::Consumed(path)) = &self.depfile else {
            return Ok(Vec::new());
        };
        let inputs = match depfile::read(as_path(path)) {
            // gcc writes no depfile for plain assembly.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
            inputs => inputs.map_err(|cause| format!("depfile {}: {cause}", lossy(path)))?,
        };
        if matches!(self.depfile, Depfile::Consumed(_)) && !options.keep_depfiles {
            fs::remove_file(as_path(path)).ok();
        }
        Ok(inputs)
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
