//! `sspur order`.

use crate::failure::{Failure, Outcome};
use crate::output;
use sspur_order::List;
use sspur_syntax::counted;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Subcommand)]
pub enum Order {
    /// Run a command, and add the functions that it calls to a list in the order of their first call
    #[command(after_help = "Example:\n  sspur order record -o hot.order -- ./server --version")]
    Record {
        /// The list, which is made or added to
        #[arg(short, long, value_name = "LIST")]
        output: PathBuf,
        /// A program that is not stripped, and its arguments
        #[arg(required = true, last = true)]
        command: Vec<OsString>,
    },
    /// Say how much of a list still matches a program
    #[command(after_help = "Example:\n  sspur order check hot.order ./server")]
    Check {
        list: PathBuf,
        program: PathBuf,
        /// Also name the functions that match nothing
        #[arg(long)]
        missing: bool,
    },
}

impl Order {
    pub fn execute(self) -> Outcome {
        match self {
            Order::Record { output, command } => record(&output, &command),
            Order::Check {
                list,
                program,
                missing,
            } => check(&list, &program, missing),
        }
    }
}

fn record(path: &Path, command: &[OsString]) -> Outcome {
    let mut list = if path.exists() {
        List::read(path).map_err(Failure::new)?
    } else {
        List::default()
    };
    let recording =
        sspur_order::record(Command::new(&command[0]).args(&command[1..])).map_err(Failure::new)?;
    let added = recording
        .functions
        .into_iter()
        .filter(|function| list.add(function.clone()))
        .count();
    output::save(path, list.to_string().as_bytes())?;
    let (added, total) = (counted(added, "function"), list.functions().len());
    output::complain(&format!(
        "added {added} to {}, which now has {total}\n",
        path.display()
    ));
    if recording.status.success() {
        return Ok(());
    }
    Err(Failure::new(format!(
        "{} ended with {}",
        command[0].display(),
        recording.status
    )))
}

fn check(list: &Path, program: &Path, name_missing: bool) -> Outcome {
    let list = List::read(list).map_err(Failure::new)?;
    let missing = sspur_order::unmatched(&list, program).map_err(Failure::new)?;
    if name_missing {
        output::print(
            missing
                .iter()
                .map(|function| format!("missing  {}\n", function.name))
                .collect::<String>(),
        )?;
    }
    let total = list.functions().len();
    let matching = total - missing.len();
    let percent = (100 * matching).checked_div(total).unwrap_or(100);
    output::print(format!(
        "{matching} of {} match ({percent}%)\n",
        counted(total, "function")
    ))
}
