/* One process that runs generated code: its perf map or jitdump, and what that has said so far. */
#ifndef SPROF_JIT_RUNTIME_H
#define SPROF_JIT_RUNTIME_H

#include "jit/listing.h"
#include "jit/origin.h"
#include "process/process.h"
#include "sprof/run.h"

struct sprof_runtime {
    struct sprof_jit_origin origin;
    struct sprof_jit_listing listing; /* its fd is -1 until a file is found */
    struct sprof_code_index index;
    uint64_t searched_version; /* of the mappings, when they were last searched for a jitdump */
    bool is_abandoned;         /* its file is past a limit or corrupt, and names nothing more */
};

/* All that return a bool give false when memory runs out. What is amiss is noted in `run`. */

/* Looks for a jitdump among the mappings, and follows it unless a live process keeps a perf map. */
bool sprof_runtime_find_dump(struct sprof_runtime *runtime, const struct sprof_process *process,
                             struct sprof_run *run);

/* Looks for a perf map, or for one that has replaced the last. */
bool sprof_runtime_find_map(struct sprof_runtime *runtime, struct sprof_run *run);

/* Reads a few milliseconds' worth, or everything. The index may grow to `memory_limit`. */
bool sprof_runtime_read(struct sprof_runtime *runtime, bool everything, size_t memory_limit,
                        struct sprof_run *run);
void sprof_runtime_close(struct sprof_runtime *runtime);

#endif
