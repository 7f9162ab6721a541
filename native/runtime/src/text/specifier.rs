//! `format` and `fmt`: numbers and text laid out by a specifier such as `>8,.2f`.

use std::iter::repeat_n;

use crate::machine::trap::trap;
use crate::values::{F64, Str, W};

const MAX_WIDTH: usize = 100_000;
const MAX_PRECISION: usize = 1000;
const DEFAULT_PRECISION: usize = 6;

/// `[[fill]align][sign][#][0][width][,][.precision][type]`
struct Specifier {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    radix_prefix: bool,
    zeros: bool,
    width: usize,
    grouped: bool,
    precision: Option<usize>,
    letter: Option<char>,
}

/// Takes the first character of `rest` if it is one of `wanted`.
fn take(rest: &mut &str, wanted: &str) -> Option<char> {
    let first = rest
        .chars()
        .next()
        .filter(|&first| wanted.contains(first))?;
    *rest = &rest[1..];
    Some(first)
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn take_number(rest: &mut &str, most: usize) -> Option<usize> {
    let digits;
    (digits, *rest) = split_digits(rest);
    digits.parse().ok().filter(|&number| number <= most)
}

impl Specifier {
    fn parse(mut text: &str) -> Option<Specifier> {
        const ALIGNS: &str = "<>^=";
        let mut chars = text.chars();
        let fill = chars
            .next()
            .filter(|_| chars.next().is_some_and(|second| ALIGNS.contains(second)));
        let rest = &mut text;
        *rest = &rest[fill.map_or(0, char::len_utf8)..];
        let specifier = Specifier {
            fill,
            align: take(rest, ALIGNS),
            sign: take(rest, "+- "),
            radix_prefix: take(rest, "#").is_some(),
            zeros: take(rest, "0").is_some(),
            width: if split_digits(rest).0.is_empty() {
                0
            } else {
                take_number(rest, MAX_WIDTH)?
            },
            grouped: take(rest, ",").is_some(),
            precision: if take(rest, ".").is_some() {
                Some(take_number(rest, MAX_PRECISION)?)
            } else {
                None
            },
            letter: take(rest, "dxXobfeE%s"),
        };
        rest.is_empty().then_some(specifier)
    }

    fn pad(&self, lead: &str, body: &str, default_align: char) -> String {
        let spare = self.width.saturating_sub(lead.len() + body.chars().count());
        let (before, between) =
            match self
                .align
                .unwrap_or(if self.zeros { '=' } else { default_align })
            {
                '<' => (0, 0),
                '>' => (spare, 0),
                '^' => (spare / 2, 0),
                _ => (0, spare),
            };
        let fill = self.fill.unwrap_or(if self.zeros { '0' } else { ' ' });
        let mut out = String::from_iter(repeat_n(fill, before));
        for (text, padding) in [(lead, between), (body, spare - before - between)] {
            out.push_str(text);
            out.extend(repeat_n(fill, padding));
        }
        out
    }

    fn number(&self, negative: bool, prefix: &str, magnitude: String) -> String {
        let sign = if negative {
            Some('-')
        } else {
            self.sign.filter(|&sign| sign != '-')
        };
        let body = if self.grouped {
            group(&magnitude)
        } else {
            magnitude
        };
        self.pad(&(String::from_iter(sign) + prefix), &body, '>')
    }

    fn int(&self, number: W) -> Option<String> {
        let magnitude = number.unsigned_abs();
        let (prefix, digits) = match self.letter {
            _ if self.precision.is_some() => return None,
            None | Some('d') => ("", magnitude.to_string()),
            _ if self.grouped => return None,
            Some('x') => ("0x", format!("{magnitude:x}")),
            Some('X') => ("0X", format!("{magnitude:X}")),
            Some('o') => ("0o", format!("{magnitude:o}")),
            Some('b') => ("0b", format!("{magnitude:b}")),
            _ => return None,
        };
        Some(self.number(
            number < 0,
            if self.radix_prefix { prefix } else { "" },
            digits,
        ))
    }

    fn float(&self, number: f64) -> Option<String> {
        let scientific = matches!(self.letter, Some('e' | 'E'));
        if self.radix_prefix
            || self.grouped && scientific
            || self.letter.is_some_and(|letter| !"feE%".contains(letter))
        {
            return None;
        }
        let magnitude = if self.letter == Some('%') {
            number.abs() * 100.0
        } else {
            number.abs()
        };
        let precision = self.precision.unwrap_or(DEFAULT_PRECISION);
        let digits = match self.letter {
            _ if !magnitude.is_finite() => magnitude.to_string(),
            None if self.precision.is_none() => format!("{magnitude:?}"),
            None | Some('f') => format!("{magnitude:.precision$}"),
            Some('%') => format!("{magnitude:.precision$}%"),
            Some(letter) => {
                let text = format!("{magnitude:.precision$e}");
                let (mantissa, exponent) = text.split_once('e')?;
                format!("{mantissa}{letter}{:+03}", exponent.parse::<i32>().ok()?)
            }
        };
        Some(self.number(number.is_sign_negative() && !number.is_nan(), "", digits))
    }

    fn text(&self, text: &str) -> Option<String> {
        let numeric = self.sign.is_some()
            || self.radix_prefix
            || self.zeros
            || self.grouped
            || self.align == Some('=');
        let cut = self
            .precision
            .and_then(|most| text.char_indices().nth(most))
            .map_or(text.len(), |(at, _)| at);
        (!numeric && matches!(self.letter, None | Some('s')))
            .then(|| self.pad("", &text[..cut], '<'))
    }
}

/// Puts a comma between each three of the leading digits.
fn group(number: &str) -> String {
    let (whole, rest) = split_digits(number);
    let mut out = String::new();
    for (index, digit) in whole.char_indices() {
        if index > 0 && (whole.len() - index) % 3 == 0 {
            out.push(',');
        }
        out.push(digit);
    }
    out + rest
}

fn format(specifier: Str, lay_out: impl FnOnce(Specifier) -> Option<String>) -> Str {
    let text = Specifier::parse(specifier.as_str()).and_then(lay_out);
    Str::new(
        &text.unwrap_or_else(|| trap(format_args!("bad format spec '{}'", specifier.as_str()))),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_int_format(number: W, specifier: Str) -> Str {
    format(specifier, |specifier| specifier.int(number))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_f64_format(number: F64, specifier: Str) -> Str {
    format(specifier, |specifier| specifier.float(number.get()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_str_format(text: Str, specifier: Str) -> Str {
    format(specifier, |specifier| specifier.text(text.as_str()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_f64_fmt(number: F64, digits: W) -> Str {
    if !(0..=20).contains(&digits) {
        trap("fmt digits must be in 0..=20");
    }
    Str::new(&format!("{:.*}", digits as usize, number.get()))
}
