#include "record/watchdog.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/signals.h"
#include "support/clock.h"
#include "support/file.h"

enum {
    PATIENCE_MS = 3000,
    /* In steps, so that a pause of sprof does not use the patience up. */
    STEP_MS = 100,
    /* A recorder that has used this much CPU time meanwhile is slow, not stuck. */
    LEAST_WORK_NS = SPROF_NS_PER_MS
};

static pid_t watched_command;
static atomic_bool dismissed;

static int64_t work_of_others_ns(void)
{
    int64_t own_ns = (int64_t)sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return (int64_t)sprof_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
}

static void await_standstill(void)
{
    int64_t work_ns = work_of_others_ns();
    for (int waited_ms = 0; waited_ms < PATIENCE_MS && !dismissed;) {
        poll(NULL, 0, STEP_MS);
        waited_ms += STEP_MS;
        if (work_of_others_ns() - work_ns >= LEAST_WORK_NS) {
            work_ns = work_of_others_ns();
            waited_ms = 0;
        }
    }
}

/* Without stdio, whose lock a stuck thread may hold. */
static void explain(void)
{
    static const char message[] = "sprof: the output has stalled, so the recording is left "
                                  "incomplete; record to a local disk, or a faster reader\n";
    struct pollfd errors = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&errors, 1, 0) > 0)
        sprof_write_all(STDERR_FILENO, message, sizeof(message) - 1);
}

static void *watch(void *unused)
{
    /* A table of descriptors that threads share is slow to grow, and an attach opens thousands. */
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE);
    int signal_fd = open_stop_signals();
    if (signal_fd < 0)
        return unused;
    struct pollfd stop = {.fd = signal_fd, .events = POLLIN};
    while (poll(&stop, 1, -1) < 0 && errno == EINTR)
        continue;
    await_standstill();
    if (dismissed)
        return unused;
    if (watched_command != 0)
        pass_on_signal(watched_command, signal_fd);
    explain();
    _exit(EXIT_FAILURE);
}

bool watchdog_start(pid_t command)
{
    watched_command = command;
    pthread_t thread;
    errno = pthread_create(&thread, NULL, watch, NULL);
    return errno == 0 && pthread_detach(thread) == 0;
}

void watchdog_dismiss(void)
{
    dismissed = true;
}
