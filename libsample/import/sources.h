/* A source is one attr of a perf.data file, with the ids that its records carry. */
#ifndef SPROF_IMPORT_SOURCES_H
#define SPROF_IMPORT_SOURCES_H

#include "decode/record.h"
#include "sprof/error.h"
#include "sprof/run.h"
#include "support/map.h"

#define SPROF_MAX_SOURCE_IDS (1 << 20)

struct sprof_perf_source {
    struct perf_event_attr attr;
    struct sprof_layout layout;
    char *name;     /* NULL until the file gives one */
    uint32_t event; /* in the run; SPROF_NO_ID for a dummy, and until published */
};

/* A zeroed one is empty. */
struct sprof_perf_sources {
    SPROF_VEC(struct sprof_perf_source) all;
    struct sprof_map by_id;
    size_t sampling; /* those that are no dummies */
    size_t published;
    bool has_untimed; /* some event's samples carry no time */
};

/* `attr` is of any size. These two fail past the limits, with a message that lacks the file. */
bool sprof_perf_sources_add(struct sprof_perf_sources *sources, struct sprof_cursor attr,
                            struct sprof_error *error);
bool sprof_perf_sources_add_id(struct sprof_perf_sources *sources, uint64_t index, uint64_t id,
                               struct sprof_error *error);

/* Both give an index in `all`, or SPROF_NO_ID. Only a sample can be of no known source. */
uint32_t sprof_perf_source_with_id(const struct sprof_perf_sources *sources, uint64_t id);
uint32_t sprof_perf_source_of_record(const struct sprof_perf_sources *sources,
                                     const struct perf_event_header *header);

/* The first name holds, and an index out of range is ignored. False when memory runs out. */
bool sprof_perf_source_set_name(struct sprof_perf_sources *sources, size_t index, const char *name,
                                size_t max_length);

/* True for the event of perf record --off-cpu. */
bool sprof_perf_source_is_off_cpu(const struct sprof_perf_source *source);

/* Adds to the run an event for each new source but that one and dummies. False when memory runs
 * out. */
bool sprof_perf_sources_publish(struct sprof_perf_sources *sources, struct sprof_run *run);

void sprof_perf_sources_clear(struct sprof_perf_sources *sources);

#endif
