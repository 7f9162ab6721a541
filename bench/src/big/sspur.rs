//! Prints a module of the model as SSPUR.

use super::model::*;

/// The module as SSPUR. With `main`, it is a program that prints that expression.
pub fn source(library: &Library, module: ModuleId, main: Option<&Expr>) -> String {
    let printer = Printer { library, module };
    let module = &library.modules[module];
    let mut items = Vec::new();
    if !module.fields.is_empty() {
        items.push(format!(
            "pub type {} = {{{}}}",
            module.item,
            printer.slots(&module.fields)
        ));
        items.push("pub type Tree = Leaf | Node{left: Tree, value: Int, right: Tree}".into());
        items.push("pub type Fault = Blank | NotNumber{text: Str} | OutOfRange{value: Int}".into());
    }
    items.extend(
        module
            .functions
            .iter()
            .map(|id| printer.function(&library.functions[*id])),
    );
    items.extend(module.tests.iter().map(|test| {
        format!(
            "test {} = {} == {}",
            test.name,
            printer.operand(&test.actual, 4),
            printer.expr(&test.expected)
        )
    }));
    items.extend(main.map(|value| {
        format!(
            "fn main() -> Unit ! log\n= log({}.str)",
            printer.expr(value)
        )
    }));
    items.join("\n\n") + "\n"
}

pub fn body(library: &Library, function: &Function) -> String {
    Printer {
        library,
        module: function.module,
    }
    .body(function)
}

struct Printer<'a> {
    library: &'a Library,
    module: ModuleId,
}

