//! The commands, and the reading of the command line.

use crate::failure::{Failure, Outcome};
use crate::{
    build, cache, check, debug, deps, doc, doctor, fmt, generate, graph, insights, lsp, new, order,
    output, registry, run, scale_test, test, verify,
};
use clap::error::{ContextKind, ContextValue};
use clap::{Args, CommandFactory, FromArgMatches, Parser};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// What other SSPUR compilers have and this one does not.
const REFUSED: &[&str] = &[
    "--backend",
    "--fill-ms",
    "--interp",
    "--native",
    "--pgo",
    "--profile",
    "--retrain",
    "--target",
    "api",
    "apply",
    "archive",
    "bind",
    "debug-init",
    "deploy",
    "edit",
    "explain-opt",
    "export",
    "export-c",
    "fill",
    "fix",
    "fuzz",
    "gpu",
    "hash",
    "log",
    "mcp",
    "native",
    "publish",
    "q",
    "spec",
    "src",
    "start",
    "suggest",
    "sync",
    "yank",
];

/// An independent compiler for the SSPUR language
#[derive(Parser)]
#[command(name = "sspur", version, args_override_self = true)]
#[command(after_help = "Example:\n  sspur new hello && cd hello && sspur run")]
pub enum Command {
    /// Check a file or package, and compile nothing
    #[command(after_help = "Example:\n  sspur check --all")]
    Check(check::Check),
    /// Compile a program and run it
    #[command(after_help = "Example:\n  sspur run hello.ssp world -- --loud")]
    Run(run::Run),
    /// Run the tests and `ex` clauses
    #[command(after_help = "Example:\n  sspur test --all --filter parse")]
    Test(test::Test),
    /// Write a program or, without a `main`, compile every function
    #[command(after_help = "Example:\n  sspur build hello.ssp -o hello")]
    Build(build::Build),
    /// Build a program for debugging, and start gdb on it
    #[command(after_help = "Example:\n  sspur debug hello.ssp --ex 'break main' --ex run -- world")]
    Debug(debug::Debug),
    /// Lay out source code in the standard way
    #[command(after_help = "Example:\n  sspur fmt --all --write")]
    Fmt(fmt::Fmt),
    /// Prove contracts for all inputs, or find a run that breaks one
    #[command(after_help = "Example:\n  sspur verify shares.ssp")]
    Verify(verify::Verify),
    /// Show the signature and description of a built-in or a definition
    #[command(after_help = "Example:\n  sspur doc Str.split")]
    Doc(doc::Doc),
    /// Serve an editor, over the Language Server Protocol on standard input and output
    #[command(after_help = "Example:\n  sspur lsp")]
    Lsp(lsp::Lsp),
    /// Show where the last build's time went
    #[command(
        after_help = "Example:\n  sspur build --insights && sspur insights --html build.html"
    )]
    Insights(insights::Insights),
    /// Write, show or explain the graph of a build
    #[command(subcommand, after_help = "Example:\n  sspur graph dump --after group")]
    Graph(graph::Graph),
    /// Show, trim or empty the store
    #[command(subcommand, after_help = "Example:\n  sspur cache stats")]
    Cache(cache::Cache),
    /// Fetch, list or update dependencies
    #[command(after_help = "Example:\n  sspur deps tree")]
    Deps(deps::Deps),
    /// Depend on a published package, a folder or a git repository
    #[command(after_help = "Example:\n  sspur add units@^0.3")]
    Add(registry::Add),
    /// Move git and registry dependencies to what the manifest means today
    #[command(after_help = "Example:\n  sspur update units")]
    Update(deps::Update),
    /// List published packages
    #[command(after_help = "Example:\n  sspur search length")]
    Search(registry::Search),
    /// Unpack a published package to read it
    #[command(after_help = "Example:\n  sspur source units@0.3.1")]
    Source(registry::Source),
    /// Write a manifest in the current folder
    #[command(after_help = "Example:\n  sspur init --pkg plan")]
    Init(new::Init),
    /// Fit how the compiler's work grows with the size of a template
    #[command(after_help = "Example:\n  sspur scale-test functions.ssp.j2 --check --values")]
    ScaleTest(scale_test::ScaleTest),
    /// Record which functions a program calls, for `build --order`
    #[command(
        subcommand,
        after_help = "Example:\n  sspur order record -o hot.order -- ./hello"
    )]
    Order(order::Order),
    /// Make a package that runs, tests and builds
    #[command(after_help = "Example:\n  sspur new hello")]
    New(new::New),
    /// List the tools, budgets and store in use, and what is missing
    #[command(after_help = "Example:\n  CC=gcc sspur doctor")]
    Doctor,
    /// Print a script that completes commands and flags
    #[command(after_help = "Example:\n  source <(sspur completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages and completions under a folder
    #[command(hide = true)]
    Manuals { share: PathBuf },
    #[command(hide = true)]
    Version,
    /// Write the C of one unit: the command of a graph's `emit` nodes
    #[command(hide = true)]
    Emit(generate::Emit),
    /// Write the object of one unit: the command of a graph's `codegen` nodes
    #[command(hide = true)]
    Codegen(generate::Codegen),
    /// Run clang and keep its timings: the command of a `compile` node under `--insights`
    #[command(hide = true)]
    Profile(insights::Profile),
}

