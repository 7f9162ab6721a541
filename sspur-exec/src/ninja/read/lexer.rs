//! The lexical syntax that build files and dyndep files share.

use std::path::Path;

use crate::ninja::error::Error;

/// A stretch of a path or value.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Text(&'a [u8]),
    Variable(&'a [u8]),
}

const ENDS_VALUE: u8 = 1;
const ENDS_PATH: u8 = 2;
const IN_SHORT_NAME: u8 = 4;
const IN_NAME: u8 = 8;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'$' | b'\r' | b'\n' | 0 => ENDS_VALUE | ENDS_PATH,
            b' ' | b':' | b'|' => ENDS_PATH,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' => IN_SHORT_NAME | IN_NAME,
            b'.' => IN_NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

pub struct Lexer<'a> {
    file: &'a Path,
    text: &'a [u8],
    pub at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(file: &'a Path, text: &'a [u8]) -> Self {
        let text = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text);
        Self { file, text, at: 0 }
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.at, message)
    }

    pub fn error_at(&self, at: usize, message: impl Into<String>) -> Error {
        let before = &self.text[..at];
        let line_start = before
            .iter()
            .rposition(|&b| b == b'\n')
            .map_or(0, |i| i + 1);
        let in_line = String::from_utf8_lossy(&before[line_start..]);
        Error::Syntax {
            file: self.file.to_owned(),
            line: 1 + before.iter().filter(|&&b| b == b'\n').count(),
            column: 1 + in_line.chars().count(),
            message: message.into(),
        }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&b| !wanted(b)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    fn take_class(&mut self, class: u8) -> &'a [u8] {
        self.take_while(|byte| CLASSES[byte as usize] & class != 0)
    }

    fn skip_spaces(&mut self) {
        loop {
            self.at += match self.rest() {
                [b' ', ..] => 1,
                [b'$', b'\n', ..] => 2,
                [b'$', b'\r', b'\n', ..] => 3,
                _ => return,
            };
        }
    }

    /// From the start of a line, passes any comment lines and returns the next line's indentation.
    fn indentation(&mut self) -> usize {
        loop {
            let width = self.take_while(|byte| byte == b' ').len();
            if !self.rest().starts_with(b"#") {
                return width;
            }
            self.take_while(|byte| byte != b'\n');
            self.take_newline();
        }
    }

    fn take_newline(&mut self) -> bool {
        self.at += match self.rest() {
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            _ => return false,
        };
        true
    }

    /// The word that opens the next statement, or nothing at the end of the file.
    pub fn statement(&mut self) -> Result<Option<(usize, &'a [u8])>, Error> {
        loop {
            let indented = self.indentation() > 0;
            match self.rest() {
                [] => return Ok(None),
                [b'\t', ..] => return Err(self.error("tabs are not allowed, use spaces")),
                _ if self.take_newline() => {}
                _ if indented => return Err(self.error("unexpected indent")),
                _ => return Ok(Some((self.at, self.name("a statement")?))),
            }
        }
    }

    /// The name of the block's next binding, with its `=` taken, or nothing at the block's end.
    pub fn binding(&mut self) -> Result<Option<(usize, &'a [u8])>, Error> {
        if self.indentation() == 0 || self.rest().is_empty() || self.take_newline() {
            return Ok(None);
        }
        self.skip_spaces();
        let start = self.at;
        let name = self.name("a variable name")?;
        self.expect("=")?;
        Ok(Some((start, name)))
    }

    pub fn name(&mut self, expected: &str) -> Result<&'a [u8], Error> {
        let name = self.take_class(IN_NAME);
        if name.is_empty() {
            return Err(self.error(format!("expected {expected}")));
        }
        self.skip_spaces();
        Ok(name)
    }

    /// Takes one of `=`, `:`, `|`, `||` and `|@` if it comes next.
    pub fn take(&mut self, sign: &str) -> bool {
        let length = match self.rest() {
            [b'|', b'|' | b'@', ..] => 2,
            _ => 1,
        };
        let found = self.rest().get(..length) == Some(sign.as_bytes());
        if found {
            self.at += length;
            self.skip_spaces();
        }
        found
    }

    pub fn expect(&mut self, sign: &str) -> Result<(), Error> {
        if self.take(sign) {
            return Ok(());
        }
        Err(self.error(format!("expected '{sign}'")))
    }

    pub fn end_of_line(&mut self) -> Result<(), Error> {
        if self.take_newline() || self.rest().is_empty() {
            return Ok(());
        }
        Err(self.error("expected the end of the line"))
    }

    /// Appends the pieces of the rest of the line.
    pub fn value(&mut self, pieces: &mut Vec<Piece<'a>>) -> Result<(), Error> {
        self.pieces(ENDS_VALUE, pieces)?;
        self.end_of_line()
    }

    /// Appends the pieces of the next path, and says whether there was one.
    pub fn path(&mut self, pieces: &mut Vec<Piece<'a>>) -> Result<bool, Error> {
        let before = pieces.len();
        self.pieces(ENDS_PATH, pieces)?;
        self.skip_spaces();
        Ok(pieces.len() > before)
    }

    fn pieces(&mut self, end: u8, pieces: &mut Vec<Piece<'a>>) -> Result<(), Error> {
        loop {
            let text = self.take_while(|byte| CLASSES[byte as usize] & end == 0);
            if !text.is_empty() {
                pieces.push(Piece::Text(text));
            }
            match self.rest() {
                [b'$', ..] => pieces.extend(self.escape()?),
                [0, ..] => return Err(self.error("unexpected NUL byte")),
                _ => return Ok(()),
            }
        }
    }

    fn escape(&mut self) -> Result<Option<Piece<'a>>, Error> {
        let dollar = self.at;
        self.at += 1;
        if self.take_newline() {
            self.take_while(|byte| byte == b' ');
            return Ok(None);
        }
        let rest = self.rest();
        let name = match rest {
            [b'$' | b' ' | b':', ..] => {
                self.at += 1;
                return Ok(Some(Piece::Text(&rest[..1])));
            }
            [b'{', ..] => {
                self.at += 1;
                let name = self.take_class(IN_NAME);
                if !self.rest().starts_with(b"}") {
                    return Err(self.error("expected '}' after the variable's name"));
                }
                self.at += 1;
                name
            }
            _ => self.take_class(IN_SHORT_NAME),
        };
        if name.is_empty() {
            return Err(self.error_at(dollar, "bad $-escape (a literal $ is written $$)"));
        }
        Ok(Some(Piece::Variable(name)))
    }
}
