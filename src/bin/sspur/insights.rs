//! `sspur insights`, and `sspur profile`, by which a build with `--insights` runs its compiles.

use crate::failure::{Failure, Outcome};
use crate::flags::default_budget;
use crate::last_build;
use crate::output;
use sspur_exec::STATE_DIR;
use sspur_gen::Session;
use sspur_insights::{Thresholds, chrome, html, profile, text};
use sspur_syntax::counted;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Insights {
    /// A source file, or a folder that sspur-exec ran in [default: the current package or folder]
    #[arg(value_name = "FILE|DIR")]
    place: Option<PathBuf>,
    /// Print the report as one JSON object
    #[arg(long)]
    json: bool,
    /// Show N rows of each list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Write the timeline to FILE as Chrome trace JSON
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write the report to FILE as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// List only the functions that held the build up
    #[arg(long, help_heading = "Bottlenecks")]
    bottlenecks: bool,
    /// List them, and exit with 1 if there is one or if the build did not time its functions
    #[arg(long, help_heading = "Bottlenecks")]
    fail_on_bottleneck: bool,
    /// A bottleneck took at least this long
    #[arg(long, value_name = "SECONDS", value_parser = amount, default_value_t = Thresholds::DEFAULT.seconds, help_heading = "Bottlenecks")]
    min_seconds: f64,
    /// A bottleneck took more than this part of its compiler call
    #[arg(long, value_name = "PERCENT", value_parser = amount, default_value_t = Thresholds::DEFAULT.percent, help_heading = "Bottlenecks")]
    min_percent: f64,
    /// Star a bottleneck to which inlining added at least N instructions
    #[arg(long, value_name = "N", default_value_t = Thresholds::DEFAULT.inlined, help_heading = "Bottlenecks")]
    min_inlined: u64,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
        .ok_or("expected a number, 0 or more")
}

/// Where the `build.ninja` of `folder` has its builds recorded, if it sets `builddir`.
fn ninja_state(folder: &Path) -> Option<PathBuf> {
    // The file's includes start from its own folder.
    let here = std::env::current_dir().ok()?;
    std::env::set_current_dir(folder).ok()?;
    let state = sspur_exec::ninja::state_folder();
    std::env::set_current_dir(here).ok()?;
    Some(folder.join(state?)).filter(|state| state.is_dir())
}

impl Insights {
    pub fn execute(self) -> Outcome {
        let mut session = Session::open(default_budget()?, true)?;
        let (folder, state) = match last_build::folder(&mut session, self.place.as_deref()) {
            Ok(folder) => (folder.clone(), folder.join(STATE_DIR)),
            Err(absent) => {
                let folder = self.place.unwrap_or_else(|| ".".into());
                let state = ninja_state(&folder).ok_or(absent)?;
                (folder, state)
            }
        };
        let insights = sspur_insights::Insights::load(&folder, &state).map_err(Failure::new)?;
        let files: [(_, fn(&_) -> String); 2] =
            [(&self.trace, chrome::trace), (&self.html, html::report)];
        for (path, render) in files {
            if let Some(path) = path {
                session.refuse_input_for_report(path)?;
                output::save(path, render(&insights).as_bytes())?;
            }
        }
        let thresholds = Thresholds {
            seconds: self.min_seconds,
            percent: self.min_percent,
            inlined: self.min_inlined,
        };
        output::print(
            match (self.bottlenecks || self.fail_on_bottleneck, self.json) {
                (true, true) => insights.bottlenecks_to_json(thresholds) + "\n",
                (true, false) => text::bottlenecks(&insights, thresholds),
                (false, true) => insights.to_json() + "\n",
                (false, false) if self.trace.is_some() || self.html.is_some() => {
                    text::notes(&insights)
                }
                (false, false) => text::report(&insights, self.top),
            },
        )?;
        match insights.bottlenecks(thresholds).len() {
            _ if !self.fail_on_bottleneck => Ok(()),
            0 if insights.is_complete() => Ok(()),
            0 => Err(Failure::new("cannot tell whether there is a bottleneck")),
            found => Err(Failure::new(format!(
                "found {}",
                counted(found, "bottleneck")
            ))),
        }
    }
}

#[derive(clap::Args)]
pub struct Profile {
    /// The object that the command makes; its profile is written beside it
    object: PathBuf,
    /// A clang command
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

impl Profile {
    pub fn execute(self) -> Outcome {
        let (program, arguments) = (Path::new(&self.command[0]), &self.command[1..]);
        let (status, printed) =
            profile::compile(&self.object, program, arguments).map_err(Failure::new)?;
        output::complain(&printed);
        match status.code() {
            Some(0) => Ok(()),
            Some(code) => Err(Failure::silent(code as u8)),
            None => Err(Failure::new(format!(
                "{} ended with {status}",
                program.display()
            ))),
        }
    }
}
