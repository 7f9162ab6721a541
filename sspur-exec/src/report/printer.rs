//! Prints the build of a graph, under a progress bar if standard error is a terminal.

use super::terminal::{Stream, Terminal};
use super::{CommandInfo, Event, FailedCommand, Observer};
use crate::process::Failure;
use std::time::{Duration, Instant};

const REDRAW_INTERVAL: Duration = Duration::from_millis(50);
const BAR_WIDTH: usize = 24;
const RED: &str = "1;31";
const YELLOW: &str = "1;33";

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

pub struct Printer {
    options: PrintOptions,
    terminal: Terminal,
    bar_drawn: Instant,
}

impl Printer {
    pub fn new(options: PrintOptions) -> Self {
        Self {
            options,
            terminal: Terminal::new(Stream::Stderr, options.color),
            bar_drawn: Instant::now(),
        }
    }

    /// Prints `error: MESSAGE` to standard error.
    pub fn error(&mut self, message: &str) {
        self.say_labelled(RED, "error:", message);
    }

    /// Prints a line to standard error.
    pub fn say(&mut self, line: &str) {
        self.terminal.print(Stream::Stderr, line);
    }

    fn say_labelled(&mut self, style: &str, label: &str, message: &str) {
        self.say(&format!(
            "{} {message}",
            self.terminal.paint(Stream::Stderr, style, label)
        ));
    }

    fn draw_bar(
        &mut self,
        CommandInfo {
            label, done, total, ..
        }: CommandInfo,
    ) {
        // Near the end no redraw is skipped, so that the bar names the node that is waited for.
        let is_too_soon = total.saturating_sub(done) > 8
            && self.terminal.shows_status
            && self.bar_drawn.elapsed() < REDRAW_INTERVAL;
        if !self.terminal.is_smart || is_too_soon {
            return;
        }
        let filled = "=".repeat(BAR_WIDTH * done / total.max(1));
        let line = format!(
            "[{filled:<BAR_WIDTH$}] {done}/{total} {}",
            String::from_utf8_lossy(label)
        );
        let width = self.terminal.width().checked_sub(1).unwrap_or(79);
        let visible = line.chars().filter(|character| !character.is_control());
        self.terminal
            .draw_status(&visible.take(width).collect::<String>());
        self.bar_drawn = Instant::now();
    }
}

impl Observer for Printer {
    fn event(&mut self, event: Event<'_>) {
        let (verbose, explain) = (self.options.verbose, self.options.explain);
        let output = match self.options.output_to_stderr {
            true => Stream::Stderr,
            false => Stream::Stdout,
        };
        match event {
            Event::Waiting(folder) => {
                let folder = folder.display();
                self.say(&format!("waiting for another build in {folder} to finish"));
            }
            Event::Explained(name, reasons) if explain => self.terminal.explain(name, reasons),
            Event::ManyRestored(count) if explain => self.say(&format!(
                "explain: {count} nodes were taken from the store, and did not run"
            )),
            Event::Started(command) => {
                if verbose {
                    self.terminal.print(output, command.line);
                }
                self.draw_bar(command);
            }
            Event::WouldRun(command) => self.terminal.print(output, command.line),
            Event::Printed(text) => self.terminal.replay(output, text),
            Event::Failed(failed) => {
                let retried = match failed.failure {
                    Failure::OutOfMemory(_) => ", even when run alone",
                    _ => "",
                };
                let line = String::from_utf8_lossy(failed.line);
                let FailedCommand { name, failure, .. } = failed;
                self.say_labelled(
                    RED,
                    "FAILED:",
                    &format!("{name}: {failure}{retried}\n{line}"),
                );
                self.terminal.replay(output, failed.printed);
            }
            Event::Warning(message) => self.say_labelled(YELLOW, "warning:", message),
            Event::Ended => self.terminal.end_status(),
            _ => {}
        }
    }
}
