//! Writes to standard output and error: whole lines, colour, and a status line that is redrawn.
//! A closed pipe must not stop a build, so errors are dropped.

use super::{Reason, abridge};
use crate::process::Transcript;
use std::io::{self, IsTerminal, Read, Write};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stream {
    Stdout,
    Stderr,
}

pub(super) struct Terminal {
    /// Where the status line goes. On standard output it stays above later text, as Ninja's does,
    /// and on standard error it is erased.
    status_stream: Stream,
    /// Whether that stream is a terminal on which a line can be redrawn.
    pub is_smart: bool,
    /// Whether each [`Stream`] gets colours.
    color: [bool; 2],
    /// The cursor is at the end of a status line.
    pub shows_status: bool,
    /// What standard output is to get once a console command gives the terminal back.
    held: Option<Transcript>,
}

impl Terminal {
    pub fn new(status_stream: Stream, color: Option<bool>) -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let terminals = [io::stdout().is_terminal(), io::stderr().is_terminal()];
        let is_smart =
            terminals[status_stream as usize] && variable("TERM").is_none_or(|name| name != "dumb");
        let forced = variable("CLICOLOR_FORCE").is_some_and(|value| value != "0");
        let by_default =
            |terminal| (is_smart && terminal || forced) && variable("NO_COLOR").is_none();
        Self {
            status_stream,
            is_smart,
            color: terminals.map(|terminal| color.unwrap_or_else(|| by_default(terminal))),
            shows_status: false,
            held: None,
        }
    }

    /// The columns of the terminal that has the status line, or 0 if they are unknown.
    pub fn width(&self) -> usize {
        let size = match self.status_stream {
            Stream::Stdout => rustix::termios::tcgetwinsize(io::stdout()),
            Stream::Stderr => rustix::termios::tcgetwinsize(io::stderr()),
        };
        size.map_or(0, |size| size.ws_col.into())
    }

    /// `text` in the style with this ANSI code, if the stream gets colours.
    pub fn paint(&self, stream: Stream, style: &str, text: &str) -> String {
        match self.color[stream as usize] {
            true => format!("\x1b[{style}m{text}\x1b[0m"),
            false => text.into(),
        }
    }

    pub fn print(&mut self, stream: Stream, line: impl AsRef<[u8]>) {
        self.end_status();
        self.write(stream, |sink| copy_lines(line.as_ref(), true, sink));
    }

    /// Prints what a command printed, without its colours unless the stream gets them.
    pub fn replay(&mut self, stream: Stream, text: &Transcript) {
        if !text.is_empty() {
            self.end_status();
            let color = self.color[stream as usize];
            self.write(stream, |sink| copy_lines(text.reader()?, color, sink));
        }
    }

    pub fn explain(&mut self, name: &str, reasons: &[Reason]) {
        for reason in abridge(reasons) {
            self.print(Stream::Stderr, format!("explain: {name}: {reason}"));
        }
    }

    pub fn draw_status(&mut self, line: &str) {
        if self.held.is_none() {
            self.write(self.status_stream, |sink| {
                sink.write_all(format!("\r{line}\x1b[K").as_bytes())
            });
            self.shows_status = true;
        }
    }

    pub fn end_status(&mut self) {
        if std::mem::take(&mut self.shows_status) {
            let ending = if self.status_stream == Stream::Stdout {
                "\n"
            } else {
                "\r\x1b[K"
            };
            self.write(self.status_stream, |sink| sink.write_all(ending.as_bytes()));
        }
    }

    /// Keeps standard output free for a console command, until [`Self::release`].
    pub fn hold(&mut self) {
        self.end_status();
        self.held = Some(Transcript::new(".".as_ref()));
    }

    pub fn release(&mut self) {
        if let Some(held) = self.held.take() {
            self.write(Stream::Stdout, |sink| {
                copy_lines(held.reader()?, true, sink)
            });
        }
    }

    fn write(&mut self, stream: Stream, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let _ = match (stream, &mut self.held) {
            (Stream::Stderr, _) => write(&mut io::stderr()),
            (Stream::Stdout, Some(held)) => write(held),
            (Stream::Stdout, None) => write(&mut io::stdout()).and(io::stdout().flush()),
        };
    }
}

/// Copies a text of any length, with or without its colours, and ends its last line.
fn copy_lines(mut text: impl Read, color: bool, sink: &mut dyn Write) -> io::Result<()> {
    const CHUNK: u64 = 64 << 10;
    const LONGEST_ESCAPE: usize = 128;
    let (mut buffer, mut last) = (Vec::new(), b'\n');
    loop {
        let is_last = text.by_ref().take(CHUNK).read_to_end(&mut buffer)? < CHUNK as usize;
        // An escape sequence may go on in the next chunk, so it waits for that.
        let mut tail = buffer
            .iter()
            .rev()
            .take(if is_last { 0 } else { LONGEST_ESCAPE });
        let waiting = tail
            .position(|&byte| byte == 0x1b)
            .map_or(0, |back| back + 1);
        let mut chunk: Vec<u8> = buffer.split_off(buffer.len() - waiting);
        std::mem::swap(&mut chunk, &mut buffer);
        if !color && chunk.contains(&0x1b) {
            chunk = without_color(&chunk);
        }
        last = chunk.last().copied().unwrap_or(last);
        if is_last {
            chunk.extend((last != b'\n').then_some(b'\n'));
            return sink.write_all(&chunk);
        }
        sink.write_all(&chunk)?;
    }
}

/// Removes the escape sequences that set colours, and leaves every other byte.
pub(super) fn without_color(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    while let Some((&byte, rest)) = text.split_first() {
        if let Some(sequence) = text.strip_prefix(b"\x1b[") {
            let digits = sequence
                .iter()
                .take_while(|byte| matches!(byte, b'0'..=b';'))
                .count();
            if let [b'm' | b'K', after @ ..] = &sequence[digits..] {
                text = after;
                continue;
            }
        }
        plain.push(byte);
        text = rest;
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_is_removed_wherever_a_chunk_ends_in_it() {
        for before in (64 << 10) - 12..(64 << 10) + 2 {
            let (plain, mut copy) = ("x".repeat(before), Vec::new());
            copy_lines(format!("{plain}\x1b[1;31mred").as_bytes(), false, &mut copy).unwrap();
            assert!(copy == format!("{plain}red\n").as_bytes(), "{before}");
        }
    }
}
