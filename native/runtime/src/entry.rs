//! Starts a program, and reports how it ended.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::text::Str;
use crate::trap::{self, Trap};
use crate::types::Type;
use crate::value::{R, W};
use crate::{display, machine, memory, output, stack, tasks, template};

static ARGUMENTS: OnceLock<Vec<&'static CStr>> = OnceLock::new();

static OWNS_PROCESS: AtomicBool = AtomicBool::new(false);

/// Whether this is a program, and not a library in another's.
pub fn owns_process() -> bool {
    OWNS_PROCESS.load(Ordering::Relaxed)
}

/// The program's arguments, without its name. A test or a library has none.
pub fn arguments() -> &'static [&'static CStr] {
    ARGUMENTS.get().map_or(&[], Vec::as_slice)
}

/// The words of C's `argv` after the first.
pub fn command_line(argc: W, argv: *const *const c_char) -> Vec<&'static CStr> {
    // SAFETY: these are the arguments of C's `main`.
    (1..argc as usize)
        .map(|index| unsafe { CStr::from_ptr(*argv.add(index)) })
        .collect()
}

/// Runs a whole program or test. An error that leaves it counts as a trap.
pub fn run(code: impl FnOnce() -> R) -> Result<W, Trap> {
    tasks::as_first_task(|| trap::catch(0, code))?
        .result()
        .map_err(|error| Trap {
            message: format!(
                "unhandled error: {}",
                display::plain(error.value, Type(error.status))
            ),
            backtrace: String::new(),
        })
}

/// Takes over the process, calls `body` on a large stack, and exits.
pub fn start(body: impl FnOnce() -> Result<(), Trap>) -> ! {
    OWNS_PROCESS.store(true, Ordering::Relaxed);
    memory::set_single_threaded(true);
    if machine::address_space_limit().is_some() {
        // `malloc` would otherwise reserve 64 MB for each thread.
        // SAFETY: this call has no precondition.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
    // A closed pipe is then an error that the writer can answer, be it `log` or `run_cmd`.
    // SAFETY: ignoring a signal has no precondition.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    let ended = stack::enter(|| {
        stack::trap_on_overflow();
        body()
    });
    match ended {
        Some(Ok(())) => output::exit(0),
        Some(Err(trap)) => output::print_error(&format!(
            "runtime error: {}{}",
            trap.message, trap.backtrace
        )),
        None => output::print_error("runtime error: out of memory"),
    }
    output::exit(1)
}

#[unsafe(no_mangle)]
pub extern "C" fn ss_main(
    argc: W,
    argv: *const *const c_char,
    root: Str,
    main: extern "C" fn() -> R,
) -> W {
    ARGUMENTS.get_or_init(|| command_line(argc, argv));
    template::set_root(root);
    start(|| run(|| main()).map(drop))
}
