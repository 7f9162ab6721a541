//! Prints the build of a Ninja file as Ninja does, since editors and scripts parse that.

use super::ninja_status::Progress;
use super::terminal::{Stream, Terminal, without_color};
use super::{CommandInfo, Event, FailedCommand, Observer, PrintOptions};
use crate::process::Failure;
use std::os::unix::process::ExitStatusExt;

pub struct NinjaPrinter {
    options: PrintOptions,
    /// Print only what commands print.
    quiet: bool,
    terminal: Terminal,
    progress: Progress,
    failures: usize,
    /// The exit code of the command that failed last.
    failure_code: u8,
}

impl NinjaPrinter {
    pub fn new(options: PrintOptions, quiet: bool) -> Self {
        Self {
            options,
            quiet: quiet && !options.verbose,
            terminal: Terminal::new(Stream::Stdout, options.color),
            progress: Progress::new(),
            failures: 0,
            failure_code: 1,
        }
    }

    /// Prints a line to standard output.
    pub fn say(&mut self, line: &str) {
        self.terminal.print(Stream::Stdout, line);
    }

    /// Says why the build stopped, if it did. Turns the outcome's exit code into Ninja's, which
    /// after a failure is the command's own.
    pub fn conclude(&mut self, outcome_code: u8, failures_allowed: usize) -> u8 {
        let (cause, code) = match (outcome_code, failures_allowed) {
            (0, _) => return 0,
            (2.., _) => ("interrupted by user", outcome_code),
            (1, 1) => ("subcommand failed", self.failure_code),
            (1, allowed) if (1..=self.failures).contains(&allowed) => {
                ("subcommands failed", self.failure_code)
            }
            (1, _) => (
                "cannot make progress due to previous errors",
                self.failure_code,
            ),
        };
        self.say(&format!("ninja: build stopped: {cause}."));
        code
    }

    /// Whether each status line replaces the one before it.
    fn overwrites(&self) -> bool {
        self.terminal.is_smart && !self.options.verbose
    }

    fn start(&mut self, command: CommandInfo) {
        self.progress.started += 1;
        if command.console || self.overwrites() {
            self.status_line(command, "");
        }
        if command.console {
            self.terminal.hold();
        }
    }

    fn finish(&mut self, command: CommandInfo, mark: &str) {
        self.progress.finish_step();
        match command.console {
            true => self.terminal.release(),
            false => self.status_line(command, mark),
        }
    }

    fn fail(&mut self, failed: FailedCommand) {
        let code = match failed.failure {
            Failure::Exit(status) | Failure::OutOfMemory(status) => {
                status.code().or(status.signal().map(|signal| 128 + signal))
            }
            _ => None,
        };
        self.failures += 1;
        self.failure_code = code.map_or(1, |code| code as u8);
        let label = format!("FAILED: [code={}] ", self.failure_code);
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

    fn status_line(&mut self, command: CommandInfo, mark: &str) {
        if self.quiet {
            return;
        }
        let text = if self.options.verbose || command.label.is_empty() {
            command.line
        } else {
            command.label
        };
        let progress = self.progress.text(command.total);
        let line = [progress.as_bytes(), text, mark.as_bytes()].concat();
        match self.overwrites() {
            true => self
                .terminal
                .draw_status(&fitted(&line, self.terminal.width())),
            false => self.terminal.print(Stream::Stdout, line),
        }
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
            Event::Finished(command) => self.finish(command, ""),
            Event::Restored(command) => self.finish(command, " (cached)"),
            Event::Forecast(jobs, share) => {
                (self.progress.jobs, self.progress.time_share) = (jobs, share)
            }
            Event::Abandoned(command) => {
                self.progress.started -= 1;
                if command.console {
                    self.terminal.release();
                }
            }
            Event::WouldRun(command) => {
                // A dry run is there to be read, so its lines stay.
                self.terminal.is_smart = false;
                self.start(command);
                self.finish(command, "");
            }
            Event::Printed(text) => self.terminal.replay(Stream::Stdout, text),
            Event::Failed(failed) => self.fail(failed),
            Event::Warning(message) => self
                .terminal
                .print(Stream::Stderr, format!("warning: {message}")),
            Event::Ended => {
                self.terminal.end_status();
                self.progress = Progress::new();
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
