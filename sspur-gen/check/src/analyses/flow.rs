//! How control leaves an expression: by `return` or `raise`, or by resuming.

use crate::hir::{Callee, Expr, ExprKind, Statement};

/// Whether every expression that could give the value of `expr` passes `test`.
fn each_ending(expr: &Expr, test: fn(&Expr) -> bool) -> bool {
    sspur_counters::count!("check.endings");
    match &expr.kind {
        ExprKind::If(_, then, Some(otherwise)) => {
            each_ending(then, test) && each_ending(otherwise, test)
        }
        ExprKind::Match(_, arms) => arms.iter().all(|arm| each_ending(&arm.body, test)),
        ExprKind::Block(statements) => {
            matches!(statements.last(), Some(Statement::Expr(last)) if each_ending(last, test))
                && statements.iter().all(|statement| match statement {
                    Statement::Let {
                        otherwise: Some(otherwise),
                        ..
                    } => each_ending(otherwise, test),
                    _ => true,
                })
        }
        _ => test(expr),
    }
}

fn leaves(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Return(_) | ExprKind::Raise(_))
}

/// Whether each path through `expr` ends in `return` or `raise`.
pub(crate) fn always_leaves(expr: &Expr) -> bool {
    each_ending(expr, leaves)
}

/// As [`always_leaves`], but a path may also end in `exit` or in a hole.
pub(crate) fn never_gives_a_value(expr: &Expr) -> bool {
    each_ending(expr, |last| match &last.kind {
        ExprKind::Call(call) => {
            matches!(call.callee, Callee::Builtin { id, .. } if sspur_library::get(id).name() == "exit")
        }
        ExprKind::Hole => true,
        _ => leaves(last),
    })
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Resumes {
    Never,
    /// On some path, as the arm's value.
    Last,
    /// On some path, in a statement that others follow.
    Midway,
}

/// Looks in each place where the body of a handler's arm may have a `resume`.
pub(crate) fn resumes(expr: &Expr) -> Resumes {
    let midway = |value: &Expr| match value.kind {
        ExprKind::Resume(_) => Resumes::Midway,
        _ => Resumes::Never,
    };
    let found = match &expr.kind {
        ExprKind::Resume(_) => Some(Resumes::Last),
        ExprKind::If(_, then, otherwise) => [then]
            .into_iter()
            .chain(otherwise)
            .map(|it| resumes(it))
            .max(),
        ExprKind::Match(_, arms) => arms.iter().map(|arm| resumes(&arm.body)).max(),
        ExprKind::Block(statements) => {
            let of_statement = |(from_end, statement): (usize, &Statement)| match statement {
                Statement::Expr(last) if from_end == 0 => resumes(last),
                Statement::Let {
                    otherwise: Some(otherwise),
                    ..
                } => resumes(otherwise),
                Statement::Expr(value) | Statement::Let { value, .. } => midway(value),
                Statement::Function(_) => Resumes::Never,
            };
            statements.iter().rev().enumerate().map(of_statement).max()
        }
        _ => None,
    };
    found.unwrap_or(Resumes::Never)
}
