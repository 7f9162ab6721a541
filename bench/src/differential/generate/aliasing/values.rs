//! Values of any type: new ones, and ones that are or hold what a variable holds.

use super::places::is_structured;
use super::{Generator, LEAST};
use crate::differential::tree::*;
use crate::differential::types::{Head, Type};

impl Generator {
    /// An `Int` that costs nothing to compute, and has no effects.
    pub(super) fn plain_number(&mut self) -> Expr {
        let constant = self.random.between(0, 40);
        match self.named(Type::INT) {
            Some(name) if self.random.percent(40) => name,
            Some(name) if self.random.percent(80) => binary(binary(name, "+", constant), "%", 97),
            _ => constant.into(),
        }
    }

    /// An `Int` below 100, whose evaluation may read a collection, update one, or leave for a handler.
    pub(super) fn number(&mut self, depth: usize) -> Expr {
        let found = match self.random.below(if depth == 0 { 1 } else { 10 }) {
            1 => self.shared(Type::INT),
            7 => self.glance(),
            2 => self
                .variable(|variable| is_structured(variable.ty))
                .and_then(|variable| {
                    let has_length = !matches!(
                        variable.ty.head,
                        Head::Declared(_) | Head::Parameter(_) | Head::Opt | Head::Tuple
                    );
                    has_length.then(|| Expr::from(&variable.name).get("len"))
                }),
            3 | 4 => self.call_local(Type::INT),
            5 | 6 => {
                let signals = self
                    .handled
                    .iter()
                    .filter(|signal| signal.family != Family::Yield);
                let signals: Vec<_> = signals
                    .copied()
                    .chain(self.effects.then_some(ASK))
                    .collect();
                self.random.pick_any(&signals).map(|signal| {
                    let carried = self.any_value(signal.ty, 0);
                    self.interruption(signal, carried)
                })
            }
            _ => None,
        };
        found
            .map_or_else(|| self.plain_number(), |found| binary(found, "%", 97))
            .typed(Type::INT)
    }

    /// An `Int` that performs an operation, or now and then raises an error.
    pub(super) fn interruption(&mut self, signal: Signal, carried: Expr) -> Expr {
        let sent = Expr::Send(signal, Box::new(carried));
        match signal.family {
            Family::Bad | Family::Oops => self.now_and_then().choose(sent, self.plain_number()),
            _ => sent,
        }
    }

    pub(super) fn now_and_then(&mut self) -> Expr {
        let period = self.random.pick(&[2, 3, 5, 7]);
        let number = self.named(Type::INT).unwrap_or(0.into());
        binary(
            binary(number, "%", period),
            "==",
            self.random.between(0, period - 1),
        )
        .typed(Type::BOOL)
    }

    /// Calls a closure or a local function that gives this type.
    pub(super) fn call_local(&mut self, ty: Type) -> Option<Expr> {
        let effects = self.effects;
        let callee = self.variable(|variable| {
            let head = variable.ty.head;
            (head == Head::Function || head == Head::Closure && effects)
                && variable.ty.arguments.last() == Some(&ty)
        })?;
        let parameters = &callee.ty.arguments[..callee.ty.arguments.len() - 1];
        let arguments = parameters.iter().map(|ty| self.argument(*ty)).collect();
        Some(Expr::Apply(Box::new(Expr::Name(callee.name)), arguments))
    }

    /// Usually a value that something else holds too.
    pub(super) fn any_value(&mut self, ty: Type, depth: usize) -> Expr {
        let is_number = matches!(ty.head, Head::Int | Head::F64);
        let shared = if self.random.percent(if is_number { 15 } else { 75 }) {
            self.shared(ty)
        } else {
            None
        };
        match (shared, self.random.below(8)) {
            (None, _) => self.fresh_value(ty, depth),
            (Some(old), 0) if depth > 0 => self.changed(&old, ty, depth - 1),
            (Some(old), 1) if depth > 0 => self.disguised(old, ty),
            (Some(old), 2) if depth > 0 => self.call_local(ty).unwrap_or(old),
            (Some(old), 3) => self.through_reader(ty).unwrap_or(old),
            (Some(old), _) => old,
        }
    }

