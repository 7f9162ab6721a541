//! Prints expressions and statements, with only the parentheses that are needed, as messages quote clauses.

use super::{Printer, joined};
use crate::differential::tree::*;
use crate::differential::types::{FIELDS, Shape};

const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SUM: u8 = 7;
const PREFIX: u8 = 10;
const POSTFIX: u8 = 11;

fn operator_level(operator: &str) -> u8 {
    match operator {
        "or" => 1,
        "and" => 2,
        ".." => 6,
        "+" | "-" => SUM,
        "*" | "/" | "%" => 8,
        "**" => 9,
        _ => COMPARISON,
    }
}

fn level(expr: &Expr) -> u8 {
    match expr.plain() {
        Expr::Int(i64::MIN) => SUM,
        Expr::Int(..0) | Expr::Negate(_) => PREFIX,
        Expr::Not(_) => NOT,
        Expr::Binary(_, operator, _) | Expr::Compare(_, operator, _) => operator_level(operator),
        Expr::Send(
            Signal {
                family: Family::Bad | Family::Oops,
                ..
            },
            _,
        ) => 0,
        Expr::If(_) | Expr::Match(..) | Expr::With(..) | Expr::Lambda(..) | Expr::Return(_) => 0,
        Expr::Block(..) | Expr::Catch(_) | Expr::Handle(_) => 0,
        _ => POSTFIX,
    }
}

/// A signal around what it carries, as an expression and as a pattern.
fn carrying(signal: Signal, value: &str) -> String {
    match signal.family {
        Family::Bad => format!("Bad{{code: {value}}}"),
        Family::Oops => format!("Oops{{v: {value}}}"),
        Family::Ask => format!("ask({value})"),
        Family::Note => format!("note({value})"),
        Family::Yield => format!("yield({value})"),
    }
}

fn variant(name: &str, values: impl IntoIterator<Item = String>) -> String {
    match joined(FIELDS.iter().zip(values), |(field, value)| {
        format!("{field}: {value}")
    }) {
        fields if fields.is_empty() => name.into(),
        fields => format!("{name}{{{fields}}}"),
    }
}

fn pattern(pattern: &Pattern) -> String {
    match pattern {
        Pattern::Int(value) => value.to_string(),
        Pattern::Some(name) => format!("some({name})"),
        Pattern::SomeTuple(names) => format!("some(({}))", names.join(", ")),
        Pattern::Ok(name) => format!("ok({name})"),
        Pattern::HeadAndTail(head, tail) => format!("[{head}, ..{tail}]"),
        Pattern::Tuple(names) => format!("({})", names.join(", ")),
        Pattern::Variant(name, fields) => variant(name, fields.iter().cloned()),
        Pattern::Any => "_".into(),
    }
}

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '{' | '}' => format!("\\{c}"),
        ' '..='~' => c.into(),
        _ => c.escape_unicode().to_string(),
    };
    text.chars().map(escape).collect()
}

