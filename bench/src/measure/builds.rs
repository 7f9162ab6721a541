//! Building the big package: against Go, under each grouping, without proofs, and at ten times the size.

use super::Settings;
use super::probe::{Sample, Series, measure, measure_expecting, median};
use super::table::{Table, Target, memory, time};
use super::trial::{Counters, Trial, all_passed};
use crate::Error;
use crate::big::{BigPackage, Options};
use crate::error::succeed;
use sspur_exec::budget::default_cores;
use std::process::Command;

/// Work that takes milliseconds is run this many times in each repetition.
const QUICK_RUNS: usize = 5;

fn package(modules: usize) -> Result<BigPackage, Error> {
    BigPackage::generate(Options {
        modules,
        ..Options::default()
    })
}

fn go(settings: &Settings, trial: &Trial, arguments: &[&str]) -> Command {
    let mut command = trial.command(&settings.go, "go", arguments);
    command.env("GOCACHE", trial.path("go-cache"));
    command.envs([
        ("GOFLAGS", "-buildvcs=false"),
        ("GOTOOLCHAIN", "local"),
        ("GOPROXY", "off"),
        ("CGO_ENABLED", "0"),
    ]);
    command
}

/// A trial whose Go cache holds the parts of the standard library that the twin uses, and nothing else.
fn with_go_library<'a>(settings: &'a Settings, package: &BigPackage) -> Result<Trial<'a>, Error> {
    let trial = Trial::of_package(settings, package)?;
    let standard = succeed(&mut go(
        settings,
        &trial,
        &[
            "list",
            "-deps",
            "-f",
            "{{if .Standard}}{{.ImportPath}}{{end}}",
            "./app",
        ],
    ))?;
    succeed(go(settings, &trial, &["build"]).args(standard.split_whitespace()))?;
    Ok(trial)
}

fn go_build(settings: &Settings, trial: &Trial, package: &BigPackage) -> Result<Sample, Error> {
    let sample = measure(&mut go(
        settings,
        trial,
        &["build", "-o", "../twin", "./app"],
    ))?;
    measure_expecting(
        &mut Command::new(trial.path("twin")),
        &package.expected_output(),
    )?;
    Ok(sample)
}

pub fn against_go(settings: &Settings) -> Result<Vec<Table>, Error> {
    let package = package(settings.modules)?;
    let go_library = with_go_library(settings, &package)?;
    let [mut run, mut test, mut build, mut unchanged, mut edited] = <[Series; 5]>::default();
    let [mut go_cold, mut go_unchanged, mut go_edited] = <[Series; 3]>::default();
    let mut counters = Vec::new();
    for _ in 0..settings.repetitions {
        let fresh = || Trial::of_package(settings, &package);
        let (twin, running, testing, building) = (fresh()?, fresh()?, fresh()?, fresh()?);
        succeed(
            Command::new("cp")
                .arg("-a")
                .arg(go_library.path("go-cache"))
                .arg(twin.folder()),
        )?;
        run.push(running.run_dependent(&package, &[])?);
        go_cold.push(go_build(settings, &twin, &package)?);
        test.push(testing.test_all(&package, &[])?);
        build.push(measure(
            &mut building.sspur("big", &["build", "--stats", "../stats.json"]),
        )?);
        counters.push(Counters::read(building.path("stats.json"))?);
        for _ in 0..QUICK_RUNS {
            unchanged.push(measure(&mut building.sspur("big", &["build"]))?);
            go_unchanged.push(go_build(settings, &twin, &package)?);
        }
        for revision in 1..=3 {
            package.edit(testing.folder(), revision)?;
            package.edit(twin.folder(), revision)?;
            edited.push(testing.test_all(&package, &[])?);
            go_edited.push(go_build(settings, &twin, &package)?);
        }
    }
    let version = succeed(&mut go(settings, &go_library, &["env", "GOVERSION"]))?;
    let mut table = Table::comparison(
        format!("The big package: {package}"),
        "sspur",
        &format!("`go build`, {}", version.trim()),
    );
    table.compare(
        "a dependent's first `sspur run`, empty store",
        &run,
        &go_cold,
        Target::AtMost(0.3),
    );
    table.compare(
        "`sspur test --all`, empty store",
        &test,
        &go_cold,
        Target::AtMost(0.6),
    );
    table.compare(
        "`sspur build` of every function, empty store",
        &build,
        &go_cold,
        Target::AtMost(2.2),
    );
    table.compare(
        "`sspur build`, nothing changed",
        &unchanged,
        &go_unchanged,
        Target::AtMost(0.25),
    );
    table.compare(
        "`sspur test --all` after editing one function",
        &edited,
        &go_edited,
        Target::AtMost(0.8),
    );
    let own_peak = [&run, &test, &build]
        .map(Series::own_peak)
        .into_iter()
        .fold(0.0, f64::max);
    Ok(vec![
        table,
        cold_build_figures(&counters, build.seconds(), own_peak)?,
    ])
}

