//! `handle`, `resume`, and the loops that consume a generator.

use super::call::CallSite;
use super::effects::Performed;
use super::{Checker, Context, Expectation, Returns, Tail, error_expr, typed};
use crate::analyses::flow::{self, Resumes};
use crate::hir::interface::{Interface, Signature};
use crate::hir::{Expr, ExprKind, Handler, HandlerArm, Operation, Pattern};
use crate::resolve::{Lookup, PRELUDE, Unknown};
use crate::types::{ERROR, Effect, Name, Substitution, Ty, TypeFolder};
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_syntax::{Declaration, Namespace, Span, ast, counted};

/// An operation, with the name of its effect.
#[derive(Clone)]
pub(super) struct FoundOperation<'a> {
    pub name: Name,
    pub effect: Name,
    pub signature: &'a Signature,
}

impl<'a> FoundOperation<'a> {
    pub fn of(home: &'a Interface, name: &str) -> Option<Self> {
        let member = home.operations.get(name)?;
        let (_, signature) = home
            .effects
            .get(&member.owner)?
            .operations
            .get(member.index as usize)?;
        Some(FoundOperation {
            name: home.name(name),
            effect: Name::new(&home.package, &member.owner),
            signature,
        })
    }
}

/// An effect that a `handle` serves.
struct Handled {
    types: Vec<Ty>,
    /// Whether the body may perform it.
    is_used: bool,
}

fn is_return_arm(arm: &ast::HandlerArm) -> bool {
    arm.operation.name == "return"
}

impl<'a> Checker<'a> {
    pub(super) fn handle(
        &mut self,
        body: &ast::Expr,
        arms: &[ast::HandlerArm],
        expect: Expectation,
        span: Span,
    ) -> Expr {
        let errors = self.report.errors;
        let arms = self.without_repeats(arms);
        let on_return = arms.iter().find(|arm| is_return_arm(arm));
        let mut join = self.join(Expectation {
            tail: Tail::No,
            ..expect
        });
        let (body, performed) = self.collect_effects(|this| match on_return {
            Some(_) => this.infer(body),
            None => this.branch(&mut join, body),
        });
        let mut performed = self.sealed(performed);
        let found: Vec<_> = arms
            .iter()
            .filter(|arm| !is_return_arm(arm))
            .map(|arm| (*arm, self.arm_operation(&arm.operation)))
            .collect();
        let mut instances: FxHashMap<Name, Handled> = FxHashMap::default();
        let handled: FxHashSet<_> = found
            .iter()
            .filter_map(|(_, operation)| Some(&operation.as_ref()?.name))
            .collect();
        // An arm with a misspelt name was meant for one of the operations that seem unhandled.
        let all_known = found.iter().all(|(_, operation)| operation.is_some());
        for (arm, operation) in &found {
            if let Some(operation) = operation
                .as_ref()
                .filter(|operation| !instances.contains_key(&operation.effect))
            {
                self.report.mention(&operation.effect.name);
                if all_known {
                    self.require_all_operations(&operation.effect, &handled, span);
                }
                let taken =
                    self.take_handled(operation, &mut performed, arm.operation.span, errors);
                instances.insert(operation.effect.clone(), taken);
            }
        }
        performed.retain(|(effect, _)| {
            all_known
                || matches!(
                    effect,
                    Effect::Fail(_) | Effect::System(_) | Effect::Param(_)
                )
        });
        self.perform_all(performed);

        let context = Context {
            resume: None,
            ..self.returning(Returns::HandlerArm)
        };
        let on_return = on_return.and_then(|arm| {
            self.within(context.clone(), |this| {
                let pattern = this
                    .arm_params(arm, None, std::slice::from_ref(&body.ty))
                    .pop();
                Some((pattern?, this.branch(&mut join, &arm.body)))
            })
        });
        let ty = self.joined(join);
        let arm = |(arm, operation): &(&ast::HandlerArm, Option<FoundOperation>)| {
            let handled = operation.as_ref().map(|it| &instances[&it.effect]);
            self.within(context.clone(), |this| {
                this.handler_arm(arm, operation.as_ref(), handled, &ty)
            })
        };
        let arms = found.iter().filter_map(arm).collect();
        typed(
            ExprKind::Handle(Box::new(Handler {
                body,
                arms,
                on_return,
            })),
            ty,
            span,
        )
    }

