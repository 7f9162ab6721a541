//! Where each local and each type argument is kept, and how closures reach them.

use super::Lowerer;
use super::analysis::{self, Usage};
use super::builder::{ONE, ZERO};
use super::ownership::{Owned, Ownership};
use super::template::Template;
use super::world::kind;
use crate::code::{CheckKind, FunctionId, Kind, Named, Op, Value, Var};
use sspur_check::hir::{Body, Expr, Local, LocalId};
use sspur_check::ty::Ty;

/// A value that never changes, and the frame that it belongs to.
#[derive(Clone, Copy)]
pub(super) struct Held {
    frame: usize,
    value: Value,
}

#[derive(Clone, Copy, Default)]
pub(super) enum Place {
    #[default]
    Unbound,
    Fixed(Held),
    /// Bound by the alternatives of a pattern, each of which assigns it.
    Alternative(Var),
    /// A `var` that no closure uses.
    Variable(Var),
    /// The first word of an object that closures share.
    Cell(Held),
    /// A cell that a local function got before the local's binding ran. Its second word is 1 once it has.
    Late(Held),
    Function(Held, FunctionId),
}

#[derive(Clone, Copy)]
pub(super) struct TypeArgument {
    pub descriptor: Held,
    /// Whether the descriptor may lead `==` to a written impl.
    pub has_eq: bool,
}

/// The body or clause being lowered.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub locals: &'a [Local],
    pub usages: Vec<Usage>,
    pub places: Vec<Place>,
    /// One for each type parameter, and then for each row parameter, the last one first.
    pub types: Vec<TypeArgument>,
    pub in_clause: bool,
    /// The clause is a copy that `verify` checks at a call. Its own calls are checked in the callee.
    pub at_call: bool,
    /// The clause is known to hold, so nothing in it traps.
    pub assuming: bool,
    /// The runtime's frame for the handler whose arm this is.
    pub handler: Option<Held>,
    /// Expressions whose values a failed test shows, and which must not run again.
    pub evaluated: Vec<(&'a Expr, Value)>,
    pub ownership: Ownership<'a>,
}

impl<'a> Scope<'a> {
    pub fn new(body: &'a Body, types: Vec<TypeArgument>) -> Self {
        let places = vec![Place::Unbound; body.locals.len()];
        Scope {
            locals: &body.locals,
            usages: analysis::usages(body),
            places,
            types,
            ..Scope::default()
        }
    }

    pub fn place(&mut self, local: LocalId) -> &mut Place {
        &mut self.places[local.0 as usize]
    }

    pub fn usage(&self, local: LocalId) -> Usage {
        self.usages[local.0 as usize]
    }

    pub fn local(&self, local: LocalId) -> &'a Local {
        &self.locals[local.0 as usize]
    }

    pub fn already(&self, expr: &Expr) -> Option<Value> {
        self.evaluated
            .iter()
            .find(|(known, _)| std::ptr::eq(*known, expr))
            .map(|(_, value)| *value)
    }
}

impl<'a> Lowerer<'a> {
    pub fn within<T>(&mut self, scope: Scope<'a>, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = build(self);
        self.scope = outer;
        result
    }

    pub fn hold(&self, value: Value) -> Held {
        Held {
            frame: self.frames.len().saturating_sub(1),
            value,
        }
    }

    /// The held value in the current frame, captured by each closure on the way.
    pub fn reach(&mut self, held: Held) -> Value {
        let Value::Var(var) = held.value else {
            return held.value;
        };
        Value::Var(
            self.frames[held.frame + 1..]
                .iter_mut()
                .fold(var, |var, frame| frame.capture(var)),
        )
    }

