//! Prints random programs as SSPUR, with only the parentheses that are needed, as trap messages quote clauses.

use super::tree::*;

const NOT: u8 = 3;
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
        _ => 4,
    }
}

fn level(expr: &Expr) -> u8 {
    match expr {
        Expr::Int(i64::MIN) => SUM,
        Expr::Int(..0) | Expr::Negate(_) => PREFIX,
        Expr::Not(_) => NOT,
        Expr::Binary(_, operator, _) => operator_level(operator),
        Expr::Int(_) | Expr::Str(_) | Expr::Name(_) | Expr::List(_) | Expr::Cell(_) => POSTFIX,
        Expr::Read(..) | Expr::Call(..) | Expr::Method(..) => POSTFIX,
        _ => 0,
    }
}

fn operand(expr: &Expr, needed: u8) -> String {
    if level(expr) < needed {
        format!("({})", line(expr))
    } else {
        line(expr)
    }
}

fn list(exprs: &[Expr]) -> String {
    exprs.iter().map(line).collect::<Vec<_>>().join(", ")
}

fn step(step: &Step) -> String {
    match step {
        Step::Index(index) => format!("[{}]", line(index)),
        Step::Field(field) => format!(".{}", CELL_FIELDS[*field]),
    }
}

fn path(steps: &[Step]) -> String {
    steps.iter().map(step).collect()
}

fn pattern(pattern: &Pattern) -> String {
    match pattern {
        Pattern::Int(value) => value.to_string(),
        Pattern::Some(name) => format!("some({name})"),
        Pattern::HeadAndTail(head, tail) => format!("[{head}, ..{tail}]"),
        Pattern::Any => "_".into(),
    }
}

/// An expression that fits on one line.
pub fn line(expr: &Expr) -> String {
    expression(expr, "")
}

fn expression(expr: &Expr, indent: &str) -> String {
    match expr {
        Expr::Int(i64::MIN) => format!("-{} - 1", i64::MAX),
        Expr::Int(value) => value.to_string(),
        Expr::Str(text) => format!("\"{text}\""),
        Expr::Name(name) => name.clone(),
        Expr::Negate(value) => format!("-{}", operand(value, PREFIX)),
        Expr::Not(value) => format!("not {}", operand(value, NOT)),
        Expr::Binary(left, operator, right) => {
            let level = operator_level(operator);
            match *operator {
                ".." => format!("{}..{}", operand(left, SUM), operand(right, SUM)),
                "**" => format!("{} ** {}", operand(left, level + 1), operand(right, level)),
                _ => format!(
                    "{} {operator} {}",
                    operand(left, level),
                    operand(right, level + 1)
                ),
            }
        }
        Expr::If(parts) => {
            let [condition, then, otherwise] = parts.each_ref().map(|part| operand(part, 1));
            format!("if {condition} then {then} else {otherwise}")
        }
        Expr::Match(subject, arms) => {
            let arms = arms
                .iter()
                .map(|(test, arm)| format!(" | {} => {}", pattern(test), operand(arm, 1)));
            format!("match {}{}", operand(subject, 1), arms.collect::<String>())
        }
        Expr::List(elements) => format!("[{}]", list(elements)),
        Expr::Cell(fields) => {
            let [n, d, xs] = fields.each_ref().map(line);
            format!("Cell{{n: {n}, d: {d}, xs: {xs}}}")
        }
        Expr::Read(base, last) => operand(base, POSTFIX) + &step(last),
        Expr::With(base, steps, value) => {
            format!(
                "{} with {} := {}",
                operand(base, SUM),
                path(steps).trim_start_matches('.'),
                line(value)
            )
        }
        Expr::Call(name, arguments) => format!("{name}({})", list(arguments)),
        Expr::Method(receiver, name, arguments) if arguments.is_empty() => {
            format!("{}.{name}", operand(receiver, POSTFIX))
        }
        Expr::Method(receiver, name, arguments) => {
            format!("{}.{name}({})", operand(receiver, POSTFIX), list(arguments))
        }
        Expr::Lambda(parameters, body) => {
            let parameters: Vec<_> = parameters
                .iter()
                .map(|name| format!("{name}: Int"))
                .collect();
            format!(
                "({}) => {}",
                parameters.join(", "),
                expression(body, indent)
            )
        }
        Expr::Raise(code) => format!("raise Bad{{code: {}}}", line(code)),
        Expr::Return(value) => format!("return {}", line(value)),
        Expr::Block(statements, result) => format!(
            "do{}\n{indent}  {}",
            block(statements, indent),
            line(result)
        ),
        Expr::Catch(catch) => {
            let guard: String = catch
                .guard
                .iter()
                .map(|guard| format!(" if {}", operand(guard, 1)))
                .collect();
            let (body, arm) = (expression(&catch.body, indent), line(&catch.arm));
            format!(
                "catch {body}\n{indent}| Bad{{code: {}}}{guard} => {arm}",
                catch.code
            )
        }
        Expr::Handle(handle) => {
            let resume = format!("resume({})", line(&handle.answer));
            let ending = match &handle.ending {
                Ending::Resume => resume,
                Ending::AbandonIf(condition, value) => format!(
                    "if {} then {} else {resume}",
                    operand(condition, 1),
                    operand(value, 1)
                ),
                Ending::After(name, rest) => format!("{name} = {resume}\n{indent}  {}", line(rest)),
            };
            let (body, before) = (
                expression(&handle.body, indent),
                block(&handle.before, indent),
            );
            format!(
                "handle {body}\n{indent}| ask({}) => do{before}\n{indent}  {ending}",
                handle.question
            )
        }
    }
}

