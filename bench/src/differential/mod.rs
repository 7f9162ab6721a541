//! Differential testing: random well-typed programs must behave as a plain interpreter says, in every build mode.

mod expressions;
mod hazards;
mod interpret;
mod print;
mod program;
mod statements;
mod tree;
mod value;

pub use program::{Behaviour, Program, write_package};

use crate::Error;
use crate::error::succeed;
use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

/// One executable holds this many programs, since linking and starting compilers cost more than a program does.
const PROGRAMS_PER_PACKAGE: usize = 100;

/// A name, the flags of `sspur build`, and whether Z3 is used.
const MODES: [(&str, &[&str], bool); 5] = [
    ("--debug with SSPUR_SMT=off", &["--debug"], false),
    ("the default, --group hash", &[], true),
    ("--group function", &["--group", "function"], true),
    ("--group package", &["--group", "package"], true),
    ("--group program", &["--group", "program"], true),
];

#[derive(Default)]
pub struct Report {
    pub programs: usize,
    /// Pairs of a program and its inputs. Each is run in every mode.
    pub cases: usize,
    pub trapping_cases: usize,
    /// At most one for each program.
    pub faults: Vec<Fault>,
}

pub struct Fault {
    pub seed: u64,
    pub source: String,
    pub inputs: [i64; 3],
    pub expected: Behaviour,
    /// The modes that did something else.
    pub found: Vec<(&'static str, Behaviour)>,
}

/// Builds and runs the programs with these seeds, using `folder` for sources, executables and the store.
pub fn run(sspur: &Path, folder: &Path, seeds: Range<u64>) -> Result<Report, Error> {
    let mut report = Report::default();
    let executable = |mode: usize| folder.join(format!("mode{mode}"));
    for seeds in seeds.collect::<Vec<_>>().chunks(PROGRAMS_PER_PACKAGE) {
        let programs: Vec<_> = seeds.iter().copied().map(Program::generate).collect();
        write_package(folder, &programs)?;
        for (mode, (_, flags, smt)) in MODES.iter().enumerate() {
            let mut build = Command::new(sspur);
            build
                .current_dir(folder)
                .env("SSPUR_CACHE", folder.join("store"));
            if !smt {
                build.env("SSPUR_SMT", "off");
            }
            succeed(
                build
                    .arg("build")
                    .args(*flags)
                    .arg("-o")
                    .arg(executable(mode)),
            )?;
        }
        for Program {
            seed,
            source,
            cases,
        } in programs
        {
            report.programs += 1;
            report.cases += cases.len();
            report.trapping_cases += cases
                .iter()
                .filter(|(_, expected)| expected.code != Some(0))
                .count();
            for (inputs, expected) in cases {
                let mut found = Vec::new();
                for (mode, (name, ..)) in MODES.iter().enumerate() {
                    let behaviour = observe(&executable(mode), seed, inputs)?;
                    found.extend((behaviour != expected).then_some((*name, behaviour)));
                }
                if !found.is_empty() {
                    report.faults.push(Fault {
                        seed,
                        source,
                        inputs,
                        expected,
                        found,
                    });
                    break;
                }
            }
        }
    }
    Ok(report)
}

fn observe(executable: &Path, seed: u64, inputs: [i64; 3]) -> Result<Behaviour, Error> {
    // A miscompiled loop may never end, so the shell limits its processor time.
    let mut command = Command::new("/bin/sh");
    command
        .args(["-c", "ulimit -t 2; exec \"$@\"", "sh"])
        .arg(executable)
        .env_clear();
    command
        .arg(seed.to_string())
        .args(inputs.map(|input| input.to_string()));
    let output = command.output().map_err(Error::at(executable))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ok(Behaviour {
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
        code: output.status.code(),
    })
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "seed {} on {:?}:\n\n{}expected {:?}",
            self.seed, self.inputs, self.source, self.expected
        )?;
        self.found
            .iter()
            .try_for_each(|(mode, found)| writeln!(out, "{mode}: {found:?}"))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.faults
            .iter()
            .try_for_each(|fault| writeln!(out, "{fault}"))?;
        let Report {
            programs,
            cases,
            trapping_cases,
            faults,
        } = self;
        let (modes, faults) = (MODES.len(), faults.len());
        write!(
            out,
            "{programs} programs, {cases} runs in each of {modes} modes, {trapping_cases} of them trapping: {faults} programs differ"
        )
    }
}
