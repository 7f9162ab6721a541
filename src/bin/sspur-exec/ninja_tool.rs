//! Runs a `-t` tool on a Ninja file.

use crate::arguments::Arguments;
use clap::Parser;
use sspur_exec::NinjaPrinter;
use sspur_exec::ninja::BuildFile;
use sspur_exec::ninja::tools::{Tool, ToolFailure, ToolOptions};
use std::error::Error;
use std::io::{self, BufWriter, ErrorKind};
use std::process::ExitCode;

/// The exit code of `-t missingdeps` when it finds any, as in Ninja.
const MISSING_EDGES: u8 = 3;

/// Whether it is an error if there is no build file.
pub fn needs_file(arguments: &Arguments) -> bool {
    let tool = arguments.tool.first().map(String::as_str);
    !matches!(tool, Some("list" | "restat" | "urtle"))
}

pub fn run(arguments: &Arguments, file: BuildFile) -> Result<ExitCode, Box<dyn Error>> {
    let tool = Tool::parse_from(arguments.tool.iter().chain(&arguments.targets));
    let options = ToolOptions {
        dry_run: arguments.dry_run,
        verbose: arguments.verbose,
    };
    let printer = &mut NinjaPrinter::new(arguments.print_options(), true);
    match tool.run(file, options, printer, &mut BufWriter::new(io::stdout())) {
        Err(ToolFailure::Print(cause)) if cause.kind() == ErrorKind::BrokenPipe => {}
        Err(failure @ ToolFailure::MissingEdges(_)) => {
            eprintln!("{failure}");
            return Ok(ExitCode::from(MISSING_EDGES));
        }
        result => result?,
    }
    Ok(ExitCode::SUCCESS)
}
