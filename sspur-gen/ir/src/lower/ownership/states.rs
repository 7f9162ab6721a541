//! Where the states of a body's locals are kept, and the code that reads and writes them.

use super::elements::Visit;
use super::liveness::find_moves;
use super::parts::Path;
use super::plan::{PartSet, Plan};
use crate::code::{Binary, Kind, Op, Value, Var};
use crate::lower::Lowerer;
use crate::lower::builder::{ZERO, int};
use crate::lower::locals::Held;
use rustc_hash::FxHashMap;
use sspur_check::hir::{Expr, ExprKind, LocalId};
use sspur_check::interface::Generic;
use sspur_library::abi::state;

#[derive(Clone, Copy)]
enum Home {
    Variable(Var),
    /// A word of the cell of a captured variable. The word at `switch` has the address of one that
    /// is not zero if several tasks may reach the cell, and then the state does not count.
    Cell {
        cell: Held,
        word: usize,
        switch: usize,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Known(Value),
    /// Whatever this part of a local has when the value is handed on. Until then it may be shared.
    Of(PartSet),
    /// The same for a part of an element: the number of the [`Visit`] that found it, and its own.
    Within(usize, usize),
}

/// A value with the states of its parts. A part that is not listed is shared.
pub struct Owned {
    pub value: Value,
    pub states: Vec<(Path, State)>,
}

impl From<Value> for Owned {
    fn from(value: Value) -> Owned {
        Owned {
            value,
            states: Vec::new(),
        }
    }
}

impl Owned {
    pub fn has_state(&self, path: &[u32]) -> bool {
        self.states.iter().any(|(at, _)| at == path)
    }

    /// Takes over the states of `member`, which now lies at `path`.
    pub fn adopt(&mut self, path: &[u32], member: Owned) {
        self.states.retain(|(at, _)| !at.starts_with(path));
        let placed = |(at, state): (Path, State)| ([path, &at].concat(), state);
        self.states.extend(member.states.into_iter().map(placed));
    }

    pub fn set_state(&mut self, path: &[u32], state: Value) {
        self.states.retain(|(at, _)| at != path);
        self.states.push((path.to_vec(), State::Known(state)));
    }

