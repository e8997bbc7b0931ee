#include "push/follow.h"

#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "message.h"
#include "sprof/pyroscope.h"
#include "support/clock.h"

/* Whoever stops the recorder waits this long at most; what is unsent stays queued. */
#define CLOSING_TIME_NS (10 * SPROF_NS_PER_S)

enum {
    /* A tenth of the share of a busy thread. With less, a saturated host would send nothing. */
    NICENESS = 10
};

/* Sends on a thread of its own, so that a slow server never keeps a recording waiting until
 * rotation deletes it. */
struct sender {
    struct server *server;
    const struct queue *queue;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool has_news;
    bool closing;
    struct sprof_error last_complaint;
};

static void tell(struct sender *sender, bool *flag)
{
    pthread_mutex_lock(&sender->lock);
    *flag = true;
    pthread_cond_signal(&sender->changed);
    pthread_mutex_unlock(&sender->lock);
}

/* Waits for a new body, or else for `delay_ns`. True when the input has ended. */
static bool await(struct sender *sender, uint64_t delay_ns)
{
    uint64_t until_ns = sprof_clock_ns(CLOCK_MONOTONIC) + delay_ns;
    struct timespec until = {(time_t)(until_ns / SPROF_NS_PER_S),
                             (long)(until_ns % SPROF_NS_PER_S)};
    pthread_mutex_lock(&sender->lock);
    while (!sender->closing && (delay_ns > 0 || !sender->has_news)) {
        if (delay_ns == 0)
            pthread_cond_wait(&sender->changed, &sender->lock);
        else if (pthread_cond_clockwait(&sender->changed, &sender->lock, CLOCK_MONOTONIC, &until) !=
                 0)
            break;
    }
    sender->has_news = false;
    bool closing = sender->closing;
    pthread_mutex_unlock(&sender->lock);
    return closing;
}

/* False when the server has to be tried again later. */
static bool send_queue(struct sender *sender)
{
    struct queued entry;
    for (char *body; (body = queue_peek(sender->queue, &entry)) != NULL;) {
        struct sprof_error error = {""};
        enum server_answer answer = server_post(sender->server, body, &error);
        free(body);
        bool keep = answer == SERVER_BUSY || answer == SERVER_SHUTS_OUT;
        if (answer == SERVER_REFUSED_IT)
            notice("%s; that profile is dropped", error.message);
        else if (keep && strcmp(error.message, sender->last_complaint.message) != 0)
            notice("%s; profiles wait in %s", error.message, sender->queue->path);
        sender->last_complaint = error;
        if (keep)
            return false;
        queue_remove(sender->queue, &entry);
    }
    return true;
}

static void *send_until_closed(void *context)
{
    struct sender *sender = context;
    for (bool closing = false;;) {
        bool sent = send_queue(sender);
        if (closing)
            return sent ? sender : NULL;
        closing = await(sender, sent ? 0 : sender->server->retry_delay_ns);
    }
}

static bool enqueue(void *context, const char *body, struct sprof_error *error)
{
    struct sender *sender = context;
    bool added = queue_add(sender->queue, body, error);
    tell(sender, &sender->has_news);
    return added;
}

static bool enqueue_input(struct sender *sender, struct sprof_strings labels)
{
    const struct sprof_pyroscope_options options = {sizeof(options), labels, enqueue, sender};
    bool all_queued = true;
    char *path = NULL;
    for (size_t capacity = 0; getdelim(&path, &capacity, '\0', stdin) > 0;) {
        const struct sprof_input input = {.size = sizeof(input),
                                          .paths = {(const char *[]){path}, 1}};
        struct sprof_error error;
        if (!sprof_pyroscope_bodies(&input, &options, &error)) {
            notice("%s is not pushed: %s", path, error.message);
            all_queued = false;
        }
        /* A recorder keeps each file until this receipt. Other input is no socket, and gets none.
         */
        send(STDIN_FILENO, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
        /* Debug information takes far more memory than the wait for the next file needs. */
        malloc_trim(0);
    }
    free(path);
    return all_queued;
}

int push_from_input(struct server *server, const struct queue *queue, struct sprof_strings labels)
{
    /* The recorder takes these signals too, and has a last file to hand over. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    setpriority(PRIO_PROCESS, 0, NICENESS);
    struct sender sender = {server, queue, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                            .closing = false};
    pthread_t thread;
    int cause = pthread_create(&thread, NULL, send_until_closed, &sender);
    if (cause != 0)
        return failure("cannot start a thread: %s", strerror(cause));
    bool all_queued = enqueue_input(&sender, labels);
    server->deadline_ns = sprof_clock_ns(CLOCK_MONOTONIC) + CLOSING_TIME_NS;
    tell(&sender, &sender.closing);
    void *all_sent;
    pthread_join(thread, &all_sent);
    if (!all_sent)
        return failure("unsent profiles stay in %s, for the next push through that queue",
                       queue->path);
    return all_queued ? EXIT_SUCCESS : EXIT_FAILURE;
}
