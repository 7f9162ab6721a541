//! Finds the uses of parts that may be moves: those after which nothing reads the part.
//!
//! It walks a body backwards. Each method is given what is live after an expression, and returns
//! what is live before it. An expression is `wanted` if its states would be kept.

use super::early::EarlyRead;
use super::forms::{Form, Operand, Spot, fold_by_name, leading_fields, operands};
use super::plan::{PartSet, Plan, may_run_closures, may_unwind};
use super::sites::Site;
use crate::lower::analysis::Usage;
use crate::lower::tree;
use crate::lower::world::{World, library_kind};
use sspur_check::hir::{Arm, BinaryOp, Expr, ExprKind, ForLoop, Local, LocalId, Pattern};
use sspur_check::hir::{PatternKind, Source, Statement, Step, Update};
use sspur_library::{Inline, abi::Kind};
use std::ops::BitOr;

#[derive(Clone, Copy, Default)]
struct Live {
    parts: PartSet,
    /// Which of [`Plan::early`] are still to come. They do not stand in the way of a move.
    reads: u64,
}

impl BitOr for Live {
    type Output = Live;

    fn bitor(self, other: Live) -> Live {
        Live {
            parts: self.parts | other.parts,
            reads: self.reads | other.reads,
        }
    }
}

impl Live {
    fn with(mut self, parts: PartSet) -> Live {
        self.parts |= parts;
        self
    }
}

/// A use of a spot or a site whose states are taken only when its form has all its operands.
struct Use<'a> {
    key: &'a Expr,
    local: LocalId,
    /// What it may move.
    parts: PartSet,
    /// What it needs besides: for a site, the collections around it and the elements that it may be.
    around: PartSet,
}

struct Liveness<'a, 'p> {
    world: &'p World<'p>,
    locals: &'p [Local],
    usages: &'p [Usage],
    plan: &'p mut Plan<'a>,
    /// Whether the function's result is wanted.
    returns: bool,
    /// What is live where an error would go from here.
    on_error: Live,
    /// Whether this walk only asks what is live, before it is known what is live afterwards.
    probing: bool,
}

pub fn find_moves<'a>(
    world: &World,
    (locals, usages): (&[Local], &[Usage]),
    plan: &mut Plan<'a>,
    body: &'a Expr,
    returns: bool,
) {
    let at_exit = Live::default().with(plan.captured);
    let mut liveness = Liveness {
        world,
        locals,
        usages,
        plan,
        returns,
        on_error: at_exit,
        probing: false,
    };
    liveness.expr(body, at_exit, returns);
}

