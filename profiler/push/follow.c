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
    NICENESS = 10,
    BUSY_ANSWERS_OF_AN_OUTAGE = 3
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
    enum server_answer last_answer;
    bool was_limited;
    uint64_t taken_count;
    /* A body that failed waits behind those that have not been tried, and takes turns with the
     * others that failed. So one that can never pass holds up none. */
    struct queued last_new;
    struct queued last_retried;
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

/* False when the body stays in the queue. Frees it. */
static bool send_body(struct sender *sender, char *body, const struct queued *entry)
{
    struct sprof_error error;
    enum server_answer answer = server_post(sender->server, body, &error);
    free(body);
    sender->last_answer = answer;
    sender->was_limited |= answer == SERVER_LIMITS_IT;
    sender->taken_count += answer == SERVER_TOOK_IT;
    if (answer == SERVER_REFUSED_IT)
        notice("%s; that profile is dropped", error.message);
    if (answer == SERVER_TOOK_IT || answer == SERVER_REFUSED_IT) {
        queue_remove(sender->queue, entry);
        return true;
    }
    if (strcmp(error.message, sender->last_complaint.message) != 0)
        notice("%s; profiles wait in %s", error.message, sender->queue->path);
    sender->last_complaint = error;
    return false;
}

static char *next_body(struct sender *sender, struct queued *entry)
{
    char *body = queue_next(sender->queue, &sender->last_new);
    *entry = sender->last_new;
    if (body)
        return body;
    body = queue_next(sender->queue, &sender->last_retried);
    if (!body) {
        sender->last_retried = (struct queued){""};
        body = queue_next(sender->queue, &sender->last_retried);
    }
    *entry = sender->last_retried;
    return body;
}

/* False when the server has to be tried again later. */
static bool send_until_failure(struct sender *sender)
{
    struct queued entry;
    for (char *body; (body = next_body(sender, &entry)) != NULL;)
        if (!send_body(sender, body, &entry))
            return false;
    sender->last_complaint = (struct sprof_error){""};
    return true;
}

static bool has_time_for(const struct sender *sender, uint64_t delay_ns)
{
    return sprof_clock_ns(CLOCK_MONOTONIC) + delay_ns < sender->server->deadline_ns;
}

/* Tries each body once, unless the server seems down. False when any stays. */
static bool send_each(struct sender *sender)
{
    bool all_sent = true;
    struct queued entry = {""};
    int busy_in_a_row = 0;
    for (char *body; (body = queue_next(sender->queue, &entry)) != NULL;) {
        all_sent &= send_body(sender, body, &entry);
        busy_in_a_row = sender->last_answer == SERVER_BUSY ? busy_in_a_row + 1 : 0;
        if (sender->last_answer == SERVER_SHUTS_OUT || busy_in_a_row == BUSY_ANSWERS_OF_AN_OUTAGE ||
            !has_time_for(sender, 0))
            return false;
    }
    return all_sent;
}

/* A large last profile meets the server's rate limit, so this goes on while waiting helps. */
static bool send_the_rest(struct sender *sender)
{
    for (bool waited = false;; waited = true) {
        uint64_t taken_before = sender->taken_count;
        sender->was_limited = false;
        if (send_each(sender))
            return true;
        if (!sender->was_limited || (waited && sender->taken_count == taken_before) ||
            !has_time_for(sender, SPROF_NS_PER_S))
            return false;
        sleep(1);
    }
}

static void *send_until_closed(void *context)
{
    struct sender *sender = context;
    for (bool closing = false; !closing;)
        closing = await(sender, send_until_failure(sender) ? 0 : sender->server->retry_delay_ns);
    return send_the_rest(sender) ? sender : NULL;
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
    const struct sprof_pyroscope_options options = {labels, enqueue, sender};
    bool all_queued = true;
    char *path = NULL;
    for (size_t capacity = 0; getdelim(&path, &capacity, '\0', stdin) > 0;) {
        const struct sprof_input input = {.paths = {(const char *[]){path}, 1}};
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
