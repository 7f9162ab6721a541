//! `sspur test`.

use crate::failure::{Failure, Outcome};
use crate::flags::BuildFlags;
use crate::watch::Watch;
use crate::{junit, output};
use sspur_gen::Goal;
use sspur_gen::suite::{self, Verdict};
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
        self.watch.instead(&self.flags.source)?;
        let verdicts = self.flags.with_session(|session| {
            let built = self.flags.build(session, Goal::Test { all: self.all })?;
            let settings = suite::Settings {
                filter: self.filter.clone(),
                keep_logs: self.show_logs,
                timeout: self.timeout,
                jobs: session.jobs(),
            };
            if let Some(report) = &self.junit {
                session.refuse_input(report)?;
            }
            Ok(suite::run(built, &settings)?)
        })?;
        let failed = verdicts
            .iter()
            .filter(|verdict| verdict.failure.is_some())
            .count();
        let lines: String = verdicts.iter().map(|verdict| self.lines(verdict)).collect();
        output::print(format!(
            "{lines}{} passed, {failed} failed\n",
            verdicts.len() - failed
        ))?;
        if let Some(path) = &self.junit {
            output::save(path, &junit::report(&verdicts))?;
        }
        if failed > 0 {
            Err(Failure::silent(1))
        } else {
            Ok(())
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
