//! `sspur test`.

use crate::failure::{Failure, Outcome};
use crate::flags::BuildFlags;
use crate::watch::Watch;
use crate::{junit, output};
use sspur_gen::suite::{self, Verdict};
use sspur_gen::{Error, Goal};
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
    watch: Watch,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Test {
    pub fn execute(self) -> Outcome {
        let goal = Goal::Test { all: self.all };
        self.watch.instead_of_build(&self.flags, goal.clone())?;
        let (ran, untested) = self.flags.with_session(|session| {
            let built = self.flags.build(session, goal)?;
            let settings = suite::Settings {
                filter: self.filter.clone(),
                keep_logs: self.show_logs,
                timeout: self.timeout,
                jobs: session.jobs(),
            };
            if let Some(report) = &self.junit {
                session.refuse_input(report)?;
            }
            let untested = built.product.untested_modules.clone();
            Ok((suite::run(built, &settings), untested))
        })?;
        if let Err(Error::TestsInterrupted(so_far)) = &ran {
            self.report(
                &so_far.verdicts,
                &format!(", {} not started", so_far.not_started),
            )?;
        }
        let verdicts = ran?;
        self.report(&verdicts, "")?;
        if !untested.is_empty() {
            let (count, names) = (counted(untested.len(), "module"), first_few(&untested));
            output::complain(&format!(
                "note: the tests of {count} were left out ({names}); add --all to run them\n"
            ));
        }
        match &self.filter {
            Some(text) if verdicts.is_empty() => {
                Err(Failure::new(format!("no test has '{text}' in its name")))
            }
            _ if verdicts.iter().any(|it| it.failure.is_some()) => Err(Failure::silent(1)),
            _ => Ok(()),
        }
    }

    /// Prints the verdicts and their totals, followed by `remark`, and writes the JUnit file.
    fn report(&self, verdicts: &[Verdict], remark: &str) -> Outcome {
        let failed = verdicts.iter().filter(|it| it.failure.is_some()).count();
        let passed = verdicts.len() - failed;
        let lines: String = verdicts.iter().map(|verdict| self.lines(verdict)).collect();
        output::print(format!("{lines}{passed} passed, {failed} failed{remark}\n"))?;
        match &self.junit {
            Some(path) => output::save(path, &junit::report(verdicts)),
            None => Ok(()),
        }
    }

    fn lines(
        &self,
        Verdict {
            test,
            failure,
            logs,
        }: &Verdict,
    ) -> String {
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
