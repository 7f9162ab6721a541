//! Literals, operators, calls and the other expressions that fit on a line.

use super::control::Next;
use super::{Bracket, Level, Mode, Printer, Role, one_line};
use crate::ast::*;
use crate::lexer::is_plain_text;
use smol_str::ToSmolStr;

impl Printer<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) {
        use ExprKind::*;
        let at = expr.span.start;
        match &expr.kind {
            Int(value) => self.word_at(value.to_smolstr(), at),
            // No word spells infinity, but a literal can round to it.
            Float(value) if value.is_infinite() => self.word_at("1e999", at),
            Float(value) => self.word_at(format!("{value:?}"), at),
            Bool(value) => self.word_at(value.to_smolstr(), at),
            Str(text) => self.word_at(quoted(text), at),
            Interpolation(segments) => self.interpolation(segments, at),
            Name(name) => self.word_at(name.clone(), at),
            Subject | Placeholder | StrayPlaceholder => self.word_at("_", at),
            Hole => {
                let written = self.source.get(expr.span.range());
                self.word_at(written.filter(|it| it.starts_with('?')).unwrap_or("?"), at)
            }
            Section(body) => self.expr(body),
            Tuple(parts) => self.arguments(parts),
            List(elements) => self.list("[]", Bracket::Group, elements, Self::expr),
            Record { name, fields } => {
                name.iter().for_each(|name| self.ident(name));
                self.list("{}", Bracket::Group, fields, Self::field_value)
            }
            Unary(UnaryOp::Neg, operand) => {
                self.word("-");
                self.operand(operand, Level::Negation)
            }
            Unary(UnaryOp::Not, operand) => {
                self.keyword("not");
                self.operand(operand, Level::Not)
            }
            Binary(BinaryOp::Or, test, right) if matches!(test.kind, Is { and: None, .. }) => {
                self.expr(test);
                self.spaced("or", Role::Operator(Level::Or));
                self.operand(right, Level::Or)
            }
            Binary(..) => self.operand(expr, Level::Whole),
            Member(_) | Call { .. } | Index { .. } => self.chain(expr),
            Instantiate { name, types, .. } => {
                self.word_at(name.clone(), at);
                self.type_arguments(types)
            }
            With { base, updates } => self.with(base, updates),
            Is {
                subject,
                pattern,
                and,
            } => {
                self.operand(subject, Level::Comparison);
                self.spaced("is", Role::Plain);
                self.pattern(pattern);
                if let Some(rest) = and {
                    self.spaced("and", Role::Operator(Level::And));
                    self.expr(rest)
                }
            }
            Lambda { params, body } => self.lambda(params, body),
            If { .. } => self.if_chain(expr),
            Match { subject, arms } => self.arms("match", subject, arms),
            Catch { body, arms } => self.arms("catch", body, arms),
            Handle { body, arms } => self.handler_arms(body, arms),
            Block(statements) => self.do_block(statements, None),
            Raise(operand) | Return(operand) => {
                let is_raise = matches!(expr.kind, Raise(_));
                self.keyword(if is_raise { "raise" } else { "return" });
                self.expr(operand)
            }
            Par(tasks) => {
                self.word("par");
                self.arguments(tasks)
            }
        }
    }

    pub(super) fn parenthesised(&mut self, expr: &Expr) {
        self.brackets("()", Bracket::Parentheses, |printer| printer.expr(expr));
    }

    /// An expression, in parentheses if it binds more loosely than `loosest`.
    pub(super) fn operand(&mut self, expr: &Expr, loosest: Level) {
        let level = Level::of(expr);
        match &expr.kind {
            _ if level < loosest || level == Level::With => self.parenthesised(expr),
            ExprKind::Binary(op, left, right) => {
                let levels = op.operand_levels();
                self.operand(left, levels.0);
                match op {
                    BinaryOp::Range => self.word(op.symbol()),
                    _ => self.spaced(op.symbol(), Role::Operator(level)),
                };
                self.operand(right, levels.1)
            }
            _ => self.expr(expr),
        }
    }

    fn arguments(&mut self, arguments: &[Expr]) {
        self.list("()", Bracket::Group, arguments, Self::expr);
    }

    fn field_value(&mut self, field: &FieldValue) {
        self.ident(&field.name);
        if !matches!(&field.value.kind, ExprKind::Name(name) if *name == field.name.name) {
            self.keyword(":");
            self.expr(&field.value);
        }
    }

    /// A root, and the members, calls and indexes after it.
    fn chain(&mut self, whole: &Expr) {
        let (mut root, mut steps) = (whole, Vec::new());
        loop {
            let inner = match &root.kind {
                ExprKind::Member(member) => &member.receiver,
                ExprKind::Call { callee, .. } => callee,
                ExprKind::Index { base, .. } => &**base,
                _ => break,
            };
            steps.push(&root.kind);
            let would_be_a_method = matches!(root.kind, ExprKind::Call { .. })
                && matches!(&inner.kind, ExprKind::Member(member) if member.args.is_none());
            root = inner;
            if would_be_a_method {
                break;
            }
        }
        let first = self.words.len();
        match root.kind {
            ExprKind::Member(_) => self.parenthesised(root),
            _ => self.operand(root, Level::Postfix),
        }
        let (mut links, mut calls) = (Vec::new(), 0);
        for step in steps.into_iter().rev() {
            match step {
                ExprKind::Member(member) => {
                    let is_position = member.name.name.starts_with(|c: char| c.is_ascii_digit());
                    let role = if is_position {
                        Role::Plain
                    } else {
                        Role::Dot(first)
                    };
                    let dot = self.push(".", role, None);
                    calls += usize::from(member.args.is_some());
                    if calls > 0 && !is_position {
                        links.push(dot);
                    }
                    self.ident(&member.name);
                    self.type_arguments(&member.types);
                    member.args.iter().for_each(|args| self.arguments(args));
                }
                ExprKind::Call { args, .. } => self.arguments(args),
                ExprKind::Index { index, .. } => self.index(index),
                _ => unreachable!("only these are steps"),
            }
        }
        if calls >= 2 && !self.context.rigid {
            for dot in links {
                self.words[dot].role = Role::Link(first);
            }
        }
    }

    fn index(&mut self, index: &Expr) {
        self.rigid_list("[]", [index], Self::expr);
    }

    pub(super) fn path(&mut self, path: &[Step]) {
        for step in path {
            match step {
                Step::Field(name) => {
                    self.word(".");
                    self.ident(name);
                }
                Step::Index(index) => self.index(index),
            }
        }
    }

    fn with(&mut self, base: &Expr, updates: &[Update]) {
        self.operand(base, Level::Range);
        self.spaced("with", Role::With);
        let numbered = updates.iter().enumerate();
        self.separated(numbered, Role::UpdateComma, |printer, (number, update)| {
            match update.path.as_slice() {
                [Step::Field(first), rest @ ..] => {
                    printer.ident(first);
                    printer.path(rest);
                }
                path => printer.path(path),
            }
            printer.spaced(":=", Role::Plain);
            match number + 1 == updates.len() {
                true => printer.expr(&update.value),
                false => printer.before(&update.value, Next::Update),
            }
        });
    }

    fn lambda(&mut self, params: &[LambdaParam], body: &Expr) {
        match params {
            [LambdaParam { name, ty: None }] => self.ident(name),
            _ => self.rigid_list("()", params, |printer, param| {
                printer.ident(&param.name);
                printer.annotation(param.ty.as_ref());
            }),
        }
        self.spaced("=>", Role::Plain);
        self.expr(body);
    }

    fn interpolation(&mut self, segments: &[Segment], at: u32) {
        let mode = match self.mode {
            Mode::Message => Mode::Message,
            _ => Mode::Interpolation,
        };
        let mut text = String::from('"');
        for segment in segments {
            match segment {
                Segment::Text(plain) => escape(plain, &mut text),
                Segment::Value(value) => {
                    let code = one_line(mode, self.source, |printer| match &value.kind {
                        ExprKind::Block(statements) => printer.sequence(statements),
                        _ => printer.expr(value),
                    });
                    let reads_as_text = code.starts_with('{') || is_plain_text(value, &code);
                    text += &match reads_as_text && mode == Mode::Interpolation {
                        true => format!("{{({code})}}"),
                        false => format!("{{{code}}}"),
                    };
                }
            }
        }
        text.push('"');
        self.word_at(text, at);
    }
}

pub(super) fn quoted(plain: &str) -> String {
    let mut text = String::from('"');
    escape(plain, &mut text);
    text + "\""
}

fn escape(plain: &str, text: &mut String) {
    for c in plain.chars() {
        let is_private = matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..);
        match c {
            '"' | '\\' | '{' => text.extend(['\\', c]),
            '\n' | '\r' | '\t' => text.extend(c.escape_default()),
            _ if c.is_control() || is_private => text.extend(c.escape_unicode()),
            _ => text.push(c),
        }
    }
}
