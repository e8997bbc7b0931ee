/* A profile is any number of recordings, filtered, added up by stack and named. Every view and
 * export starts from one. Its size follows the distinct stacks, never the samples. */
#ifndef SPROF_ANALYSIS_PROFILE_H
#define SPROF_ANALYSIS_PROFILE_H

#include "analysis/bursts.h"
#include "analysis/links.h"
#include "analysis/own_code.h"
#include "analysis/recording.h"
#include "analysis/stack_costs.h"
#include "analysis/time_window.h"
#include "sprof/input.h"
#include "sprof/resolver.h"
#include "sprof/run.h"
#include "sprof/sample.h"
#include "support/arena.h"
#include "support/map.h"

/* All sampled events of one name. */
struct sprof_profile_event {
    const char *name;
    const char *meaning;
    struct sprof_cost kept;
    double burst_variance; /* of `kept`, allowing for bursts */
    double largest_burst;  /* its weight; 0 without bursts */
};

struct sprof_location_use {
    uint32_t stack; /* one that ends there, with a sample's stack on it; 0 when there is none */
    uint64_t self_samples;
    uint64_t busiest_samples; /* the highest total among such stacks */
};

/* The threads that never ran, of those that pass the filters. */
struct sprof_idle_threads {
    SPROF_VEC(bool) has_run; /* by id in the catalog */
    uint64_t count;
    uint64_t stuck_count; /* those that wait for a lock or a disk */
    uint64_t samples;
};

/* What a view or export wants besides costs by stack. */
struct sprof_profile_needs {
    bool threads;
    bool commands; /* a cell's thread stands for all of processes with that name */
    bool cpus;
    bool wall_clock;  /* which then leads, unless the input names an event */
    bool data;        /* likewise for an event with data addresses */
    bool only_leaves; /* no callers, which saves their time and memory */
    /* Writes nothing of the catalog but names, and names no further code. So its stacks need no
     * redacted copy. */
    bool only_names;
    bool histories;       /* fills `links` */
    bool replay;          /* may call sprof_profile_replay(), so standard input is kept */
    bool plain_jit_names; /* JIT code is one function whatever its tier and position */
    /* Sees each sample that passes the filters, with `event` an index in the profile's events and
     * the time as in struct sprof_recording. Names are not ready until the profile is. */
    struct sprof_sink observer;
};

struct sprof_profile {
    const struct sprof_input *input;
    struct sprof_catalog *catalog;
    struct sprof_catalog *recorded; /* what the files are read into: the same ids, unredacted */
    struct sprof_catalog *rebased;  /* what the resolver names, if that is not `recorded` */
    struct sprof_resolver *resolver;
    SPROF_VEC(struct sprof_recording) recordings;
    bool misses_window; /* the one recording left has no part in it */
    SPROF_VEC(struct sprof_profile_event) events;
    struct sprof_time_window window;
    SPROF_VEC(struct sprof_function) functions; /* the resolver's, with their short names settled */
    uint32_t lead_event;                        /* the one to sort by or to export */
    SPROF_VEC(struct sprof_cell_cost) cells;
    SPROF_VEC(struct sprof_location_use) location_uses; /* of those that the recordings have */
    bool has_only_leaves;       /* each cell's stack is its innermost location, right on its end */
    struct sprof_bursts bursts; /* each of its samples is in one of the cells */
    struct sprof_links links;
    struct sprof_idle_threads idle;
    /* With own code, cells have its stacks, whereas an observer sees those that were recorded. */
    struct sprof_own_code own;

    /* The rest is reached through the calls below. */
    struct sprof_stack_costs stack_costs;
    SPROF_VEC(uint32_t) merged_modules;
    SPROF_VEC(uint32_t) merged_functions;
    struct sprof_arena texts;
    SPROF_VEC(struct sprof_recording) outside; /* of the window; events may have names in them */
};

struct sprof_resolver_options sprof_resolver_options_of(const struct sprof_input *input);

/* `input` must outlive the profile, which takes over `catalog`. */
struct sprof_profile sprof_profile_empty(const struct sprof_input *input,
                                         struct sprof_catalog *catalog);
void sprof_profile_clear(struct sprof_profile *profile);

/* Once the cells are final, gives events and stacks their costs. False when memory runs out. */
bool sprof_profile_add_up(struct sprof_profile *profile);

/* Tells the input's `take_progress`, if any. */
void sprof_tell_progress(const struct sprof_input *input, const char *activity);

/* One cost for each event: of the samples with exactly this stack, and of those whose stack starts
 * with it. The ends of stacks have totals too. */
const struct sprof_cost *sprof_profile_self(const struct sprof_profile *profile, uint32_t stack);
const struct sprof_cost *sprof_profile_total(const struct sprof_profile *profile, uint32_t stack);

enum sprof_event_unit sprof_profile_unit(const struct sprof_profile *profile, uint32_t event);

/* True when the event's weights are nanoseconds of CPU time. */
static inline bool sprof_profile_is_clock(const struct sprof_profile *profile, uint32_t event)
{
    return sprof_profile_unit(profile, event) == SPROF_UNIT_CPU_NS;
}

/* True when they are nanoseconds of CPU time or of the wall clock. */
static inline bool sprof_profile_is_time(const struct sprof_profile *profile, uint32_t event)
{
    return sprof_profile_is_clock(profile, event) ||
           sprof_profile_unit(profile, event) == SPROF_UNIT_WALL_NS;
}

/* Adds up the samples in one cost for each event. */
uint64_t sprof_profile_samples(const struct sprof_profile *profile, const struct sprof_cost *costs);

/* The frames that a stack adds to its caller, less inlined or library ones if the input says so.
 * The end of a cut stack has the frame "[truncated]", in no module, and other ends have none. */
struct sprof_place sprof_profile_place(const struct sprof_profile *profile, uint32_t stack);

/* Goes through a stack's frames from the innermost, up to "[truncated]" if it is cut. */
struct sprof_frame_cursor {
    const struct sprof_profile *profile;
    uint32_t stack;
    struct sprof_place place; /* of that stack */
    uint32_t passed;          /* how many of its frames have been given */
};
struct sprof_frame_cursor sprof_frames_of(const struct sprof_profile *profile, uint32_t stack);

/* NULL after the last. */
const struct sprof_frame *sprof_next_frame(struct sprof_frame_cursor *cursor);

/* As sprof_profile_place() for a stack with a location, but always with library frames. */
struct sprof_place sprof_profile_place_with_libraries(const struct sprof_profile *profile,
                                                      uint32_t stack);

/* As sprof_profile_place(), for any offset in a module, sampled or not. False when memory runs out.
 */
bool sprof_profile_place_at(struct sprof_profile *profile, uint32_t module, uint64_t offset,
                            struct sprof_place *place);

/* A path can be several modules: builds on several hosts, boots of a kernel. These two give the
 * one module and the one function that stand for them all. */
const struct sprof_module *sprof_profile_module(const struct sprof_profile *profile, uint32_t id);
const struct sprof_function *sprof_profile_function(const struct sprof_profile *profile,
                                                    const struct sprof_frame *frame);

#endif
