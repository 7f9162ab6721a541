//! Expressions that give a changed version of a value, in the forms that a compiler may do in place.

use super::places::is_structured;
use super::{Generator, LEAST};
use crate::differential::tree::*;
use crate::differential::types::{Head, Type};

fn with(base: &Expr, step: Step, value: Expr) -> Expr {
    Expr::With(Box::new(base.clone()), vec![step], Box::new(value))
}

impl Generator {
    /// `old` only reads a variable or a part of one, since it may be written several times.
    pub(super) fn changed(&mut self, old: &Expr, ty: Type, depth: usize) -> Expr {
        let inner = depth.saturating_sub(1);
        let indirect = match self.random.below(if depth == 0 || !is_structured(ty) {
            1
        } else {
            18
        }) {
            1..=4 => self.through_changer(old, ty),
            5 => self.call_local(ty),
            6 => {
                let step = self.lambda_over(&[ty, Type::INT], |this, given| {
                    this.changed(&given[0], ty, 0)
                });
                Some(binary(0, "..", self.random.between(0, 6)).method("fold", [old.clone(), step]))
            }
            8 => self.through_method(old, ty),
            9 => self.folded_by_name(old, ty),
            7 => Some(
                self.now_and_then()
                    .choose(self.any_value(ty, 0), self.changed(old, ty, inner)),
            ),
            _ => None,
        };
        indirect.unwrap_or_else(|| self.changed_directly(old, ty, depth))
    }

    fn changed_directly(&mut self, old: &Expr, ty: Type, depth: usize) -> Expr {
        let inner = depth.saturating_sub(1);
        match (ty.head, ty.arguments, self.random.below(8)) {
            (Head::Int, ..) => binary(binary(old, "+", self.number(depth)), "%", 97),
            (Head::F64, ..) => binary(binary(old, "*", Expr::Float(0.5)), "+", self.float()),
            (Head::Parameter(_), ..) => self.any_value(ty, 0),
            (Head::Str, _, 0) => Expr::Text(vec![old.clone(), self.plain_number()]),
            (Head::Str, _, 1) => binary(
                binary(old, "+", Expr::Str("é".into())),
                "+",
                self.number(depth).get("str"),
            ),
            (Head::Str, ..) => binary(old, "+", self.number(depth).get("str")),
            (Head::List, [element], _) => self.changed_list(old, *element, depth),
            (Head::Map | Head::HashMap, _, 0) => {
                old.method("remove", [binary(self.number(depth), "+", LEAST)])
            }
            (Head::Map | Head::HashMap, [_, value], 1..=4) if !is_structured(*value) => {
                old.method("put", [self.number(depth), self.any_value(*value, depth)])
            }
            (Head::Map | Head::HashMap, [_, value], 1..=3) => {
                // New keys make the table grow, and move its entries.
                let (key, default) = (self.plain_number(), self.default_for(*value));
                let found = old.method("get", [key.clone()]).method("or", [default]);
                old.method("put", [key, self.replacement(&found, *value, inner)])
            }
            (Head::Map | Head::HashMap, [_, value], _) => {
                let key = self.sure_index();
                let read_at = self.same_or_other(&key);
                let found = self.looked_up(old, ty, read_at);
                old.method("put", [key, self.replacement(&found, *value, inner)])
            }
            (Head::Set | Head::HashSet, [element], choice) => old.method(
                if choice < 2 { "remove" } else { "add" },
                [self.any_value(*element, depth)],
            ),
            (Head::Heap, _, 0..=2) => self.popped(old, "pop"),
            (Head::Heap, [element], _) => old.method("push", [self.any_value(*element, depth)]),
            (Head::Opt, [payload], _) => {
                let name = self.fresh("o");
                let new = call(
                    "some",
                    [self.replacement(&Expr::from(&name), *payload, inner)],
                );
                old.clone().matched((Pattern::Some(name), new), old)
            }
            (Head::Tuple, [first, _], _) => Expr::Tuple(vec![
                self.replacement(&old.get("0"), *first, inner),
                old.get("1"),
            ]),
            (_, _, choice) if choice < 6 && self.has_operators(ty) => self.calculated(old, ty),
            (_, _, choice) if self.is_record(ty) => {
                let types = self.readable(ty);
                let field = self.random.below(types.len());
                let mut fields: Vec<_> = (0..types.len())
                    .map(|each| old.read(Step::Field(each)))
                    .collect();
                fields[field] = self.replacement(&fields[field], types[field], depth);
                match choice % 3 {
                    0 => Expr::Construct(ty, 0, fields),
                    _ => with(old, Step::Field(field), fields.swap_remove(field)),
                }
            }
            _ => self.match_variants(old.clone(), ty, |this, variant, mut fields| {
                fields[0] = this.replacement(&fields[0], this.readable(ty)[0], 0);
                Expr::Construct(ty, variant, fields)
            }),
        }
    }

    /// Usually the old value changed, and sometimes another value.
    pub(super) fn replacement(&mut self, old: &Expr, ty: Type, depth: usize) -> Expr {
        if self.random.percent(if is_structured(ty) { 90 } else { 50 }) {
            self.changed(old, ty, depth)
        } else {
            self.any_value(ty, depth)
        }
    }

    pub(super) fn index_into(&mut self, list: &Expr, depth: usize) -> Expr {
        binary(self.number(depth), "%", list.get("len"))
    }

    fn changed_list(&mut self, old: &Expr, element: Type, depth: usize) -> Expr {
        let inner = depth.saturating_sub(1);
        match self
            .random
            .below(if is_structured(element) { 20 } else { 13 })
        {
            0..=3 => old.method("push", [self.any_value(element, depth)]),
            4 => old.method("push_front", [self.any_value(element, depth)]),
            5 => binary(old, "+", Expr::List(vec![self.any_value(element, depth)])),
            6 | 7 => {
                let shorter = match self.random.pick(&["pop_back", "pop_front", "drop", "take"]) {
                    "drop" => old.method("drop", [1.into()]),
                    "take" => old.method("take", [binary(old.get("len"), "-", 1)]),
                    pop => self.popped(old, pop),
                };
                binary(old.get("len"), ">", LEAST).choose(shorter, old)
            }
            8 if element == Type::INT => old.get(self.random.pick(&["sort", "reverse"])),
            9 => old.method(
                "map",
                [self.lambda_over(&[element], |this, given| {
                    this.replacement(&given[0], element, 0)
                })],
            ),
            8..=12 => with(
                old,
                Step::Index(self.index_into(old, depth)),
                self.any_value(element, depth),
            ),
            _ => {
                let index = self.index_into(old, 0);
                let read_at = self.same_or_other(&index);
                let new = self.changed(&old.at(read_at), element, inner);
                with(old, Step::Index(index), new)
            }
        }
    }

    /// What is left after a method that gives an element and the rest.
    fn popped(&mut self, old: &Expr, method: &'static str) -> Expr {
        let names = vec![self.fresh("e"), self.fresh("rest")];
        let rest = Expr::from(&names[1]);
        old.get(method)
            .matched((Pattern::SomeTuple(names), rest), old)
    }
}
