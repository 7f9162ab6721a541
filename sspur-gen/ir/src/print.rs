//! Writes the IR as text for people. Nothing reads it back.

use crate::code::{
    Code, Export, Function, FunctionId, Global, Kind, Op, Returns, Stmt, Value, Var,
};
use std::fmt::{self, Display, Formatter};

/// Deeper statements are not indented further, so the text stays in step with the code.
const MAX_INDENT: usize = 32;

/// A definition: its globals, then its data or its functions. It recurses as deeply as the source nests.
pub fn print(code: &Code) -> impl Display {
    fmt::from_fn(move |out| {
        writeln!(out, "definition {}", code.symbol)?;
        for (id, global) in code.globals.iter().enumerate() {
            writeln!(out, "  g{id} = {}", describe(code, global))?;
        }
        if let Export::Data(words) = &code.export {
            writeln!(out, "  data [{}]", list(words))?;
        }
        let mut functions = (0..).zip(&code.functions);
        functions.try_for_each(|(id, each)| function(code, FunctionId(id), each, out))
    })
}

impl Display for Value {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Value::Var(var) => write!(out, "v{}", var.0),
            Value::Int(number) => write!(out, "{number}"),
            Value::Float(bits) => write!(out, "{:?}", f64::from_bits(*bits)),
            Value::Global(id) => write!(out, "g{}", id.0),
        }
    }
}

impl Display for Kind {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(match self {
            Kind::Word => "word",
            Kind::Float => "float",
        })
    }
}

impl Display for Returns {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Returns::Plain(kind) => kind.fmt(out),
            Returns::Status => out.write_str("word, status"),
            Returns::Never => out.write_str("never"),
        }
    }
}

impl Display for Op {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Op::Copy(a) => a.fmt(out),
            Op::Unary(op, a) => write!(out, "{} {a}", name(op)),
            Op::Binary(op, a, b) => write!(out, "{} {a}, {b}", name(op)),
            Op::Checked(id, op, a, b, _) => write!(out, "{} {a}, {b} checked #{}", name(op), id.0),
            Op::Select(condition, a, b) => write!(out, "select {condition}, {a}, {b}"),
            Op::Field(object, word) => write!(out, "field {object}, {word}"),
            Op::Length(sequence) => write!(out, "length {sequence}"),
            Op::Load(base, index) => write!(out, "{base}[{index}]"),
            Op::Element(list, index) => write!(out, "element {list}, {index}"),
            Op::Byte(text, index) => write!(out, "byte {text}, {index}"),
            Op::New(words) => write!(out, "new [{}]", list(words)),
            Op::Scratch(words) => write!(out, "scratch [{}]", list(words)),
            Op::Slot => out.write_str("slot"),
            Op::PendingValue => out.write_str("pending_value"),
            Op::PendingStatus => out.write_str("pending_status"),
        }
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// A variant's name in lower case: `float_add` for `FloatAdd`.
fn name(variant: impl fmt::Debug) -> String {
    heck::AsSnakeCase(format!("{variant:?}")).to_string()
}

fn describe(code: &Code, global: &Global) -> String {
    match global {
        Global::Function {
            symbol,
            params,
            returns,
        } => format!("function {symbol}({}) -> {returns}", list(params)),
        Global::Runtime {
            symbol,
            params,
            returns,
        } => {
            let params = list((0..*params).map(|_| Kind::Word));
            format!("runtime {symbol}({params}) -> {returns}")
        }
        Global::Foreign {
            symbol,
            params,
            result,
        } => {
            let params = list(params.iter().map(name));
            format!("extern {symbol:?}({params}) -> {}", name(result))
        }
        Global::Local(id) => format!("function {}", code.function_symbol(*id)),
        Global::Data { symbol, offset: 0 } => format!("data {symbol}"),
        Global::Data { symbol, offset } => format!("data {symbol} + {offset}"),
        Global::Words(words) => format!("[{}]", list(words)),
        Global::Bytes(bytes) => format!("\"{}\"", bytes.escape_ascii()),
        Global::Flag(_) => "flag".into(),
    }
}

fn function(code: &Code, id: FunctionId, function: &Function, out: &mut Formatter) -> fmt::Result {
    let params = list((0..function.params).map(|var| declared(function, Var(var))));
    let symbol = code.function_symbol(id);
    writeln!(out, "  function {symbol}({params}) -> {}", function.returns)?;
    if let Some(message) = function.overflow {
        writeln!(out, "    count_call {message}")?;
    }
    body(function, &function.body, 2, out)
}

/// A variable where it gets a value. Only a float says its kind.
fn declared(function: &Function, var: Var) -> String {
    match function.kind(Value::Var(var)) {
        Kind::Word => format!("v{}", var.0),
        Kind::Float => format!("v{}: float", var.0),
    }
}

fn body(function: &Function, stmts: &[Stmt], depth: usize, out: &mut Formatter) -> fmt::Result {
    let indent = "  ".repeat(depth.min(MAX_INDENT));
    for stmt in stmts {
        out.write_str(&indent)?;
        if let Some(var) = stmt.assigned() {
            write!(out, "{} = ", declared(function, var))?;
        }
        writeln!(out, "{}", first_line(stmt))?;
        match stmt {
            Stmt::If(_, then, otherwise) if !otherwise.is_empty() => {
                body(function, then, depth + 1, out)?;
                writeln!(out, "{indent}else")?;
                body(function, otherwise, depth + 1, out)?;
            }
            Stmt::Switch(_, cases) => {
                for (keys, case) in cases {
                    writeln!(out, "{indent}case {}", list(keys))?;
                    body(function, case, depth + 1, out)?;
                }
            }
            _ => stmt
                .bodies()
                .try_for_each(|inner| body(function, inner, depth + 1, out))?,
        }
    }
    Ok(())
}

fn first_line(stmt: &Stmt) -> String {
    match stmt {
        Stmt::Let(_, op) => op.to_string(),
        Stmt::Store { base, index, value } => format!("{base}[{index}] = {value}"),
        Stmt::Call(call) => {
            let unwind = call.unwind.map(|label| format!(" unwind L{}", label.0));
            let (args, unwind) = (list(&call.args), unwind.unwrap_or_default());
            format!("call {}({args}){unwind}", call.target)
        }
        Stmt::If(condition, ..) => format!("if {condition}"),
        Stmt::Switch(key, _) => format!("switch {key}"),
        Stmt::Block(label, _) => format!("block L{}", label.0),
        Stmt::Loop(_) => "loop".into(),
        Stmt::Break(label) => format!("break L{}", label.0),
        Stmt::Return(value) => format!("return {value}"),
        Stmt::Unwind { value, status, to } => format!("unwind L{} with {value}, {status}", to.0),
        Stmt::Check(check) => {
            let (id, kind) = (check.id.0, name(check.kind));
            format!("check #{id} {kind} {}, else", check.holds)
        }
        Stmt::Assume(value) => format!("assume {value}"),
        Stmt::Unreachable => "unreachable".into(),
        Stmt::Line(line) => format!("line {line}"),
    }
}
