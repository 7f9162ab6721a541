//! The IR: structured code over 64-bit words, with every run-time check spelled out.
//!
//! A variable is a word or a float and may be assigned many times. Where one kind is used as the
//! other, its bits are reinterpreted. The code of a definition is self-contained and holds no
//! position outside a debug build, so equal definitions have equal bytes in every program.
//!
//! Lowering writes code of [`Op`]s, which the prover reads. [`crate::primitive`] turns that into
//! code of simpler operations for the generators. The parameter `O` says which of the two it is.

use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, format_smolstr};

/// Everything that one definition needs: its function or data, its lambdas and its constants.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Code<O = Op> {
    pub symbol: SmolStr,
    pub export: Export,
    pub functions: Vec<Function<O>>,
    /// Data refers only to globals before it.
    pub globals: Vec<Global>,
    /// How many [`CheckId`]s there are.
    pub checks: u32,
    /// The source file that [`Stmt::Line`] refers to, in a debug build.
    pub file: Option<String>,
}

/// What a definition's symbol names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Export {
    Function(FunctionId),
    /// A function that runs once and has no loop, so that optimising it would gain nothing.
    Once(FunctionId),
    /// The program's start: a function of `argc` and `argv` that returns the exit code.
    Main(FunctionId),
    Data(Vec<Value>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct GlobalId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Var(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label(pub u32);

impl Label {
    /// Leaves the function with the pending status and value.
    pub const EXIT: Label = Label(0);
}

/// A place in the source where something may trap. The program's table of lines says where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// The [origin](sspur_library::abi::sites::origin) of the definition that it was written in.
    /// Before the primitive form, 0 stands for the one that holds the code.
    pub origin: u64,
    /// Counts from 1 within that definition.
    pub number: u32,
}

impl Site {
    /// Of code that the user did not write.
    pub const NONE: Site = Site {
        origin: 0,
        number: 0,
    };

    /// The same site, named from outside the definition `holder` that has it in its code.
    pub(crate) fn within(self, holder: u64) -> Site {
        let origin = if self.origin == 0 {
            holder
        } else {
            self.origin
        };
        Site { origin, ..self }
    }
}

/// A variable of the source, for a debugger.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Named {
    pub name: SmolStr,
    pub value: Var,
    /// Holds the descriptor of its type, unless it is a plain number.
    pub descriptor: Option<Var>,
    /// Whether `value` is the address of the word that holds it.
    pub is_in_cell: bool,
    /// The parameter that it starts as.
    pub parameter: Option<Var>,
}

impl Named {
    /// A debugger may look at these at any time.
    pub fn variables(&self) -> impl Iterator<Item = Var> {
        std::iter::once(self.value).chain(self.descriptor)
    }
}

/// One obligation, numbered within its [`Code`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CheckId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Word,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Returns {
    Plain(Kind),
    /// A word and a status, which is not zero while an error or a handler unwinds.
    Status,
    Never,
}

impl Returns {
    /// The kind of the value that comes back.
    pub fn kind(self) -> Kind {
        match self {
            Returns::Plain(kind) => kind,
            Returns::Status | Returns::Never => Kind::Word,
        }
    }
}

/// Something with an address.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Global {
    /// The function of another definition.
    Function {
        symbol: SmolStr,
        params: Vec<Kind>,
        returns: Returns,
    },
    /// A function of the runtime. All its parameters are words.
    Runtime {
        symbol: SmolStr,
        params: u32,
        returns: Returns,
    },
    /// A C function. A call converts its arguments and its result as a cast in C would.
    Foreign {
        symbol: String,
        params: Vec<CType>,
        result: CType,
    },
    Local(FunctionId),
    /// The data of a definition, this many words in.
    Data {
        symbol: SmolStr,
        offset: u32,
    },
    Words(Vec<Value>),
    Bytes(Vec<u8>),
    /// One writable word, zero at first. The number tells a definition's flags apart.
    Flag(u32),
}

/// The type of a C function's parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CType {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F32,
    F64,
    Bool,
    Pointer,
    Void,
}

impl CType {
    /// What holds a value of this type on our side of the call.
    pub fn kind(self) -> Kind {
        match self {
            CType::F32 | CType::F64 => Kind::Float,
            _ => Kind::Word,
        }
    }
}

