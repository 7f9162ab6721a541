//! Builds a Ninja file.

use crate::arguments::{Arguments, Debugging};
use sspur_exec::ninja::{self, BuildFile, Options};
use sspur_exec::{NinjaPrinter, Outcome, Store};
use std::error::Error;
use std::process::ExitCode;

pub fn run(arguments: &Arguments, file: BuildFile) -> Result<ExitCode, Box<dyn Error>> {
    arguments.check_stats(|path| file.find_file(path))?;
    let mut printer = NinjaPrinter::new(arguments.print_options(), arguments.quiet);
    if let Some(dir) = arguments.dir.as_ref().filter(|_| !arguments.quiet) {
        // Editors follow this line to find the files that diagnostics name.
        printer.say(&format!("ninja: Entering directory `{}'", dir.display()));
    }
    let store = match Store::from_env() {
        Err(error) if arguments.cache => return Err(error.into()),
        store => store.ok(),
    };
    let options = Options {
        budget: arguments.budget(),
        failures_allowed: arguments.failures_allowed,
        dry_run: arguments.dry_run,
        keep_depfiles: arguments.debugging.contains(&Debugging::Keepdepfile),
        keep_rspfiles: arguments.debugging.contains(&Debugging::Keeprsp),
        store: store.as_ref().filter(|_| arguments.cache),
        peaks: store.as_ref(),
        count_clean_steps: arguments.stats.is_some(),
    };
    let targets: Vec<_> = arguments.targets.iter().map(String::as_bytes).collect();
    let report = ninja::build(file, &targets, &options, &mut printer)?;
    match report.outcome {
        Outcome::Success => {}
        Outcome::Failed => printer.say("ninja: build stopped: subcommand failed."),
        Outcome::Interrupted(_) => printer.say("ninja: build stopped: interrupted by user."),
    }
    arguments.write_stats(&report, |path| file.find_file(path))?;
    Ok(report.outcome.exit_code().into())
}
