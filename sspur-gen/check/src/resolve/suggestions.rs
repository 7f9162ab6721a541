//! Names that other languages use, and what SSPUR calls the same things.

use crate::reporter::Reporter;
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
            .error(
                "N_FOREIGN",
                span,
                format!("'{name}' is not a name in SSPUR"),
            )
            .hint(format!("use {ours}"));
    } else if sspur_library::REFUSED_FUNCTIONS.contains(&name) {
        report.unsupported("function", name, span);
    } else if sspur_library::REFUSED_TYPES.contains(&name) {
        report.unsupported("type", name, span);
    } else {
        return false;
    }
    true
}
