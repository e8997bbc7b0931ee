#include "top/thread.h"

#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>

#include "support/thread.h"

bool start_thread(pthread_t *thread, void *(*work)(void *), void *context,
                  struct sprof_error *error)
{
    int cause = sprof_start_thread(thread, work, context);
    return cause == 0 || sprof_fail(error, "cannot start a thread: %s", strerror(cause));
}

bool open_bell(int *fd, struct sprof_error *error)
{
    *fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return *fd >= 0 || sprof_fail(error, "cannot make an eventfd: %m");
}

bool is_ready(int fd, int timeout_ms)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    return poll(&watch, 1, timeout_ms) > 0;
}