pub fn parse(mut words: Vec<OsString>) -> Outcome<Command> {
    if words.get(1).is_some_and(|command| command == "run") {
        run::separate_program_arguments(&mut words);
        // Describing every other command to the parser would take a good part of a cached run.
        // Help and errors still come from the whole description.
        let alone =
            run::Run::augment_args(clap::Command::new("run")).try_get_matches_from(&words[1..]);
        if let Ok(run) = alone.and_then(|matches| run::Run::from_arg_matches(&matches)) {
            return Ok(Command::Run(run));
        }
    }
    Command::try_parse_from(words).map_err(|error| {
        let unknown =
            [ContextKind::InvalidArg, ContextKind::InvalidSubcommand].map(|kind| error.get(kind));
        if let [Some(ContextValue::String(word)), _] | [_, Some(ContextValue::String(word))] =
            unknown
            && REFUSED.contains(&word.as_str())
        {
            return Failure::usage(format!(
                "'{word}' is not supported by this compiler; 'sspur --help' lists what is"
            ));
        }
        let _ = error.print();
        Failure::silent(error.exit_code() as u8)
    })
}

impl Command {
    pub fn execute(self) -> Outcome {
        match self {
            Command::Check(command) => apart(check::Check::execute, command),
            Command::Run(command) => apart(run::Run::execute, command),
            Command::Test(command) => apart(test::Test::execute, command),
            Command::Build(command) => apart(build::Build::execute, command),
            Command::Debug(command) => apart(debug::Debug::execute, command),
            Command::Fmt(command) => apart(fmt::Fmt::execute, command),
            Command::Verify(command) => apart(verify::Verify::execute, command),
            Command::Lsp(command) => apart(lsp::Lsp::execute, command),
            Command::Doc(command) => apart(doc::Doc::execute, command),
            Command::Insights(command) => apart(insights::Insights::execute, command),
            Command::Graph(command) => apart(graph::Graph::execute, command),
            Command::Cache(command) => apart(cache::Cache::execute, command),
            Command::Deps(command) => apart(deps::Deps::execute, command),
            Command::Add(command) => apart(registry::Add::execute, command),
            Command::Search(command) => apart(registry::Search::execute, command),
            Command::Source(command) => apart(registry::Source::execute, command),
            Command::Init(command) => apart(new::Init::execute, command),
            Command::Update(command) => apart(deps::Update::execute, command),
            Command::ScaleTest(command) => apart(scale_test::ScaleTest::execute, command),
            Command::Order(command) => apart(order::Order::execute, command),
            Command::New(command) => apart(new::New::execute, command),
            Command::Doctor => apart(|()| doctor::execute(), ()),
            Command::Completions { shell } => apart(print_completions, shell),
            Command::Manuals { share } => apart(write_manuals, share.as_path()),
            Command::Version => output::print(Command::command().render_version()),
            Command::Emit(command) => apart(generate::Emit::execute, command),
            Command::Codegen(command) => apart(generate::Codegen::execute, command),
            Command::Profile(command) => apart(insights::Profile::execute, command),
        }
    }
}

/// Keeps a command from being inlined into the dispatch above. The linker can then place its code
/// with the functions that common commands use, or away from them.
#[inline(never)]
fn apart<T>(execute: impl FnOnce(T) -> Outcome, arguments: T) -> Outcome {
    execute(arguments)
}

fn print_completions(shell: clap_complete::Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "sspur", &mut script);
    output::print(script)
}

fn write_manuals(share: &Path) -> Outcome {
    crate::manuals::write(Command::command(), share)
        .map_err(|cause| Failure::new(format!("cannot write under {}: {cause}", share.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_well_formed_and_its_help_has_an_example() {
        Command::command().debug_assert();
        let mut pending = vec![Command::command()];
        while let Some(command) = pending.pop() {
            let help = command
                .get_after_help()
                .map(|help| help.to_string())
                .unwrap_or_default();
            assert!(
                help.contains("sspur "),
                "{} has no example",
                command.get_name()
            );
            pending.extend(
                command
                    .get_subcommands()
                    .filter(|command| !command.is_hide_set())
                    .cloned(),
            );
        }
    }
}
