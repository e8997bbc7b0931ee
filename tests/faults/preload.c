/* Preloaded into sprof, this fails its allocation number SPROF_FAILED_ALLOCATION, and with a "+"
 * after the number every later one too. The programs that sprof starts are left alone. */
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "preload.h"

#define EXPORTED __attribute__((visibility("default")))

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *old, size_t size) __asm__("__libc_realloc");

static atomic_ulong allocations;
static unsigned long failed_number;
static bool stays_failed;
static pid_t victim;

static int create(const char *path)
{
    return open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

__attribute__((constructor)) static void start(void)
{
    void *frame;
    backtrace(&frame, 1); /* The first call allocates. */
    const char *setting = getenv(FAILED_ALLOCATION_VARIABLE);
    char *end;
    failed_number = strtoul(setting ? setting : "0", &end, 10);
    stays_failed = *end == '+';
    unsetenv("LD_PRELOAD");
    victim = getpid();
}

__attribute__((destructor)) static void finish(void)
{
    if (failed_number != 0 || getpid() != victim)
        return;
    int fd = create(ALLOCATION_COUNT_FILE);
    dprintf(fd, "%lu\n", atomic_load(&allocations));
    close(fd);
}

static bool must_fail(void)
{
    unsigned long number = victim ? ++allocations : 0;
    if (failed_number == 0 || number < failed_number || (number > failed_number && !stays_failed) ||
        getpid() != victim)
        return false;
    if (number == failed_number) {
        void *frames[16];
        int fd = create(FAILED_CALLERS_FILE);
        backtrace_symbols_fd(frames, backtrace(frames, sizeof(frames) / sizeof(*frames)), fd);
        close(fd);
    }
    errno = ENOMEM;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
EXPORTED void *malloc(size_t size)
{
    return must_fail() ? NULL : real_malloc(size);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : real_calloc(count, size);
}

EXPORTED void *realloc(void *old, size_t size)
{
    return size > 0 && must_fail() ? NULL : real_realloc(old, size);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
