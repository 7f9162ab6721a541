//! How a program failed, and the report of a whole run.

use super::modes::Mode;
use super::program::{Behaviour, Case, Ending, Program};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// What a failure has in common with the same failure of a shorter program.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Signal(i32),
    Endless,
    /// A trap that should not have come, or not there, by the first words of its message.
    Trap(String),
    MissedTrap,
    Output,
    /// The compiler did not give this error.
    Accepted(&'static str),
    /// The compiler gave these errors for a well-typed program, or failed without any.
    Refused(BTreeSet<String>),
}

impl Kind {
    pub fn of(expected: &Behaviour, found: &Behaviour) -> Kind {
        match found.ending {
            Ending::Signal(signal) => Kind::Signal(signal),
            Ending::Never => Kind::Endless,
            _ if !found.stderr.is_empty() && found.stderr != expected.stderr => {
                let words = found
                    .stderr
                    .trim_start_matches("runtime error:")
                    .split_whitespace();
                let words = words.filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
                Kind::Trap(words.take(3).collect::<Vec<_>>().join(" "))
            }
            _ if found.stderr != expected.stderr && found.stdout.starts_with(&expected.stdout) => {
                Kind::MissedTrap
            }
            _ => Kind::Output,
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Kind::Signal(signal) => write!(out, "ended by signal {signal}"),
            Kind::Endless => write!(out, "did not end"),
            Kind::Trap(words) => write!(out, "wrong trap, \"{words}\""),
            Kind::MissedTrap => write!(out, "missed a trap"),
            Kind::Output => write!(out, "wrong output"),
            Kind::Accepted(code) => write!(out, "not refused with {code}"),
            Kind::Refused(codes) if codes.is_empty() => write!(out, "the build failed"),
            Kind::Refused(codes) => write!(
                out,
                "refused with {}",
                Vec::from_iter(codes.clone()).join(", ")
            ),
        }
    }
}

#[derive(Clone)]
pub struct Fault {
    pub program: Program,
    pub kind: Kind,
    /// The run that went wrong, unless it was the build.
    pub case: Option<Case>,
    /// Each mode that failed and what happened in it. The first has the failure of this kind.
    pub found: Vec<(&'static Mode, String)>,
    /// How many lines the program had, if it has been reduced.
    pub reduced_from: Option<usize>,
}

#[derive(Default)]
pub struct Report {
    pub programs: usize,
    /// Programs that the compiler has to refuse.
    pub refusals: usize,
    /// Pairs of a program and its inputs. Each is run in every mode.
    pub cases: usize,
    pub trapping_cases: usize,
    pub modes: usize,
    /// At most one for each program, in the order of their seeds.
    pub faults: Vec<Fault>,
}

impl Report {
    pub(super) fn count(&mut self, program: &Program) {
        self.programs += 1;
        self.refusals += usize::from(program.refusal.is_some());
        self.cases += program.cases.len();
        self.trapping_cases += program
            .cases
            .iter()
            .filter(|case| case.expected.ending != Ending::Code(0))
            .count();
    }
}

impl fmt::Display for Behaviour {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{:?}, stdout {:?}, stderr {:?}",
            self.ending, self.stdout, self.stderr
        )
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "seed {}: {}", self.program.seed, self.kind)?;
        if let Some(lines) = self.reduced_from {
            write!(out, "; reduced from {lines} lines")?;
        }
        write!(out, "\n\n{}", self.program.source)?;
        if let Some(Case { inputs, expected }) = &self.case {
            writeln!(out, "inputs: {inputs:?}\nexpected: {expected}")?;
        }
        for alike in self.found.chunk_by(|a, b| a.1 == b.1) {
            let names: Vec<_> = alike.iter().map(|(mode, _)| mode.name).collect();
            writeln!(out, "{}: {}", names.join(", "), alike[0].1)?;
        }
        Ok(())
    }
}

/// Shows the first program of each kind of failure, and the seeds of the others.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for fault in &self.faults {
            let seeds = kinds.entry(&fault.kind).or_default();
            if seeds.is_empty() {
                writeln!(out, "{fault}")?;
            }
            seeds.push(fault.program.seed);
        }
        for (kind, seeds) in kinds {
            writeln!(out, "{kind}: {} of them, seeds {seeds:?}", seeds.len())?;
        }
        let Report {
            programs,
            refusals,
            cases,
            trapping_cases,
            modes,
            faults,
        } = self;
        write!(
            out,
            "{programs} programs, {refusals} of them to be refused; {cases} runs in each of {modes} modes, \
             {trapping_cases} of them trapping: {} programs fail",
            faults.len()
        )
    }
}
