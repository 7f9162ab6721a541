//! Splits a stream of bytes into rows and fields.
//!
//! The language says which quoting is an error, and the `csv` crate accepts any, so this is our own.

use std::io::{self, BufRead};

use crate::collections::list::List;
use crate::values::Str;

pub enum Failure {
    Read(io::Error),
    /// Why the bytes are not UTF-8.
    Encoding(String),
    /// The whole message.
    Content(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Read(error)
    }
}

pub struct Reader<'a> {
    input: &'a mut dyn BufRead,
    /// The fields of the current row, with a comma after each.
    text: Vec<u8>,
    /// Where each of them starts, and then where another would.
    starts: Vec<usize>,
    /// Of the current row. Empty lines count, so it is the number that a spreadsheet shows.
    number: usize,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    text: &'a str,
    starts: &'a [usize],
    pub number: usize,
}

impl<'a> Row<'a> {
    pub fn len(self) -> usize {
        self.starts.len() - 1
    }

    pub fn field(self, index: usize) -> &'a str {
        &self.text[self.starts[index]..self.starts[index + 1] - 1]
    }

    pub fn fields(self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(move |index| self.field(index))
    }

    pub fn strings(self) -> List {
        List::exactly(
            self.len(),
            self.fields().map(|field| Str::new(field).word()),
        )
    }
}

impl<'a> Reader<'a> {
    pub fn new(input: &'a mut dyn BufRead) -> Reader<'a> {
        Reader {
            input,
            text: Vec::new(),
            starts: Vec::new(),
            number: 0,
        }
    }

    /// Consumes the next byte if it is `wanted`.
    fn eat(&mut self, wanted: u8) -> io::Result<bool> {
        let found = self.input.fill_buf()?.first() == Some(&wanted);
        self.input.consume(found.into());
        Ok(found)
    }

    /// Adds to the field up to the first of `stops`, which is consumed and given. `None` is the end.
    fn take_until(&mut self, [a, b, c]: [u8; 3]) -> io::Result<Option<u8>> {
        loop {
            let buffer = self.input.fill_buf()?;
            let end = memchr::memchr3(a, b, c, buffer).unwrap_or(buffer.len());
            let stop = buffer.get(end).copied();
            self.text.extend_from_slice(&buffer[..end]);
            self.input.consume(end + usize::from(stop.is_some()));
            if stop.is_some() || end == 0 {
                return Ok(stop);
            }
        }
    }

    /// What turns out not to be a whole mark is left as the start of the first field.
    fn skip_byte_order_mark(&mut self) -> Result<(), Failure> {
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = self.input.fill_buf()? {
            return Err(Failure::Encoding("(the file is UTF-16)".into()));
        }
        for byte in "\u{feff}".bytes() {
            if !self.eat(byte)? {
                return Ok(());
            }
            self.text.push(byte);
        }
        self.text.clear();
        Ok(())
    }

    fn refuse(&self, why: &str) -> Failure {
        Failure::Content(format!("row {}: a quoted field {why}", self.number))
    }

    /// Reads one field. Gives the byte that ended it, and whether it was quoted.
    fn field(&mut self) -> Result<(Option<u8>, bool), Failure> {
        let is_quoted = self.starts.last() == Some(&self.text.len()) && self.eat(b'"')?;
        if is_quoted {
            loop {
                self.take_until([b'"'; 3])?
                    .ok_or_else(|| self.refuse("is not closed"))?;
                if !self.eat(b'"')? {
                    break;
                }
                self.text.push(b'"');
            }
            if !matches!(self.input.fill_buf()?, [] | [b',' | b'\r' | b'\n', ..]) {
                return Err(self.refuse("must end at a comma or the end of the line"));
            }
        }
        let stop = self.take_until(*b",\r\n")?;
        if stop == Some(b'\r') {
            self.eat(b'\n')?;
        }
        Ok((stop, is_quoted))
    }

    /// The next row that is not an empty line.
    pub fn read(&mut self) -> Result<Option<Row<'_>>, Failure> {
        self.text.clear();
        self.starts.clear();
        self.starts.push(0);
        if self.number == 0 {
            self.skip_byte_order_mark()?;
        }
        self.number += 1;
        loop {
            match self.field()? {
                (None, false) if self.text.is_empty() => return Ok(None),
                (Some(b'\r' | b'\n'), false) if self.text.is_empty() => self.number += 1,
                (stop, _) => {
                    self.text.push(b',');
                    self.starts.push(self.text.len());
                    if stop != Some(b',') {
                        break;
                    }
                }
            }
        }
        let number = self.number;
        let text = str::from_utf8(&self.text)
            .map_err(|_| Failure::Encoding(format!("in row {number}")))?;
        Ok(Some(Row {
            text,
            starts: &self.starts,
            number,
        }))
    }
}
