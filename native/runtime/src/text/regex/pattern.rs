//! Checks a pattern against the language's small dialect, and rewrites it in that of `regex_lite`,
//! which accepts more and words its errors differently.

use std::iter::Peekable;
use std::str::Chars;

const MAX_GROUPS: usize = 100;
const MAX_REPEATS: u32 = 1000;

type Checked<T = ()> = Result<T, &'static str>;

/// What an escape or a member of a class stands for, as it is written inside a class.
enum Member {
    One(char),
    Ranges(&'static str),
}

struct Translator<'a> {
    rest: Peekable<Chars<'a>>,
    out: String,
    open_groups: usize,
    captures: usize,
}

/// The rewritten pattern, and how many groups capture.
pub fn translate(pattern: &str) -> Checked<(String, usize)> {
    let mut translator = Translator {
        rest: pattern.chars().peekable(),
        out: String::new(),
        open_groups: 0,
        captures: 0,
    };
    let mut repeatable = false;
    while let Some(next) = translator.rest.next() {
        let repeat = translator.repeat(next)?;
        let is_repeat = repeat.is_some();
        match repeat {
            Some(repeat) if repeatable => translator.out.push_str(&repeat),
            Some(_) => return Err("nothing to repeat"),
            None => translator.piece(next)?,
        }
        repeatable = !is_repeat && !matches!(next, '(' | '|');
    }
    if translator.open_groups > 0 {
        Err("unclosed group")
    } else {
        Ok((translator.out, translator.captures))
    }
}

impl Translator<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        self.rest.next_if_eq(&wanted).is_some()
    }

    fn literal(&mut self, character: char) {
        self.out
            .push_str(&format!("\\x{{{:x}}}", u32::from(character)));
    }

    fn piece(&mut self, first: char) -> Checked {
        match first {
            '(' => self.group()?,
            ')' => {
                self.open_groups = self.open_groups.checked_sub(1).ok_or("unmatched ')'")?;
                self.out.push(')');
            }
            '[' => self.class()?,
            '.' | '^' | '$' | '|' => self.out.push(first),
            '\\' if self.eat('b') => self.out.push_str(r"(?:\b)"),
            '\\' if self.eat('B') => self.out.push_str(r"(?:\B)"),
            _ => match self.member(first)? {
                Member::One(character) => self.literal(character),
                Member::Ranges(ranges) => self.out.extend(["[", ranges, "]"]),
            },
        }
        Ok(())
    }

    fn group(&mut self) -> Checked {
        self.open_groups += 1;
        if self.eat('?') {
            self.out.push_str("(?:");
            return if self.eat(':') {
                Ok(())
            } else {
                Err("bad group")
            };
        }
        self.out.push('(');
        self.captures += 1;
        if self.captures > MAX_GROUPS {
            Err("too many groups")
        } else {
            Ok(())
        }
    }

    fn count(&mut self) -> Option<u32> {
        let digits = std::iter::from_fn(|| self.rest.next_if(char::is_ascii_digit)?.to_digit(10));
        digits.reduce(|count, digit| count.saturating_mul(10).saturating_add(digit))
    }

    /// The least and the most of `n}`, `n,}` or `n,m}`.
    fn bounds(&mut self) -> Option<(u32, Option<u32>)> {
        let least = self.count()?;
        let most = if self.eat(',') {
            self.count()
        } else {
            Some(least)
        };
        self.eat('}').then_some((least, most))
    }

    /// The repeat that starts with `first`, if one does. A `{` that starts no count is a character.
    fn repeat(&mut self, first: char) -> Checked<Option<String>> {
        let after_first = self.rest.clone();
        let mut repeat = match first {
            '*' | '+' | '?' => first.to_string(),
            '{' if let Some((least, most)) = self.bounds() => {
                if !(least..=MAX_REPEATS).contains(&most.unwrap_or(least)) {
                    return Err("bad repetition");
                }
                let most = most.map_or(String::new(), |most| most.to_string());
                format!("{{{least},{most}}}")
            }
            _ => {
                self.rest = after_first;
                return Ok(None);
            }
        };
        if self.eat('?') {
            repeat.push('?');
        }
        Ok(Some(repeat))
    }

    fn member(&mut self, first: char) -> Checked<Member> {
        if first != '\\' {
            return Ok(Member::One(first));
        }
        Ok(match self.rest.next().ok_or("bad escape")? {
            't' => Member::One('\t'),
            'n' => Member::One('\n'),
            'r' => Member::One('\r'),
            'd' => Member::Ranges("0-9"),
            'D' => Member::Ranges(r"\x00-\x2f\x3a-\x{10ffff}"),
            'w' => Member::Ranges("0-9A-Z_a-z"),
            'W' => Member::Ranges(r"\x00-\x2f\x3a-\x40\x5b-\x5e\x60\x7b-\x{10ffff}"),
            's' => Member::Ranges(r"\x09-\x0d\x20"),
            'S' => Member::Ranges(r"\x00-\x08\x0e-\x1f\x21-\x{10ffff}"),
            other if other.is_ascii_punctuation() || other == ' ' => Member::One(other),
            _ => return Err("bad escape"),
        })
    }

    fn class_member(&mut self) -> Checked<Member> {
        let first = self.rest.next().ok_or("unclosed class")?;
        self.member(first)
    }

    /// A `]` that comes first, and a `-` that comes first or last, stand for themselves.
    fn class(&mut self) -> Checked {
        let open = if self.eat('^') { "[^" } else { "[" };
        self.out.push_str(open);
        loop {
            match self.class_member()? {
                Member::Ranges(ranges) => self.out.push_str(ranges),
                Member::One(low) => self.range_from(low)?,
            }
            if self.eat(']') {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    fn range_from(&mut self, low: char) -> Checked {
        self.literal(low);
        if self.rest.clone().nth(1) == Some(']') || !self.eat('-') {
            return Ok(());
        }
        match self.class_member()? {
            Member::One(high) if high >= low => {
                self.out.push('-');
                self.literal(high);
                Ok(())
            }
            _ => Err("bad class range"),
        }
    }
}
