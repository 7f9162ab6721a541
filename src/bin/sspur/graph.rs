//! `sspur graph`, and its commands `emit` and `dump`.

use crate::failure::{Failure, Outcome};
use crate::flags::BuildFlags;
use crate::output;
use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Args, Subcommand, ValueEnum};
use sspur_gen::pipeline::{self, STAGES, Staged};
use sspur_gen::{Goal, Session};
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
    /// Stop after this stage
    #[arg(long, value_parser = stage_names(), value_name = "STAGE")]
    after: Option<String>,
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
    /// The code of each definition, as the code generators get it
    Ir,
}

fn stage_names() -> PossibleValuesParser {
    let value = |stage: &pipeline::Stage| PossibleValue::new(stage.name).help(stage.about);
    STAGES.iter().map(value).into()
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
            let (notify, printer) = (&mut self.flags.source.notify(), &mut self.flags.printer());
            let graph = pipeline::emit(session, &request, notify, printer)?;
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
            let text = self.text(session)?;
            let Some(path) = &self.output else {
                return output::print(text);
            };
            session.refuse_input(path)?;
            output::save(path, text.as_bytes())
        })
    }

    fn text(&self, session: &mut Session) -> Outcome<String> {
        let file = self.flags.source.file.as_deref();
        if let Some(path) = file.filter(|path| is_saved_graph(path)) {
            if self.after.is_some() {
                let path = path.display();
                return Err(Failure::usage(format!(
                    "{path} is a finished graph, so --after cannot apply"
                )));
            }
            return self.show_graph(&file::load(path).map_err(Failure::new)?, &[]);
        }
        let is_last = |stage: &pipeline::Stage| Some(stage.name) == self.after.as_deref();
        let last = STAGES.iter().position(is_last);
        let request = self.flags.request(Goal::Build { output: None })?;
        let (notify, printer) = (&mut self.flags.source.notify(), &mut self.flags.printer());
        if let Format::Ir = self.format {
            return Ok(pipeline::ir(session, &request, last, notify, printer)?);
        }
        match pipeline::dump(session, &request, last, notify, printer)? {
            Staged::Plan(plan) => self.show_plan(&plan),
            Staged::Graph(graph, cached) => self.show_graph(&graph, &cached),
        }
    }

    fn show_plan(&self, plan: &Plan) -> Outcome<String> {
        Ok(match self.format {
            Format::Text => plan.to_text(),
            Format::Json => plan.to_json(),
            Format::Dot => plan.to_dot(),
            Format::Html | Format::Ir => {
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
            Format::Ir => {
                return Err(Failure::usage(
                    "a saved graph holds no IR; name a source file",
                ));
            }
        })
    }
}

/// Anything not named as source is taken for a graph, so that a damaged one is reported as such.
fn is_saved_graph(path: &Path) -> bool {
    path.is_file() && path.extension().is_none_or(|extension| extension != "ssp")
}
