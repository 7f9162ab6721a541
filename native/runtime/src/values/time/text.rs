//! Times and durations as text, and times from text.

use super::calendar::{self, Date, HOUR, MINUTE, SECOND};
use super::{ss_time_hour, ss_time_milli, ss_time_minute, ss_time_second, ss_time_weekday};
use crate::values::W;

const DAYS: [&str; 7] = [
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
    "Sunday",
];
#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];

pub fn directive(time: W, letter: char) -> Option<String> {
    let date = Date::of(time);
    let (day_name, month_name) = (
        DAYS[ss_time_weekday(time) as usize - 1],
        MONTHS[date.month as usize - 1],
    );
    Some(match letter {
        'Y' if (0..=9999).contains(&date.year) => format!("{:04}", date.year),
        'Y' => format!("{:+05}", date.year),
        'm' => format!("{:02}", date.month),
        'd' => format!("{:02}", date.day),
        'H' => format!("{:02}", ss_time_hour(time)),
        'M' => format!("{:02}", ss_time_minute(time)),
        'S' => format!("{:02}", ss_time_second(time)),
        'L' => format!("{:03}", ss_time_milli(time)),
        'j' => format!("{:03}", date.day_of_year()),
        'u' => ss_time_weekday(time).to_string(),
        'a' => day_name[..3].into(),
        'A' => day_name.into(),
        'b' => month_name[..3].into(),
        'B' => month_name.into(),
        'F' => format(time, "%Y-%m-%d")?,
        'T' => format(time, "%H:%M:%S")?,
        '%' => "%".into(),
        _ => return None,
    })
}

/// `None` if the pattern has an unknown directive.
pub fn format(time: W, pattern: &str) -> Option<String> {
    expand(pattern, &|letter| directive(time, letter))
}

/// The pattern, with what `directive` gives for each letter after a `%`.
pub fn expand(pattern: &str, directive: &dyn Fn(char) -> Option<String>) -> Option<String> {
    let (mut out, mut rest) = (String::new(), pattern.chars());
    while let Some(next) = rest.next() {
        match next {
            '%' => out.push_str(&directive(rest.next()?)?),
            _ => out.push(next),
        }
    }
    Some(out)
}

pub fn iso_with_millis(time: W) -> String {
    format(time, "%FT%T.%LZ").expect("these directives exist")
}

pub fn iso(time: W) -> String {
    iso_with_millis(time).replace(".000Z", "Z")
}

pub fn duration_text(duration: W) -> String {
    let (sign, length) = (if duration < 0 { "-" } else { "" }, duration.unsigned_abs());
    let [hours, minutes, seconds] = [HOUR, MINUTE, SECOND].map(|unit| length / unit as u64);
    let fraction = format!(".{:03}", length % 1000);
    let last = format!(
        "{}{}s",
        seconds % 60,
        fraction.trim_end_matches('0').trim_end_matches('.')
    );
    match () {
        _ if hours > 0 => format!("{sign}{hours}h{}m{last}", minutes % 60),
        _ if minutes > 0 => format!("{sign}{minutes}m{last}"),
        _ if seconds > 0 || length == 0 => format!("{sign}{last}"),
        _ => format!("{sign}{length}ms"),
    }
}

struct Scanner<'a>(&'a str);

impl<'a> Scanner<'a> {
    fn eat(&mut self, any_of: &str) -> Option<char> {
        let first = self
            .0
            .chars()
            .next()
            .filter(|&first| any_of.contains(first))?;
        self.0 = &self.0[1..];
        Some(first)
    }

    fn sign(&mut self) -> Option<W> {
        self.eat("+-").map(|sign| if sign == '-' { -1 } else { 1 })
    }

    /// At least `least` digits, and at most `most`.
    fn digits(&mut self, least: usize, most: usize) -> Option<&'a str> {
        let digits;
        (digits, self.0) = self.0.split_at(
            self.0
                .bytes()
                .take(most)
                .take_while(u8::is_ascii_digit)
                .count(),
        );
        (digits.len() >= least).then_some(digits)
    }

    fn number(&mut self, digits: usize) -> Option<W> {
        self.digits(digits, digits)?.parse().ok()
    }

    fn pair_after(&mut self, separator: &str) -> Option<W> {
        self.eat(separator)?;
        self.number(2)
    }

    /// `HH:MM[:SS[.fraction]]`
    fn clock(&mut self) -> Option<W> {
        let (hour, minute) = (self.number(2)?, self.pair_after(":")?);
        if !self.0.starts_with(':') {
            return calendar::clock(hour, minute, 0);
        }
        let whole = calendar::clock(hour, minute, self.pair_after(":")?)?;
        let fraction = if self.eat(".").is_some() {
            self.digits(1, usize::MAX)?
        } else {
            ""
        };
        Some(whole + format!("{fraction:0<3.3}").parse::<W>().ok()?)
    }

    fn offset(&mut self) -> Option<W> {
        if self.0.is_empty() || self.eat("Z").is_some() {
            return Some(0);
        }
        let (sign, hours) = (self.sign()?, self.number(2)?);
        let minutes = if self.eat(":").is_some() || !self.0.is_empty() {
            self.number(2)?
        } else {
            0
        };
        Some(sign * calendar::clock(hours, minutes, 0)?)
    }

    fn after_year(&mut self, year: W) -> Option<W> {
        let date = Date::valid(year, self.pair_after("-")?, self.pair_after("-")?)?;
        let clock = if self.eat("T ").is_some() {
            self.clock()? - self.offset()?
        } else {
            0
        };
        date.at(clock).filter(|_| self.0.is_empty())
    }
}

pub fn parse(text: &str) -> Option<W> {
    let mut scanner = Scanner(text);
    let year = scanner.number(4)?;
    scanner.after_year(year)
}

/// As `parse`, but also reads the signed years that a time may be displayed with.
pub fn parse_displayed(text: &str) -> Option<W> {
    let mut scanner = Scanner(text);
    let Some(sign) = scanner.sign() else {
        return parse(text);
    };
    let year: W = scanner.digits(4, usize::MAX)?.parse().ok()?;
    scanner.after_year(sign * year)
}
