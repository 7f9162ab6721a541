//! The interpreter's values, their display and their order, and the scopes that name them.

use crate::differential::tree::{Expr, Function};
use crate::differential::types::{FIELDS, Shape, Type, Variant};
use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::collections::VecDeque;
use std::fmt;
use std::rc::Rc;

#[derive(Clone)]
pub enum Value<'a> {
    Unit,
    Int(i64),
    Float(f64),
    Bool(bool),
    Str(String),
    Opt(Option<Box<Value<'a>>>),
    /// What `json.decode` gives.
    Res(Result<Box<Value<'a>>, String>),
    List(Vec<Value<'a>>),
    Tuple(Vec<Value<'a>>),
    Data(Shape, &'a Variant, Vec<Value<'a>>),
    /// Ascending, as are a heap and the pairs of a map.
    Set(Vec<Value<'a>>),
    Heap(Vec<Value<'a>>),
    Map(Vec<(Value<'a>, Value<'a>)>),
    Lambda(&'a [(String, Option<Type>)], &'a Expr, Scope<'a>),
    Function(&'a Function, Scope<'a>),
    Chan(Rc<RefCell<Channel<'a>>>),
    Atomic(Rc<Cell<i64>>),
}

pub struct Channel<'a> {
    pub waiting: VecDeque<Value<'a>>,
    pub closed: bool,
}

/// The variables in sight, and the type parameters of the function around them.
#[derive(Clone, Default)]
pub struct Scope<'a> {
    latest: Option<Rc<Binding<'a>>>,
    pub types: &'static [Type],
    pub bounds: &'a [Vec<String>],
}

struct Binding<'a> {
    name: &'a str,
    value: RefCell<Value<'a>>,
    earlier: Option<Rc<Binding<'a>>>,
}

impl<'a> Scope<'a> {
    /// Where a call of a top-level function or a method starts.
    pub fn of(function: &'a Function, types: &'static [Type]) -> Scope<'a> {
        Scope {
            latest: None,
            types,
            bounds: &function.bounds,
        }
    }

    pub fn with(&self, name: &'a str, value: Value<'a>) -> Scope<'a> {
        let (value, earlier) = (RefCell::new(value), self.latest.clone());
        Scope {
            latest: Some(Rc::new(Binding {
                name,
                value,
                earlier,
            })),
            ..*self
        }
    }

    pub fn with_all(
        &self,
        names: impl IntoIterator<Item = &'a String>,
        values: Vec<Value<'a>>,
    ) -> Scope<'a> {
        let bindings = names.into_iter().zip(values);
        bindings.fold(self.clone(), |scope, (name, value)| scope.with(name, value))
    }

    pub fn find(&self, name: &str) -> Option<&RefCell<Value<'a>>> {
        std::iter::successors(self.latest.as_deref(), |binding| binding.earlier.as_deref())
            .find(|binding| binding.name == name)
            .map(|binding| &binding.value)
    }
}

impl<'a> Value<'a> {
    pub fn int(&self) -> i64 {
        let Value::Int(value) = self else {
            unreachable!("{self} is no Int")
        };
        *value
    }

    pub fn holds(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    /// The elements or fields.
    pub fn into_list(self) -> Vec<Value<'a>> {
        match self {
            Value::List(parts) | Value::Tuple(parts) | Value::Data(_, _, parts) => parts,
            Value::Set(parts) | Value::Heap(parts) => parts,
            Value::Map(pairs) => pairs
                .into_iter()
                .map(|pair| Value::Tuple(vec![pair.0, pair.1]))
                .collect(),
            Value::Opt(payload) => payload.into_iter().map(|payload| *payload).collect(),
            _ => unreachable!("{self} has no parts"),
        }
    }

