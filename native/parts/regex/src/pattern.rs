//! Checks a pattern against the language's small dialect, and rewrites it in that of `regex_syntax`,
//! which accepts more and words its errors differently.

use std::iter::Peekable;
use std::str::Chars;

const MAX_GROUPS: usize = 100;
const MAX_REPEATS: u32 = 1000;
const MAX_NESTING: usize = 1000;
/// The most pieces that a pattern may have once its repeats are written out.
const MAX_SIZE: usize = 330_000;

pub const TOO_LARGE: &str = "regex too large";

/// An alternative that matches no text. `regex_syntax` takes a start that all alternatives share out
/// of them, which changes the match that wins if that start can match in two ways. This one shares none.
const NEVER: &str = r"|(?-u:\xff)";

type Checked<T = ()> = Result<T, &'static str>;

/// What an escape or a member of a class stands for, as it is written inside a class.
enum Member {
    One(char),
    Ranges(&'static str),
}

/// A group, or the whole pattern, as far as it has been read.
#[derive(Default)]
struct Group {
    /// How many pieces it has once its repeats are written out, and how many of them its last has.
    size: usize,
    last: usize,
    has_alternatives: bool,
    /// Whether it has a repeat or alternatives at any depth, and whether its first alternative has.
    has_choice: bool,
    first_has_choice: bool,
}

impl Group {
    fn add(&mut self, size: usize) {
        self.size = self.size.saturating_add(size);
        self.last = size;
    }
}

struct Translator<'a> {
    rest: Peekable<Chars<'a>>,
    out: String,
    group: Group,
    /// The groups around `group`.
    outer: Vec<Group>,
    deepest: usize,
    captures: usize,
}

/// The rewritten pattern, and how many groups capture.
pub fn translate(pattern: &str) -> Checked<(String, usize)> {
    let mut translator = Translator {
        rest: pattern.chars().peekable(),
        out: String::new(),
        group: Group::default(),
        outer: Vec::new(),
        deepest: 0,
        captures: 0,
    };
    let mut repeatable = false;
    while let Some(next) = translator.rest.next() {
        let repeat = translator.repeat(next)?;
        let is_repeat = repeat.is_some();
        match repeat {
            Some((repeat, copies)) if repeatable => {
                translator.out.push_str(&repeat);
                let group = &mut translator.group;
                group.add(group.last.saturating_mul(copies.max(1) as usize - 1));
                group.has_choice = true;
            }
            Some(_) => return Err("nothing to repeat"),
            None => translator.piece(next)?,
        }
        repeatable = !is_repeat && !matches!(next, '(' | '|');
    }
    translator.end_alternatives();
    if !translator.outer.is_empty() {
        Err("unclosed group")
    } else if translator.group.size > MAX_SIZE || translator.deepest > MAX_NESTING {
        Err(TOO_LARGE)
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
            '(' => return self.open_group(),
            ')' => return self.close_group(),
            '|' => {
                let group = &mut self.group;
                group.first_has_choice |= group.has_choice && !group.has_alternatives;
                (group.has_alternatives, group.has_choice) = (true, true);
                self.out.push('|');
            }
            '[' => self.class()?,
            '.' | '^' | '$' => self.out.push(first),
            '\\' if self.eat('b') => self.out.push_str(r"(?-u:\b)"),
            '\\' if self.eat('B') => self.out.push_str(r"(?-u:\B)"),
            _ => match self.member(first)? {
                Member::One(character) => self.literal(character),
                Member::Ranges(ranges) => self.out.extend(["[", ranges, "]"]),
            },
        }
        self.group.add(1);
        Ok(())
    }

    fn end_alternatives(&mut self) {
        if self.group.first_has_choice {
            self.out.push_str(NEVER);
        }
    }

    fn close_group(&mut self) -> Checked {
        self.end_alternatives();
        self.out.push(')');
        let outer = self.outer.pop().ok_or("unmatched ')'")?;
        let inner = std::mem::replace(&mut self.group, outer);
        self.group.add(inner.size.max(1));
        self.group.has_choice |= inner.has_choice;
        Ok(())
    }

    fn open_group(&mut self) -> Checked {
        self.outer.push(std::mem::take(&mut self.group));
        self.deepest = self.deepest.max(self.outer.len());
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
        self.group.add(2);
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

    /// The repeat that starts with `first`, if one does, and how many copies it writes out.
    /// A `{` that starts no count is a character.
    fn repeat(&mut self, first: char) -> Checked<Option<(String, u32)>> {
        let after_first = self.rest.clone();
        let (mut repeat, copies) = match first {
            '*' | '+' | '?' => (first.to_string(), 1),
            '{' if let Some((least, most)) = self.bounds() => {
                let copies = most.unwrap_or(least);
                if !(least..=MAX_REPEATS).contains(&copies) {
                    return Err("bad repetition");
                }
                let most = most.map_or(String::new(), |most| most.to_string());
                (format!("{{{least},{most}}}"), copies)
            }
            _ => {
                self.rest = after_first;
                return Ok(None);
            }
        };
        if self.eat('?') {
            repeat.push('?');
        }
        Ok(Some((repeat, copies)))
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
