//! Puts a build's result where the user wants it. The place is checked before anything is compiled,
//! and written only once the whole build has succeeded.

mod depfile;
pub mod export;
mod library;

pub use depfile::write_depfile;

use crate::packages::Package;
use crate::plan::externs::Linkage;
use crate::plan::{Definitions, Project};
use crate::session::work_folder::WorkFolder;
use crate::session::{Error, Goal, Product, Program, Request, Session, files, outputs};
use library::Destination;
use sspur_graph::Graph;
use sspur_graph::plan::Plan;
use sspur_ir::Main;
use sspur_native::c::Library;
use std::path::{Path, PathBuf};

pub(crate) enum Delivery<'a> {
    /// The graph links nothing, for this reason.
    Nothing(Program),
    /// The program stays in the work folder.
    InPlace,
    Program(PathBuf),
    Library(&'a Library, Destination),
}

impl<'a> Delivery<'a> {
    pub fn choose(
        session: &Session,
        request: &Request,
        root: &Package,
        definitions: &'a Definitions,
    ) -> Result<Delivery<'a>, Error> {
        if let (Some(library), Goal::Library { output }) = (&definitions.library, &request.goal) {
            let destination = Destination::choose(session, root, library, output.as_deref())?;
            return Ok(Delivery::Library(library, destination));
        }
        Ok(match output_path(session, request, root, definitions)? {
            Some(output) => Delivery::Program(output),
            None if definitions.has_entry() => Delivery::InPlace,
            None if request.goal == Goal::Run && definitions.main == Some(Main::HasParameters) => {
                Delivery::Nothing(Program::MainHasParameters)
            }
            None => Delivery::Nothing(Program::None),
        })
    }

    /// Delivers the target of `graph`, which has been built in `folder`.
    pub fn make(
        self,
        session: &mut Session,
        folder: &WorkFolder,
        graph: &Graph,
        linkage: &Linkage,
    ) -> Result<Program, Error> {
        let built = || folder.path.join(&graph.targets[0]);
        let path = match self {
            Delivery::Nothing(reason) => return Ok(reason),
            Delivery::InPlace => built(),
            Delivery::Program(output) => copy_program(session, &built(), output)?,
            Delivery::Library(library, destination) => {
                destination.deliver(session, &built(), library, linkage)?
            }
        };
        Ok(Program::At(path.into()))
    }
}

/// Describes a finished build, for the command and for the shortcut of the next one.
pub(crate) fn describe(
    program: Program,
    project: &Project,
    definitions: &Definitions,
    plan: &Plan,
    graph: &Graph,
    linkage: &Linkage,
) -> Product {
    let order = linkage.order.iter().map(|(list, _)| list);
    let sources = project.sources.iter().chain(&linkage.files).chain(order);
    Product {
        root: project.packages.root().name.clone(),
        folder: project.packages.root().folder.clone().into(),
        name: project.packages.root().program_name(),
        program,
        tests: definitions.tests.clone(),
        untested_modules: definitions.untested_modules.clone(),
        notices: project.notices.clone(),
        remarks: project.tools.c.iter().flat_map(|c| c.remarks()).collect(),
        sources: sources.map(|path| path.into()).collect(),
        packages: plan.packages.len(),
        functions: plan.functions(),
        nodes: graph.nodes.len(),
    }
}

/// Where `build` is to put its program, if it makes one.
fn output_path(
    session: &Session,
    request: &Request,
    root: &Package,
    definitions: &Definitions,
) -> Result<Option<PathBuf>, Error> {
    let Goal::Build { output } = &request.goal else {
        return Ok(None);
    };
    definitions.refuse_parameters(root)?;
    let output = match (output, definitions.main) {
        (None, None) => return Ok(None),
        (Some(output), None) => {
            return Err(Error::NothingToBuild {
                source_file: root.path.clone(),
                output: output.into(),
            });
        }
        (Some(output), _) => PathBuf::from(output),
        (None, _) if request.file.is_some() => root.path.file_stem().unwrap_or_default().into(),
        (None, _) => root.folder.join(&root.name),
    };
    session.refuse_input(&output)?;
    if request.goal == (Goal::Build { output: None }) {
        outputs::refuse_foreign(&output, outputs::is_program)?;
    }
    Ok(Some(output))
}

/// Copies the program out of the work folder, so that a failed build never touches the last one.
fn copy_program(session: &mut Session, linked: &Path, output: PathBuf) -> Result<PathBuf, Error> {
    let bytes = std::fs::read(linked).map_err(Error::trying("read the linked program"))?;
    files::write_named(&output, &bytes, files::PROGRAM).map_err(Error::writing(&output))?;
    session.observed.wrote(&output, &bytes);
    Ok(output)
}
