//! The flags that only a Ninja file's build has.

use clap::{Args, ValueEnum};
use std::num::ParseIntError;

#[derive(Args)]
pub struct NinjaFlags {
    /// Observe compiles and links, and restore those that read the same as before [env: SSPUR_NINJA_CACHE=1]
    #[arg(long, overrides_with = "no_cache", help_heading = "Ninja files")]
    cache: bool,
    /// Share the jobs with commands through a jobserver in MAKEFLAGS
    #[arg(long, help_heading = "Ninja files")]
    pub jobserver: bool,
    /// Print only what commands print
    #[arg(long, help_heading = "Ninja files")]
    pub quiet: bool,
    /// Turn on a debugging mode
    #[arg(short = 'd', value_name = "MODE", help_heading = "Ninja files")]
    pub debugging: Vec<Debugging>,
    /// Adjust a warning
    #[arg(short = 'w', value_name = "FLAG", help_heading = "Ninja files")]
    warnings: Vec<Warning>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Debugging {
    /// Print the time of each phase of the build
    Stats,
    /// The same as --explain
    Explain,
    /// Keep depfiles after reading them
    Keepdepfile,
    /// Keep response files after a success
    Keeprsp,
    /// Does nothing, as in Ninja outside Windows
    Nostatcache,
    /// Print this list
    List,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Warning {
    /// A phony target that names itself as an input is an error
    #[value(name = "phonycycle=err")]
    PhonyCycleError,
    /// It gets a warning, which is the default
    #[value(name = "phonycycle=warn")]
    PhonyCycleAllowed,
    /// Ninja still accepts these, and they do nothing.
    #[value(name = "dupbuild=err", aliases = ["dupbuild=warn", "depfilemulti=err", "depfilemulti=warn"], hide = true)]
    Retired,
    /// Print this list
    List,
}

/// `-k`. Like 0, a negative number sets no limit.
pub fn parse_failures(text: &str) -> Result<usize, ParseIntError> {
    Ok(text.parse::<isize>()?.max(0).unsigned_abs())
}

fn describe<T: ValueEnum>(title: &str) -> String {
    let values = T::value_variants().iter().filter_map(T::to_possible_value);
    let lines = values.filter(|value| !value.is_hide_set()).map(|value| {
        let help = value.get_help().unwrap_or_default();
        format!("  {:<16} {help}\n", value.get_name())
    });
    format!("{title}:\n{}", lines.collect::<String>())
}

impl NinjaFlags {
    pub fn explains(&self) -> bool {
        self.debugging.contains(&Debugging::Explain)
    }

    /// Whether the flag or its variable asks for the cache.
    pub fn wants_cache(&self) -> Result<bool, String> {
        let value = std::env::var_os("SSPUR_NINJA_CACHE").unwrap_or_default();
        match value.to_str() {
            Some("1") => Ok(true),
            Some("" | "0") => Ok(self.cache),
            _ => Err(format!("SSPUR_NINJA_CACHE is {value:?}; set it to 1 or 0")),
        }
    }

    pub fn refuses_phony_cycles(&self) -> bool {
        let last = self
            .warnings
            .iter()
            .rfind(|&&flag| flag != Warning::Retired);
        last == Some(&Warning::PhonyCycleError)
    }

    /// What `-d list` or `-w list` asks for.
    pub fn list(&self) -> Option<String> {
        if self.debugging.contains(&Debugging::List) {
            return Some(describe::<Debugging>("debugging modes"));
        }
        let is_asked = self.warnings.contains(&Warning::List);
        is_asked.then(|| describe::<Warning>("warning flags"))
    }
}
