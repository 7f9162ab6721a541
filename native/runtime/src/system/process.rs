//! Standard input, the environment, clocks and other programs.

use std::io::{self, BufRead, BufReader, Read, Stdin, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::{Outcome, about, line, lines, text};
use crate::collections::list::List;
use crate::control::tasks;
use crate::machine::lock;
use crate::machine::trap::trap;
use crate::system::{entry, output};
use crate::values::{Str, W, object, opt};

static INPUT: LazyLock<Mutex<BufReader<Stdin>>> =
    LazyLock::new(|| Mutex::new(BufReader::with_capacity(1 << 16, io::stdin())));

/// Flushes what was logged, then calls `wait`, and lets other tasks run meanwhile.
pub(super) fn waiting<T: Send>(wait: impl FnMut() -> T + Send) -> T {
    output::flush();
    tasks::blocking(wait)
}

fn from_input<T>(read: io::Result<usize>, decode: impl FnOnce() -> Outcome<T>) -> T {
    if let Err(error) = read {
        trap(format_args!(
            "cannot read stdin: {}",
            super::Reason::Os(error)
        ));
    }
    decode().unwrap_or_else(|_| trap("stdin is not valid UTF-8"))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_read_line() -> W {
    let mut bytes = Vec::new();
    let at_hand = INPUT
        .try_lock()
        .ok()
        .filter(|input| input.buffer().contains(&b'\n'));
    let read = at_hand.map(|mut input| input.read_until(b'\n', &mut bytes));
    let read = read.unwrap_or_else(|| waiting(|| lock(&INPUT).read_until(b'\n', &mut bytes)));
    opt(from_input(read, || line(&bytes)))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_read_lines() -> W {
    let mut bytes = Vec::new();
    let read = waiting(|| lock(&INPUT).read_to_end(&mut bytes));
    from_input(read, || lines(&bytes))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_args() -> List {
    let word = |(index, argument): (usize, &&std::ffi::CStr)| {
        text(argument.to_bytes())
            .unwrap_or_else(|_| trap(format_args!("argument {} is not valid UTF-8", index + 1)))
    };
    entry::arguments().iter().enumerate().map(word).collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_env_var(name: Str) -> W {
    let name = Some(name.as_str()).filter(|name| !name.is_empty() && !name.contains(['=', '\0']));
    opt(name
        .and_then(|name| std::env::var(name).ok())
        .map(|value| Str::new(&value).word()))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_exit(status: W) -> W {
    output::exit(status as i32)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_now_ms() -> W {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_millis() as W,
        Err(before) => -(before.duration().as_millis() as W),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_mono_ns() -> W {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as W
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_sleep_ms(milliseconds: W) -> W {
    if milliseconds > 0 {
        waiting(|| std::thread::sleep(Duration::from_millis(milliseconds as u64)));
    }
    0
}

/// The status as a shell gives it: 128 and the signal's number for a process that was killed.
pub(super) fn exit_status(status: ExitStatus) -> W {
    let killed = || 128 + status.signal().unwrap_or(0);
    status.code().unwrap_or_else(killed).into()
}

fn run(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let pipe = child.stdin.take();
    std::thread::scope(|scope| {
        // From another thread, as the child may write before it has read everything. It is also
        // free to stop reading, so a failure to write is none of the call's.
        std::thread::Builder::new()
            .spawn_scoped(scope, || pipe.map(|mut pipe| pipe.write_all(input)))?;
        child.wait_with_output()
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_run_cmd(program: Str, arguments: List, input: Str) -> W {
    let (mut command, input) = (Command::new(program.as_str()), input.as_bytes());
    // SAFETY: the arguments are strings.
    let arguments = unsafe { arguments.as_slice_of::<Str>() };
    command.args(arguments.iter().map(|argument| argument.as_str()));
    let ran = waiting(move || run(&mut command, input));
    let outcome = ran.map_err(Into::into).and_then(
        |Output {
             status,
             stdout,
             stderr,
         }| {
            Ok(object([
                exit_status(status),
                text(&stdout)?,
                text(&stderr)?,
            ]))
        },
    );
    about(program, outcome)
}
