//! Collections that lie in the elements of others: looking them up, and taking them out to put them back.

use super::others::READER;
use super::places::{Place, is_structured};
use super::{Generator, LEAST};
use crate::differential::generate::Variable;
use crate::differential::tree::*;
use crate::differential::types::{Head, Type};

/// The type of the elements of a list or of the values of a map, if they can hold a collection.
fn element_of(ty: Type) -> Option<Type> {
    let is_keyed = matches!(ty.head, Head::List | Head::Map | Head::HashMap);
    let element = ty.arguments.last().copied();
    element.filter(|it| is_keyed && is_structured(*it))
}

impl Generator {
    /// The element at a key that the list or map has.
    pub(super) fn looked_up(&mut self, whole: &Expr, ty: Type, key: Expr) -> Expr {
        let found = whole.method("get", [key]);
        match self.random.percent(50) {
            true => found.get("get"),
            false => found.method(
                "or",
                [self.default_for(ty.arguments[ty.arguments.len() - 1])],
            ),
        }
    }

    /// A value that takes little text, since it may be written many times.
    pub(super) fn default_for(&mut self, ty: Type) -> Expr {
        if let Some(name) = self.named(ty).filter(|_| self.random.percent(70)) {
            return name;
        }
        self.nested(|this| {
            // Without variables to read, a new value does not lead to further defaults.
            let outer = this.scope.clone();
            this.scope.retain(|it| it.ty.head.is_parameter());
            let value = this.fresh_value(ty, 0);
            this.scope = outer;
            value
        })
    }

    /// Usually the key itself, and sometimes one that may or may not equal it.
    pub(super) fn same_or_other(&mut self, key: &Expr) -> Expr {
        match self.random.percent(85) {
            true => key.clone(),
            false => self.sure_index(),
        }
    }

    /// Something that holds elements of `whole` and not `whole` itself, with its type.
    pub(super) fn holding_elements(&mut self, whole: &Expr, ty: Type) -> Option<(Expr, Type)> {
        let element = element_of(ty)?;
        let option = Head::Opt.of(&[element]);
        Some(match (ty.head, self.random.below(3)) {
            (_, 0) => (whole.method("get", [self.sure_index()]), option),
            (Head::List, _) => (whole.get(self.random.pick(&["first", "last"])), option),
            (_, 1) => (whole.get("values").get("first"), option),
            _ => (whole.get("values"), Head::List.of(&[element])),
        })
    }

    /// A changed version of `old` that differs only inside the elements at `key`, on every level.
    fn touched(&mut self, old: &Expr, ty: Type, key: &Expr) -> Expr {
        let with = |step, new| Expr::With(Box::new(old.clone()), vec![step], Box::new(new));
        let first = self.readable(ty).first().copied();
        match (element_of(ty), ty.head, first) {
            (Some(element), Head::List, _) => with(
                Step::Index(key.clone()),
                self.touched(&old.at(key), element, key),
            ),
            (Some(element), ..) => {
                let found = old.method("get", [key.clone()]).get("get");
                old.method("put", [key.clone(), self.touched(&found, element, key)])
            }
            (_, _, Some(field)) if self.is_record(ty) && is_structured(field) => with(
                Step::Field(0),
                self.touched(&old.read(Step::Field(0)), field, key),
            ),
            (_, Head::List, Some(Type::INT)) if self.random.percent(70) => {
                with(Step::Index(key.clone()), self.plain_number())
            }
            _ => self.changed(old, ty, 0),
        }
    }

    /// Updates each of the first elements in turn, often enough that nothing else sees any.
    fn warmed(&mut self, whole: &Place, rounds: i64) -> Statement {
        self.nested(|this| {
            let round = this.declare(Type::INT, false);
            let key = binary(&round, "%", LEAST);
            let mut place = whole.clone();
            while let Some(element) = element_of(place.ty)
                && place.ty.head == Head::List
                && this.random.percent(60)
            {
                place.path.push(Step::Index(key.clone()));
                place.ty = element;
            }
            let update = place.assign(this.touched(&place.read(), place.ty, &key));
            Statement::For(round, binary(0, "..", rounds), vec![update])
        })
    }

    /// Gives the elements of a list or map states, lets something see one or moves them about, and
    /// updates them again.
    pub(super) fn work_on_elements(&mut self, mut whole: Place) -> Option<Vec<Statement>> {
        while element_of(whole.ty).is_none() && self.is_record(whole.ty) {
            whole.path.push(Step::Field(0));
            whole.ty = self.readable(whole.ty)[0];
        }
        element_of(whole.ty)?;
        let mut out = vec![self.warmed(&whole, 24)];
        for _ in 0..self.random.between(1, 3) {
            out.extend(self.disturbed(&whole));
            out.push(self.warmed(&whole, 18));
        }
        Some(out)
    }