/// Statements one level deeper than `outer`, each after a line break.
fn block(statements: &[Statement], outer: &str) -> String {
    let indent = &format!("{outer}  ");
    let text = |statement: &Statement| match statement {
        Statement::Let(name, value) => format!("{name} = {}", expression(value, indent)),
        Statement::Var(name, value) => format!("var {name} = {}", expression(value, indent)),
        Statement::Assign(name, steps, value) => {
            format!("{name}{} := {}", path(steps), line(value))
        }
        Statement::Run(value) => line(value),
        Statement::If(condition, then, otherwise) => {
            let rest = if otherwise.is_empty() {
                String::new()
            } else {
                format!("\n{indent}else{}", block(otherwise, indent))
            };
            format!(
                "if {} then{}{rest}",
                operand(condition, 1),
                block(then, indent)
            )
        }
        Statement::For(name, source, body) => format!(
            "for {name} in {}{}",
            operand(source, 1),
            block(body, indent)
        ),
        Statement::While(condition, body) => {
            format!("while {}{}", operand(condition, 1), block(body, indent))
        }
        Statement::Function(local) => function(local, indent),
    };
    statements
        .iter()
        .map(|statement| format!("\n{indent}{}", text(statement)))
        .collect()
}

pub fn function(function: &Function, indent: &str) -> String {
    let parameters =
        function
            .parameters
            .iter()
            .map(|(name, ty, refinement)| match (ty, refinement) {
                (Type::List, _) => format!("{name}: List[Int]"),
                (_, Refinement::None) => format!("{name}: {ty:?}"),
                (_, Refinement::Pct) => format!("{name}: Pct"),
                (_, Refinement::Where(clause)) => format!("{name}: {ty:?} where {}", line(clause)),
            });
    let mut text = format!(
        "fn {}({}) -> Int",
        function.name,
        parameters.collect::<Vec<_>>().join(", ")
    );
    if function.effects {
        text += &format!(" {ROW}");
    }
    text.extend(
        function
            .pre
            .iter()
            .map(|(clause, _)| format!("\n  pre {}", line(clause))),
    );
    text.extend(
        function
            .post
            .iter()
            .map(|clause| format!("\n  post {}", line(clause))),
    );
    let gap = if indent.is_empty() { "\n" } else { " " };
    format!("{text}{gap}= {}", expression(&function.body, indent))
}
