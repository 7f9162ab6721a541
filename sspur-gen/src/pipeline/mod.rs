//! One build from end to end: load, plan, transform, run.

mod export;
mod inspect;
mod steps;

pub use export::{ExportFormat, ExportRequest, export};
pub use inspect::{Emitted, Stage, Staged, emit, stage};

pub(crate) use steps::program_name;

use crate::blueprint::Blueprint;
use crate::library::Destination;
use crate::observed::Observed;
use crate::packages::Package;
use crate::profiling;
use crate::project::Project;
use crate::shortcut::Shortcut;
use crate::work_folder::{BUILD_FOLDER, WorkFolder};
use crate::{Built, Error, Goal, Notify, Product, Program, Request, Session, files};
use sspur_exec::{Observer, Outcome, Status};
use sspur_graph::plan::ItemKind;
use sspur_graph::transform::{batch::batch, group::group, isolate::isolate, reach::reach};
use sspur_ir::Main;
use std::path::{Path, PathBuf};
use steps::{
    batch_rules, grouping, link_externs, narrow_to_store, nodes, open_executor, refuse_parameters,
    whole_graph,
};

/// Builds what `request` asks for.
pub fn build(
    session: &mut Session,
    request: &Request,
    notify: Notify,
    observer: &mut dyn Observer,
) -> Result<Built, Error> {
    let shortcut = Shortcut::of(session, request);
    // Another build may have replaced the record that `--insights` is there to leave.
    if !request.options.insights
        && let Some(built) = shortcut.take(session)
    {
        notify(&built.product.notices);
        return Ok(built);
    }
    let Request { goal, options, .. } = request;

    let project = Project::load(session, request, notify)?;
    let root = project.packages.root();
    let (blueprint, plan) = Blueprint::plan(&project, goal);
    let library = match (&blueprint.library, goal) {
        (Some(library), Goal::Library { output }) => Some((
            library,
            Destination::choose(session, root, library, output.as_deref())?,
        )),
        _ => None,
    };
    let mut plan = reach(group(
        isolate(plan, options.huge_threshold),
        grouping(options),
    ));
    let linkage = link_externs(session, &project, &blueprint, &plan, options, notify)?;
    let output = output_path(session, request, root, blueprint.main)?;

    let folder = WorkFolder::enter(session, root, goal)?;
    let nodes = nodes(session, &project, &blueprint, BUILD_FOLDER);
    let mut looked_for = Observed::default();
    let mut executor = open_executor(session, &folder, options, observer)?;
    if options.narrow && !goal.is_kept() {
        plan = narrow_to_store(session, plan, &nodes, &mut executor)?;
    }
    let (mut graph, mut inputs) = whole_graph(session, &plan, &nodes, root, &linkage)?;
    if let Some((library, _)) = library {
        nodes.archive(&mut graph, &mut inputs, library, &mut looked_for)?;
    }
    let mut graph = batch(graph, &batch_rules(&nodes, options));
    if options.insights {
        graph = profiling::profile_compiles(graph, &project.tools.compile);
    }
    let report = executor.run(&graph, &[], &inputs, observer)?;
    let state = folder.path.join(sspur_exec::STATE_DIR);
    profiling::catalogue(&project, &blueprint, &plan, options.insights)
        .save(&state)
        .map_err(Error::writing(&state))?;
    folder.mark_as_last(session, root);
    drop(executor);
    session.observed.extend(&looked_for);

    let ran = graph
        .nodes
        .iter()
        .zip(&report.nodes)
        .filter(|(_, node)| node.status == Status::Ran)
        .map(|(node, _)| node);
    session.add_counters(
        report
            .counters()
            .into_iter()
            .chain(inputs.counters(ran, &folder.path)),
    );
    let functions = plan
        .items
        .iter()
        .filter(|item| item.kind == ItemKind::Function)
        .count();
    session.count("functions.total", functions);
    if report.outcome != Outcome::Success {
        return Err(Error::Build(report.outcome));
    }

    let linked = blueprint
        .has_entry()
        .then(|| folder.path.join(&graph.targets[0]));
    let program = match (linked, output, library) {
        (Some(linked), Some(output), _) => Program::At(deliver(session, &linked, output)?.into()),
        (Some(linked), None, _) => Program::At(linked.into()),
        (None, _, Some((library, destination))) => {
            let built = folder.path.join(&graph.targets[0]);
            Program::At(
                destination
                    .deliver(session, &built, library, &linkage)?
                    .into(),
            )
        }
        (None, ..) if *goal == Goal::Run && blueprint.main == Some(Main::HasParameters) => {
            Program::MainHasParameters
        }
        (None, ..) => Program::None,
    };
    let product = Product {
        name: program_name(root),
        program,
        tests: blueprint.tests.clone(),
        notices: project.notices.clone(),
        remarks: project.tools.remarks(),
        sources: project
            .sources
            .iter()
            .chain(&linkage.files)
            .chain(linkage.order.iter().map(|(list, _)| list))
            .map(|path| path.into())
            .collect(),
        packages: plan.packages.len(),
        functions,
        units: plan.units.len(),
        nodes: graph.nodes.len(),
    };
    if report.repeatable {
        session.observed.add_witnesses(&report.witnesses);
        shortcut.leave(folder.path.as_os_str(), &session.observed, &product);
    }
    Ok(Built {
        product,
        lock: folder.lock,
    })
}

/// Where `build` is to put its program, if it makes one.
fn output_path(
    session: &Session,
    request: &Request,
    root: &Package,
    main: Option<Main>,
) -> Result<Option<PathBuf>, Error> {
    let Goal::Build { output } = &request.goal else {
        return Ok(None);
    };
    refuse_parameters(root, main)?;
    let output = match (output, main) {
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
    Ok(Some(output))
}

/// Copies the program out of the work folder, so that a failed build never touches the last one.
fn deliver(session: &mut Session, linked: &Path, output: PathBuf) -> Result<PathBuf, Error> {
    let bytes = std::fs::read(linked).map_err(Error::trying("read the linked program"))?;
    files::replace_with_mode(&output, &bytes, 0o777).map_err(Error::writing(&output))?;
    session.observed.wrote(&output, &bytes);
    Ok(output)
}
