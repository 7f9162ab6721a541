//! Builds a Ninja file.

use crate::arguments::{Arguments, Usage};
use crate::ninja_flags::Debugging;
use sspur_exec::ninja::{self, BuildFile, Options, Phase};
use sspur_exec::{NinjaPrinter, Reason, Report, Status, Store, remote};
use std::error::Error;
use std::process::ExitCode;

pub fn run(arguments: &Arguments, file: BuildFile) -> Result<ExitCode, Box<dyn Error>> {
    let flags = &arguments.ninja;
    let caches = flags.wants_cache().map_err(Usage)? && !arguments.no_cache;
    let remote = team_cache(arguments, caches)?;
    arguments.check_stats(|path| file.find_file(path))?;
    let mut printer = NinjaPrinter::new(arguments.print_options(), flags.quiet);
    if let Some(dir) = arguments.dir.as_ref().filter(|_| !flags.quiet) {
        // Editors follow this line to find the files that diagnostics name.
        printer.say(&format!("ninja: Entering directory `{}'", dir.display()));
    }
    let store = match Store::from_env() {
        Err(error) if caches => return Err(error.into()),
        store => store.ok(),
    };
    let options = Options {
        budget: arguments.budget(),
        failures_allowed: arguments.failures_allowed,
        dry_run: arguments.dry_run,
        run_all: arguments.no_cache,
        serve_jobs: flags.jobserver || arguments.jobserver_fifo,
        refuse_phony_cycles: flags.refuses_phony_cycles(),
        keep_depfiles: flags.debugging.contains(&Debugging::Keepdepfile),
        keep_rspfiles: flags.debugging.contains(&Debugging::Keeprsp),
        store: store.as_ref().filter(|_| caches),
        remote: remote.as_ref(),
        peaks: store.as_ref(),
        count_clean_steps: arguments.stats.is_some() || flags.debugging.contains(&Debugging::Stats),
    };
    let targets: Vec<_> = arguments.targets.iter().map(String::as_bytes).collect();
    let summary = ninja::build(file, &targets, &options, &mut printer)?;
    if !flags.quiet {
        cache_totals(&summary.report).inspect(|line| printer.say(line));
    }
    let code = printer.conclude(
        summary.report.outcome.exit_code(),
        arguments.failures_allowed,
    );
    if flags.debugging.contains(&Debugging::Stats) {
        printer.say(&phase_table(&summary.phases));
    }
    arguments.write_stats(&summary.report, |path| file.find_file(path))?;
    Ok(code.into())
}

/// Without the cache, the variables are left to graphs, and a flag is a mistake.
fn team_cache(arguments: &Arguments, caches: bool) -> Result<Option<remote::Config>, Usage> {
    let flags = &arguments.remote;
    let problem = if flags.name_cluster() {
        "--remote-exec is for graphs; a Ninja file is built on this machine"
    } else if caches {
        return flags.config().map_err(|error| Usage(error.to_string()));
    } else if flags.are_given() && !arguments.no_cache {
        "with a Ninja file, the --remote flags need --cache or SSPUR_NINJA_CACHE=1"
    } else {
        return Ok(None);
    };
    Err(Usage(problem.into()))
}

/// `None` if the cache dealt with no step.
fn cache_totals(report: &Report) -> Option<String> {
    let [mut hits, mut misses, mut declined] = [0; 3];
    for reason in report.nodes.iter().flat_map(|node| &node.reasons) {
        match reason {
            Reason::CacheHit => hits += 1,
            Reason::CacheMiss(_) => misses += 1,
            Reason::CacheDeclined(_) => declined += 1,
            _ => {}
        }
    }
    let from_team = match report.count(Status::Remote) {
        0 => String::new(),
        count => format!(" ({count} from the team cache)"),
    };
    let hit = if hits == 1 { "hit" } else { "hits" };
    let miss = if misses == 1 { "miss" } else { "misses" };
    (hits + misses + declined > 0).then(|| {
        format!("ninja: cache: {hits} {hit}{from_team}, {misses} {miss}, {declined} declined.")
    })
}

/// `-d stats`, in Ninja's columns.
fn phase_table(phases: &[Phase]) -> String {
    let mut table = format!("{:<16}\tcount \tavg (us) \ttotal (ms)\n", "metric");
    for &Phase { name, count, time } in phases.iter().filter(|phase| phase.count > 0) {
        let micros = time.as_micros() as f64;
        let (mean, total) = (micros / count as f64, micros / 1e3);
        table += &format!("{name:<16}\t{count:<6}\t{mean:<8.1}\t{total:.1}\n");
    }
    table
}
