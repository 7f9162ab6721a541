//! Runs a `-t` tool on a Ninja file.

use crate::arguments::Arguments;
use clap::Parser;
use sspur_exec::NinjaPrinter;
use sspur_exec::ninja::BuildFile;
use sspur_exec::ninja::tools::{Tool, ToolFailure, ToolOptions};
use std::error::Error;
use std::io::{self, BufWriter, ErrorKind};
use std::process::ExitCode;

pub fn run(arguments: &Arguments, file: BuildFile) -> Result<ExitCode, Box<dyn Error>> {
    let tool = Tool::parse_from(arguments.tool.iter().chain(&arguments.targets));
    let options = ToolOptions {
        dry_run: arguments.dry_run,
        verbose: arguments.verbose,
    };
    let printer = &mut NinjaPrinter::new(arguments.print_options(), true);
    match tool.run(file, options, printer, &mut BufWriter::new(io::stdout())) {
        Err(ToolFailure::Print(cause)) if cause.kind() == ErrorKind::BrokenPipe => {}
        result => result?,
    }
    Ok(ExitCode::SUCCESS)
}
