//! The `sspur-exec` command.

mod arguments;
mod graph;

use arguments::Arguments;
use clap::Parser;
use sspur_exec::Printer;
use std::error::Error;
use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut printer = Printer::new(arguments.print_options());
    run(&arguments, &mut printer).unwrap_or_else(|error| {
        printer.error(&error.to_string());
        ExitCode::FAILURE
    })
}

fn run(arguments: &Arguments, printer: &mut Printer) -> Result<ExitCode, Box<dyn Error>> {
    if let Some(dir) = &arguments.dir {
        std::env::set_current_dir(dir)
            .map_err(|cause| format!("cannot enter {}: {cause}", dir.display()))?;
    }
    let file = &arguments.file;
    let bytes =
        std::fs::read(file).map_err(|cause| format!("cannot read {}: {cause}", file.display()))?;
    graph::run(arguments, &bytes, printer)
}
