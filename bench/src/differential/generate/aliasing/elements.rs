//! Collections that lie in the elements of others: looking them up, and taking them out to put them back.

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
            out.push(copy.assign(this.changed(&copy.read(), element, 0)));
            let next_key = binary(binary(&key, "+", 1), "%", LEAST);
            let meddling = match this.random.below(10) {
                0 => Some(Statement::Assign(key.clone(), Vec::new(), next_key)),
                1 => Some(this.keep(&whole)),
                2 => Some(this.keep(&copy)),
                3 => Some(this.update_of(&whole)),
                4 => {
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
