//! Numbers and text as C literals.

use std::fmt::Write;

pub(super) fn int(n: i64) -> String {
    match n {
        i64::MIN => format!("({}L-1)", n + 1),
        _ if n < 0 => format!("({n}L)"),
        _ => format!("{n}L"),
    }
}

pub(super) fn float(bits: u64) -> String {
    match f64::from_bits(bits) {
        x if x.is_normal() || x == 0.0 => format!("({x:e})"),
        _ => format!("FLOAT({})", int(bits as i64)),
    }
}

/// Whatever the bytes are, they stay text: `?` is escaped for the sake of trigraphs, and an octal
/// escape of three digits cannot run on.
pub(super) fn string(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() + 2);
    text.push('"');
    for byte in bytes {
        match byte {
            b' '..=b'~' if !b"\"\\?".contains(byte) => text.push(char::from(*byte)),
            _ => drop(write!(text, "\\{byte:03o}")),
        }
    }
    text + "\""
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_stays_text() {
        assert_eq!(
            super::string(b"a\"\\??/\x001\n"),
            r#""a\042\134\077\077/\0001\012""#
        );
    }

    #[test]
    fn the_least_integer_is_not_a_negated_literal() {
        assert_eq!(super::int(i64::MIN), "(-9223372036854775807L-1)");
    }
}
