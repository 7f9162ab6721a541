//! The lowest layer: what `machine.c` and the kernel provide, and traps, which are jumps.

mod backtrace;
pub mod copies;
mod lines;
mod program;
pub mod stop_signal;
pub mod trap;

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

type Callback = unsafe extern "C" fn(*mut c_void);

unsafe extern "C" {
    safe fn sspur_depth() -> *mut i64;
    fn sspur_try(body: Callback, argument: *mut c_void) -> bool;
    fn sspur_jump() -> !;
    fn sspur_with_registers_saved(body: Callback, argument: *mut c_void);
    fn sspur_on_stack(body: Callback, argument: *mut c_void, low: usize, size: usize);
}

/// Lends `body` to C as a callback and its argument. Gives its result, if it returned.
fn through_c<T>(body: impl FnOnce() -> T, caller: impl FnOnce(Callback, *mut c_void)) -> Option<T> {
    unsafe extern "C" fn call(argument: *mut c_void) {
        // SAFETY: the argument is the `erased` below, which outlives the call.
        unsafe { (*argument.cast::<&mut dyn FnMut()>())() }
    }
    let (mut body, mut result) = (Some(body), None);
    let mut erased: &mut dyn FnMut() = &mut || result = body.take().map(|body| body());
    caller(call, (&raw mut erased).cast());
    result
}

/// Calls `body`; `None` if `jump` left it.
pub fn attempt<T>(body: impl FnOnce() -> T) -> Option<T> {
    // SAFETY: the callback and its argument belong together.
    through_c(body, |call, argument| unsafe {
        sspur_try(call, argument);
    })
}

/// Leaves the innermost `attempt` without running destructors, or aborts if there is none.
pub fn jump() -> ! {
    // SAFETY: the frames that are skipped only leak what they own. Code that lends a frame to
    // another thread, or links it into a list, puts an `attempt` above that frame.
    unsafe { sspur_jump() }
}

/// Stores the registers on the stack, and calls `body` with the stack pointer. So every value that
/// the callers hold lies at a higher address.
pub fn with_stack_pointer<T>(body: impl FnOnce(usize) -> T) -> T {
    let measured = || {
        let here = 0usize;
        body(std::hint::black_box(&raw const here) as usize)
    };
    // SAFETY: the callback and its argument belong together.
    through_c(measured, |call, argument| unsafe {
        sspur_with_registers_saved(call, argument)
    })
    .expect("the callback returns")
}

/// Calls `body` on another stack.
///
/// # Safety
/// `stack` is whole pages of writable memory that nothing else uses, and no trap leaves `body`.
pub unsafe fn on_stack<T>(stack: Range<usize>, body: impl FnOnce() -> T) -> T {
    // SAFETY: the callback and its argument belong together, and the caller vouches for the stack.
    through_c(body, |call, argument| unsafe {
        sspur_on_stack(call, argument, stack.start, stack.len())
    })
    .expect("the callback returns")
}

/// How many recursive calls are under way on this thread.
pub fn depth() -> i64 {
    // SAFETY: the word is this thread's own.
    unsafe { *sspur_depth() }
}

pub fn set_depth(depth: i64) {
    // SAFETY: the word is this thread's own.
    unsafe { *sspur_depth() = depth }
}

/// How many bytes of address space the process may have, if `ulimit -v` has set a limit.
pub fn address_space_limit() -> Option<usize> {
    let mut limit = libc::rlimit {
        rlim_cur: libc::RLIM_INFINITY,
        rlim_max: 0,
    };
    // SAFETY: `limit` is a valid place for the answer.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
}

/// Reserves zeroed address space, which takes memory only once it is touched. Where the system
/// grants less than `wanted` bytes, it settles for less.
pub fn reserve(wanted: usize) -> Option<Range<usize>> {
    const STEP: usize = 1 << 20;
    let mut size = wanted.next_multiple_of(STEP);
    while size >= STEP {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0) };
        if start != libc::MAP_FAILED {
            return Some(start as usize..start as usize + size);
        }
        size = size / 2 / STEP * STEP;
    }
    None
}

/// Sleeps for as long as `word` holds `value`. A signal handler may call this.
pub fn wait_while(word: &AtomicU32, value: u32) {
    while word.load(Ordering::Acquire) == value {
        let operation = libc::FUTEX_WAIT | libc::FUTEX_PRIVATE_FLAG;
        // SAFETY: the kernel only reads the word.
        unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, 0usize) };
    }
}

/// Wakes the threads that `wait_while` on `word`.
pub fn wake(word: &AtomicU32) {
    // SAFETY: the kernel uses the address only as a key.
    unsafe {
        libc::syscall(
            libc::SYS_futex,
            word.as_ptr(),
            libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG,
            i32::MAX,
        )
    };
}

/// Calls `body`, and then gives `errno` back the value that it had.
pub fn keeping_errno(body: impl FnOnce()) {
    // SAFETY: `errno` is this thread's own.
    let errno = unsafe { libc::__errno_location().read() };
    body();
    // SAFETY: as above.
    unsafe { libc::__errno_location().write(errno) };
}

/// Takes the signal's number, its details and the interrupted context.
pub type SignalHandler = extern "C" fn(c_int, &libc::siginfo_t, *mut c_void);

/// Installs a handler, and gives the function that it replaces, if that is one.
///
/// # Safety
/// `handler` may run wherever the signal can interrupt a thread.
pub unsafe fn handle_signal(
    signal: c_int,
    flags: c_int,
    handler: SignalHandler,
) -> Option<SignalHandler> {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the type that SA_SIGINFO asks
    // for. An earlier one that takes only the number ignores the other arguments.
    unsafe {
        let [mut action, mut before]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = flags | libc::SA_SIGINFO;
        libc::sigaction(signal, &action, &mut before);
        let is_function = ![libc::SIG_DFL, libc::SIG_IGN].contains(&before.sa_sigaction);
        is_function.then(|| std::mem::transmute::<usize, SignalHandler>(before.sa_sigaction))
    }
}

/// The package whose functions are named without a prefix in messages and backtraces.
static ROOT_PACKAGE: Mutex<&str> = Mutex::new("");

pub fn set_root_package(name: &'static str) {
    *lock(&ROOT_PACKAGE) = name;
}

pub fn is_root_package(name: &str) -> bool {
    *lock(&ROOT_PACKAGE) == name
}

/// Takes a lock. A panic aborts the program, so poison means nothing here.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.try_lock().unwrap_or_else(|_| {
        // Its holder may be a collector that waits for this thread, or a thread that one has stopped.
        stop_signal::unblock();
        mutex.lock().unwrap_or_else(PoisonError::into_inner)
    })
}
