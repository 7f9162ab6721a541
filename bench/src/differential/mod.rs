//! Differential testing: random well-typed programs must behave as a plain interpreter says, in every build mode.

mod drawn;
mod fault;
mod generate;
mod modes;
mod oracle;
mod package;
mod print;
mod program;
mod reduce;
mod tree;
mod trial;
mod types;
mod walk;

pub use fault::{Fault, Kind, Report};
pub use modes::{MODES, Mode};
pub use program::{Behaviour, Case, Ending, Program};
pub use tree::Topic;

use crate::Error;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use trial::Trial;

/// One executable holds up to this many programs, since linking and starting compilers cost more than a program does.
const PROGRAMS_PER_PACKAGE: usize = 100;

pub struct Campaign<'a> {
    pub sspur: &'a Path,
    /// For sources, executables and the store. Each job works in a folder of its own inside it, named from 0.
    pub folder: &'a Path,
    /// At least one.
    pub modes: Vec<&'static Mode>,
    pub jobs: usize,
}

impl Campaign<'_> {
    /// Builds and runs the programs with these seeds.
    pub fn run(&self, seeds: impl Iterator<Item = u64>) -> Result<Report, Error> {
        self.trial(0, self.jobs).prepare(&self.modes)?;
        let seeds: Vec<_> = seeds.collect();
        let size = seeds
            .len()
            .div_ceil(self.jobs)
            .clamp(1, PROGRAMS_PER_PACKAGE);
        let report = Mutex::new(Report {
            modes: self.modes.len(),
            ..Report::default()
        });
        self.in_parallel(seeds.chunks(size), |trial, seeds| {
            let programs: Vec<_> = seeds.iter().copied().map(Program::generate).collect();
            let faults = trial.faults(&programs, &self.modes)?;
            let mut report = report.lock().expect("no job panics");
            programs.iter().for_each(|program| report.count(program));
            report.faults.extend(faults);
            Ok(())
        })?;
        let mut report = report.into_inner().expect("no job panics");
        report.faults.sort_by_key(|fault| fault.program.seed);
        Ok(report)
    }

    /// Reduces the first fault of each kind, which are those that the report shows.
    pub fn reduce(&self, report: &mut Report) -> Result<(), Error> {
        let mut kinds = BTreeSet::new();
        let firsts: Vec<_> = report
            .faults
            .iter_mut()
            .filter(|fault| kinds.insert(fault.kind.clone()))
            .collect();
        self.in_parallel(firsts.into_iter(), |trial, fault| {
            let (original, mode) = (fault.clone(), fault.found[0].0);
            let again = |program: &Program| {
                let found = trial.faults(std::slice::from_ref(program), &[mode])?.pop();
                Ok::<_, Error>(found.filter(|found| found.kind == original.kind))
            };
            // A program that fails only beside the others of its package stays as it is.
            if again(&original.program)?.is_some() {
                let inputs = original.case.as_ref().map(|case| case.inputs);
                let short = reduce::reduce(&original.program, inputs, |program| {
                    Ok::<_, Error>(again(program)?.is_some())
                })?;
                if let Some(found) = again(&short)? {
                    *fault = Fault {
                        reduced_from: Some(original.program.source.lines().count()),
                        ..found
                    };
                }
            }
            Ok(())
        })
    }

    fn trial(&self, job: usize, jobs: usize) -> Trial<'_> {
        Trial {
            sspur: self.sspur,
            folder: self.folder.join(job.to_string()),
            store: self.folder.join("store"),
            jobs,
        }
    }

    fn in_parallel<T>(
        &self,
        items: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(&Trial, T) -> Result<(), Error> + Sync,
    ) -> Result<(), Error> {
        let workers = items.len().min(self.jobs);
        let items = Mutex::new(items);
        let worker = |job| {
            let trial = self.trial(job, self.jobs / workers);
            std::iter::from_fn(|| items.lock().ok()?.next()).try_for_each(|item| work(&trial, item))
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..workers)
                .map(|job| scope.spawn(move || worker(job)))
                .collect();
            threads.into_iter().try_for_each(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }
}
