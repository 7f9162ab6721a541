//! One build from end to end: load, plan, transform, run.
//!
//! [`STAGES`] is the only list of transforms. `build`, `graph emit`, `graph export` and
//! `graph dump` all run it, and `graph dump --after` takes its names.

mod driver;
mod inspect;

pub use inspect::{Staged, dump, emit, export, ir, read_inputs};

use crate::deliver::{self, Delivery};
use crate::nodes::{NodeKind, profiling};
use crate::session::{Built, Error, Notify, Request, Session, Shortcut};
use driver::{Pipeline, Purpose, Transform, When};
use sspur_exec::{Observer, Outcome, Status};
use sspur_graph::plan::Plan;
use sspur_graph::transform;
use std::collections::BTreeMap;

/// One row of [`STAGES`].
pub struct Stage {
    pub name: &'static str,
    /// For `graph dump --help`.
    pub about: &'static str,
    when: When,
    transform: Transform,
}

/// The transforms, in order. Those of the plan come first. Its units then become nodes, and the
/// rest transform that graph.
pub static STAGES: &[Stage] = &[
    Stage {
        name: "plan",
        about: "One item for each definition",
        when: When::Always,
        transform: Transform::Plan(|plan, _| Ok(plan)),
    },
    Stage {
        name: "isolate",
        about: "Each huge function has a unit of its own",
        when: When::Always,
        transform: Transform::Plan(|plan, it| {
            Ok(transform::isolate::isolate(plan, it.options.huge_threshold))
        }),
    },
    Stage {
        name: "group",
        about: "The other items are gathered into units",
        when: When::Always,
        transform: Transform::Plan(|plan, it| {
            Ok(transform::group::group(plan, it.options.grouping()))
        }),
    },
    Stage {
        name: "tier",
        about: "Each function has a code generator, and no unit has two",
        when: When::Always,
        transform: Transform::Plan(|plan, it| Ok(transform::tier::tier(plan, it.options.tier()))),
    },
    Stage {
        name: "reach",
        about: "Units that the target does not reach are dropped",
        when: When::Always,
        transform: Transform::Plan(|plan, _| Ok(transform::reach::reach(plan))),
    },
    Stage {
        name: "narrow",
        about: "Units that the store lacks keep only what is reached, as for `run`",
        when: When::BuildingOrNamed,
        transform: Transform::Plan(narrow_to_store),
    },
    Stage {
        name: "cache",
        about: "Nodes whose results the store holds are dropped",
        when: When::DumpingAfter,
        transform: Transform::Graph(|graph, inputs, it| {
            let held = it.executor()?.probe(&graph, inputs)?;
            Ok(transform::cache::cache(graph, &held))
        }),
    },
    Stage {
        name: "batch",
        about: "Nodes that may share a process are marked",
        when: When::Always,
        transform: Transform::Graph(|graph, _, it| match it.options.batch {
            true => Ok(transform::batch::batch(graph, &it.nodes.batch_rules())),
            false => Ok(graph),
        }),
    },
    Stage {
        name: "profile",
        about: "With --insights, the making of each object is timed",
        when: When::BuildingOrNamed,
        transform: Transform::Graph(|graph, _, it| match it.options.insights {
            true => Ok(profiling::profile(graph, it.nodes.tools)),
            false => Ok(graph),
        }),
    },
];

