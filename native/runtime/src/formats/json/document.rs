//! JSON text, checked and laid out flat. Numbers stay text and keys keep their order and their
//! repeats, because what each means depends on the type that is asked for.

use std::borrow::Cow;

const MAX_DEPTH: usize = 256;

/// An array or object is followed by what it holds, keys and values alternating, in `size` entries.
#[derive(Debug, PartialEq)]
pub enum Entry<'a> {
    /// A field that the text does not have.
    Missing,
    Null,
    Bool(bool),
    Number(&'a str),
    String(Cow<'a, str>),
    Array {
        size: usize,
    },
    Object {
        size: usize,
    },
}

pub struct Document<'a>(Vec<Entry<'a>>);

/// One value: its entry, and those inside it.
#[derive(Clone, Copy)]
pub struct Node<'a>(&'a [Entry<'a>]);

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut reader = Reader {
            rest: text,
            entries: Vec::new(),
        };
        reader.value(1)?;
        reader.skip_blanks();
        reader.rest.is_empty().then_some(Document(reader.entries))
    }

    pub fn root(&self) -> Node<'_> {
        Node(&self.0)
    }
}

impl<'a> Node<'a> {
    pub const MISSING: Node<'static> = Node(&[Entry::Missing]);

    pub fn entry(self) -> &'a Entry<'a> {
        &self.0[0]
    }

    pub fn string(self) -> Option<&'a str> {
        match self.entry() {
            Entry::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn number(self) -> Option<&'a str> {
        match self.entry() {
            Entry::Number(text) => Some(text),
            _ => None,
        }
    }

    fn children(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || {
            let size = match rest.first()? {
                Entry::Array { size } | Entry::Object { size } => *size,
                _ => 0,
            };
            rest.split_off(..=size).map(Node)
        })
    }

    pub fn elements(self) -> Option<impl Iterator<Item = Node<'a>> + Clone> {
        matches!(self.entry(), Entry::Array { .. }).then(|| self.children())
    }

    pub fn members(self) -> Option<impl Iterator<Item = (&'a str, Node<'a>)>> {
        let mut children = self.children();
        let members =
            std::iter::from_fn(move || Some((children.next()?.string()?, children.next()?)));
        matches!(self.entry(), Entry::Object { .. }).then_some(members)
    }

    /// The first value under `key`.
    pub fn member(self, key: &str) -> Node<'a> {
        let found = self
            .members()
            .and_then(|mut members| members.find(|member| member.0 == key));
        found.map_or(Node::MISSING, |member| member.1)
    }

    /// What an error message calls it.
    pub fn description(self) -> &'static str {
        match self.entry() {
            Entry::Missing => "nothing",
            Entry::Null => "null",
            Entry::Bool(_) => "a boolean",
            Entry::Number(_) => "a number",
            Entry::String(_) => "a string",
            Entry::Array { .. } => "an array",
            Entry::Object { .. } => "an object",
        }
    }
}

struct Reader<'a> {
    rest: &'a str,
    entries: Vec<Entry<'a>>,
}

impl<'a> Reader<'a> {
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self
            .rest
            .split_at(self.rest.bytes().take_while(|&byte| wanted(byte)).count());
        taken
    }

    fn skip_blanks(&mut self) {
        self.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    #[inline]
    fn eat(&mut self, text: &str) -> bool {
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    #[inline]
    fn token(&mut self, text: &str) -> Option<()> {
        self.skip_blanks();
        self.eat(text).then_some(())
    }

    fn value(&mut self, depth: usize) -> Option<()> {
        self.skip_blanks();
        let entry = match self
            .rest
            .as_bytes()
            .first()
            .filter(|_| depth <= MAX_DEPTH)?
        {
            b'[' => {
                return self.container(
                    "]",
                    |size| Entry::Array { size },
                    |reader| reader.value(depth + 1),
                );
            }
            b'{' => {
                return self.container(
                    "}",
                    |size| Entry::Object { size },
                    |reader| reader.member(depth + 1),
                );
            }
            b'"' => Entry::String(self.string()?),
            b'-' | b'0'..=b'9' => Entry::Number(self.number()?),
            _ if self.eat("true") => Entry::Bool(true),
            _ if self.eat("false") => Entry::Bool(false),
            _ => self.eat("null").then_some(Entry::Null)?,
        };
        self.entries.push(entry);
        Some(())
    }

    fn container(
        &mut self,
        close: &str,
        entry: fn(usize) -> Entry<'a>,
        item: impl Fn(&mut Self) -> Option<()>,
    ) -> Option<()> {
        let at = self.entries.len();
        self.entries.push(Entry::Missing);
        self.rest = &self.rest[1..];
        while self.token(close).is_none() {
            if self.entries.len() > at + 1 {
                self.token(",")?;
            }
            item(self)?;
        }
        self.entries[at] = entry(self.entries.len() - at - 1);
        Some(())
    }

    fn member(&mut self, depth: usize) -> Option<()> {
        let key = self.string()?;
        self.entries.push(Entry::String(key));
        self.token(":")?;
        self.value(depth)
    }

    fn digits(&mut self) -> Option<&'a str> {
        Some(self.take_while(|byte| byte.is_ascii_digit())).filter(|digits| !digits.is_empty())
    }

    fn number(&mut self) -> Option<&'a str> {
        let start = self.rest;
        self.eat("-");
        self.digits()
            .filter(|whole| whole.len() == 1 || !whole.starts_with('0'))?;
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            self.rest = self.rest.strip_prefix(['+', '-']).unwrap_or(self.rest);
            self.digits()?;
        }
        Some(&start[..start.len() - self.rest.len()])
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        let is_plain = |byte| !matches!(byte, b'"' | b'\\' | ..b' ');
        self.token("\"")?;
        let mut text = Cow::Borrowed(self.take_while(is_plain));
        while self.eat("\\") {
            text.to_mut().push(self.escape()?);
            text.to_mut().push_str(self.take_while(is_plain));
        }
        self.eat("\"").then_some(text)
    }

    fn escape(&mut self) -> Option<char> {
        let letter;
        (letter, self.rest) = self.rest.split_at_checked(1)?;
        Some(match letter {
            "\"" => '"',
            "\\" => '\\',
            "/" => '/',
            "b" => '\u{8}',
            "f" => '\u{c}',
            "n" => '\n',
            "r" => '\r',
            "t" => '\t',
            "u" => {
                let first = self.code_unit()?;
                let second = if (0xd800..0xdc00).contains(&first) && self.eat("\\u") {
                    self.code_unit()?
                } else {
                    0
                };
                char::decode_utf16([first, second]).next()?.ok()?
            }
            _ => return None,
        })
    }

    fn code_unit(&mut self) -> Option<u16> {
        let digits;
        (digits, self.rest) = self.rest.split_at_checked(4)?;
        u16::from_str_radix(digits, 16)
            .ok()
            .filter(|_| !digits.starts_with('+'))
    }
}
