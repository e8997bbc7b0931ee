/* A thread that looks at the target's threads, at a random instant in each of a row of spans.
 *
 * A look stands for its whole span, and a span's length is chosen before it begins. So every
 * instant counts alike, though a thread that has long been asleep gets longer spans, and all get
 * longer ones when looking at them is dear. */
#ifndef SPROF_WALL_POLLER_H
#define SPROF_WALL_POLLER_H

#include "wall/observer.h"

struct sprof_look {
    int32_t pid;
    int32_t tid;
    uint64_t begun_ns; /* it shows some moment between these two */
    uint64_t time_ns;
    /* The part of its span that has passed. The rest lasts until the next look's begins. */
    uint64_t span_start_ns;
    uint64_t span_end_ns;
    uint64_t planned_tick_ns; /* a look that comes late has a longer span */
    enum sprof_sighting finding;
    struct sprof_schedule_stat schedule;
    struct sprof_seen_wait *wait; /* for a new one */
};

typedef SPROF_VEC(struct sprof_look) sprof_look_list;

enum sprof_roster_change {
    SPROF_ROSTER_ADD,
    SPROF_ROSTER_EXEC
};

struct sprof_poller;

/* NULL when memory or descriptors run out. */
struct sprof_poller *sprof_poller_new(uint64_t period_ns, bool copies_stacks);

/* The first span begins at `start_ns`. 0 or the errno. */
int sprof_poller_start(struct sprof_poller *poller, uint64_t start_ns);

/* Does not wait for a thread that the target holds up. Takes NULL too. */
void sprof_poller_dismiss(struct sprof_poller *poller);

/* A thread leaves the roster by itself, with a look that finds it gone. False when memory runs out.
 */
bool sprof_poller_tell(struct sprof_poller *poller, enum sprof_roster_change change, int32_t pid,
                       int32_t tid);

/* Readable when it has many looks, or wants to hear of new threads. */
int sprof_poller_fd(const struct sprof_poller *poller);

/* Says that it has been told of all threads that began before this time. */
void sprof_poller_catch_up(struct sprof_poller *poller, uint64_t time_ns);

/* Appends the looks so far, whose waits become the caller's. False when memory has run out. */
bool sprof_poller_take(struct sprof_poller *poller, sprof_look_list *looks);

/* True once a thread's registers and stack have been refused. */
bool sprof_poller_met_forbidden(struct sprof_poller *poller);

#endif
