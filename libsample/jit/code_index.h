/* What a runtime has said of its generated code: which name held which addresses, and when. */
#ifndef SPROF_JIT_CODE_INDEX_H
#define SPROF_JIT_CODE_INDEX_H

#include "support/map.h"

/* The layer of an address whose owner at that time cannot be told. */
#define SPROF_DOUBTFUL_LAYER UINT32_MAX

struct sprof_time_span {
    uint64_t first_ns;
    uint64_t last_ns;
};

/* Where a table of lines lies in a jitdump. */
struct sprof_line_table {
    uint64_t offset;
    uint32_t size; /* 0: there is none */
};

struct sprof_jit_code {
    uint64_t start;
    uint64_t size;
    struct sprof_time_span made; /* at some moment in this span */
    bool may_predate;            /* its line may have been written long after it first ran */
    const char *name;            /* "" for a place that code has left */
    struct sprof_line_table lines;
};

/* A zeroed index is empty, and has no room. */
struct sprof_code_index {
    struct sprof_map pages;
    uint64_t version; /* counts additions */
    size_t memory;
    size_t memory_limit; /* for the caller to set */
    bool is_full;        /* some code was left out */
};

/* Copies the code, which replaces what it overlaps. Ignores an absurd size. False when memory runs
 * out. */
bool sprof_code_index_add(struct sprof_code_index *index, const struct sprof_jit_code *code);
void sprof_code_index_clear(struct sprof_code_index *index);

/* NULL when nothing has been at the address. */
const struct sprof_jit_code *sprof_code_index_newest(const struct sprof_code_index *index,
                                                     uint64_t addr);

/* Code lies in a higher layer than any that it replaced, so a layer and an address tell one piece
 * of code from all others. 0 where nothing is known yet. */
uint32_t sprof_code_index_layer(const struct sprof_code_index *index, uint64_t addr,
                                uint64_t time_ns);

/* The code that held the address all through `span`, or NULL. Sets `*is_doubtful` when it may have
 * changed hands in that time. */
const struct sprof_jit_code *sprof_code_index_owner(const struct sprof_code_index *index,
                                                    uint64_t addr, struct sprof_time_span span,
                                                    bool *is_doubtful);

/* The version at the last addition near the address. */
uint64_t sprof_code_index_changed(const struct sprof_code_index *index, uint64_t addr);

#endif
