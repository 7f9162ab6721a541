//! The typed tree: bodies with every name resolved, every type inferred and all sugar removed.

pub mod interface;
pub mod trace;
pub(crate) mod visit;

use crate::hir::interface::{Head, Signature};
use crate::types::{Name, Ty};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use sspur_library::BuiltinId;
use sspur_syntax::Span;

/// One definition with code, in source order.
#[derive(Clone, Debug)]
pub struct Item {
    pub span: Span,
    pub kind: ItemKind,
}

#[derive(Clone, Debug)]
pub enum ItemKind {
    /// A function or rule. Its signature is in the interface, as are those of the next three.
    Function {
        name: SmolStr,
        body: Body,
    },
    Extern {
        name: SmolStr,
        foreign: Foreign,
    },
    ImplMethod {
        head: Head,
        of_trait: Name,
        name: SmolStr,
        body: Body,
    },
    DefaultMethod {
        of_trait: SmolStr,
        name: SmolStr,
        body: Body,
    },
    Test {
        name: SmolStr,
        body: Body,
    },
    /// The `ex` clause of `function` with this number, from 1.
    Example {
        function: SmolStr,
        number: u32,
        body: Body,
    },
}

/// The C side of an `extern fn`.
#[derive(Clone, Debug)]
pub struct Foreign {
    pub symbol: String,
    pub library: Option<String>,
    pub params: Vec<CType>,
    pub result: CType,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CType {
    /// By its written name: `Int`, `I8` to `U64`, `F64`, `F32`, `Bool` or `Unit`.
    Scalar(SmolStr),
    Str,
    OptStr,
    List(SmolStr),
}

/// An expression with its variables. A function's parameters are its first locals. Lambdas and
/// local functions share the locals of the body that they stand in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    pub locals: Vec<Local>,
    pub expr: Expr,
}

/// A `where`, `pre` or `post` clause. The first locals of its body are the names that it may use:
/// `_` in a `where`, the parameters in a `pre`, and the parameters followed by `r` in a `post`. In
/// an interface all its spans are zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contract {
    /// The normal form that messages quote.
    pub text: String,
    pub body: Body,
}

/// An index into [`Body::locals`]. Each binding has its own, but the alternatives of one pattern share theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct LocalId(pub u32);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Local {
    pub name: SmolStr,
    pub ty: Ty,
    pub mutable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ExprKind {
    Int(i64),
    Float(f64),
    Bool(bool),
    Unit,
    Str(SmolStr),
    /// The plain displays of the parts, joined: an interpolated string, or `x.str` with one part.
    Text(Vec<Expr>),
    Local(LocalId),
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    /// A value of the expression's type: a record or newtype (variant 0), a sum, an `Opt` (`none`
    /// is 0, `some` 1) or a `Res` (`ok` is 0, `err` 1). Fields are in written order, each with its
    /// position in the declaration.
    Construct {
        variant: u32,
        fields: Vec<(u32, Expr)>,
    },
    /// A part of a tuple, a field of a record or library record, or `.raw` (0) of a newtype.
    Field(Box<Expr>, u32),
    /// On a list. For other types, indexing is a call of the trait's method.
    Index(Box<Expr>, Box<Expr>),
    Range(Box<Expr>, Box<Expr>),
    /// Operators stay operators at every type; lowering finds any impl.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    /// Also binds the pattern's locals when it is true.
    Is(Box<Expr>, Box<Pattern>),
    With(Box<Expr>, Vec<Update>),
    Call(Box<Call>),
    /// A named function, built-in, operation or trait method as a value of the expression's type.
    Callable(Box<Callee>),
    /// Calls a function value, a local function included.
    Apply(Box<Expr>, Vec<Expr>),
    /// Written, or made by `_`. A `return` in its tail position is already removed.
    Lambda {
        params: Vec<LocalId>,
        body: Box<Expr>,
    },
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Match(Box<Expr>, Vec<Arm>),
    /// The whole body of a rule.
    Rule(Vec<RuleRow>),
    /// Its value is that of a last statement that is an expression, and otherwise `()`.
    Block(Vec<Statement>),
    Assign(LocalId, Box<Update>),
    For(Box<ForLoop>),
    While(Box<Expr>, Box<Expr>),
    Return(Box<Expr>),
    Raise(Box<Expr>),
    /// `error` is the type that it is for, or `None` if it takes every error.
    Catch {
        body: Box<Expr>,
        error: Option<Ty>,
        arms: Vec<Arm>,
    },
    Handle(Box<Handler>),
    /// With `()` filled in for a missing operand.
    Resume(Box<Expr>),
    Par(Vec<Expr>),
    /// A typed hole, which traps if reached.
    Hole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    And,
    Or,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub callee: Callee,
    /// A receiver comes first.
    pub args: Vec<Expr>,
    /// `m` if this was written `x.m(...)`, with parentheses; failed tests quote it.
    pub method: Option<SmolStr>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Callee {
    /// A function, rule or extern. `types` has one for each of [`Signature::generics`], and then a
    /// [`Ty::Row`] for each row parameter, the last one first.
    Function {
        name: Name,
        types: Vec<Ty>,
        /// For each type that was written at the call, whether `==` on it may use written impls.
        written_eq: Vec<bool>,
    },
    /// A method of any trait, built-in ones too. `types` is `Self`, the trait's arguments, then
    /// the method's own types and rows, as for a function.
    Method {
        of_trait: Name,
        name: SmolStr,
        types: Vec<Ty>,
    },
    /// A row of the library's table. `types` follows the `types` of its `Lower::Call`.
    Builtin {
        id: BuiltinId,
        types: Vec<Ty>,
    },
    Operation(Operation),
}

/// An operation of an effect. `yield` has the empty package, as has `log` in a handler's arm.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operation {
    pub name: Name,
    /// The effect's type arguments.
    pub types: Vec<Ty>,
}

