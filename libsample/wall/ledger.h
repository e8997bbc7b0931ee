/* Turns looks and CPU samples into samples of the wall clock, which add up to each thread's life.
 *
 * A look gives the stack of a wait, but /proc shows none for a thread that is awake. So that time
 * is owed until the thread's CPU samples pay for it: as running, and as runnable by what the
 * scheduler says that it waited for a CPU. */
#ifndef SPROF_WALL_LEDGER_H
#define SPROF_WALL_LEDGER_H

#include "decode/record.h"
#include "sprof/error.h"
#include "sprof/run.h"
#include "wall/poller.h"

/* Set the first three fields and zero the rest. */
struct sprof_ledger {
    void *context;
    bool (*emit)(void *context, const struct sprof_record *sample, struct sprof_error *error);
    uint64_t tick_ns; /* the poller's, as last planned */

    struct sprof_map accounts; /* by tid */
    int64_t overpaid_ns;       /* by the CPU samples of threads that have ended */
    int64_t missed_ns;         /* of the lives of brief threads, less what they got too much */
    uint64_t time_ns;          /* of the last sample */
};

/* Since when a thread is known to live. */
struct sprof_arrival {
    uint64_t time_ns;
    bool is_birth;
};

/* `*is_new` is false if it has an account already. False when memory runs out. */
bool sprof_ledger_open(struct sprof_ledger *ledger, int32_t pid, int32_t tid,
                       struct sprof_arrival arrival, bool *is_new);

/* These ignore a thread without an account. */
bool sprof_ledger_take_look(struct sprof_ledger *ledger, struct sprof_look *look,
                            struct sprof_error *error);
/* For a sample of a CPU clock, which has just been collected. */
bool sprof_ledger_take_running(struct sprof_ledger *ledger, const struct sprof_record *sample,
                               struct sprof_error *error);
/* Before the collector forgets the old program's code, which the last wait's stack is in. */
bool sprof_ledger_take_exec(struct sprof_ledger *ledger, int32_t pid, uint64_t time_ns,
                            struct sprof_error *error);
bool sprof_ledger_close(struct sprof_ledger *ledger, int32_t tid, uint64_t time_ns,
                        struct sprof_error *error);

bool sprof_ledger_close_all(struct sprof_ledger *ledger, uint64_t time_ns,
                            struct sprof_error *error);
void sprof_ledger_clear(struct sprof_ledger *ledger);

#endif
