//! Programs as people write them: their run time against Go, and each tier's against `full`.

use super::Settings;
use super::probe::{Series, measure, measure_expecting};
use super::programs::PROGRAMS;
use super::table::{Table, memory, time};
use super::trial::Trial;
use crate::Error;
use crate::error::{succeed, write_file};
use std::process::Command;
use std::{fs, io};

/// A smaller peak counts as this many bytes, so that what a runtime needs to start decides nothing.
const LEAST_PEAK: f64 = 10e6;

/// A program in SSPUR and in Go. Neither takes arguments.
pub struct Idiom {
    pub name: &'static str,
    pub sspur: &'static str,
    pub go: &'static str,
}

macro_rules! idioms {
    ($($name:literal),*) => {
        [$(Idiom {
            name: $name,
            sspur: include_str!(concat!("../../idioms/", $name, ".ssp")),
            go: include_str!(concat!("../../idioms/", $name, ".go")),
        }),*]
    };
}

pub const IDIOMS: [Idiom; 12] = idioms!(
    "gdot",
    "gen",
    "grep",
    "interp",
    "lcs",
    "matmul",
    "memo",
    "nbody",
    "pqueue",
    "qsort",
    "sieve_field",
    "wordcount"
);

/// What `--programs` takes.
pub fn names() -> impl Iterator<Item = &'static str> {
    let twins = PROGRAMS.iter().map(|twins| twins.name);
    twins.chain(IDIOMS.iter().map(|idiom| idiom.name))
}

fn is_chosen(settings: &Settings, name: &str) -> bool {
    settings.programs.is_empty() || settings.programs.iter().any(|chosen| chosen == name)
}

/// Runs the programs in turn, again and again. All have to print what the first prints.
fn alternate<const N: usize>(
    settings: &Settings,
    mut programs: [Command; N],
) -> Result<[Series; N], Error> {
    let mut all = [(); N].map(|()| Series::default());
    for _ in 0..settings.repetitions {
        // On a virtual machine, whichever runs first pays for memory that the host has taken back.
        measure(&mut programs[0])?;
        let first = measure(&mut programs[0])?;
        for (series, program) in all.iter_mut().zip(&mut programs).skip(1) {
            series.push(measure_expecting(program, &first.stdout)?);
        }
        all[0].push(first);
    }
    Ok(all)
}

/// The most resident bytes that a program ever has, however short its run.
///
/// The kernel starts a child's count from its parent's, so the parent is GNU time, which is small.
fn peak(trial: &Trial, program: &str) -> Result<f64, Error> {
    succeed(&mut trial.command("time", "", &["-f", "%M", "-o", "peak", program]))?;
    let path = trial.path("peak");
    let kibibytes = fs::read_to_string(&path)
        .and_then(|text| text.trim().parse::<f64>().map_err(io::Error::other));
    Ok(kibibytes.map_err(Error::at(path))? * 1024.0)
}

pub fn against_go(settings: &Settings) -> Result<Vec<Table>, Error> {
    // One trial for all, so that Go compiles its standard library once.
    let trial = Trial::new(settings)?;
    let go = format!("Go, {}", trial.go_version()?);
    let header = [
        "Program",
        "CPU time, sspur",
        &go,
        "Ratio",
        "Peak memory, sspur",
        "Go",
        "Ratio",
    ];
    let mut table = Table::new("Idioms against Go", &header);
    let (mut times, mut peaks) = (Vec::new(), Vec::new());
    for idiom in IDIOMS
        .iter()
        .filter(|idiom| is_chosen(settings, idiom.name))
    {
        write_file(&trial.path("main.ssp"), idiom.sspur)?;
        write_file(&trial.path("main.go"), idiom.go)?;
        succeed(&mut trial.sspur("", &["build", "main.ssp", "-o", "ours"]))?;
        succeed(&mut trial.go("", &["build", "-o", "twin", "main.go"]))?;
        let programs = ["twin", "ours"].map(|name| trial.command(trial.path(name), "", &[]));
        let [twin, ours] = alternate(settings, programs)?.map(|series| series.cpu_seconds());
        let (twin_peak, our_peak) = (peak(&trial, "./twin")?, peak(&trial, "./ours")?);
        let (slower, larger) = (
            ours / twin,
            our_peak.max(LEAST_PEAK) / twin_peak.max(LEAST_PEAK),
        );
        table.row(
            idiom.name,
            [
                time(ours),
                time(twin),
                format!("{slower:.2}"),
                memory(our_peak),
                memory(twin_peak),
                format!("{larger:.2}"),
            ],
        );
        times.push(slower);
        peaks.push(larger);
    }
    if times.is_empty() {
        return Ok(Vec::new());
    }
    table.summarise(&[None, None, Some(&times), None, None, Some(&peaks)]);
    Ok(vec![table])
}

pub fn tiers(settings: &Settings) -> Result<Vec<Table>, Error> {
    const TIERS: [&str; 3] = ["full", "fast", "mixed"];
    let header = [
        "Program",
        "CPU time under `full`",
        "`fast` over `full`",
        "`mixed` over `full`",
    ];
    let mut table = Table::new("Run time in each tier", &header);
    let size = settings.program_size.to_string();
    let sized = PROGRAMS
        .iter()
        .map(|twins| (twins.name, twins.sspur, Some(&*size)));
    let all = sized.chain(IDIOMS.iter().map(|idiom| (idiom.name, idiom.sspur, None)));
    let (mut all_fast, mut all_mixed) = (Vec::new(), Vec::new());
    for (name, source, argument) in all.filter(|(name, ..)| is_chosen(settings, name)) {
        let trial = Trial::of_source(settings, source)?;
        for tier in TIERS {
            succeed(&mut trial.sspur("", &["build", "main.ssp", "--tier", tier, "-o", tier]))?;
        }
        let programs = TIERS.map(|tier| trial.command(trial.path(tier), "", argument.as_slice()));
        let [full, fast, mixed] = alternate(settings, programs)?.map(|series| series.cpu_seconds());
        let (fast, mixed) = (fast / full, mixed / full);
        table.row(
            name,
            [time(full), format!("{fast:.2}"), format!("{mixed:.2}")],
        );
        all_fast.push(fast);
        all_mixed.push(mixed);
    }
    table.summarise(&[None, Some(&all_fast), Some(&all_mixed)]);
    Ok(vec![table])
}
