//! The operators, and the methods that call no function.

use super::value::{Channel, Value};
use std::cell::Cell;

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

/// `None` for a result that would be displayed with an exponent.
pub fn calculate<'a>(a: f64, operator: &str, b: f64) -> Option<Value<'a>> {
    let result = match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a * b,
        _ => unreachable!("no operator {operator} on floats"),
    };
    (result == 0.0 || (1e-4..1e15).contains(&result.abs())).then_some(Value::Float(result))
}

pub fn method<'a>(receiver: Value<'a>, name: &str, arguments: &[Value<'a>]) -> Computed<'a> {
    let argument = |index: usize| arguments[index].int();
    Ok(match (receiver, name) {
        (value, "str") => Value::Str(value.plain()),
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
        (Value::Str(text), "len") => Value::Int(text.chars().count() as i64),
        (Value::Data(_, _, mut content), "raw") => content.remove(0),
        (Value::Chan(channel), _) => channel_method(&mut channel.borrow_mut(), name, arguments)?,
        (Value::Atomic(atomic), _) => atomic_method(&atomic, name, arguments)?,
        (collection, "items") => Value::List(collection.into_list()),
        (Value::Opt(value), "or") => value.map_or_else(|| arguments[0].clone(), |value| *value),
        (Value::Opt(value), "get") => *value.ok_or(
            "unwrapped none with .get; check with is_some, match on some/none, or use .or(default)",
        )?,
        (Value::Map(map), _) => map_method(map, name, arguments),
        (Value::Tuple(mut parts), "0" | "1") => parts.swap_remove(usize::from(name == "1")),
        (Value::Set(mut set), "remove") => {
            set.retain(|element| element.order(&arguments[0]).is_ne());
            Value::Set(set)
        }
        (Value::Set(set), "add") => Value::set([&set, arguments].concat()),
        (Value::Set(set), "union") => Value::set([set, arguments[0].clone().into_list()].concat()),
        (Value::Heap(heap), "push") => Value::heap([&heap, arguments].concat()),
        (Value::Heap(heap), "pop") => popped(heap.split_first(), Value::Heap),
        (Value::List(list), "pop_front") => popped(list.split_first(), Value::List),
        (Value::List(list), "pop_back") => popped(list.split_last(), Value::List),
        (list, _) => list_method(list.into_list(), name, arguments)?,
    })
}

fn popped<'a>(
    split: Option<(&Value<'a>, &[Value<'a>])>,
    collect: fn(Vec<Value<'a>>) -> Value<'a>,
) -> Value<'a> {
    Value::option(
        split.map(|(element, rest)| Value::Tuple(vec![element.clone(), collect(rest.to_vec())])),
    )
}

pub fn channel_method<'a>(
    channel: &mut Channel<'a>,
    name: &str,
    arguments: &[Value<'a>],
) -> Computed<'a> {
    match name {
        "send" if channel.closed => return Err("send on a closed channel".into()),
        "send" => channel.waiting.push_back(arguments[0].clone()),
        "close" => channel.closed = true,
        _ if channel.waiting.is_empty() && !channel.closed => {
            return Err("deadlock: every task is blocked on recv".into());
        }
        _ => return Ok(Value::option(channel.waiting.pop_front())),
    }
    Ok(Value::Unit)
}

fn atomic_method<'a>(atomic: &Cell<i64>, name: &str, arguments: &[Value]) -> Computed<'a> {
    match name {
        "load" => return Ok(Value::Int(atomic.get())),
        "store" => atomic.set(arguments[0].int()),
        "add" => atomic.set(checked(atomic.get().checked_add(arguments[0].int()))?.int()),
        _ => unreachable!("no method {name} on an atomic"),
    }
    Ok(Value::Unit)
}

fn map_method<'a>(
    mut pairs: Vec<(Value<'a>, Value<'a>)>,
    name: &str,
    arguments: &[Value<'a>],
) -> Value<'a> {
    let is_key = |pair: &(Value<'a>, Value<'a>)| pair.0.order(&arguments[0]).is_eq();
    match name {
        "len" => return Value::Int(pairs.len() as i64),
        "get" => return Value::option(pairs.into_iter().find(is_key).map(|pair| pair.1)),
        "keys" => return Value::List(pairs.into_iter().map(|pair| pair.0).collect()),
        "values" => return Value::List(pairs.into_iter().map(|pair| pair.1).collect()),
        "put" => pairs.push((arguments[0].clone(), arguments[1].clone())),
        "remove" => pairs.retain(|pair| !is_key(pair)),
        _ => unreachable!("no method {name} on a map"),
    }
    Value::map(pairs)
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
        "to_set" | "to_hash_set" => return Ok(Value::set(list)),
        "to_heap" => return Ok(Value::heap(list)),
        "push" => list.push(arguments[0].clone()),
        "push_front" => list.insert(0, arguments[0].clone()),
        "take" => list.truncate(count(0)),
        "drop" => list = list.split_off(count(0)),
        "slice" => list = list[count(0)..count(1).max(count(0))].to_vec(),
        "repeat" => list = vec![list; arguments[0].int() as usize].concat(),
        "flatten" => list = list.into_iter().flat_map(Value::into_list).collect(),
        "reverse" => list.reverse(),
        "sort" => list.sort_by_key(Value::int),
        _ => unreachable!("no method {name} on a list"),
    }
    Ok(Value::List(list))
}