    fn without_repeats<'h>(&mut self, arms: &'h [ast::HandlerArm]) -> Vec<&'h ast::HandlerArm> {
        let mut seen = FxHashMap::default();
        let is_first = |arm: &&ast::HandlerArm| {
            let ast::Ident { name, span } = &arm.operation;
            let first = *seen.entry(name.clone()).or_insert(*span);
            if first != *span {
                let message = format!("this handler already has an arm for '{name}'");
                self.report
                    .error("E_DUPLICATE", *span, message)
                    .label(first, "the first arm");
            }
            first == *span
        };
        arms.iter().filter(is_first).collect()
    }

    fn arm_operation(
        &mut self,
        ast::Ident { name, span }: &ast::Ident,
    ) -> Option<FoundOperation<'a>> {
        match self
            .names
            .find(name, &[Namespace::Operation], *span, self.report)
        {
            Lookup::Found(home, _, name) => FoundOperation::of(home, name),
            Lookup::Absent => FoundOperation::of(&PRELUDE, name).or_else(|| {
                let unknown = Unknown {
                    code: "E_UNKNOWN_OP",
                    name,
                    span: *span,
                    message: format!("'{name}' is not an operation of any effect"),
                    kinds: &[Namespace::Operation],
                };
                self.names
                    .report_unknown(unknown, std::iter::empty(), self.report);
                None
            }),
            Lookup::Reported => None,
        }
    }

    fn require_all_operations(&mut self, effect: &Name, handled: &FxHashSet<&Name>, span: Span) {
        let Some(definition) = self
            .names
            .package(&effect.package)
            .and_then(|home| home.effects.get(&effect.name))
        else {
            return;
        };
        let names = definition.operations.iter().map(|(name, _)| name);
        let missing: Vec<_> = names
            .filter(|name| !handled.contains(&Name::new(&effect.package, name)))
            .map(|name| name.as_str())
            .collect();
        if let Some(first) = missing.first() {
            let message = format!(
                "this handler serves '{}' but has no arm for: {}",
                effect.name,
                missing.join(", ")
            );
            let declaration = Declaration::new(&effect.package, Namespace::Operation, first);
            self.report
                .error("E_HANDLE_PARTIAL", span, message)
                .label(declaration, "declared here");
        }
    }

    /// Takes the operation's effect out of `performed`.
    fn take_handled(
        &mut self,
        operation: &FoundOperation,
        performed: &mut Performed,
        span: Span,
        errors: usize,
    ) -> Handled {
        let mut is_used = false;
        let types: Vec<_> = operation
            .signature
            .generics
            .iter()
            .map(|_| self.table.fresh())
            .collect();
        for effect in Substitution::of(&types)
            .row(&operation.signature.row)
            .effects
        {
            let used = self.take_instances(&effect, performed, span)
                || performed
                    .iter()
                    .any(|(effect, _)| matches!(effect, Effect::Param(_)));
            is_used |= used;
            if !used && self.report.errors == errors {
                self.report.warning(
                    "W_HANDLE_UNUSED",
                    span,
                    format!(
                        "the body of this 'handle' never performs '{}'",
                        operation.effect.name
                    ),
                );
            }
        }
        Handled { types, is_used }
    }

    /// Takes every instance of an effect out of `performed`. They must all be the same as `effect`.
    fn take_instances(&mut self, effect: &Effect, performed: &mut Performed, span: Span) -> bool {
        let taken: Vec<_> = performed
            .extract_if(.., |(other, _)| other.same_kind(effect))
            .collect();
        if let Some((other, _)) = taken.iter().find(|(other, _)| {
            self.table
                .find_effect(other, std::slice::from_ref(effect))
                .is_none()
        }) {
            let message = format!(
                "this performs both '{}' and '{}', but only one can be handled",
                self.show_effect(effect),
                self.show_effect(other)
            );
            self.report.error("E_HANDLE_AMBIGUOUS", span, message);
        }
        !taken.is_empty()
    }

    /// Takes `yield` out of what a generator performs, and gives the type of what it yields.
    pub(super) fn take_yield(&mut self, performed: &mut Performed, span: Span) -> Option<Ty> {
        let element = self.table.fresh();
        self.take_instances(&Effect::Yield(element.clone()), performed, span)
            .then_some(element)
    }

    fn handler_arm(
        &mut self,
        arm: &ast::HandlerArm,
        operation: Option<&FoundOperation>,
        handled: Option<&Handled>,
        ty: &Ty,
    ) -> Option<HandlerArm> {
        let types = handled.map_or(&[][..], |it| &it.types);
        let mut substitution = Substitution::of(types);
        let (params, result) = match operation {
            Some(FoundOperation { signature, .. }) => (
                signature
                    .params
                    .iter()
                    .map(|param| substitution.apply(&param.ty))
                    .collect(),
                substitution.apply(&signature.result),
            ),
            None => (vec![ERROR; arm.params.len()], ERROR),
        };
        let params = self.arm_params(arm, operation, &params);
        self.context.resume = Some((result.clone(), ty.clone()));
        let first = self.report.found.len();
        let body = self.check_in(&arm.body, ty, Tail::Arm);
        if handled.is_some_and(|it| it.is_used) {
            self.suspect_no_resume(&arm.operation, &body, &result);
        }
        if self.report.found.len() > first && flow::resumes(&body) != Resumes::Midway {
            let resume = self.resume_call(&result);
            for mismatch in self.mismatches_of(&arm.body, first) {
                mismatch.hint(format!("end the arm with '{resume}' to go on; an arm that does not resume gives the value of the whole 'handle'"));
            }
        }
        Some(HandlerArm {
            operation: Operation {
                name: operation?.name.clone(),
                types: types.to_vec(),
            },
            params,
            body,
        })
    }

    fn arm_params(
        &mut self,
        arm: &ast::HandlerArm,
        operation: Option<&FoundOperation>,
        types: &[Ty],
    ) -> Vec<Pattern> {
        let ast::Ident { name, span } = &arm.operation;
        if arm.params.len() != types.len() {
            let message = format!(
                "'{name}' has {}, but this arm binds {}",
                counted(types.len(), "parameter"),
                arm.params.len()
            );
            let error = self.report.error("E_PATTERN_ARITY", *span, message);
            if let Some(operation) = operation {
                error.label(
                    operation.name.declaration(Namespace::Operation),
                    "declared here",
                );
            }
        }
        let param = |(at, written): (usize, &ast::Pattern)| {
            let (pattern, can_fail) =
                self.irrefutable(written, types.get(at).unwrap_or(&ERROR), false);
            if can_fail {
                self.report.error(
                    "E_PATTERN_TYPE",
                    written.span,
                    "a handler's arm binds its arguments with names, '_' or tuples of those",
                );
            }
            pattern
        };
        arm.params.iter().enumerate().map(param).collect()
    }

    /// Whether the name `resume` here is the predefined one.
    pub(super) fn means_resume(&self, name: &str) -> bool {
        name == "resume"
            && !self.visible.contains_key(name)
            && (self.context.resume.is_some()
                || [Namespace::Function, Namespace::Operation, Namespace::Method]
                    .iter()
                    .all(|kind| self.names.declaring_package(*kind, name).is_none()))
    }

    pub(super) fn is_resume_call(&self, expr: &ast::Expr) -> bool {
        matches!(&expr.kind, ast::ExprKind::Call { callee, .. } if matches!(&callee.kind, ast::ExprKind::Name(name) if self.means_resume(name)))
    }

    pub(super) fn misplaced_resume(&mut self, span: Span) -> Expr {
        self.report
            .error("E_RESUME_POSITION", span, "'resume' cannot stand here")
            .hint("call it once in a handler's arm: as the arm's value, or as a statement 'resume(v)' or 'x = resume(v)'");
        error_expr(span)
    }

    pub(super) fn resume(&mut self, site: &CallSite) -> Expr {
        let Some((takes, gives)) = self
            .context
            .resume
            .clone()
            .filter(|_| site.expect.tail == Tail::Arm)
        else {
            self.check_for_errors(site.args);
            return self.misplaced_resume(site.span);
        };
        let value = match site.args {
            [] => {
                self.subtype(&Ty::Unit, &takes, site.span);
                typed(ExprKind::Unit, Ty::Unit, site.span)
            }
            [value] => self.check(value, &takes),
            _ => return self.wrong_arity(site, 1, 0, None),
        };
        self.actions += 1;
        typed(ExprKind::Resume(Box::new(value)), gives, site.span)
    }
}