    pub fn bind(&mut self, id: LocalId, value: Value) {
        let (local, usage) = (self.scope.local(id), self.scope.usage(id));
        let before = *self.scope.place(id);
        let place = match before {
            Place::Alternative(var) => return self.assign(var, value),
            Place::Late(cell) => {
                let cell = self.reach(cell);
                self.store(cell, ZERO, value);
                self.store(cell, ONE, ONE);
                before
            }
            _ if local.mutable && usage.captured => {
                let cell = self.new_cell(id, vec![value]);
                if self.world.debug() {
                    let address = self.var_with(Kind::Word, cell.value);
                    self.name_variable(local, address, value, true);
                }
                Place::Cell(cell)
            }
            _ if local.mutable => Place::Variable(self.named_var(local, value)),
            _ if self.world.debug() && !self.scope.in_clause => {
                let var = self.named_var(local, value);
                Place::Fixed(self.hold(Value::Var(var)))
            }
            _ => Place::Fixed(self.hold(value)),
        };
        *self.scope.place(id) = place;
        self.bind_states(id);
        self.fetch_early(id);
    }

    pub fn bind_all(&mut self, locals: impl IntoIterator<Item = LocalId>, values: &[Value]) {
        locals
            .into_iter()
            .zip(values)
            .for_each(|(local, value)| self.bind(local, *value));
    }

    fn named_var(&mut self, local: &Local, value: Value) -> Var {
        let var = self.var_with(kind(&local.ty), value);
        if self.world.debug() {
            self.name_variable(local, var, value, false);
        }
        var
    }

    /// Lets a debugger show `local`, which starts as `first`.
    fn name_variable(&mut self, local: &Local, value: Var, first: Value, is_in_cell: bool) {
        let is_number = matches!(local.ty, Ty::Int | Ty::F64) && !is_in_cell;
        let descriptor = (!is_number).then(|| {
            let descriptor = self.descriptor(&local.ty);
            self.var_with(Kind::Word, descriptor)
        });
        let function = &mut self.frame().function;
        let parameter = match first {
            Value::Var(var) if var.0 < function.params => Some(var),
            _ => None,
        };
        function.names.push(Named {
            name: local.name.clone(),
            value,
            descriptor,
            is_in_cell,
            parameter,
        });
    }

    /// Lets a debugger show a local of an outer function, from its first use in this one on.
    fn name_capture(&mut self, local: &Local, held: Held, is_in_cell: bool) {
        let is_captured = held.frame + 1 < self.frames.len() && !self.scope.in_clause;
        if is_captured
            && !self
                .frame()
                .function
                .names
                .iter()
                .any(|it| it.name == local.name)
        {
            let value = self.reach(held);
            let var = self.var_with(
                if is_in_cell {
                    Kind::Word
                } else {
                    kind(&local.ty)
                },
                value,
            );
            self.name_variable(local, var, ZERO, is_in_cell);
        }
    }

    /// The local's value, which anything may now keep.
    pub fn read(&mut self, id: LocalId) -> Value {
        self.share(id, &[]);
        self.load(id)
    }

    /// The local's value, with no change to its states.
    pub fn load(&mut self, id: LocalId) -> Value {
        let local = self.scope.local(id);
        match *self.scope.place(id) {
            Place::Fixed(held) if self.world.debug() => self.name_capture(local, held, false),
            Place::Cell(held) if self.world.debug() => self.name_capture(local, held, true),
            _ => {}
        }
        match *self.scope.place(id) {
            Place::Fixed(held) | Place::Function(held, _) => self.reach(held),
            Place::Variable(var) => self.snapshot(var),
            Place::Cell(cell) => {
                let cell = self.reach(cell);
                self.compute(kind(&local.ty), Op::Load(cell, ZERO))
            }
            Place::Late(cell) => {
                let cell = self.reach(cell);
                let bound = self.word(Op::Load(cell, ONE));
                let message =
                    Template::new(&format!("'{}' is used before it has a value", local.name));
                self.check(CheckKind::Other, bound, |this| this.trap(message));
                self.compute(kind(&local.ty), Op::Load(cell, ZERO))
            }
            // Its binding was in code that can never run, so neither can this.
            Place::Unbound | Place::Alternative(_) => ZERO,
        }
    }

    pub fn write(&mut self, id: LocalId, owned: Owned) {
        match *self.scope.place(id) {
            Place::Variable(var) => self.assign(var, owned.value),
            Place::Cell(cell) | Place::Late(cell) => {
                let cell = self.reach(cell);
                self.store(cell, ZERO, owned.value);
            }
            _ => {}
        }
        self.write_states(id, &owned);
    }
}
