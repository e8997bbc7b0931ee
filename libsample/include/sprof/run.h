/* A run is everything that one recording says besides its samples: where and when it was made,
 * its events, what was lost, and the notices given. A zeroed run is empty. */
#ifndef SPROF_RUN_H
#define SPROF_RUN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SPROF_MAX_EVENTS 256
#define SPROF_MAX_NOTES 256
#define SPROF_MAX_PROPERTIES 256

/* The values of every enum in this file are stored in recordings: add, never renumber. */

/* A figure that may be unknown, which is not the same as zero. */
struct sprof_tally {
    bool known;
    uint64_t value;
};

static inline void sprof_tally_set(struct sprof_tally *tally, uint64_t value)
{
    *tally = (struct sprof_tally){true, value};
}

static inline void sprof_tally_add(struct sprof_tally *tally, uint64_t amount)
{
    sprof_tally_set(tally, tally->value + amount);
}

enum sprof_run_tally {
    SPROF_RUN_START_NS,      /* on the samples' clock */
    SPROF_RUN_END_NS,        /* likewise; while recording, the time reached so far */
    SPROF_RUN_WALL_START_NS, /* the Unix time at SPROF_RUN_START_NS */
    SPROF_RUN_LOST,          /* records that the kernel could not deliver */
    SPROF_RUN_DROPPED,       /* samples that sprof received and could not keep */
    SPROF_RUN_CPU_NS,        /* CPU time that the target really used, sampled or not */
    SPROF_RUN_USER_NS,       /* its split, as coarse as the kernel's own accounting */
    SPROF_RUN_KERNEL_NS,
    /* Evidence of why CPU time got no samples. A thread's own timer gives none for the part of a
     * period at which the thread ends or the recording does; this is the most that those hold. */
    SPROF_RUN_PART_PERIODS_NS,
    SPROF_RUN_UNFOLLOWED_NS, /* charged by the scheduler to tasks that had left the events */
    SPROF_RUN_ENDING,        /* an enum sprof_ending_kind, from the finish on */
    SPROF_RUN_ENDING_CODE,   /* the command's exit status or signal */
    SPROF_RUN_TALLY_COUNT
};

enum sprof_ending_kind {
    SPROF_ENDING_UNKNOWN,
    /* Of a launched command, be it the target or only what sets the recording's length. */
    SPROF_ENDING_EXIT,
    SPROF_ENDING_SIGNAL,
    /* Of a launched target that still ran, or whose children did. */
    SPROF_ENDING_UNFINISHED_AT_DURATION,
    SPROF_ENDING_UNFINISHED_AT_INTERRUPT,
    /* Of a target that sprof did not launch. */
    SPROF_ENDING_TARGET_ENDED,
    SPROF_ENDING_DURATION,
    SPROF_ENDING_INTERRUPT,
    /* Of each rotated file but the last. */
    SPROF_ENDING_ROTATION,
};

enum sprof_event_tally {
    SPROF_EVENT_COUNTED,    /* what the counter read, unscaled */
    SPROF_EVENT_ENABLED_NS, /* how long the target ran with the event enabled */
    SPROF_EVENT_RUNNING_NS, /* how much of that it held a counter; less means multiplexing */
    SPROF_EVENT_THROTTLES,
    SPROF_EVENT_THROTTLED_NS,
    SPROF_EVENT_LOST,          /* its part of SPROF_RUN_LOST */
    SPROF_EVENT_BURST_SAMPLES, /* those taken in bursts, which are not independent */
    SPROF_EVENT_TALLY_COUNT
};

enum sprof_event_flag {
    SPROF_EVENT_IS_CLOCK = 1 << 0,  /* weights are nanoseconds of CPU time */
    SPROF_EVENT_IS_CYCLES = 1 << 1, /* weights are CPU cycles */
    SPROF_EVENT_NO_KERNEL = 1 << 2, /* kernel mode was not sampled */
    SPROF_EVENT_NO_USER = 1 << 3,
    SPROF_EVENT_COUNT_ONLY = 1 << 4, /* takes no samples, and so is no column */
    SPROF_EVENT_IS_STEPPED = 1 << 5, /* histories come from single-stepping, at intervals of time */
    /* Read at its group leader's samples: it has weights, but no samples of its own. */
    SPROF_EVENT_FOLLOWS_LEADER = 1 << 6,
    SPROF_EVENT_IS_WALL_CLOCK = 1 << 7, /* weights are nanoseconds, on a CPU or not */
};

/* Events of one name, as on the core types of a hybrid CPU, are reported as one. */
struct sprof_event {
    const char *name;
    const char *meaning; /* what it counts on this CPU; "" when the name says it all */
    uint32_t type;       /* as in perf_event_attr */
    uint64_t config;
    uint64_t period; /* one of these two is 0 */
    uint64_t frequency;
    uint64_t branch_filter; /* PERF_SAMPLE_BRANCH_* bits; 0 without history */
    uint32_t precise;
    uint32_t flags;
    struct sprof_tally tallies[SPROF_EVENT_TALLY_COUNT];
};

/* What an event's weights and its count measure. */
enum sprof_event_unit {
    SPROF_UNIT_COUNT, /* occurrences */
    SPROF_UNIT_CPU_NS,
    SPROF_UNIT_WALL_NS,
    SPROF_UNIT_CYCLES,
};

enum sprof_event_role {
    SPROF_ROLE_SAMPLED,
    SPROF_ROLE_COUNTED,  /* it has only its tallies */
    SPROF_ROLE_FOLLOWER, /* it has weights, read at the samples of its group's leader */
};

/* Both follow from the event's flags. */
enum sprof_event_unit sprof_event_unit(const struct sprof_event *event);
enum sprof_event_role sprof_event_role(const struct sprof_event *event);

/* Keys of the properties that sprof itself sets. */
#define SPROF_PROPERTY_COMMAND "command"
#define SPROF_PROPERTY_HOST "host"
#define SPROF_PROPERTY_ARCH "arch" /* as uname -m prints it */
#define SPROF_PROPERTY_CPU "cpu"
#define SPROF_PROPERTY_KERNEL "kernel"
#define SPROF_PROPERTY_RECORDER "recorder"

#define SPROF_WALL_CLOCK_NAME "wall-clock"

/* The command of a recording of the whole machine. */
#define SPROF_COMMAND_OF_ALL "all processes"

struct sprof_property {
    const char *key;
    const char *value;
};

/* Owns its strings. */
struct sprof_run {
    struct sprof_tally tallies[SPROF_RUN_TALLY_COUNT];
    struct sprof_event *events;
    uint32_t event_count;
    struct sprof_property *properties;
    uint32_t property_count;
    const char **notes;
    uint32_t note_count;
    bool is_partial; /* set by a reader: the file was cut short or damaged */
};

/* These copy what they are given. They are false past the limits above or when memory runs out. */
bool sprof_run_add_event(struct sprof_run *run, const struct sprof_event *event);
bool sprof_run_set_property(struct sprof_run *run, const char *key, const char *value);

/* A note is one line for the user. Repeats, and notes past the limit, are left out. */
bool sprof_run_note(struct sprof_run *run, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The first event that takes samples of its own, or NULL. */
const struct sprof_event *sprof_run_main_event(const struct sprof_run *run);

/* NULL when absent. */
const char *sprof_run_property(const struct sprof_run *run, const char *key);

/* Frees what the run holds and leaves it empty. */
void sprof_run_clear(struct sprof_run *run);

#ifdef __cplusplus
}
#endif

#endif
