/* One process's executable mappings, as they were at the time of the record in hand. */
#ifndef SPROF_PROCESS_PROCESS_H
#define SPROF_PROCESS_PROCESS_H

#include "process/image.h"

struct sprof_mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* of `start` in the image, as locations count it */
    struct sprof_image *image;
};

struct sprof_process {
    int32_t pid;
    /* New at each change of the mappings and never reused, by any process: what is derived from
     * run-time addresses may be cached under it. */
    uint64_t maps_version;
    SPROF_VEC(struct sprof_mapping) mappings; /* sorted, and disjoint */
};

/* NULL when nothing executable is known there. Valid until the mappings change. */
const struct sprof_mapping *sprof_process_mapping(const struct sprof_process *process,
                                                  uint64_t runtime_addr);

/* Replaces whatever the mapping overlaps, and takes a reference to its image. False when memory
 * runs out. */
bool sprof_process_map(struct sprof_process *process, struct sprof_mapping mapping);

/* Drops all the mappings, and frees their memory. */
void sprof_process_unmap_all(struct sprof_process *process);

#endif
