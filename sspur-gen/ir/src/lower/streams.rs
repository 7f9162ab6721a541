//! Chains of `map`, `filter`, `zip` and the like, run an element at a time where nobody can tell.
//!
//! Each stage must behave as if it finished before the next began. Stages can share a loop if at
//! most one of them does anything but compute, or if all that any can do is overflow, since that
//! trap is the same wherever it happens. Only a stage that just computes may be left unfinished.

use super::builder::{ONE, ZERO};
use super::closures::Applicable;
use super::conduct::Conduct;
use super::loops::{Elements, Round};
use super::options::is_written_function;
use super::{Lowerer, tree};
use crate::code::{Binary, Kind, Label, Op, Value, Var};
use sspur_check::hir::{Expr, ExprKind};
use sspur_library::{Inline, Lower};

/// How far a loop is likely to read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    End,
    Part,
}

/// A call that can be a stage, with its argument.
#[derive(Clone, Copy)]
enum Step<'a> {
    Map(&'a Expr),
    Filter(&'a Expr),
    TakeWhile(&'a Expr),
    Take(&'a Expr),
    Zip(&'a Expr),
    Enumerate,
}

/// A step with its argument evaluated. A `Var` counts the elements that have passed.
enum Stage<'a> {
    Map(Applicable<'a>),
    Filter(Applicable<'a>),
    TakeWhile(Applicable<'a>),
    /// With the most elements that it lets pass, and for a `zip`, what it pairs them with.
    Limit(Var, Value, Option<Elements>),
    Enumerate(Var),
}

/// A source with the stages that its elements pass through. It can be run once.
pub(super) struct Stream<'a> {
    pub elements: Elements,
    stages: Vec<Stage<'a>>,
    /// That of the stages and the consumer together.
    pub conduct: Conduct,
    /// Whether the consumer may leave the loop before its end.
    pub may_stop: bool,
}

impl<'a> Stream<'a> {
    /// Adds a last `map` or `filter`, whose conduct was given as the consumer's.
    pub fn then(&mut self, method: Inline, function: Applicable<'a>) {
        self.stages.push(match method {
            Inline::ListMap => Stage::Map(function),
            _ => Stage::Filter(function),
        });
    }

    /// Whether it may end long before [`Lowerer::most_elements`] have been read.
    pub fn ends_at_a_test(&self) -> bool {
        self.stages
            .iter()
            .any(|stage| matches!(stage, Stage::TakeWhile(_)))
    }

    /// Whether it may give fewer than [`Lowerer::most_elements`].
    pub fn filters(&self) -> bool {
        let filters = |stage: &Stage| matches!(stage, Stage::Filter(_) | Stage::TakeWhile(_));
        self.stages.iter().any(filters)
    }
}

impl<'a> Lowerer<'a> {
    /// The runtime's function that `expr` calls, with its arguments, if the call may be replaced.
    pub fn library_call(&self, expr: &'a Expr) -> Option<(&'static str, &'a [Expr])> {
        let ExprKind::Call(call) = &expr.kind else {
            return None;
        };
        match tree::builtin(call)?.lower {
            Lower::Call { symbol, .. } if self.may_skip(expr) => Some((symbol, &call.args)),
            _ => None,
        }
    }

    /// Whether the value of `expr` need not be made.
    fn may_skip(&self, expr: &Expr) -> bool {
        !self.world.debug() && self.scope.already(expr).is_none()
    }

    /// Whether a loop over `list` could do without building it.
    pub fn is_stream(&self, list: &'a Expr) -> bool {
        self.step(list).is_some() || self.is_unbuilt(list) && self.may_skip(list)
    }

    /// The last call of `list`, with its receiver, if that can be a stage.
    fn step(&self, list: &'a Expr) -> Option<(Step<'a>, &'a Expr)> {
        if let Some((inline, [source, function])) = tree::inline_call(list) {
            let step = match inline {
                Inline::ListMap => Step::Map(function),
                Inline::ListFilter => Step::Filter(function),
                _ => return None,
            };
            return (is_written_function(function) && self.may_skip(list))
                .then_some((step, source));
        }
        let returns = |expr: &Expr| matches!(expr.kind, ExprKind::Return(_));
        match self.library_call(list)? {
            ("ss_list_enumerate", [source]) => Some((Step::Enumerate, source)),
            ("ss_list_zip", [source, other]) => Some((Step::Zip(other), source)),
            // On a list that is there anyway, `take` copies nothing.
            ("ss_list_take", [source, count])
                if !matches!(self.library_call(source), Some(("ss_list_take", _)))
                    && self.is_stream(source) =>
            {
                Some((Step::Take(count), source))
            }
            ("ss_list_take_while", [source, function])
                if is_written_function(function) && !tree::contains(function, &returns) =>
            {
                Some((Step::TakeWhile(function), source))
            }
            _ => None,
        }
    }

    /// Evaluates `list` but for its last stages, as many as can share the loop of a consumer with
    /// this conduct.
    pub fn stream(
        &mut self,
        mut list: &'a Expr,
        mut conduct: Conduct,
        mut reach: Reach,
    ) -> Stream<'a> {
        let (mut steps, mut may_stop, mut is_cut_short) = (Vec::new(), true, false);
        let wanted = reach;
        while let Some((step, source)) = self.step(list) {
            let own = match step {
                Step::Map(function) | Step::Filter(function) | Step::TakeWhile(function) => {
                    self.function_conduct(function)
                }
                _ => Conduct::Total,
            };
            match conduct.fused(own) {
                Some(both) if own == Conduct::Total || !is_cut_short => conduct = both,
                _ => break,
            }
            steps.push(step);
            list = source;
            may_stop &= own == Conduct::Total;
            is_cut_short |= matches!(step, Step::TakeWhile(_) | Step::Take(_) | Step::Zip(_));
            if matches!(step, Step::TakeWhile(_) | Step::Take(_)) {
                reach = Reach::Part;
            }
            // The operand runs before the loop, and may update in place what an earlier stage reads.
            if let Step::Take(operand) | Step::Zip(operand) = step
                && self.conduct(operand) == Conduct::Anything
            {
                break;
            }
        }
        let elements = self.listed(list, reach);
        let stages = steps.into_iter().rev().map(|step| self.stage(step, wanted));
        Stream {
            elements,
            stages: stages.collect(),
            conduct,
            may_stop,
        }
    }

    fn stage(&mut self, step: Step<'a>, reach: Reach) -> Stage<'a> {
        match step {
            Step::Map(function) => Stage::Map(self.applicable(function)),
            Step::Filter(function) => Stage::Filter(self.applicable(function)),
            Step::TakeWhile(function) => Stage::TakeWhile(self.applicable(function)),
            Step::Take(count) => {
                let count = self.value(count);
                let is_negative = self.binary(Binary::Lt, count, ZERO);
                let most = self.word(Op::Select(is_negative, ZERO, count));
                Stage::Limit(self.var_with(Kind::Word, ZERO), most, None)
            }
            Step::Zip(other) => {
                let other = self.listed(other, reach);
                let most = self.size(&other);
                Stage::Limit(self.var_with(Kind::Word, ZERO), most, Some(other))
            }
            Step::Enumerate => Stage::Enumerate(self.var_with(Kind::Word, ZERO)),
        }
    }

    /// How many elements come out of the stream if no stage rejects any.
    pub fn most_elements(&mut self, stream: &Stream<'a>) -> Value {
        let mut most = self.size(&stream.elements);
        for stage in &stream.stages {
            if let Stage::Limit(_, limit, _) = *stage {
                let is_less = self.binary(Binary::Lt, limit, most);
                most = self.word(Op::Select(is_less, limit, most));
            }
        }
        most
    }

    /// Runs `consume` on each element that comes out of the stream.
    pub fn run(&mut self, stream: &Stream<'a>, consume: impl FnOnce(&mut Self, Value, Round)) {
        self.each(&stream.elements, |this, mut element, round| {
            for stage in &stream.stages {
                if let Stage::Limit(passed, most, _) = *stage {
                    let passed = this.snapshot(passed);
                    let has_room = this.binary(Binary::Lt, passed, most);
                    this.break_on(has_room, false, round.done);
                }
            }
            for stage in &stream.stages {
                element = this.pass(stage, element, round);
            }
            consume(this, element, round);
        });
    }

    /// What a stage makes of an element, unless it ends the round or the loop.
    fn pass(&mut self, stage: &Stage<'a>, element: Value, round: Round) -> Value {
        match stage {
            Stage::Map(function) => return self.apply(*function, &[element]),
            Stage::Filter(function) => self.jump_applied(*function, element, false, round.next),
            Stage::TakeWhile(function) => self.jump_applied(*function, element, false, round.done),
            Stage::Limit(passed, _, other) => {
                let position = self.advance(*passed);
                if let Some(other) = other {
                    let partner = self.nth(other, position);
                    return self.object(vec![element, partner]);
                }
            }
            Stage::Enumerate(passed) => {
                let position = self.advance(*passed);
                return self.object(vec![position, element]);
            }
        }
        element
    }

    /// Adds one to `counter`, and gives what it was.
    fn advance(&mut self, counter: Var) -> Value {
        let before = self.snapshot(counter);
        let after = self.binary(Binary::WrappingAdd, before, ONE);
        self.assign(counter, after);
        before
    }

    pub fn jump_applied(
        &mut self,
        function: Applicable<'a>,
        element: Value,
        expected: bool,
        label: Label,
    ) {
        if let Applicable::Lambda(params, body) = function {
            self.bind_all(params.iter().copied(), &[element]);
            return self.jump(body, expected, label);
        }
        let answer = self.apply(function, &[element]);
        self.break_on(answer, expected, label);
    }
}
