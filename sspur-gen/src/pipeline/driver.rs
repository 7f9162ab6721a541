//! Runs the table of stages, and holds what a stage may need.

use super::{STAGES, Stage};
use crate::nodes::{Inputs, Nodes};
use crate::plan::externs::Linkage;
use crate::plan::{Definitions, Project, externs};
use crate::session::work_folder::{BUILD_FOLDER, WorkFolder};
use crate::session::{Error, Goal, Notify, Options, Request, Session};
use sspur_exec::{Executor, Observer, Store};
use sspur_graph::Graph;
use sspur_graph::plan::Plan;

pub(super) enum Transform {
    Plan(fn(Plan, &mut Pipeline) -> Result<Plan, Error>),
    Graph(fn(Graph, &Inputs, &mut Pipeline) -> Result<Graph, Error>),
}

/// Which commands apply a stage.
pub(super) enum When {
    Always,
    /// A build on our own executor, and `graph dump --after` this very stage.
    BuildingOrNamed,
    /// Only `graph dump --after` this stage or a later one.
    DumpingAfter,
}

/// Why the table is run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Build,
    /// For a graph that any executor can run from an empty store.
    Emit,
    /// To stop after the stage at this index.
    DumpAfter(usize),
}

impl Purpose {
    fn stages(self) -> impl Iterator<Item = &'static Stage> {
        let applies = move |(index, stage): &(usize, &Stage)| match (self, &stage.when) {
            (Purpose::DumpAfter(last), When::BuildingOrNamed) => *index == last,
            (Purpose::DumpAfter(last), _) => *index <= last,
            (_, When::Always) | (Purpose::Build, When::BuildingOrNamed) => true,
            _ => false,
        };
        STAGES
            .iter()
            .enumerate()
            .filter(applies)
            .map(|(_, stage)| stage)
    }
}

/// One run of the table.
pub(super) struct Pipeline<'a> {
    pub session: &'a mut Session,
    pub goal: &'a Goal,
    pub options: &'a Options,
    pub purpose: Purpose,
    pub project: &'a Project,
    pub nodes: Nodes<'a>,
    pub observer: &'a mut dyn Observer,
    notify: Notify<'a>,
    store: &'a Store,
    /// Opened on first use, since that locks the work folder.
    executor: Option<(Executor<'a>, WorkFolder)>,
}

/// Loads the request's packages, applies the stages of the plan, and hands the plan to `finish`.
pub(super) fn with_plan<T>(
    session: &mut Session,
    request: &Request,
    purpose: Purpose,
    notify: Notify,
    observer: &mut dyn Observer,
    finish: impl FnOnce(Pipeline, Plan) -> Result<T, Error>,
) -> Result<T, Error> {
    let Request { goal, options, .. } = request;
    let project = &Project::load(session, request, notify)?;
    let define = || Definitions::plan(project, goal, options.settings.keep_frames);
    let (definitions, mut plan) = session.threads()?.install(define);
    session.count("functions.total", plan.functions());
    let nodes = Nodes {
        definitions: &definitions,
        tools: &project.tools,
        own_tool: session.own_tool(),
        folder: BUILD_FOLDER.into(),
    };
    let store = &session.store.clone();
    let mut pipeline = Pipeline {
        session,
        goal,
        options,
        purpose,
        project,
        nodes,
        observer,
        notify,
        store,
        executor: None,
    };
    for stage in purpose.stages() {
        if let Transform::Plan(transform) = stage.transform {
            plan = transform(plan, &mut pipeline)?;
        }
    }
    finish(pipeline, plan)
}

impl<'a> Pipeline<'a> {
    pub fn linkage(&mut self, plan: &Plan) -> Result<Linkage, Error> {
        let definitions = self.nodes.definitions;
        externs::linkage(
            self.session,
            self.project,
            definitions,
            plan,
            self.options,
            self.notify,
        )
    }

    /// Turns the plan's units into nodes, and applies the stages of the graph.
    pub fn graph<'p>(
        &mut self,
        plan: &'p Plan,
        linkage: &Linkage,
    ) -> Result<(Graph, Inputs<'p>), Error>
    where
        'a: 'p,
    {
        let name = self.project.packages.root().program_name();
        let (mut graph, inputs) = self.nodes.graph(self.session, plan, &name, linkage)?;
        for stage in self.purpose.stages() {
            if let Transform::Graph(transform) = stage.transform {
                graph = transform(graph, &inputs, self)?;
            }
        }
        Ok((graph, inputs))
    }

    pub fn executor(&mut self) -> Result<&mut Executor<'a>, Error> {
        let (folder, executor) = self.take_executor()?;
        Ok(&mut self.executor.insert((executor, folder)).0)
    }

    pub fn take_executor(&mut self) -> Result<(WorkFolder, Executor<'a>), Error> {
        if let Some((executor, folder)) = self.executor.take() {
            return Ok((folder, executor));
        }
        let (session, root) = (&*self.session, self.project.packages.root());
        let folder = WorkFolder::enter(
            session,
            &root.path,
            root.own_folder(),
            self.goal,
            self.observer,
        )?;
        let options = sspur_exec::Options {
            budget: session.budget,
            no_cache: !session.reuse,
            no_batch: !self.options.batch,
            remote: session.remote.clone(),
            ..Default::default()
        };
        let executor = Executor::open(&folder.path, self.store, options, self.observer)?;
        Ok((folder, executor))
    }
}
