/* A live profile holds a running recorder's most recent samples, in bounded memory.
 * The recorder's thread feeds it through the listener, and never waits for names. One other thread
 * at a time may update, reset and tabulate it. */
#ifndef SPROF_LIVE_H
#define SPROF_LIVE_H

#include "sprof/input.h"
#include "sprof/recorder.h"

#define SPROF_LIVE_MAX_ROWS 2000

enum sprof_live_view {
    SPROF_LIVE_FUNCTIONS,
    SPROF_LIVE_CALLERS, /* `self` is then the function's own cost, when called from the row */
    SPROF_LIVE_LINES,
    SPROF_LIVE_THREADS,
    SPROF_LIVE_WAITS, /* of the wall clock, whatever the event */
};

struct sprof_live_query {
    enum sprof_live_view view;
    uint32_t event;    /* among the sampled events, from the wall clock if any; it wraps round */
    int32_t tid;       /* 0: every thread */
    uint64_t function; /* a row's: whose callers or lines. 0: the lines of every function */
    bool by_total;
};

/* Its strings are bytes from outside, and never NULL. */
struct sprof_live_row {
    uint64_t id;        /* the same in every table */
    uint64_t function;  /* likewise; 0 when the row has none */
    int32_t tid;        /* of a thread's row */
    const char *name;   /* of the function or thread */
    const char *place;  /* the module, FILE:LINE, process, or state and lock */
    const char *source; /* of a line; else "" */
    uint64_t samples;   /* in `self` */
    double self;        /* shares, from 0 to 1, of the event in the chosen threads */
    double total;
};

struct sprof_live_table {
    const char *event;
    bool lacks_counters; /* and so the event is a clock */
    uint32_t event_index;
    uint32_t event_count;
    uint64_t span_ns;     /* that the figures cover */
    uint64_t samples;     /* of the event in the chosen threads */
    uint64_t lost;        /* of any event and thread */
    double whole_stacks;  /* as in a report; NaN when unknown */
    double named;         /* likewise */
    const char *sampling; /* like "a timer on each CPU, stacks copied by BPF"; "" when unknown */
    const struct sprof_live_row *rows;
    size_t row_count;
    const char *const *notes;
    size_t note_count;
};

struct sprof_live;

/* Keeps the last `window_ns`, or less where that would take too much memory. `input` has no paths
 * or filters, and must outlive it. NULL when memory runs out. */
struct sprof_live *sprof_live_new(const struct sprof_input *input, uint64_t window_ns);
void sprof_live_free(struct sprof_live *live);

const struct sprof_record_listener *sprof_live_listener(struct sprof_live *live);

/* Takes in and names the batches that have ended. Slow at a large binary's first sample. */
bool sprof_live_update(struct sprof_live *live, struct sprof_error *error);

/* Forgets the samples of every batch that has ended. */
void sprof_live_reset(struct sprof_live *live);

/* The hottest rows as of the last update. The table does not depend on the profile afterwards. */
struct sprof_live_table *sprof_live_tabulate(struct sprof_live *live,
                                             const struct sprof_live_query *query,
                                             struct sprof_error *error);
void sprof_live_table_free(struct sprof_live_table *table);

#endif
