/* Saves in the catalog the names of the kernel addresses that were hit. Listing the kernel's
 * symbols takes a tenth of a second or more, so a thread does it while sampling goes on. */
#ifndef SPROF_HOST_KERNEL_NAMES_H
#define SPROF_HOST_KERNEL_NAMES_H

#include <pthread.h>
#include <stdatomic.h>

#include "host/kallsyms.h"
#include "sprof/catalog.h"
#include "sprof/run.h"

struct sprof_pending_address {
    uint32_t location;
    uint32_t loads_begun; /* when it was first seen */
};

/* Set the first three fields, and zero the rest. */
struct sprof_kernel_names {
    uint64_t boot;  /* the generation of the kernel's module; no other module gets names */
    bool core_only; /* the hits are old, so modules and BPF programs may have moved */
    bool no_cache;
    struct sprof_kallsyms table;
    uint32_t loads_done;
    uint32_t epoch;
    uint32_t next_location;
    SPROF_VEC(struct sprof_pending_address) pending;

    uint32_t loads_begun;
    uint64_t load_begun_ns;
    pthread_t loader;
    atomic_bool loader_finished;
    struct sprof_kallsyms loaded;
    int load_errno;
};

/* As sprof_collector_save_symbols. False when memory runs out. */
bool sprof_kernel_names_save(struct sprof_kernel_names *names, struct sprof_catalog *catalog,
                             struct sprof_run *run, bool last);
void sprof_kernel_names_clear(struct sprof_kernel_names *names);

#endif
