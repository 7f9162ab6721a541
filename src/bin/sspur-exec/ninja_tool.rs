//! The command lines of the `-t` tools for Ninja files.

use crate::arguments::Arguments;
use clap::{CommandFactory, Parser, Subcommand};
use sspur_exec::NinjaPrinter;
use sspur_exec::ninja::BuildFile;
use sspur_exec::ninja::tools::{Tool, ToolFailure, ToolOptions};
use std::error::Error;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

#[derive(Parser)]
#[command(
    name = "sspur-exec -t",
    no_binary_name = true,
    disable_help_subcommand = true
)]
#[command(subcommand_value_name = "TOOL", subcommand_help_heading = "Tools")]
enum ToolLine {
    /// Remove built files: all of them, or those that the targets need
    Clean {
        /// Also remove what generators wrote
        #[arg(short)]
        generated: bool,
        /// Take the names as rules
        #[arg(short, requires = "names")]
        rules: bool,
        names: Vec<String>,
    },
    /// Remove built files that the build file no longer mentions
    Cleandead,
    /// Print the commands that build the targets from nothing
    Commands {
        /// Only each target's own command
        #[arg(short)]
        single: bool,
        targets: Vec<String>,
    },
    /// Print a JSON compilation database of the rules' steps
    Compdb {
        /// Write response files' contents in place
        #[arg(short = 'x')]
        expand: bool,
        rules: Vec<String>,
    },
    /// Print a JSON compilation database of the steps that the targets need
    CompdbTargets {
        /// Write response files' contents in place
        #[arg(short = 'x')]
        expand: bool,
        #[arg(required = true)]
        targets: Vec<String>,
    },
    /// Print the inputs that depfiles added
    Deps { targets: Vec<String> },
    /// Print the graph for Graphviz
    Graph { targets: Vec<String> },
    /// Print every input that the targets need
    Inputs { targets: Vec<String> },
    /// Print this list
    List,
    /// Name the generated files that steps read without depending on them
    Missingdeps { targets: Vec<String> },
    /// Print each path's inputs, and the outputs made from it
    Query {
        #[arg(required = true)]
        paths: Vec<String>,
    },
    /// Rewrite the log without what is outdated
    Recompact,
    /// Accept the outputs of a generator that was run by hand
    Restat { outputs: Vec<String> },
    /// Print the rules' names
    Rules {
        /// With their descriptions
        #[arg(short)]
        descriptions: bool,
    },
    /// Print targets by depth or by rule
    Targets {
        #[command(subcommand)]
        mode: Option<TargetsMode>,
    },
}

#[derive(Subcommand)]
enum TargetsMode {
    /// Every output
    All,
    /// The tree under the final outputs; 0 is no limit
    Depth {
        #[arg(default_value_t = 1)]
        depth: usize,
    },
    /// The outputs of a rule, or with none the source files
    Rule { name: Option<String> },
}

impl ToolLine {
    fn tool(self) -> Option<Tool> {
        let bytes = |words: Vec<String>| words.into_iter().map(String::into_bytes).collect();
        Some(match self {
            Self::Clean {
                generated, names, ..
            } if names.is_empty() => Tool::CleanAll { generated },
            Self::Clean {
                rules: true, names, ..
            } => Tool::CleanRules(bytes(names)),
            Self::Clean { names, .. } => Tool::CleanTargets(bytes(names)),
            Self::Cleandead => Tool::CleanDead,
            Self::Commands { single, targets } => Tool::Commands {
                targets: bytes(targets),
                last_only: single,
            },
            Self::Compdb { expand, rules } => Tool::Compdb {
                rules: bytes(rules),
                expand,
            },
            Self::CompdbTargets { expand, targets } => Tool::CompdbTargets {
                targets: bytes(targets),
                expand,
            },
            Self::Deps { targets } => Tool::Deps(bytes(targets)),
            Self::Graph { targets } => Tool::Graph(bytes(targets)),
            Self::Inputs { targets } => Tool::Inputs(bytes(targets)),
            Self::List => return None,
            Self::Missingdeps { targets } => Tool::MissingDeps(bytes(targets)),
            Self::Query { paths } => Tool::Query(bytes(paths)),
            Self::Recompact => Tool::Recompact,
            Self::Restat { outputs } => Tool::Restat(bytes(outputs)),
            Self::Rules { descriptions } => Tool::Rules { descriptions },
            Self::Targets { mode } => match mode {
                None => Tool::TargetTree { depth: 1 },
                Some(TargetsMode::All) => Tool::AllTargets,
                Some(TargetsMode::Depth { depth }) => Tool::TargetTree { depth },
                Some(TargetsMode::Rule { name: None }) => Tool::Sources,
                Some(TargetsMode::Rule { name: Some(name) }) => Tool::TargetsOfRule(name.into()),
            },
        })
    }
}

fn list() -> io::Result<()> {
    let command = ToolLine::command();
    command.get_subcommands().try_for_each(|tool| {
        let about = tool.get_about().unwrap_or_default();
        writeln!(io::stdout(), "{:<15} {about}", tool.get_name())
    })
}

pub fn run(arguments: &Arguments, file: BuildFile) -> Result<ExitCode, Box<dyn Error>> {
    let line = ToolLine::parse_from(arguments.tool.iter().chain(&arguments.targets));
    let options = ToolOptions {
        dry_run: arguments.dry_run,
        verbose: arguments.verbose,
    };
    let result = match line.tool() {
        Some(tool) => tool.run(
            file,
            options,
            &mut NinjaPrinter::new(arguments.print_options(), true),
            &mut BufWriter::new(io::stdout()),
        ),
        None => list().map_err(ToolFailure::from),
    };
    match result {
        Err(ToolFailure::Print(cause)) if cause.kind() == ErrorKind::BrokenPipe => {}
        result => result?,
    }
    Ok(ExitCode::SUCCESS)
}
