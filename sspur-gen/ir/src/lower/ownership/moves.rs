//! Evaluates an expression together with the states of its parts.

use super::forms::{Form, Operand, Spot, is_fresh, variant_of};
use super::parts::Path;
use super::states::{Owned, State};
use crate::code::{Kind, Op, Value};
use crate::lower::builder::{ZERO, int};
use crate::lower::expr::Dest;
use crate::lower::world::{kind, library_kind};
use crate::lower::{Lowerer, tree};
use sspur_check::hir::{Expr, ExprKind, Pattern, PatternKind, Update};
use sspur_check::ty::Ty;
use sspur_library::abi::{self, state};

/// Where the rest of the collection lies in the `Opt` of a pair that a `pop` gives.
const REST_OF_POP: [u32; 2] = [0, 1];

impl<'a> Lowerer<'a> {
    /// The value of `expr`, with whatever states the plan lets it bring along.
    pub fn take(&mut self, expr: &'a Expr) -> Owned {
        let owned = self.gather(expr);
        self.settle(owned)
    }

    pub fn settle(&mut self, mut owned: Owned) -> Owned {
        for (_, state) in &mut owned.states {
            *state = State::Known(self.resolve(*state));
        }
        owned
    }

    /// As [`Self::take`], but the states of spots stay at home until the caller settles them.
    pub(super) fn gather(&mut self, expr: &'a Expr) -> Owned {
        self.at(expr, |this| this.gather_here(expr))
    }

    fn gather_here(&mut self, expr: &'a Expr) -> Owned {
        let has_parts = expr.ty == Ty::Str || !self.world.parts(&expr.ty).is_empty();
        if !has_parts || self.scope.already(expr).is_some() {
            return self.value(expr).into();
        }
        match Form::of(self.world, &self.scope.ownership.plan, expr) {
            Form::Spot(spot) => {
                let value = self.unshared(expr);
                self.gather_spot(expr, &spot, &[], value)
            }
            Form::Site(_) => self.gather_site(expr, &[]),
            Form::Group(members) => self.group(expr, &members),
            Form::Method {
                symbol,
                operands,
                types,
            } => self.method(expr, symbol, &operands, types),
            Form::With(base, updates) => {
                let owned = match Spot::of(base) {
                    Some(spot) => {
                        let value = self.unshared(base);
                        self.gather_spot(base, &spot, updates, value)
                    }
                    None if self
                        .scope
                        .ownership
                        .plan
                        .vacating(self.world, base)
                        .is_some() =>
                    {
                        self.gather_site(base, updates)
                    }
                    None => self.take(base),
                };
                let updated = self.updated(owned, &base.ty, updates);
                self.settle(updated)
            }
            Form::Call(call, convention) => self.moving_call(expr, call, &convention),
            Form::Apply(function, args, convention) => {
                self.moving_apply(expr, function, args, &convention)
            }
            Form::Field(base, field) => {
                let whole = self.take(base);
                let value = self.field(whole.value, &base.ty, 0, field, &expr.ty);
                whole.member(&[field], value)
            }
            Form::Payload(option) => {
                let whole = self.take(option);
                let value = self.payload_of_some(whole.value, &expr.ty);
                whole.member(&[0], value)
            }
            Form::Other => self.other(expr),
        }
    }

    /// `value` is what `spot` holds. Moves the parts of it that `updates` leave, or else shares them.
    pub fn gather_spot(
        &mut self,
        key: &Expr,
        spot: &Spot,
        updates: &[Update],
        value: Value,
    ) -> Owned {
        let plan = &self.scope.ownership.plan;
        let moved = plan.moves.get(&std::ptr::from_ref(key)).map_or(0, |it| *it);
        let states = plan
            .parts(spot.local)
            .filter(|(bit, _)| moved & bit != 0 && self.has_home(*bit))
            .map(|(bit, part)| (part.path[spot.path.len()..].to_vec(), State::Of(bit)))
            .collect();
        self.share_parts(plan.surviving(spot, updates) & !moved);
        Owned { value, states }
    }

    /// The value that an update stores in an element. It has states if it may have come from there.
    pub fn stored_value(&mut self, value: &'a Expr) -> Owned {
        match self.scope.ownership.plan.vacancies.filled_by(value) {
            0 => self.value(value).into(),
            _ => self.take(value),
        }
    }

    fn operand(&mut self, operand: &Operand<'a>) -> Owned {
        match operand.carried {
            true => self.gather(operand.expr),
            false => self.value(operand.expr).into(),
        }
    }

