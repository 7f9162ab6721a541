//! Descriptors that are known before the program runs, and what their definitions say.

use crate::code::{Code, Export, Function, Global, Value};
use crate::edit::{self, Globals};
use serde::Serialize;
use smol_str::SmolStr;
use sspur_library::abi::{self, Kind, Shape, layout};
use std::mem::offset_of;

/// The deepest nesting of types in a descriptor that an instance is made for.
const MAX_NESTING: u32 = 5;
/// The most words of such a descriptor.
const MAX_WORDS: u32 = 200;
/// The most fields of a record or tuple that is compared without a call.
const MAX_FIELDS: usize = 8;

const ARGUMENTS: usize = abi::FIRST_ARGUMENT as usize;

/// A descriptor, or a word of one, apart from any table of globals.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(super) enum Descriptor {
    Number(i64),
    /// A type without arguments at offset 0, and otherwise the definition of one.
    Data(SmolStr, u32),
    Words(Vec<Descriptor>),
}

/// A type whose values are compared in an instruction or two, or by one direct call.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    Word,
    Float,
    Str,
}

/// A type whose structural order needs no descriptor.
pub(super) enum Flat {
    Scalar(Scalar),
    Object(Vec<Scalar>),
}

impl Descriptor {
    /// `None` if `value` is not constant, is too large, or leads to the code of a clause.
    pub fn of(value: Value, globals: &[Global]) -> Option<Descriptor> {
        Descriptor::within(value, globals, MAX_NESTING, &mut { MAX_WORDS })
    }

    fn within(value: Value, globals: &[Global], depth: u32, room: &mut u32) -> Option<Descriptor> {
        *room = room.checked_sub(1)?;
        if let Value::Int(number) = value {
            return Some(Descriptor::Number(number));
        }
        match value.global(globals)? {
            Global::Data { symbol, offset } => Some(Descriptor::Data(symbol.clone(), *offset)),
            Global::Words(words) => {
                let depth = depth.checked_sub(1)?;
                let part = |word: &Value| Descriptor::within(*word, globals, depth, room);
                Some(Descriptor::Words(
                    words.iter().map(part).collect::<Option<_>>()?,
                ))
            }
            _ => None,
        }
    }

    pub fn value(&self, globals: &mut Globals) -> Value {
        let global = match self {
            Descriptor::Number(number) => return Value::Int(*number),
            Descriptor::Data(symbol, offset) => Global::Data {
                symbol: symbol.clone(),
                offset: *offset,
            },
            Descriptor::Words(words) => {
                Global::Words(words.iter().map(|word| word.value(globals)).collect())
            }
        };
        globals.add(global)
    }

    /// The number of its [`Kind`].
    pub fn kind(&self) -> i64 {
        match self {
            Descriptor::Number(number) => *number,
            Descriptor::Data(..) => Kind::Named as i64,
            Descriptor::Words(words) => words.first().map_or(0, Descriptor::kind),
        }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind() == kind as i64
    }

    fn arguments(&self) -> &[Descriptor] {
        match self {
            Descriptor::Words(words) => words.get(ARGUMENTS..).unwrap_or_default(),
            _ => &[],
        }
    }

    /// Without the `Plain` around it. None here has a `Refined`, which leads to a clause.
    pub fn bare(&self) -> &Descriptor {
        match self.arguments() {
            [inner] if self.is(Kind::Plain) => inner.bare(),
            _ => self,
        }
    }

    /// The symbol that holds the definition of a `Named` type.
    pub fn symbol(&self) -> Option<&SmolStr> {
        match self {
            Descriptor::Data(symbol, _) => Some(symbol),
            Descriptor::Words(words) if self.is(Kind::Named) => words
                .get(offset_of!(layout::Descriptor<u8>, extra))?
                .symbol(),
            _ => None,
        }
    }

    pub fn scalar(&self) -> Option<Scalar> {
        let is = |kind| self.bare().is(kind);
        match [Kind::Int, Kind::Bool, Kind::Time, Kind::Duration].map(is) {
            words if words.contains(&true) => Some(Scalar::Word),
            _ if is(Kind::F64) => Some(Scalar::Float),
            _ => is(Kind::Str).then_some(Scalar::Str),
        }
    }

    /// `definition` is the code of its [`Descriptor::symbol`], if it has one.
    pub fn flat(&self, definition: Option<&Code>) -> Option<Flat> {
        if self.is(Kind::Tuple) {
            return object(self.arguments().iter().map(Descriptor::scalar));
        }
        let Some(code) = definition else {
            return self.scalar().map(Flat::Scalar);
        };
        let words = definition_words(code)?;
        let variant = words.get(size_of::<layout::Definition<u8>>())?;
        let fields = variant
            .words(&code.globals)?
            .get(size_of::<layout::Variant<u8>>()..)?;
        let mut scalars = fields.chunks(size_of::<layout::Field<u8>>()).map(|field| {
            let ty = Descriptor::of(field[offset_of!(layout::Field<u8>, ty)], &code.globals)?;
            match usize::try_from(ty.kind() - abi::FIRST_PARAMETER) {
                Ok(position) => self.arguments().get(position)?.scalar(),
                Err(_) => ty.scalar(),
            }
        });
        match words[offset_of!(layout::Definition<u8>, shape)] {
            shape if shape == Value::Int(Shape::Record as i64) => object(scalars),
            shape if shape == Value::Int(Shape::Newtype as i64) => {
                scalars.next()?.map(Flat::Scalar)
            }
            _ => None,
        }
    }
}

fn object(fields: impl Iterator<Item = Option<Scalar>>) -> Option<Flat> {
    let fields: Vec<_> = fields.collect::<Option<_>>()?;
    let is_small = (1..=MAX_FIELDS).contains(&fields.len());
    is_small.then_some(Flat::Object(fields))
}

fn definition_words(code: &Code) -> Option<&[Value]> {
    match &code.export {
        Export::Data(words) => words.get(ARGUMENTS..),
        _ => None,
    }
}

/// The thunk of the method `key` in the table of the type that `code` defines.
pub(super) fn own_method(code: &Code, key: i64) -> Option<&Function> {
    let table = definition_words(code)?[offset_of!(layout::Definition<u8>, methods)];
    thunk(code, table.words(&code.globals)?, |it| {
        it == Value::Int(key)
    })
}

/// The thunk for `ty` among the impls of one method, whose table `code` defines.
pub(super) fn foreign_method<'a>(code: &'a Code, ty: &Descriptor) -> Option<&'a Function> {
    let Export::Data(table) = &code.export else {
        return None;
    };
    thunk(code, table, |key| match key.global(&code.globals) {
        Some(Global::Data { symbol, .. }) => Some(symbol) == ty.symbol(),
        _ => key == Value::Int(ty.kind()),
    })
}

fn thunk<'a>(
    code: &'a Code,
    table: &[Value],
    is_key: impl Fn(Value) -> bool,
) -> Option<&'a Function> {
    type Entry = layout::MethodEntry<u8>;
    let entries = table.get(size_of::<layout::MethodTable<u8>>()..)?;
    let mut entries = entries.chunks_exact(size_of::<Entry>());
    let entry = entries.find(|entry| is_key(entry[offset_of!(Entry, key)]))?;
    let address = entry[offset_of!(Entry, code)];
    match address.global(&code.globals)? {
        Global::Local(id) => code.functions.get(id.0 as usize),
        _ => None,
    }
}

/// Whether `thunk`, a function of `code`, can stand in for a call of it.
pub(super) fn can_splice(code: &Code, thunk: &Function) -> bool {
    thunk.overflow.is_none() && edit::can_move(code, &thunk.body)
}
