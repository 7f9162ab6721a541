//! Local functions: their early visibility, their clauses, and the variables that they need.

use super::definition::{Clauses, Code};
use super::{Checker, Context};
use crate::hir::{Body, Contract, LocalFunction, LocalId, Statement};
use crate::interface::Signature;
use crate::report::Advise;
use crate::ty::Ty;
use crate::walk::Walk;
use rustc_hash::{FxHashMap, FxHashSet};
use sspur_syntax::ast;
use std::collections::{BTreeSet, VecDeque};

/// The local functions of one block.
pub(super) struct Hoisted {
    first_local: LocalId,
    /// Whether no enclosing block has local functions.
    outermost: bool,
    /// Functions that are visible, but whose statements are still to come.
    upcoming: VecDeque<(LocalId, Signature)>,
    statements: Vec<Start>,
}

/// How far checking had come at the start of a statement.
struct Start {
    next_local: LocalId,
    next_mention: usize,
    /// The function that the statement declares.
    function: Option<LocalId>,
}

/// Finds the locals below `first` that some code mentions.
struct Captures {
    first: LocalId,
    found: BTreeSet<LocalId>,
}

impl Walk for Captures {
    fn local(&mut self, local: &mut LocalId) {
        if *local < self.first {
            self.found.insert(*local);
        }
    }

    fn clause(&mut self, _: &mut Body) {}
}

/// Gives locals new numbers.
pub(super) struct Renumber<F>(pub F);

impl<F: Fn(LocalId) -> LocalId> Walk for Renumber<F> {
    fn local(&mut self, local: &mut LocalId) {
        *local = self.0(*local);
    }

    fn clause(&mut self, _: &mut Body) {}
}

impl Checker<'_> {
    pub(super) fn begin_hoisting(&mut self) -> Hoisted {
        let outermost = self.mentions.is_none();
        self.mentions.get_or_insert_default();
        Hoisted {
            first_local: self.next_local(),
            outermost,
            upcoming: VecDeque::new(),
            statements: Vec::new(),
        }
    }

    pub(super) fn note_statement(&self, hoisted: &mut Hoisted) {
        let next_mention = self.mentions.as_ref().map_or(0, Vec::len);
        hoisted.statements.push(Start {
            next_local: self.next_local(),
            next_mention,
            function: None,
        });
    }

    /// Makes the functions among `statements` visible.
    pub(super) fn hoist(&mut self, statements: &[ast::Statement], hoisted: &mut Hoisted) {
        for statement in statements {
            let ast::StatementKind::Function(function) = &statement.kind else {
                continue;
            };
            let header = &function.header;
            if let Some(generic) = header.generics.first() {
                self.report
                    .error(
                        "E_UNSUPPORTED",
                        generic.name.span,
                        "a local function cannot be generic",
                    )
                    .hint("move it to the top level");
            }
            let signature = if header.generics.is_empty() {
                let generics = self.generics;
                self.written().signature(header, generics, false)
            } else {
                Signature::plain(
                    Vec::new(),
                    Vec::new(),
                    crate::rewrite::ERROR,
                    crate::ty::Row::default(),
                )
            };
            let params = signature
                .params
                .iter()
                .map(|param| param.ty.clone())
                .collect();
            let ty = match header.generics.is_empty() {
                true => Ty::function(params, signature.result.clone(), signature.row.clone())
                    .unrefined(),
                false => crate::rewrite::ERROR,
            };
            hoisted
                .upcoming
                .push_back((self.new_local(&header.name.name, ty, false), signature));
        }
        // Of two with one name, the first is the one meant until the second is declared.
        hoisted
            .upcoming
            .iter()
            .rev()
            .for_each(|(local, _)| self.reveal(*local));
    }

    pub(super) fn local_function(
        &mut self,
        function: &ast::Function,
        hoisted: &mut Hoisted,
    ) -> Option<Statement> {
        let (local, mut signature) = hoisted.upcoming.pop_front()?;
        hoisted.statements.last_mut()?.function = Some(local);
        self.reveal(local);
        let header = &function.header;
        if !header.generics.is_empty() {
            return Some(Statement::Expr(super::faulty(header.span)));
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
            this.function_code(header, &signature, Code::Body(&function.body))
        });
        self.compare_row(
            header,
            &signature.row,
            performed,
            self.report.errors == errors,
        );
        for example in &header.examples {
            self.test_code(example);
        }
        Some(Statement::Function(Box::new(LocalFunction {
            local,
            params,
            signature,
            clause_captures,
            body,
        })))
    }

    /// Checks the clauses in place, and then gives each its own locals: those that it always
    /// sees, the captured ones, and the rest. Gives the captured ones.
    fn local_clauses(&mut self, header: &ast::Header, signature: &mut Signature) -> Vec<LocalId> {
        let first = self.next_local();
        let mut captures = Captures {
            first,
            found: BTreeSet::new(),
        };
        let mut always_seen = Vec::new();
        let mut clauses = Clauses::of(header, signature, |clause, sees| {
            let mut expr = self.clause(clause, sees);
            captures.expr(&mut expr);
            always_seen.push(sees.count());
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

    /// Reports a function that is used before a variable that it needs has a value.
    pub(super) fn end_hoisting(
        &mut self,
        Hoisted {
            first_local,
            outermost,
            statements,
            ..
        }: Hoisted,
    ) {
        let mentions = self.mentions.take().unwrap_or_default();
        let ends = statements
            .iter()
            .skip(1)
            .map(|start| start.next_mention)
            .chain([mentions.len()]);
        let statements: Vec<_> = statements
            .iter()
            .zip(ends)
            .map(|(start, end)| (start, &mentions[start.next_mention..end]))
            .collect();
        let functions: FxHashSet<_> = statements
            .iter()
            .filter_map(|(start, _)| start.function)
            .collect();

        let mut users: FxHashMap<LocalId, Vec<LocalId>> = FxHashMap::default();
        let mut pending = Vec::new();
        for (start, mentions) in &statements {
            let Some(function) = start.function else {
                continue;
            };
            for (local, _) in mentions
                .iter()
                .filter(|(local, _)| (first_local..start.next_local).contains(local))
            {
                match functions.contains(local) {
                    true => users.entry(*local).or_default().push(function),
                    false => pending.push((*local, function)),
                }
            }
        }
        // Going from the last variable declared to the first, each function meets its latest need first.
        pending.sort();
        let mut needs = FxHashMap::default();
        while let Some((variable, function)) = pending.pop() {
            needs.entry(function).or_insert(variable);
            pending.extend(
                users
                    .remove(&function)
                    .into_iter()
                    .flatten()
                    .map(|user| (variable, user)),
            );
        }
        for (start, mentions) in statements
            .iter()
            .filter(|(start, _)| start.function.is_none())
        {
            for (function, span) in *mentions {
                if let Some(variable) = needs
                    .get(function)
                    .filter(|variable| **variable >= start.next_local)
                {
                    let [function, variable] =
                        [function, variable].map(|local| &self.locals[local.0 as usize].name);
                    self.report
                        .error(
                            "E_UNKNOWN_NAME",
                            *span,
                            format!("'{function}' uses '{variable}', which has no value yet here"),
                        )
                        .hint(format!("bind '{variable}' before this line"));
                }
            }
        }
        self.mentions = (!outermost).then_some(mentions);
    }
}
