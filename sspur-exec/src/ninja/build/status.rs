//! Prints a build's progress and its commands' output as Ninja does, since editors and scripts parse it.

use std::io::{self, IsTerminal, Write};
use std::os::unix::process::ExitStatusExt;
use std::time::Instant;

use super::job::{Attempt, Job};
use super::{Options, Verbosity};
use crate::ninja::files::lossy;
use crate::printer::{copy_lines, wants_color, without_color};
use crate::process::Transcript;

pub struct Status {
    verbosity: Verbosity,
    format: String,
    /// Each status line replaces the one before it.
    overwrite: bool,
    color: bool,
    /// The cursor is at the end of a status line.
    mid_line: bool,
    /// What is held back while a console command has the terminal.
    held: Option<Transcript>,
    since: Instant,
    started: usize,
    pub finished: usize,
}

impl Status {
    pub fn new(options: &Options) -> Self {
        let terminal = io::stdout().is_terminal()
            && std::env::var_os("TERM").is_some_and(|name| name != "dumb");
        Self {
            verbosity: options.verbosity,
            format: std::env::var("NINJA_STATUS").unwrap_or_else(|_| "[%f/%t] ".into()),
            overwrite: terminal && options.verbosity == Verbosity::Normal && !options.dry_run,
            color: wants_color(options.color, terminal),
            mid_line: false,
            held: None,
            since: Instant::now(),
            started: 0,
            finished: 0,
        }
    }

    pub fn start(&mut self, job: &Job, total: usize) {
        self.started += 1;
        if job.console || self.overwrite {
            self.status_line(job, total);
        }
        if job.console {
            self.end_line();
            self.held = Some(Transcript::new(".".as_ref()));
        }
    }

    /// The job has ended, to be started again.
    pub fn withdraw(&mut self, job: &Job) {
        self.started -= 1;
        self.release(job);
    }

    fn release(&mut self, job: &Job) {
        if let Some(held) = self.held.take_if(|_| job.console) {
            let _ = held
                .reader()
                .and_then(|text| copy_lines(text, true, &mut io::stdout()));
        }
    }

    pub fn finish(&mut self, job: &Job, total: usize, output: &Transcript) {
        self.finished += 1;
        self.release(job);
        if !job.console {
            self.status_line(job, total);
        }
        self.show(output);
    }

    pub fn fail(&mut self, job: &Job, total: usize, attempt: &Attempt) {
        self.finish(job, total, &Transcript::default());
        let process = attempt.process.as_ref();
        let status = process.map(|process| process.status);
        let code = status.and_then(|s| s.code().or(s.signal().map(|signal| 128 + signal)));
        let code = code.filter(|&code| code != 0).unwrap_or(1);
        let outputs = job
            .outputs
            .iter()
            .map(|path| format!("{} ", path.display()));
        let outputs: String = outputs.collect();
        self.print(format!("\x1b[31mFAILED: [code={code}] \x1b[0m{outputs}").as_bytes());
        self.print(&job.command);
        process.inspect(|process| self.show(&process.output));
        if let Err(Some(problem)) = &attempt.result {
            self.print(problem.as_bytes());
        } else if process.is_some_and(|process| process.out_of_memory) {
            self.print(b"the command was killed, probably for lack of memory");
        } else if let Some(status) = status.filter(|status| status.signal().is_some()) {
            self.print(format!("the command ended with {status}").as_bytes());
        }
    }

    /// Prints whole lines to standard output.
    pub fn print(&mut self, text: &[u8]) {
        self.show(&text.to_vec().into());
    }

    fn show(&mut self, text: &Transcript) {
        if text.is_empty() {
            return;
        }
        self.end_line();
        let _ = text.reader().and_then(|text| match &mut self.held {
            Some(held) => copy_lines(text, self.color, held),
            None => copy_lines(text, self.color, &mut io::stdout()),
        });
    }

    /// Prints a line to standard error.
    pub fn say(&mut self, line: &str) {
        self.end_line();
        writeln!(io::stderr(), "{line}").ok();
    }

    pub fn end_line(&mut self) {
        if std::mem::take(&mut self.mid_line) {
            self.write(b"\n");
        }
    }

    /// A closed pipe must not stop the build, so errors are dropped.
    fn write(&mut self, text: &[u8]) {
        match &mut self.held {
            Some(held) => drop(held.write_all(text)),
            None => drop(io::stdout().write_all(text).and(io::stdout().flush())),
        }
    }

    fn status_line(&mut self, job: &Job, total: usize) {
        let text = match self.verbosity {
            Verbosity::Quiet => return,
            Verbosity::Normal if !job.description.is_empty() => &job.description,
            Verbosity::Normal | Verbosity::Verbose => &job.command,
        };
        let line = [self.progress(total).as_bytes(), text].concat();
        if !self.overwrite {
            self.write(&[&line[..], b"\n"].concat());
        } else if self.held.is_none() {
            self.write(format!("\r{}\x1b[K", fitted(&line)).as_bytes());
            self.mid_line = true;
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

/// The line without its middle, if it is wider than the terminal.
fn fitted(line: &[u8]) -> String {
    let size = rustix::termios::tcgetwinsize(io::stdout());
    let width = size.map_or(0, |size| usize::from(size.ws_col));
    let plain: Vec<char> = lossy(&without_color(line)).chars().collect();
    if width < 4 || plain.len() <= width {
        return lossy(line);
    }
    let half = (width - 3) / 2;
    let (start, end) = (&plain[..half], &plain[plain.len() - half..]);
    start.iter().chain(&['.'; 3]).chain(end).collect()
}
