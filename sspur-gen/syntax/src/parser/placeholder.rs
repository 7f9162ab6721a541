//! Decides what each `_` in an expression means.
//!
//! An interpolation is parsed before the code around it, so a `_` cannot be classified when it is
//! read. Each starts as a `StrayPlaceholder`, and the argument, list element or `where` clause that
//! turns out to contain it rewrites it.

use super::Parser;
use crate::Parsed;
use crate::ast::{Expr, ExprKind, Segment, Statement, StatementKind, Step};
use crate::lexer::Kind;
use std::mem;

impl Parser<'_> {
    /// A call's argument or a list's element.
    pub(super) fn argument(&mut self) -> Parsed<Expr> {
        let outer = self.unclaimed.take();
        let mut argument = self.expr()?;
        if mem::replace(&mut self.unclaimed, outer).is_none() {
            return Ok(argument);
        }
        claim(&mut argument);
        Ok(Expr {
            span: argument.span,
            kind: ExprKind::Section(Box::new(argument)),
        })
    }

    /// A `where` clause, if one follows.
    pub(super) fn refinement(&mut self) -> Parsed<Option<Expr>> {
        if !self.eat_on_either_line(Kind::Where) {
            return Ok(None);
        }
        let outer = (self.unclaimed, mem::replace(&mut self.in_refinement, true));
        let mut clause = self.clause()?;
        (self.unclaimed, self.in_refinement) = outer;
        make_subjects(&mut clause);
        Ok(Some(clause))
    }
}

fn claim(expr: &mut Expr) {
    match &mut expr.kind {
        kind @ ExprKind::StrayPlaceholder => *kind = ExprKind::Placeholder,
        ExprKind::Section(_) | ExprKind::Lambda { .. } => {}
        kind => each_child(kind, claim),
    }
}

fn make_subjects(expr: &mut Expr) {
    if let ExprKind::Section(body) = &mut expr.kind {
        expr.kind = mem::replace(&mut body.kind, ExprKind::Subject);
    }
    match &mut expr.kind {
        kind @ (ExprKind::StrayPlaceholder | ExprKind::Placeholder) => *kind = ExprKind::Subject,
        kind => each_child(kind, make_subjects),
    }
}

/// Visits the expressions directly inside `kind`, leaving out local functions.
fn each_child(kind: &mut ExprKind, visit: fn(&mut Expr)) {
    use ExprKind::*;
    match kind {
        Int(_) | Float(_) | Bool(_) | Str(_) | Name(_) | Instantiate { .. } => {}
        Subject | Placeholder | StrayPlaceholder | Hole => {}
        Interpolation(segments) => {
            for segment in segments {
                if let Segment::Value(value) = segment {
                    visit(value);
                }
            }
        }
        Section(only) | Unary(_, only) | Raise(only) | Return(only) | Lambda { body: only, .. } => {
            visit(only)
        }
        Tuple(parts) | List(parts) | Par(parts) => parts.iter_mut().for_each(visit),
        Record { fields, .. } => fields.iter_mut().for_each(|field| visit(&mut field.value)),
        Binary(_, left, right)
        | Index {
            base: left,
            index: right,
        } => {
            visit(left);
            visit(right);
        }
        Member(member) => {
            visit(&mut member.receiver);
            member.args.iter_mut().flatten().for_each(visit);
        }
        Call { callee, args } => {
            visit(callee);
            args.iter_mut().for_each(visit);
        }
        With { base, updates } => {
            visit(base);
            for update in updates {
                each_index(&mut update.path, visit);
                visit(&mut update.value);
            }
        }
        Is { subject, and, .. } => {
            visit(subject);
            and.as_deref_mut().into_iter().for_each(visit);
        }
        If {
            condition,
            then,
            otherwise,
        } => {
            visit(condition);
            visit(then);
            otherwise.as_deref_mut().into_iter().for_each(visit);
        }
        Match {
            subject: first,
            arms,
        }
        | Catch { body: first, arms } => {
            visit(first);
            for arm in arms {
                arm.guard.iter_mut().for_each(visit);
                visit(&mut arm.body);
            }
        }
        Handle { body, arms } => {
            visit(body);
            arms.iter_mut().for_each(|arm| visit(&mut arm.body));
        }
        Block(statements) => statements
            .iter_mut()
            .for_each(|statement| each_part(statement, visit)),
    }
}

fn each_part(statement: &mut Statement, visit: fn(&mut Expr)) {
    match &mut statement.kind {
        StatementKind::Expr(value) | StatementKind::Var { value, .. } => visit(value),
        StatementKind::Let {
            value, otherwise, ..
        } => {
            visit(value);
            otherwise.as_deref_mut().into_iter().for_each(visit);
        }
        StatementKind::Assign { path, value, .. } => {
            each_index(path, visit);
            visit(value);
        }
        StatementKind::For { source, body, .. } => {
            visit(source);
            visit(body);
        }
        StatementKind::While { condition, body } => {
            visit(condition);
            visit(body);
        }
        StatementKind::Function(_) => {}
    }
}

fn each_index(path: &mut [Step], visit: fn(&mut Expr)) {
    for step in path {
        if let Step::Index(index) = step {
            visit(index);
        }
    }
}
