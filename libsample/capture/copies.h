/* A filter that joins the pieces of stack from the BPF program, and gives each sample its own. */
#ifndef SPROF_CAPTURE_COPIES_H
#define SPROF_CAPTURE_COPIES_H

#include "source/source.h"
#include "support/vec.h"

typedef SPROF_VEC(struct sprof_copy) sprof_copy_list;

/* Zeroed, it is empty. */
struct sprof_copies {
    sprof_copy_list by_cpu;
    sprof_copy_list of_probes;
    uint64_t register_mask;
};

struct sprof_filter sprof_copies_filter(struct sprof_copies *copies);
void sprof_copies_clear(struct sprof_copies *copies);

#endif