impl<'a> Liveness<'a, '_> {
    fn expr(&mut self, expr: &'a Expr, mut after: Live, wanted: bool) -> Live {
        use ExprKind::*;
        sspur_counters::count!("lower.liveness");
        if let Assign(local, update) = &expr.kind {
            return self.assignment(expr, *local, update, after);
        }
        after = self.after_operands(expr, after);
        if let Some(read) = self.early_read(expr) {
            after.reads |= 1 << read;
            return match &expr.kind {
                Index(_, index) => self.expr(index, after, false),
                _ => after,
            };
        }
        match &expr.kind {
            If(condition, then, otherwise) => {
                let then = self.expr(then, after, wanted);
                let otherwise =
                    (otherwise.as_ref()).map_or(after, |it| self.expr(it, after, wanted));
                self.condition(condition, then, otherwise)
            }
            Is(..) | Binary(BinaryOp::And | BinaryOp::Or, ..) => self.condition(expr, after, after),
            Match(subject, arms) => {
                let [any, unless_none] = self.arms(arms, after, wanted);
                let is_wanted = arms.iter().any(|arm| self.plan.binds_moved(&arm.pattern));
                self.subject(subject, unless_none, any, is_wanted)
            }
            Catch { body, arms, .. } => {
                let caught = self.arms(arms, after, wanted)[0] | self.on_error;
                let outer = std::mem::replace(&mut self.on_error, caught);
                let before = self.expr(body, after, wanted);
                self.on_error = outer;
                before
            }
            Block(statements) => self.block(statements, after, wanted),
            While(condition, body) => self.repeat(after, |this, next| {
                let body = this.expr(body, next, false);
                this.condition(condition, body, after)
            }),
            For(each) => self.for_loop(each, after),
            Return(value) => {
                let at_exit = Live::default().with(self.plan.captured);
                self.expr(value, at_exit, self.returns)
            }
            Lambda { params, body } => self.closure(params, [], body, after),
            Par(tasks) => (tasks.iter()).fold(after, |live, it| self.closure(&[], [], it, live)),
            Handle(handler) => {
                let arms = handler.arms.iter().map(|arm| (&arm.params[..], &arm.body));
                let last = handler.on_return.iter();
                arms.chain(last.map(|(pattern, body)| (std::slice::from_ref(pattern), body)))
                    .chain([(&[][..], &handler.body)])
                    .fold(after, |live, (params, body)| {
                        self.closure(&[], params, body, live)
                    })
            }
            _ if wanted => self.form(expr, after),
            _ => self.plain(expr, after),
        }
    }

    /// What is live once the operands of `expr` are known, and before it does its own work.
    fn after_operands(&self, expr: &Expr, after: Live) -> Live {
        if may_unwind(self.world, expr) {
            after | self.on_error
        } else if self.plan.captured != 0 && may_run_closures(self.world, expr) {
            after.with(self.plan.captured)
        } else {
            after
        }
    }

    /// An expression that shares or borrows its operands.
    fn plain(&mut self, expr: &'a Expr, mut after: Live) -> Live {
        if let Some(spot) = Spot::of(expr) {
            return after.with(self.plan.under(spot.local, &spot.path));
        }
        if let Some(site) = self.plan.vacating(self.world, expr) {
            let read = self.plan.read_by(&site);
            let operands = site.operands();
            let before = operands.rfold(after.with(read), |live, it| self.expr(it, live, false));
            return before.with(read);
        }
        if let Some((Inline::Length | Inline::IsEmpty, [list])) = tree::inline_call(expr)
            && let Some(spot) = Spot::of(list)
        {
            return after.with(self.plan.outermost(&spot));
        }
        let mut children = Vec::new();
        tree::children(expr, &mut |child| children.push(child));
        if let ExprKind::Call(call) = &expr.kind
            && tree::builtin(call).is_some()
            && let [receiver, _, ..] = children[..]
        {
            after = after | self.fused(receiver);
        }
        if let Some(([list, start], [so_far, element], body)) = tree::fold_with_lambda(expr) {
            let head = self.repeat(after, |this, next| {
                let before = this.expr(body, next, true);
                this.bound(so_far, this.bound(element, before))
            });
            let before = self.expr(start, head, self.plan.is_moved(so_far, &[]));
            return self.expr(list, before, false);
        }
        if let Some(([list, start, _], _)) = fold_by_name(self.world, expr) {
            let before = self.expr(start, after, true);
            return self.expr(list, before, false);
        }
        (children.iter()).rfold(after, |live, child| self.expr(child, live, false))
    }

    /// What the lambdas of a chain read. They may run late, in the loop of what consumes it.
    fn fused(&mut self, chain: &'a Expr) -> Live {
        let has_lambda = |expr: &Expr| matches!(expr.kind, ExprKind::Lambda { .. });
        let is_builtin = matches!(&chain.kind, ExprKind::Call(it) if tree::builtin(it).is_some());
        if self.probing || !is_builtin || !tree::contains(chain, &has_lambda) {
            return Live::default();
        }
        self.probe(|this| this.expr(chain, Live::default(), false))
    }

    fn form(&mut self, expr: &'a Expr, after: Live) -> Live {
        match Form::of(self.world, self.plan, expr) {
            Form::Spot(_) | Form::Site(_) | Form::Group(_) => {
                self.operands(&operands([expr], |_| true), after)
            }
            Form::Method { operands, .. } => match operands[..] {
                [map, key, value] if value.carried => self.put_back(map, [key, value], after),
                _ => self.operands(&operands, after),
            },
            Form::Call(call, convention) => {
                self.operands(&operands(&call.args, |at| convention.takes(at)), after)
            }
            Form::Apply(_, args, convention) => {
                self.operands(&operands(args, |at| convention.takes(at)), after)
            }
            Form::With(base, updates) => self.with(base, updates, after),
            Form::Field(inner, _) | Form::Payload(inner) => self.expr(inner, after, true),
            Form::Other => self.plain(expr, after),
        }
    }

    fn operands(&mut self, operands: &[Operand<'a>], mut after: Live) -> Live {
        let (mut uses, mut others) = (Vec::new(), Vec::new());
        for operand in operands {
            self.gather(*operand, &mut uses, &mut others, &mut after);
        }
        self.settle(&uses, &others, after)
    }

    /// A `put` that does without the value that the map had.
    fn put_back(&mut self, map: Operand<'a>, rest: [Operand<'a>; 2], mut after: Live) -> Live {
        let (mut uses, mut others) = (Vec::new(), Vec::new());
        self.gather(map, &mut uses, &mut others, &mut after);
        let filled = self.plan.vacancies.filled_by(rest[1].expr);
        for each in &mut uses {
            each.parts &= !filled;
            each.around &= !filled;
        }
        others.extend(rest);
        self.settle(&uses, &others, after)
    }

    fn site_use(&self, key: &'a Expr, site: &Site, updates: &[Update]) -> Use<'a> {
        let (local, path) = (site.spot.local, self.plan.vacancies.path_of(site));
        let replaced = self.plan.replaced(local, &path, updates);
        Use {
            key,
            local,
            parts: self.plan.vacancies.under(local, &path) & !replaced,
            around: self.plan.read_by(site) & !replaced,
        }
    }

    /// Sorts the members of `operand`, through any groups, into spots, sites and the rest.
    fn gather(
        &self,
        operand: Operand<'a>,
        uses: &mut Vec<Use<'a>>,
        others: &mut Vec<Operand<'a>>,
        after: &mut Live,
    ) {
        match operand
            .carried
            .then(|| Form::of(self.world, self.plan, operand.expr))
        {
            Some(Form::Spot(Spot { local, path })) => uses.push(Use {
                key: operand.expr,
                local,
                parts: self.plan.under(local, &path),
                around: 0,
            }),
            Some(Form::Site(site)) => {
                uses.push(self.site_use(operand.expr, &site, &[]));
                others.extend(operands(site.operands(), |_| false));
            }
            Some(Form::Group(members)) => {
                *after = self.after_operands(operand.expr, *after);
                for (_, member) in members {
                    self.gather(member, uses, others, after);
                }
            }
            _ => others.push(operand),
        }
    }

    /// `uses` read their spots before or among `others`, and take their states after them all.
    fn settle(&mut self, uses: &[Use<'a>], others: &[Operand<'a>], after: Live) -> Live {
        let mut live = after;
        for Use {
            key,
            local,
            parts,
            around,
        } in uses.iter().rev()
        {
            let dead = parts & !live.parts;
            let is_disturbed = || {
                let mut others = others.iter();
                others.any(|it| self.plan.is_disturbed_by(self.world, it.expr, *local, dead))
            };
            let may_vary = self.locals[local.0 as usize].mutable || *around != 0;
            if !self.probing && dead != 0 && !(may_vary && is_disturbed()) {
                self.plan.moves.insert(std::ptr::from_ref(*key), dead);
                self.plan.moved |= dead;
                for (at, read) in self.plan.early.iter_mut().enumerate() {
                    read.needed |= live.reads >> at & 1 != 0 && read.part & dead != 0;
                }
            }
            live.parts |= parts | around;
        }
        // An operand that assigns a variable hides what is live of it, but a use may come first.
        let read = uses.iter().fold(0, |set, it| set | it.parts | it.around);
        let before = (others.iter()).rfold(live, |live, it| {
            self.expr(it.expr, live.with(read), it.carried)
        });
        before.with(read)
    }

    /// `base` is the expression that is updated, or an assignment to a path in a variable.
    fn with(&mut self, base: &'a Expr, updates: &'a [Update], after: Live) -> Live {
        let (ty, spot) = match base.kind {
            ExprKind::Assign(local, _) => {
                (&self.locals[local.0 as usize].ty, Some(Spot::whole(local)))
            }
            _ => (&base.ty, Spot::of(base)),
        };
        let (used, mut others) = match (spot, self.plan.vacating(self.world, base)) {
            (Some(spot), _) => {
                let used = Use {
                    key: base,
                    local: spot.local,
                    parts: self.plan.surviving(&spot, updates),
                    around: 0,
                };
                (Some(used), Vec::new())
            }
            (_, Some(site)) => {
                let used = self.site_use(base, &site, updates);
                (Some(used), operands(site.operands(), |_| false))
            }
            _ => (None, operands([base], |_| true)),
        };
        for update in updates {
            let fields = leading_fields(update);
            let carried = match fields.len() == update.path.len() {
                true => self.world.has_part_under(ty, &fields),
                false => self.plan.vacancies.filled_by(&update.value) != 0,
            };
            let value = update.path.len()
                - update
                    .path
                    .iter()
                    .filter(|it| matches!(it, Step::Field(_)))
                    .count();
            others.extend(operands(tree::operands(update), |at| {
                carried && at == value
            }));
        }
        self.settle(used.as_slice(), &others, after)
    }

    fn assignment(
        &mut self,
        expr: &'a Expr,
        local: LocalId,
        update: &'a Update,
        mut after: Live,
    ) -> Live {
        let parts = self.plan.under(local, &[]);
        after = self.rekeyed(local, after);
        after.parts &= !parts;
        after = self.after_operands(expr, after);
        if update.path.is_empty() {
            return self.expr(&update.value, after, parts != 0);
        }
        let updates = std::slice::from_ref(update);
        self.with(expr, updates, after)
    }

    fn condition(&mut self, expr: &'a Expr, if_true: Live, if_false: Live) -> Live {
        match &expr.kind {
            ExprKind::Not(operand) => self.condition(operand, if_false, if_true),
            ExprKind::Binary(BinaryOp::And, left, right) => {
                let right = self.condition(right, if_true, if_false);
                self.condition(left, right, if_false)
            }
            ExprKind::Binary(BinaryOp::Or, left, right) => {
                let right = self.condition(right, if_true, if_false);
                self.condition(left, if_true, right)
            }
            ExprKind::Is(subject, pattern) => self.test(subject, pattern, if_true, if_false),
            _ => self.expr(expr, if_true | if_false, false),
        }
    }

    fn test(&mut self, subject: &'a Expr, pattern: &Pattern, matched: Live, failed: Live) -> Live {
        let matched = self.pattern(pattern, matched);
        let takes_any_payload = matches!(&pattern.kind, PatternKind::Construct { variant: 1, fields }
            if fields.iter().all(|(_, field)| always_matches(field)));
        let any = matched | failed;
        let unless_none = if takes_any_payload { matched } else { any };
        self.subject(subject, unless_none, any, self.plan.binds_moved(pattern))
    }

    /// A `pop` or a lookup that gives `none` has moved nothing, so only its other outcome limits a move.
    fn subject(&mut self, subject: &'a Expr, unless_none: Live, any: Live, wanted: bool) -> Live {
        let moves_only_some = wanted
            && library_kind(&subject.ty) == Some(Kind::Opt)
            && match Form::of(self.world, self.plan, subject) {
                Form::Method { operands, .. } => {
                    matches!(operands[..], [only] if Spot::of(only.expr).is_some()
                        || self.plan.vacating(self.world, only.expr).is_some_and(|it| it.is_plain()))
                }
                Form::Site(site) => site.is_optional() && site.is_plain(),
                _ => false,
            };
        match moves_only_some {
            true => self.expr(subject, unless_none, true) | any,
            false => self.expr(subject, any, wanted),
        }
    }

    /// What is live before the arms, and before those that are not for `none`.
    fn arms(&mut self, arms: &'a [Arm], after: Live, wanted: bool) -> [Live; 2] {
        let [mut any, mut unless_none] = [Live::default(); 2];
        for arm in arms.iter().rev() {
            let mut live = self.expr(&arm.body, after, wanted);
            if let Some(guard) = &arm.guard {
                live = self.condition(guard, live, any | self.on_error);
            }
            live = self.pattern(&arm.pattern, live);
            any = any | live;
            if !matches!(arm.pattern.kind, PatternKind::Construct { variant: 0, .. }) {
                unless_none = unless_none | live;
            }
        }
        [any, unless_none]
    }

    fn block(&mut self, statements: &'a [Statement], after: Live, wanted: bool) -> Live {
        let mut live = after;
        for (from_end, statement) in statements.iter().rev().enumerate() {
            live = match statement {
                Statement::Expr(expr) => self.expr(expr, live, wanted && from_end == 0),
                _ if let Some((local, params, body)) = tree::named_closure(statement) => {
                    let returns = self.plan.callees.contains_key(&local);
                    let outer = std::mem::replace(&mut self.returns, returns);
                    let live = self.rounds_of(params, [], body, live, returns);
                    self.returns = outer;
                    live
                }
                Statement::Let {
                    pattern,
                    value,
                    otherwise,
                } => {
                    let failed = otherwise.as_ref().map(|it| self.expr(it, after, wanted));
                    self.test(value, pattern, live, failed.unwrap_or_default())
                }
                Statement::Function(_) => unreachable!("it is a named closure"),
            };
        }
        live
    }

    fn for_loop(&mut self, each: &'a ForLoop, after: Live) -> Live {
        if each.over != Source::List {
            let live = self.closure(&[], [&each.pattern], &each.body, after);
            return self.closure(&[], [], &each.source, live);
        }
        let after = after | self.fused(&each.source);
        let head = self.repeat(after, |this, next| {
            let before = this.expr(&each.body, next, false);
            this.pattern(&each.pattern, before)
        });
        self.expr(&each.source, head, false)
    }

    /// Code that runs any number of times, here or later.
    fn closure<'p>(
        &mut self,
        params: &[LocalId],
        patterns: impl IntoIterator<Item = &'p Pattern> + Copy,
        body: &'a Expr,
        after: Live,
    ) -> Live {
        self.rounds_of(params, patterns, body, after, false)
    }

    fn rounds_of<'p>(
        &mut self,
        params: &[LocalId],
        patterns: impl IntoIterator<Item = &'p Pattern> + Copy,
        body: &'a Expr,
        after: Live,
        wanted: bool,
    ) -> Live {
        self.repeat(after, |this, next| {
            let live = this.expr(body, next.with(this.plan.captured), wanted);
            let live = (patterns.into_iter()).fold(live, |live, it| this.pattern(it, live));
            params.iter().rfold(live, |live, it| this.bound(*it, live))
        })
    }

    /// What is live at the head of a loop. `round` goes from the next head back to this one.
    fn repeat(&mut self, after: Live, round: impl Fn(&mut Self, Live) -> Live) -> Live {
        let head = after | self.probe(|this| round(this, after));
        if !self.probing {
            round(self, head);
        }
        head
    }

    fn probe(&mut self, walk: impl FnOnce(&mut Self) -> Live) -> Live {
        let outer = std::mem::replace(&mut self.probing, true);
        let live = walk(self);
        self.probing = outer;
        live
    }

    fn pattern(&self, pattern: &Pattern, after: Live) -> Live {
        let mut locals = Vec::new();
        tree::bindings(pattern, &mut |local| locals.push(local));
        locals.iter().rfold(after, |live, it| self.bound(*it, live))
    }

    /// What is live before `local` is bound. A closure may still hold an earlier round's variable.
    fn bound(&self, local: LocalId, mut live: Live) -> Live {
        for (at, read) in self.plan.early.iter().enumerate() {
            if read.anchor == local && live.reads >> at & 1 != 0 {
                live.reads &= !(1 << at);
                live.parts |= read.part;
            }
        }
        live = self.rekeyed(local, live);
        live.parts &= !self.plan.under(local, &[]) | self.plan.captured;
        live
    }

    /// What is live before `local` gets a value. A later store at that key is to another element.
    fn rekeyed(&self, local: LocalId, live: Live) -> Live {
        let is_live = |holder| live.parts & self.plan.under(holder, &[]) != 0;
        live.with(self.plan.vacancies.keyed_by(local, is_live))
    }

    /// The number of `expr` among the reads that can be made early, if it is one.
    fn early_read(&mut self, expr: &'a Expr) -> Option<usize> {
        let read = EarlyRead::of(expr, self.plan, self.locals, self.usages)?;
        let early = &mut self.plan.early;
        let known = early.iter().position(|it| std::ptr::eq(it.expr, expr));
        known.or_else(|| {
            (early.len() < u64::BITS as usize).then(|| {
                early.push(read);
                early.len() - 1
            })
        })
    }
}

fn always_matches(pattern: &Pattern) -> bool {
    match &pattern.kind {
        PatternKind::Tuple(parts) => parts.iter().all(always_matches),
        other => matches!(other, PatternKind::Bind(_) | PatternKind::Wildcard),
    }
}
