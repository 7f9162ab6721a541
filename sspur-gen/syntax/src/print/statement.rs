//! Blocks and statements.

use super::control::Next;
use super::{Context, Mode, Printer, Role};
use crate::ast::*;

/// The assignment that is all of a block, and so needs no `do` as a branch.
pub(super) fn lone_assignment(expr: &Expr) -> Option<&Statement> {
    match &expr.kind {
        ExprKind::Block(statements) => match statements.as_slice() {
            [only] if matches!(only.kind, StatementKind::Assign { .. }) => Some(only),
            _ => None,
        },
        _ => None,
    }
}

/// The expression with which a block's text ends.
pub(super) fn last_expr(statements: &[Statement]) -> &Expr {
    use StatementKind::*;
    match &statements[statements.len() - 1].kind {
        Let {
            value, otherwise, ..
        } => otherwise.as_deref().unwrap_or(value),
        Expr(value) | Var { value, .. } | Assign { value, .. } => value,
        For { body, .. } => body,
        While { body, .. } => body,
        Function(function) => &function.body,
    }
}

impl Printer<'_> {
    /// `do`, and a block under the word at `anchor`, or else under the `do`.
    pub(super) fn do_block(&mut self, statements: &[Statement], anchor: Option<usize>) {
        if self.mode == Mode::Lines {
            let keyword = self.word("do");
            return self.block(statements, anchor.unwrap_or(keyword), 1);
        }
        if self.mode == Mode::Message {
            self.keyword("do");
        }
        self.keyword("{");
        self.sequence(statements);
        self.space();
        self.word("}");
    }

    pub(super) fn sequence(&mut self, statements: &[Statement]) {
        for (position, statement) in statements.iter().enumerate() {
            if position > 0 {
                self.keyword(";");
            }
            self.statement(statement);
        }
    }

    fn block(&mut self, statements: &[Statement], anchor: usize, levels: usize) {
        self.within(Context::default(), |printer| {
            for statement in statements {
                printer.line(anchor, levels);
                printer.statement(statement);
            }
        });
    }

    /// Any expression as the lines of a block.
    pub(super) fn body(&mut self, body: &Expr, anchor: usize, levels: usize) {
        match &body.kind {
            _ if self.mode != Mode::Lines => {
                self.space();
                self.branch(body, anchor)
            }
            ExprKind::Block(statements) => self.block(statements, anchor, levels),
            _ => {
                self.line(anchor, levels);
                self.within(Context::default(), |printer| printer.expr(body))
            }
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement) {
        use StatementKind::*;
        match &statement.kind {
            Expr(expr) => self.expr(expr),
            Let {
                pattern,
                ty,
                value,
                otherwise,
            } => {
                self.declaration(pattern, ty.as_deref());
                let Some(otherwise) = otherwise else {
                    return self.expr(value);
                };
                self.before(value, Next::Else);
                let keyword = self.spaced("else", Role::Part);
                self.branch(otherwise, keyword)
            }
            Var { pattern, ty, value } => {
                self.keyword("var");
                self.declaration(pattern, ty.as_deref());
                self.expr(value)
            }
            Assign { name, path, value } => {
                self.ident(name);
                self.path(path);
                self.spaced(":=", Role::Plain);
                self.expr(value)
            }
            For {
                pattern,
                source,
                body,
            } => {
                let start = self.keyword("for");
                self.pattern(pattern);
                self.spaced("in", Role::Plain);
                self.rest_of_loop(source, body, start)
            }
            While { condition, body } => {
                let start = self.keyword("while");
                self.rest_of_loop(condition, body, start)
            }
            Function(function) => {
                let start = self.header("fn", &function.header);
                self.function_body(&function.body, start)
            }
        }
    }

    fn declaration(&mut self, pattern: &Pattern, ty: Option<&Type>) {
        self.pattern(pattern);
        self.annotation(ty);
        self.spaced("=", Role::Plain);
    }

    fn rest_of_loop(&mut self, head: &Expr, body: &Expr, start: usize) {
        match &head.kind {
            ExprKind::Block(statements) if self.mode == Mode::Lines => {
                self.word("do");
                self.block(statements, start, 2)
            }
            _ => self.before(head, Next::Body),
        }
        self.body(body, start, 1);
    }
}