impl Printer<'_> {
    /// An expression that fits on one line.
    pub fn line(self, expr: &Expr) -> String {
        self.expression(expr, "")
    }

    fn operand(self, expr: &Expr, needed: u8) -> String {
        if level(expr) < needed {
            format!("({})", self.line(expr))
        } else {
            self.line(expr)
        }
    }

    fn list(self, exprs: &[Expr]) -> String {
        joined(exprs, |expr| self.line(expr))
    }

    fn path(self, steps: &[Step]) -> String {
        let step = |step: &Step| match step {
            Step::Index(index) => format!("[{}]", self.line(index)),
            Step::Field(field) => format!(".{}", FIELDS[*field]),
        };
        steps.iter().map(step).collect()
    }

    fn binary(self, left: &Expr, operator: &str, right: &Expr) -> String {
        let level = operator_level(operator);
        let (needed, gap) = match operator {
            ".." => ((SUM, SUM), ""),
            "**" => ((level + 1, level), " "),
            _ => ((level, level + 1), " "),
        };
        let (left, right) = (self.operand(left, needed.0), self.operand(right, needed.1));
        format!("{left}{gap}{operator}{gap}{right}")
    }

    fn method(self, receiver: &Expr, name: &str, arguments: &[Expr]) -> String {
        let receiver = self.operand(receiver, POSTFIX);
        match arguments {
            [] => format!("{receiver}.{name}"),
            _ => format!("{receiver}.{name}({})", self.list(arguments)),
        }
    }

    pub(super) fn expression(self, expr: &Expr, indent: &str) -> String {
        match expr {
            Expr::Typed(_, inner) | Expr::Refused(_, inner) => self.expression(inner, indent),
            Expr::Int(i64::MIN) => format!("-{} - 1", i64::MAX),
            Expr::Int(value) => value.to_string(),
            Expr::Float(value) => format!("{value:?}"),
            Expr::Bool(value) => value.to_string(),
            Expr::Str(text) => format!("\"{}\"", escaped(text)),
            Expr::Text(parts) => {
                let parts = parts.iter().map(|part| match part.plain() {
                    Expr::Str(text) => escaped(text),
                    Expr::Name(name) => format!("{{{name}}}"),
                    // A number alone between braces would be text.
                    other => format!("{{({})}}", self.line(other)),
                });
                format!("\"{}\"", parts.collect::<String>())
            }
            Expr::Name(name) => name.clone(),
            Expr::Negate(value) => format!("-{}", self.operand(value, PREFIX)),
            Expr::Not(value) => format!("not {}", self.operand(value, NOT)),
            Expr::Binary(left, operator, right) => self.binary(left, operator, right),
            Expr::Compare(_, operator, operands) => {
                self.binary(&operands[0], operator, &operands[1])
            }
            Expr::If(parts) => {
                let [condition, then, otherwise] =
                    parts.each_ref().map(|part| self.operand(part, 1));
                format!("if {condition} then {then} else {otherwise}")
            }
            Expr::Match(subject, arms) => {
                let arms = arms
                    .iter()
                    .map(|(test, arm)| format!(" | {} => {}", pattern(test), self.operand(arm, 1)));
                format!(
                    "match {}{}",
                    self.operand(subject, 1),
                    arms.collect::<String>()
                )
            }
            Expr::List(elements) => format!("[{}]", self.list(elements)),
            Expr::Tuple(parts) => format!("({})", self.list(parts)),
            Expr::Construct(ty, index, values) => match self.tree.declaration(*ty) {
                Some(declared) if declared.shape != Shape::Newtype => variant(
                    &declared.variants[*index].name,
                    values.iter().map(|value| self.line(value)),
                ),
                _ => format!("{}({})", self.ty(*ty), self.list(values)),
            },
            Expr::Read(base, last) => {
                self.operand(base, POSTFIX) + &self.path(std::slice::from_ref(last))
            }
            Expr::With(base, steps, value) => {
                let (base, path) = (self.operand(base, SUM), self.path(steps));
                format!(
                    "{base} with {} := {}",
                    path.trim_start_matches('.'),
                    self.line(value)
                )
            }
            Expr::Call(callee, arguments) if callee.explicit => {
                format!(
                    "{}[{}]({})",
                    callee.name,
                    self.ty(callee.types[0]),
                    self.list(arguments)
                )
            }
            Expr::Call(callee, arguments) => format!("{}({})", callee.name, self.list(arguments)),
            Expr::Apply(function, arguments) if function.is_name() => {
                format!("{}({})", self.line(function), self.list(arguments))
            }
            Expr::Apply(function, arguments) => {
                format!("({})({})", self.line(function), self.list(arguments))
            }
            Expr::Method(receiver, name, arguments) => self.method(receiver, name, arguments),
            Expr::Dispatch(_, name, arguments) => self.method(&arguments[0], name, &arguments[1..]),
            Expr::Lambda(parameters, body) => {
                let list = joined(parameters, |(name, ty)| match ty {
                    Some(ty) => format!("{name}: {}", self.ty(*ty)),
                    None => name.clone(),
                });
                match parameters[..] {
                    [(_, None)] => format!("{list} => {}", self.expression(body, indent)),
                    _ => format!("({list}) => {}", self.expression(body, indent)),
                }
            }
            Expr::Send(signal, value) => match signal.family {
                Family::Bad | Family::Oops => {
                    format!("raise {}", carrying(*signal, &self.line(value)))
                }
                _ => carrying(*signal, &self.line(value)),
            },
            Expr::Forward(signal, value) => match signal.family {
                Family::Oops => format!("throw({})", self.line(value)),
                Family::Yield => format!("emit({})", self.line(value)),
                _ => format!("tell({})", self.line(value)),
            },
            Expr::Return(value) => format!("return {}", self.line(value)),
            Expr::Block(statements, result) => {
                format!(
                    "do{}\n{indent}  {}",
                    self.statements(statements, indent),
                    self.line(result)
                )
            }
            Expr::Catch(catch) => {
                let guard = catch
                    .guard
                    .iter()
                    .map(|guard| format!(" if {}", self.operand(guard, 1)));
                format!(
                    "catch {}\n{indent}| {}{} => {}",
                    self.expression(&catch.body, indent),
                    carrying(catch.signal, &catch.carried),
                    guard.collect::<String>(),
                    self.line(&catch.arm)
                )
            }
            Expr::Handle(handle) => self.handle(handle, indent),
        }
    }

    fn handle(self, handle: &Handle, indent: &str) -> String {
        let resume = format!("resume({})", self.list(handle.answer.as_slice()));
        let ending = match &handle.ending {
            Ending::Resume => resume,
            Ending::AbandonIf(condition, value) => {
                format!(
                    "if {} then {} else {resume}",
                    self.operand(condition, 1),
                    self.operand(value, 1)
                )
            }
            Ending::After(name, rest) => {
                format!("{name} = {resume}\n{indent}  {}", self.line(rest))
            }
        };
        format!(
            "handle {}\n{indent}| {} => do{}\n{indent}  {ending}",
            self.expression(&handle.body, indent),
            carrying(handle.signal, &handle.question),
            self.statements(&handle.before, indent)
        )
    }

    /// The body of a loop or a branch, which cannot be empty.
    fn body(self, statements: &[Statement], outer: &str) -> String {
        match statements {
            [] => format!("\n{outer}  ()"),
            _ => self.statements(statements, outer),
        }
    }

    /// Statements one level deeper than `outer`, each after a line break.
    fn statements(self, statements: &[Statement], outer: &str) -> String {
        let indent = &format!("{outer}  ");
        let text = |statement: &Statement| match statement {
            Statement::Let(name, value) => format!("{name} = {}", self.expression(value, indent)),
            Statement::Var(name, value) => {
                format!("var {name} = {}", self.expression(value, indent))
            }
            Statement::Assign(name, steps, value) => {
                format!(
                    "{name}{} := {}",
                    self.path(steps),
                    self.expression(value, indent)
                )
            }
            Statement::Run(value) => self.line(value),
            Statement::If(condition, then, otherwise) => {
                let mut text = format!(
                    "if {} then{}",
                    self.operand(condition, 1),
                    self.body(then, indent)
                );
                if !otherwise.is_empty() {
                    text += &format!("\n{indent}else{}", self.body(otherwise, indent));
                }
                text
            }
            Statement::For(name, source, body) => {
                format!(
                    "for {name} in {}{}",
                    self.operand(source, 1),
                    self.body(body, indent)
                )
            }
            Statement::Generate(each) => {
                let source = self.body(&each.source, &format!("{indent}  "));
                format!(
                    "for {} in (do{source}){}",
                    each.element,
                    self.body(&each.body, indent)
                )
            }
            Statement::While(condition, body) => {
                format!(
                    "while {}{}",
                    self.operand(condition, 1),
                    self.body(body, indent)
                )
            }
            Statement::Function(local) => self.function(local, "", indent),
        };
        statements
            .iter()
            .map(|statement| format!("\n{indent}{}", text(statement)))
            .collect()
    }
}
