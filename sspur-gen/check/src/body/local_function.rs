//! Local functions: their early visibility, their bodies and their clauses.

use super::definition::{Clauses, FunctionBody};
use super::{Checker, Context};
use crate::hir::interface::Signature;
use crate::hir::visit::Visitor;
use crate::hir::{Body, Contract, LocalFunction, LocalId, Statement};
use crate::types::{ERROR, Row, Ty};
use sspur_syntax::ast;
use std::collections::{BTreeSet, VecDeque};

/// The local functions of a block that are visible, but whose statements are still to come.
pub(super) type Hoisted = VecDeque<(LocalId, Signature)>;

/// Finds the locals below `first` that some code mentions.
struct Captures {
    first: LocalId,
    found: BTreeSet<LocalId>,
}

impl Visitor for Captures {
    fn local(&mut self, local: &mut LocalId) {
        if *local < self.first {
            self.found.insert(*local);
        }
    }

    fn clause(&mut self, _: &mut Body) {}
}

/// Gives locals new numbers.
pub(super) struct Renumber<F>(pub F);

impl<F: Fn(LocalId) -> LocalId> Visitor for Renumber<F> {
    fn local(&mut self, local: &mut LocalId) {
        *local = self.0(*local);
    }

    fn clause(&mut self, _: &mut Body) {}
}

impl Checker<'_> {
    /// Makes the functions among `statements` visible.
    pub(super) fn hoist(&mut self, statements: &[ast::Statement]) -> Hoisted {
        let mut hoisted = Hoisted::new();
        for statement in statements {
            if let ast::StatementKind::Function(function) = &statement.kind {
                let (ty, signature) = self.local_signature(&function.header);
                hoisted.push_back((
                    self.new_local(
                        &function.header.name.name,
                        ty,
                        false,
                        function.header.name.span,
                    ),
                    signature,
                ));
            }
        }
        // If two functions have the same name, the name means the first until the second is
        // declared.
        for (local, _) in hoisted.iter().rev() {
            self.bring_into_scope(*local);
            self.usage(*local).noun = Some("function");
        }
        hoisted
    }

    fn local_signature(&mut self, header: &ast::Header) -> (Ty, Signature) {
        if let Some(generic) = header.generics.first() {
            self.report
                .error(
                    "E_UNSUPPORTED",
                    generic.name.span,
                    "a local function cannot be generic",
                )
                .hint("move it to the top level");
            return (
                ERROR,
                Signature::plain(Vec::new(), Vec::new(), ERROR, Row::default()),
            );
        }
        let generics = self.generics;
        let signature = self.type_resolver().signature(header, generics, false);
        let params = signature
            .params
            .iter()
            .map(|param| param.ty.clone())
            .collect();
        (
            Ty::function(params, signature.result.clone(), signature.row.clone()).unrefined(),
            signature,
        )
    }

    pub(super) fn local_function(
        &mut self,
        function: &ast::Function,
        hoisted: &mut Hoisted,
    ) -> Option<Statement> {
        let (local, mut signature) = hoisted.pop_front()?;
        self.bring_into_scope(local);
        let header = &function.header;
        if !header.generics.is_empty() {
            return None;
        }
        let errors = self.report.errors;
        let clause_captures = self.local_clauses(header, &mut signature);
        let params = (self.next_local().0..)
            .take(signature.params.len())
            .map(LocalId)
            .collect();
        let context = Context {
            resume: None,
            ..self.context.clone()
        };
        let (body, performed) = self.within(context, |this| {
            this.function_code(header, &signature, FunctionBody::Body(&function.body))
        });
        self.compare_row(
            header,
            &signature.row,
            performed,
            self.report.errors == errors,
        );
        for example in &header.examples {
            self.test_code(example);
            self.report.warning(
                "W_CLAUSE_IGNORED",
                example.span,
                "an 'ex' on a local function is never run; write it as a test",
            );
        }
        Some(Statement::Function(Box::new(LocalFunction {
            local,
            params,
            signature,
            clause_captures,
            body,
        })))
    }

    /// Checks the clauses of a local function, and returns the outer locals that they capture. Each
    /// clause then gets its own numbering of locals: first the ones that such a clause always has,
    /// then the captured ones, then those that it binds.
    fn local_clauses(&mut self, header: &ast::Header, signature: &mut Signature) -> Vec<LocalId> {
        let first = self.next_local();
        let mut captures = Captures {
            first,
            found: BTreeSet::new(),
        };
        let mut always_seen = Vec::new();
        let mut clauses = Clauses::of(header, signature, |clause, scope| {
            let mut expr = self.clause(clause, scope);
            captures.expr(&mut expr);
            always_seen.push(scope.count());
            Contract {
                text: sspur_syntax::print::clause(clause),
                body: Body {
                    locals: self.locals.split_off(first.0 as usize),
                    expr,
                },
            }
        });
        let captured = Vec::from_iter(captures.found);
        for (Contract { body, .. }, seen) in clauses.iter_mut().zip(always_seen) {
            body.locals.splice(
                seen..seen,
                captured
                    .iter()
                    .map(|local| self.locals[local.0 as usize].clone()),
            );
            let position =
                |local: LocalId| match local.0.checked_sub(first.0).map(|own| own as usize) {
                    None => seen + captured.partition_point(|other| *other < local),
                    Some(own) if own < seen => own,
                    Some(own) => own + captured.len(),
                };
            Renumber(|local| LocalId(position(local) as u32)).expr(&mut body.expr);
        }
        clauses.put_into(signature);
        captured
    }
}
