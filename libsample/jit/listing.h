/* Follows a perf map or a jitdump as it grows, and indexes the code that it names. */
#ifndef SPROF_JIT_LISTING_H
#define SPROF_JIT_LISTING_H

#include "jit/code_index.h"

enum {
    SPROF_LISTING_CHUNK = 64 << 10,
    SPROF_MAX_JIT_NAME = 4096
};

/* Set the first four fields, and zero the rest. */
struct sprof_jit_listing {
    int fd;
    bool is_dump;
    bool is_watched; /* both as in sprof_jit_origin */
    bool shares_clock;

    bool is_finished; /* for the caller to set, once nothing more will be written */

    uint64_t offset; /* of the first byte that has not been taken */
    bool is_behind;  /* the last read ran out of its budget */
    bool is_corrupt;
    uint64_t size;                 /* when last looked at */
    struct sprof_time_span growth; /* when the bytes up to `size` were written */
    uint64_t looked_ns;
    uint64_t tail_hash; /* of the bytes before `offset`, to notice a rewritten file */

    bool in_long_line; /* perf map */

    /* The rest is for a jitdump. */
    bool has_own_clock;
    bool is_v8;
    struct sprof_line_table next_lines; /* for the code that is about to be loaded */
    uint64_t next_lines_addr;
};

/* Takes about `budget` more bytes. False when memory runs out. */
bool sprof_jit_listing_read(struct sprof_jit_listing *listing, struct sprof_code_index *index,
                            size_t budget);

/* Each takes the whole entries in a chunk that was read at the listing's offset, and advances
 * that. A map's has room for SPROF_LISTING_CHUNK bytes. False when memory runs out. */
bool sprof_take_map_chunk(struct sprof_jit_listing *listing, struct sprof_code_index *index,
                          char *chunk, size_t size);
bool sprof_take_dump_chunk(struct sprof_jit_listing *listing, struct sprof_code_index *index,
                           const char *chunk, size_t size);

#endif
