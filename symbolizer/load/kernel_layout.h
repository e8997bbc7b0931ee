/* Moves one module's kernel addresses to where they say nothing of where the kernel was loaded.
 * Its own code counts from its start. Loadable modules and BPF programs lie at nearly fixed
 * addresses, so their distance from it would give it away: they are laid end to end, further up. */
#ifndef SPROF_LOAD_KERNEL_LAYOUT_H
#define SPROF_LOAD_KERNEL_LAYOUT_H

#include <stdint.h>

#include "support/vec.h"

struct sprof_kernel_stretch {
    uint64_t start;
    uint64_t last;
    uint64_t moved_start;
};

/* A zeroed one is empty. */
struct sprof_kernel_layout {
    uint64_t text_start; /* both for the caller to set, where the recording has them */
    uint64_t text_size;
    SPROF_VEC(struct sprof_kernel_stretch) stretches;
};

/* Addresses that are added together stay together. False when memory runs out. */
bool sprof_kernel_layout_add(struct sprof_kernel_layout *layout, uint64_t start, uint64_t length);

void sprof_kernel_layout_seal(struct sprof_kernel_layout *layout);

/* For an address that was added. No two move to the same place. */
uint64_t sprof_kernel_layout_move(const struct sprof_kernel_layout *layout, uint64_t address);

#endif