fn cold_build_figures(runs: &[Counters], seconds: f64, own_peak: f64) -> Result<Table, Error> {
    let counter = |name| {
        Ok::<_, Error>(median(
            runs.iter()
                .map(|run| run.get(name))
                .collect::<Result<Vec<_>, _>>()?,
        ))
    };
    let compiling = counter("cpu_seconds.compile")?;
    let mut table = Table::figures("The cold build of every function");
    table.figure(
        "functions compiled",
        counter("functions.compiled")?,
        Target::None,
    );
    table.figure("CPU seconds in the C compiler", compiling, Target::None);
    table.figure(
        "wall time over the compilers' CPU time per core",
        seconds * default_cores() as f64 / compiling,
        Target::AtMost(1.15),
    );
    table.figure(
        "peak of the `sspur` process in any cold row, MB",
        own_peak / 1e6,
        Target::AtMost(200.0),
    );
    table.figure("obligations", counter("checks.total")?, Target::None);
    table.figure(
        "settled by intervals",
        counter("checks.by_intervals")?,
        Target::None,
    );
    table.figure("settled by Z3", counter("checks.by_z3")?, Target::None);
    table.figure("left as checks", counter("checks.unproved")?, Target::None);
    table.figure(
        "CPU seconds in the prover",
        counter("cpu_seconds.prove")?,
        Target::None,
    );
    Ok(table)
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
    let mut default = Series::default();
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
        if group == "hash" {
            default = cold;
        }
    }
    let [mut plain, mut unproved, mut budgeted] = <[Series; 3]>::default();
    for _ in 0..settings.slow_repetitions {
        plain.push(fresh()?.test_all(
            &package,
            &["--group", "function", "--no-batch", "--no-narrow"],
        )?);
        unproved.push(measure_expecting(
            fresh()?
                .sspur("big", &["test", "--all"])
                .env("SSPUR_SMT", "off"),
            &all_passed(&package),
        )?);
        budgeted.push(fresh()?.test_all(&package, &["-j", "8", "--memory", "400M"])?);
    }
    let mut switches = Table::comparison(
        "`test --all` from an empty store, with switches",
        "With them",
        "Default",
    );
    switches.compare(
        "`--group function --no-batch --no-narrow`",
        &plain,
        &default,
        Target::AtLeast(7.0),
    );
    switches.compare("`SSPUR_SMT=off`", &unproved, &default, Target::None);
    let mut budget = Table::figures("The memory budget");
    budget.figure(
        "peak of the tree under `-j 8 --memory 400M`, MiB",
        budgeted.tree_peak() / f64::from(1 << 20),
        Target::AtMost(400.0),
    );
    Ok(vec![table, switches, budget])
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
        Target::AtMost(11.0),
    );
    times.compare(
        "the dependent's first `run`",
        &cold[0],
        &cold[1],
        Target::None,
    );
    times.compare(
        "the dependent's `run`, nothing changed",
        &unchanged[0],
        &unchanged[1],
        Target::AtMost(11.0),
    );
    let mut growth = Table::figures("Memory at ten times the size");
    for (name, [large, small]) in [("`graph emit`", front), ("the first `run`", cold)] {
        growth.figure(
            &format!("growth of the `sspur` process's peak in {name}"),
            large.own_peak() / small.own_peak(),
            Target::AtMost(11.0),
        );
    }
    Ok(vec![times, growth])
}
