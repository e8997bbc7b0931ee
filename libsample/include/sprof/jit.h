/* What a recording says of generated code besides its names, and names that come after it. */
#ifndef SPROF_JIT_H
#define SPROF_JIT_H

#include "sprof/catalog.h"
#include "sprof/run.h"

/* Stored in recordings: add, never renumber. */
enum sprof_jit_runtime {
    SPROF_JIT_UNKNOWN,
    SPROF_JIT_JAVA,
    SPROF_JIT_NODE,
    SPROF_JIT_DOTNET
};

struct sprof_jit_process {
    int32_t pid;              /* 0 when unknown */
    uint32_t runtime;         /* an enum sprof_jit_runtime */
    uint32_t version;         /* the runtime's major one; 0 when unknown */
    bool has_listing;         /* a perf map or jitdump was read */
    uint64_t started_wall_ns; /* tells it from a later process with its pid */
};

struct sprof_jit_line {
    const char *file; /* NULL when unknown */
    uint32_t line;
};

/* Each reads an attachment of its kind, and gives zeros for a corrupt one. */
struct sprof_jit_process sprof_jit_process_in(const struct sprof_attachment *attachment);
struct sprof_jit_line sprof_jit_line_in(const struct sprof_attachment *attachment);

/* Adds names from perf maps that were written after the recording, for code that its process still
 * holds unchanged. Notes in `run` what it did or could not do. False when memory runs out. */
bool sprof_jit_add_late_names(struct sprof_catalog *catalog, struct sprof_run *run);

#endif
