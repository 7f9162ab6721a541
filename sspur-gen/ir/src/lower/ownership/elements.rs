//! Reads a [`Site`], and finds the states of the parts of the element that it reaches.
//!
//! Those states are found anew from the outermost collection at each use. So to share a collection
//! is to share everything in it.

use super::borrows::Sight;
use super::plan::PartSet;
use super::sites::{Link, Site};
use super::states::{Owned, State};
use crate::code::{Binary, Kind, Op, Value};
use crate::lower::Lowerer;
use crate::lower::builder::{ONE, ZERO, int};
use crate::lower::world::library_kind;
use sspur_check::hir::{Expr, ExprKind, Step, Update};
use sspur_library::abi;

#[derive(Clone, Copy)]
enum Slot {
    Index(Value),
    /// An index, and the `Opt` that says whether the list has it.
    Tried(Value, Value),
    /// A map, and the `Opt` that points into its table.
    Entry(Value, Value),
}

/// The way that one reading of a site took.
#[derive(Clone)]
pub struct Visit {
    root: PartSet,
    /// For each hop: which part its collection is, the slot, and how many parts an element has.
    hops: Vec<(usize, Slot, usize)>,
}

impl<'a> Lowerer<'a> {
    /// The site that `expr` is, if its collection has a state that `later` leaves alone.
    pub(super) fn steady_site(&self, expr: &'a Expr, later: &[&Expr]) -> Option<Site<'a>> {
        let plan = &self.scope.ownership.plan;
        if !plan.is_nested || plan.moved == 0 {
            return None;
        }
        let site = Site::of(self.world, expr)?;
        let is_known =
            |it: &Expr| self.scope.already(it).is_some() || self.made_early(it).is_some();
        if site.links.iter().any(|(it, _)| is_known(it)) {
            return None;
        }
        let later: Vec<_> = site.operands().chain(later.iter().copied()).collect();
        self.steady(site.root, &later).map(|_| site)
    }

    /// The value of a site, with no change to any state.
    fn visit(&mut self, site: &Site<'a>) -> (Value, Visit) {
        let (mut value, mut before) = (self.unshared(site.root), site.root);
        let mut slots = Vec::new();
        for &(expr, link) in &site.links {
            value = match (link, &expr.kind) {
                (Link::Field(field), _) => self.field(value, &before.ty, 0, field, &expr.ty),
                (Link::Index(index), _) => {
                    let index = self.value(index);
                    slots.push(Slot::Index(index));
                    self.index(value, index, &expr.ty)
                }
                (Link::Lookup(key), ExprKind::Call(call)) => {
                    let key = self.value(key);
                    let found = self.invoke(&call.callee, &[value, key], &before.ty);
                    slots.push(match library_kind(&before.ty) {
                        Some(abi::Kind::List) => Slot::Tried(key, found),
                        _ => Slot::Entry(value, found),
                    });
                    found
                }
                _ => {
                    self.scope.evaluated.push((before, value));
                    let payload = self.value(expr);
                    self.scope.evaluated.pop();
                    payload
                }
            };
            before = expr;
        }
        if site.is_optional() {
            value = self.copy_option(value);
        }
        let hops = site.hops.iter().zip(slots);
        let visit = Visit {
            root: self.scope.ownership.plan.outermost(&site.spot),
            hops: hops
                .map(|(hop, slot)| (hop.part, slot, hop.parts.len()))
                .collect(),
        };
        (value, visit)
    }

    /// Runs `body` if the visited element has states. It is given their address, and the number of
    /// the element's first word there.
    fn with_states_of(&mut self, visit: &Visit, body: impl FnOnce(&mut Self, Value, Value)) {
        let mut states = self.state(visit.root);
        self.block(|this, none| {
            let mut first = None;
            for &(part, slot, stride) in &visit.hops {
                if let Some(first) = first {
                    let word = this.word_after(first, part);
                    states = this.word(Op::Load(states, word));
                }
                let has_elements = this.has_elements(states);
                this.break_on(has_elements, false, none);
                if let Slot::Tried(_, found) | Slot::Entry(_, found) = slot {
                    this.break_on(found, false, none);
                }
                let slot = match slot {
                    Slot::Index(index) | Slot::Tried(index, _) => index,
                    Slot::Entry(map, found) => this.runtime("ss_map_slot", &[map, found]),
                };
                first = Some(this.first_word(slot, stride));
            }
            body(this, states, first.unwrap_or(ZERO));
        });
    }

    pub(super) fn first_word(&mut self, slot: Value, stride: usize) -> Value {
        match int(stride) {
            ONE => slot,
            stride => self.binary(Binary::WrappingMul, slot, stride),
        }
    }

    pub(super) fn word_after(&mut self, first: Value, part: usize) -> Value {
        match part {
            0 => first,
            _ => self.binary(Binary::WrappingAdd, first, int(part)),
        }
    }

    pub(super) fn state_within(&mut self, visit: usize, part: usize) -> Value {
        let visit = self.scope.ownership.visits[visit].clone();
        let state = self.var_with(Kind::Word, ZERO);
        self.with_states_of(&visit, |this, states, first| {
            let word = this.word_after(first, part);
            let found = this.word(Op::Load(states, word));
            this.assign(state, found);
        });
        Value::Var(state)
    }

    fn expose(&mut self, visit: &Visit, mut sights: Vec<(usize, Sight)>) {
        sights.retain(|(_, sight)| *sight != Sight::Nothing);
        if sights.is_empty() {
            return;
        }
        self.with_states_of(visit, |this, states, first| {
            for (part, sight) in sights {
                let (word, mut state) = (this.word_after(first, part), ZERO);
                if sight == Sight::Elements {
                    state = this.word(Op::Load(states, word));
                    state = this.without_elements(state);
                }
                this.store(states, word, state);
            }
        });
    }

    /// The value of a site, for a use that keeps this much of each part that the site reaches.
    pub(super) fn read_site(&mut self, site: &Site<'a>, sights: Vec<Sight>) -> Value {
        let (value, visit) = self.visit(site);
        let parts = site.reached().map(|(part, _)| part);
        self.expose(&visit, parts.zip(sights).collect());
        value
    }

    /// The value of `expr`, if it is a site. It shares only the parts inside that value.
    pub fn site_value(&mut self, expr: &'a Expr) -> Option<Value> {
        let site = self.steady_site(expr, &[])?;
        Some(self.read_site(&site, vec![Sight::Whole; site.reached().count()]))
    }

    /// As [`Self::gather_spot`], for a site.
    pub(super) fn gather_site(&mut self, expr: &'a Expr, updates: &[Update]) -> Owned {
        let Some(site) = self.steady_site(expr, &[]) else {
            return self.value(expr).into();
        };
        let (value, visit) = self.visit(&site);
        let ownership = &mut self.scope.ownership;
        let (plan, number) = (&ownership.plan, ownership.visits.len());
        let moved = plan
            .moves
            .get(&std::ptr::from_ref(expr))
            .map_or(0, |it| *it);
        let start = plan.vacancies.path_of(&site);
        let (mut owned, mut shared) = (Owned::from(value), Vec::new());
        for (part, rest) in site.reached() {
            let replaces = |update: &Update| {
                update
                    .path
                    .iter()
                    .all(|step| matches!(step, Step::Field(_)))
                    && rest.starts_with(&super::leading_fields(update))
            };
            let path = [&start[..], rest].concat();
            if moved & plan.vacancies.at(site.spot.local, &path) != 0 {
                let state = State::Within(number, part);
                owned.states.push((site.path_in_value(rest), state));
            } else if !updates.iter().any(replaces) {
                shared.push((part, Sight::Whole));
            }
        }
        ownership.visits.push(visit.clone());
        self.expose(&visit, shared);
        owned
    }
}
