//! Statements that update one place many times, keep old copies of it, and show those afterwards.

use super::Generator;
use super::places::{Place, is_structured};
use crate::differential::generate::Variable;
use crate::differential::tree::*;
use crate::differential::types::{Head, Type};

/// The name of each function's or task's checksum starts so. Code that cannot log adds what it sees to that.
const CHECK: &str = "check";

impl Generator {
    pub(super) fn start_check(&mut self, start: Expr) -> Statement {
        let name = self.fresh(CHECK);
        self.scope.push(Variable {
            name: name.clone(),
            ty: Type::INT,
            mutable: true,
        });
        Statement::Var(name, start)
    }

    fn check_name(&self) -> &String {
        let mut names = self.scope.iter().map(|variable| &variable.name);
        names
            .rfind(|name| name.starts_with(CHECK))
            .expect("statements follow `start_check`")
    }

    pub(super) fn check(&self) -> Expr {
        self.check_name().into()
    }

    pub(super) fn add_to_check(&self, number: Expr) -> Statement {
        let sum = binary(number, "+", binary(self.check(), "*", 31));
        Statement::Assign(
            self.check_name().clone(),
            Vec::new(),
            binary(sum, "%", 1_000_003),
        )
    }

    fn show_value(&self, value: Expr) -> Statement {
        if self.effects {
            log(value)
        } else {
            self.add_to_check(call("fingerprint", [value.get("str")]))
        }
    }

    /// Statements, and then a look at each variable that they declared. An earlier look might itself force a copy.
    pub(super) fn then_show(
        &mut self,
        build: impl FnOnce(&mut Self) -> Vec<Statement>,
    ) -> Vec<Statement> {
        self.nested(|this| {
            let known = this.scope.len();
            let mut statements = build(this);
            statements.extend(this.scope[known..].iter().filter_map(|variable| {
                let value = Expr::from(&variable.name);
                match (variable.ty.head, variable.ty.arguments) {
                    (Head::Function, [_]) => {
                        Some(this.show_value(Expr::Apply(Box::new(value), Vec::new())))
                    }
                    _ => is_structured(variable.ty).then(|| this.show_value(value)),
                }
            }));
            statements
        })
    }

    pub(super) fn update_of(&mut self, focus: &Place) -> Statement {
        let start = if self.random.percent(12) {
            self.overlapping(focus)
        } else {
            focus.clone()
        };
        let mut place = self.inside(start, 55, is_structured);
        if place.ty.head == Head::List && self.random.percent(35) {
            place
                .path
                .push(Step::Index(self.index_into(&place.read(), 1)));
            place.ty = place.ty.arguments[0];
            return place.assign(self.any_value(place.ty, 1));
        }
        let place = self.inside(place, 15, |_| true);
        place.assign(self.replacement(&place.read(), place.ty, 1))
    }

    /// A loop with enough rounds that the runtime stops making versions and takes the value for its own.
    pub(super) fn rounds(&mut self, body: impl FnOnce(&mut Self) -> Vec<Statement>) -> Statement {
        let most = if self
            .scope
            .iter()
            .any(|variable| variable.name.starts_with("round"))
        {
            7
        } else {
            18
        };
        let range = binary(0, "..", self.random.between(most / 2, most));
        self.nested(|this| {
            let name = this.fresh("round");
            this.scope.push(Variable {
                name: name.clone(),
                ty: Type::INT,
                mutable: false,
            });
            Statement::For(name, range, this.then_show(body))
        })
    }

    pub(super) fn many_updates(&mut self, focus: &Place) -> Statement {
        self.rounds(|this| match this.random.below(4) {
            0 | 1 => vec![this.plain_update_of(focus)],
            count => (1..count).map(|_| this.update_of(focus)).collect(),
        })
    }

    /// An update of an innermost collection, with no call or closure that would keep it from being done in place.
    fn plain_update_of(&mut self, focus: &Place) -> Statement {
        let mut place = self.inside(focus.clone(), 95, is_structured);
        if place.ty.head == Head::List && self.random.percent(70) {
            place.path.push(Step::Index(self.sure_index()));
            place.ty = place.ty.arguments[0];
        }
        place.assign(self.changed(&place.read(), place.ty, 0))
    }

