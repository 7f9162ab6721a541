//! The typed model of a library, which is evaluated for expected results and printed in two languages.

use std::collections::BTreeSet;

pub type ModuleId = usize;
pub type FunctionId = usize;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Int,
    Bool,
    Float,
    Str,
    List(Box<Type>),
    /// A map from the given keys to `Int`.
    Tally(Box<Type>),
    /// A module's refined record.
    Item(ModuleId),
    /// A module's binary tree of `Int`.
    Tree(ModuleId),
    /// An `Int`, or a `Fault` of the function's module.
    Parsed,
}

impl Type {
    pub fn list(self) -> Type {
        Type::List(Box::new(self))
    }

    pub fn element(&self) -> &Type {
        match self {
            Type::List(element) | Type::Tally(element) => element,
            other => unreachable!("{other:?} has no elements"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// Binds tighter than every operator.
pub const ATOM: u8 = 6;

impl Operator {
    /// The SSPUR spelling and the precedence, which Go shares.
    pub fn syntax(self) -> (&'static str, u8) {
        match self {
            Operator::Or => ("or", 1),
            Operator::And => ("and", 2),
            Operator::Equal => ("==", 3),
            Operator::Unequal => ("!=", 3),
            Operator::Less => ("<", 3),
            Operator::AtMost => ("<=", 3),
            Operator::Greater => (">", 3),
            Operator::AtLeast => (">=", 3),
            Operator::Add => ("+", 4),
            Operator::Subtract => ("-", 4),
            Operator::Multiply => ("*", 5),
            Operator::Divide => ("/", 5),
            Operator::Remainder => ("%", 5),
        }
    }
}

/// A library call. The receiver is the first argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    Abs,
    Min,
    Max,
    ToFloat,
    Round,
    Sqrt,
    Show,
    Length,
    IsEmpty,
    Index,
    Take,
    Sort,
    Upper,
    Trim,
    Contains,
    StartsWith,
    Replace,
    Split,
    Join,
    Keys,
    /// A key's value in a tally, or 0.
    CountOf,
    /// A parsed number, or the default.
    OrElse,
    Ok,
    Blank,
    NotNumber,
    OutOfRange,
    Leaf,
    Node,
    EmptyTally,
    List,
    Range,
    /// A string with its arguments interpolated.
    Text,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub ty: Type,
    pub kind: Box<Kind>,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Int(i64),
    Float(f64),
    Str(String),
    Variable(String),
    Binary(Operator, Expr, Expr),
    Builtin(Builtin, Vec<Expr>),
    Call(FunctionId, Vec<Expr>),
    If(Expr, Expr, Expr),
    Record(Vec<Expr>),
    Field(Expr, usize),
    With(Expr, usize, Expr),
    SortBy(Expr, usize),
    /// The `node` arm sees `left`, `value` and `right`.
    MatchTree {
        tree: Expr,
        leaf: Expr,
        node: Expr,
    },
    /// The `number` arm sees the text's value as `name`.
    MatchNumber {
        text: Expr,
        name: String,
        number: Expr,
        other: Expr,
    },
    Pipeline(Pipeline),
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    pub source: Expr,
    /// What the first stage calls an element.
    pub name: String,
    pub stages: Vec<Stage>,
    pub end: End,
}

#[derive(Clone, Debug)]
pub enum Stage {
    Filter(Expr),
    /// The new element, and what later stages call it.
    Map(Expr, String),
}

#[derive(Clone, Debug)]
pub enum End {
    Collect,
    Sum,
    Count,
    Fold {
        name: String,
        start: Expr,
        step: Expr,
    },
}

#[derive(Clone, Debug)]
pub enum Statement {
    Let(String, Expr),
    Var(String, Expr),
    Assign(String, Expr),
    Push(String, Expr),
    Put(String, Expr, Expr),
    When(Expr, Vec<Statement>),
    For(String, Expr, Vec<Statement>),
}

/// The values that an `Int` takes in this library, both ends included.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub low: i64,
    pub high: i64,
}

/// A parameter or a field.
#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub ty: Type,
    pub span: Span,
    pub refinement: Refinement,
}

/// How much of a slot's span the source declares, and so how much a prover may assume.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refinement {
    None,
    Low,
    Both,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub module: ModuleId,
    pub public: bool,
    pub comment: String,
    pub parameters: Vec<Slot>,
    pub pre: Option<Expr>,
    /// Sees the result as `r`.
    pub post: Option<Expr>,
    pub body: Vec<Statement>,
    pub result: Expr,
    pub span: Span,
    /// The function itself and all that it calls, at any depth.
    pub reach: BTreeSet<FunctionId>,
}

#[derive(Clone, Debug)]
pub struct Test {
    pub name: String,
    pub actual: Expr,
    pub expected: Expr,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: String,
    /// The record's name. A module with no fields declares no types.
    pub item: String,
    pub fields: Vec<Slot>,
    pub imports: Vec<ModuleId>,
    pub functions: Vec<FunctionId>,
    pub tests: Vec<Test>,
}

#[derive(Clone, Debug, Default)]
pub struct Library {
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
}

impl Library {
    /// Field `index` of a record, or of a list's records.
    pub fn field(&self, ty: &Type, index: usize) -> &Slot {
        match ty {
            Type::Item(module) => &self.modules[*module].fields[index],
            list => self.field(list.element(), index),
        }
    }
}

impl Expr {
    pub fn new(ty: Type, kind: Kind) -> Expr {
        Expr {
            ty,
            kind: Box::new(kind),
        }
    }

    pub fn int(value: i64) -> Expr {
        Expr::new(Type::Int, Kind::Int(value))
    }

    pub fn str(text: impl Into<String>) -> Expr {
        Expr::new(Type::Str, Kind::Str(text.into()))
    }

    pub fn variable(name: &str, ty: Type) -> Expr {
        Expr::new(ty, Kind::Variable(name.into()))
    }

    pub fn builtin(builtin: Builtin, ty: Type, arguments: impl Into<Vec<Expr>>) -> Expr {
        Expr::new(ty, Kind::Builtin(builtin, arguments.into()))
    }

    pub fn method(self, builtin: Builtin, ty: Type) -> Expr {
        Expr::builtin(builtin, ty, [self])
    }

    pub fn binary(self, operator: Operator, right: Expr) -> Expr {
        let arithmetic = operator.syntax().1 > Operator::Equal.syntax().1;
        let ty = if arithmetic {
            self.ty.clone()
        } else {
            Type::Bool
        };
        Expr::new(ty, Kind::Binary(operator, self, right))
    }

    pub fn choose(self, then: Expr, otherwise: Expr) -> Expr {
        Expr::new(then.ty.clone(), Kind::If(self, then, otherwise))
    }
}
