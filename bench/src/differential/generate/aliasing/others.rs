//! Callees other than top-level changers: readers, traits' methods, local functions and named lambdas.

use super::Generator;
use super::places::{Place, is_structured};
use crate::differential::generate::Variable;
use crate::differential::tree::*;
use crate::differential::types::{Head, Impl, Trait, Type};

/// A function with a name that starts so gives a part of its argument.
pub const READER: &str = "look";
const MIXER: &str = "mix";
const METHOD: &str = "alter";

impl Generator {
    pub(super) fn add_other_helpers(&mut self, ty: Type) {
        let parts = self.readable(ty);
        if let Some(&part) = parts.first() {
            let deeper = self.readable(part).first().copied();
            let wanted = deeper.filter(|_| self.random.percent(40)).unwrap_or(part);
            let name = self.global(READER);
            let reader = self.define(&name, Vec::new(), false, &[ty, Type::INT], |this, given| {
                (this.dig(given[0].clone(), ty, wanted), wanted)
            });
            self.tree.functions.push(reader);
        }
        if matches!(ty.head, Head::List | Head::Map | Head::HashMap) {
            self.add_mixer(ty.head);
        }
        if self.tree.declaration(ty).is_some() && ty.arguments.is_empty() {
            self.add_method(ty);
        }
    }

    /// A generic function that makes two elements of a list or a map the same.
    fn add_mixer(&mut self, head: Head) {
        let arguments = [Type::INT, Type::T];
        let ty = head.of(&arguments[usize::from(head == Head::List)..]);
        let name = self.global(MIXER);
        let mixer = self.define(&name, vec![Vec::new()], false, &[ty], |this, given| {
            let (whole, from) = (&given[0], Expr::Int(this.random.between(1, 2)));
            let mixed = match head {
                Head::List => Expr::With(
                    Box::new(whole.clone()),
                    vec![Step::Index(0.into())],
                    Box::new(whole.at(from)),
                ),
                _ => whole.method("put", [0.into(), whole.method("get", [from]).get("get")]),
            };
            (mixed, ty)
        });
        self.tree.functions.push(mixer);
    }

    pub(super) fn mixed_up(&mut self, old: &Expr, ty: Type) -> Expr {
        let mixer =
            self.function_where(|it| it.name.starts_with(MIXER) && it.result.head == ty.head);
        let element = Vec::from_iter(ty.arguments.last().copied());
        mixer.map_or_else(
            || old.clone(),
            |it| instance(&it.name, element, false, vec![old.clone()]),
        )
    }

    /// A trait whose method changes a value, with its impl for `ty`.
    fn add_method(&mut self, ty: Type) {
        let (of_trait, name) = (self.global("Alterable"), self.global(METHOD));
        let method = self.define(&name, Vec::new(), false, &[ty, Type::INT], |this, given| {
            let itself = |arguments| Expr::Dispatch(ty, name.clone(), arguments);
            (this.changer_body(&given, ty, ty, itself), ty)
        });
        let mut required = method.clone();
        (required.parameters[0].1, required.result) = (Type::T, Type::T);
        required.body = Expr::Name(required.parameters[0].0.clone());
        self.tree.traits.push(Trait {
            name: of_trait.clone(),
            required,
            default: None,
        });
        self.tree.impls.push(Impl {
            of_trait,
            target: ty,
            method,
        });
    }

    pub(super) fn through_method(&mut self, old: &Expr, ty: Type) -> Option<Expr> {
        let mut impls = self.tree.impls.iter();
        let found = impls.find(|it| it.target == ty && it.method.name.starts_with(METHOD))?;
        let name = found.method.name.clone();
        Some(Expr::Dispatch(
            ty,
            name,
            vec![old.clone(), self.argument(Type::INT)],
        ))
    }

    /// A value that a variable holds, got by a call that only borrows what lies around it.
    pub(super) fn through_reader(&mut self, ty: Type) -> Option<Expr> {
        let reader = self.function_where(|it| it.name.starts_with(READER) && it.result == ty)?;
        let whole = self.shared(reader.parameters[0])?;
        Some(call(&reader.name, [whole, self.plain_number()]))
    }

    /// A `fold` by a top-level function.
    pub(super) fn folded_by_name(&mut self, old: &Expr, ty: Type) -> Option<Expr> {
        let step = self.function_where(|function| {
            let parameters = function.parameters.iter().map(|it| it.1);
            !function.effects
                && function.result == ty
                && function.bounds.is_empty()
                && parameters.eq([ty, Type::INT])
        })?;
        let range = binary(0, "..", self.random.between(0, 3));
        Some(range.method("fold", [old.clone(), Expr::Name(step.name)]))
    }

    /// A local function or a lambda that is given the value and gives it back. It sees the
    /// variables around it, and may also be used as a value.
    pub(super) fn passed_to_local(&mut self, focus: &Place) -> Vec<Statement> {
        let (name, ty) = (self.fresh("local"), focus.ty);
        let apply = |arguments| Expr::Apply(Box::new(Expr::from(&name)), arguments);
        let (is_lambda, is_closed) = (self.random.percent(35), self.random.percent(70));
        let outer = self.scope.clone();
        let result = match is_lambda {
            true => ty,
            false => self
                .random
                .pick(&[ty, ty, Head::Tuple.of(&[ty, Type::INT])]),
        };
        let definition = self.detached(|this| {
            this.scope
                .retain(|it| !is_closed || !is_structured(it.ty) || it.ty.head.is_parameter());
            if is_lambda {
                let lambda = this.lambda_over(&[ty, Type::INT], |this, given| {
                    this.changed(&given[0], ty, 1)
                });
                return Statement::Let(name.clone(), lambda);
            }
            let effects = this.effects;
            let function = this.define(
                &name,
                Vec::new(),
                effects,
                &[ty, Type::INT],
                |this, given| (this.changer_body(&given, ty, result, apply), result),
            );
            Statement::Function(Box::new(function))
        });
        self.scope = outer;
        if result == ty && self.random.percent(40) {
            let (name, ty) = (name.clone(), self.closure_type(&[ty, Type::INT, ty]));
            self.scope.push(Variable {
                name,
                ty,
                mutable: false,
            });
        }
        let calls = self.rounds(|this| {
            let called = match result == ty && this.random.percent(15) {
                true => binary(0, "..", 2).method("fold", [focus.read(), Expr::from(&name)]),
                false => apply(vec![focus.read(), this.argument(Type::INT)]),
            };
            let mut out = vec![focus.assign(this.dig(called, result, ty))];
            if this.random.percent(60) {
                let seldom = this.then_show(|this| vec![this.keep(focus), this.update_of(focus)]);
                out.push(Statement::If(this.now_and_then(), seldom, Vec::new()));
            }
            out
        });
        vec![definition, calls]
    }
}
