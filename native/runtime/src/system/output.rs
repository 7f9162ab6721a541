//! Standard output and error. `log` writes through the C library's buffer, so that its lines keep
//! their order with what externs print.

use std::cell::RefCell;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use sspur_library::abi::LOG;

use crate::control::handlers;
use crate::formats::json;
use crate::machine::lock;
use crate::memory;
use crate::system::{entry, harness, process};
use crate::values::{R, Str, W, time};

const LEVELS: [&str; 4] = ["debug", "info", "warn", "error"];
const DEFAULT_LEVEL: usize = 1;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn flockfile(file: *mut libc::FILE);
    fn funlockfile(file: *mut libc::FILE);
    fn fwrite_unlocked(data: *const u8, size: usize, count: usize, file: *mut libc::FILE) -> usize;
    fn fputc_unlocked(byte: libc::c_int, file: *mut libc::FILE) -> libc::c_int;
}

/// Whether a logged line may still be in the buffer.
static BUFFERED: AtomicBool = AtomicBool::new(false);

struct Settings {
    lowest_level: usize,
    as_json: bool,
}

static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
    let level = std::env::var("SSPUR_LOG_LEVEL").unwrap_or_default();
    Settings {
        as_json: std::env::var("SSPUR_LOG").is_ok_and(|format| format == "json"),
        lowest_level: LEVELS
            .iter()
            .position(|name| name.eq_ignore_ascii_case(&level))
            .unwrap_or(0),
    }
});

/// Ends the program, quietly if its reader has merely gone away. A library leaves that to its
/// host, which sees the failure in `ferror`.
#[cold]
fn cannot_write() {
    if !entry::owns_process() {
        return;
    }
    let error = io::Error::last_os_error();
    let mut status = 128 + libc::SIGPIPE;
    if error.kind() != ErrorKind::BrokenPipe {
        let _ = writeln!(
            io::stderr(),
            "runtime error: cannot write to standard output: {error}"
        );
        status = 1;
    }
    // SAFETY: this call has no precondition.
    unsafe { libc::_exit(status) }
}

/// Writes out what is buffered. Call it before waiting, and before anything else may write there.
pub fn flush() {
    BUFFERED.store(false, Ordering::Relaxed);
    // SAFETY: the C library keeps `stdout` valid.
    if memory::parked(|| unsafe { libc::fflush(stdout) }) != 0 {
        cannot_write();
    }
}

/// Ends the process, losing no output.
pub fn exit(status: i32) -> ! {
    flush();
    if let Some(table) = crate::machine::copies::report() {
        print_error(&table);
    }
    std::process::exit(status)
}

fn print_line(line: &str) {
    if harness::captures(line) {
        return;
    }
    // SAFETY: the C library keeps `stdout` valid, and reads only the line's bytes.
    let written = memory::parked(move || unsafe {
        // One lock for both, so that the lines of a server's threads do not mingle.
        flockfile(stdout);
        let written = fwrite_unlocked(line.as_ptr(), 1, line.len(), stdout) == line.len()
            && fputc_unlocked(b'\n'.into(), stdout) >= 0;
        funlockfile(stdout);
        written
    });
    if !written {
        cannot_write();
    }
    BUFFERED.store(true, Ordering::Relaxed);
}

pub fn print_error(line: &str) {
    flush();
    // There is nowhere left to report a failure of this.
    let line = [line, "\n"].concat();
    let _ = memory::parked(|| io::stderr().write_all(line.as_bytes()));
}

/// A line's level, and its text without the prefix that names the level.
fn split_level(line: &str) -> (usize, &str) {
    let prefixed =
        |(level, name): (usize, &&str)| Some((level, line.strip_prefix(name)?.strip_prefix(": ")?));
    LEVELS
        .iter()
        .enumerate()
        .find_map(prefixed)
        .unwrap_or((DEFAULT_LEVEL, line))
}

/// A logged line as a JSON object. If the message is itself an object, its fields are merged in.
fn as_json(level: &str, message: &str) -> String {
    let now = time::iso_with_millis(process::ss_now_ms());
    let mut out = format!(r#"{{"ts":"{now}","level":"{level}","#);
    let keys = json::object_keys(message).unwrap_or_default();
    if keys.is_empty() || keys.iter().any(|key| key == "ts" || key == "level") {
        out.push_str(r#""msg":"#);
        json::write_string(&mut out, message);
        return out + "}";
    }
    // Valid JSON has line breaks only between its tokens.
    out + &message.trim()[1..].replace(['\n', '\r'], " ")
}

pub fn logs_json() -> bool {
    SETTINGS.as_json
}

/// Lines that another thread will log.
pub type Relay = Arc<Mutex<Vec<String>>>;

thread_local! {
    static RELAY: RefCell<Option<Relay>> = const { RefCell::new(None) };
}

/// Calls `body`, which must not trap. The lines that nothing in it handles go to `relay`, if there is one.
pub fn relaying<T>(relay: Option<Relay>, body: impl FnOnce() -> T) -> T {
    let before = RELAY.replace(relay);
    let result = body();
    RELAY.set(before);
    result
}

/// Logs a line that no handler has taken. It makes no value, so a parked thread may call it.
pub fn log_unhandled(line: &str) {
    if let Some(relay) = RELAY.with_borrow(Option::clone) {
        return lock(&relay).push(line.into());
    }
    match split_level(line) {
        (level, _) if level < SETTINGS.lowest_level => {}
        (level, message) if SETTINGS.as_json => print_line(&as_json(LEVELS[level], message)),
        _ => print_line(line),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_log(line: Str) -> R {
    // SAFETY: the one argument of `log` is a `Str`.
    unsafe { handlers::perform(LOG, None, &line.word()) }.unwrap_or_else(|| {
        log_unhandled(line.as_str());
        R::normal(0)
    })
}

fn log_at(level: &str, message: Str) -> R {
    ss_log(Str::join(&[level, ": ", message.as_str()]))
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_log_debug(message: Str) -> R {
    log_at("debug", message)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_log_info(message: Str) -> R {
    log_at("info", message)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_log_warn(message: Str) -> R {
    log_at("warn", message)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_log_error(message: Str) -> R {
    log_at("error", message)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_eprint(line: Str) -> W {
    print_error(line.as_str());
    0
}

/// Runs `thunk(arguments)`, which calls an extern and does nothing else.
///
/// # Safety
/// `arguments` are those that `thunk` takes. They lie in the caller's frame, where they keep what
/// they point to alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_ffi_call(
    thunk: unsafe extern "C" fn(*const W) -> W,
    arguments: *const W,
) -> W {
    // SAFETY: the caller vouches for the arguments.
    let call = move || unsafe { thunk(arguments) };
    // SAFETY: an extern knows nothing of values. It traps only by overflowing the stack, and the
    // handler of that fault unparks.
    let call = move || unsafe { memory::parked_unchecked(call) };
    if BUFFERED.load(Ordering::Relaxed) {
        after_flush(call)
    } else {
        call()
    }
}

/// What was logged must be written first, since an extern may write to the descriptor itself, or crash.
#[cold]
#[inline(never)]
fn after_flush(call: impl FnOnce() -> W) -> W {
    flush();
    call()
}
