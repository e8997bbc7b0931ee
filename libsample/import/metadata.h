/* What a perf.data file says about itself, in feature sections or in records of its tool. */
#ifndef SPROF_IMPORT_METADATA_H
#define SPROF_IMPORT_METADATA_H

#include "import/sources.h"

#define SPROF_PERF_KERNEL_NAME "[kernel.kallsyms]"
#define SPROF_MAX_LISTED_BUILD_IDS (1 << 20)

/* Set `run`, and zero the rest. */
struct sprof_metadata {
    struct sprof_run *run; /* gets the properties */
    struct sprof_perf_sources sources;
    struct sprof_map build_ids;        /* by path */
    struct sprof_tally wall_offset_ns; /* Unix time less the samples' clock */
    bool traces_off_cpu;               /* simpleperf says so */
};

bool sprof_metadata_wants_feature(uint64_t feature);

/* These two keep what is sound of damaged bytes. Their messages lack the file's name. */
bool sprof_metadata_take_feature(struct sprof_metadata *metadata, uint64_t feature,
                                 struct sprof_cursor bytes, struct sprof_error *error);
bool sprof_metadata_take_record(struct sprof_metadata *metadata,
                                const struct perf_event_header *header, struct sprof_error *error);

/* Names events from the list of old perf versions. False when memory runs out. */
bool sprof_metadata_take_event_types(struct sprof_metadata *metadata, struct sprof_cursor bytes);

/* Of size 0 when the file lists none for the path, or several. */
struct sprof_build_id sprof_listed_build_id(const struct sprof_metadata *metadata,
                                            const char *path);

void sprof_metadata_clear(struct sprof_metadata *metadata);

#endif