/// Builds what `request` asks for.
pub fn build(
    session: &mut Session,
    request: &Request,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Built, Error> {
    let shortcut = Shortcut::of(session, request);
    // `--insights` has to write its record again, as another build may have replaced it.
    // A build that fills a remote cache has to look at every node.
    if !request.options.insights
        && session.remote.as_ref().is_none_or(|remote| !remote.upload)
        && let Some(built) = shortcut.take(session)
    {
        notify(&built.product.notices);
        return Ok(built);
    }
    let finish = |it: Pipeline, plan| run(it, plan, request, &shortcut);
    driver::with_plan(session, request, Purpose::Build, notify, observer, finish)
}

/// Makes the plan's graph, runs it, and delivers the result.
fn run(
    mut it: Pipeline,
    plan: Plan,
    request: &Request,
    shortcut: &Shortcut,
) -> Result<Built, Error> {
    let (project, definitions) = (it.project, it.nodes.definitions);
    let root = project.packages.root();
    let linkage = it.linkage(&plan)?;
    let delivery = Delivery::choose(it.session, request, root, definitions)?;
    let (graph, inputs) = it.graph(&plan, &linkage)?;

    // The executor skips what the store holds.
    let (folder, mut executor) = it.take_executor()?;
    let report = executor.run(&graph, &[], &inputs, it.observer)?;
    drop(executor);

    let session = it.session;
    let reported = graph.nodes.iter().zip(&report.nodes);
    let ran = reported.filter_map(|(node, it)| (it.status == Status::Ran).then_some(node));
    session.add_counters(report.counters());
    session.add_counters(inputs.counters(ran, &folder.path));
    let state = folder.path.join(sspur_exec::STATE_DIR);
    let catalogue = profiling::catalogue(project, definitions, &plan, it.options.insights);
    catalogue.save(&state).map_err(Error::writing(&state))?;
    folder.mark_as_last(session, &root.path);
    if report.outcome != Outcome::Success {
        return Err(Error::Build(report.outcome));
    }

    let program = delivery.make(session, &folder, &graph, &linkage)?;
    let mut product = deliver::describe(program, project, definitions, &plan, &graph, &linkage);
    let c_files = linkage.c_files(&report.observed);
    product.sources.extend(c_files.into_iter().map(Into::into));
    if report.repeatable && report.printed.is_empty() {
        session.observed.extend(&report.observed);
        session.observed.forget_repeats();
        shortcut.leave(folder.path.as_os_str(), &session.observed, &product);
    }
    Ok(Built {
        product,
        lock: folder.lock,
    })
}

/// Applies `narrow`, asking the store which units it holds whole.
fn narrow_to_store(plan: Plan, it: &mut Pipeline) -> Result<Plan, Error> {
    // A program that is kept must not depend on the store. A team shares whole units, which are
    // the same for every program that uses them.
    let needs_whole_units = it.goal.is_kept() || it.session.remote.is_some();
    if !it.options.narrow || needs_whole_units && it.purpose == Purpose::Build {
        return Ok(plan);
    }
    transform::narrow::narrow(plan, |plan, units| {
        let nodes = &it.nodes;
        let (graph, inputs) = it.session.threads()?.install(|| nodes.objects(plan, units));
        let held = graph
            .nodes
            .iter()
            .zip(it.executor()?.probe(&graph, &inputs)?);
        let objects =
            held.filter(|(node, _)| NodeKind::of(node).is_some_and(NodeKind::makes_object));
        Ok(objects.map(|(_, held)| held).collect())
    })
}

/// Counters that `--stats` lists even when they are zero, besides those of each kind of node.
const ALWAYS_COUNTED: &str = "packages.total packages.checked functions.total functions.compiled \
    smt.asked checks.total checks.removed nodes.run nodes.cached nodes.remote processes memory.peak";

/// All that has been counted so far.
pub fn statistics(session: &Session) -> BTreeMap<String, f64> {
    let kinds = NodeKind::ALL.iter().map(|kind| kind.name());
    let of_kinds =
        kinds.flat_map(|kind| [format!("nodes.run.{kind}"), format!("cpu_seconds.{kind}")]);
    let names = ALWAYS_COUNTED.split(' ').map(String::from).chain(of_kinds);
    names
        .map(|name| (name, 0.0))
        .chain(session.counters())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stages_have_distinct_names_and_those_of_the_plan_come_first() {
        let names: BTreeMap<_, _> = STAGES.iter().map(|stage| (stage.name, ())).collect();
        assert_eq!(names.len(), STAGES.len());
        assert!(STAGES.is_sorted_by_key(|stage| matches!(stage.transform, Transform::Graph(_))));
    }
}
