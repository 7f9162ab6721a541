//! Names that other languages use, and what SSPUR calls the same things.

use crate::reporter::{Cause, Reporter};
use sspur_syntax::Span;

fn value(name: &str) -> Option<&'static str> {
    Some(match name {
        "True" | "TRUE" => "true",
        "False" | "FALSE" => "false",
        "None" | "Nothing" | "null" | "NULL" | "nil" | "undefined" => "none",
        "Some" | "Just" => "some(x)",
        "Ok" => "ok(x)",
        "Err" => "err(e)",
        "print" | "println" | "printf" | "puts" | "console" => "log(text)",
        "len" | "length" => "x.len",
        "str" | "String" | "to_string" => "x.str",
        "int" | "parseInt" => "text.to_int",
        "float" | "parseFloat" => "x.to_f64",
        "abs" => "x.abs",
        "sum" => "xs.sum",
        "sorted" => "xs.sort",
        "throw" => "raise e",
        "break" | "continue" => "a 'while' condition, a guard or 'return'",
        _ => return None,
    })
}

pub(crate) fn method(name: &str) -> Option<&'static str> {
    Some(match name {
        "length" | "size" | "count" => "len",
        "toString" | "to_string" | "to_str" => "str",
        "unwrap" | "expect" => "get",
        "unwrap_or" | "getOrElse" | "or_else" | "orElse" => "or",
        "isEmpty" => "is_empty",
        "append" => "push",
        "includes" => "contains",
        "contains_key" | "containsKey" => "has",
        "startsWith" | "startswith" => "starts_with",
        "endsWith" | "endswith" => "ends_with",
        "toUpperCase" | "to_uppercase" | "to_upper" => "upper",
        "toLowerCase" | "to_lowercase" | "to_lower" => "lower",
        "strip" => "trim",
        "indexOf" => "index_of",
        "flatMap" => "flat_map",
        "reduce" => "fold",
        "sorted" => "sort",
        "reversed" | "rev" => "reverse",
        "skip" => "drop",
        _ => return None,
    })
}

/// The method of a library type that does what `name` does on another type, or in another language.
pub(crate) fn synonym(of: &str, name: &str) -> Option<&'static str> {
    let ours: &[&str] = match name {
        "insert" | "set" | "put" | "add" | "append" | "push" | "push_back" | "push_str"
        | "enqueue" | "offer" => &["put", "add", "push"],
        "contains" | "has" | "includes" | "has_key" | "hasKey" => &["has", "contains"],
        "delete" | "discard" | "erase" => &["remove"],
        "extend" | "addAll" | "append_all" => &["concat", "union"],
        "intersection" | "intersect" => &["inter"],
        "difference" => &["diff"],
        "entries" | "pairs" | "iter" | "to_list" | "toList" => &["items"],
        "prepend" | "unshift" => &["push_front"],
        "pop" => &["pop_back"],
        "shift" | "popleft" | "dequeue" => &["pop_front"],
        "head" | "front" => &["first"],
        "back" => &["last"],
        "top" => &["peek"],
        "at" | "nth" | "charAt" | "char_at" | "lookup" => &["get"],
        "find" | "position" => &["index_of"],
        "every" => &["all"],
        "some" | "exists" => &["any"],
        "distinct" | "dedup" | "uniq" => &["unique"],
        "sort_by_key" | "sortedBy" => &["sort_by"],
        "parse" | "parseInt" => &["to_int"],
        "to_float" | "toFloat" | "toDouble" => &["to_f64"],
        "toFixed" => &["fmt"],
        "log" => &["ln"],
        "replaceAll" | "replace_all" => &["replace"],
        "rjust" | "padStart" => &["pad_left"],
        "ljust" | "padEnd" => &["pad_right"],
        "flat_map" | "flatMap" => &["and_then"],
        "len" | "length" => &["byte_len"],
        _ => return None,
    };
    let has = |method: &&str| !sspur_library::methods(of, method).is_empty();
    ours.iter().copied().find(has)
}

/// What to write where other languages have a method, and this one has none.
pub(crate) fn other_way(of: &str, name: &str) -> Option<&'static str> {
    let hint = match (of, name) {
        ("List", "insert") => {
            "a list has 'push' and 'push_front'; for another place, write 'xs.take(i).push(x) + xs.drop(i)'"
        }
        ("List", "set" | "put") => "replace an element with 'xs with [i] := x'",
        ("List", "remove" | "delete" | "remove_at") => {
            "leave elements out with 'filter', or one with 'xs.take(i) + xs.drop(i + 1)'"
        }
        ("List", "for_each" | "forEach" | "foreach" | "each") => "write a loop: 'for x in xs'",
        ("Str", "slice" | "substring" | "substr") => "write 's.drop(start).take(count)'",
        ("Int", "pow") => "write 'a ** b'",
        ("F64", "to_int") => "convert with '.round', '.floor', '.ceil' or '.trunc'",
        _ => return None,
    };
    Some(hint)
}

pub(crate) fn type_name(name: &str) -> Option<&'static str> {
    Some(match name {
        "String" | "str" | "string" => "Str",
        "int" | "i64" | "Integer" | "I64" => "Int",
        "float" | "f64" | "Float" | "Double" => "F64",
        "bool" | "Boolean" => "Bool",
        "Option" | "Optional" | "Maybe" => "Opt",
        "Result" => "Res",
        "Vec" | "list" => "List",
        "void" | "Void" => "Unit",
        _ => return None,
    })
}

/// Reports an undefined name if it comes from another language, or names a feature that this
/// compiler does not support. Returns whether it did.
pub(crate) fn refuse_name(name: &str, span: Span, report: &mut Reporter) -> bool {
    if let Some(ours) = value(name) {
        report
            .error_once(
                Cause::Name(name.into()),
                "N_FOREIGN",
                span,
                format!("'{name}' is not a name in SSPUR"),
            )
            .hint(format!("use {ours}"));
    } else if sspur_library::REFUSED_FUNCTIONS.contains(&name)
        || sspur_library::SYSTEMS_FUNCTIONS.contains(&name)
    {
        report.unsupported("function", name, span);
    } else if sspur_library::REFUSED_TYPES.contains(&name) {
        report.unsupported("type", name, span);
    } else {
        return false;
    }
    true
}
