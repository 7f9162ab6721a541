//! `sspur doc`.

mod builtins;
mod definitions;

use crate::failure::{Failure, Outcome};
use crate::{flags, output};
use definitions::Sources;
use sspur_gen::{Session, packages};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Doc {
    /// Such as `map`, `Str.split`, `List`, `json`, a definition, a dependency or `DEPENDENCY.NAME`
    /// [default: list the package]
    name: Option<String>,
    /// The source file [default: that of the package around the current folder]
    file: Option<PathBuf>,
}

/// One signature, and what is said below it.
fn entry(signature: &str, text: &str) -> String {
    let indent = |line: &str| format!("    {line}").trim_end().to_owned() + "\n";
    format!(
        "{signature}\n{}",
        String::from_iter(text.lines().map(indent))
    )
}

/// A heading and a list of names, in lines that fit a terminal.
fn name_list<'n>(heading: &str, names: impl IntoIterator<Item = &'n str>) -> String {
    const WIDTH: usize = 76;
    let mut lines: Vec<String> = Vec::new();
    for name in names {
        match lines.last_mut() {
            Some(line) if line.len() + name.len() < WIDTH => line.extend([" ", name]),
            _ => lines.push(name.into()),
        }
    }
    entry(heading, &lines.join("\n"))
}

fn is_in_a_package() -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    here.ancestors().any(|it| it.join("sspur.toml").exists())
}

impl Doc {
    /// Other commands take the file first, so the two may come in either order.
    fn name_and_file(&self) -> (Option<&str>, Option<&Path>) {
        let (name, file) = (self.name.as_deref(), self.file.as_deref());
        match name.filter(|name| name.ends_with(".ssp")) {
            Some(path) => (file.and_then(Path::to_str), Some(Path::new(path))),
            None => (name, file),
        }
    }

    pub fn execute(self) -> Outcome {
        let (name, file) = self.name_and_file();
        let name = name.map(|name| name.trim_start_matches('.').trim_end_matches("()"));
        let mut session = Session::open(flags::default_budget()?, true)?;
        let built_in = name.map(builtins::entries).unwrap_or_default();
        let loaded =
            (file.is_some() || is_in_a_package()).then(|| packages::load(&mut session, file));
        let packages = match loaded.transpose() {
            Ok(packages) => packages,
            // A broken package is no reason to withhold the library's manual.
            Err(error) if file.is_none() && !built_in.is_empty() => {
                output::complain(&format!("note: the package was not searched: {error}\n"));
                None
            }
            Err(error) => return Err(error.into()),
        };
        let look_up = || {
            let sources = Sources::new(packages.as_ref());
            let Some(name) = name else {
                return Ok([sources.overview()?, builtins::overview()].concat());
            };
            let found = [sources.entries(name), built_in].concat();
            match found.is_empty() {
                true => Err(not_found(name, &sources)),
                false => Ok(found),
            }
        };
        // Deeply nested source needs the large stacks of these threads.
        output::print(session.threads()?.install(look_up)?.join("\n"))
    }
}

fn not_found(name: &str, sources: &Sources) -> Failure {
    if let Some(package) = sources.keeping_private(name) {
        return Failure::new(format!("'{name}' is private to {package}"));
    }
    // Only the last part is compared, among the names that have the same parts before it.
    let (qualifier, last) = name.split_at(name.rfind('.').map_or(0, |dot| dot + 1));
    let known = [sources.full_names(), builtins::full_names()].concat();
    let siblings = known.iter().filter_map(|full| {
        let (before, last) = full.split_at(full.rfind('.').map_or(0, |dot| dot + 1));
        format!(".{before}")
            .ends_with(&format!(".{qualifier}"))
            .then_some(last)
    });
    let advice = match sspur_check::closest(last, siblings) {
        Some(meant) => format!("did you mean '{qualifier}{meant}'?"),
        None => "'sspur doc' lists what there is".to_owned(),
    };
    Failure::new(format!("nothing is named '{name}'; {advice}"))
}
