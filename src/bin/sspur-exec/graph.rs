//! Builds a graph file, or runs a `-t` tool on it.

use crate::arguments::{Arguments, Usage};
use sspur_exec::{
    Audit, Executor, Observe, Options, Outcome, Printer, Report, STATE_DIR, Status, Store,
    take_shortcut,
};
use sspur_graph::{Digest, Graph, Index, Text, dump, file};
use std::error::Error;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TOOLS: &str = "\
audit       build, and list what each node used without declaring it, or declared in vain
clean       remove the graph's outputs
commands    print every command, in an order in which they can run
graph       print the graph for Graphviz
targets     print every output and the node that makes it
why [NAME]  say why the last build ran what it ran
";

pub fn run(arguments: &Arguments, bytes: &[u8], printer: &mut Printer) -> Result<ExitCode> {
    let is_audit = arguments.tool == ["audit"];
    if let [tool, words @ ..] = &arguments.tool[..]
        && !is_audit
    {
        return run_tool(tool, words, &load(arguments, bytes)?, printer);
    }
    let remote = arguments
        .remote
        .config()
        .map_err(|error| Usage(error.to_string()))?;
    let store = Store::from_env()?;
    let request = Digest::of_parts(
        arguments
            .targets
            .iter()
            .map(String::as_bytes)
            .chain([bytes, &[arguments.no_observe.into()]]),
    );
    if !arguments.no_cache
        && !is_audit
        && !arguments.dry_run
        && arguments.stats.is_none()
        && remote.as_ref().is_none_or(|remote| !remote.upload)
        && let Some(nodes) = take_shortcut(Path::new("."), request, printer)
    {
        printer.say(&format!("sspur-exec: {nodes} up to date"));
        return Ok(ExitCode::SUCCESS);
    }
    let options = Options {
        budget: arguments.budget(),
        failures_allowed: arguments.failures_allowed,
        no_cache: arguments.no_cache,
        no_batch: arguments.no_batch,
        observe: match arguments.no_observe {
            true => Observe::None,
            false if is_audit => Observe::All,
            false => Observe::Unvouched,
        },
        dry_run: arguments.dry_run,
        request: Some(request),
        remote: remote.filter(|remote| !is_audit || !remote.has_cluster()),
    };
    // Reading the graph and reading the folder's state take about equally long.
    let (index, executor) = std::thread::scope(|scope| {
        let executor = scope.spawn(|| Executor::open(Path::new("."), &store, options, printer));
        (load(arguments, bytes), executor.join())
    });
    let (index, mut executor) = (
        index?,
        executor.unwrap_or_else(|cause| std::panic::resume_unwind(cause))?,
    );
    let find_file = |path: &Path| sspur_exec::find_file(&index, path);
    arguments.check_stats(find_file)?;
    let targets: Vec<_> = arguments.targets.iter().map(Text::new).collect();
    let report = executor.run_indexed(&index, &targets, &(), printer)?;
    printer.say(&summary(&report));
    arguments.write_stats(&report, find_file)?;
    let mut code = report.outcome.exit_code();
    if is_audit && !matches!(report.outcome, Outcome::Interrupted(_)) {
        let audits = executor.audit(&index, &report)?;
        print(&String::from_iter(audits.iter().map(Audit::to_string)))?;
        code = code.max(audits.iter().any(Audit::is_faulty).into());
    }
    // The process is about to end, which frees these faster.
    std::mem::forget((index, report));
    Ok(code.into())
}

fn load(arguments: &Arguments, bytes: &[u8]) -> Result<Index<'static>> {
    let in_file = |cause: &dyn Display| format!("{}: {cause}", arguments.file.display());
    let graph: &Graph = Box::leak(Box::new(
        file::parse(bytes).map_err(|cause| in_file(&cause))?,
    ));
    Ok(Index::new(graph).map_err(|cause| in_file(&cause))?)
}

fn summary(report: &Report) -> String {
    let parts = [
        (Status::Failed, "failed"),
        (Status::Ran, "ran"),
        (Status::WouldRun, "would run"),
        (Status::Cached, "from the store"),
        (Status::Remote, "remote"),
        (Status::UpToDate, "up to date"),
        (Status::Skipped, "not built"),
    ];
    let counts = parts.map(|(status, label)| (report.count(status), label));
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, label)| format!("{count} {label}"))
        .collect();
    match report.outcome {
        Outcome::Interrupted(_) => format!("sspur-exec: interrupted: {}", counts.join(", ")),
        _ if counts.is_empty() => "sspur-exec: the graph is empty".into(),
        _ => format!("sspur-exec: {}", counts.join(", ")),
    }
}

fn run_tool(
    tool: &str,
    words: &[String],
    index: &Index,
    printer: &mut Printer,
) -> Result<ExitCode> {
    let outputs = index.node_ids().flat_map(|id| {
        index
            .outputs(id)
            .iter()
            .map(move |&file| (index.path(file), id))
    });
    let text = match (tool, words) {
        ("list", []) => TOOLS.into(),
        ("commands", []) => index
            .order()
            .iter()
            .map(|&id| index.node(id).command_line() + "\n")
            .collect(),
        ("graph", []) => dump::dot(index, &[]),
        ("targets", []) => outputs
            .map(|(path, id)| format!("{path}: {}\n", index.node(id).name))
            .collect(),
        ("why", [] | [_]) => {
            sspur_exec::why::last_build(STATE_DIR.as_ref(), words.first().map(String::as_str))?
        }
        ("clean", []) => {
            let store = Store::from_env()?;
            let removed = Executor::open(Path::new("."), &store, Options::default(), printer)?
                .clean(index)?;
            format!("removed {removed} files\n")
        }
        _ => {
            let problem = format!("`-t {tool}` is unknown or takes other arguments");
            return Err(Usage(format!("{problem}; the tools for a graph are:\n{TOOLS}")).into());
        }
    };
    print(&text).map(|()| ExitCode::SUCCESS)
}

fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
