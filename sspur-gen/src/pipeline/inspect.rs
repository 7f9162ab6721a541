//! The pipeline stopped short of running: a graph for another executor, or one to look at.

use super::steps::{
    batch_rules, grouping, link_externs, narrow_to_store, nodes, open_executor, refuse_parameters,
    whole_graph,
};
use crate::blueprint::Blueprint;
use crate::packages::{Package, Role};
use crate::project::Project;
use crate::work_folder::{BUILD_FOLDER, WorkFolder, make_build_folder};
use crate::{Error, Notify, Request, Session, files};
use sspur_exec::{Host, Observer};
use sspur_graph::Graph;
use sspur_graph::plan::Plan;
use sspur_graph::transform::{
    batch::batch, cache::cache, group::group, isolate::isolate, reach::reach,
};
use std::path::{Path, PathBuf};

/// A graph that any executor can run from an empty store.
pub struct Emitted {
    pub graph: Graph,
    /// The files that it was made from.
    pub sources: Vec<PathBuf>,
    /// The files that were written for it to read, as the graph names them.
    pub written: Vec<PathBuf>,
}

/// Makes the graph of `build`, to be run in the folder `base`, and writes the files that it
/// starts from under the package. A file that is already right is left untouched.
pub fn emit(
    session: &mut Session,
    request: &Request,
    base: &Path,
    notify: Notify,
) -> Result<Emitted, Error> {
    emit_at(session, request, notify, |root| {
        Ok((base.into(), emitted_folder(root, base)?))
    })
}

/// [`emit`], with `place` to choose the base and, as seen from it, the folder of the graph's files.
pub(super) fn emit_at(
    session: &mut Session,
    request: &Request,
    notify: Notify,
    place: impl FnOnce(&Package) -> Result<(PathBuf, String), Error>,
) -> Result<Emitted, Error> {
    let options = &request.options;
    let project = Project::load(session, request, notify)?;
    let root = project.packages.root();
    let (blueprint, plan) = Blueprint::plan(&project, &request.goal);
    refuse_parameters(root, blueprint.main)?;
    let plan = reach(group(
        isolate(plan, options.huge_threshold),
        grouping(options),
    ));
    let linkage = link_externs(session, &project, &blueprint, &plan, options, notify)?;
    session.count("functions.total", plan.functions());

    make_build_folder(&root.folder).map_err(Error::writing(&root.folder.join(BUILD_FOLDER)))?;
    let (base, folder) = place(root)?;
    let nodes = nodes(session, &project, &blueprint, &folder);
    let (graph, inputs) = whole_graph(session, &plan, &nodes, root, &linkage)?;
    let mut written: Vec<PathBuf> = inputs.paths().map(|path| path.as_str().into()).collect();
    written.sort();
    for name in &written {
        let path = base.join(name);
        let bytes = inputs.provide(&name.to_string_lossy());
        bytes
            .and_then(|bytes| files::replace_if_changed(&path, &bytes))
            .map_err(Error::writing(&path))?;
        session.protect(&path);
    }
    Ok(Emitted {
        graph: batch(graph, &batch_rules(&nodes, options)),
        sources: project
            .sources
            .iter()
            .cloned()
            .chain(linkage.order.map(|(list, _)| list))
            .collect(),
        written,
    })
}

/// Looks at all that a build of `request` reads: packages, tools, libraries and the order list.
/// The session then knows those files, up to the first error.
pub fn survey(session: &mut Session, request: &Request) -> Result<(), Error> {
    let (options, notify): (_, Notify) = (&request.options, &mut |_| {});
    let project = Project::load(session, request, notify)?;
    let (blueprint, plan) = Blueprint::plan(&project, &request.goal);
    let plan = reach(group(plan, grouping(options)));
    link_externs(session, &project, &blueprint, &plan, options, notify).map(drop)
}

/// A point in the pipeline: the transform that has just been applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Plan,
    Isolate,
    Group,
    Reach,
    Narrow,
    Cache,
    Batch,
}

pub enum Staged {
    Plan(Plan),
    /// With, for each node, whether the store holds its result.
    Graph(Graph, Vec<bool>),
}

/// Shows the build of `request` as it is after `last`, or without one as [`emit`] would give it.
/// Only `Stage::Narrow` narrows, as `run` would. Nothing is compiled.
pub fn stage(
    session: &mut Session,
    request: &Request,
    last: Option<Stage>,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Staged, Error> {
    let options = &request.options;
    let project = Project::load(session, request, notify)?;
    let root = project.packages.root();
    let (blueprint, mut plan) = Blueprint::plan(&project, &request.goal);
    let includes = |stage| last.is_none_or(|last| stage <= last);
    if includes(Stage::Isolate) {
        plan = isolate(plan, options.huge_threshold);
    }
    if includes(Stage::Group) {
        plan = group(plan, grouping(options));
    }
    if includes(Stage::Reach) {
        plan = reach(plan);
    }
    if !includes(Stage::Narrow) {
        return Ok(Staged::Plan(plan));
    }
    let linkage = link_externs(session, &project, &blueprint, &plan, options, notify)?;
    let folder = WorkFolder::enter(session, root, &request.goal, observer)?;
    let nodes = nodes(session, &project, &blueprint, BUILD_FOLDER);
    let mut executor = open_executor(session, &folder, options, observer)?;
    if last == Some(Stage::Narrow) {
        return Ok(Staged::Plan(if options.narrow {
            narrow_to_store(session, plan, &nodes, &mut executor)?
        } else {
            plan
        }));
    }
    let (mut graph, inputs) = whole_graph(session, &plan, &nodes, root, &linkage)?;
    let mut held = executor.probe(&graph, &inputs)?;
    if last.is_some() {
        graph = cache(graph, &held);
        held.retain(|held| !held);
    }
    if includes(Stage::Batch) {
        graph = batch(graph, &batch_rules(&nodes, options));
    }
    Ok(Staged::Graph(graph, held))
}

/// The folder of an emitted graph's files, as seen from `base`.
fn emitted_folder(root: &Package, base: &Path) -> Result<String, Error> {
    let mut folder = root.folder.join(BUILD_FOLDER);
    if root.role != Role::Root {
        folder.extend([
            Path::new("files"),
            root.path.file_name().unwrap_or_default().as_ref(),
        ]);
    }
    let base = base.canonicalize().map_err(Error::writing(base))?;
    let relative = pathdiff::diff_paths(&folder, base)
        .unwrap_or(folder)
        .to_string_lossy()
        .into_owned();
    // A tool would take such a path for a flag or a list of flags.
    Ok(if relative.starts_with(['-', '@']) {
        format!("./{relative}")
    } else {
        relative
    })
}
