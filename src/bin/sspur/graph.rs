//! `sspur graph`, and its commands `emit` and `dump`.

use crate::failure::{Failure, Outcome};
use crate::flags::BuildFlags;
use crate::output;
use clap::{Args, Subcommand, ValueEnum};
use sspur_gen::{Goal, Session, Stage, Staged};
use sspur_graph::plan::Plan;
use sspur_graph::{Index, dump, file};
use std::path::{Path, PathBuf};

#[derive(Subcommand)]
pub enum Graph {
    /// Write the graph of `build`, for sspur-exec to run in the current folder
    #[command(
        after_help = "Example:\n  sspur graph emit -o build.graph && sspur-exec -f build.graph"
    )]
    Emit(Emit),
    /// Show the graph of `build`, or a saved graph given as FILE
    #[command(after_help = "Example:\n  sspur graph dump --format dot | dot -Tsvg > graph.svg")]
    Dump(Dump),
    /// Say why the last build ran what it ran
    #[command(after_help = "Example:\n  sspur graph why parse_line")]
    Why(crate::why::Why),
    /// List the nodes in which two saved graphs differ
    #[command(after_help = "Example:\n  sspur graph diff before.graph after.graph")]
    Diff(crate::why::Diff),
    /// Write the graph of `build` for Ninja or Make to run, or as a compilation database
    #[command(after_help = "Example:\n  sspur graph export --format ninja -o build.ninja && ninja")]
    Export(crate::export::Export),
}

#[derive(Args)]
pub struct Emit {
    /// The file to write: JSON if its name ends in .json, and otherwise binary
    #[arg(short, long, value_name = "G")]
    output: PathBuf,
    #[command(flatten)]
    flags: BuildFlags,
}

#[derive(Args)]
pub struct Dump {
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Stop after this step
    #[arg(long, value_enum, value_name = "STEP")]
    after: Option<After>,
    /// Write to PATH and not to standard output
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: BuildFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Dot,
    Html,
}

#[derive(Clone, Copy, ValueEnum)]
enum After {
    Plan,
    Isolate,
    Group,
    Reach,
    Narrow,
    Cache,
    Batch,
}

impl Graph {
    pub fn execute(self) -> Outcome {
        match self {
            Graph::Emit(command) => command.execute(),
            Graph::Dump(command) => command.execute(),
            Graph::Why(command) => command.execute(),
            Graph::Diff(command) => command.execute(),
            Graph::Export(command) => command.execute(),
        }
    }
}

impl Emit {
    fn execute(self) -> Outcome {
        let request = self.flags.request(Goal::Build { output: None })?;
        self.flags.with_session(|session| {
            let graph = sspur_gen::emit(
                session,
                &request,
                Path::new("."),
                &mut self.flags.source.notify(),
            )?
            .graph;
            session.refuse_input(&self.output)?;
            match self
                .output
                .extension()
                .is_some_and(|extension| extension == "json")
            {
                true => output::save(&self.output, file::to_json(&graph).as_bytes()),
                false => output::save(&self.output, &file::to_binary(&graph)),
            }
        })
    }
}

impl Dump {
    fn execute(self) -> Outcome {
        self.flags.with_session(|session| {
            let text = match self.staged(session)? {
                Staged::Plan(plan) => self.show_plan(&plan)?,
                Staged::Graph(graph, cached) => self.show_graph(&graph, &cached)?,
            };
            let Some(path) = &self.output else {
                return output::print(text);
            };
            session.refuse_input(path)?;
            output::save(path, text.as_bytes())
        })
    }

    fn staged(&self, session: &mut Session) -> Outcome<Staged> {
        let file = self.flags.source.file.as_deref();
        if let Some(path) = file.filter(|path| is_saved_graph(path)) {
            if self.after.is_some() {
                return Err(Failure::usage(format!(
                    "{} is a finished graph, so --after cannot apply",
                    path.display()
                )));
            }
            return Ok(Staged::Graph(
                file::load(path).map_err(Failure::new)?,
                Vec::new(),
            ));
        }
        let last = self.after.map(|after| match after {
            After::Plan => Stage::Plan,
            After::Isolate => Stage::Isolate,
            After::Group => Stage::Group,
            After::Reach => Stage::Reach,
            After::Narrow => Stage::Narrow,
            After::Cache => Stage::Cache,
            After::Batch => Stage::Batch,
        });
        let request = self.flags.request(Goal::Build { output: None })?;
        let (notify, printer) = (&mut self.flags.source.notify(), &mut self.flags.printer());
        Ok(sspur_gen::stage(session, &request, last, notify, printer)?)
    }

    fn show_plan(&self, plan: &Plan) -> Outcome<String> {
        Ok(match self.format {
            Format::Text => plan.to_text(),
            Format::Json => plan.to_json(),
            Format::Dot => plan.to_dot(),
            Format::Html => {
                return Err(Failure::usage(
                    "html shows nodes, and there are none before --after cache",
                ));
            }
        })
    }

    fn show_graph(&self, graph: &sspur_graph::Graph, cached: &[bool]) -> Outcome<String> {
        let index = Index::new(graph).map_err(Failure::new)?;
        Ok(match self.format {
            Format::Text => dump::text(&index, cached),
            Format::Json => file::to_json(graph),
            Format::Dot => dump::dot(&index, cached),
            Format::Html => sspur_insights::html::graph(&index, cached),
        })
    }
}

/// Anything not named as source is taken for a graph, so that a damaged one is reported as such.
fn is_saved_graph(path: &Path) -> bool {
    path.is_file() && path.extension().is_none_or(|extension| extension != "ssp")
}