    fn group(&mut self, expr: &'a Expr, members: &[(u32, Operand<'a>)]) -> Owned {
        let (mut whole, mut words) = (Owned::from(ZERO), vec![ZERO; members.len()]);
        for (position, member) in members {
            let member = self.operand(member);
            words[*position as usize] = member.value;
            let step = self.world.step(&expr.ty, variant_of(expr), *position);
            whole.adopt(&[step], member);
        }
        whole.value = match expr.kind {
            ExprKind::Construct { variant, .. } => {
                self.check_fields(&expr.ty, variant, &words);
                self.variant(&expr.ty, variant, words)
            }
            _ => self.object(words),
        };
        whole
    }

    fn method(
        &mut self,
        expr: &'a Expr,
        symbol: &str,
        operands: &[Operand<'a>],
        types: &[Ty],
    ) -> Owned {
        let receiver = self.operand(&operands[0]);
        let mut args = vec![receiver.value];
        let mut stored = None;
        for operand in &operands[1..] {
            args.push(match operand.carried {
                true => stored.insert(self.take(operand.expr)).value,
                false => self.value(operand.expr),
            });
        }
        args.extend(types.iter().map(|ty| self.descriptor(ty)));
        let Some(state) = self.state_at(&receiver, &[]) else {
            return self.runtime(symbol, &args).into();
        };
        let (value, state) = match stored {
            Some(stored) => self.put_with_states(&expr.ty, args, &stored, state),
            None => self.call_owned(symbol, &args, state),
        };
        let pops = library_kind(&expr.ty) == Some(abi::Kind::Opt);
        let mut result = Owned::from(value);
        result.set_state(if pops { &REST_OF_POP } else { &[] }, state);
        result
    }

    /// A `put` into a map of type `ty`, which keeps the states of the value.
    fn put_with_states(
        &mut self,
        ty: &Ty,
        mut args: Vec<Value>,
        stored: &Owned,
        state: Value,
    ) -> (Value, Value) {
        let parts = self.world.element_parts(ty);
        let states = parts
            .iter()
            .map(|it| self.state_at(stored, &it.path).unwrap_or(ZERO));
        let states = states.collect();
        let word = self.state_word(state);
        args.extend([int(parts.len()), self.scratch(states), word]);
        let map = self.runtime("ss_map_put_with_states", &args);
        (map, self.word(Op::Load(word, ZERO)))
    }

    /// Calls the `_owned` form of a function of the runtime. Gives its result and the new state.
    pub fn call_owned(&mut self, symbol: &str, args: &[Value], state: Value) -> (Value, Value) {
        let word = self.state_word(state);
        let result = self.runtime(&format!("{symbol}_owned"), &[args, &[word]].concat());
        (result, self.word(Op::Load(word, ZERO)))
    }

    fn other(&mut self, expr: &'a Expr) -> Owned {
        use ExprKind::{Block, Catch, If, Match};
        if let Some(folded) = self.fold_by_name(expr) {
            return folded;
        }
        if !matches!(expr.kind, If(..) | Match(..) | Block(_) | Catch { .. }) {
            let mut owned = Owned::from(self.value(expr));
            if is_fresh(expr) {
                owned.set_state(&[], Value::Int(state::EXCLUSIVE));
            }
            if let Some((_, [accumulator, _], _)) = tree::fold_with_lambda(expr) {
                for (bit, path) in self.moved_parts(accumulator) {
                    let state = self.state(bit);
                    owned.set_state(&path, state);
                }
            }
            return owned;
        }
        let (value, parts) = (self.var(kind(&expr.ty)), self.world.parts(&expr.ty));
        let states: Vec<_> = (parts.iter())
            .map(|part| (part.path.clone(), self.var_with(Kind::Word, ZERO)))
            .collect();
        let mut owned = Owned::from(Value::Var(value));
        for (path, state) in &states {
            owned.set_state(path, Value::Var(*state));
        }
        self.scope.ownership.joins.push((value, states));
        self.put(expr, Dest::Owned(self.scope.ownership.joins.len() - 1));
        owned
    }

    /// Ends one branch of an expression that [`Self::take`] evaluates.
    pub fn join(&mut self, join: usize, branch: Owned) {
        let (value, states) = self.scope.ownership.joins[join].clone();
        self.assign(value, branch.value);
        for (path, var) in states {
            let state = self.state_at(&branch, &path);
            self.assign(var, state.unwrap_or(ZERO));
        }
    }

    /// Evaluates `subject` with its states, if a name in `patterns` can use them.
    pub fn take_subject(
        &mut self,
        subject: &'a Expr,
        patterns: &[&'a Pattern],
        guards: &[&'a Expr],
    ) -> Option<Value> {
        // A guard that fails must leave the subject unchanged and unseen for the next arm.
        let may_have_parts = |expr: &Expr| {
            matches!(expr.kind, ExprKind::Local(_))
                && matches!(expr.ty, Ty::Tuple(_) | Ty::Library(..) | Ty::Named(..))
        };
        let plan = &self.scope.ownership.plan;
        if !patterns.iter().any(|pattern| plan.binds_moved(pattern))
            || guards.iter().any(|it| tree::contains(it, &may_have_parts))
        {
            return None;
        }
        let owned = self.take(subject);
        for pattern in patterns {
            self.offer_states(&owned, pattern, &mut Path::new());
        }
        Some(owned.value)
    }

    fn offer_states(&mut self, whole: &Owned, pattern: &Pattern, path: &mut Path) {
        let is_res = library_kind(&pattern.ty) == Some(abi::Kind::Res);
        let members: Vec<(u32, &Pattern)> = match &pattern.kind {
            PatternKind::Bind(local) => {
                let states = whole.member(path, ZERO).states.into_iter();
                let states = states.map(|(at, it)| (at, self.resolve(it))).collect();
                self.scope.ownership.incoming.insert(*local, states);
                return;
            }
            PatternKind::Tuple(members) => (0..).zip(members).collect(),
            PatternKind::Construct { variant: 1, .. } if is_res => return,
            PatternKind::Construct { variant, fields } => (fields.iter())
                .map(|(at, field)| (self.world.step(&pattern.ty, *variant, *at), field))
                .collect(),
            _ => return,
        };
        for (position, member) in members {
            path.push(position);
            self.offer_states(whole, member, path);
            path.pop();
        }
    }
}
