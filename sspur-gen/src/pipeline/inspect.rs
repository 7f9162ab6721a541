//! The commands that stop short of running the graph: they write it out, or show it.

use super::STAGES;
use super::driver::{Pipeline, Purpose, Transform, with_plan};
use crate::deliver::export::{self, Emitted, ExportRequest, Places};
use crate::packages::Package;
use crate::session::work_folder::{BUILD_FOLDER, make_build_folder};
use crate::session::{Error, Notify, Request, Session, files};
use sspur_exec::{Host, Observer};
use sspur_graph::Graph;
use sspur_graph::plan::Plan;
use std::path::{Path, PathBuf};

/// Makes the graph of `build`, to be run in the current folder, and writes the files that it
/// starts from under the package.
pub fn emit(
    session: &mut Session,
    request: &Request,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Graph, Error> {
    let finish = |mut it: Pipeline, plan: Plan| {
        let here = std::env::current_dir().map_err(Error::trying("find the current folder"))?;
        it.nodes.folder = emitted_folder(it.project.packages.root(), &here);
        Ok(write_inputs(&mut it, &plan, Path::new("."))?.graph)
    };
    with_plan(session, request, Purpose::Emit, notify, observer, finish)
}

/// Writes that graph for another tool, and returns where its program will be, if it has one.
pub fn export(
    session: &mut Session,
    request: &Request,
    wanted: &ExportRequest,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Option<PathBuf>, Error> {
    let finish = |mut it: Pipeline, plan: Plan| {
        let places = Places::of(wanted.file, it.project.packages.root());
        let places = places.map_err(Error::writing(wanted.file))?;
        let emitted = write_inputs(&mut it, &plan, &places.work)?;
        export::write(it.session, wanted, &places, &emitted, it.observer)
    };
    with_plan(session, request, Purpose::Emit, notify, observer, finish)
}

/// Makes the graph, and writes its inputs under `base`. A file that is already right is left alone.
fn write_inputs(it: &mut Pipeline, plan: &Plan, base: &Path) -> Result<Emitted, Error> {
    let root = it.project.packages.root();
    it.nodes.definitions.refuse_parameters(root)?;
    let linkage = it.linkage(plan)?;
    make_build_folder(&root.folder).map_err(Error::writing(&root.folder.join(BUILD_FOLDER)))?;
    let (graph, inputs) = it.graph(plan, &linkage)?;
    let mut written: Vec<PathBuf> = inputs.paths().map(|path| path.as_str().into()).collect();
    written.sort();
    for name in &written {
        let path = base.join(name);
        let bytes = inputs.provide(&name.to_string_lossy());
        bytes
            .and_then(|bytes| files::replace_if_changed(&path, &bytes))
            .map_err(Error::writing(&path))?;
        it.session.protect(&path);
    }
    let order = linkage.order.map(|(list, _)| list);
    let sources = it.project.sources.iter().cloned().chain(order).collect();
    Ok(Emitted {
        graph,
        sources,
        written,
    })
}

/// The folder of an emitted graph's files, as seen from `base`.
fn emitted_folder(root: &Package, base: &Path) -> String {
    let mut folder = root.folder.join(BUILD_FOLDER);
    if root.own_folder().is_none() {
        folder = folder
            .join("files")
            .join(root.path.file_name().unwrap_or_default());
    }
    let relative = pathdiff::diff_paths(&folder, base).unwrap_or(folder);
    let relative = relative.to_string_lossy();
    // A tool would take such a path for a flag or a list of flags.
    let prefix = if relative.starts_with(['-', '@']) {
        "./"
    } else {
        ""
    };
    format!("{prefix}{relative}")
}

/// Looks at all that a build of `request` reads: packages, tools, libraries and the order list.
/// The session then knows those files, up to the first error.
pub fn read_inputs(
    session: &mut Session,
    request: &Request,
    observer: &mut dyn Observer,
) -> Result<(), Error> {
    let link = |mut it: Pipeline, plan: Plan| it.linkage(&plan).map(drop);
    with_plan(session, request, Purpose::Emit, &mut |_| {}, observer, link)
}

pub enum Staged {
    Plan(Plan),
    /// With, for each node, whether the store holds its result.
    Graph(Graph, Vec<bool>),
}

/// The build as it is after the stage at index `last` of [`STAGES`] or, without one, as [`emit`]
/// would give it. Nothing is compiled.
pub fn dump(
    session: &mut Session,
    request: &Request,
    last: Option<usize>,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Staged, Error> {
    let purpose = last.map_or(Purpose::Emit, Purpose::DumpAfter);
    let finish = |mut it: Pipeline, plan: Plan| {
        if last.is_some_and(|last| matches!(STAGES[last].transform, Transform::Plan(_))) {
            return Ok(Staged::Plan(plan));
        }
        let linkage = it.linkage(&plan)?;
        let (graph, inputs) = it.graph(&plan, &linkage)?;
        let held = match last {
            Some(_) => vec![false; graph.nodes.len()],
            None => it.executor()?.probe(&graph, &inputs)?,
        };
        Ok(Staged::Graph(graph, held))
    };
    with_plan(session, request, purpose, notify, observer, finish)
}

/// The IR of the definitions that are still in the plan after the stage at index `last`.
pub fn ir(
    session: &mut Session,
    request: &Request,
    last: Option<usize>,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<String, Error> {
    let purpose = last.map_or(Purpose::Emit, Purpose::DumpAfter);
    let finish = |it: Pipeline, plan: Plan| {
        // Nothing has been dropped until `reach` has run.
        let items: Vec<_> = match plan.items.iter().any(|item| item.reached) {
            true => plan
                .units
                .iter()
                .flat_map(|unit| unit.members.clone())
                .collect(),
            false => plan.ids().collect(),
        };
        let definitions = it.nodes.definitions;
        Ok(it
            .session
            .threads()?
            .install(|| definitions.print(items.into_iter())))
    };
    with_plan(session, request, purpose, notify, observer, finish)
}
