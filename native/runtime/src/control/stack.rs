//! The large stacks on which programs run, and the trap for overflowing one.

use std::cell::{Cell, OnceCell};
use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::Mutex;

use crate::machine::trap::{self, Trap, trap};
use crate::machine::{self, lock, stop_signal};
use crate::memory;

/// Room for a million nested calls of 4 KB each. Only what is touched takes memory.
const STACK_BYTES: usize = 4 << 30;
/// The stack on which an overflow is handled, at the very bottom.
const SIGNAL_STACK_BYTES: usize = 128 << 10;
/// Wide enough that no frame steps over it.
const GUARD_BYTES: usize = 512 << 10;

thread_local! {
    static GUARD_START: Cell<usize> = const { Cell::new(0) };
    static OWN_STACK: OnceCell<Option<Stack>> = const { OnceCell::new() };
}

/// How many stacks there are, and how many bytes they take.
static RESERVED: Mutex<(usize, usize)> = Mutex::new((0, 0));

struct Stack(Range<usize>);

impl Stack {
    fn reserve() -> Option<Stack> {
        let mut reserved = lock(&RESERVED);
        let (count, bytes) = *reserved;
        // Under `ulimit -v` the stacks share 3/8 of the limit, and each is smaller than the last.
        let size = match machine::address_space_limit() {
            Some(limit) => (limit / 8 * 3).saturating_sub(bytes) / (count + 3),
            None => STACK_BYTES,
        };
        let stack = Stack(machine::reserve(size.min(STACK_BYTES))?);
        *reserved = (count + 1, bytes + stack.0.len());
        drop(reserved);
        // SAFETY: the range lies in the new mapping.
        let guarded =
            unsafe { libc::mprotect(stack.guard_start() as _, GUARD_BYTES, libc::PROT_NONE) == 0 };
        guarded.then_some(stack)
    }

    /// # Safety
    /// No thread runs on the stack, now or later.
    unsafe fn unmap(&self) {
        // SAFETY: the mapping is ours, and the caller says that it is unused.
        unsafe { libc::munmap(self.0.start as _, self.0.len()) };
        let (count, bytes) = &mut *lock(&RESERVED);
        *count -= 1;
        *bytes -= self.0.len();
    }

    fn guard_start(&self) -> usize {
        self.0.start + SIGNAL_STACK_BYTES
    }

    fn usable(&self) -> Range<usize> {
        self.guard_start() + GUARD_BYTES..self.0.end
    }

    /// Lets this thread handle an overflow of this stack.
    ///
    /// # Safety
    /// The stack stays mapped for as long as this thread can fault.
    unsafe fn watch(&self) {
        GUARD_START.set(self.guard_start());
        let spare = libc::stack_t {
            ss_sp: self.0.start as _,
            ss_flags: 0,
            ss_size: SIGNAL_STACK_BYTES,
        };
        // SAFETY: nothing else uses that part of the mapping, and the caller says that it stays.
        unsafe { libc::sigaltstack(&spare, std::ptr::null_mut()) };
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        if memory::is_attached() {
            // Either the thread is running `exit` on this very stack, which must stay mapped, or it
            // is dropping a new stack whose guard could not be made. Its runs are in use in both cases.
            return;
        }
        memory::release_thread();
        // SAFETY: a thread runs on its stack only while it is attached.
        unsafe { self.unmap() };
    }
}

/// Calls `body`, which may make values, on a large stack that this thread keeps for the purpose.
pub fn enter<T>(body: impl FnOnce() -> T) -> Result<T, Trap> {
    let body = || trap::catch(body);
    if memory::is_attached() {
        return memory::unparked(body);
    }
    let usable = OWN_STACK.with(|stack| {
        stack
            .get_or_init(Stack::reserve)
            .as_ref()
            .map(Stack::usable)
    });
    let usable = usable.ok_or_else(|| Trap::new("out of memory"))?;
    // SAFETY: the stack is this thread's, and is unused while the thread is not attached. `body`
    // catches every trap.
    stop_signal::keeping_mask(|| unsafe {
        machine::on_stack(usable.clone(), || memory::attached(usable, body))
    })
}

/// Starts a thread that may hold values and never ends, and says whether that worked.
pub fn spawn(body: fn() -> !) -> bool {
    type Start = (Stack, fn() -> !);
    extern "C" fn start(argument: *mut c_void) -> *mut c_void {
        // SAFETY: the argument is the box made below.
        let (stack, body) = *unsafe { Box::from_raw(argument.cast::<Start>()) };
        // SAFETY: the thread never ends, so it never drops its stack.
        unsafe { stack.watch() };
        // Thread-local variables lie above `top`. They are left out of the roots, because the
        // allocator's would keep free objects alive.
        machine::with_stack_pointer(|top| {
            // SAFETY: the thread is new and runs on this stack. A trap that left `body` would abort.
            stop_signal::keeping_mask(|| unsafe {
                memory::attached(stack.usable().start..top, || {
                    memory::settle();
                    body()
                })
            })
        })
    }
    let Some(stack) = Stack::reserve() else {
        return false;
    };
    let usable = stack.usable();
    let argument = Box::into_raw(Box::<Start>::new((stack, body)));
    // SAFETY: the attributes are initialised before use, and the thread takes over stack and box.
    unsafe {
        let (mut thread, mut attributes) = (0, std::mem::zeroed());
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstack(&mut attributes, usable.start as _, usable.len());
        let started = libc::pthread_create(&mut thread, &attributes, start, argument.cast()) == 0;
        libc::pthread_attr_destroy(&mut attributes);
        if !started {
            (*argument).0.unmap();
        }
        started
    }
}

/// Turns a stack overflow into a trap. Call it inside `enter`. Only a program does: a library leaves
/// the handling of faults to its host.
pub fn trap_on_overflow() {
    OWN_STACK.with(|stack| {
        if let Some(Some(stack)) = stack.get() {
            // SAFETY: the stack is dropped only as the thread ends.
            unsafe { stack.watch() };
        }
    });
    // SAFETY: after an overflow the handler leaves the interrupted code for good, and after any other
    // fault it ends the process.
    unsafe { machine::handle_signal(libc::SIGSEGV, libc::SA_ONSTACK | libc::SA_NODEFER, fault) };
}

extern "C" fn fault(signal: c_int, details: &libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the details of SIGSEGV hold an address.
    let address = unsafe { details.si_addr() } as usize;
    let guard = GUARD_START.get();
    if guard != 0 && (guard..guard + GUARD_BYTES).contains(&address) {
        // The overflow may have happened in an extern.
        memory::unpark();
        trap("stack overflow");
    }
    // SAFETY: these calls end the process as the fault would have without a handler.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}
