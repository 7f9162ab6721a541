//! The `sspur` command: arguments and printing. The work is in `sspur_gen`.

mod build;
mod cache;
mod check;
mod cli;
mod debug;
mod deps;
mod diagnostics;
mod doc;
mod doctor;
mod export;
mod failure;
mod flags;
mod fmt;
mod generate;
mod graph;
mod insights;
mod junit;
mod last_build;
mod lsp;
#[path = "../../manuals.rs"]
mod manuals;
mod new;
mod order;
mod output;
mod registry;
mod run;
mod scale_test;
mod test;
mod verify;
mod warnings;
mod watch;
mod why;

use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(code) = sspur_exec::remote::act_as_worker(&mut std::io::stderr()) {
        return code;
    }
    match cli::parse(std::env::args_os().collect()).and_then(cli::Command::execute) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
