/* From a run-time address to its rule, through a cache of fixed size. */
#ifndef SPROF_UNWIND_LOOKUP_H
#define SPROF_UNWIND_LOOKUP_H

#include "support/hash.h"
#include "unwind/table.h"
#include "unwind/unwind.h"

enum {
    SPROF_RECENT_RULE_BITS = 12,
    SPROF_RECENT_RETURN_BITS = 12
};

struct sprof_recent_rule {
    uint64_t runtime_addr;
    uint64_t maps_version;
    const struct sprof_rule *rule; /* its image lives as long as that version is current */
};

struct sprof_recent_return {
    uint64_t runtime_addr;
    uint64_t maps_version;
    bool is_planted;
};

struct sprof_unwinder {
    struct unw_addr_space *remote;
    struct sprof_recent_rule recent[1 << SPROF_RECENT_RULE_BITS];
    struct sprof_recent_return returns[1 << SPROF_RECENT_RETURN_BITS];
};

struct sprof_table_addr {
    struct sprof_unwind_table *table; /* NULL without a usable file */
    uint64_t elf_addr;
};

struct sprof_table_addr sprof_table_addr_of(const struct sprof_process *process,
                                            uint64_t runtime_addr);

/* The run-time target of the direct call that returns to the address, or 0. */
uint64_t sprof_callee_of(const struct sprof_process *process, uint64_t return_addr);

const struct sprof_rule *sprof_rule_in_image(struct sprof_unwinder *unwinder,
                                             const struct sprof_process *process,
                                             uint64_t runtime_addr);

/* A call may be the last instruction of its function, so look inside it and not after it. */
static inline uint64_t sprof_lookup_addr(struct sprof_user_frame frame)
{
    return frame.runtime_addr - frame.is_return;
}

/* Never NULL. */
static inline const struct sprof_rule *sprof_rule_of(struct sprof_unwinder *unwinder,
                                                     const struct sprof_process *process,
                                                     struct sprof_user_frame frame)
{
    uint64_t addr = sprof_lookup_addr(frame);
    uint64_t version = process->maps_version;
    uint64_t key = addr + (version << 32);
    struct sprof_recent_rule *recent =
        &unwinder->recent[sprof_hash_slot(key, SPROF_RECENT_RULE_BITS)];
    if (recent->runtime_addr != addr || recent->maps_version != version || !recent->rule)
        *recent =
            (struct sprof_recent_rule){addr, version, sprof_rule_in_image(unwinder, process, addr)};
    return recent->rule;
}

#endif
