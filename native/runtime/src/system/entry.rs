//! Starts a program, and reports how it ended.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::collections::typed::Typed;
use crate::control::{stack, tasks};
use crate::machine::trap::Trap;
use crate::system::output;
use crate::text::display;
use crate::values::{R, Str, Type, W};
use crate::{machine, memory};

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
///
/// # Safety
/// These are the arguments of C's `main`.
pub unsafe fn command_line(argc: W, argv: *const *const c_char) -> Vec<&'static CStr> {
    (1..argc as usize)
        // SAFETY: `argv` holds `argc` C strings, which last as long as the process.
        .map(|index| unsafe { CStr::from_ptr(*argv.add(index)) })
        .collect()
}

/// The display text of an error that nothing caught.
///
/// # Safety
/// Generated code returned it from a whole program, test or host call.
pub unsafe fn error_text(error: R) -> String {
    // SAFETY: no other unwinding gets that far, so the status is the type of the value.
    display::plain(unsafe { Typed::new(error.value, Type::from_word(error.status)) })
}

/// The code of a whole program or test, which generated code passes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Main(extern "C" fn() -> R);

impl Main {
    /// An error that leaves the code counts as a trap.
    pub fn run(self) -> Result<W, Trap> {
        let ended = tasks::as_first_task(|| tasks::isolated(0, || (self.0)()))?;
        ended.result().map_err(|error| {
            // SAFETY: this is a whole program or test.
            Trap::new(format!("unhandled error: {}", unsafe { error_text(error) }))
        })
    }
}

/// Takes over the process, calls `body` on a large stack, and exits.
pub fn start(body: impl FnOnce() -> Result<(), Trap>) -> ! {
    OWNS_PROCESS.store(true, Ordering::Relaxed);
    machine::copies::start_counting();
    memory::set_single_threaded(true);
    if machine::address_space_limit().is_some() {
        // `malloc` would otherwise reserve 64 MB for each thread.
        // SAFETY: this call has no precondition.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
    // A write to a closed pipe then fails with an error, which `log` and `run_cmd` each handle.
    // SAFETY: ignoring a signal has no precondition.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    let ended = stack::enter(|| {
        stack::trap_on_overflow();
        body()
    });
    let Err(Trap { message, backtrace }) = ended.flatten() else {
        output::exit(0)
    };
    output::print_error(&format!("runtime error: {message}{backtrace}"));
    output::exit(1)
}

/// # Safety
/// `argc` and `argv` are those of C's `main`, and `root` is a literal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ss_main(argc: W, argv: *const *const c_char, root: Str, main: Main) -> W {
    // SAFETY: the contract is the same.
    ARGUMENTS.get_or_init(|| unsafe { command_line(argc, argv) });
    machine::set_root_package(root.as_str());
    start(|| main.run().map(drop))
}
