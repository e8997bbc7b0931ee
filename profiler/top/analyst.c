#include "top/analyst.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "top/thread.h"

struct analyst {
    struct sprof_live *live;
    pthread_t thread;
    bool is_started;
    int answer_fd;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct question question;
    bool is_asked;
    bool is_busy;
    bool is_closing;
    bool has_failed;
    struct sprof_live_table *answer;
    struct sprof_error error;
};

static void destroy(struct analyst *analyst)
{
    if (analyst->answer_fd >= 0)
        close(analyst->answer_fd);
    sprof_live_table_free(analyst->answer);
    sprof_live_free(analyst->live);
    free(analyst);
}

struct analyst *analyst_new(const struct sprof_input *input, uint64_t window_ns,
                            struct sprof_error *error)
{
    struct analyst *analyst = malloc(sizeof(*analyst));
    if (!analyst) {
        sprof_out_of_memory(error);
        return NULL;
    }
    *analyst = (struct analyst){.live = sprof_live_new(input, window_ns),
                                .answer_fd = -1,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .changed = PTHREAD_COND_INITIALIZER};
    if (analyst->live ? open_bell(&analyst->answer_fd, error) : sprof_out_of_memory(error))
        return analyst;
    destroy(analyst);
    return NULL;
}

static struct sprof_live_table *study(struct sprof_live *live, struct question question,
                                      struct sprof_error *error)
{
    if (question.resets)
        sprof_live_reset(live);
    if (question.updates && !sprof_live_update(live, error))
        return NULL;
    return sprof_live_tabulate(live, &question.query, error);
}

/* Entered and left with the lock held. */
static void answer_question(struct analyst *analyst)
{
    struct question question = analyst->question;
    analyst->question = (struct question){0};
    analyst->is_asked = false;
    analyst->is_busy = true;
    pthread_mutex_unlock(&analyst->lock);
    struct sprof_live_table *table = study(analyst->live, question, &analyst->error);
    pthread_mutex_lock(&analyst->lock);
    analyst->is_busy = false;
    analyst->has_failed = !table;
    if (table && analyst->is_asked) {
        sprof_live_table_free(table);
        return;
    }
    analyst->answer = table;
    eventfd_write(analyst->answer_fd, 1);
}

static void *work(void *context)
{
    struct analyst *analyst = context;
    bool is_left_behind = false;
    pthread_mutex_lock(&analyst->lock);
    while (!analyst->is_closing) {
        if (analyst->is_asked && !analyst->has_failed) {
            answer_question(analyst);
            is_left_behind = analyst->is_closing;
        } else {
            pthread_cond_wait(&analyst->changed, &analyst->lock);
        }
    }
    pthread_mutex_unlock(&analyst->lock);
    if (is_left_behind)
        destroy(analyst);
    return NULL;
}

bool analyst_start(struct analyst *analyst, struct sprof_error *error)
{
    analyst->is_started = start_thread(&analyst->thread, work, analyst, error);
    return analyst->is_started;
}

void analyst_free(struct analyst *analyst)
{
    pthread_mutex_lock(&analyst->lock);
    bool is_busy = analyst->is_busy;
    if (is_busy)
        pthread_detach(analyst->thread);
    analyst->is_closing = true;
    pthread_cond_signal(&analyst->changed);
    pthread_mutex_unlock(&analyst->lock);
    if (is_busy)
        return;
    if (analyst->is_started)
        pthread_join(analyst->thread, NULL);
    destroy(analyst);
}

const struct sprof_record_listener *analyst_listener(const struct analyst *analyst)
{
    return sprof_live_listener(analyst->live);
}

/* With the lock held. A failure stays to be told. */
static struct sprof_live_table *take_answer(struct analyst *analyst)
{
    eventfd_t rings;
    if (!analyst->has_failed)
        eventfd_read(analyst->answer_fd, &rings);
    struct sprof_live_table *table = analyst->answer;
    analyst->answer = NULL;
    return table;
}

void analyst_ask(struct analyst *analyst, struct question question)
{
    pthread_mutex_lock(&analyst->lock);
    sprof_live_table_free(take_answer(analyst));
    question.resets |= analyst->question.resets;
    question.updates |= analyst->question.updates;
    analyst->question = question;
    analyst->is_asked = true;
    pthread_cond_signal(&analyst->changed);
    pthread_mutex_unlock(&analyst->lock);
}

int analyst_fd(const struct analyst *analyst)
{
    return analyst->answer_fd;
}

struct sprof_live_table *analyst_answer(struct analyst *analyst, struct sprof_error *error)
{
    pthread_mutex_lock(&analyst->lock);
    struct sprof_live_table *table = take_answer(analyst);
    if (!table)
        *error = analyst->error;
    pthread_mutex_unlock(&analyst->lock);
    return table;
}
