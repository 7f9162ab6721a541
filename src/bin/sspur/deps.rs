//! `sspur deps` and `sspur update`.

use crate::failure::{Failure, Outcome};
use crate::{diagnostics, flags, output};
use clap::{Args, Subcommand};
use sspur_gen::packages::deps::{self, Change, ExportChange, Release, TreeLine};
use sspur_gen::{Notice, Session, front};
use sspur_syntax::counted;

const USAGE: &str = "usage: sspur deps fetch | update [NAME...] [--force] | tree";

#[derive(Args)]
pub struct Deps {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Get the dependencies that are not in the cache, and pin those that are not pinned
    #[command(after_help = "Example:\n  sspur deps fetch && SSPUR_OFFLINE=1 sspur build")]
    Fetch,
    /// List the dependencies, depth first
    #[command(after_help = "Example:\n  sspur deps tree")]
    Tree,
    /// Move git and registry dependencies to what the manifest means today
    #[command(after_help = "Example:\n  sspur deps update charts")]
    Update(Update),
    #[command(external_subcommand)]
    Unknown(Vec<String>),
}

#[derive(Args)]
pub struct Update {
    /// The dependencies to move [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Move them even if the package then has errors
    #[arg(long)]
    force: bool,
}

pub fn session() -> Outcome<Session> {
    Ok(Session::open(flags::default_budget()?, true)?)
}

pub fn warn(notices: &[Notice]) {
    diagnostics::show(notices, false);
}

impl Deps {
    pub fn execute(self) -> Outcome {
        match self.action {
            None => Err(Failure::new(USAGE)),
            Some(Action::Unknown(words)) => Err(Failure::new(format!(
                "no such command '{}'; {USAGE}",
                words[0]
            ))),
            Some(Action::Fetch) => {
                let (count, fetched) = deps::fetch(&mut session()?, &mut warn)?;
                let fetched = if fetched.is_empty() {
                    String::new()
                } else {
                    format!("; fetched {}", fetched.join(", "))
                };
                output::print(format!(
                    "{count} dependencies verified against sspur.lock{fetched}\n"
                ))
            }
            Some(Action::Tree) => output::print(
                deps::tree(&mut session()?, &mut warn)?
                    .iter()
                    .map(tree_line)
                    .collect::<String>(),
            ),
            Some(Action::Update(update)) => update.execute(),
        }
    }
}

fn tree_line(line: &TreeLine) -> String {
    let (it, indent) = (&line.release, "  ".repeat(line.depth));
    let (name, version, hash, source) = (&it.name, &it.version, &it.hash, &it.source);
    let repeated = if line.repeated { " (*)" } else { "" };
    let key = line
        .key
        .as_ref()
        .map_or(String::new(), |key| format!(" (as {key})"));
    match line.depth {
        0 => format!("{name} {version}\n"),
        _ => format!("{indent}{name} {version} #{hash} {source}{key}{repeated}\n"),
    }
}

impl Update {
    pub fn execute(self) -> Outcome {
        let update = deps::update(&mut session()?, &self.names, front::errors, &mut warn)?;
        if update.changes.is_empty() {
            update.save()?;
            return output::print(format!(
                "up to date: {} dependencies\n",
                update.dependencies
            ));
        }
        let mut lines: Vec<String> = update.changes.iter().flat_map(change_lines).collect();
        if update.old_errors > 0 {
            let (root, errors) = (&update.root, counted(update.old_errors, "error"));
            output::complain(&format!(
                "note: {root} has {errors} with or without this update; see 'sspur check'\n"
            ));
        }
        let breaks = !update.errors.is_empty();
        if breaks {
            lines.push(format!("breaks {}:", update.root));
            lines.extend(
                update
                    .errors
                    .iter()
                    .map(|error| format!("  {}", diagnostics::first_line(error))),
            );
        }
        if breaks && !self.force {
            lines.push(
                "refused: sspur.pins is unchanged (fix the code first, or pass --force)\n".into(),
            );
            output::print(lines.join("\n"))?;
            return Err(Failure::silent(1));
        }
        update.save()?;
        lines.extend(breaks.then(|| "forced".into()));
        lines.push("updated sspur.pins\n".into());
        output::print(lines.join("\n"))
    }
}

fn change_lines(change: &Change) -> Vec<String> {
    let (name, old, new, exports) = (&change.name, &change.old, &change.new, &change.exports);
    if let (Some(old), Some(new), []) = (old, new, &exports[..]) {
        let commit = |it: &Release| format!("@{:.12}", it.commit.as_deref().unwrap_or("(none)"));
        let step = match old.version == new.version {
            true => format!("{} -> {}", commit(old), commit(new)),
            false => format!("-> {}", new.version),
        };
        return vec![format!("~ {name} {} {step} (no API change)", old.version)];
    }
    let side = |side: &Option<Release>| {
        side.as_ref().map_or("(none)".into(), |release| {
            format!("{} #{}", release.version, release.hash)
        })
    };
    let mut lines = vec![format!("{name} {} -> {}", side(old), side(new))];
    lines.extend(exports.iter().map(|change| match change {
        ExportChange::Added {
            name: export,
            signature,
        } => format!("  + {name}.{export}  {signature}"),
        ExportChange::Removed { name: export } => format!("  - {name}.{export}"),
        ExportChange::Changed {
            name: export,
            details,
        } => format!("  ~ {name}.{export}  {}", details.join("; ")),
    }));
    lines.extend((change.unchanged > 0).then(|| format!("  = {} unchanged", change.unchanged)));
    lines
}
