/* What Rust cannot express: fast thread-local words, non-local jumps, registers and stacks. */

#include <setjmp.h>
#include <stddef.h>
#include <stdlib.h>
#include <ucontext.h>

/* Written by build.rs from sspur_library::abi: W, R, some constants, and the prototypes of ss_*. */
#include "abi.h"

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

typedef void (*Callback)(void *);

/* How many recursive calls are under way. */
THREAD_LOCAL W DEPTH_COUNTER;

W *sspur_depth(void) { return &DEPTH_COUNTER; }

/* Free objects of one size that lie side by side. The classes without pointers come second. */
struct Run {
  W *next, *limit;
};
static THREAD_LOCAL struct Run runs[2 * CLASSES];

struct Run *sspur_runs(void) { return runs; }

W *sspur_allocate_slowly(size_t words, _Bool leaf);

static inline W *allocate(size_t words, _Bool leaf) {
  if (__builtin_expect(words <= EXACT_WORDS, 1)) {
    struct Run *run = &runs[words + (leaf ? CLASSES : 0)];
    W *object = run->next;
    if (__builtin_expect(object != run->limit, 1)) {
      run->next = object + words;
      return object;
    }
  }
  return sspur_allocate_slowly(words, leaf);
}

W ss_alloc(W words) { return (W)allocate(words, 0); }
W *sspur_alloc_leaf(size_t words) { return allocate(words, 1); }

/* Defines ss_newN, which makes an object of its N arguments. The slow path is a function of its
   own, so that the fast one saves no register. */
#define UNPACK(...) __VA_ARGS__
#define DEFINE_NEW(words, parameters, arguments)                                \
  struct Words##words { W word[words]; };                                       \
  static __attribute__((noinline, cold)) W new_slowly##words parameters {       \
    struct Words##words *object = (void *)sspur_allocate_slowly(words, 0);      \
    *object = (struct Words##words){{UNPACK arguments}};                        \
    return (W)object;                                                           \
  }                                                                             \
  W ss_new##words parameters {                                                  \
    W *object = runs[words].next;                                               \
    if (object == runs[words].limit) return new_slowly##words arguments;        \
    runs[words].next = object + words;                                          \
    *(struct Words##words *)object = (struct Words##words){{UNPACK arguments}}; \
    return (W)object;                                                           \
  }

DEFINE_NEW(1, (W a), (a))
DEFINE_NEW(2, (W a, W b), (a, b))
DEFINE_NEW(3, (W a, W b, W c), (a, b, c))
DEFINE_NEW(4, (W a, W b, W c, W d), (a, b, c, d))
DEFINE_NEW(5, (W a, W b, W c, W d, W e), (a, b, c, d, e))
DEFINE_NEW(6, (W a, W b, W c, W d, W e, W f), (a, b, c, d, e, f))
_Static_assert(MAX_FILLED_WORDS == 6, "one DEFINE_NEW for each size");

/* These are the structs of control/handlers.rs. */
struct Arm {
  W operation, instance;
  struct Code { R (*call)(struct Code *, void *frame, W arguments); } *code;
};
struct Frame {
  struct Frame *outer;
  struct Arm *arms;
  size_t arm_count;
  void *deferred;
  R outcome;
};
static THREAD_LOCAL struct Frame *innermost;

void *sspur_innermost(void) { return &innermost; }

R sspur_perform_slowly(W operation, W instance, W arguments, W unhandled);

/* The first arm for an operation nearly always serves, with the very same descriptor. */
R ss_perform(W operation, W instance, W arguments, W unhandled) {
  struct Frame *first = innermost;
  for (struct Frame *frame = first; __builtin_expect(frame != 0, 1); frame = frame->outer) {
    struct Arm *arm = frame->arms;
    for (size_t left = frame->arm_count; __builtin_expect(left != 0, 1); left--, arm++) {
      if (__builtin_expect(arm->operation != operation, 0)) continue;
      if (__builtin_expect(arm->instance != instance, 0)) goto slowly;
      innermost = frame->outer;
      R outcome = arm->code->call(arm->code, frame, arguments);
      innermost = first;
      if (__builtin_expect(outcome.status == RESUME, 1)) return (R){outcome.value, 0};
      frame->outcome = outcome;
      return (R){0, -(W)frame};
    }
  }
slowly:
  return sspur_perform_slowly(operation, instance, arguments, unhandled);
}

static THREAD_LOCAL jmp_buf *landing;

/* Calls `body`, and says whether it was left by sspur_jump. */
_Bool sspur_try(Callback body, void *argument) {
  jmp_buf here, *outer = landing;
  if (_setjmp(here)) {
    landing = outer;
    return 1;
  }
  landing = &here;
  body(argument);
  landing = outer;
  return 0;
}

_Noreturn void sspur_jump(void) {
  if (!landing) abort();
  _longjmp(*landing, 1);
}

/* Calls `body` with every register of the caller stored on the stack. */
void sspur_with_registers_saved(Callback body, void *argument) {
  __builtin_unwind_init();
  body(argument);
  __asm__ volatile("" ::: "memory"); /* A tail call would restore them first. */
}

/* sspur_on_stack calls `body` on another stack. */
#ifdef __x86_64__

/* The functions of ucontext.h would make four system calls. */
__asm__(".pushsection .text.sspur_on_stack, \"ax\", @progbits\n"
        ".globl sspur_on_stack\n"
        ".type sspur_on_stack, @function\n"
        "sspur_on_stack:\n"
        "  .cfi_startproc\n"
        "  .cfi_undefined %rip\n" /* A backtrace ends here. */
        "  push %rbp\n"
        "  mov %rsp, %rbp\n"
        "  lea (%rdx, %rcx), %rsp\n"
        "  xchg %rdi, %rsi\n"
        "  call *%rsi\n"
        "  leave\n"
        "  ret\n"
        "  .cfi_endproc\n"
        ".size sspur_on_stack, . - sspur_on_stack\n"
        ".popsection");

#else

static THREAD_LOCAL struct {
  Callback body;
  void *argument;
} pending;

static void run_pending(void) { pending.body(pending.argument); }

void sspur_on_stack(Callback body, void *argument, void *low, size_t size) {
  ucontext_t caller, callee;
  volatile _Bool entered = 0;
  pending.body = body;
  pending.argument = argument;
  /* Not swapcontext, about which AddressSanitizer prints a warning. */
  getcontext(&caller);
  if (entered) return;
  entered = 1;
  getcontext(&callee);
  callee.uc_stack.ss_sp = low;
  callee.uc_stack.ss_size = size;
  callee.uc_link = &caller;
  makecontext(&callee, run_pending, 0);
  setcontext(&callee);
}

#endif
