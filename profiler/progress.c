#include "progress.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/vec.h"

#define QUIET_NS SPROF_NS_PER_S
#define REFRESH_NS (200 * SPROF_NS_PER_MS)
#define ERASE_LINE "\r\033[K"

enum {
    MAX_LINE = 120
};

/* A thread draws it, since naming a large binary is one long call. */
static struct {
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t stopped;
    bool is_stopped;
    bool is_shown;
    char activity[MAX_LINE / 2];
} progress = {
    .lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER, .activity = "reading"};

static void draw(uint64_t elapsed_ns)
{
    struct winsize size = {0};
    if (tcgetpgrp(STDERR_FILENO) != getpgrp() || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    char line[MAX_LINE];
    snprintf(line, sizeof(line), "sprof: %s (%u s)", progress.activity,
             (unsigned)(elapsed_ns / SPROF_NS_PER_S));
    fprintf(stderr, ERASE_LINE "%.*s", size.ws_col > 0 ? size.ws_col - 1 : MAX_LINE, line);
    progress.is_shown = true;
}

static void *keep_drawing(void *unused)
{
    uint64_t start_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    pthread_mutex_lock(&progress.lock);
    for (uint64_t due_ns = start_ns + QUIET_NS; !progress.is_stopped;) {
        struct timespec due = {(time_t)(due_ns / SPROF_NS_PER_S), (long)(due_ns % SPROF_NS_PER_S)};
        pthread_cond_clockwait(&progress.stopped, &progress.lock, CLOCK_MONOTONIC, &due);
        uint64_t now_ns = sprof_clock_ns(CLOCK_MONOTONIC);
        if (progress.is_stopped || now_ns < due_ns)
            continue;
        draw(now_ns - start_ns);
        due_ns = now_ns + REFRESH_NS;
    }
    pthread_mutex_unlock(&progress.lock);
    return unused;
}

static ssize_t write_after_progress(void *unbuffered, const char *bytes, size_t size)
{
    progress_stop();
    size_t written = fwrite(bytes, 1, size, unbuffered);
    return fflush(unbuffered) == 0 ? (ssize_t)written : 0;
}

/* What goes down a pipe may come out on the terminal too. */
static bool stop_at_first_output(void)
{
    struct stat status;
    if (fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode))
        return true;
    FILE *watched =
        fopencookie(stdout, "w", (cookie_io_functions_t){.write = write_after_progress});
    if (!watched)
        return false;
    if (isatty(STDOUT_FILENO))
        setlinebuf(watched);
    stdout = watched;
    return true;
}

void progress_start(void)
{
    const char *type = getenv("TERM");
    if (isatty(STDERR_FILENO) && !(type && strcmp(type, "dumb") == 0) && stop_at_first_output())
        progress.has_thread = pthread_create(&progress.thread, NULL, keep_drawing, NULL) == 0;
}

void progress_stop(void)
{
    if (!progress.has_thread)
        return;
    progress_hide();
    progress.is_stopped = true;
    pthread_cond_signal(&progress.stopped);
    progress_resume();
    pthread_join(progress.thread, NULL);
    progress.has_thread = false;
}

void progress_take(void *context, const char *activity)
{
    (void)context;
    pthread_mutex_lock(&progress.lock);
    snprintf(progress.activity, sizeof(progress.activity), "%s", activity);
    pthread_mutex_unlock(&progress.lock);
}

void progress_hide(void)
{
    pthread_mutex_lock(&progress.lock);
    if (progress.is_shown)
        fputs(ERASE_LINE, stderr);
    progress.is_shown = false;
}

void progress_resume(void)
{
    pthread_mutex_unlock(&progress.lock);
}
