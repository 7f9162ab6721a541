//! The normal form in which messages quote a clause: one line, and no spare parentheses.

use crate::ast::*;
use crate::precedence::Level;
use std::fmt::{self, Display, Formatter, Write};

pub fn clause(expr: &Expr) -> String {
    expr.to_string()
}

/// Items with a separator between them.
struct Joined<'a, T>(&'a [T], &'static str);

fn commas<T>(items: &[T]) -> Joined<'_, T> {
    Joined(items, ", ")
}

impl<T: Display> Display for Joined<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for (position, item) in self.0.iter().enumerate() {
            write!(f, "{}{item}", if position == 0 { "" } else { self.1 })?;
        }
        Ok(())
    }
}

/// A part that may be absent, after the text that introduces it.
struct After<'a, T>(&'static str, &'a Option<T>);

impl<T: Display> Display for After<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.1
            .iter()
            .try_for_each(|part| write!(f, "{}{part}", self.0))
    }
}

/// Items in square brackets, or nothing if there are none.
struct Brackets<'a, T>(&'a [T]);

impl<T: Display> Display for Brackets<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.0.is_empty() {
            Ok(())
        } else {
            write!(f, "[{}]", commas(self.0))
        }
    }
}

/// An expression, in parentheses if it binds more loosely than the level.
struct Operand<'a>(&'a Expr, Level);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let level = Level::of(self.0);
        if level < self.1 || level == Level::With {
            write!(f, "({})", self.0)
        } else {
            self.0.fmt(f)
        }
    }
}

struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '"' | '\\' | '{' => write!(f, "\\{c}"),
            '\n' | '\r' | '\t' => c.escape_default().fmt(f),
            _ => f.write_char(c),
        })
    }
}

impl Display for Ident {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        use ExprKind::*;
        let postfix = |expr| Operand(expr, Level::Postfix);
        match &self.kind {
            Int(value) => value.fmt(f),
            Float(value) => write!(f, "{value:?}"),
            Bool(value) => value.fmt(f),
            Str(text) => write!(f, "\"{}\"", Escaped(text)),
            Interpolation(segments) => write!(f, "\"{}\"", Joined(segments, "")),
            Name(name) => f.write_str(name),
            Subject | Placeholder | StrayPlaceholder => f.write_str("_"),
            Hole => f.write_str("?"),
            Section(body) => body.fmt(f),
            Tuple(parts) => write!(f, "({})", commas(parts)),
            List(elements) => write!(f, "[{}]", commas(elements)),
            Record { name, fields } => write!(f, "{}{{{}}}", After("", name), commas(fields)),
            Unary(UnaryOp::Neg, operand) => write!(f, "-{}", Operand(operand, Level::Negation)),
            Unary(UnaryOp::Not, operand) => write!(f, "not {}", Operand(operand, Level::Not)),
            Binary(op, left, right) => binary(f, *op, left, right),
            Member(member) => {
                write!(
                    f,
                    "{}.{}{}",
                    postfix(&member.receiver),
                    member.name,
                    Brackets(&member.types)
                )?;
                member
                    .args
                    .iter()
                    .try_for_each(|args| write!(f, "({})", commas(args)))
            }
            Call { callee, args } => write!(f, "{}({})", postfix(callee), commas(args)),
            Instantiate { name, types, .. } => write!(f, "{name}{}", Brackets(types)),
            Index { base, index } => write!(f, "{}[{index}]", postfix(base)),
            With { base, updates } => write!(
                f,
                "{} with {}",
                Operand(base, Level::Range),
                commas(updates)
            ),
            Is {
                subject,
                pattern,
                and,
            } => write!(
                f,
                "{} is {pattern}{}",
                Operand(subject, Level::Comparison),
                After(" and ", and)
            ),
            Lambda { params, body } => match params.as_slice() {
                [LambdaParam { name, ty: None }] => write!(f, "{name} => {body}"),
                _ => write!(f, "({}) => {body}", commas(params)),
            },
            If {
                condition,
                then,
                otherwise,
            } => {
                write!(f, "if {condition} then ")?;
                match (&then.kind, otherwise) {
                    (
                        If {
                            otherwise: None, ..
                        },
                        Some(otherwise),
                    ) => write!(f, "({then}) else {otherwise}"),
                    _ => write!(f, "{then}{}", After(" else ", otherwise)),
                }
            }
            Match { subject, arms } => write!(f, "match {subject}{}", Joined(arms, "")),
            Catch { body, arms } => write!(f, "catch {body}{}", Joined(arms, "")),
            Handle { body, arms } => write!(f, "handle {body}{}", Joined(arms, "")),
            Block(statements) => write!(f, "do {{ {} }}", Joined(statements, "; ")),
            Raise(error) => write!(f, "raise {error}"),
            Return(value) => write!(f, "return {value}"),
            Par(tasks) => write!(f, "par({})", commas(tasks)),
        }
    }
}

fn binary(f: &mut Formatter, op: BinaryOp, left: &Expr, right: &Expr) -> fmt::Result {
    let levels = match (op, &left.kind) {
        (BinaryOp::Or, ExprKind::Is { and: None, .. }) => (Level::Whole, Level::Or),
        _ => op.operand_levels(),
    };
    let gap = if op == BinaryOp::Range { "" } else { " " };
    write!(
        f,
        "{}{gap}{}{gap}{}",
        Operand(left, levels.0),
        op.symbol(),
        Operand(right, levels.1)
    )
}

