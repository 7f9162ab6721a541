//! The syntax of a random program, and the definitions that all programs share.

use super::types::{Bounds, Declaration, Impl, Trait, Type};

/// The package that holds the programs, as trap messages name it.
pub const PACKAGE: &str = "cases";

/// What every function with effects declares.
pub const ROW: &str = "! log, ask, fail[Fault], div, conc";

/// The interpreter has its own copy of each of these.
pub const PRELUDE: &str = include_str!("prelude.ssp");

/// What a program is written to test.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Topic {
    /// Checks, traps, effects, decoding and generics, in short runs on many inputs
    #[default]
    General,
    /// Updates in place, in long runs on a few inputs
    Aliasing,
}

impl Topic {
    pub fn of(seed: u64) -> Topic {
        if seed.is_multiple_of(2) {
            Topic::General
        } else {
            Topic::Aliasing
        }
    }
}

/// A program. Its top-level names end in its seed, so that many programs fit in one package.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub topic: Topic,
    pub declarations: Vec<Declaration>,
    pub traits: Vec<Trait>,
    pub impls: Vec<Impl>,
    /// The last is the entry, which takes the three inputs.
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Int(i64),
    /// Not negative.
    Float(f64),
    Bool(bool),
    Str(String),
    /// A string literal whose parts other than `Str` are interpolated.
    Text(Vec<Expr>),
    Name(String),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Box<Expr>, &'static str, Box<Expr>),
    /// A comparison that may reach a written `Eq` or `Ord` of the operands' type.
    Compare(Type, &'static str, Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    Match(Box<Expr>, Vec<(Pattern, Expr)>),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    /// A value of a declared type, given the position of its variant.
    Construct(Type, usize, Vec<Expr>),
    Read(Box<Expr>, Box<Step>),
    With(Box<Expr>, Vec<Step>, Box<Expr>),
    Call(Callee, Vec<Expr>),
    /// Calls a function value.
    Apply(Box<Expr>, Vec<Expr>),
    Method(Box<Expr>, &'static str, Vec<Expr>),
    /// Calls a trait's method on the first argument, which has this type.
    Dispatch(Type, String, Vec<Expr>),
    Lambda(Vec<(String, Option<Type>)>, Box<Expr>),
    /// Raises an error or performs an operation.
    Send(Signal, Box<Expr>),
    /// The same through a generic function of the prelude, which gives an `Int`.
    Forward(Signal, Box<Expr>),
    Return(Box<Expr>),
    /// Not printed: any expression of this type may stand here, which is what the reducer needs to know.
    Typed(Type, Box<Expr>),
    /// Not printed: the compiler has to refuse this expression, with this code.
    Refused(&'static str, Box<Expr>),
    // The rest take several lines, and stand only as a whole body or the whole value of a binding or an assignment.
    Block(Vec<Statement>, Box<Expr>),
    Catch(Box<Catch>),
    Handle(Box<Handle>),
}

#[derive(Clone, Debug)]
pub struct Callee {
    pub name: String,
    pub types: Vec<Type>,
    /// Whether the call spells out its type argument, and does not leave it to inference.
    pub explicit: bool,
}

/// An error or an operation, with the type of the value that it carries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Signal {
    pub family: Family,
    pub ty: Type,
}

/// The errors and operations of the prelude, and `yield`. The last three are generic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Bad,
    Ask,
    Oops,
    Note,
    Yield,
}

impl Family {
    pub const fn of(self, ty: Type) -> Signal {
        Signal { family: self, ty }
    }
}

pub const BAD: Signal = Family::Bad.of(Type::INT);
pub const ASK: Signal = Family::Ask.of(Type::INT);

#[derive(Clone, Debug)]
pub enum Step {
    Index(Expr),
    /// A position in `FIELDS`.
    Field(usize),
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Int(i64),
    Some(String),
    SomeTuple(Vec<String>),
    Ok(String),
    HeadAndTail(String, String),
    Tuple(Vec<String>),
    /// A variant's name, and a name for each of its fields.
    Variant(String, Vec<String>),
    Any,
}

#[derive(Clone, Debug)]
pub struct Catch {
    pub signal: Signal,
    pub body: Expr,
    pub carried: String,
    pub guard: Option<Expr>,
    pub arm: Expr,
}

#[derive(Clone, Debug)]
pub struct Handle {
    pub signal: Signal,
    pub body: Expr,
    pub question: String,
    pub before: Vec<Statement>,
    /// What `resume` is given, if not `()`.
    pub answer: Option<Expr>,
    pub ending: Ending,
}

