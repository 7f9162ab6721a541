//! Turns a symbol into a name and a pattern that outlive the build that it came from.

use crate::Function;
use crate::list::fits_pattern;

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
                let sspur = symbol
                    .strip_prefix("S_")
                    .and_then(|rest| rest.split_once("__"));
                (
                    sspur.map_or(symbol.into(), |(package, name)| format!("{package}.{name}")),
                    symbol.into(),
                )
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

/// Drops what compilers add to the copies that they make: `.12`, `.llvm.83`, `.part.0`, `.cold`.
fn without_suffixes(symbol: &str) -> &str {
    symbol
        .split('.')
        .next()
        .filter(|stem| !stem.is_empty())
        .unwrap_or(symbol)
}

/// Rust's v0 mangling has each crate's hash after `Cs`, and after `B` an offset that moves when a hash gets shorter.
///
/// Part of a name may look the same. It then becomes a wildcard too, which still matches it.
fn v0_pattern(symbol: &str) -> String {
    let mut pattern = String::new();
    let mut rest = symbol;
    while let Some(next) = rest.chars().next() {
        let varying = [("Cs", 8..=12), ("B", 0..=2)]
            .into_iter()
            .find_map(|(tag, lengths)| {
                let (digits, after) = rest.strip_prefix(tag)?.split_once('_')?;
                (lengths.contains(&digits.len())
                    && digits.bytes().all(|byte| byte.is_ascii_alphanumeric()))
                .then_some((tag, after))
            });
        if let Some((tag, after)) = varying {
            pattern += &format!("{tag}*_");
            rest = after;
        } else {
            pattern.push(next);
            rest = &rest[next.len_utf8()..];
        }
    }
    pattern + "*"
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