impl Printer<'_> {
    fn qualified(&self, module: ModuleId, name: &str) -> String {
        if module == self.module {
            name.into()
        } else {
            format!("{}.{name}", self.library.modules[module].name)
        }
    }

    fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Int => "Int".into(),
            Type::Bool => "Bool".into(),
            Type::Float => "F64".into(),
            Type::Str => "Str".into(),
            Type::List(element) => format!("List[{}]", self.ty(element)),
            Type::Tally(key) => format!("Map[{}, Int]", self.ty(key)),
            Type::Item(module) => self.qualified(*module, &self.library.modules[*module].item),
            Type::Tree(module) => self.qualified(*module, "Tree"),
            Type::Parsed => "Res[Int, Fault]".into(),
        }
    }

    fn slots(&self, slots: &[Slot]) -> String {
        let slot = |slot: &Slot| {
            let Span { low, high } = slot.span;
            let clause = match slot.refinement {
                Refinement::None => String::new(),
                Refinement::Low => format!(" where _ >= {low}"),
                Refinement::Both => format!(" where _ >= {low} and _ <= {high}"),
            };
            format!("{}: {}{clause}", slot.name, self.ty(&slot.ty))
        };
        slots.iter().map(slot).collect::<Vec<_>>().join(", ")
    }

    fn function(&self, function: &Function) -> String {
        let mut out = if function.public {
            format!("// {}\npub ", function.comment)
        } else {
            String::new()
        };
        let (parameters, result) = (
            self.slots(&function.parameters),
            self.ty(&function.result.ty),
        );
        out += &format!("fn {}({parameters}) -> {result}\n", function.name);
        for (word, clause) in [("pre", &function.pre), ("post", &function.post)] {
            out.extend(
                clause
                    .iter()
                    .map(|clause| format!("  {word} {}\n", self.expr(clause))),
            );
        }
        out + "= " + &self.body(function)
    }

    fn body(&self, function: &Function) -> String {
        if function.body.is_empty() {
            return self.tail(&function.result, "");
        }
        format!(
            "do\n{}  {}",
            self.block(&function.body, "  "),
            self.tail(&function.result, "  ")
        )
    }

    /// A result, whose arms may take lines of their own.
    fn tail(&self, expr: &Expr, indent: &str) -> String {
        let (subject, arms) = match &*expr.kind {
            Kind::MatchTree { tree, leaf, node } => (
                self.expr(tree),
                [
                    ("Leaf".into(), leaf),
                    ("Node{left, value, right}".into(), node),
                ],
            ),
            Kind::MatchNumber {
                text,
                name,
                number,
                other,
            } => {
                let subject = format!("{}.to_int", self.operand(text, ATOM));
                (
                    subject,
                    [(format!("some({name})"), number), ("none".into(), other)],
                )
            }
            _ => return self.expr(expr),
        };
        let arms =
            arms.map(|(pattern, arm)| format!("\n{indent}| {pattern} => {}", self.expr(arm)));
        format!("match {subject}{}", arms.concat())
    }

    fn block(&self, statements: &[Statement], indent: &str) -> String {
        let nested = |body: &[Statement]| self.block(body, &format!("{indent}  "));
        let line = |statement: &Statement| match statement {
            Statement::Let(name, value) => format!("{name} = {}\n", self.expr(value)),
            Statement::Var(name, value) => format!("var {name} = {}\n", self.expr(value)),
            Statement::Assign(name, value) => format!("{name} := {}\n", self.expr(value)),
            Statement::Push(name, value) => {
                format!("{name} := {name}.push({})\n", self.expr(value))
            }
            Statement::Put(name, key, value) => {
                format!(
                    "{name} := {name}.put({}, {})\n",
                    self.expr(key),
                    self.expr(value)
                )
            }
            Statement::When(condition, body) => {
                format!("if {} then\n{}", self.operand(condition, 1), nested(body))
            }
            Statement::For(name, source, body) => {
                format!("for {name} in {}\n{}", self.expr(source), nested(body))
            }
        };
        statements
            .iter()
            .map(|statement| format!("{indent}{}", line(statement)))
            .collect()
    }

    fn list(&self, exprs: &[Expr]) -> String {
        exprs
            .iter()
            .map(|expr| self.expr(expr))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn operand(&self, expr: &Expr, needed: u8) -> String {
        let precedence = match &*expr.kind {
            Kind::Binary(operator, ..) => operator.syntax().1,
            Kind::If(..) | Kind::With(..) | Kind::MatchTree { .. } | Kind::MatchNumber { .. } => 0,
            Kind::Builtin(Builtin::Range, _) => 0,
            _ => ATOM,
        };
        if precedence < needed {
            format!("({})", self.expr(expr))
        } else {
            self.expr(expr)
        }
    }

    fn expr(&self, expr: &Expr) -> String {
        let field = |record: &Expr, index: &usize| &self.library.field(&record.ty, *index).name;
        match &*expr.kind {
            Kind::Int(value) => value.to_string(),
            Kind::Float(value) => format!("{value:?}"),
            Kind::Str(text) => format!("\"{text}\""),
            Kind::Variable(name) => name.clone(),
            Kind::Binary(operator, left, right) => {
                let (sign, precedence) = operator.syntax();
                format!(
                    "{} {sign} {}",
                    self.operand(left, precedence),
                    self.operand(right, precedence + 1)
                )
            }
            Kind::Builtin(builtin, arguments) => self.builtin(*builtin, arguments),
            Kind::Call(callee, arguments) => {
                let callee = &self.library.functions[*callee];
                format!(
                    "{}({})",
                    self.qualified(callee.module, &callee.name),
                    self.list(arguments)
                )
            }
            Kind::If(condition, then, otherwise) => {
                format!(
                    "if {} then {} else {}",
                    self.operand(condition, 1),
                    self.operand(then, 1),
                    self.expr(otherwise)
                )
            }
            Kind::Record(values) => {
                let fields = values.iter().enumerate();
                let fields = fields
                    .map(|(index, value)| format!("{}: {}", field(expr, &index), self.expr(value)));
                format!(
                    "{}{{{}}}",
                    self.ty(&expr.ty),
                    fields.collect::<Vec<_>>().join(", ")
                )
            }
            Kind::Field(record, index) => {
                format!("{}.{}", self.operand(record, ATOM), field(record, index))
            }
            Kind::With(record, index, value) => {
                format!(
                    "{} with {} := {}",
                    self.operand(record, ATOM),
                    field(record, index),
                    self.expr(value)
                )
            }
            Kind::SortBy(list, index) => format!(
                "{}.sort_by(_.{})",
                self.operand(list, ATOM),
                field(list, index)
            ),
            Kind::MatchTree { .. } => self.tail(expr, "").replace('\n', " "),
            Kind::MatchNumber {
                text,
                name,
                number,
                other,
            } => {
                let (text, number) = (self.operand(text, ATOM), self.operand(number, 1));
                format!(
                    "if {text}.to_int is some({name}) then {number} else {}",
                    self.expr(other)
                )
            }
            Kind::Pipeline(pipeline) => self.pipeline(pipeline),
        }
    }

    fn pipeline(&self, pipeline: &Pipeline) -> String {
        let mut out = self.operand(&pipeline.source, ATOM);
        let mut name = &pipeline.name;
        for stage in &pipeline.stages {
            match stage {
                Stage::Filter(keep) => out += &format!(".filter({})", self.lambda(name, keep)),
                Stage::Map(mapped, next) => {
                    out += &format!(".map({})", self.lambda(name, mapped));
                    name = next;
                }
            }
        }
        match &pipeline.end {
            End::Collect => out,
            End::Sum => out + ".sum",
            End::Count => out + ".len",
            End::Fold {
                name: state,
                start,
                step,
            } => {
                format!(
                    "{out}.fold({}, ({state}, {name}) => {})",
                    self.expr(start),
                    self.expr(step)
                )
            }
        }
    }

    /// Uses the `_` placeholder where people would: for one field of the element, outside any call.
    fn lambda(&self, name: &str, body: &Expr) -> String {
        let body = self.expr(body);
        match body.strip_prefix(name) {
            Some(rest) if rest.starts_with('.') && !rest.contains(name) && !rest.contains('(') => {
                format!("_{rest}")
            }
            _ => format!("{name} => {body}"),
        }
    }

    fn builtin(&self, builtin: Builtin, arguments: &[Expr]) -> String {
        let argument = |index: usize| self.expr(&arguments[index]);
        let receiver = || self.operand(&arguments[0], ATOM);
        let method = |name: &str| match &arguments[1..] {
            [] => format!("{}.{name}", receiver()),
            rest => format!("{}.{name}({})", receiver(), self.list(rest)),
        };
        match builtin {
            Builtin::Abs => method("abs"),
            Builtin::Min => format!("min({})", self.list(arguments)),
            Builtin::Max => format!("max({})", self.list(arguments)),
            Builtin::ToFloat => method("to_f64"),
            Builtin::Round => method("round"),
            Builtin::Sqrt => method("sqrt"),
            Builtin::Show => method("str"),
            Builtin::Length => method("len"),
            Builtin::IsEmpty => method("is_empty"),
            Builtin::Index => format!("{}[{}]", receiver(), argument(1)),
            Builtin::Take => method("take"),
            Builtin::Sort => method("sort"),
            Builtin::Upper => method("upper"),
            Builtin::Trim => method("trim"),
            Builtin::Contains => method("contains"),
            Builtin::StartsWith => method("starts_with"),
            Builtin::Replace => method("replace"),
            Builtin::Split => method("split"),
            Builtin::Join => method("join"),
            Builtin::Keys => method("keys"),
            Builtin::CountOf => method("get") + ".or(0)",
            Builtin::OrElse => method("or"),
            Builtin::Ok => format!("ok({})", argument(0)),
            Builtin::Blank => "err(Blank)".into(),
            Builtin::NotNumber => format!("err(NotNumber{{text: {}}})", argument(0)),
            Builtin::OutOfRange => format!("err(OutOfRange{{value: {}}})", argument(0)),
            Builtin::Leaf => "Leaf".into(),
            Builtin::Node => format!(
                "Node{{left: {}, value: {}, right: {}}}",
                argument(0),
                argument(1),
                argument(2)
            ),
            Builtin::EmptyTally => "empty_map()".into(),
            Builtin::List => format!("[{}]", self.list(arguments)),
            Builtin::Range => format!(
                "{}..{}",
                self.operand(&arguments[0], 4),
                self.operand(&arguments[1], 4)
            ),
            Builtin::Text => {
                let piece = |piece: &Expr| match &*piece.kind {
                    Kind::Str(text) => text.clone(),
                    _ => format!("{{{}}}", self.expr(piece)),
                };
                format!("\"{}\"", arguments.iter().map(piece).collect::<String>())
            }
        }
    }
}
