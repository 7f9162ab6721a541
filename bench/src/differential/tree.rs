//! The syntax of a random program, and the declarations that all programs share.

/// The package that holds the programs, as trap messages name it.
pub const PACKAGE: &str = "cases";

/// What every function with effects declares.
pub const ROW: &str = "! log, ask, fail[Fault], div";

/// The interpreter has its own copy of each of these.
pub const PRELUDE: &str = "type Pct = Int where _ >= 0 and _ <= 100

type Cell = {n: Int where _ >= 0 and _ < 100, d: Int where _ != 0, xs: List[Int]}

pub type Fault = Bad{code: Int}

effect ask(question: Int) -> Int

fn trace(n: Int) -> Int ! log
= do
  log(\"trace {n}\")
  n

fn each(xs: List[Int]) -> Unit ! yield[Int]
= do
  for x in xs
    yield(x)
";

pub const CELL_FIELDS: [&str; 3] = ["n", "d", "xs"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Int,
    Str,
    /// `List[Int]`.
    List,
    /// `List[List[Int]]`.
    Grid,
    /// A `Map` or `HashMap` from `Int` to `Int`.
    Map,
    Cell,
    /// `Int -> Int`.
    Function,
}

#[derive(Clone, Debug)]
pub enum Expr {
    Int(i64),
    Str(&'static str),
    Name(String),
    Negate(Box<Expr>),
    Not(Box<Expr>),
    Binary(Box<Expr>, &'static str, Box<Expr>),
    If(Box<[Expr; 3]>),
    Match(Box<Expr>, Vec<(Pattern, Expr)>),
    List(Vec<Expr>),
    Cell(Box<[Expr; 3]>),
    Read(Box<Expr>, Box<Step>),
    With(Box<Expr>, Vec<Step>, Box<Expr>),
    Call(String, Vec<Expr>),
    Method(Box<Expr>, &'static str, Vec<Expr>),
    Lambda(Vec<String>, Box<Expr>),
    Raise(Box<Expr>),
    Return(Box<Expr>),
    // The rest take several lines, and stand only as a whole body or the whole value of a binding.
    Block(Vec<Statement>, Box<Expr>),
    Catch(Box<Catch>),
    Handle(Box<Handle>),
}

#[derive(Clone, Debug)]
pub enum Step {
    Index(Expr),
    /// A position in `CELL_FIELDS`.
    Field(usize),
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Int(i64),
    Some(String),
    HeadAndTail(String, String),
    Any,
}

#[derive(Clone, Debug)]
pub struct Catch {
    pub body: Expr,
    pub code: String,
    pub guard: Option<Expr>,
    pub arm: Expr,
}

#[derive(Clone, Debug)]
pub struct Handle {
    pub body: Expr,
    pub question: String,
    pub before: Vec<Statement>,
    pub answer: Expr,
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

#[derive(Clone, Debug)]
pub enum Statement {
    Let(String, Expr),
    Var(String, Expr),
    Assign(String, Vec<Step>, Expr),
    Run(Expr),
    If(Expr, Vec<Statement>, Vec<Statement>),
    For(String, Expr, Vec<Statement>),
    While(Expr, Vec<Statement>),
    Function(Function),
}

#[derive(Clone, Debug)]
pub enum Refinement {
    None,
    Pct,
    /// A clause about the name `_`.
    Where(Expr),
}

/// A function that returns an `Int`.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<(String, Type, Refinement)>,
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
    Expr::Call(name.into(), arguments.into())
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

    pub fn inverted(self) -> Expr {
        Expr::Not(Box::new(self))
    }
}