    pub fn option(value: Option<Value<'a>>) -> Value<'a> {
        Value::Opt(value.map(Box::new))
    }

    pub fn heap(mut elements: Vec<Value<'a>>) -> Value<'a> {
        elements.sort_by(Value::order);
        Value::Heap(elements)
    }

    pub fn set(mut elements: Vec<Value<'a>>) -> Value<'a> {
        elements.sort_by(Value::order);
        elements.dedup_by(|a, b| a.order(b).is_eq());
        Value::Set(elements)
    }

    /// Of several pairs with one key, the last counts.
    pub fn map(mut pairs: Vec<(Value<'a>, Value<'a>)>) -> Value<'a> {
        pairs.reverse();
        pairs.sort_by(|a, b| a.0.order(&b.0));
        pairs.dedup_by(|a, b| a.0.order(&b.0).is_eq());
        Value::Map(pairs)
    }

    /// How much there is to copy or print.
    pub fn size(&self) -> usize {
        match self {
            Value::Str(text) => text.len() / 4,
            Value::List(parts) | Value::Tuple(parts) | Value::Data(_, _, parts) => {
                parts.iter().map(Value::size).sum()
            }
            Value::Set(parts) | Value::Heap(parts) => parts.len(),
            Value::Map(pairs) => pairs.iter().map(|pair| pair.1.size()).sum(),
            Value::Opt(Some(payload)) => payload.size(),
            _ => 1,
        }
    }

    /// The structural order of two values that hold only data.
    pub fn order(&self, other: &Value<'a>) -> Ordering {
        self.compare(other)
            .unwrap_or_else(|| unreachable!("{self} has no order"))
    }

    /// `None` if that takes comparing functions. Two different channels or atomics are merely unequal.
    pub fn compare(&self, other: &Value<'a>) -> Option<Ordering> {
        let identity = |same: bool| {
            if same {
                Ordering::Equal
            } else {
                Ordering::Less
            }
        };
        Some(match (self, other) {
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Str(a), Value::Str(b)) => a.cmp(b),
            (Value::Chan(a), Value::Chan(b)) => identity(Rc::ptr_eq(a, b)),
            (Value::Atomic(a), Value::Atomic(b)) => identity(Rc::ptr_eq(a, b)),
            (Value::Lambda(..) | Value::Function(..), _) => return None,
            (Value::Data(_, a, _), Value::Data(_, b, _)) if a.name != b.name => a.name.cmp(&b.name),
            _ => {
                let (a, b) = (self.clone().into_list(), other.clone().into_list());
                let mut orders = a.iter().zip(&b).map(|(a, b)| a.compare(b));
                return orders
                    .find(|order| *order != Some(Ordering::Equal))
                    .unwrap_or(Some(a.len().cmp(&b.len())));
            }
        })
    }

    /// What `.str` gives.
    pub fn plain(&self) -> String {
        match self {
            Value::Str(text) => text.clone(),
            _ => self.to_string(),
        }
    }
}

/// The nested display, in which a string is quoted.
impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fn joined<T: ToString>(parts: impl IntoIterator<Item = T>) -> String {
            parts
                .into_iter()
                .map(|part| part.to_string())
                .collect::<Vec<_>>()
                .join(", ")
        }
        match self {
            Value::Unit => write!(out, "()"),
            Value::Int(value) => write!(out, "{value}"),
            Value::Float(value) => write!(out, "{value:?}"),
            Value::Bool(value) => write!(out, "{value}"),
            Value::Str(text) => write!(out, "{text:?}"),
            Value::Opt(None) => write!(out, "none"),
            Value::Opt(Some(payload)) => write!(out, "some({payload})"),
            Value::Res(Ok(payload)) => write!(out, "ok({payload})"),
            Value::Res(Err(message)) => write!(out, "err({message:?})"),
            Value::List(list) => write!(out, "[{}]", joined(list)),
            Value::Tuple(parts) => write!(out, "({})", joined(parts)),
            Value::Data(Shape::Newtype, variant, fields) => {
                write!(out, "{}({})", variant.name, fields[0])
            }
            Value::Data(_, variant, fields) if fields.is_empty() => write!(out, "{}", variant.name),
            Value::Data(_, variant, fields) => {
                let fields = FIELDS
                    .iter()
                    .zip(fields)
                    .map(|(name, field)| format!("{name}: {field}"));
                write!(out, "{}{{{}}}", variant.name, joined(fields))
            }
            Value::Set(elements) => write!(out, "{{{}}}", joined(elements)),
            Value::Heap(elements) => write!(out, "heap[{}]", joined(elements)),
            Value::Map(pairs) => {
                write!(
                    out,
                    "{{{}}}",
                    joined(pairs.iter().map(|(key, value)| format!("{key}: {value}")))
                )
            }
            Value::Lambda(..) | Value::Function(..) => write!(out, "<fn>"),
            Value::Chan(_) => write!(out, "<chan>"),
            Value::Atomic(_) => write!(out, "<atomic>"),
        }
    }
}