    /// `value`, which lies at `path` in this one.
    pub fn member(&self, path: &[u32], value: Value) -> Owned {
        let states = self.states.iter();
        let inside =
            states.filter_map(|(at, state)| Some((at.strip_prefix(path)?.to_vec(), *state)));
        Owned {
            value,
            states: inside.collect(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Outputs {
    /// How many frames there are while the function itself is being built.
    pub frames: usize,
    /// The address of a state word for each of these parts of its result.
    pub words: Vec<(Path, Value)>,
}

/// What the body being lowered knows of states.
#[derive(Default)]
pub struct Ownership<'a> {
    pub(super) plan: Plan<'a>,
    /// A part without a home is shared.
    homes: FxHashMap<PartSet, Home>,
    /// The states that locals are about to be bound with.
    pub(super) incoming: FxHashMap<LocalId, Vec<(Path, Value)>>,
    /// Where the states of the function's result go.
    pub(super) outputs: Outputs,
    pub(super) visits: Vec<Visit>,
    /// What each `Dest::Owned` stands for: variables for a value and its states.
    pub(super) joins: Vec<(Var, Vec<(Path, Var)>)>,
    /// Whether no bound lets a value of a type parameter take a collection or give one.
    pub(super) opaque_parameters: bool,
}

impl<'a> Lowerer<'a> {
    /// Decides the moves of the current scope. Without this, everything in it is shared.
    pub fn plan_moves(&mut self, body: &'a Expr, generics: &[Generic]) {
        // A rule shows its parameters if no row matches.
        if self.world.debug() || matches!(body.kind, ExprKind::Rule(_)) {
            return;
        }
        let (locals, usages) = (self.scope.locals, &self.scope.usages[..]);
        let ownership = &mut self.scope.ownership;
        let returns = !ownership.outputs.words.is_empty();
        let mut plan = Plan::following(self.world, (locals, usages), body, returns);
        if !plan.is_empty() {
            find_moves(self.world, (locals, usages), &mut plan, body, returns);
        }
        ownership.plan = plan;
        let mut bounds = generics.iter().flat_map(|generic| &generic.bounds);
        ownership.opaque_parameters =
            bounds.all(|bound| bound.name.package.is_empty() && bound.args.is_empty());
    }

    /// Whether assignments to `local` should bring their states along.
    pub fn keeps_states(&self, local: LocalId) -> bool {
        self.scope.ownership.plan.is_moved(local, &[])
    }

    /// The parts of `local` that need a state.
    pub(super) fn moved_parts(&self, local: LocalId) -> Vec<(PartSet, Path)> {
        let plan = &self.scope.ownership.plan;
        let moved = plan.parts(local).filter(|(bit, _)| plan.moved & bit != 0);
        moved.map(|(bit, part)| (bit, part.path.clone())).collect()
    }

    /// A new cell for a captured local: these words, then any switch and states.
    pub fn new_cell(&mut self, local: LocalId, mut words: Vec<Value>) -> Held {
        let (parts, switch) = (self.moved_parts(local), words.len());
        if !parts.is_empty() {
            words.push(self.runtime("ss_closures_are_shared", &[]));
            words.resize(words.len() + parts.len(), ZERO);
        }
        let cell = self.word(Op::New(words));
        let cell = self.hold(cell);
        for (word, (bit, _)) in (switch + 1..).zip(parts) {
            let homes = &mut self.scope.ownership.homes;
            homes.insert(bit, Home::Cell { cell, word, switch });
        }
        cell
    }

    /// Gives a local that was just bound its first states.
    pub fn bind_states(&mut self, local: LocalId) {
        if !self.keeps_states(local) {
            return;
        }
        let incoming = self.scope.ownership.incoming.remove(&local);
        let usage = self.scope.usage(local);
        let varies = self.scope.local(local).mutable || usage.accumulates;
        for (bit, path) in self.moved_parts(local) {
            let given = incoming.iter().flatten().find(|(at, _)| *at == path);
            let state = given.map_or(ZERO, |(_, state)| *state);
            if usage.captured {
                self.set_state(bit, state);
            } else if varies || state != ZERO {
                let home = Home::Variable(self.var_with(Kind::Word, state));
                self.scope.ownership.homes.insert(bit, home);
            } else {
                self.scope.ownership.homes.remove(&bit);
            }
        }
    }

    /// Gives a variable the states of the value that it was just assigned.
    pub fn write_states(&mut self, local: LocalId, owned: &Owned) {
        let mut parts = self.moved_parts(local);
        parts.retain(|(bit, path)| !owned.states.contains(&(path.clone(), State::Of(*bit))));
        let states: Vec<_> = (parts.iter())
            .map(|(_, path)| self.state_at(owned, path))
            .collect();
        for ((bit, _), state) in parts.into_iter().zip(states) {
            self.set_state(bit, state.unwrap_or(ZERO));
        }
    }

    pub(super) fn has_home(&self, part: PartSet) -> bool {
        self.scope.ownership.homes.contains_key(&part)
    }

    pub(super) fn state(&mut self, part: PartSet) -> Value {
        match self.scope.ownership.homes.get(&part).copied() {
            Some(Home::Variable(var)) => self.snapshot(var),
            Some(Home::Cell { cell, word, switch }) => {
                let cell = self.reach(cell);
                let switch = self.word(Op::Load(cell, int(switch)));
                let is_shared = self.word(Op::Load(switch, ZERO));
                let state = self.word(Op::Load(cell, int(word)));
                self.word(Op::Select(is_shared, ZERO, state))
            }
            None => ZERO,
        }
    }

    pub(super) fn set_state(&mut self, part: PartSet, state: Value) {
        match self.scope.ownership.homes.get(&part).copied() {
            Some(Home::Variable(var)) => self.assign(var, state),
            Some(Home::Cell { cell, word, .. }) => {
                let cell = self.reach(cell);
                self.store(cell, int(word), state);
            }
            None => {}
        }
    }

    /// Notes that anything may now see the parts of `local` at or below `path`.
    pub fn share(&mut self, local: LocalId, path: &[u32]) {
        self.share_parts(self.scope.ownership.plan.under(local, path));
    }

    pub(super) fn share_parts(&mut self, mut parts: PartSet) {
        while parts != 0 {
            let lowest = 1 << parts.trailing_zeros();
            self.set_state(lowest, ZERO);
            parts &= !lowest;
        }
    }

    pub fn state_at(&mut self, owned: &Owned, path: &[u32]) -> Option<Value> {
        let (_, state) = owned.states.iter().find(|(at, _)| at == path)?;
        Some(self.resolve(*state))
    }

    pub(super) fn resolve(&mut self, state: State) -> Value {
        match state {
            State::Known(state) => state,
            State::Of(part) => self.state(part),
            State::Within(visit, part) => self.state_within(visit, part),
        }
    }

    /// The address of a word that holds `state`, for a call that updates it.
    pub fn state_word(&mut self, state: Value) -> Value {
        let word = self.word(Op::Slot);
        self.store(word, ZERO, state);
        word
    }

    /// Whether a state is the address of the states of its collection's elements.
    pub(super) fn has_elements(&mut self, state: Value) -> Value {
        self.binary(Binary::Lt, Value::Int(state::MOST_PLAIN), state)
    }

    /// The state of a collection, once anything may see any of its elements.
    pub(super) fn without_elements(&mut self, state: Value) -> Value {
        match self.has_elements(state) {
            ZERO => state,
            has_elements => self.word(Op::Select(
                has_elements,
                Value::Int(state::EXCLUSIVE),
                state,
            )),
        }
    }

    /// Notes that anything may now see the elements of one part.
    pub(super) fn share_elements(&mut self, part: PartSet) {
        let state = self.state(part);
        let state = self.without_elements(state);
        self.set_state(part, state);
    }
}
