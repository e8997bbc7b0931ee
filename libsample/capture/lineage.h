/* A filter that keeps every record, and learns from them how the target's processes come and go. */
#ifndef SPROF_CAPTURE_LINEAGE_H
#define SPROF_CAPTURE_LINEAGE_H

#include "bpf/program.h"
#include "source/source.h"
#include "target/accounts.h"
#include "target/target.h"

/* Zeroed, it is empty. */
struct sprof_lineage {
    const struct sprof_target *target;
    struct sprof_accounts *accounts;
    const struct sprof_bpf *filter;  /* NULL unless the BPF program filters */
    struct sprof_map births;         /* of the processes that were attached to, by id */
    struct sprof_map left_processes; /* a set: those that live on without their events */
    uint64_t new_tasks;
    uint64_t last_mapping_ns;
};

/* The arguments must outlive it. False when memory runs out; clear it whatever the result. */
bool sprof_lineage_init(struct sprof_lineage *lineage, const struct sprof_target *target,
                        struct sprof_accounts *accounts, const struct sprof_bpf *filter);
struct sprof_filter sprof_lineage_filter(struct sprof_lineage *lineage);
void sprof_lineage_clear(struct sprof_lineage *lineage);

#endif
