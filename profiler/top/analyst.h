/* Updates and tabulates a live profile on a thread of its own, so that keys work while a large
 * binary is read. */
#ifndef SPROF_PROFILER_TOP_ANALYST_H
#define SPROF_PROFILER_TOP_ANALYST_H

#include "sprof/live.h"

struct question {
    struct sprof_live_query query;
    bool resets;  /* first */
    bool updates; /* next */
};

struct analyst;

/* What `input` points to must last until the exit. NULL after a failure. */
struct analyst *analyst_new(const struct sprof_input *input, uint64_t window_ns,
                            struct sprof_error *error);

/* A thread that is still reading a binary is not waited for; it frees everything itself. */
void analyst_free(struct analyst *analyst);

const struct sprof_record_listener *analyst_listener(const struct analyst *analyst);

/* Once, after any fork. */
bool analyst_start(struct analyst *analyst, struct sprof_error *error);

/* Only the latest question is answered, with the resets and updates of those that it replaces. */
void analyst_ask(struct analyst *analyst, struct question question);

/* Readable when the answer is there. */
int analyst_fd(const struct analyst *analyst);

/* Call it when the descriptor is readable. The caller frees the table. NULL after a failure. */
struct sprof_live_table *analyst_answer(struct analyst *analyst, struct sprof_error *error);

#endif