/// What a call passes, and what it gets back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Kind>,
    pub returns: Returns,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function<O = Op> {
    /// The first variables are the parameters.
    pub params: u32,
    pub vars: Vec<Kind>,
    /// Source names of variables, in a debug build.
    pub names: Vec<Named>,
    pub returns: Returns,
    /// The `stack overflow` message, if calls of this function count towards the limit of nesting.
    pub overflow: Option<Value>,
    /// Never runs off its end.
    pub body: Vec<Stmt<O>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Value {
    Var(Var),
    Int(i64),
    /// By its bits.
    Float(u64),
    /// The address of a global, which is above every small tag.
    Global(GlobalId),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Stmt<O = Op> {
    Let(Var, O),
    /// `base[index] = value`, in words. It changes nothing that [`Op::Field`] or [`Op::Length`] has read.
    Store {
        base: Value,
        index: Value,
        value: Value,
    },
    Call(Box<Call>),
    /// Takes the first branch unless the value is zero.
    If(Value, Vec<Stmt<O>>, Vec<Stmt<O>>),
    /// Runs the case that lists the value, if there is one.
    Switch(Value, Vec<(Vec<i64>, Vec<Stmt<O>>)>),
    Block(Label, Vec<Stmt<O>>),
    /// Repeats until something in it breaks out of an enclosing block.
    Loop(Vec<Stmt<O>>),
    /// Continues after the enclosing block of that label.
    Break(Label),
    Return(Value),
    /// Sets the pending value and status, then breaks.
    Unwind {
        value: Value,
        status: Value,
        to: Label,
    },
    Check(Box<Check<O>>),
    /// A fact for the prover: the value is not zero. It generates no code.
    Assume(Value),
    Unreachable,
    Line(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub result: Option<Var>,
    /// A global function, or the address of code that takes words and returns a status.
    pub target: Value,
    pub args: Vec<Value>,
    /// Where to break to, with the callee's result pending, if its status is not zero.
    pub unwind: Option<Label>,
    pub site: Site,
}

/// Runs `trap`, which does not come back, if `holds` is zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check<O = Op> {
    pub id: CheckId,
    pub kind: CheckKind,
    pub holds: Value,
    pub trap: Vec<Stmt<O>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CheckKind {
    Overflow,
    Division,
    Index,
    /// Of a float to an integer.
    Conversion,
    /// A `post` or the refinement of a field or result; under `verify`, also a callee's entry condition.
    Contract,
    /// A condition on the function's own parameters, which only its callers could establish.
    Entry,
    /// Any other: `.get` on `none`, the size of a range, the range of a C type.
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Op {
    Copy(Value),
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    /// `Add`, `Sub` or `Mul` that traps on overflow. This is an obligation.
    Checked(CheckId, Binary, Value, Value, Site),
    Select(Value, Value, Value),
    /// A word of an object that never changes.
    Field(Value, u32),
    /// The length of a list, or of a string in bytes: from 0 to [`MAX_LENGTH`]. A variable that
    /// has not been assigned in between gives the same length each time.
    Length(Value),
    /// `base[index]` in words, of memory that may change.
    Load(Value, Value),
    /// The element of a list at an index that is in range.
    Element(Value, Value),
    /// The byte of a string at an index that is in range.
    Byte(Value, Value),
    /// A new object with these words.
    New(Vec<Value>),
    /// The address of these words on the stack, valid until the function's next `Scratch`.
    Scratch(Vec<Value>),
    /// The address of a word on the stack that is this variable's alone.
    Slot,
    PendingValue,
    PendingStatus,
}

/// No list or string is longer than the address space.
pub const MAX_LENGTH: i64 = 1 << 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    /// 1 for 0, and 0 for anything else.
    Not,
    IntToFloat,
    /// Toward zero, of a float that is in range.
    FloatToInt,
    FloatNegate,
    FloatAbs,
    Sqrt,
    Floor,
    Ceil,
    Round,
}

/// Comparisons give 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    /// `Add` to `Rem` are known not to overflow or divide by zero. They round as C does.
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    BitAnd,
    BitOr,
    BitXor,
    /// Shifts are logical, and give 0 for a count outside `0..64`.
    Shl,
    Shr,
    /// `And` and `Or` take 0 or 1.
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    /// Less than, with both words read as unsigned.
    Below,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    /// The language's order: all NaNs are equal, and above everything else.
    FloatEq,
    FloatLt,
    FloatLe,
}

impl Export {
    pub fn function(&self) -> Option<FunctionId> {
        match *self {
            Export::Function(id) | Export::Once(id) | Export::Main(id) => Some(id),
            Export::Data(_) => None,
        }
    }
}

impl<O> Function<O> {
    pub fn signature(&self) -> Signature {
        Signature {
            params: self.vars[..self.params as usize].to_vec(),
            returns: self.returns,
        }
    }

    pub fn kind(&self, value: Value) -> Kind {
        match value {
            Value::Var(var) => self.vars[var.0 as usize],
            Value::Float(_) => Kind::Float,
            Value::Int(_) | Value::Global(_) => Kind::Word,
        }
    }
}

impl<O> Code<O> {
    /// The linker's name for one of the functions.
    pub fn function_symbol(&self, id: FunctionId) -> SmolStr {
        match self.export.function() == Some(id) {
            true => self.symbol.clone(),
            false => format_smolstr!("{}${}", self.symbol, id.0),
        }
    }

    /// Whether `call` is of a C function with no result. In primitive form it assigns no variable.
    pub fn gives_nothing(&self, call: &Call) -> bool {
        let Value::Global(id) = call.target else {
            return false;
        };
        matches!(
            self.globals[id.0 as usize],
            Global::Foreign {
                result: CType::Void,
                ..
            }
        )
    }

    /// Whether `call` is of one of the runtime's traps.
    pub fn never_returns(&self, call: &Call) -> bool {
        matches!(call.target, Value::Global(id)
            if matches!(self.globals[id.0 as usize], Global::Runtime { returns: Returns::Never, .. }))
    }

    /// The signature of what `call` calls. `None` if that is data.
    pub fn callee(&self, call: &Call) -> Option<Signature> {
        let words = |count| vec![Kind::Word; count];
        let (params, returns) = match call.target {
            Value::Global(id) => match self.globals.get(id.0 as usize)? {
                Global::Function {
                    params, returns, ..
                } => (params.clone(), *returns),
                Global::Runtime {
                    params, returns, ..
                } => (words(*params as usize), *returns),
                Global::Foreign { params, result, .. } => (
                    params.iter().map(|param| param.kind()).collect(),
                    Returns::Plain(result.kind()),
                ),
                Global::Local(id) => return Some(self.functions.get(id.0 as usize)?.signature()),
                _ => return None,
            },
            _ => (words(call.args.len()), Returns::Status),
        };
        Some(Signature { params, returns })
    }
}

impl Code {
    /// Whether a call of `function` is a noticeable part of its cost. It is not if the function
    /// loops or goes to the runtime more than once, and inlining it would only slow the build.
    pub fn is_worth_inlining(&self, function: &Function) -> bool {
        let (mut loops, mut runtime_calls) = (false, 0);
        walk(&function.body, &mut |stmt| {
            loops |= matches!(stmt, Stmt::Loop(_));
            runtime_calls += u32::from(self.calls_runtime(stmt));
        });
        !loops && runtime_calls <= 1
    }
}

impl Op {
    /// Calls `visit` on each value that this reads.
    pub fn operands(&self, mut visit: impl FnMut(Value)) {
        match self {
            Op::Copy(a) | Op::Unary(_, a) | Op::Field(a, _) | Op::Length(a) => visit(*a),
            Op::Binary(_, a, b)
            | Op::Checked(_, _, a, b, _)
            | Op::Load(a, b)
            | Op::Element(a, b)
            | Op::Byte(a, b) => [*a, *b].into_iter().for_each(visit),
            Op::Select(a, b, c) => [*a, *b, *c].into_iter().for_each(visit),
            Op::New(words) | Op::Scratch(words) => words.iter().copied().for_each(visit),
            Op::Slot | Op::PendingValue | Op::PendingStatus => {}
        }
    }
}

impl<O> Stmt<O> {
    /// Calls `visit` on each value that this itself reads when it runs, unless it is a `Let`.
    pub fn operands(&self, mut visit: impl FnMut(Value)) {
        match self {
            Stmt::Store { base, index, value } => {
                [*base, *index, *value].into_iter().for_each(visit);
            }
            Stmt::Call(call) => [&call.target]
                .into_iter()
                .chain(&call.args)
                .copied()
                .for_each(visit),
            Stmt::If(value, ..) | Stmt::Switch(value, _) | Stmt::Return(value) => visit(*value),
            Stmt::Unwind { value, status, .. } => [*value, *status].into_iter().for_each(visit),
            Stmt::Check(check) => visit(check.holds),
            _ => {}
        }
    }

    /// The variable that this assigns.
    pub fn assigned(&self) -> Option<Var> {
        match self {
            Stmt::Let(var, _) => Some(*var),
            Stmt::Call(call) => call.result,
            _ => None,
        }
    }

    /// The label that this may break to.
    pub fn break_label(&self) -> Option<Label> {
        match self {
            Stmt::Break(label) | Stmt::Unwind { to: label, .. } => Some(*label),
            Stmt::Call(call) => call.unwind,
            _ => None,
        }
    }

    /// The statement lists directly inside this one.
    pub fn bodies(&self) -> impl Iterator<Item = &[Stmt<O>]> {
        let (pair, cases): ([&[Stmt<O>]; 2], &[_]) = match self {
            Stmt::If(_, then, otherwise) => ([then, otherwise], &[]),
            Stmt::Block(_, body) | Stmt::Loop(body) => ([body, &[]], &[]),
            Stmt::Check(check) => ([&check.trap, &[]], &[]),
            Stmt::Switch(_, cases) => ([&[], &[]], cases),
            _ => ([&[], &[]], &[]),
        };
        pair.into_iter()
            .chain(cases.iter().map(|(_, case)| case.as_slice()))
    }
}

/// Calls `visit` on each statement, outer ones first.
pub fn walk<'a, O>(body: &'a [Stmt<O>], visit: &mut impl FnMut(&'a Stmt<O>)) {
    for stmt in body {
        visit(stmt);
        stmt.bodies().for_each(|inner| walk(inner, visit));
    }
}