impl Display for Segment {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => Escaped(text).fmt(f),
            Self::Value(value) => write!(f, "{{{value}}}"),
        }
    }
}

impl Display for FieldValue {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.value.kind {
            ExprKind::Name(name) if *name == self.name.name => f.write_str(name),
            _ => write!(f, "{}: {}", self.name, self.value),
        }
    }
}

impl Display for Step {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Field(name) => write!(f, ".{name}"),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}

impl Display for Update {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.path.as_slice() {
            [Step::Field(first), rest @ ..] => {
                write!(f, "{first}{} := {}", Joined(rest, ""), self.value)
            }
            path => write!(f, "{} := {}", Joined(path, ""), self.value),
        }
    }
}

impl Display for LambdaParam {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", self.name, After(": ", &self.ty))
    }
}

/// The body of an arm, in parentheses if the arms after it would otherwise be read as its own.
fn arm_body(f: &mut Formatter, body: &Expr) -> fmt::Result {
    match body.kind {
        ExprKind::Match { .. } | ExprKind::Catch { .. } | ExprKind::Handle { .. } => {
            write!(f, " => ({body})")
        }
        _ => write!(f, " => {body}"),
    }
}

impl Display for Arm {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, " | {}{}", self.pattern, After(" if ", &self.guard))?;
        arm_body(f, &self.body)
    }
}

impl Display for HandlerArm {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, " | {}({})", self.operation, commas(&self.params))?;
        arm_body(f, &self.body)
    }
}

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        use StatementKind::*;
        match &self.kind {
            Expr(expr) => expr.fmt(f),
            Let {
                pattern,
                ty,
                value,
                otherwise,
            } => write!(
                f,
                "{pattern}{} = {value}{}",
                After(": ", ty),
                After(" else ", otherwise)
            ),
            Var { pattern, ty, value } => write!(f, "var {pattern}{} = {value}", After(": ", ty)),
            Assign { name, path, value } => write!(f, "{name}{} := {value}", Joined(path, "")),
            For {
                pattern,
                source,
                body,
            } => write!(f, "for {pattern} in {source} {body}"),
            While { condition, body } => write!(f, "while {condition} {body}"),
            Function(function) => write!(f, "fn {} = {}", function.header, function.body),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        use PatternKind::*;
        match &self.kind {
            Wildcard => f.write_str("_"),
            Bind(name) => f.write_str(name),
            Int(value) => value.fmt(f),
            Str(text) => write!(f, "\"{}\"", Escaped(text)),
            Bool(value) => value.fmt(f),
            None => f.write_str("none"),
            Positional { name, args } => write!(f, "{name}({})", commas(args)),
            Constructor { name, fields } if fields.is_empty() => f.write_str(name),
            Constructor { name, fields } => write!(f, "{name}{{{}}}", commas(fields)),
            Tuple(parts) => write!(f, "({})", commas(parts)),
            List {
                before,
                rest,
                after,
            } => {
                write!(f, "[{}", commas(before))?;
                if let Some(rest) = rest {
                    f.write_str(if before.is_empty() { ".." } else { ", .." })?;
                    if rest.kind != Wildcard {
                        rest.fmt(f)?;
                    }
                }
                after
                    .iter()
                    .try_for_each(|element| write!(f, ", {element}"))?;
                f.write_str("]")
            }
            Or(alternatives) => Joined(alternatives, " | ").fmt(f),
        }
    }
}

impl Display for FieldPattern {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.pattern.kind {
            PatternKind::Bind(name) if *name == self.name.name => f.write_str(name),
            _ => write!(f, "{}: {}", self.name, self.pattern),
        }
    }
}

impl Display for Named {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", self.name, Brackets(&self.args))
    }
}

/// ` -> result ! row`. A result that is a function gets parentheses, so that the row is not read as
/// that function's.
fn result_and_row(f: &mut Formatter, result: Option<&Type>, row: &[Named]) -> fmt::Result {
    match result {
        Some(result) if matches!(result.kind, TypeKind::Function { .. }) && !row.is_empty() => {
            write!(f, " -> ({result})")?
        }
        result => After(" -> ", &result).fmt(f)?,
    }
    if row.is_empty() {
        Ok(())
    } else {
        write!(f, " ! {}", commas(row))
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match &self.kind {
            TypeKind::Named(named) => named.fmt(f),
            TypeKind::Tuple(parts) => write!(f, "({})", commas(parts)),
            TypeKind::Function {
                params,
                result,
                row,
            } => {
                match params.as_slice() {
                    [only] if matches!(only.kind, TypeKind::Named(_)) => only.fmt(f)?,
                    _ => write!(f, "({})", commas(params))?,
                }
                result_and_row(f, Some(result), row)
            }
        }
    }
}

impl Display for Generic {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let colon = if self.bounds.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.name, Joined(&self.bounds, " + "))
    }
}

impl Display for Slot {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(
            f,
            "{}: {}{}",
            self.name,
            self.ty,
            After(" where ", &self.refinement)
        )
    }
}

/// The signature, without the keyword and the clauses.
impl Display for Header {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(
            f,
            "{}{}({})",
            self.name,
            Brackets(&self.generics),
            commas(&self.params)
        )?;
        result_and_row(f, self.result.as_ref(), &self.row)
    }
}
