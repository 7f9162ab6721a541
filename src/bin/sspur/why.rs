//! `sspur graph why` and `sspur graph diff`: what made a node run, and how two graphs differ.

use crate::failure::{Failure, Outcome};
use crate::{last_build, output};
use clap::Args;
use sspur_exec::{Budget, STATE_DIR, why};
use sspur_gen::Session;
use sspur_graph::{Graph, Index, diff::diff, file};
use sspur_insights::Catalogue;
use std::path::{Path, PathBuf};

#[derive(Args)]
pub struct Why {
    /// A node, output, function or module [default: every node that was not up to date]
    node: Option<String>,
    /// The source file that was built, or a folder that sspur-exec ran in [default: the current package or folder]
    #[arg(long, value_name = "FILE|DIR")]
    file: Option<PathBuf>,
}

#[derive(Args)]
pub struct Diff {
    #[arg(value_name = "G1")]
    old: PathBuf,
    #[arg(value_name = "G2")]
    new: PathBuf,
}

impl Why {
    pub fn execute(self) -> Outcome {
        let mut session = Session::open(Budget::default(), true)?;
        let is_source = |node: &&str| node.ends_with(".ssp") && Path::new(node).is_file();
        let (file, node) = match self.node.as_deref().filter(is_source) {
            Some(source) if self.file.is_none() => (Some(Path::new(source)), None),
            _ => (self.file.as_deref(), self.node.as_deref()),
        };
        let folder = last_build::folder(&mut session, file)?;
        let state = folder.join(STATE_DIR);
        let mut text = why::last_build(&state, node).map_err(Failure::new)?;
        if let Some(name) = node {
            text += &Catalogue::load(&state)
                .map_err(Failure::new)?
                .explain_tier(name);
        }
        output::print(text)
    }
}

impl Diff {
    pub fn execute(self) -> Outcome {
        let load = |path| file::load(path).map_err(Failure::new);
        let (old, new) = (load(&self.old)?, load(&self.new)?);
        let differences = diff(&index(&old, &self.old)?, &index(&new, &self.new)?);
        if differences.is_empty() {
            return output::print("no differences\n");
        }
        output::print(
            differences
                .iter()
                .map(|difference| format!("{difference}\n"))
                .collect::<String>(),
        )
    }
}

fn index<'g>(graph: &'g Graph, path: &Path) -> Outcome<Index<'g>> {
    Index::new(graph).map_err(|error| Failure::new(format!("{}: {error}", path.display())))
}