    fn disturbed(&mut self, whole: &Place) -> Vec<Statement> {
        let (old, ty) = (whole.read(), whole.ty);
        let element = ty.arguments[ty.arguments.len() - 1];
        let is_list = ty.head == Head::List;
        let store_at = |key: Expr, value| match is_list {
            true => {
                let path = [&whole.path[..], &[Step::Index(key)]].concat();
                Statement::Assign(whole.root.name.clone(), path, value)
            }
            false => whole.assign(old.method("put", [key, value])),
        };
        let found = match self.random.below(12) {
            0 => self.holding_elements(&old, ty),
            1 => {
                let reader = self
                    .function_where(|it| it.name.starts_with(READER) && it.parameters[0].1 == ty);
                reader.map(|it| {
                    (
                        call(&it.name, [old.clone(), self.plain_number()]),
                        it.result,
                    )
                })
            }
            2 | 3 => {
                let mixed = self.mixed_up(&old, ty);
                return vec![whole.assign(mixed)];
            }
            4 => {
                let other = self.read_part(old.clone(), ty, 0);
                return vec![store_at(self.sure_index(), other)];
            }
            5 => {
                let value = self.fresh_value(element, 0);
                let kept = self.declare(element, false);
                let stored = store_at(self.sure_index(), Expr::from(&kept));
                return vec![Statement::Let(kept, value), stored];
            }
            6..=8 => return Vec::from_iter(self.taken_and_put_back(whole)),
            9 | 10 => {
                // Slots that hold shared elements change places with those that do not.
                let value = self.fresh_value(element, 0);
                let (kept, round) = (self.declare(element, false), self.fresh("i"));
                let (grown, shrunk) = match is_list {
                    true => (
                        old.method("push", [Expr::from(&kept)]),
                        match self.random.percent(70) {
                            true => old.method("drop", [1.into()]),
                            false => old.method("take", [binary(old.get("len"), "-", 1)]),
                        },
                    ),
                    false => {
                        let key = binary(&round, "+", LEAST);
                        (
                            old.method("put", [key.clone(), Expr::from(&kept)]),
                            old.method("remove", [key]),
                        )
                    }
                };
                let count = if is_list {
                    2
                } else {
                    self.random.between(6, 24)
                };
                let each = |new| {
                    Statement::For(
                        round.clone(),
                        binary(0, "..", count),
                        vec![whole.assign(new)],
                    )
                };
                let mut out = vec![Statement::Let(kept.clone(), value), each(grown)];
                if !is_list {
                    let key = self.sure_index();
                    out.push(
                        whole.assign(
                            old.method("remove", [key.clone()])
                                .method("put", [key, Expr::from(&kept)]),
                        ),
                    );
                }
                out.push(each(shrunk));
                return out;
            }
            _ => None,
        };
        let (value, ty) = found.unwrap_or_else(|| (self.read_part(old.clone(), ty, 0), element));
        vec![self.binding(ty, value)]
    }

    /// Takes an element into a variable, changes that, and stores it. In between, code may read the
    /// old element or change the key.
    pub(super) fn taken_and_put_back(&mut self, focus: &Place) -> Option<Statement> {
        let around = self.overlapping(focus);
        let whole = [focus.clone(), around]
            .into_iter()
            .find(|it| element_of(it.ty).is_some())?;
        let element = element_of(whole.ty)?;
        Some(self.rounds(|this| {
            let (key, name) = (this.fresh("key"), this.fresh("taken"));
            let mut out = vec![Statement::Var(key.clone(), this.sure_index())];
            let old = match whole.ty.head {
                Head::List if this.random.percent(70) => whole.read().at(&key),
                _ if this.random.percent(30) => {
                    let found = this.fresh("o");
                    let arm = (Pattern::Some(found.clone()), Expr::Name(found));
                    let option = whole.read().method("get", [Expr::from(&key)]);
                    option.matched(arm, this.default_for(element))
                }
                _ => this.looked_up(&whole.read(), whole.ty, Expr::from(&key)),
            };
            out.push(Statement::Var(name.clone(), old));
            let taken = Variable {
                name,
                ty: element,
                mutable: true,
            };
            let copy = Place::of(taken.clone());
            out.push(copy.assign(this.touched(&copy.read(), element, &Expr::from(&key))));
            let next_key = binary(binary(&key, "+", 1), "%", LEAST);
            let meddling = match this.random.below(11) {
                0 | 6 => Some(Statement::Assign(key.clone(), Vec::new(), next_key)),
                1 => Some(this.keep(&whole)),
                2 => Some(this.keep(&copy)),
                3 => Some(this.update_of(&whole)),
                4 | 7 => {
                    let other = this.read_part(whole.read(), whole.ty, 0);
                    Some(this.add_to_check(call("fingerprint", [other.get("str")])))
                }
                5 => this.handled.last().copied().map(|it| this.send(it, &whole)),
                _ => None,
            };
            out.extend(meddling);
            let stored = match whole.ty.head {
                Head::List => {
                    let mut slot = whole.clone();
                    slot.path.push(Step::Index(Expr::from(&key)));
                    slot.assign(copy.read())
                }
                _ => whole.assign(whole.read().method("put", [Expr::from(&key), copy.read()])),
            };
            out.push(match this.random.percent(10) {
                true => Statement::If(this.now_and_then(), vec![stored], Vec::new()),
                false => stored,
            });
            if this.random.percent(15) {
                out.push(this.update_of(&whole));
                this.scope.push(taken);
            }
            out
        }))
    }

    /// A number from a `match` that binds no collection.
    pub(super) fn glance(&mut self) -> Option<Expr> {
        let variable = self.variable(|variable| is_structured(variable.ty))?;
        let place = self.inside(Place::of(variable), 40, is_structured);
        let declared = self
            .tree
            .declaration(place.ty)
            .filter(|it| it.variants.len() > 1);
        let Some(declared) = declared else {
            let arm = (Pattern::Some("_".into()), 1.into());
            return (place.ty.head == Head::Opt).then(|| place.read().matched(arm, 0));
        };
        let arms = (0..).zip(&declared.variants).map(|(number, variant)| {
            let names = vec!["_".to_string(); variant.fields.len()];
            (
                Pattern::Variant(variant.name.clone(), names),
                Expr::Int(number),
            )
        });
        Some(Expr::Match(Box::new(place.read()), arms.collect()))
    }
}