/// How a handler's arm resumes.
#[derive(Clone, Debug)]
pub enum Ending {
    Resume,
    AbandonIf(Expr, Expr),
    /// Names the value of `resume` and goes on.
    After(String, Expr),
}

/// A `for` over what a block yields.
#[derive(Clone, Debug)]
pub struct GeneratorLoop {
    pub signal: Signal,
    pub element: String,
    pub source: Vec<Statement>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Let(String, Expr),
    Var(String, Expr),
    Assign(String, Vec<Step>, Expr),
    Run(Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    For(String, Expr, Vec<Statement>),
    Generate(GeneratorLoop),
    While(Expr, Vec<Statement>),
    Function(Box<Function>),
}

#[derive(Clone, Debug)]
pub enum Refinement {
    None,
    Pct,
    /// A clause about the name `_`.
    Where(Expr),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub bounds: Bounds,
    pub parameters: Vec<(String, Type, Refinement)>,
    pub result: Type,
    pub effects: bool,
    /// A clause, with the parameters that it mentions.
    pub pre: Option<(Expr, Vec<String>)>,
    pub post: Option<Expr>,
    pub body: Expr,
}

impl From<i64> for Expr {
    fn from(value: i64) -> Expr {
        Expr::Int(value)
    }
}

impl From<&String> for Expr {
    fn from(name: &String) -> Expr {
        Expr::Name(name.clone())
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Expr {
        expr.clone()
    }
}

pub fn binary(left: impl Into<Expr>, operator: &'static str, right: impl Into<Expr>) -> Expr {
    Expr::Binary(Box::new(left.into()), operator, Box::new(right.into()))
}

pub fn call(name: &str, arguments: impl Into<Vec<Expr>>) -> Expr {
    instance(name, Vec::new(), false, arguments.into())
}

/// A call of a generic function.
pub fn instance(name: &str, types: Vec<Type>, explicit: bool, arguments: Vec<Expr>) -> Expr {
    let name = name.into();
    Expr::Call(
        Callee {
            name,
            types,
            explicit,
        },
        arguments,
    )
}

/// The name by which a `where` clause knows its value.
pub fn blank() -> Expr {
    Expr::Name("_".into())
}

pub fn log(value: impl Into<Expr>) -> Statement {
    Statement::Run(call("log", [value.into().get("str")]))
}

impl Expr {
    pub fn method(&self, name: &'static str, arguments: impl Into<Vec<Expr>>) -> Expr {
        Expr::Method(Box::new(self.clone()), name, arguments.into())
    }

    /// Calls a method that takes no arguments.
    pub fn get(&self, name: &'static str) -> Expr {
        self.method(name, [])
    }

    pub fn read(&self, step: Step) -> Expr {
        Expr::Read(Box::new(self.clone()), Box::new(step))
    }

    pub fn at(&self, index: impl Into<Expr>) -> Expr {
        self.read(Step::Index(index.into()))
    }

    pub fn choose(self, then: impl Into<Expr>, otherwise: impl Into<Expr>) -> Expr {
        Expr::If(Box::new([self, then.into(), otherwise.into()]))
    }

    /// The first arm's value if the pattern matches, else `otherwise`.
    pub fn matched(self, arm: (Pattern, Expr), otherwise: impl Into<Expr>) -> Expr {
        Expr::Match(Box::new(self), vec![arm, (Pattern::Any, otherwise.into())])
    }

    pub fn typed(self, ty: Type) -> Expr {
        match self {
            Expr::Typed(..) => self,
            _ => Expr::Typed(ty, Box::new(self)),
        }
    }

    /// The expression without the marks that are not printed.
    pub fn plain(&self) -> &Expr {
        match self {
            Expr::Typed(_, inner) | Expr::Refused(_, inner) => inner.plain(),
            _ => self,
        }
    }

    pub fn is_name(&self) -> bool {
        matches!(self.plain(), Expr::Name(_))
    }

    pub fn inverted(self) -> Expr {
        Expr::Not(Box::new(self))
    }
}

impl Function {
    pub fn takes_thunk(&self) -> bool {
        self.parameters.iter().any(|(_, ty, _)| *ty == Type::THUNK)
    }
}

impl Pattern {
    pub fn names(&self) -> Vec<String> {
        match self {
            Pattern::Int(_) | Pattern::Any => Vec::new(),
            Pattern::Some(name) | Pattern::Ok(name) => vec![name.clone()],
            Pattern::HeadAndTail(head, tail) => vec![head.clone(), tail.clone()],
            Pattern::Tuple(names) | Pattern::SomeTuple(names) | Pattern::Variant(_, names) => {
                names.clone()
            }
        }
    }
}
