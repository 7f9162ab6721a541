//! What a build tells its caller as it goes, and a printer of it for terminals and logs.

use crate::process::Transcript;
use crate::report::Reason;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

const REDRAW_INTERVAL: Duration = Duration::from_millis(50);
const BAR_WIDTH: usize = 24;
const CLEAR_LINE: &str = "\r\x1b[K";
const RED: &str = "1;31";
const YELLOW: &str = "1;33";

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Another build holds this folder.
    Waiting(&'a Path),
    /// Why a node is about to run or be restored.
    Explained {
        name: &'a str,
        reasons: &'a [Reason],
    },
    /// So many nodes were taken from the store that their reasons are only in the record.
    ManyRestored(usize),
    /// A command starts. `done` of `total` nodes have their result.
    Started {
        name: &'a str,
        command: &'a str,
        done: usize,
        total: usize,
    },
    /// A dry run came to a command.
    WouldRun {
        command: &'a str,
    },
    /// All that a successful command printed, now or when its result was stored.
    Output {
        name: &'a str,
        output: &'a Transcript,
    },
    Failed {
        name: &'a str,
        command: &'a str,
        cause: &'a str,
        output: &'a Transcript,
    },
    Warning(&'a str),
    /// The last event of a build.
    Ended,
}

pub trait Observer {
    fn event(&mut self, event: Event<'_>);
}

/// Ignores everything.
impl Observer for () {
    fn event(&mut self, _: Event<'_>) {}
}

#[derive(Clone, Copy, Debug, Default)]
pub struct PrintOptions {
    /// Print each command as it starts.
    pub verbose: bool,
    pub explain: bool,
    /// By default on a terminal or with `CLICOLOR_FORCE`, unless `NO_COLOR` is set.
    pub color: Option<bool>,
    /// Keep standard output free, for a program that runs after the build.
    pub output_to_stderr: bool,
}

/// Prints each command's output in one piece, under a progress bar if standard error is a terminal.
pub struct Printer {
    options: PrintOptions,
    terminal: bool,
    color: bool,
    /// When the bar was drawn, if it is on the screen.
    bar: Option<Instant>,
}

impl Printer {
    pub fn new(options: PrintOptions) -> Self {
        let terminal = io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self {
            options,
            terminal,
            color: wants_color(options.color, terminal),
            bar: None,
        }
    }

    fn paint(&self, style: &str, text: &str) -> String {
        if self.color {
            format!("\x1b[{style}m{text}\x1b[0m")
        } else {
            text.into()
        }
    }

    /// Prints `error: MESSAGE` to standard error.
    pub fn error(&mut self, message: &str) {
        self.say(&format!("{} {message}", self.paint(RED, "error:")));
    }

    /// Prints a line to standard error.
    pub fn say(&mut self, line: &str) {
        self.write(true, line.as_bytes());
    }

    fn show(&mut self, output: &Transcript) {
        self.clear_bar();
        // A closed pipe must not stop the build.
        let _ = output
            .reader()
            .and_then(|text| match self.options.output_to_stderr {
                true => copy_lines(text, self.color, &mut io::stderr()),
                false => {
                    let color = wants_color(
                        self.options.color,
                        self.terminal && io::stdout().is_terminal(),
                    );
                    copy_lines(text, color, &mut io::stdout())
                }
            });
    }

    /// A closed pipe must not stop the build, so errors are dropped.
    fn write(&mut self, to_stderr: bool, text: &[u8]) {
        self.clear_bar();
        let ending: &[u8] = if text.is_empty() || text.ends_with(b"\n") {
            b""
        } else {
            b"\n"
        };
        let text = [text, ending].concat();
        let _ = if to_stderr {
            io::stderr().write_all(&text)
        } else {
            io::stdout().write_all(&text)
        };
    }

    fn clear_bar(&mut self) {
        if self.bar.take().is_some() {
            let _ = io::stderr().write_all(CLEAR_LINE.as_bytes());
        }
    }

    fn draw_bar(&mut self, name: &str, done: usize, total: usize) {
        // With few nodes left, each may be the one that is waited for.
        let hurried = total.saturating_sub(done) > 8
            && self
                .bar
                .is_some_and(|drawn| drawn.elapsed() < REDRAW_INTERVAL);
        if !self.terminal || hurried {
            return;
        }
        let filled = "=".repeat(BAR_WIDTH * done / total.max(1));
        let line = format!("[{filled:<BAR_WIDTH$}] {done}/{total} {name}");
        let columns =
            rustix::termios::tcgetwinsize(io::stderr()).map_or(0, |size| usize::from(size.ws_col));
        let width = if columns == 0 { 79 } else { columns - 1 };
        let line: String = line
            .chars()
            .filter(|character| !character.is_control())
            .take(width)
            .collect();
        let _ = io::stderr().write_all(format!("{CLEAR_LINE}{line}").as_bytes());
        self.bar = Some(Instant::now());
    }
}

impl Observer for Printer {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Waiting(folder) => self.say(&format!(
                "waiting for another build in {} to finish",
                folder.display()
            )),
            Event::Explained { name, reasons } => {
                if self.options.explain {
                    reasons
                        .iter()
                        .for_each(|reason| self.say(&format!("explain: {name}: {reason}")));
                }
            }
            Event::ManyRestored(count) => {
                if self.options.explain {
                    self.say(&format!(
                        "explain: {count} nodes were taken from the store, and did not run"
                    ));
                }
            }
            Event::Started {
                name,
                command,
                done,
                total,
            } => {
                if self.options.verbose {
                    self.write(self.options.output_to_stderr, command.as_bytes());
                }
                self.draw_bar(name, done, total);
            }
            Event::WouldRun { command } => {
                self.write(self.options.output_to_stderr, command.as_bytes())
            }
            Event::Output { output, .. } => self.show(output),
            Event::Failed {
                name,
                command,
                cause,
                output,
            } => {
                self.say(&format!(
                    "{} {name}: {cause}\n{command}",
                    self.paint(RED, "FAILED:")
                ));
                self.show(output);
            }
            Event::Warning(message) => {
                self.say(&format!("{} {message}", self.paint(YELLOW, "warning:")))
            }
            Event::Ended => self.clear_bar(),
        }
    }
}

pub(crate) fn wants_color(choice: Option<bool>, terminal: bool) -> bool {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let forced = variable("CLICOLOR_FORCE").is_some_and(|value| value != "0");
    choice.unwrap_or((terminal || forced) && variable("NO_COLOR").is_none())
}

/// Copies a text of any length, with or without its colours, and ends its last line.
pub(crate) fn copy_lines(mut text: impl Read, color: bool, sink: &mut dyn Write) -> io::Result<()> {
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
pub(crate) fn without_color(mut text: &[u8]) -> Vec<u8> {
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
