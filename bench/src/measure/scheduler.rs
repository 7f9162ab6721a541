//! The scheduler on simulated machines, with the times that a real build of the big package recorded.

use super::Settings;
use super::table::{Table, time};
use super::trial::Trial;
use crate::Error;
use crate::big::{BigPackage, Options};
use sspur_exec::schedule::Limits;
use sspur_exec::simulate::{Policy, lower_bound, simulate, steps_of};
use sspur_exec::{Report, STATE_DIR};

const JOBS: [usize; 7] = [2, 4, 8, 16, 32, 64, 256];

pub fn simulated(settings: &Settings) -> Result<Vec<Table>, Error> {
    let package = BigPackage::generate(Options {
        modules: settings.modules,
        ..Options::default()
    })?;
    let trial = Trial::of_package(settings, &package)?;
    // Every unit is compiled whole by clang and has a measured time of its own, as on a cluster.
    trial.test_all(&package, &["--tier", "full", "--no-narrow", "--no-batch"])?;
    let state = trial.path("big/.sspur-build/test-all").join(STATE_DIR);
    let report =
        Report::load(&state).map_err(|error| Error::at(&state)(std::io::Error::other(error)))?;
    let steps = steps_of(&report);
    let header = [
        "Jobs",
        "Bound",
        "Longest path first",
        "Over the bound",
        "First in, first out",
        "Over the bound",
    ];
    let mut table = Table::new(
        format!(
            "The scheduler on {} nodes recorded under `--tier full`, simulated",
            steps.len()
        ),
        &header,
    );
    for jobs in JOBS {
        let limits = Limits {
            cores: jobs,
            memory: u64::MAX,
            cores_chosen: true,
        };
        let end = |policy| {
            simulate(&steps, limits, policy)
                .iter()
                .map(|span| span.1)
                .max()
                .unwrap_or(0)
        };
        let [bound, ours, fifo] = [
            lower_bound(&steps, jobs),
            end(Policy::LongestPath),
            end(Policy::FirstInFirstOut),
        ]
        .map(|micros| micros as f64 / 1e6);
        let ratio = |seconds: f64| format!("{:.3}", seconds / bound);
        table.row(
            &jobs.to_string(),
            [
                time(bound),
                time(ours),
                ratio(ours),
                time(fifo),
                ratio(fifo),
            ],
        );
    }
    Ok(vec![table])
}
