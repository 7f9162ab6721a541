//! Turns a symbol into a name and a pattern that outlive the build that it came from.

use crate::Function;
use crate::list::fits_pattern;
use std::ops::RangeInclusive;

impl Function {
    pub fn of_symbol(symbol: &str) -> Function {
        let (name, pattern) = match rustc_demangle::try_demangle(symbol) {
            Ok(_) => {
                let (whole, pattern) = match symbol.rfind("17h") {
                    Some(hash) if symbol.starts_with("_ZN") => (
                        symbol
                            .get(..hash + "17h0123456789abcdefE".len())
                            .unwrap_or(symbol),
                        format!("{}17h*", &symbol[..hash]),
                    ),
                    _ => (
                        without_suffixes(symbol),
                        v0_pattern(without_suffixes(symbol)),
                    ),
                };
                (format!("{:#}", rustc_demangle::demangle(whole)), pattern)
            }
            Err(_) => {
                let symbol = without_suffixes(symbol);
                let name = sspur_name(symbol).or_else(|| cpp_name(symbol));
                (name.unwrap_or_else(|| symbol.into()), symbol.into())
            }
        };
        let pattern = pattern.chars().map(|character| {
            if fits_pattern(character) {
                character
            } else {
                '?'
            }
        });
        Function {
            name: name.replace(char::is_control, "?"),
            pattern: pattern.collect(),
        }
    }
}

fn sspur_name(symbol: &str) -> Option<String> {
    let (package, name) = symbol.strip_prefix("S_")?.split_once("__")?;
    Some(format!("{package}.{name}"))
}

fn cpp_name(symbol: &str) -> Option<String> {
    // Without the prefix, a C function `f` would be read as the type `float`.
    let mangled = Some(symbol).filter(|symbol| symbol.starts_with("_Z"))?;
    let parsed = cpp_demangle::Symbol::new(mangled).ok()?;
    parsed.demangle(&Default::default()).ok()
}

/// Drops what compilers add to the copies that they make: `.12`, `.llvm.83`, `.part.0`, `.cold`.
fn without_suffixes(symbol: &str) -> &str {
    symbol
        .split('.')
        .next()
        .filter(|stem| !stem.is_empty())
        .unwrap_or(symbol)
}

/// Replaces the numbers in Rust's v0 mangling that change while the function does not.
///
/// Part of a name may look like one. It then becomes a wildcard too, which still matches it.
fn v0_pattern(symbol: &str) -> String {
    let mut pattern = String::new();
    let mut rest = symbol;
    while let Some(next) = rest.chars().next() {
        let (piece, after) = varying(rest).unwrap_or_else(|| rest.split_at(next.len_utf8()));
        pattern += piece;
        rest = after;
    }
    pattern + "*"
}

/// The pattern for such a number at the start of `text`, and what follows it.
fn varying(text: &str) -> Option<(&'static str, &str)> {
    let crate_hash = || Some(("Cs*_", after_number(text.strip_prefix("Cs")?, 8..=12)?));
    // It moves when a hash before it gets shorter.
    let back_reference = || Some(("B*_", after_number(text.strip_prefix('B')?, 0..=2)?));
    // An impl's place among those of its module comes before the module's path. The first has none.
    let place = |tag: char, pattern: &'static str| {
        let rest = text.strip_prefix(tag)?;
        let numbered = rest
            .strip_prefix('s')
            .and_then(|rest| after_number(rest, 0..=2));
        let path = numbered.unwrap_or(rest);
        let is_path = ["Nt", "Nv", "Cs", "B"]
            .iter()
            .any(|tag| path.starts_with(tag));
        is_path.then_some((pattern, path))
    };
    crate_hash()
        .or_else(back_reference)
        .or_else(|| place('M', "M*"))
        .or_else(|| place('X', "X*"))
}

/// What follows a base-62 number with that many digits, which ends in `_`.
fn after_number(text: &str, lengths: RangeInclusive<usize>) -> Option<&str> {
    let length = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    text[length..]
        .strip_prefix('_')
        .filter(|_| lengths.contains(&length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_and_numbered_suffixes_are_dropped() {
        for (symbols, name, pattern) in [
            (
                [
                    "_ZN4core3fmt5write17h0123456789abcdefE",
                    "_ZN4core3fmt5write17hfedcba9876543210E.llvm.77",
                ],
                "core::fmt::write",
                "_ZN4core3fmt5write17h*",
            ),
            (
                [
                    "_RNvNtCsgEmfK2I1SDS_4core3fmt5write",
                    "_RNvNtCs1234567890_4core3fmt5write.3",
                ],
                "core::fmt::write",
                "_RNvNtCs*_4core3fmt5write*",
            ),
            (
                [
                    "_RNvMNtCsgEmfK2I1SDS_3std4pathNtB2_4Path9file_name",
                    "_RNvMs16_NtCsgEmfK2I1SDS_3std4pathNtB6_4Path9file_name",
                ],
                "<std::path::Path>::file_name",
                "_RNvM*NtCs*_3std4pathNtB*_4Path9file_name*",
            ),
            (
                ["_ZN4shop5totalEi", "_ZN4shop5totalEi.isra.0"],
                "shop::total(int)",
                "_ZN4shop5totalEi",
            ),
            (["f", "f.cold"], "f", "f"),
            (["parse", "parse.part.0"], "parse", "parse"),
            (
                ["S_shop__total", "S_shop__total.1"],
                "shop.total",
                "S_shop__total",
            ),
        ] {
            let expected = Function {
                name: name.into(),
                pattern: pattern.into(),
            };
            assert_eq!(
                symbols.map(Function::of_symbol),
                [expected.clone(), expected]
            );
        }
    }
}
