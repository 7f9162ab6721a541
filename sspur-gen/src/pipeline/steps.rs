//! The steps that building a graph and showing one have in common.

use crate::blueprint::Blueprint;
use crate::externs::{self, Linkage};
use crate::nodes::{Inputs, Nodes};
use crate::packages::{Package, Role};
use crate::project::Project;
use crate::work_folder::WorkFolder;
use crate::{Error, Notify, Options, Session};
use sspur_exec::{Executor, Observer};
use sspur_graph::Graph;
use sspur_graph::plan::Plan;
use sspur_graph::transform::{batch::Rule, group::Grouping, narrow::narrow};
use sspur_ir::Main;
use std::path::{Path, PathBuf};

pub(super) fn grouping(options: &Options) -> Grouping {
    if options.is_debug() {
        Grouping::Debug
    } else {
        options.grouping
    }
}

pub(super) fn batch_rules(nodes: &Nodes, options: &Options) -> Vec<Rule<'static>> {
    if options.batch {
        nodes.batch_rules()
    } else {
        Vec::new()
    }
}

pub(super) fn nodes<'a>(
    session: &Session,
    project: &'a Project,
    blueprint: &'a Blueprint,
    folder: &'a str,
) -> Nodes<'a> {
    Nodes {
        blueprint,
        tools: &project.tools,
        own_tool: session.own_tool(),
        folder,
    }
}

pub(super) fn link_externs(
    session: &mut Session,
    project: &Project,
    blueprint: &Blueprint,
    plan: &Plan,
    options: &Options,
    notify: Notify,
) -> Result<Linkage, Error> {
    if !blueprint.has_entry() && blueprint.library.is_none() {
        return Ok(Linkage::default());
    }
    let mut linkage = externs::resolve(project, blueprint, plan, options, &mut session.observed)
        .map_err(|notices| {
            notify(&notices);
            Error::Source
        })?;
    if let Some(list) = &options.order {
        linkage.order = Some(order_script(session, Path::new(list))?);
    }
    Ok(linkage)
}

fn order_script(
    session: &mut Session,
    list: &Path,
) -> Result<(PathBuf, String), sspur_order::Error> {
    let unreadable = |error| sspur_order::Error::Read(list.into(), error);
    let path = std::path::absolute(list).map_err(unreadable)?;
    let bytes = session.observed.read(&path).map_err(unreadable)?;
    let order = sspur_order::List::parse(&String::from_utf8_lossy(&bytes), list)?;
    Ok((path, order.linker_script()))
}

pub(super) fn open_executor<'s>(
    session: &'s Session,
    folder: &WorkFolder,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Executor<'s>, Error> {
    let options = sspur_exec::Options {
        budget: session.budget,
        no_cache: !session.reuse,
        no_batch: !options.batch,
        remote: session.remote.clone(),
        ..Default::default()
    };
    Ok(Executor::open(
        &folder.path,
        &session.store,
        options,
        observer,
    )?)
}

/// Applies `narrow`, asking the store which units it holds whole.
pub(super) fn narrow_to_store(
    session: &Session,
    plan: Plan,
    nodes: &Nodes,
    executor: &mut Executor,
) -> Result<Plan, Error> {
    let threads = session.threads()?;
    narrow(plan, |plan, units| {
        let (graph, inputs) = threads.install(|| nodes.objects(plan, units));
        let held = executor.probe(&graph, &inputs)?;
        Ok(graph
            .nodes
            .iter()
            .zip(held)
            .filter(|(node, _)| node.kind == "compile")
            .map(|(_, held)| held)
            .collect())
    })
}

/// Every unit's nodes and, for a program, the link.
pub(super) fn whole_graph<'a>(
    session: &Session,
    plan: &'a Plan,
    nodes: &Nodes<'a>,
    root: &Package,
    linkage: &Linkage,
) -> Result<(Graph, Inputs<'a>), Error> {
    // By name, so that the program does not depend on the order in which packages were met.
    let mut units: Vec<_> = plan.units.iter().collect();
    units.sort_by_key(|unit| (&plan.packages[unit.package as usize].name, &unit.name));
    let (mut graph, mut inputs) = session.threads()?.install(|| nodes.objects(plan, &units));
    if nodes.blueprint.has_entry() {
        nodes.link(&mut graph, &mut inputs, &program_name(root), linkage);
    }
    Ok((graph, inputs))
}

pub(crate) fn program_name(root: &Package) -> String {
    match root.path.file_stem() {
        Some(stem) if root.role != Role::Root && stem != "." && stem != ".." => {
            stem.to_string_lossy().into()
        }
        _ => root.name.to_string(),
    }
}

pub(super) fn refuse_parameters(root: &Package, main: Option<Main>) -> Result<(), Error> {
    match main {
        Some(Main::HasParameters) => Err(Error::MainHasParameters(root.path.clone())),
        _ => Ok(()),
    }
}
