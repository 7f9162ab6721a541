//! The `sspur-exec` command.

mod arguments;
mod graph;
#[path = "../../manuals.rs"]
mod manuals;
mod ninja;
mod ninja_flags;
mod ninja_tool;

use arguments::{Arguments, Usage};
use clap::{CommandFactory, Parser};
use sspur_exec::Printer;
use sspur_exec::ninja::{BuildFile, VERSION};
use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(code) = sspur_exec::remote::act_as_worker(&mut io::stderr()) {
        return code;
    }
    let arguments = Arguments::parse();
    let mut printer = Printer::new(arguments.print_options());
    run(&arguments, &mut printer).unwrap_or_else(|error| {
        printer.error(&error.to_string());
        ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
    })
}

fn run(arguments: &Arguments, printer: &mut Printer) -> Result<ExitCode, Box<dyn Error>> {
    if arguments.version {
        writeln!(io::stdout(), "{VERSION}")?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(list) = arguments.ninja.list() {
        write!(io::stdout(), "{list}")?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(share) = &arguments.manuals {
        manuals::write(Arguments::command(), share)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(dir) = &arguments.dir {
        std::env::set_current_dir(dir)
            .map_err(|cause| format!("cannot enter {}: {cause}", dir.display()))?;
    }
    let path = &arguments.file;
    let text = &match sspur_graph::file::read(path) {
        Ok(text) => text,
        Err(_) if !ninja_tool::needs_file(arguments) => Vec::new(),
        Err(cause) => return Err(format!("cannot read {}: {cause}", path.display()).into()),
    };
    if is_graph(path, text) {
        graph::run(arguments, text, printer)
    } else if arguments.tool.is_empty() {
        ninja::run(arguments, BuildFile { path, text })
    } else {
        ninja_tool::run(arguments, BuildFile { path, text })
    }
}

/// A damaged graph must be reported as one, and an empty one not be built as an empty Ninja file.
fn is_graph(path: &Path, text: &[u8]) -> bool {
    let start = &text[..text.len().min(4096)];
    sspur_graph::file::is_graph(text)
        || match path.extension().and_then(|extension| extension.to_str()) {
            Some("ninja") => false,
            Some("json" | "graph") => true,
            _ => start.is_empty() || start.contains(&0),
        }
}
