/* Preloaded into gcc. When the preprocessor tries a header that is not there, this appends the path to
   a log and makes no call that is stopped. Every other `open` goes to the kernel, and is observed.

   It includes only the kernel's headers, so that it loads with any C library. */

#ifdef __x86_64__
#include <asm/errno.h>
#include <asm/fcntl.h>
#include <asm/unistd.h>

#define AT_FDCWD -100

int *__errno_location(void);
char *getenv(const char *name);

static const long unstopped =
#include "mark.in"
    ;

static long call(long number, long first, long second, long third, long fourth) {
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third), "r"(r10) : "rcx", "r11", "memory");
    return number;
}

/* The log is the rest of the file that we were loaded from, as /proc/self/fd/NUMBER. */
static long log_descriptor(void) {
    static long number;
    if (number == 0) {
        for (const char *at = getenv("LD_PRELOAD"); at && *at; at++)
            number = *at >= '0' && *at <= '9' ? number * 10 + *at - '0' : 0;
    }
    return number > 0 ? number : -1;
}

static int is_logged_miss(const char *path) {
    if (call(__NR_faccessat, AT_FDCWD, (long)path, 0, unstopped) != -ENOENT)
        return 0;
    long size = 0;
    while (path[size++]) {
    }
    return call(__NR_write, log_descriptor(), (long)path, size, 0) == size;
}

/* On x86-64 a variadic call passes `mode` as a plain one does. */
int open(const char *path, int flags, int mode) {
    int is_header = flags == (O_RDONLY | O_NOCTTY);
    long result = is_header && is_logged_miss(path) ? -ENOENT : call(__NR_openat, AT_FDCWD, (long)path, flags, mode);
    if (result >= 0)
        return result;
    *__errno_location() = -result;
    return -1;
}

int open64(const char *path, int flags, int mode) __attribute__((alias("open")));
#endif
