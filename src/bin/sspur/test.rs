//! `sspur test`.

use crate::failure::{Failure, Outcome};
use crate::flags::BuildFlags;
use crate::warnings::Warnings;
use crate::watch::Watch;
use crate::{junit, output};
use sspur_gen::Goal;
use sspur_gen::run::tests::{self, TestResult};
use sspur_gen::session::TestCase;
use sspur_syntax::counted;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Test {
    /// Also run the tests of every module, and say where each failed one is
    #[arg(long)]
    all: bool,
    /// Also list the tests that pass
    #[arg(long)]
    full: bool,
    /// Run only the tests whose name or module holds TEXT
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Print the names of the tests, one a line, and run none
    #[arg(long, conflicts_with = "junit")]
    list: bool,
    /// Show what each test logs
    #[arg(long)]
    show_logs: bool,
    /// Fail a test that takes longer than this: 30, 1.5s, 200ms or 2m
    #[arg(long, value_name = "SECONDS", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    /// Also write the report to FILE as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    warnings: Warnings,
    #[command(flatten)]
    watch: Watch,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Test {
    pub fn execute(self) -> Outcome {
        let goal = Goal::Test { all: self.all };
        self.watch.instead_of_build(&self.flags, goal.clone())?;
        self.warnings
            .before_building(&self.flags.source, self.all)?;
        if self.list {
            return self.print_list(goal);
        }
        let (ran, untested) = self.flags.with_session(|session| {
            let built = self.flags.build(session, goal)?;
            let settings = tests::Settings {
                keep_logs: self.show_logs,
                timeout: self.timeout,
                jobs: session.jobs(),
            };
            if let Some(report) = &self.junit {
                session.refuse_input_for_report(report)?;
            }
            let untested = built.product.untested_modules.clone();
            let ran = tests::run(built, &settings, &|test| self.chooses(test))?;
            Ok((ran, untested))
        })?;
        self.report(&ran)?;
        let results = ran.complete()?;
        if !untested.is_empty() {
            let (count, names) = (counted(untested.len(), "module"), first_few(&untested));
            output::complain(&format!(
                "note: the tests of {count} were left out ({names}); add --all to run them\n"
            ));
        }
        self.require_a_match(results.len())?;
        match results.iter().any(|it| it.failure.is_some()) {
            true => Err(Failure::silent(1)),
            false => Ok(()),
        }
    }

    fn chooses(&self, test: &TestCase) -> bool {
        test.label()
            .contains(self.filter.as_deref().unwrap_or_default())
    }

    fn require_a_match(&self, chosen: usize) -> Outcome {
        match &self.filter {
            Some(text) if chosen == 0 => {
                Err(Failure::new(format!("no test has '{text}' in its name")))
            }
            _ => Ok(()),
        }
    }

    fn print_list(&self, goal: Goal) -> Outcome {
        let (request, notify) = (self.flags.request(goal)?, &mut self.flags.source.notify());
        let mut listed = self
            .flags
            .with_session(|session| Ok(tests::list(session, &request, notify)?))?;
        listed.retain(|test| self.chooses(test));
        output::print(String::from_iter(
            listed.iter().map(|test| test.label() + "\n"),
        ))?;
        self.require_a_match(listed.len())
    }

    /// Prints the results and their totals, and writes the JUnit file.
    fn report(&self, ran: &tests::Report) -> Outcome {
        let results = &ran.results;
        let remark = ran.signal.map_or(String::new(), |_| {
            format!(", {} not started", ran.not_started)
        });
        let failed = results.iter().filter(|it| it.failure.is_some()).count();
        let passed = results.len() - failed;
        let lines: String = results.iter().map(|result| self.lines(result)).collect();
        output::print(format!("{lines}{passed} passed, {failed} failed{remark}\n"))?;
        match &self.junit {
            Some(path) => output::save(path, &junit::report(results)),
            None => Ok(()),
        }
    }

    fn lines(&self, result: &TestResult) -> String {
        let (test, failure, logs) = (&result.test, &result.failure, &result.logs);
        let name = test.label();
        let heading = match failure {
            Some(reason) if self.all => format!(
                "FAIL  {name}: {reason}\n      at {}:{}\n",
                test.path, test.line
            ),
            Some(reason) => format!("FAIL  {name}: {reason}\n"),
            None if self.full || !logs.is_empty() => format!("pass  {name}\n"),
            None => String::new(),
        };
        logs.iter()
            .flat_map(|entry| entry.split('\n'))
            .fold(heading, |text, line| text + "      | " + line + "\n")
    }
}

fn first_few(names: &[impl AsRef<str>]) -> String {
    let mut shown: Vec<_> = names.iter().take(3).map(AsRef::as_ref).collect();
    shown.extend((names.len() > shown.len()).then_some("..."));
    shown.join(", ")
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0)];
    let (number, scale) = units
        .iter()
        .find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, *scale)))
        .unwrap_or((text, 1.0));
    let timeout = number
        .parse::<f64>()
        .ok()
        .and_then(|number| Duration::try_from_secs_f64(number * scale).ok());
    timeout
        .filter(|timeout| !timeout.is_zero())
        .ok_or("write a time above 0, such as 30, 1.5s, 200ms or 2m")
}
