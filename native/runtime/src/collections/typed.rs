//! A value together with its type, which safe code can take apart.
//!
//! This is where a word is read as what its descriptor says. Comparing, hashing, displaying,
//! encoding and checking refinements all work on a [`View`], and follow no pointer themselves.

use sspur_library::abi::Kind;

use crate::collections::bits::Bits;
use crate::collections::compare::Order;
use crate::collections::heap::Heap;
use crate::collections::list::List;
use crate::collections::map::Map;
use crate::values::exact::{Big, Dec, Ratio};
use crate::values::guess::Guess;
use crate::values::{Bytes, F64, Field, Rng, Str, Type, Variant, W, fields, outcome, payload};

/// A word that is a value of the type `ty`.
#[derive(Clone, Copy)]
pub struct Typed {
    word: W,
    ty: Type,
}

/// The outermost layer of a value.
pub enum View<'a> {
    Unit,
    Bool(bool),
    Int(W),
    Float(f64),
    /// A `Str` or a `StrBuf`.
    Str(Str),
    Time(W),
    Duration(W),
    Big(Big),
    Dec(Dec),
    Ratio(Ratio),
    /// The text of its pattern.
    Regex(Str),
    Bytes(Bytes),
    Bits(Bits),
    Rng(&'static Rng),
    /// A function, view, atomic, channel, file or database. Only its address can be seen.
    Opaque,
    /// What a `Refined`, `Plain`, `Secret`, `Pii` or `Untrusted` holds. It is the same word.
    Wrapper(Typed),
    /// A record, a value of a sum, or a newtype, which counts as a record of one field.
    Record(Record<'a>),
    Tuple(Tuple),
    Opt(Option<Typed>),
    Res(Result<Typed, Typed>),
    /// The value, and the confidence in it.
    Guess(Typed, f64),
    /// A list, or the sorted elements of a heap.
    Sequence(Sequence),
    /// A map or a set.
    Map(Entries),
}

impl Typed {
    /// # Safety
    /// `word` is a value of the type `ty`.
    #[inline(always)]
    pub unsafe fn new(word: W, ty: Type) -> Typed {
        Typed { word, ty }
    }

    #[inline(always)]
    pub fn word(self) -> W {
        self.word
    }

    #[inline(always)]
    pub fn ty(self) -> Type {
        self.ty
    }

    /// The string, if the type is exactly `Str`. This is quicker than `view`.
    #[inline(always)]
    pub fn as_str(self) -> Option<Str> {
        // SAFETY: the word has that type.
        (self.ty == Type::STR).then(|| unsafe { Str::from_word(self.word) })
    }

    /// The value, if it is a tuple. This is quicker than `view`.
    #[inline(always)]
    pub fn as_tuple(self) -> Option<Tuple> {
        (self.ty.kind() == Kind::Tuple).then(|| {
            let types = self.ty.arguments();
            // SAFETY: a tuple has a word for each argument of its type.
            let words = unsafe { fields(self.word, 0, types.len()) };
            Tuple { words, types }
        })
    }

    /// The value, if its type is `Named`. This is quicker than `view`.
    #[inline(always)]
    pub fn as_record(&self) -> Option<Record<'_>> {
        (self.ty.kind() == Kind::Named).then(|| {
            // SAFETY: the word has the type.
            let (variant, words) = unsafe { self.ty.open(&self.word) };
            Record { variant, words }
        })
    }

    /// The string inside any wrappers and newtypes, if that is what they hold.
    pub fn wrapped_str(self) -> Option<Str> {
        match self.view() {
            View::Str(text) => Some(text),
            View::Wrapper(content) => content.wrapped_str(),
            View::Record(record) => record.newtype_content()?.wrapped_str(),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        let Typed { word, ty } = *self;
        // SAFETY: the word has the type, and each arm reads the layout that docs/runtime.md gives
        // for its kind.
        unsafe {
            let part = |word, argument| Typed::new(word, ty.argument(argument));
            match ty.kind() {
                Kind::Unit => View::Unit,
                Kind::Bool => View::Bool(word != 0),
                Kind::Int => View::Int(word),
                Kind::F64 => View::Float(F64(word).get()),
                Kind::Str | Kind::StrBuf => View::Str(Str::from_word(word)),
                Kind::Time => View::Time(word),
                Kind::Duration => View::Duration(word),
                Kind::BigInt => View::Big(Big::from_word(word)),
                Kind::Dec => View::Dec(Dec::from_word(word)),
                Kind::Ratio => View::Ratio(Ratio::from_word(word)),
                Kind::Regex => View::Regex(Str::from_word(word)),
                Kind::Bytes => View::Bytes(Bytes::from_word(word)),
                Kind::Bits => View::Bits(Bits::from_word(word)),
                Kind::Rng => View::Rng(&*(word as *const Rng)),
                Kind::Function | Kind::Atomic | Kind::Chan | Kind::File | Kind::Db | Kind::View => {
                    View::Opaque
                }
                Kind::Refined | Kind::Plain | Kind::Secret | Kind::Pii | Kind::Untrusted => {
                    View::Wrapper(part(word, 0))
                }
                Kind::Named => View::Record(self.as_record().expect("it has that kind")),
                Kind::Tuple => View::Tuple(self.as_tuple().expect("it has that kind")),
                Kind::Opt => View::Opt(payload(word).map(|payload| part(payload, 0))),
                Kind::Res => View::Res(match outcome(word) {
                    Ok(payload) => Ok(part(payload, 0)),
                    Err(payload) => Err(part(payload, 1)),
                }),
                Kind::Guess => {
                    let guess = &*(word as *const Guess);
                    View::Guess(part(guess.value, 0), guess.confidence.get())
                }
                Kind::List => View::Sequence(Sequence {
                    list: List::from_word(word),
                    element: ty.argument(0),
                }),
                Kind::Heap => View::Sequence(Sequence {
                    list: Heap::from_word(word).items(ty.argument(0)),
                    element: ty.argument(0),
                }),
                Kind::Map | Kind::HashMap | Kind::Set | Kind::HashSet => View::Map(Entries {
                    map: Map::from_word(word),
                    ty,
                }),
                Kind::Row | Kind::Effect => unreachable!("no value has such a type"),
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tuple {
    words: &'static [W],
    types: &'static [Type],
}

impl Tuple {
    #[inline]
    pub fn parts(self) -> impl Iterator<Item = Typed> {
        let parts = self.words.iter().zip(self.types);
        parts.map(|(&word, &ty)| Typed { word, ty })
    }
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    variant: Variant,
    words: &'a [W],
}

impl Record<'_> {
    pub fn variant(self) -> Variant {
        self.variant
    }

    #[inline]
    pub fn fields(self) -> impl ExactSizeIterator<Item = (Field, Typed)> {
        self.variant.fields().zip(self.words).map(|(field, &word)| {
            let ty = field.ty;
            (field, Typed { word, ty })
        })
    }

    /// What it holds, if it is a newtype.
    pub fn newtype_content(self) -> Option<Typed> {
        let ty = self.variant.owner().newtype_content()?;
        Some(Typed {
            word: self.words[0],
            ty,
        })
    }

    /// Each field beside the same field of `other`, or `None` if that is another variant. The two
    /// share one descriptor, which for a generic type may have to be allocated.
    #[inline]
    pub fn beside(self, other: Self) -> Option<impl Iterator<Item = (Typed, Typed)>> {
        let [a, b] = [self.variant, other.variant];
        (a.owner() == b.owner() && a.rank() == b.rank()).then(|| {
            let pairs = self.fields().zip(other.words);
            pairs.map(|((_, own), &word)| (own, Typed { word, ..own }))
        })
    }
}

#[derive(Clone, Copy)]
pub struct Sequence {
    list: List,
    element: Type,
}

impl Sequence {
    pub fn len(self) -> usize {
        self.list.len()
    }

    #[inline]
    pub fn elements(self) -> impl Iterator<Item = Typed> {
        let ty = self.element;
        self.list.walk().map(move |word| Typed { word, ty })
    }
}

#[derive(Clone, Copy)]
pub struct Entries {
    map: Map,
    ty: Type,
}

impl Entries {
    pub fn len(self) -> usize {
        self.map.len()
    }

    /// Each key in ascending order, with its value unless this is a set.
    pub fn sorted(self) -> impl Iterator<Item = (Typed, Option<Typed>)> {
        let (key_type, value_type) = (self.ty.argument(0), self.ty.arguments().get(1));
        // SAFETY: the keys of a map have the type of its first argument.
        let entries = unsafe { self.map.sorted(Order::of(key_type)) };
        entries.iter().map(move |&[key, value]| {
            let value = value_type.map(|&ty| Typed { word: value, ty });
            (
                Typed {
                    word: key,
                    ty: key_type,
                },
                value,
            )
        })
    }

    /// Each key in ascending order, followed by its value unless this is a set.
    pub fn flattened(self) -> impl Iterator<Item = Typed> {
        self.sorted()
            .flat_map(|(key, value)| std::iter::once(key).chain(value))
    }
}
