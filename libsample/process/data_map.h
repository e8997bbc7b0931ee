/* A data map has all of a process's mappings, to say what an address is in. It is apart from the
 * map of code, so that a new heap block invalidates none of the caches that depend on that. Its
 * images are only names, and open no file. */
#ifndef SPROF_PROCESS_DATA_MAP_H
#define SPROF_PROCESS_DATA_MAP_H

#include "process/images.h"
#include "process/process.h"

/* These three are false when memory runs out. */

bool sprof_data_map_add(struct sprof_process *map, struct sprof_images *names,
                        const struct sprof_raw_mapping *raw);

/* Parts a thread's stack from any memory above that had merged with it. */
bool sprof_data_map_end_stack(struct sprof_process *map, uint64_t top);

/* Takes over from `seen`, a whole data map, wherever that shows something else. */
bool sprof_data_map_correct(struct sprof_process *map, struct sprof_images *names,
                            const struct sprof_process *seen);

/* Whether a new mapping may be one of malloc's large blocks, which realloc moves. */
bool sprof_is_movable_block(const struct sprof_process *map, const struct sprof_raw_mapping *raw);

struct sprof_region {
    enum sprof_data_kind kind; /* never a global, which only its binary can tell */
    struct sprof_image *name;  /* NULL when the kind says it all */
    /* Where other processes may map the same memory: what it is, and the address's offset in it. */
    uint64_t shared_object;
    uint64_t offset;
};

struct sprof_region sprof_region_at(const struct sprof_process *map, uint64_t runtime_addr);

#endif
