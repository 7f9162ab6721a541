//! One row of the table: a built-in's name, type and effects, and how to lower it.

/// A built-in function or method.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// The receiver's type, such as `List[A]`, in which single capitals are type parameters.
    /// `None` for a global function.
    pub receiver: Option<&'static str>,
    /// The SSPUR header without `fn` and the receiver, always with parentheses.
    pub signature: &'static str,
    /// One sentence on what it does, for `sspur doc` and for editors.
    pub description: &'static str,
    pub lower: Lower,
    /// The runtime also has `SYMBOL_owned`, which may update its receiver in place.
    pub owned: bool,
    /// The result holds no reference to the receiver, unless it is an `Opt` that points into it.
    pub borrows: bool,
    /// The result is a flat list that shares its elements with no other.
    pub fresh: bool,
    /// It makes values of its first type parameter from outside data. That type may be written with
    /// refinements, which the runtime checks, and the checker refuses one that cannot be decoded.
    pub decodes: bool,
}

/// How a call becomes C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lower {
    /// Calls the runtime with the receiver, the arguments, and then the descriptors of `types`.
    Call {
        symbol: &'static str,
        types: &'static [&'static str],
    },
    Inline(Inline),
}

/// The built-ins that lowering writes out itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inline {
    /// The receiver, or a global function's first argument.
    Identity,
    /// The argument applied to the receiver.
    Apply,
    /// The word 0.
    Zero,
    Min,
    Max,
    Clamp,
    IntAbs,
    IntToF64,
    BitAnd,
    BitOr,
    BitXor,
    BitNot,
    Shl,
    Shr,
    WrappingAdd,
    WrappingSub,
    WrappingMul,
    FloatAbs,
    Sqrt,
    Round,
    Floor,
    Ceil,
    Trunc,
    /// The receiver's first word.
    Length,
    /// Whether the receiver's first word is 0.
    IsEmpty,
    StrByte,
    ListMap,
    ListFilter,
    ListFold,
    ListSum,
    ListAny,
    ListAll,
    ListFind,
    IsSome,
    IsNone,
    OptOr,
    OptGet,
    OptMap,
    OptAndThen,
    OkOr,
    IsOk,
    IsErr,
    ResOr,
    ResGet,
    ResMap,
    ResAndThen,
}

fn up_to<'a>(text: &'a str, ends: &[char]) -> &'a str {
    &text[..text.find(ends).unwrap_or(text.len())]
}

impl Builtin {
    /// The name, with its namespace if it has one: `map`, `json.encode`.
    pub fn name(&self) -> &'static str {
        up_to(self.signature, &['[', '('])
    }

    /// The signature as users are shown it: `fn List[A].take(n: Int) -> List[A]`.
    pub fn header(&self) -> String {
        match self.receiver {
            Some(receiver) => format!("fn {receiver}.{}", self.signature),
            None => format!("fn {}", self.signature),
        }
    }

    /// Whether its last argument is a handler of requests, which runs on several threads at once.
    pub fn takes_handler(&self) -> bool {
        matches!(self.name(), "http.serve" | "http.serve_with")
    }

    /// The receiver's type without its arguments.
    pub fn receiver_name(&self) -> Option<&'static str> {
        self.receiver.map(|receiver| up_to(receiver, &['[']))
    }

    /// Whether the runtime's function returns a status beside its value: it does when its effects
    /// include a row parameter, `fail` or `log`.
    pub fn unwinds(&self) -> bool {
        let Some((_, effects)) = self.signature.rsplit_once(" ! ") else {
            return false;
        };
        effects
            .split(", ")
            .any(|effect| matches!(up_to(effect, &['[']), "e" | "fail" | "log"))
    }

    pub const fn doc(mut self, description: &'static str) -> Self {
        self.description = description;
        self
    }

    pub(crate) const fn owned(mut self) -> Self {
        self.owned = true;
        self
    }

    pub(crate) const fn fresh(mut self) -> Self {
        self.fresh = true;
        self
    }

    pub(crate) const fn decodes(mut self) -> Self {
        self.decodes = true;
        self
    }

    pub(crate) const fn borrows(mut self) -> Self {
        self.borrows = true;
        self
    }
}

/// The receiver of a global function's row.
pub(crate) const GLOBAL: &str = "";

const fn row(receiver: &'static str, signature: &'static str, lower: Lower) -> Builtin {
    Builtin {
        receiver: if receiver.is_empty() {
            None
        } else {
            Some(receiver)
        },
        signature,
        description: "",
        lower,
        owned: false,
        borrows: false,
        fresh: false,
        decodes: false,
    }
}

/// A row that calls the runtime.
pub(crate) const fn call(
    receiver: &'static str,
    signature: &'static str,
    symbol: &'static str,
) -> Builtin {
    typed(receiver, signature, symbol, &[])
}

/// A row that calls the runtime, and passes it type descriptors.
pub(crate) const fn typed(
    receiver: &'static str,
    signature: &'static str,
    symbol: &'static str,
    types: &'static [&'static str],
) -> Builtin {
    row(receiver, signature, Lower::Call { symbol, types })
}

/// A row that lowering writes out.
pub(crate) const fn inline(
    receiver: &'static str,
    signature: &'static str,
    how: Inline,
) -> Builtin {
    row(receiver, signature, Lower::Inline(how))
}
