//! Prints the build of a Ninja file as Ninja does, since editors and scripts parse that.

use super::terminal::{Stream, Terminal, without_color};
use super::{CommandInfo, Event, FailedCommand, Observer, PrintOptions};
use crate::process::Failure;
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

pub struct NinjaPrinter {
    options: PrintOptions,
    /// Print only what commands print.
    quiet: bool,
    terminal: Terminal,
    format: String,
    since: Instant,
    started: usize,
    finished: usize,
}

impl NinjaPrinter {
    pub fn new(options: PrintOptions, quiet: bool) -> Self {
        Self {
            options,
            quiet: quiet && !options.verbose,
            terminal: Terminal::new(Stream::Stdout, options.color),
            format: std::env::var("NINJA_STATUS").unwrap_or_else(|_| "[%f/%t] ".into()),
            since: Instant::now(),
            started: 0,
            finished: 0,
        }
    }

    /// Prints a line to standard output.
    pub fn say(&mut self, line: &str) {
        self.terminal.print(Stream::Stdout, line);
    }

    /// Whether each status line replaces the one before it.
    fn overwrites(&self) -> bool {
        self.terminal.is_smart && !self.options.verbose
    }

    fn start(&mut self, command: CommandInfo) {
        self.started += 1;
        if command.console || self.overwrites() {
            self.status_line(command);
        }
        if command.console {
            self.terminal.hold();
        }
    }

    fn finish(&mut self, command: CommandInfo) {
        self.finished += 1;
        match command.console {
            true => self.terminal.release(),
            false => self.status_line(command),
        }
    }

    fn fail(&mut self, failed: FailedCommand) {
        let code = match failed.failure {
            Failure::Exit(status) | Failure::OutOfMemory(status) => {
                status.code().or(status.signal().map(|signal| 128 + signal))
            }
            _ => None,
        };
        let label = format!("FAILED: [code={}] ", code.unwrap_or(1));
        self.say(&(self.terminal.paint(Stream::Stdout, "31", &label) + failed.name));
        self.terminal.print(Stream::Stdout, failed.line);
        self.terminal.replay(Stream::Stdout, failed.printed);
        match failed.failure {
            Failure::Other(problem) => self.say(problem),
            Failure::OutOfMemory(_) => {
                self.say("the command was killed, probably for lack of memory")
            }
            Failure::Exit(status) if status.signal().is_some() => {
                self.say(&format!("the command ended with {status}"))
            }
            _ => {}
        }
    }

    fn status_line(&mut self, command: CommandInfo) {
        if self.quiet {
            return;
        }
        let text = if self.options.verbose || command.label.is_empty() {
            command.line
        } else {
            command.label
        };
        let line = [self.progress(command.total).as_bytes(), text].concat();
        match self.overwrites() {
            true => self
                .terminal
                .draw_status(&fitted(&line, self.terminal.width())),
            false => self.terminal.print(Stream::Stdout, line),
        }
    }

    /// `NINJA_STATUS` with its placeholders filled in.
    fn progress(&self, total: usize) -> String {
        let (started, finished) = (self.started, self.finished);
        let seconds = self.since.elapsed().as_secs_f64();
        let remaining = total.saturating_sub(finished) as f64 * seconds / finished.max(1) as f64;
        let clock = |seconds: f64| format!("{:02}:{:02}", seconds as u64 / 60, seconds as u64 % 60);
        let mut text = String::new();
        let mut characters = self.format.chars();
        while let Some(character) = characters.next() {
            if character != '%' {
                text.push(character);
                continue;
            }
            text += &match characters.next() {
                Some('s') => started.to_string(),
                Some('t') => total.to_string(),
                Some('f') => finished.to_string(),
                Some('r') => (started - finished).to_string(),
                Some('u') => total.saturating_sub(started).to_string(),
                Some('p' | 'P') => format!("{:3}%", 100 * finished / total.max(1)),
                Some('o' | 'c') => format!("{:.1}", finished as f64 / seconds),
                Some('e') => format!("{seconds:.3}"),
                Some('E') => format!("{remaining:.3}"),
                Some('w') => clock(seconds),
                Some('W') => clock(remaining),
                Some('%') | None => "%".into(),
                Some(other) => format!("%{other}"),
            };
        }
        text
    }
}

impl Observer for NinjaPrinter {
    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Waiting(_) => self.terminal.print(
                Stream::Stderr,
                "waiting for another build in this folder to finish",
            ),
            Event::Explained(name, reasons) if self.options.explain => {
                self.terminal.explain(name, reasons)
            }
            Event::Started(command) => self.start(command),
            Event::Finished(command) => self.finish(command),
            Event::Abandoned(command) => {
                self.started -= 1;
                if command.console {
                    self.terminal.release();
                }
            }
            Event::WouldRun(command) => {
                // A dry run is there to be read, so its lines stay.
                self.terminal.is_smart = false;
                self.start(command);
                self.finish(command);
            }
            Event::Printed(text) => self.terminal.replay(Stream::Stdout, text),
            Event::Failed(failed) => self.fail(failed),
            Event::Warning(message) => self
                .terminal
                .print(Stream::Stderr, format!("warning: {message}")),
            Event::Ended => {
                self.terminal.end_status();
                (self.since, self.started, self.finished) = (Instant::now(), 0, 0);
            }
            Event::UpToDate if !self.quiet => self.say("ninja: no work to do."),
            _ => {}
        }
    }
}

/// The line without its middle, if it is wider than the terminal.
fn fitted(line: &[u8], width: usize) -> String {
    let plain: Vec<char> = String::from_utf8_lossy(&without_color(line))
        .chars()
        .collect();
    if width < 4 || plain.len() <= width {
        return String::from_utf8_lossy(line).into();
    }
    let half = (width - 3) / 2;
    let (start, end) = (&plain[..half], &plain[plain.len() - half..]);
    start.iter().chain(&['.'; 3]).chain(end).collect()
}
