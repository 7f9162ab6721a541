//! One build from end to end: load, plan, transform, run.

mod delivery;
mod export;
mod inspect;
mod steps;

pub use export::{ExportFormat, ExportRequest, export};
pub use inspect::{Emitted, Stage, Staged, emit, stage, survey};

pub(crate) use steps::program_name;

use crate::blueprint::Blueprint;
use crate::nodes::Inputs;
use crate::observed::Observed;
use crate::profiling;
use crate::project::Project;
use crate::shortcut::Shortcut;
use crate::work_folder::{BUILD_FOLDER, WorkFolder};
use crate::{Built, Error, Notify, Request, Session};
use delivery::{Delivery, describe};
use sspur_exec::{Observer, Outcome, Report, Status};
use sspur_graph::Graph;
use sspur_graph::transform::{batch::batch, group::group, isolate::isolate, reach::reach};
use steps::{
    batch_rules, grouping, link_externs, narrow_to_store, nodes, open_executor, whole_graph,
};

/// Builds what `request` asks for.
pub fn build(
    session: &mut Session,
    request: &Request,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Built, Error> {
    let Request { goal, options, .. } = request;
    let shortcut = Shortcut::of(session, request);
    // Another build may have replaced the record that `--insights` is there to leave.
    // A cache that is to be filled may lack what an earlier build made.
    if !options.insights
        && session.remote.as_ref().is_none_or(|remote| !remote.upload)
        && let Some(built) = shortcut.take(session)
    {
        notify(&built.product.notices);
        return Ok(built);
    }

    // Load: packages, checked and lowered.
    let project = Project::load(session, request, notify)?;
    let root = project.packages.root();

    // Plan: an item for each definition, gathered into units.
    let (blueprint, plan) = Blueprint::plan(&project, goal);
    let plan = isolate(plan, options.huge_threshold);
    let mut plan = reach(group(plan, grouping(options)));
    session.count("functions.total", plan.functions());
    let linkage = link_externs(session, &project, &blueprint, &plan, options, notify)?;
    let delivery = Delivery::choose(session, request, root, &blueprint)?;

    // Transform: units become nodes.
    let folder = WorkFolder::enter(session, root, goal, observer)?;
    let nodes = nodes(session, &project, &blueprint, BUILD_FOLDER);
    let mut executor = open_executor(session, &folder, options, observer)?;
    // What a team shares is whole units, which are the same for every program that uses them.
    if options.narrow && session.remote.is_none() && !goal.is_kept() {
        plan = narrow_to_store(session, plan, &nodes, &mut executor)?;
    }
    let (mut graph, mut inputs) = whole_graph(session, &plan, &nodes, root, &linkage)?;
    let mut looked_for = Observed::default();
    if let Delivery::Library(library, _) = &delivery {
        nodes.archive(&mut graph, &mut inputs, library, &mut looked_for)?;
    }
    let mut graph = batch(graph, &batch_rules(&nodes, options));
    if options.insights {
        graph = profiling::profile_compiles(graph, &project.tools.compile);
    }

    // Run: the executor skips what the store holds.
    let report = executor.run(&graph, &[], &inputs, observer)?;
    drop(executor);
    count_work(session, &graph, &inputs, &report, &folder);
    let state = folder.path.join(sspur_exec::STATE_DIR);
    let catalogue = profiling::catalogue(&project, &blueprint, &plan, options.insights);
    catalogue.save(&state).map_err(Error::writing(&state))?;
    folder.mark_as_last(session, root);
    if report.outcome != Outcome::Success {
        return Err(Error::Build(report.outcome));
    }

    let program = delivery.make(session, &folder, &graph, &linkage)?;
    let product = describe(program, &project, &blueprint, &plan, &graph, &linkage);
    if report.repeatable {
        session.observed.extend(&looked_for);
        session.observed.add_witnesses(&report.witnesses);
        session.observed.forget_repeats();
        shortcut.leave(folder.path.as_os_str(), &session.observed, &product);
    }
    Ok(Built {
        product,
        lock: folder.lock,
    })
}

fn count_work(
    session: &mut Session,
    graph: &Graph,
    inputs: &Inputs,
    report: &Report,
    folder: &WorkFolder,
) {
    let reported = graph.nodes.iter().zip(&report.nodes);
    let ran = reported.filter_map(|(node, report)| (report.status == Status::Ran).then_some(node));
    session.add_counters(report.counters());
    session.add_counters(inputs.counters(ran, &folder.path));
}
