//! Prints a module of the model as a Go package: pipelines become loops, results pairs, contracts panics.

use super::model::*;
use std::collections::BTreeSet;

/// The import path of the library's root package.
pub const ROOT: &str = "example.test/big";

/// The package `seq`: the two operations that Go's library lacks.
pub const SEQ: &str = "// Package seq holds what the standard library lacks.
package seq

// Abs is the magnitude of n.
func Abs(n int) int {
\treturn max(n, -n)
}

// Take is the first n elements, or all if there are fewer.
func Take[T any](list []T, n int) []T {
\treturn list[:min(n, len(list))]
}
";

const TYPES: &str = "
// Tree is a binary tree; nil is the empty one.
type Tree struct {
\tLeft  *Tree
\tValue int
\tRight *Tree
}

// ErrBlank reports that there was nothing to parse.
var ErrBlank = errors.New(\"blank\")

// NotNumber reports text that is not a number.
type NotNumber struct{ Text string }

func (e NotNumber) Error() string { return \"not a number: \" + e.Text }

// OutOfRange reports a number that is not allowed.
type OutOfRange struct{ Value int }

func (e OutOfRange) Error() string { return \"out of range: \" + strconv.Itoa(e.Value) }
";

/// The module as Go. With `main`, it is a command that prints that expression.
pub fn source(library: &Library, module: ModuleId, main: Option<&Expr>) -> String {
    let mut printer = Printer {
        library,
        module,
        out: String::new(),
        depth: 0,
        temporaries: 0,
        imports: BTreeSet::new(),
    };
    let module = &library.modules[module];
    if !module.fields.is_empty() {
        printer.types(module);
    }
    for id in &module.functions {
        printer.function(&library.functions[*id]);
    }
    if let Some(value) = main {
        let (print, value) = (printer.standard("fmt.Println"), printer.expr(value));
        printer.line(format!("\nfunc main() {{\n\t{print}({value})\n}}"));
    }
    let imports: String = printer
        .imports
        .iter()
        .map(|path| format!("\t\"{path}\"\n"))
        .collect();
    let name = if main.is_some() { "main" } else { &module.name };
    format!("package {name}\n\nimport (\n{imports})\n{}", printer.out)
}

fn camel_case(name: &str, exported: bool) -> String {
    let words = name.split('_').enumerate();
    words
        .map(|(index, word)| {
            if index > 0 || exported {
                word[..1].to_uppercase() + &word[1..]
            } else {
                word.into()
            }
        })
        .collect()
}

/// Where a value goes. Go has no conditional expression, so each branch delivers its own.
#[derive(Clone, Copy)]
enum Sink<'a> {
    Return,
    Assign(&'a str),
}

struct Printer<'a> {
    library: &'a Library,
    module: ModuleId,
    out: String,
    depth: usize,
    temporaries: usize,
    imports: BTreeSet<String>,
}

impl Printer<'_> {
    fn line(&mut self, text: impl AsRef<str>) {
        self.out.extend(std::iter::repeat_n('\t', self.depth));
        self.out += text.as_ref();
        self.out.push('\n');
    }

    fn open(&mut self, header: impl AsRef<str>) {
        self.line(format!("{} {{", header.as_ref()));
        self.depth += 1;
    }

    fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    fn guarded(&mut self, condition: &str, statement: &str) {
        self.open(format!("if {condition}"));
        self.line(statement);
        self.close();
    }

    fn temporary(&mut self) -> String {
        self.temporaries += 1;
        format!("t{}", self.temporaries)
    }

    /// Imports the package of a name such as `strings.Join`.
    fn standard(&mut self, name: &'static str) -> &'static str {
        let package = name.split('.').next().unwrap_or(name);
        self.imports.insert(if package == "seq" {
            format!("{ROOT}/seq")
        } else {
            package.into()
        });
        name
    }

    fn qualified(&mut self, module: ModuleId, name: &str) -> String {
        if module == self.module {
            return name.into();
        }
        let Module {
            name: package,
            fields,
            ..
        } = &self.library.modules[module];
        self.imports.insert(if fields.is_empty() {
            ROOT.into()
        } else {
            format!("{ROOT}/{package}")
        });
        format!("{package}.{name}")
    }

    fn ty(&mut self, ty: &Type) -> String {
        match ty {
            Type::Int => "int".into(),
            Type::Bool => "bool".into(),
            Type::Float => "float64".into(),
            Type::Str => "string".into(),
            Type::List(element) => format!("[]{}", self.ty(element)),
            Type::Tally(key) => format!("map[{}]int", self.ty(key)),
            Type::Item(module) => self.qualified(*module, &self.library.modules[*module].item),
            Type::Tree(module) => format!("*{}", self.qualified(*module, "Tree")),
            Type::Parsed => "(int, error)".into(),
        }
    }

    fn field(&self, record: &Expr, index: usize) -> String {
        camel_case(&self.library.field(&record.ty, index).name, true)
    }

    fn refinement(&mut self, slot: &Slot, value: &str, owner: &str) {
        let Span { low, high } = slot.span;
        let broken = match slot.refinement {
            Refinement::None => return,
            Refinement::Low => format!("{value} < {low}"),
            Refinement::Both => format!("{value} < {low} || {value} > {high}"),
        };
        self.guarded(
            &broken,
            &format!("panic(\"{owner}: {} out of range\")", slot.name),
        );
    }

    fn contract(&mut self, clause: &Expr, owner: &str) {
        let clause = self.expr(clause);
        self.guarded(
            &format!("!({clause})"),
            &format!("panic(\"{owner}: want {clause}\")"),
        );
    }

    fn types(&mut self, module: &Module) {
        let item = &module.item;
        self.open(format!("\ntype {item} struct"));
        for field in &module.fields {
            let ty = self.ty(&field.ty);
            self.line(format!("{} {ty}", camel_case(&field.name, true)));
        }
        self.close();
        self.open(format!("\nfunc (x {item}) checked() {item}"));
        for field in &module.fields {
            self.refinement(field, &format!("x.{}", camel_case(&field.name, true)), item);
        }
        self.line("return x");
        self.close();
        self.imports.extend(["errors".into(), "strconv".into()]);
        self.out += TYPES;
    }

    fn function(&mut self, function: &Function) {
        self.temporaries = 0;
        self.line(if function.public {
            format!("\n// {}", function.comment)
        } else {
            String::new()
        });
        let name = camel_case(&function.name, function.public);
        let parameters: Vec<_> = function
            .parameters
            .iter()
            .map(|slot| format!("{} {}", slot.name, self.ty(&slot.ty)))
            .collect();
        let result = self.ty(&function.result.ty);
        self.open(format!("func {name}({}) {result}", parameters.join(", ")));
        for slot in &function.parameters {
            self.refinement(slot, &slot.name, &name);
        }
        if let Some(pre) = &function.pre {
            self.contract(pre, &name);
        }
        self.block(&function.body);
        if let Some(post) = &function.post {
            self.define("r", &function.result);
            self.contract(post, &name);
            self.line("return r");
        } else {
            self.deliver(&function.result, Sink::Return);
        }
        self.close();
    }

    fn block(&mut self, statements: &[Statement]) {
        for statement in statements {
            match statement {
                Statement::Let(name, value) | Statement::Var(name, value) => {
                    self.define(name, value)
                }
                Statement::Assign(name, value) => self.deliver(value, Sink::Assign(name)),
                Statement::Push(name, value) => {
                    let value = self.expr(value);
                    self.line(format!("{name} = append({name}, {value})"));
                }
                Statement::Put(name, key, value) => {
                    let (key, value) = (self.expr(key), self.expr(value));
                    self.line(format!("{name}[{key}] = {value}"));
                }
                Statement::When(condition, body) => {
                    let condition = self.expr(condition);
                    self.open(format!("if {condition}"));
                    self.block(body);
                    self.close();
                }
                Statement::For(name, source, body) => {
                    self.open_loop(name, source);
                    self.block(body);
                    self.close();
                }
            }
        }
    }

    fn open_loop(&mut self, name: &str, source: &Expr) {
        let header = match &*source.kind {
            Kind::Builtin(Builtin::Range, ends) => {
                format!(
                    "for {name} := {}; {name} < {}; {name}++",
                    self.expr(&ends[0]),
                    self.expr(&ends[1])
                )
            }
            _ => format!("for _, {name} := range {}", self.expr(source)),
        };
        self.open(header);
    }

    /// Declares `name` with a value, by whatever statements that takes.
    fn define(&mut self, name: &str, expr: &Expr) {
        match &*expr.kind {
            Kind::If(..) | Kind::MatchTree { .. } | Kind::MatchNumber { .. } => {
                let ty = self.ty(&expr.ty);
                self.line(format!("var {name} {ty}"));
                self.deliver(expr, Sink::Assign(name));
            }
            Kind::Pipeline(pipeline) => self.pipeline(name, pipeline, &expr.ty),
            _ => {
                let value = self.expr(expr);
                self.line(format!("{name} := {value}"));
            }
        }
    }

    fn deliver(&mut self, expr: &Expr, sink: Sink) {
        let (condition, then, otherwise, bindings) = match &*expr.kind {
            Kind::If(condition, then, otherwise) => (self.expr(condition), then, otherwise, None),
            Kind::MatchTree { tree, leaf, node } => {
                let tree = self.expr(tree);
                let bindings =
                    format!("left, value, right := {tree}.Left, {tree}.Value, {tree}.Right");
                (format!("{tree} == nil"), leaf, node, Some(bindings))
            }
            Kind::MatchNumber {
                text,
                name,
                number,
                other,
            } => {
                let (parse, trim) = (
                    self.standard("strconv.Atoi"),
                    self.standard("strings.TrimSpace"),
                );
                (
                    format!(
                        "{name}, err := {parse}({trim}({})); err == nil",
                        self.expr(text)
                    ),
                    number,
                    other,
                    None,
                )
            }
            _ => {
                let value = self.expr(expr);
                return self.line(match sink {
                    Sink::Return => format!("return {value}"),
                    Sink::Assign(name) => format!("{name} = {value}"),
                });
            }
        };
        self.open(format!("if {condition}"));
        self.deliver(then, sink);
        self.depth -= 1;
        match sink {
            Sink::Return => self.line("}"),
            Sink::Assign(_) => self.open("} else"),
        }
        if let Some(bindings) = bindings {
            self.line(bindings);
        }
        self.deliver(otherwise, sink);
        if let Sink::Assign(_) = sink {
            self.close();
        }
    }

    fn pipeline(&mut self, result: &str, pipeline: &Pipeline, ty: &Type) {
        if let End::Fold { name, start, .. } = &pipeline.end {
            self.define(name, start);
        } else {
            let ty = self.ty(ty);
            self.line(format!("var {result} {ty}"));
        }
        self.open_loop(&pipeline.name, &pipeline.source);
        let mut element = &pipeline.name;
        for stage in &pipeline.stages {
            match stage {
                Stage::Filter(keep) => {
                    let keep = self.expr(keep);
                    self.guarded(&format!("!({keep})"), "continue");
                }
                Stage::Map(mapped, next) => {
                    self.define(next, mapped);
                    element = next;
                }
            }
        }
        match &pipeline.end {
            End::Collect => self.line(format!("{result} = append({result}, {element})")),
            End::Sum => self.line(format!("{result} += {element}")),
            End::Count => self.line(format!("{result}++")),
            End::Fold { name, step, .. } => self.deliver(step, Sink::Assign(name)),
        }
        self.close();
        if let End::Fold { name, .. } = &pipeline.end {
            self.line(format!("{result} := {name}"));
        }
    }

    fn list(&mut self, exprs: &[Expr]) -> String {
        exprs
            .iter()
            .map(|expr| self.expr(expr))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn operand(&mut self, expr: &Expr, needed: u8) -> String {
        match &*expr.kind {
            Kind::Binary(operator, ..) if operator.syntax().1 < needed => {
                format!("({})", self.expr(expr))
            }
            _ => self.expr(expr),
        }
    }

    /// An expression. The statements that it needs are printed first; the model is pure, so they may run early.
    fn expr(&mut self, expr: &Expr) -> String {
        match &*expr.kind {
            Kind::Int(value) => value.to_string(),
            Kind::Float(value) => format!("{value:?}"),
            Kind::Str(text) => format!("\"{text}\""),
            Kind::Variable(name) => name.clone(),
            Kind::Binary(operator, left, right) => {
                let (sign, precedence) = match operator.syntax() {
                    ("and", precedence) => ("&&", precedence),
                    ("or", precedence) => ("||", precedence),
                    shared => shared,
                };
                format!(
                    "{} {sign} {}",
                    self.operand(left, precedence),
                    self.operand(right, precedence + 1)
                )
            }
            Kind::Builtin(builtin, arguments) => self.builtin(*builtin, arguments, &expr.ty),
            Kind::Call(callee, arguments) => {
                let callee = &self.library.functions[*callee];
                let name = self.qualified(callee.module, &camel_case(&callee.name, callee.public));
                format!("{name}({})", self.list(arguments))
            }
            Kind::Record(values) => {
                format!("{}{{{}}}.checked()", self.ty(&expr.ty), self.list(values))
            }
            Kind::Field(record, index) => {
                format!("{}.{}", self.expr(record), self.field(record, *index))
            }
            Kind::With(record, index, value) => {
                let (copy, value) = (self.temporary(), self.expr(value));
                self.define(&copy, record);
                self.line(format!("{copy}.{} = {value}", self.field(record, *index)));
                format!("{copy}.checked()")
            }
            Kind::SortBy(list, index) => {
                let (copy, field) = (self.cloned(list), self.field(list, *index));
                let sort = self.standard("sort.SliceStable");
                let less = format!("{copy}[a].{field} < {copy}[b].{field}");
                self.line(format!(
                    "{sort}({copy}, func(a, b int) bool {{ return {less} }})"
                ));
                copy
            }
            Kind::If(..)
            | Kind::MatchTree { .. }
            | Kind::MatchNumber { .. }
            | Kind::Pipeline(_) => {
                let name = self.temporary();
                self.define(&name, expr);
                name
            }
        }
    }

    fn cloned(&mut self, list: &Expr) -> String {
        let (name, copy) = (
            self.temporary(),
            self.call("slices.Clone", std::slice::from_ref(list)),
        );
        self.line(format!("{name} := {copy}"));
        name
    }

    fn call(&mut self, name: &'static str, arguments: &[Expr]) -> String {
        format!("{}({})", self.standard(name), self.list(arguments))
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Expr], ty: &Type) -> String {
        match builtin {
            Builtin::Abs => self.call("seq.Abs", arguments),
            Builtin::Min => format!("min({})", self.list(arguments)),
            Builtin::Max => format!("max({})", self.list(arguments)),
            Builtin::ToFloat => format!("float64({})", self.list(arguments)),
            Builtin::Round => format!("int({})", self.call("math.Round", arguments)),
            Builtin::Sqrt => self.call("math.Sqrt", arguments),
            Builtin::Show => self.call("strconv.Itoa", arguments),
            Builtin::Length => format!("len({})", self.list(arguments)),
            Builtin::IsEmpty => format!("len({}) == 0", self.list(arguments)),
            Builtin::Index | Builtin::CountOf => {
                format!("{}[{}]", self.expr(&arguments[0]), self.expr(&arguments[1]))
            }
            Builtin::Take => self.call("seq.Take", arguments),
            Builtin::Sort => {
                let (copy, sort) = (self.cloned(&arguments[0]), self.standard("sort.Ints"));
                self.line(format!("{sort}({copy})"));
                copy
            }
            Builtin::Upper => self.call("strings.ToUpper", arguments),
            Builtin::Trim => self.call("strings.TrimSpace", arguments),
            Builtin::Contains => self.call("strings.Contains", arguments),
            Builtin::StartsWith => self.call("strings.HasPrefix", arguments),
            Builtin::Replace => self.call("strings.ReplaceAll", arguments),
            Builtin::Split => self.call("strings.Split", arguments),
            Builtin::Join => self.call("strings.Join", arguments),
            Builtin::Keys => format!(
                "{}({})",
                self.standard("slices.Sorted"),
                self.call("maps.Keys", arguments)
            ),
            Builtin::OrElse => {
                let (name, parsed, default) = (
                    self.temporary(),
                    self.expr(&arguments[0]),
                    self.expr(&arguments[1]),
                );
                self.line(format!("{name}, err := {parsed}"));
                self.guarded("err != nil", &format!("{name} = {default}"));
                name
            }
            Builtin::Ok => format!("{}, nil", self.list(arguments)),
            Builtin::Blank => "0, ErrBlank".into(),
            Builtin::NotNumber => format!("0, NotNumber{{{}}}", self.list(arguments)),
            Builtin::OutOfRange => format!("0, OutOfRange{{{}}}", self.list(arguments)),
            Builtin::Leaf => "nil".into(),
            Builtin::Node => format!("&Tree{{{}}}", self.list(arguments)),
            Builtin::EmptyTally | Builtin::List => {
                format!("{}{{{}}}", self.ty(ty), self.list(arguments))
            }
            Builtin::Range => unreachable!("a range is only ever the source of a loop"),
            Builtin::Text => {
                let (mut format, mut values) = (String::new(), String::new());
                for piece in arguments {
                    if let Kind::Str(text) = &*piece.kind {
                        format += text;
                    } else {
                        format += if piece.ty == Type::Int { "%d" } else { "%s" };
                        values += &format!(", {}", self.expr(piece));
                    }
                }
                format!("{}(\"{format}\"{values})", self.standard("fmt.Sprintf"))
            }
        }
    }
}
