//! The syntax tree.
//!
//! Alternative spellings (`&&`, `elif`, `let`, `+=`, `if let`, `guard`, `{km}`) are already
//! replaced by their meanings, and parentheses that only group leave no node. A qualified upper
//! name such as `geo.Point` is one name that holds its dots; in an expression, `geo.area` is
//! member access.

use crate::Span;
use smol_str::SmolStr;

pub type Name = SmolStr;

/// A name and where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Ident {
    pub name: Name,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Default)]
pub struct File {
    pub items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub public: bool,
    pub kind: ItemKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ItemKind {
    Type(TypeDef),
    Function(Function),
    Extern(Extern),
    Rule(Rule),
    Effect(EffectDef),
    Trait(TraitDef),
    Impl(Impl),
    Test(Test),
    Use(Use),
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeDef {
    pub name: Ident,
    pub generics: Vec<Generic>,
    pub body: TypeBody,
    pub derives: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeBody {
    Record(Vec<Slot>),
    Sum(Vec<Variant>),
    Newtype(Type),
    Alias {
        target: Type,
        refinement: Option<Expr>,
    },
    /// `type A = B`: an alias if `B` names a type, otherwise a sum with the one variant `B`.
    BareName(Ident),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub name: Ident,
    pub fields: Vec<Slot>,
}

/// A field or a parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub name: Ident,
    pub ty: Type,
    pub refinement: Option<Expr>,
}

impl Slot {
    /// Its name and its type.
    pub fn span(&self) -> Span {
        self.name.span.to(self.ty.span)
    }
}

/// A type parameter (upper name) or a row parameter (lower name).
#[derive(Clone, Debug, PartialEq)]
pub struct Generic {
    pub name: Ident,
    pub bounds: Vec<Named>,
}

/// A name with arguments in brackets: a type, a trait or an effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    pub name: Ident,
    pub args: Vec<Type>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    /// As the argument of an alias this may also be an effect or a row parameter: `Step[log]`.
    Named(Named),
    /// `Unit` when empty; never of one part.
    Tuple(Vec<Type>),
    Function {
        params: Vec<Type>,
        result: Box<Type>,
        row: Vec<Named>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub name: Ident,
    pub generics: Vec<Generic>,
    pub params: Vec<Slot>,
    pub result: Option<Type>,
    /// `fail[A | B]` is one entry with two arguments.
    pub row: Vec<Named>,
    pub pres: Vec<Expr>,
    pub posts: Vec<Expr>,
    pub examples: Vec<Expr>,
    /// From the keyword to the end of the row.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub header: Header,
    pub body: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Extern {
    pub header: Header,
    pub library: Option<String>,
    pub symbol: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    pub header: Header,
    pub rows: Vec<RuleRow>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RuleRow {
    pub cells: Vec<Cell>,
    pub result: Expr,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// `_` is a wildcard pattern.
    Pattern(Pattern),
    Condition(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct EffectDef {
    pub name: Ident,
    pub generics: Vec<Generic>,
    pub operations: Vec<Operation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    pub name: Ident,
    pub params: Vec<Slot>,
    pub result: Option<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TraitDef {
    pub name: Ident,
    pub generics: Vec<Generic>,
    pub methods: Vec<TraitMethod>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TraitMethod {
    pub header: Header,
    pub default: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Impl {
    pub generics: Vec<Generic>,
    pub of_trait: Named,
    pub target: Type,
    pub methods: Vec<Function>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Test {
    pub name: Ident,
    pub body: Expr,
}

/// `use a.b.{X, y}`. Without braces `names` is `None`, and the last part of `path` is a package,
/// a module or one imported name.
#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub path: Vec<Ident>,
    pub names: Option<Vec<Ident>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// Never negative: the sign is a `Unary`.
    Int(i64),
    Float(f64),
    Bool(bool),
    Str(SmolStr),
    Interpolation(Vec<Segment>),
    /// `row.ID` is one name too, and is field access if `row` is a local.
    Name(Name),
    /// The `_` of a `where` clause: the value being checked.
    Subject,
    /// A `_` that is the parameter of the nearest enclosing `Section`.
    Placeholder,
    /// A `_` that no argument or element claims, for the checker to report.
    StrayPlaceholder,
    /// `?` or `?name`.
    Hole,
    /// An argument or list element that its placeholders make a function of one parameter.
    Section(Box<Expr>),
    /// The unit value when empty; never of one part.
    Tuple(Vec<Expr>),
    List(Vec<Expr>),
    Record {
        name: Option<Ident>,
        fields: Vec<FieldValue>,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `x.m`, `x.m(args)`, `x.m[T](args)`. A tuple position is a name of digits.
    Member(Box<Member>),
    Call {
        callee: Box<Expr>,
        args: Vec<Expr>,
    },
    /// The `f[T]` of `f[T](x)`, only ever a callee. If `f` is a value, this means `as_index`, a
    /// whole `Index` expression, which is absent when the brackets cannot be read so.
    Instantiate {
        name: Name,
        types: Vec<Type>,
        as_index: Option<Box<Expr>>,
    },
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    With {
        base: Box<Expr>,
        updates: Vec<Update>,
    },
    /// `subject is pattern and rest`. A following `or` is a `Binary` with the test on its left.
    Is {
        subject: Box<Expr>,
        pattern: Box<Pattern>,
        and: Option<Box<Expr>>,
    },
    Lambda {
        params: Vec<LambdaParam>,
        body: Box<Expr>,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    Match {
        subject: Box<Expr>,
        arms: Vec<Arm>,
    },
    Catch {
        body: Box<Expr>,
        arms: Vec<Arm>,
    },
    Handle {
        body: Box<Expr>,
        arms: Vec<HandlerArm>,
    },
    /// Never empty. Also stands for `a; b` and for an assignment used as a branch.
    Block(Vec<Statement>),
    Raise(Box<Expr>),
    Return(Box<Expr>),
    Par(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    Text(SmolStr),
    Value(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub receiver: Expr,
    pub name: Ident,
    pub types: Vec<Type>,
    pub args: Option<Vec<Expr>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldValue {
    pub name: Ident,
    pub value: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Or,
    And,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Range,
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Or => "or",
            Self::And => "and",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::Range => "..",
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::Pow => "**",
        }
    }
}

/// One `path := value` of a `with`. The path is never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub path: Vec<Step>,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Field(Ident),
    Index(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct LambdaParam {
    /// `_` for an ignored argument.
    pub name: Ident,
    pub ty: Option<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HandlerArm {
    /// `return` for the return arm, which has exactly one parameter. May be `dep.op`.
    pub operation: Ident,
    pub params: Vec<Pattern>,
    pub body: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Expr(Expr),
    /// `p = e`, `x: T = e`, and with `otherwise` the guard `p = e else b`.
    Let {
        pattern: Pattern,
        ty: Option<Box<Type>>,
        value: Expr,
        otherwise: Option<Box<Expr>>,
    },
    /// The pattern is a name or a tuple.
    Var {
        pattern: Pattern,
        ty: Option<Box<Type>>,
        value: Expr,
    },
    Assign {
        name: Ident,
        path: Vec<Step>,
        value: Expr,
    },
    For {
        pattern: Pattern,
        source: Expr,
        body: Box<Expr>,
    },
    While {
        condition: Expr,
        body: Expr,
    },
    Function(Box<Function>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PatternKind {
    Wildcard,
    Bind(Name),
    Int(i64),
    Str(SmolStr),
    Bool(bool),
    None,
    /// `some(p)`, `ok(p)` or `err(p)`, and for the checker to refuse, `Paid(c)` or `some(a, b)`.
    Positional {
        name: Name,
        args: Vec<Pattern>,
    },
    /// `Paid` or `Paid{cents: p}`.
    Constructor {
        name: Name,
        fields: Vec<FieldPattern>,
    },
    /// Matches the unit value when empty; never of one part.
    Tuple(Vec<Pattern>),
    /// `rest` is a `Wildcard` or a `Bind`. Without it `after` is empty.
    List {
        before: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
        after: Vec<Pattern>,
    },
    /// Two or more alternatives.
    Or(Vec<Pattern>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldPattern {
    pub name: Ident,
    pub pattern: Pattern,
}

/// Whether the last dotted part of `name` starts with a capital.
pub fn is_upper(name: &str) -> bool {
    let last = name
        .bytes()
        .rposition(|b| b == b'.')
        .map_or(0, |dot| dot + 1);
    name.as_bytes()
        .get(last)
        .is_some_and(u8::is_ascii_uppercase)
}
