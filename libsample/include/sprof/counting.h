/* Counts events of a command or of running processes, and takes no samples.
 *
 *     new, start, (wait, read)..., finish, free
 *
 * It installs no signal handler. SIGCHLD must not be ignored from start on. */
#ifndef SPROF_COUNTING_H
#define SPROF_COUNTING_H

#include "sprof/recorder.h"

/* What an event's count means when it is divided by that of its base. */
struct sprof_ratio {
    const char *words; /* follow the figure, such as "of branches" */
    bool is_percent;
};

/* One event, over all types of core. */
struct sprof_count {
    const struct sprof_event *event; /* in the run; its tallies are not used */
    struct sprof_tally counted;      /* unscaled; unknown if the event was refused */
    uint64_t enabled_ns;
    uint64_t running_ns; /* less means multiplexing */

    const struct sprof_ratio *ratio; /* or NULL */
    uint32_t base;                   /* an index among the counts */
    bool is_grouped_with_base;
};

/* All from the start on. */
struct sprof_counts {
    uint64_t elapsed_ns;
    uint64_t cpu_ns;
    struct sprof_tally kernel_ns; /* its part, as coarse as the scheduler's accounts */
    size_t count;
    struct sprof_count items[SPROF_MAX_EVENTS];
};

struct sprof_counting_options {
    struct sprof_record_options record; /* only its target, events and duration apply */
    bool is_detailed;                   /* adds the caches' loads and misses to the default */
};

struct sprof_counting;

/* Forks the command, if any, and holds it before its exec. */
struct sprof_counting *sprof_counting_new(const struct sprof_counting_options *options,
                                          struct sprof_error *error);

/* Opens the events and lets the command run. Raises this process's soft limit on descriptors. An
 * event that is refused gets a note, unless all are. */
bool sprof_counting_start(struct sprof_counting *counting, struct sprof_error *error);

/* Sleeps until `until_ns` have elapsed since the start, or `wake_fd` is readable. False once the
 * target has ended or the duration is over. */
bool sprof_counting_wait(struct sprof_counting *counting, int wake_fd, uint64_t until_ns);

/* The results of these two last until the next call. The second stops the counters; the target runs
 * on. NULL when memory runs out. */
const struct sprof_counts *sprof_counting_read(struct sprof_counting *counting);
const struct sprof_counts *sprof_counting_finish(struct sprof_counting *counting,
                                                 bool is_interrupted);

/* Has the events, the command, the notes and, from the finish on, the ending. */
const struct sprof_run *sprof_counting_run(const struct sprof_counting *counting);

/* As the recorder's calls of these names. */
int32_t sprof_counting_command_pid(const struct sprof_counting *counting);
bool sprof_counting_exec_failed(const struct sprof_counting *counting);
void sprof_counting_free(struct sprof_counting *counting);

#endif
