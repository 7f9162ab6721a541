//! The interpreter's values, and the operators and methods on them that call no function.

use super::tree::{Expr, Function};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

pub type Scope<'a> = Vec<(&'a str, Rc<RefCell<Value<'a>>>)>;

#[derive(Clone)]
pub enum Value<'a> {
    Unit,
    Int(i64),
    Float(f64),
    Bool(bool),
    Str(String),
    Opt(Option<Box<Value<'a>>>),
    List(Vec<Value<'a>>),
    Cell(Vec<Value<'a>>),
    Map(BTreeMap<i64, i64>),
    Lambda(&'a [String], &'a Expr, Scope<'a>),
    Function(&'a Function, Scope<'a>),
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

    pub fn into_list(self) -> Vec<Value<'a>> {
        let Value::List(list) = self else {
            unreachable!("{self} is no list")
        };
        list
    }

    pub fn option(value: Option<Value<'a>>) -> Value<'a> {
        Value::Opt(value.map(Box::new))
    }

    /// How much there is to copy or print.
    pub fn size(&self) -> usize {
        match self {
            Value::Str(text) => text.len(),
            Value::List(parts) | Value::Cell(parts) => parts.iter().map(Value::size).sum(),
            Value::Map(map) => map.len(),
            _ => 1,
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Int(value) => write!(out, "{value}"),
            Value::Bool(value) => write!(out, "{value}"),
            Value::Str(text) => write!(out, "{text}"),
            Value::List(list) => write!(
                out,
                "[{}]",
                list.iter()
                    .map(Value::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            ),
            Value::Cell(fields) => write!(
                out,
                "Cell{{n: {}, d: {}, xs: {}}}",
                fields[0], fields[1], fields[2]
            ),
            Value::Map(map) => write!(out, "{map:?}"),
            _ => write!(out, "a value that programs never show"),
        }
    }
}

/// A value, or a trap's message.
type Computed<'a> = Result<Value<'a>, String>;

pub fn checked<'a>(result: Option<i64>) -> Computed<'a> {
    result
        .map(Value::Int)
        .ok_or_else(|| "integer overflow".into())
}

pub fn position(index: i64, length: usize) -> Result<usize, String> {
    let position = usize::try_from(index)
        .ok()
        .filter(|position| *position < length);
    position.ok_or_else(|| format!("index {index} out of bounds for list of length {length}"))
}

pub fn operate<'a>(left: Value<'a>, operator: &str, right: Value<'a>) -> Computed<'a> {
    let (a, b) = match (left, right) {
        (Value::Str(a), Value::Str(b)) => return Ok(Value::Str(a + &b)),
        (Value::List(a), Value::List(b)) => return Ok(Value::List([a, b].concat())),
        (a, b) => (a.int(), b.int()),
    };
    match operator {
        "+" => checked(a.checked_add(b)),
        "-" => checked(a.checked_sub(b)),
        "*" => checked(a.checked_mul(b)),
        "/" | "%" if b == 0 => Err("division by zero".into()),
        "/" => checked(a.checked_div(b)),
        "%" => checked(a.checked_rem(b)),
        "**" if b < 0 => Err("negative exponent".into()),
        "**" => checked(
            u32::try_from(b)
                .ok()
                .and_then(|exponent| a.checked_pow(exponent)),
        ),
        ".." => Ok(Value::List((a..b).map(Value::Int).collect())),
        "==" => Ok(Value::Bool(a == b)),
        "!=" => Ok(Value::Bool(a != b)),
        "<" => Ok(Value::Bool(a < b)),
        "<=" => Ok(Value::Bool(a <= b)),
        ">" => Ok(Value::Bool(a > b)),
        ">=" => Ok(Value::Bool(a >= b)),
        _ => unreachable!("no operator {operator}"),
    }
}

pub fn method<'a>(receiver: Value<'a>, name: &str, arguments: &[Value<'a>]) -> Computed<'a> {
    let argument = |index: usize| arguments[index].int();
    Ok(match (receiver, name) {
        (value, "str") => Value::Str(value.to_string()),
        (Value::Int(n), "abs") => checked(n.checked_abs())?,
        (Value::Int(n), "band") => Value::Int(n & argument(0)),
        (Value::Int(n), "bxor") => Value::Int(n ^ argument(0)),
        (Value::Int(_), "shl" | "shr") if !(0..64).contains(&argument(0)) => Value::Int(0),
        (Value::Int(n), "shl") => Value::Int(n << argument(0)),
        (Value::Int(n), "shr") => Value::Int((n as u64 >> argument(0)) as i64),
        (Value::Int(n), "wrapping_add") => Value::Int(n.wrapping_add(argument(0))),
        (Value::Int(n), "wrapping_mul") => Value::Int(n.wrapping_mul(argument(0))),
        (Value::Int(n), "saturating_sub") => Value::Int(n.saturating_sub(argument(0))),
        (Value::Int(n), "checked_mul") => Value::option(n.checked_mul(argument(0)).map(Value::Int)),
        (Value::Int(n), "to_f64") => Value::Float(n as f64),
        (Value::Float(x), "round") => checked(i64::try_from(x.round() as i128).ok())?,
        (Value::Str(text), "len") => Value::Int(text.len() as i64),
        (Value::Opt(value), "or") => value.map_or_else(|| arguments[0].clone(), |value| *value),
        (Value::Opt(value), "get") => *value.ok_or(
            "unwrapped none with .get; check with is_some, match on some/none, or use .or(default)",
        )?,
        (Value::Map(map), _) => map_method(map, name, arguments),
        (list, _) => list_method(list.into_list(), name, arguments)?,
    })
}

fn map_method<'a>(mut map: BTreeMap<i64, i64>, name: &str, arguments: &[Value]) -> Value<'a> {
    match name {
        "len" => return Value::Int(map.len() as i64),
        "get" => return Value::option(map.get(&arguments[0].int()).copied().map(Value::Int)),
        "keys" => return Value::List(map.into_keys().map(Value::Int).collect()),
        "values" => return Value::List(map.into_values().map(Value::Int).collect()),
        "put" => map.insert(arguments[0].int(), arguments[1].int()),
        "remove" => map.remove(&arguments[0].int()),
        _ => unreachable!("no method {name} on a map"),
    };
    Value::Map(map)
}

fn list_method<'a>(mut list: Vec<Value<'a>>, name: &str, arguments: &[Value<'a>]) -> Computed<'a> {
    let length = list.len();
    let count = |index: usize| arguments[index].int().clamp(0, length as i64) as usize;
    match name {
        "len" => return Ok(Value::Int(length as i64)),
        "is_empty" => return Ok(Value::Bool(list.is_empty())),
        "sum" => {
            return checked(
                list.iter()
                    .try_fold(0i64, |sum, term| sum.checked_add(term.int())),
            );
        }
        "get" => {
            return Ok(Value::option(
                position(arguments[0].int(), length)
                    .ok()
                    .map(|at| list.swap_remove(at)),
            ));
        }
        "first" => return Ok(Value::option(list.into_iter().next())),
        "last" => return Ok(Value::option(list.pop())),
        "max" => return Ok(Value::option(list.into_iter().max_by_key(Value::int))),
        "push" => list.push(arguments[0].clone()),
        "push_front" => list.insert(0, arguments[0].clone()),
        "take" => list.truncate(count(0)),
        "drop" => list = list.split_off(count(0)),
        "slice" => list = list[count(0)..count(1).max(count(0))].to_vec(),
        "reverse" => list.reverse(),
        "sort" => list.sort_by_key(Value::int),
        _ => unreachable!("no method {name} on a list"),
    }
    Ok(Value::List(list))
}
