//! The one pass over a function, which meets each check with what is known there.

use crate::loops::{self, Loops};
use crate::merge::{Edge, MAX_DISTINCT_EDGES};
use crate::path::{Effort, Mark, Path};
use crate::question::Question;
use crate::range::Range;
use crate::term::{Node, Term};
use rustc_hash::FxHashMap;
use sspur_ir::code::{
    Call, Check, CheckId, CheckKind, Code, Export, Global, Label, Op, Returns, Stmt, Value,
};

/// A switch with more values than this says nothing about the value that no case lists.
const MAX_EXCLUDED_VALUES: usize = 16;

/// A check that intervals leave open, with its question if that is worth asking.
pub(crate) struct Open {
    pub check: CheckId,
    pub question: Option<Question>,
}

/// The checks of a definition that intervals leave open. One that no run reaches is not among them.
/// Questions are only worded if `asking`.
pub(crate) fn open_checks(code: &Code, effort: &'static Effort, asking: bool) -> Vec<Open> {
    let mut open = Vec::new();
    for (id, function) in (0..).zip(&code.functions).filter(|_| code.checks > 0) {
        let is_own =
            matches!(code.export, Export::Function(own) | Export::Once(own) if own.0 == id);
        let mut flow = Flow {
            code,
            asking,
            path: Path::entering(function, !is_own, effort),
            loops: loops::survey(function),
            blocks: FxHashMap::default(),
            open: &mut open,
        };
        flow.run(&function.body);
    }
    open
}

/// The end of a block that is being run.
struct Exit {
    start: Mark,
    /// `None` once a path has had too many changes to carry here.
    edges: Option<Vec<Edge>>,
    carried: usize,
    /// Whether some edge lists only what the first does.
    abridged: bool,
}

struct Flow<'a> {
    code: &'a Code,
    asking: bool,
    path: Path,
    loops: Loops,
    blocks: FxHashMap<Label, Exit>,
    open: &'a mut Vec<Open>,
}

