//! Builds and runs programs with a real `sspur`, and compares what happens with what has to.

use super::drawn::Draw;
use super::fault::{Fault, Kind};
use super::modes::Mode;
use super::package::write_package;
use super::program::{Behaviour, Ending, Program};
use crate::Error;
use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// A run takes milliseconds and prints kilobytes, unless a miscompiled loop or a lost wake-up keeps it from ending.
const MOST_TIME: Duration = Duration::from_secs(30);
const MOST_BYTES: u64 = 1 << 20;

const GRAPH: &str = "graph.json";

/// A folder in which one package at a time is built and run.
pub struct Trial<'a> {
    pub sspur: &'a Path,
    pub folder: PathBuf,
    pub store: PathBuf,
    /// How many cores each build may use.
    pub jobs: usize,
}

/// The error codes of a failed `check` or `build`, and what it said.
type Errors = (BTreeSet<String>, String);

impl Trial<'_> {
    fn command(&self, program: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).args(arguments);
        command
            .env("SSPUR_CACHE", &self.store)
            .env("SSPUR_INDEX", self.folder.join("index"));
        command
    }

    /// Leaves an executable that is named after the mode.
    fn build(&self, mode: &Mode) -> Result<Option<Errors>, Error> {
        let jobs = self.jobs.to_string();
        let sspur = |arguments: &[&str]| {
            let mut command = self.command(self.sspur, arguments);
            command.args(["--json", "-j", &jobs]).args(mode.flags);
            errors_of(command.envs(mode.environment.iter().copied()))
        };
        if !mode.drawn {
            return sspur(&["build", "-o", mode.name]);
        }
        let emit = |tier| sspur(&["graph", "emit", "--tier", tier, "-o", GRAPH]);
        let graph = self.folder.join(GRAPH);
        if let Some(errors) = emit("fast")? {
            return Ok(Some(errors));
        }
        let draw = Draw::from_fast(&graph)?;
        if let Some(errors) = emit("full")? {
            return Ok(Some(errors));
        }
        let program = draw.merge_into(&graph)?;
        let executor = self.sspur.with_file_name("sspur-exec");
        let errors = errors_of(&mut self.command(&executor, &["-f", GRAPH, "-j", &jobs]))?;
        if errors.is_none() {
            fs::rename(&program, self.folder.join(mode.name)).map_err(Error::at(program))?;
        }
        Ok(errors)
    }

    /// Fails if even a package with no programs cannot be built, for which no program is to blame.
    pub fn prepare(&self, modes: &[&'static Mode]) -> Result<(), Error> {
        write_package(&self.folder, &[])?;
        for mode in modes {
            if let Some((_, said)) = self.build(mode)? {
                return Err(Error::Command {
                    command: format!("the build of no programs in the mode {}", mode.name),
                    problem: format!("ended with {said}"),
                });
            }
        }
        Ok(())
    }

    pub fn faults(
        &self,
        programs: &[Program],
        modes: &[&'static Mode],
    ) -> Result<Vec<Fault>, Error> {
        let (runnable, refusable): (Vec<_>, Vec<_>) = programs
            .iter()
            .partition(|program| program.refusal.is_none());
        let mut faults = Vec::new();
        for program in refusable {
            faults.extend(self.wrongly_accepted(program, modes[0])?);
        }
        self.build_and_run(&runnable, modes, &mut faults)?;
        Ok(faults)
    }

    fn wrongly_accepted(
        &self,
        program: &Program,
        mode: &'static Mode,
    ) -> Result<Option<Fault>, Error> {
        write_package(&self.folder, &[program])?;
        let errors = errors_of(&mut self.command(self.sspur, &["check", "--json"]))?;
        Ok(program.refusal.and_then(|code| match errors {
            Some((codes, _)) if codes.contains(code) => None,
            Some((codes, said)) => Some(build_fault(program, Kind::Refused(codes), mode, said)),
            None => Some(build_fault(
                program,
                Kind::Accepted(code),
                mode,
                "it checks".into(),
            )),
        }))
    }

    /// A package that does not build is halved until the programs to blame stand alone.
    fn build_and_run(
        &self,
        programs: &[&Program],
        modes: &[&'static Mode],
        faults: &mut Vec<Fault>,
    ) -> Result<(), Error> {
        if programs.is_empty() {
            return Ok(());
        }
        write_package(&self.folder, programs)?;
        for mode in modes {
            let Some((codes, said)) = self.build(mode)? else {
                continue;
            };
            let known = faults.len();
            if programs.len() > 1 {
                let (first, second) = programs.split_at(programs.len() / 2);
                self.build_and_run(first, modes, faults)?;
                self.build_and_run(second, modes, faults)?;
            }
            if !faults[known..].iter().any(|fault| fault.case.is_none()) {
                let said = format!("in a package of {}: {said}", programs.len());
                faults.retain(|fault| fault.program.seed != programs[0].seed);
                faults.push(build_fault(programs[0], Kind::Refused(codes), mode, said));
            }
            return Ok(());
        }
        for program in programs {
            faults.extend(self.run(program, modes)?);
        }
        Ok(())
    }

    /// The first case that goes wrong in any mode.
    fn run(&self, program: &Program, modes: &[&'static Mode]) -> Result<Option<Fault>, Error> {
        for case in &program.cases {
            let mut wrong = Vec::new();
            for mode in modes {
                let found = self.observe(mode, program.seed, case.inputs)?;
                if found != case.expected {
                    wrong.push((Kind::of(&case.expected, &found), (*mode, found.to_string())));
                }
            }
            // The gravest kind comes first.
            wrong.sort_by(|a, b| a.0.cmp(&b.0));
            if let Some((kind, _)) = wrong.first() {
                return Ok(Some(Fault {
                    program: program.clone(),
                    kind: kind.clone(),
                    case: Some(case.clone()),
                    found: wrong.into_iter().map(|(_, found)| found).collect(),
                    reduced_from: None,
                }));
            }
        }
        Ok(None)
    }

    fn observe(&self, mode: &Mode, seed: u64, inputs: [i64; 3]) -> Result<Behaviour, Error> {
        let mut command = Command::new(self.folder.join(mode.name));
        command.current_dir(&self.folder).env_clear();
        observe(
            command
                .arg(seed.to_string())
                .args(inputs.map(|input| input.to_string())),
        )
    }
}

fn build_fault(program: &Program, kind: Kind, mode: &'static Mode, said: String) -> Fault {
    Fault {
        program: program.clone(),
        kind,
        case: None,
        found: vec![(mode, said)],
        reduced_from: None,
    }
}

fn errors_of(command: &mut Command) -> Result<Option<Errors>, Error> {
    let output = command.output().map_err(Error::at(command.get_program()))?;
    if output.status.success() {
        return Ok(None);
    }
    let (mut codes, mut said) = (BTreeSet::new(), output.status.to_string());
    let stdout = String::from_utf8_lossy(&output.stdout);
    let diagnostics = stdout
        .lines()
        .filter_map(|line| line.parse::<serde_json::Value>().ok());
    for error in diagnostics.filter(|diagnostic| diagnostic["severity"] == "error") {
        let [code, place, message] =
            ["code", "def", "msg"].map(|key| error[key].as_str().unwrap_or_default());
        said += &format!("\n{code} in {place}: {message}");
        codes.insert(code.to_string());
    }
    Ok(Some((
        codes,
        said + "\n" + &String::from_utf8_lossy(&output.stderr),
    )))
}

fn observe(command: &mut Command) -> Result<Behaviour, Error> {
    fn text(pipe: Option<impl Read>) -> String {
        let mut bytes = Vec::new();
        // What a failed read leaves out shows as a difference.
        let _ = pipe.map(|pipe| pipe.take(MOST_BYTES).read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into_owned()
    }
    let started = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = started.map_err(Error::at(command.get_program()))?;
    let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send((text(stdout), text(stderr))));
    let texts = receiver.recv_timeout(MOST_TIME).ok();
    let texts = texts.filter(|(stdout, _)| (stdout.len() as u64) < MOST_BYTES);
    if texts.is_none() {
        child.kill().map_err(Error::at(command.get_program()))?;
    }
    let status = child.wait().map_err(Error::at(command.get_program()))?;
    let ending = match (&texts, status.code()) {
        (None, _) => Ending::Never,
        (_, Some(code)) => Ending::Code(code),
        (_, None) => Ending::Signal(status.signal().unwrap_or_default()),
    };
    let (stdout, stderr) = texts.unwrap_or_default();
    Ok(Behaviour {
        stdout,
        stderr,
        ending,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending_of(script: &str) -> Ending {
        observe(Command::new("/bin/sh").args(["-c", script]))
            .unwrap()
            .ending
    }

    #[test]
    fn an_exit_by_a_signal_or_endless_output_is_told_from_an_exit_code() {
        assert_eq!(ending_of("exit 1"), Ending::Code(1));
        assert_eq!(ending_of("kill -TERM $$"), Ending::Signal(15));
        assert_eq!(ending_of("exec yes"), Ending::Never);
    }
}
