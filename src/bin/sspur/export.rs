//! `sspur graph export`.

use crate::failure::Outcome;
use crate::flags::BuildFlags;
use crate::output;
use sspur_gen::deliver::export::{ExportFormat, ExportRequest};
use sspur_gen::{Goal, pipeline};
use sspur_graph::transform::tier::Tier;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Export {
    /// The tool to write for
    #[arg(long, value_enum)]
    format: Format,
    /// The file to write
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    #[command(flatten)]
    flags: BuildFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A Ninja file
    Ninja,
    /// A Makefile, for GNU Make 4.3 or later
    Make,
    /// A JSON compilation database of the generated C
    Compdb,
}

impl Export {
    pub fn execute(self) -> Outcome {
        let goal = Goal::Build { output: None };
        let request = match self.format {
            // It lists C files, which only the full tier has for every function.
            Format::Compdb => self.flags.request_in_tier(goal, Tier::Full)?,
            Format::Ninja | Format::Make => self.flags.request(goal)?,
        };
        let wanted = ExportRequest {
            format: match self.format {
                Format::Ninja => ExportFormat::Ninja,
                Format::Make => ExportFormat::Make,
                Format::Compdb => ExportFormat::Compdb,
            },
            file: &self.output,
            arguments: std::env::args_os().skip(1).collect(),
        };
        let program = self.flags.with_session(|session| {
            let (notify, printer) = (&mut self.flags.source.notify(), &mut self.flags.printer());
            Ok(pipeline::export(
                session, &request, &wanted, notify, printer,
            )?)
        })?;
        let builds = program.map(|path| format!(", which builds {}", path.display()));
        let (file, builds) = (self.output.display(), builds.unwrap_or_default());
        output::complain(&format!("wrote {file}{builds}\n"));
        Ok(())
    }
}