    /// Stores a value in another variable: an old one if that fits, or else a new one.
    pub(super) fn store(&mut self, value: Expr, ty: Type, not_in: &str) -> Statement {
        let anywhere = self.random.percent(25);
        let elsewhere = |root: &Variable| anywhere || root.name != not_in;
        let old = match self.random.below(5) {
            0 | 1 => self
                .place_for(ty, elsewhere)
                .map(|place| place.assign(value.clone())),
            2 | 3 => self
                .place_for(Head::List.of(&[ty]), elsewhere)
                .map(|history| history.assign(history.read().method("push", [value.clone()]))),
            _ => None,
        };
        old.unwrap_or_else(|| match self.random.below(6) {
            0 => self.binding(
                Head::Tuple.of(&[ty, Type::INT]),
                Expr::Tuple(vec![value, 0.into()]),
            ),
            1 => self.binding(Head::Opt.of(&[ty]), call("some", [value])),
            2 | 3 => Statement::Var(self.declare(ty, true), value),
            _ => self.binding(ty, value),
        })
    }

    /// Keeps the present value of a place, or a version that shares storage with it.
    pub(super) fn keep(&mut self, focus: &Place) -> Statement {
        let place = self.overlapping(focus);
        let (mut value, mut ty) = (place.read(), place.ty);
        match self.random.below(10) {
            0 | 1 => value = self.disguised(value, ty),
            2 | 3 => value = self.changed(&value, ty, 1),
            4 => (value, ty) = self.call_changer(&value, ty).unwrap_or((value, ty)),
            5 | 6 => {
                if let Some(part) = self
                    .readable(ty)
                    .first()
                    .filter(|part| is_structured(**part))
                {
                    (value, ty) = (self.read_part(value, ty, 0), *part);
                }
            }
            7 | 8 => {
                if let Some(found) = self.holding_elements(&value, ty) {
                    (value, ty) = found;
                }
            }
            _ => {}
        }
        self.store(value, ty, &focus.root.name)
    }

    pub(super) fn maybe_keep(&mut self, focus: &Place) -> Option<Statement> {
        self.random.percent(40).then(|| self.keep(focus))
    }

    /// Updates of a place, among which something else may come to see it.
    pub(super) fn work_on(&mut self, focus: &Place, depth: usize) -> Vec<Statement> {
        let mut out = Vec::new();
        if depth == 0 {
            out.extend(self.maybe_keep(focus));
        } else if self.random.percent(35) {
            out.push(self.rounds(|this| {
                let first = this.update_of(focus);
                let seldom = this.then_show(|this| {
                    let mut out = this.exposure(focus, depth - 1);
                    out.push(this.update_of(focus));
                    out
                });
                vec![
                    first,
                    Statement::If(this.now_and_then(), seldom, Vec::new()),
                ]
            }));
        } else {
            out.extend(self.random.percent(75).then(|| self.many_updates(focus)));
            out.extend(self.exposure(focus, depth - 1));
        }
        let glance = self.glance().filter(|_| self.random.percent(60));
        out.extend(glance.map(|number| self.add_to_check(number)));
        let many = depth > 0 && self.random.percent(60);
        out.push(if many {
            self.many_updates(focus)
        } else {
            self.update_of(focus)
        });
        out
    }

    /// Work on some place, often with a variable beside it in which old copies outlast loops and handlers.
    pub(super) fn episode(&mut self, depth: usize) -> Vec<Statement> {
        let mut out = Vec::new();
        let Some(root) = self.variable(|variable| variable.mutable && is_structured(variable.ty))
        else {
            return out;
        };
        if self.random.percent(50)
            && let Some(work) = self.work_on_elements(Place::of(root.clone()))
        {
            return work;
        }
        let focus = self.inside(Place::of(root), 60, is_structured);
        if self.random.percent(60) {
            let ty = self.random.pick(&[focus.ty, Head::List.of(&[focus.ty])]);
            let value = self.fresh_value(ty, 0);
            self.copy_of(value, ty, &mut out);
        }
        out.extend(self.work_on(&focus, depth));
        out
    }
}