impl Flow<'_> {
    fn run(&mut self, body: &[Stmt]) {
        for stmt in body {
            if !self.path.live {
                return;
            }
            sspur_counters::count!("smt.statements");
            self.step(stmt);
        }
    }

    fn step(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Let(var, op) => {
                let term = self.path.evaluate(op);
                if let Op::Checked(id, ..) = op {
                    let fits = self.path.make(Node::Fits(term));
                    self.oblige(*id, CheckKind::Overflow, fits);
                    self.path.narrow(term, Range::WORD);
                }
                self.path.assign(*var, term);
            }
            // It may fill in a word of a new object that nothing has read yet.
            Stmt::Store { .. } => self.path.objects = FxHashMap::default(),
            Stmt::Call(call) => self.call(call),
            Stmt::If(condition, then, otherwise) => self.branch(*condition, then, otherwise),
            Stmt::Switch(value, cases) => self.switch(*value, cases),
            Stmt::Block(label, body) => self.block(*label, body),
            Stmt::Loop(body) => {
                self.path.enter_loop(&self.loops[&std::ptr::from_ref(stmt)]);
                self.run(body);
                self.path.live = false;
            }
            Stmt::Break(to) | Stmt::Unwind { to, .. } => {
                self.reach(*to);
                self.path.live = false;
            }
            Stmt::Return(_) | Stmt::Unreachable => self.path.live = false,
            Stmt::Check(check) => self.check(check),
            Stmt::Assume(value) => {
                let term = self.path.read(*value);
                self.path.assume(term, true);
            }
            Stmt::Line(_) => {}
        }
    }

    /// Notes the check as open unless bounds show that its goal holds, and says whether it is.
    fn oblige(&mut self, check: CheckId, kind: CheckKind, goal: Term) -> bool {
        let open = self.path.decide(goal) != Some(true);
        if open {
            let asking = self.asking && kind != CheckKind::Entry;
            let question = asking.then(|| Question::about(goal, &self.path)).flatten();
            self.open.push(Open { check, question });
        }
        open
    }

    fn check(&mut self, check: &Check) {
        let goal = self.path.read(check.holds);
        if self.oblige(check.id, check.kind, goal) {
            // Describing the failure may have checks of its own.
            let mark = self.path.mark();
            self.run(&check.trap);
            self.path.rewind(mark);
            self.path.assume(goal, true);
        }
    }

    fn call(&mut self, call: &Call) {
        if let Some(result) = call.result {
            self.path.forget(result);
        }
        if let Some(label) = call.unwind {
            self.reach(label);
        }
        if let Value::Global(global) = call.target
            && let Global::Function { returns, .. } | Global::Runtime { returns, .. } =
                &self.code.globals[global.0 as usize]
        {
            self.path.live &= *returns != Returns::Never;
        }
    }

    fn branch(&mut self, condition: Value, then: &[Stmt], otherwise: &[Stmt]) {
        let condition = self.path.read(condition);
        let mut sides = [(true, then), (false, otherwise)];
        // With the side that leaves taken first, the other simply goes on.
        let leaves = matches!(
            otherwise.last(),
            Some(Stmt::Break(_) | Stmt::Unwind { .. } | Stmt::Return(_) | Stmt::Unreachable)
        );
        if leaves {
            sides.reverse();
        }
        let mark = self.path.mark();
        let mut edges = Vec::new();
        for (index, (truth, body)) in sides.into_iter().enumerate() {
            self.path.assume(condition, truth);
            let assumed = self.path.facts.len() - mark.facts;
            self.run(body);
            if index == 1 && edges.is_empty() {
                return;
            }
            edges.extend(self.path.leave(mark).map(|edge| (edge, assumed)));
        }
        // Where both sides arrive, the condition selects between them and need not be a fact too.
        let both = edges.len() == 2;
        let trim = |(edge, assumed): (Edge, _)| edge.without_facts(if both { assumed } else { 0 });
        let edges: Vec<_> = edges.into_iter().map(trim).collect();
        self.path.join(&edges, Some(condition));
    }

    fn switch(&mut self, value: Value, cases: &[(Vec<i64>, Vec<Stmt>)]) {
        let value = self.path.read(value);
        let mark = self.path.mark();
        let mut edges = Vec::new();
        for (values, body) in cases {
            if let (Some(&least), Some(&most)) = (values.iter().min(), values.iter().max()) {
                let (least, most) = (self.path.constant(least), self.path.constant(most));
                self.path.assume_that(Node::Le(least, value));
                self.path.assume_that(Node::Le(value, most));
                self.run(body);
                edges.extend(self.path.leave(mark));
            }
        }
        let listed = || cases.iter().flat_map(|(values, _)| values);
        if listed().nth(MAX_EXCLUDED_VALUES).is_none() {
            for &listed in listed() {
                let listed = self.path.constant(listed);
                let equal = self.path.make(Node::Eq(value, listed));
                self.path.assume(equal, false);
            }
        }
        edges.extend(self.path.leave(mark));
        self.path.join(&edges, None);
    }

    fn block(&mut self, label: Label, body: &[Stmt]) {
        let (start, overwritten) = (self.path.mark(), self.path.overwritten.len());
        let shadowed = self.blocks.insert(
            label,
            Exit {
                start,
                edges: Some(Vec::new()),
                carried: 0,
                abridged: false,
            },
        );
        self.run(body);
        let exit = self.blocks.remove(&label);
        let (edges, abridged) = exit.map_or((None, false), |exit| (exit.edges, exit.abridged));
        self.blocks.extend(shadowed.map(|exit| (label, exit)));
        match edges {
            Some(edges) if edges.is_empty() => {}
            Some(mut edges) => {
                let mut unlisted = Vec::new();
                if abridged {
                    unlisted = self.path.overwritten.split_off(overwritten);
                    unlisted.retain(|&var| !edges[0].lists(var));
                }
                edges.extend(self.path.leave(start));
                self.path.join(&edges, None);
                self.path.forget_known(unlisted);
            }
            None => {
                let vars = self.path.overwritten.split_off(overwritten);
                self.path.rewind(start);
                self.path.forget_known(vars);
            }
        }
    }

    /// Adds the path so far to those that reach the end of a block.
    fn reach(&mut self, label: Label) {
        let Some(exit) = self.blocks.get_mut(&label) else {
            return;
        };
        let carried = self.path.changes.len() - exit.start.changes;
        let effort = self.path.effort;
        let fits = carried <= effort.changes;
        let affordable = fits && exit.carried + carried <= effort.changes_in_all;
        match &mut exit.edges {
            // Each of many breaks would carry all that the ones before it did.
            Some(edges) if edges.len() >= MAX_DISTINCT_EDGES && !affordable => {
                exit.abridged = true;
                edges.push(self.path.edge_like(&edges[0]));
            }
            Some(edges) if fits => {
                exit.carried += carried;
                edges.push(self.path.edge_since(exit.start));
            }
            _ => exit.edges = None,
        }
    }
}
