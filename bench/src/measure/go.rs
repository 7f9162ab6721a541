//! Building the big package against building its twin in Go, and where a cold build's time goes.

use super::Settings;
use super::builds::{QUICK_RUNS, package};
use super::probe::{Sample, Series, measure, measure_expecting, median};
use super::table::{Table, number};
use super::trial::{Counters, FULL, Trial};
use crate::Error;
use crate::big::BigPackage;
use crate::error::succeed;
use sspur_exec::budget::default_cores;
use std::collections::BTreeSet;
use std::process::Command;

/// A trial whose Go cache holds the parts of the standard library that the twin uses, and nothing else.
fn with_go_library<'a>(settings: &'a Settings, package: &BigPackage) -> Result<Trial<'a>, Error> {
    let trial = Trial::of_package(settings, package)?;
    let format = "{{if .Standard}}{{.ImportPath}}{{end}}";
    let standard = succeed(&mut trial.go("go", &["list", "-deps", "-f", format, "./app"]))?;
    succeed(trial.go("go", &["build"]).args(standard.split_whitespace()))?;
    Ok(trial)
}

fn go_build(trial: &Trial, package: &BigPackage) -> Result<Sample, Error> {
    let sample = measure(&mut trial.go("go", &["build", "-o", "../twin", "./app"]))?;
    measure_expecting(
        &mut Command::new(trial.path("twin")),
        &package.expected_output(),
    )?;
    Ok(sample)
}

/// Builds of every function from an empty store, in one tier.
#[derive(Default)]
struct ColdBuilds {
    series: Series,
    counters: Vec<Counters>,
}

impl ColdBuilds {
    fn add(&mut self, trial: &Trial, flags: &[&str]) -> Result<(), Error> {
        let mut command = trial.sspur("big", &["build", "--stats", "../stats.json"]);
        self.series.push(measure(command.args(flags))?);
        self.counters
            .push(Counters::read(trial.path("stats.json"))?);
        Ok(())
    }

    /// `None` if a build in this tier does not keep the counter.
    fn counter(&self, name: &str) -> Option<f64> {
        let values: Option<Vec<_>> = self.counters.iter().map(|run| run.get(name).ok()).collect();
        values.map(median)
    }
}

pub fn against_go(settings: &Settings) -> Result<Vec<Table>, Error> {
    let package = package(settings.modules)?;
    let go_library = with_go_library(settings, &package)?;
    let fresh = || Trial::of_package(settings, &package);
    let [mut run, mut test, mut unchanged, mut edited] = <[Series; 4]>::default();
    let [mut go_cold, mut go_unchanged, mut go_edited] = <[Series; 3]>::default();
    let [mut fast, mut mixed, mut full] = <[ColdBuilds; 3]>::default();
    for _ in 0..settings.repetitions {
        let (twin, running, testing, building) = (fresh()?, fresh()?, fresh()?, fresh()?);
        succeed(
            Command::new("cp")
                .arg("-a")
                .arg(go_library.path("go-cache"))
                .arg(twin.folder()),
        )?;
        run.push(running.run_dependent(&package, &[])?);
        go_cold.push(go_build(&twin, &package)?);
        test.push(testing.test_all(&package, &[])?);
        fast.add(&fresh()?, &["--tier", "fast"])?;
        mixed.add(&building, &[])?;
        for _ in 0..QUICK_RUNS {
            unchanged.push(measure(&mut building.sspur("big", &["build"]))?);
            go_unchanged.push(go_build(&twin, &package)?);
        }
        for revision in 1..=3 {
            package.edit(testing.folder(), revision)?;
            package.edit(twin.folder(), revision)?;
            edited.push(testing.test_all(&package, &[])?);
            go_edited.push(go_build(&twin, &package)?);
        }
    }
    for _ in 0..settings.slow_repetitions {
        full.add(&fresh()?, FULL)?;
    }
    eprintln!("the big package: {package}");
    let go = format!("`go build`, {}", go_library.go_version()?);
    let mut table = Table::comparison("The big package against Go", "sspur", &go);
    for (name, ours, theirs) in [
        (
            "a dependent's first `sspur run`, empty store",
            &run,
            &go_cold,
        ),
        ("`sspur test --all`, empty store", &test, &go_cold),
        (
            "`sspur build --tier fast` of every function, empty store",
            &fast.series,
            &go_cold,
        ),
        (
            "`sspur build` of every function, empty store",
            &mixed.series,
            &go_cold,
        ),
        (
            "`sspur build --tier full` of every function, empty store",
            &full.series,
            &go_cold,
        ),
        ("`sspur build`, nothing changed", &unchanged, &go_unchanged),
        (
            "`sspur test --all` after editing one function",
            &edited,
            &go_edited,
        ),
    ] {
        table.compare(name, ours, theirs);
    }
    Ok(vec![table, cold_build_figures([&fast, &mixed, &full])])
}

fn cold_build_figures(tiers: [&ColdBuilds; 3]) -> Table {
    let mut table = Table::new(
        "The cold build of every function",
        &["Figure", "`fast`", "`mixed`, the default", "`full`"],
    );
    let mut row = |name: &str, figure: &dyn Fn(&ColdBuilds) -> Option<f64>| {
        table.row(
            name,
            tiers.map(|tier| figure(tier).map_or("–".into(), number)),
        );
    };
    let runs = tiers.iter().flat_map(|tier| &tier.counters);
    let kinds: BTreeSet<_> = runs
        .flat_map(|run| run.names_after("cpu_seconds."))
        .collect();
    let in_nodes = |tier: &ColdBuilds, kind: &str| tier.counter(&format!("cpu_seconds.{kind}"));
    for kind in &kinds {
        row(&format!("CPU seconds in `{kind}` nodes"), &|tier| {
            in_nodes(tier, kind)
        });
    }
    row(
        "CPU seconds outside nodes: the front stage and the executor",
        &|tier| {
            let nodes = kinds.iter().filter_map(|kind| in_nodes(tier, kind));
            Some(tier.series.cpu_seconds() - nodes.sum::<f64>())
        },
    );
    row("share of the cores' time that is used", &|tier| {
        Some(tier.series.cpu_seconds() / tier.series.seconds() / default_cores() as f64)
    });
    row("peak of the `sspur` process, MB", &|tier| {
        Some((tier.series.own_peak() / 1e6).round())
    });
    for (name, counter) in [
        ("functions compiled", "functions.compiled"),
        ("obligations", "checks.total"),
        ("settled by intervals", "checks.by_intervals"),
        ("settled by Z3", "checks.by_z3"),
        ("left as checks", "checks.unproved"),
    ] {
        row(name, &|tier| tier.counter(counter));
    }
    table
}
