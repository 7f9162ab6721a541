//! `sspur scale-test`.

use crate::failure::{Failure, Outcome};
use crate::output;
use sspur_scale::{Error, Phase, Test};
use sspur_syntax::counted;
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ScaleTest {
    /// A minijinja template of SSPUR source, with the size in the variable N
    template: PathBuf,
    /// The first size
    #[arg(long, value_name = "B", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    begin: u32,
    /// The last size
    #[arg(long, value_name = "E", default_value_t = 100)]
    end: u32,
    /// The distance between sizes
    #[arg(long, value_name = "S", default_value = "10")]
    step: NonZeroUsize,
    /// Only counters with TEXT in their name
    #[arg(long, value_name = "TEXT")]
    select: Option<String>,
    /// Also print each counter's values
    #[arg(long)]
    values: bool,
    /// Fail if a counter grows faster than N to this power
    #[arg(long, value_name = "POWER", default_value_t = 1.2, value_parser = power)]
    threshold: f64,
    /// Render modules m1 to mN, one for each value, and sum their counters
    #[arg(long)]
    sum_multi: bool,
    /// Stop after parsing
    #[arg(long, conflicts_with = "check")]
    parse: bool,
    /// Stop after checking
    #[arg(long)]
    check: bool,
    /// Start gdb on the compiler at the first size
    #[arg(long)]
    debug: bool,
}

fn power(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|power| *power >= 0.0)
        .ok_or("a power is a number, 0 or more")
}

fn failure(error: Error) -> Failure {
    match error {
        Error::Read(..) => Failure::usage(error),
        _ => Failure::new(error),
    }
}

impl ScaleTest {
    pub fn execute(self) -> Outcome {
        let test = Test {
            sspur: std::env::current_exe().map_err(|error| failure(error.into()))?,
            template: self.template,
            modules: self.sum_multi,
            phase: match (self.parse, self.check) {
                (true, _) => Phase::Parse,
                (_, true) => Phase::Check,
                _ => Phase::Build,
            },
        };
        if self.debug {
            let succeeded = test.debug(self.begin).map_err(failure)?.success();
            return if succeeded {
                Ok(())
            } else {
                Err(Failure::silent(1))
            };
        }
        let sizes = (self.begin..=self.end).step_by(self.step.get());
        if sizes.clone().nth(2).is_none() {
            return Err(Failure::usage(
                "--begin, --end and --step must give at least three sizes to fit",
            ));
        }
        let select = self.select.unwrap_or_default();
        let counters = test.run(sizes, &select).map_err(failure)?;
        if counters.is_empty() {
            return Err(Failure::usage(format!(
                "no counter with '{select}' in its name counted anything"
            )));
        }
        for counter in &counters {
            let values: Vec<_> = counter.values.iter().map(f64::to_string).collect();
            let values = if self.values {
                format!("           = [{}]\n", values.join(", "))
            } else {
                String::new()
            };
            output::print(format!("{} : {}\n{values}", counter.growth, counter.name))?;
        }
        let steep: Vec<_> = counters
            .iter()
            .filter(|counter| counter.growth.exceeds(self.threshold))
            .map(|counter| &*counter.name)
            .collect();
        if steep.is_empty() {
            return Ok(());
        }
        Err(Failure::new(format!(
            "{} grew faster than O(n^{}): {}",
            counted(steep.len(), "counter"),
            self.threshold,
            steep.join(", ")
        )))
    }
}
