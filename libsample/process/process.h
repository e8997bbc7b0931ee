/* One process's mappings, as they were at the time of the record in hand. They are the executable
 * ones, except in a data map. */
#ifndef SPROF_PROCESS_PROCESS_H
#define SPROF_PROCESS_PROCESS_H

#include "process/image.h"

struct sprof_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* of `start` in the image, as locations count it */
    struct sprof_image *image;
};

struct sprof_user_frame {
    uint64_t runtime_addr;
    bool is_return; /* false for the leaf, and for a frame that a signal interrupted */
};

struct sprof_process {
    int32_t pid;
    /* New at each change of the mappings and never reused, by any process: what is derived from
     * run-time addresses may be cached under it. */
    uint64_t maps_version;
    size_t mapping_count;
    /* The mappings are sorted and disjoint. They lie in small blocks, which a child shares with its
     * parent, so that neither a new mapping nor a fork copies them all. */
    SPROF_VEC(struct sprof_block_reference) blocks;
};

struct sprof_block_reference {
    uint64_t end; /* of its last mapping */
    struct sprof_mapping_block *block;
};

/* These four give NULL when there is none. What they give is valid until the mappings change.
 * Only the first makes sure that the image's file is open. */
const struct sprof_mapping *sprof_process_mapping(const struct sprof_process *process,
                                                  uint64_t runtime_addr);
/* The first that ends above the address; and the first such of a file. */
const struct sprof_mapping *sprof_process_next_mapping(const struct sprof_process *process,
                                                       uint64_t runtime_addr);
const struct sprof_mapping *sprof_process_next_file(const struct sprof_process *process,
                                                    uint64_t runtime_addr);
/* The last of a file that ends at or below the address. */
const struct sprof_mapping *sprof_process_previous_file(const struct sprof_process *process,
                                                        uint64_t runtime_addr);

/* Replaces whatever the mapping overlaps, and takes a reference to its image. False when memory
 * runs out. */
bool sprof_process_map(struct sprof_process *process, struct sprof_mapping mapping);

/* Replaces the child's mappings with its parent's. False when memory runs out. */
bool sprof_process_inherit(struct sprof_process *child, const struct sprof_process *parent);

/* Drops all the mappings, and frees their memory. */
void sprof_process_unmap_all(struct sprof_process *process);

#endif
