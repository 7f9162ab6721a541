//! The big package with a team cache on each real server, and on simulated clusters.

use super::Settings;
use super::probe::{Series, measure};
use super::table::{Table, time};
use super::trial::{Counters, FULL, Trial};
use crate::Error;
use crate::big::{BigPackage, Options};
use crate::error::succeed;
use crate::servers::{Kind, Server};
use sspur_exec::schedule::Limits;
use sspur_exec::simulate::{Policy, simulate, steps_of};
use sspur_exec::{Report, STATE_DIR, Store};
use std::io;
use std::path::PathBuf;
use std::time::Instant;

const WORKERS: [usize; 3] = [16, 64, 256];
/// A look-up, a query for missing blobs, their upload, the execution and its receipt, 20 ms each.
const TRAVEL_MICROS: u64 = 5 * 20_000;

pub fn team_cache_and_clusters(settings: &Settings) -> Result<Vec<Table>, Error> {
    let package = BigPackage::generate(Options {
        modules: settings.modules,
        ..Options::default()
    })?;
    let mut table = Table::comparison(
        "A team cache on loopback, with the big package",
        "second checkout",
        "cold build",
    );
    let uploader = Trial::of_package(settings, &package)?;
    let mut cold = Series::default();
    cold.push(measure(&mut uploader.sspur("big", &["build"]))?);
    for kind in [Kind::Casd, Kind::BuildGrid] {
        if let Some(absence) = kind.absence() {
            eprintln!("skipped: {absence}");
            continue;
        }
        let server = Server::start(kind)?;
        let cache = server.as_cache();
        succeed(
            uploader
                .sspur("big", &["build", "--remote-upload"])
                .args(cache.split(' ')),
        )?;
        let second = second_checkouts(settings, &package, &uploader, &cache)?;
        let name = format!("`sspur build`, empty store, {kind:?}");
        table.compare(&name, &second, &cold);
    }
    Ok(vec![table, clusters(settings, &package)?])
}

/// The record of a trial's `sspur build`, and the folder that its paths start from.
fn record(trial: &Trial) -> Result<(Report, PathBuf), Error> {
    let folder = trial.path("big/.sspur-build/build");
    let report = Report::load(&folder.join(STATE_DIR)).map_err(io::Error::other);
    Ok((report.map_err(Error::at(&folder))?, folder))
}

fn objects(trial: &Trial) -> Result<Vec<Vec<u8>>, Error> {
    let (report, folder) = record(trial)?;
    let made = report
        .nodes
        .iter()
        .filter(|node| node.output.ends_with(".o"));
    let paths = made.map(|node| folder.join(&node.output));
    paths
        .map(|path| std::fs::read(&path).map_err(Error::at(path)))
        .collect()
}

fn second_checkouts(
    settings: &Settings,
    package: &BigPackage,
    first: &Trial,
    cache: &str,
) -> Result<Series, Error> {
    let mut series = Series::default();
    for _ in 0..settings.repetitions {
        let trial = Trial::of_package(settings, package)?;
        let mut command = trial.sspur("big", &["build", "--stats", "../stats.json"]);
        series.push(measure(command.args(cache.split(' ')))?);
        let ran = Counters::read(trial.path("stats.json"))?.get("nodes.run")?;
        if ran > 0.0 || objects(&trial)? != objects(first)? {
            return Err(Error::Command {
                command: format!("{command:?}"),
                problem: format!("ran {ran} nodes, or got other objects than the first checkout"),
            });
        }
    }
    Ok(series)
}

/// What a worker spends on hashing clang, or else `cc`, before it runs a command.
fn tool_check_micros(trial: &Trial) -> u64 {
    let (store, started) = (Store::new(&trial.path("no-store"), 0), Instant::now());
    ["clang", "cc"].into_iter().find_map(|name| {
        sspur_exec::identify(name, &Default::default(), trial.folder(), &store).ok()
    });
    started.elapsed().as_micros() as u64
}

/// In the full tier, whose nodes are long enough to be worth sending away.
fn clusters(settings: &Settings, package: &BigPackage) -> Result<Table, Error> {
    let trial = Trial::of_package(settings, package)?;
    let mut unbatched = Series::default();
    unbatched.push(measure(
        trial.sspur("big", &["build", "--no-batch"]).args(FULL),
    )?);
    let (report, _) = record(&trial)?;
    let front_stage = unbatched.seconds() - report.wall as f64 / 1e6;
    let overhead = TRAVEL_MICROS + tool_check_micros(&trial);
    let recorded = steps_of(&report);
    let mut distant = recorded.clone();
    distant.iter_mut().for_each(|step| step.time += overhead);
    let overhead = format!("With {} more a node", time(overhead as f64 / 1e6));
    let mut table = Table::new(
        format!(
            "A cold `sspur build --tier full` of {} nodes on a cluster, simulated, after {} of local front stage",
            recorded.len(),
            time(front_stage)
        ),
        &["Workers", "Recorded times alone", &overhead],
    );
    for cores in WORKERS {
        let limits = Limits {
            cores,
            memory: u64::MAX,
            cores_chosen: true,
        };
        let total = |steps| {
            let spans = simulate(steps, limits, Policy::LongestPath);
            let end = spans.iter().map(|span| span.1).max().unwrap_or(0);
            time(front_stage + end as f64 / 1e6)
        };
        table.row(&cores.to_string(), [total(&recorded), total(&distant)]);
    }
    Ok(table)
}