    /// An expression that looks like a new value, but that the runtime may answer with the old one or its storage.
    pub(super) fn disguised(&mut self, old: Expr, ty: Type) -> Expr {
        let empty = |list: &Expr| list.method("take", [0.into()]);
        match (ty.head, self.random.below(12)) {
            (Head::List, 0) => old.method("take", [self.random.pick(&[LEAST, 999]).into()]),
            (Head::List, 1) => old.method("drop", [0.into()]),
            (Head::List, 2) => old.method("slice", [0.into(), old.get("len")]),
            (Head::List, 3) => binary(&old, "+", empty(&old)),
            (Head::List, 4) => binary(empty(&old), "+", &old),
            (Head::List, 5) => old.method("repeat", [1.into()]),
            (Head::List, 6) => old.method(
                "filter",
                [self.lambda_over(ty.arguments, |_, _| Expr::Bool(true))],
            ),
            (Head::List, 7) => Expr::List(vec![old]).get("flatten"),
            (Head::Str, 0 | 1) => old.get("str"),
            (Head::Str, 2 | 3) => Expr::Text(vec![old]),
            (Head::Str, 4 | 5) => binary(old, "+", Expr::Str(String::new())),
            (Head::Str, 6 | 7) => binary(Expr::Str(String::new()), "+", old),
            (Head::Map | Head::HashMap | Head::Set | Head::HashSet, 0..=3)
                if ty.arguments[0] == Type::INT =>
            {
                old.method("remove", [(-1).into()])
            }
            (Head::Set | Head::HashSet, 4..=7) => old.method("union", [old.clone()]),
            (_, choice) => match choice % 4 {
                0 => call("some", [old]).method("or", [self.any_value(ty, 0)]),
                1 => Expr::List(vec![old]).get("first").get("get"),
                2 => binary(0, "..", 2).method(
                    "fold",
                    [
                        old,
                        self.lambda_over(&[ty, Type::INT], |_, given| given[0].clone()),
                    ],
                ),
                _ => self.now_and_then().choose(self.any_value(ty, 0), old),
            },
        }
    }

    pub(super) fn lambda_over(
        &mut self,
        types: &[Type],
        body: impl FnOnce(&mut Self, &[Expr]) -> Expr,
    ) -> Expr {
        self.nested(|this| {
            let parameters: Vec<_> = types
                .iter()
                .map(|ty| (this.declare(*ty, false), Some(*ty)))
                .collect();
            let given: Vec<_> = parameters
                .iter()
                .map(|(name, _)| Expr::from(name))
                .collect();
            Expr::Lambda(parameters, Box::new(body(this, &given)))
        })
    }

    /// A new value, whose parts may be shared. Above a `depth` of 0, a flat collection may fill several nodes of a tree.
    pub(super) fn fresh_value(&mut self, ty: Type, depth: usize) -> Expr {
        let is_flat = !self.readable(ty).into_iter().any(is_structured);
        let (least, most) = match (is_flat, depth) {
            (true, 1..) => {
                self.random
                    .weighted(&[(6, (LEAST, 12)), (3, (28, 70)), (1, (125, 140))])
            }
            _ => (LEAST, 4),
        };
        let length = self.random.between(least, most);
        let (range, inner) = (binary(0, "..", length), if is_flat { 0 } else { depth });
        match (ty.head, ty.arguments, self.random.below(5)) {
            (Head::Int, ..) => self.number(depth),
            (Head::F64, ..) => self.float(),
            (Head::Parameter(_), ..) => self
                .shared(ty)
                .expect("a generic helper takes a value of its type"),
            (Head::Str, _, 0 | 1) => Expr::Str("aé".repeat(length as usize / 2)),
            (Head::Str, ..) => Expr::Text(vec![
                Expr::Str("-".repeat(length as usize)),
                self.plain_number(),
            ]),
            (Head::List, [Type::INT], 0) => range,
            (Head::List, [Type::INT], 1) => {
                Expr::List((0..length.min(40)).map(Expr::from).collect())
            }
            (Head::List, [element], 1) => {
                Expr::List((0..LEAST).map(|_| self.any_value(*element, 0)).collect())
            }
            (Head::List, [element], 2) => {
                Expr::List(vec![self.any_value(*element, inner)]).method("repeat", [length.into()])
            }
            (Head::List, [element], _) => range.method(
                "map",
                [self.lambda_over(&[Type::INT], |this, _| this.any_value(*element, inner))],
            ),
            (Head::Set | Head::HashSet | Head::Heap, [element], _) => {
                let list = self.fresh_value(Head::List.of(&[*element]), depth);
                list.get(match ty.head {
                    Head::Set => "to_set",
                    Head::HashSet => "to_hash_set",
                    _ => "to_heap",
                })
            }
            (Head::Map | Head::HashMap, [_, value], _) => {
                let (map, key) = (self.fresh("m"), self.fresh("k"));
                let put = Expr::from(&map)
                    .method("put", [Expr::from(&key), self.any_value(*value, inner)]);
                let empty = call(
                    if ty.head == Head::Map {
                        "empty_map"
                    } else {
                        "hash_map"
                    },
                    [],
                );
                range.method(
                    "fold",
                    [
                        empty,
                        Expr::Lambda(vec![(map, Some(ty)), (key, None)], Box::new(put)),
                    ],
                )
            }
            (head, ..) => {
                let parts = self.readable(ty).into_iter();
                let mut parts: Vec<_> = parts.map(|part| self.any_value(part, inner)).collect();
                match head {
                    Head::Opt => call("some", parts),
                    Head::Tuple => Expr::Tuple(parts),
                    _ if self.is_record(ty) || self.random.percent(50) => {
                        Expr::Construct(ty, 0, parts)
                    }
                    _ => {
                        parts.push(self.plain_number());
                        Expr::Construct(ty, 1, parts)
                    }
                }
            }
        }
    }
}
