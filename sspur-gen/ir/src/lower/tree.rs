//! Walks the typed tree.

use sspur_check::hir::{
    Arm, Call, Callee, Expr, ExprKind, LocalId, Pattern, PatternKind, Statement, Step, Update,
};
use sspur_library::{Builtin, Inline, Lower};

/// Calls `visit` on each expression directly inside `expr`.
pub(super) fn children<'a>(expr: &'a Expr, visit: &mut dyn FnMut(&'a Expr)) {
    use ExprKind::*;
    match &expr.kind {
        Int(_) | Float(_) | Bool(_) | Unit | Str(_) | Local(_) | Callable(_) | Hole => {}
        Text(parts) | Tuple(parts) | List(parts) | Par(parts) => parts.iter().for_each(visit),
        Construct { fields, .. } => fields.iter().for_each(|(_, field)| visit(field)),
        Field(a, _) | Negate(a) | Not(a) | Is(a, _) | Return(a) | Raise(a) | Resume(a) => visit(a),
        Lambda { body, .. } => visit(body),
        Index(a, b) | Range(a, b) | Binary(_, a, b) | While(a, b) => {
            [&**a, b].into_iter().for_each(visit)
        }
        With(base, updates) => {
            visit(base);
            updates.iter().flat_map(operands).for_each(visit);
        }
        Assign(_, update) => operands(update).for_each(visit),
        Call(call) => call.args.iter().for_each(visit),
        Apply(function, args) => [&**function].into_iter().chain(args).for_each(visit),
        If(a, b, c) => [&**a, b].into_iter().chain(c.as_deref()).for_each(visit),
        Match(subject, arms)
        | Catch {
            body: subject,
            arms,
            ..
        } => {
            visit(subject);
            arms.iter().flat_map(arm_parts).for_each(visit);
        }
        Rule(rows) => rows
            .iter()
            .flat_map(|row| row.cells.iter().chain([&row.result]))
            .for_each(visit),
        Block(statements) => statements.iter().flat_map(statement_parts).for_each(visit),
        For(each) => [&each.source, &each.body].into_iter().for_each(visit),
        Handle(handler) => {
            visit(&handler.body);
            let last = handler.on_return.iter().map(|(_, body)| body);
            handler
                .arms
                .iter()
                .map(|arm| &arm.body)
                .chain(last)
                .for_each(visit);
        }
    }
}

fn arm_parts(arm: &Arm) -> impl Iterator<Item = &Expr> {
    arm.guard.iter().chain([&arm.body])
}

fn statement_parts(statement: &Statement) -> impl Iterator<Item = &Expr> {
    match statement {
        Statement::Expr(expr) => [expr].into_iter().chain(None),
        Statement::Let {
            value, otherwise, ..
        } => [value].into_iter().chain(otherwise.as_deref()),
        Statement::Function(function) => [&function.body].into_iter().chain(None),
    }
}

/// The indexes of an update's path, and then its value.
pub(super) fn operands(update: &Update) -> impl Iterator<Item = &Expr> {
    let indexes = update.path.iter().filter_map(|step| match step {
        Step::Index(index) => Some(index),
        Step::Field(_) => None,
    });
    indexes.chain([&update.value])
}

/// Whether `test` holds for `expr` or anything inside it.
pub(super) fn contains(expr: &Expr, test: &impl Fn(&Expr) -> bool) -> bool {
    let mut found = test(expr);
    if !found {
        children(expr, &mut |child| found = found || contains(child, test));
    }
    found
}

/// Calls `visit` on each local that `pattern` binds.
pub(super) fn bindings(pattern: &Pattern, visit: &mut dyn FnMut(LocalId)) {
    let mut each = |part: &Pattern| bindings(part, visit);
    match &pattern.kind {
        PatternKind::Tuple(parts) => parts.iter().for_each(each),
        PatternKind::Or(alternatives) => alternatives.iter().take(1).for_each(each),
        PatternKind::Construct { fields, .. } => fields.iter().for_each(|(_, field)| each(field)),
        PatternKind::List {
            before,
            rest,
            after,
        } => before
            .iter()
            .chain(rest.as_deref())
            .chain(after)
            .for_each(each),
        PatternKind::Bind(local) => visit(*local),
        PatternKind::Wildcard
        | PatternKind::Int(_)
        | PatternKind::Bool(_)
        | PatternKind::Str(_) => {}
    }
}

/// The row of the library's table that `call` names.
pub(super) fn builtin(call: &Call) -> Option<&'static Builtin> {
    match call.callee {
        Callee::Builtin { id, .. } => Some(sspur_library::get(id)),
        _ => None,
    }
}

/// Which built-in `expr` calls, with its arguments, if it is one that lowering writes out.
pub(super) fn inline_call(expr: &Expr) -> Option<(Inline, &[Expr])> {
    let ExprKind::Call(call) = &expr.kind else {
        return None;
    };
    match builtin(call)?.lower {
        Lower::Inline(inline) => Some((inline, &call.args)),
        Lower::Call { .. } => None,
    }
}

/// The list and start, the parameters and the body, if `expr` is a `fold` with a written lambda.
pub(super) fn fold_with_lambda(expr: &Expr) -> Option<([&Expr; 2], [LocalId; 2], &Expr)> {
    let (Inline::ListFold, [list, start, function]) = inline_call(expr)? else {
        return None;
    };
    let ExprKind::Lambda { params, body } = &function.kind else {
        return None;
    };
    Some(([list, start], params[..].try_into().ok()?, body))
}

/// Whether the last argument of this built-in is a function that, if written as a lambda, is
/// lowered in place and never becomes a closure.
pub(super) fn takes_function(inline: Inline) -> bool {
    use Inline::*;
    matches!(
        inline,
        Apply | ListMap | ListFilter | ListFold | ListAny | ListAll | ListFind
    ) || matches!(inline, OptMap | OptAndThen | ResMap | ResAndThen)
}

/// The name, the parameters and the body, if `statement` declares a local function or names a lambda.
pub(super) fn named_closure(statement: &Statement) -> Option<(LocalId, &[LocalId], &Expr)> {
    match statement {
        Statement::Function(it) => Some((it.local, &it.params, &it.body)),
        Statement::Let {
            pattern,
            value,
            otherwise: None,
        } => match (&pattern.kind, &value.kind) {
            (PatternKind::Bind(local), ExprKind::Lambda { params, body }) => {
                Some((*local, params, body))
            }
            _ => None,
        },
        _ => None,
    }
}

/// The operand of `resume`, if `statement` is one. The rest of its block then waits.
pub(super) fn resumed(statement: &Statement) -> Option<&Expr> {
    match statement {
        Statement::Expr(Expr {
            kind: ExprKind::Resume(operand),
            ..
        })
        | Statement::Let {
            value:
                Expr {
                    kind: ExprKind::Resume(operand),
                    ..
                },
            ..
        } => Some(operand),
        _ => None,
    }
}
