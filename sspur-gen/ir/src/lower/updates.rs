//! `with` and assignment: by a new version, or in place where `ownership` gives a list a state.

use super::Lowerer;
use super::builder::{ZERO, int};
use super::expr::Dest;
use super::locals::Place;
use super::ownership::{Owned, Spot, is_grid, leading_fields};
use crate::code::{Binary, Kind, Op, Stmt, Value, Var};
use sspur_check::hir::{Expr, ExprKind, LocalId, Step, Update};
use sspur_check::ty::Ty;
use sspur_library::abi::layout;

/// The runtime copies a record of more fields than this, so that a `with` takes a bounded amount of code.
const WIDEST_COPY: usize = 32;

/// A step of a path, with its index evaluated.
#[derive(Clone, Copy)]
enum At {
    Field(u32),
    Index(Value),
}

/// An element that is ready to be stored in a list, with its indexes checked.
struct Store {
    /// Leads to the list.
    fields: Vec<u32>,
    index: Value,
    /// For a cell of a grid, its row and its index in that.
    cell: Option<[Value; 2]>,
    element: Value,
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
            let (path, value) = self.evaluate_update(update);
            let ([At::Index(index), rest @ ..], true) =
                (&path[fields.len()..], base.has_state(&fields))
            else {
                base.value = self.replaced(base.value, ty, &path, value);
                base.adopt(&fields, value.into());
                continue;
            };
            let (list, list_ty) = self.along(base.value, ty, &fields);
            let (cell, element) = match rest {
                [At::Index(column), rest @ ..] if is_grid(&list_ty) => {
                    let row_ty = &list_ty.args()[0];
                    let row = self.index(list, *index, row_ty);
                    let cell = self.replaced_element(row, row_ty, *column, rest, value);
                    (Some([row, *column]), cell)
                }
                _ => (
                    None,
                    self.replaced_element(list, &list_ty, *index, rest, value),
                ),
            };
            stores.push(Store {
                fields,
                index: *index,
                cell,
                element,
            });
        }
        for store in &stores {
            self.store_element(&mut base, ty, store);
        }
        base
    }

    /// The value at the end of `fields`, and its type.
    fn along(&mut self, record: Value, ty: &Ty, fields: &[u32]) -> (Value, Ty) {
        fields.iter().fold((record, ty.clone()), |(value, ty), at| {
            let Ty::Named(name, args) = ty.bare() else {
                unreachable!("the path of an update goes only through records");
            };
            let field = &self.world.fields(name, 0)[*at as usize].ty;
            (self.word(Op::Field(value, *at)), field.substituted(args))
        })
    }

    /// A plain store if the list is exclusive. Otherwise the runtime gives another list, and the
    /// records around it are built anew.
    fn store_element(&mut self, base: &mut Owned, ty: &Ty, store: &Store) {
        let (list, list_ty) = self.along(base.value, ty, &store.fields);
        let before = self.state_at(base, &store.fields).unwrap_or(ZERO);
        let whole = self.var_with(Kind::Word, base.value);
        let state = self.var_with(Kind::Word, before);
        self.block(|this, stored| {
            this.block(|this, shared| {
                let (mut list, mut state, mut index) = (list, before, store.index);
                if let Some([row, column]) = store.cell {
                    let has_rows = this.has_rows(state);
                    this.break_on(has_rows, false, shared);
                    (list, state, index) = (row, this.word(Op::Load(state, index)), column);
                }
                let is_exclusive = this.binary(Binary::Lt, ZERO, state);
                this.break_on(is_exclusive, false, shared);
                if store.cell.is_none() && is_grid(&list_ty) {
                    this.share_row(state, index);
                }
                let elements = this.word(Op::Load(list, Value::Int(layout::DATA.into())));
                this.store(elements, index, store.element);
                this.emit(Stmt::Break(stored));
            });
            let (symbol, args) = match store.cell {
                Some([_, column]) => (
                    "ss_grid_set",
                    vec![list, store.index, column, store.element],
                ),
                None => ("ss_list_set", vec![list, store.index, store.element]),
            };
            let (new, after) = this.call_owned(symbol, &args, before);
            let rebuilt = this.replaced(base.value, ty, &field_steps(&store.fields), new);
            this.assign(whole, rebuilt);
            this.assign(state, after);
        });
        base.value = Value::Var(whole);
        base.set_state(&store.fields, Value::Var(state));
    }

    pub fn with(&mut self, base: Value, ty: &Ty, update: &'a Update) -> Value {
        let (path, value) = self.evaluate_update(update);
        self.replaced(base, ty, &path, value)
    }

    fn evaluate_update(&mut self, update: &'a Update) -> (Vec<At>, Value) {
        let path = update.path.iter().map(|step| match step {
            Step::Field(position) => At::Field(*position),
            Step::Index(index) => At::Index(self.value(index)),
        });
        (path.collect(), self.value(&update.value))
    }

    /// A copy of `base` with `value` at `path`.
    fn replaced(&mut self, base: Value, ty: &Ty, path: &[At], value: Value) -> Value {
        match (path, ty.bare()) {
            ([At::Index(index), rest @ ..], _) => {
                let element = self.replaced_element(base, ty, *index, rest, value);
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

    fn replaced_element(
        &mut self,
        list: Value,
        ty: &Ty,
        index: Value,
        rest: &[At],
        value: Value,
    ) -> Value {
        let element = &ty.args()[0];
        let old = self.index(list, index, element);
        self.replaced(old, element, rest, value)
    }
}

fn field_steps(fields: &[u32]) -> Vec<At> {
    fields.iter().copied().map(At::Field).collect()
}
