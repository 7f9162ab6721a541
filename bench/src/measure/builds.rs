//! Building the big package: under each grouping, with transforms switched off, and at ten times the size.

use super::Settings;
use super::probe::{Series, measure, measure_expecting};
use super::table::{Table, memory, time};
use super::trial::{FULL, Trial, all_passed};
use crate::Error;
use crate::big::{BigPackage, Options};

/// Work that takes milliseconds is run this many times in each repetition.
pub const QUICK_RUNS: usize = 5;

pub fn package(modules: usize) -> Result<BigPackage, Error> {
    BigPackage::generate(Options {
        modules,
        ..Options::default()
    })
}

pub fn groupings(settings: &Settings) -> Result<Vec<Table>, Error> {
    let package = package(settings.modules)?;
    let fresh = || Trial::of_package(settings, &package);
    let header = [
        "`--group`",
        "`test --all`, empty store",
        "Peak",
        "After an edit",
        "Dependent's first `run`",
        "Peak",
    ];
    let mut table = Table::new("Groupings", &header);
    for group in ["hash", "function", "package", "program"] {
        let [mut cold, mut edited, mut run] = <[Series; 3]>::default();
        let flags = ["--group", group];
        for _ in 0..settings.slow_repetitions {
            let trial = fresh()?;
            cold.push(trial.test_all(&package, &flags)?);
            package.edit(trial.folder(), 1)?;
            edited.push(trial.test_all(&package, &flags)?);
            run.push(fresh()?.run_dependent(&package, &flags)?);
        }
        table.row(
            group,
            [
                time(cold.seconds()),
                memory(cold.tree_peak()),
                time(edited.seconds()),
                time(run.seconds()),
                memory(run.tree_peak()),
            ],
        );
    }
    Ok(vec![table])
}

/// In the full tier, since only that has processes to batch, to prove and to keep within a budget.
pub fn switches(settings: &Settings) -> Result<Vec<Table>, Error> {
    let package = package(settings.modules)?;
    let fresh = || Trial::of_package(settings, &package);
    let test = |flags: &[&str]| fresh()?.test_all(&package, &[FULL, flags].concat());
    let [mut usual, mut plain, mut unproved, mut budgeted] = <[Series; 4]>::default();
    for _ in 0..settings.slow_repetitions {
        usual.push(test(&[])?);
        plain.push(test(&["--group", "function", "--no-batch", "--no-narrow"])?);
        unproved.push(measure_expecting(
            fresh()?
                .sspur("big", &["test", "--all"])
                .args(FULL)
                .env("SSPUR_SMT", "off"),
            &all_passed(&package),
        )?);
        budgeted.push(test(&["-j", "8", "--memory", "400M"])?);
    }
    let mut table = Table::comparison(
        "`test --all --tier full` from an empty store, with switches",
        "With them",
        "Without",
    );
    table.compare("`--group function --no-batch --no-narrow`", &plain, &usual);
    table.compare("`SSPUR_SMT=off`", &unproved, &usual);
    table.compare("`-j 8 --memory 400M`, which is 419 MB", &budgeted, &usual);
    Ok(vec![table])
}

pub fn ten_times(settings: &Settings) -> Result<Vec<Table>, Error> {
    let sizes = [10 * settings.modules, settings.modules];
    let [mut front, mut cold, mut unchanged] = <[[Series; 2]; 3]>::default();
    for (size, modules) in sizes.into_iter().enumerate() {
        let package = package(modules)?;
        for _ in 0..settings.slow_repetitions {
            front[size].push(measure(
                &mut Trial::of_package(settings, &package)?
                    .sspur("big", &["graph", "emit", "-o", "../graph"]),
            )?);
        }
        let trial = Trial::of_package(settings, &package)?;
        cold[size].push(trial.run_dependent(&package, &[])?);
        for _ in 0..QUICK_RUNS {
            unchanged[size].push(trial.run_dependent(&package, &[])?);
        }
    }
    let [large, small] = sizes.map(|modules| format!("{modules} modules"));
    let mut times = Table::comparison("Ten times the size", &large, &small);
    times.compare(
        "the front stage (`graph emit`), empty store",
        &front[0],
        &front[1],
    );
    times.compare("the dependent's first `run`", &cold[0], &cold[1]);
    times.compare(
        "the dependent's `run`, nothing changed",
        &unchanged[0],
        &unchanged[1],
    );
    let mut growth = Table::figures("Memory at ten times the size");
    for (name, [large, small]) in [("`graph emit`", front), ("the first `run`", cold)] {
        growth.figure(
            &format!("growth of the `sspur` process's peak in {name}"),
            large.own_peak() / small.own_peak(),
        );
    }
    Ok(vec![times, growth])
}