/// `path := value`. In a plain assignment the path is empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Update {
    pub path: Vec<Step>,
    pub value: Expr,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    Field(u32),
    Index(Expr),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

/// A pattern cell is an [`ExprKind::Is`] on its parameter, and a `_` cell is left out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuleRow {
    pub cells: Vec<Expr>,
    pub result: Expr,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Statement {
    Expr(Expr),
    /// Any binding, `var` included. `otherwise` is the `else` of a guard.
    Let {
        pattern: Pattern,
        value: Expr,
        otherwise: Option<Box<Expr>>,
    },
    Function(Box<LocalFunction>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalFunction {
    pub local: LocalId,
    pub params: Vec<LocalId>,
    pub signature: Signature,
    /// The locals of the enclosing body that the clauses mention. In each [`Contract`] they are
    /// numbered in this order, after the locals that such a clause always has.
    pub clause_captures: Vec<LocalId>,
    pub body: Expr,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForLoop {
    pub pattern: Pattern,
    pub over: Source,
    /// For [`Source::Tasks`], the list inside `par(...)`.
    pub source: Expr,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// A list or a range.
    List,
    View,
    Channel,
    /// It yields values of the pattern's type.
    Generator,
    Tasks,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Handler {
    pub body: Expr,
    pub arms: Vec<HandlerArm>,
    pub on_return: Option<(Pattern, Expr)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HandlerArm {
    pub operation: Operation,
    pub params: Vec<Pattern>,
    pub body: Expr,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pattern {
    pub kind: PatternKind,
    pub ty: Ty,
    pub span: Span,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum PatternKind {
    Wildcard,
    Bind(LocalId),
    Int(i64),
    Bool(bool),
    Str(SmolStr),
    Tuple(Vec<Pattern>),
    /// Numbered as in [`ExprKind::Construct`]. Fields may be left out.
    Construct {
        variant: u32,
        fields: Vec<(u32, Pattern)>,
    },
    /// `rest` is a wildcard or a binding, and is there if `..` was written. `after` follows it.
    List {
        before: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
        after: Vec<Pattern>,
    },
    Or(Vec<Pattern>),
}
