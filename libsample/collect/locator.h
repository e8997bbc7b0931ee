/* Turns run-time addresses into locations, where ASLR, dlclose and PID reuse no longer matter. */
#ifndef SPROF_COLLECT_LOCATOR_H
#define SPROF_COLLECT_LOCATOR_H

#include "jit/jit.h"
#include "process/images.h"
#include "process/process.h"

/* Small enough to be warmed before each batch. */
#define SPROF_LOCATOR_CACHE_BITS 12

struct sprof_cached_location {
    uint64_t runtime_addr;
    uint64_t maps_version;
    uint32_t is_return;
    uint32_t id_plus_one;
};

struct sprof_locator {
    struct sprof_catalog *catalog;
    struct sprof_images *images;
    struct sprof_process kernel;      /* its modules, when the source announces them */
    struct sprof_image *kernel_image; /* for all other kernel addresses */
    struct sprof_image *unknown_image;
    struct sprof_image *unsampled_image;
    struct sprof_jit *jit; /* NULL when nothing could name generated code */
    bool met_jit;          /* the last location holds only for the sample in hand */
    uint32_t cache_epoch;
    struct sprof_cached_location cache[1 << SPROF_LOCATOR_CACHE_BITS];
};

/* As opposed to one of its modules. */
bool sprof_is_kernel_proper(const struct sprof_raw_mapping *mapping);

/* Takes a zeroed locator. False when memory runs out; clear it even then. */
bool sprof_locator_init(struct sprof_locator *locator, struct sprof_catalog *catalog,
                        struct sprof_images *images);
void sprof_locator_clear(struct sprof_locator *locator);

/* Takes a mapping of the kernel or one of its modules. False when memory runs out. */
bool sprof_locator_map_kernel(struct sprof_locator *locator,
                              const struct sprof_raw_mapping *mapping);

/* `process` is `&locator->kernel` for a kernel address. SPROF_NO_ID when memory runs out. */
uint32_t sprof_locate(struct sprof_locator *locator, const struct sprof_process *process,
                      uint64_t runtime_addr, bool is_return);

/* The stack that stands for none. Likewise. */
uint32_t sprof_unsampled_stack(struct sprof_locator *locator);

#endif
