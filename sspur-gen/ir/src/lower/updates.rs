//! `with` and assignment: by a new version, or in place where `ownership` gives a list a state.

use super::Lowerer;
use super::builder::int;
use super::expr::Dest;
use super::locals::Place;
use super::ownership::{Owned, Spot, leading_fields};
use crate::code::{Kind, Op, Value, Var};
use sspur_check::hir::{Expr, ExprKind, LocalId, Step, Update};
use sspur_check::ty::Ty;

/// The runtime copies a record of more fields than this, so that a `with` takes a bounded amount of code.
const WIDEST_COPY: usize = 32;

/// A step of a path, with its index evaluated.
#[derive(Clone, Copy)]
pub(super) enum At {
    Field(u32),
    Index(Value),
}

impl At {
    pub fn leading_fields(path: &[At]) -> Vec<u32> {
        let fields = path.iter().map_while(|step| match step {
            At::Field(position) => Some(*position),
            At::Index(_) => None,
        });
        fields.collect()
    }
}

impl<'a> Lowerer<'a> {
    pub fn assignment(&mut self, expr: &'a Expr, local: LocalId, update: &'a Update) {
        let owned = match update.path[..] {
            [] if self.keeps_states(local) => return self.put(&update.value, Dest::Update(local)),
            [] => self.value(&update.value).into(),
            _ => {
                let (updates, value) = (std::slice::from_ref(update), self.load(local));
                let base = self.gather_spot(expr, &Spot::whole(local), updates, value);
                self.updated(base, &self.scope.local(local).ty, updates)
            }
        };
        self.write(local, owned);
    }

    /// The start of a `fold`, with its states if the accumulator can use them.
    pub fn fold_start(&mut self, start: &'a Expr, function: &Expr) -> Owned {
        match &function.kind {
            ExprKind::Lambda { params, .. } if self.keeps_states(params[0]) => self.take(start),
            _ => self.value(start).into(),
        }
    }

    /// Makes the accumulator of a `fold` a variable with states, if its body moves it.
    pub fn accumulate_in_place(&mut self, local: LocalId, start: &Owned) -> Option<Var> {
        self.keeps_states(local).then(|| {
            let var = self.var_with(Kind::Word, start.value);
            *self.scope.place(local) = Place::Variable(var);
            self.bind_states(local);
            self.write_states(local, start);
            var
        })
    }

    /// `base` after `updates`. Elements are stored last, as later operands may read the old ones.
    pub fn updated(&mut self, mut base: Owned, ty: &Ty, updates: &'a [Update]) -> Owned {
        let mut stores = Vec::new();
        for update in updates {
            let fields = leading_fields(update);
            if fields.len() == update.path.len() && self.world.has_part_under(ty, &fields) {
                let new = self.take(&update.value);
                base.value = self.replaced(base.value, ty, &field_steps(&fields), new.value);
                base.adopt(&fields, new);
                continue;
            }
            let path = self.evaluate_path(update);
            let new = self.stored_value(&update.value);
            if fields.len() < path.len() && base.has_state(&fields) {
                stores.push(self.prepare_store((base.value, ty.clone()), &path, new));
            } else {
                base.value = self.replaced(base.value, ty, &path, new.value);
                base.adopt(&fields, new.value.into());
            }
        }
        for store in stores {
            self.store_element(&mut base, store);
        }
        base
    }

    /// The value at the end of `fields`, and its type.
    pub fn along(&mut self, record: Value, ty: &Ty, fields: &[u32]) -> (Value, Ty) {
        fields.iter().fold((record, ty.clone()), |(value, ty), at| {
            let Ty::Named(name, args) = ty.bare() else {
                unreachable!("the path of an update goes only through records");
            };
            let field = &self.world.fields(name, 0)[*at as usize].ty;
            (self.word(Op::Field(value, *at)), field.substituted(args))
        })
    }

    pub fn with(&mut self, base: Value, ty: &Ty, update: &'a Update) -> Value {
        let (path, value) = (self.evaluate_path(update), self.value(&update.value));
        self.replaced(base, ty, &path, value)
    }

    fn evaluate_path(&mut self, update: &'a Update) -> Vec<At> {
        let path = update.path.iter().map(|step| match step {
            Step::Field(position) => At::Field(*position),
            Step::Index(index) => At::Index(self.value(index)),
        });
        path.collect()
    }

    /// A copy of `base` with `value` at `path`.
    pub fn replaced(&mut self, base: Value, ty: &Ty, path: &[At], value: Value) -> Value {
        match (path, ty.bare()) {
            ([At::Index(index), rest @ ..], _) => {
                let old = self.index(base, *index, &ty.args()[0]);
                let element = self.replaced(old, &ty.args()[0], rest, value);
                self.runtime("ss_list_set", &[base, *index, element])
            }
            ([At::Field(position), rest @ ..], Ty::Named(name, args)) => {
                let (slots, at) = (self.world.fields(name, 0), *position as usize);
                let old = self.word(Op::Field(base, *position));
                let new = self.replaced(old, &slots[at].ty.substituted(args), rest, value);
                self.check_changed_field(name, args, at, new);
                if slots.len() > WIDEST_COPY {
                    return self.runtime("ss_record_with", &[base, int(slots.len()), int(at), new]);
                }
                let fields = (0..slots.len() as u32).map(|word| match word == *position {
                    true => new,
                    false => self.word(Op::Field(base, word)),
                });
                let fields = fields.collect();
                self.object(fields)
            }
            _ => value,
        }
    }
}

pub(super) fn field_steps(fields: &[u32]) -> Vec<At> {
    fields.iter().copied().map(At::Field).collect()
}
