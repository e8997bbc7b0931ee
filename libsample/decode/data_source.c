#include "decode/data_source.h"

#include <linux/perf_event.h>

#include "support/vec.h"

/* Newer than some systems' headers. */
enum {
    NUMBER_OF_L2_MISS_BUFFER = 5,
    NUMBER_OF_MEMORY_SIDE_CACHE = 6,
    NUMBER_OF_L0 = 7,
    NUMBER_OF_UNCACHED = 8,
    NUMBER_OF_CXL = 9,
    NUMBER_OF_IO = 10
};

unsigned sprof_access_of(uint64_t data_source)
{
    const union perf_mem_data_src source = {.val = data_source};
    unsigned access = (source.mem_op & PERF_MEM_OP_LOAD ? SPROF_ACCESS_LOAD : 0U) |
                      (source.mem_op & PERF_MEM_OP_STORE ? SPROF_ACCESS_STORE : 0U);
    if (access == 0)
        return 0;
    return access | (source.mem_lock & PERF_MEM_LOCK_LOCKED ? SPROF_ACCESS_LOCKED : 0U) |
           (source.mem_snoop & PERF_MEM_SNOOP_HITM ? SPROF_ACCESS_CONTENDED : 0U);
}

static enum sprof_memory_level level_by_number(union perf_mem_data_src source)
{
    static const enum sprof_memory_level levels[PERF_MEM_LVLNUM_NA + 1] = {
        [NUMBER_OF_L0] = SPROF_LEVEL_L1,
        [PERF_MEM_LVLNUM_L1] = SPROF_LEVEL_L1,
        [PERF_MEM_LVLNUM_LFB] = SPROF_LEVEL_FILL_BUFFER,
        [PERF_MEM_LVLNUM_L2] = SPROF_LEVEL_L2,
        [NUMBER_OF_L2_MISS_BUFFER] = SPROF_LEVEL_PAST_L2,
        [PERF_MEM_LVLNUM_L3] = SPROF_LEVEL_L3,
        [PERF_MEM_LVLNUM_L4] = SPROF_LEVEL_L4,
        [NUMBER_OF_MEMORY_SIDE_CACHE] = SPROF_LEVEL_L4,
        [PERF_MEM_LVLNUM_ANY_CACHE] = SPROF_LEVEL_OTHER_CACHE,
        [PERF_MEM_LVLNUM_RAM] = SPROF_LEVEL_RAM,
        [NUMBER_OF_CXL] = SPROF_LEVEL_CXL,
        [PERF_MEM_LVLNUM_PMEM] = SPROF_LEVEL_PERSISTENT,
        [NUMBER_OF_IO] = SPROF_LEVEL_IO,
        [NUMBER_OF_UNCACHED] = SPROF_LEVEL_UNCACHED};
    enum sprof_memory_level level = levels[source.mem_lvl_num];
    if (!source.mem_remote || level == SPROF_LEVEL_UNKNOWN || level > SPROF_LEVEL_RAM)
        return level;
    return level == SPROF_LEVEL_RAM ? SPROF_LEVEL_REMOTE_RAM : SPROF_LEVEL_REMOTE_CACHE;
}

/* Older kernels, and some events of newer ones, set only these. */
static enum sprof_memory_level level_by_flags(union perf_mem_data_src source)
{
    static const struct {
        unsigned flags;
        enum sprof_memory_level level;
    } levels[] = {{PERF_MEM_LVL_L1, SPROF_LEVEL_L1},
                  {PERF_MEM_LVL_LFB, SPROF_LEVEL_FILL_BUFFER},
                  {PERF_MEM_LVL_L2, SPROF_LEVEL_L2},
                  {PERF_MEM_LVL_L3, SPROF_LEVEL_L3},
                  {PERF_MEM_LVL_LOC_RAM, SPROF_LEVEL_RAM},
                  {PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2, SPROF_LEVEL_REMOTE_RAM},
                  {PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, SPROF_LEVEL_REMOTE_CACHE},
                  {PERF_MEM_LVL_IO, SPROF_LEVEL_IO},
                  {PERF_MEM_LVL_UNC, SPROF_LEVEL_UNCACHED}};
    for (size_t i = 0; i < SPROF_COUNT_OF(levels); i++)
        if (source.mem_lvl & levels[i].flags)
            return levels[i].level;
    return SPROF_LEVEL_UNKNOWN;
}

enum sprof_memory_level sprof_level_of(uint64_t data_source)
{
    const union perf_mem_data_src source = {.val = data_source};
    enum sprof_memory_level level = level_by_number(source);
    if (level == SPROF_LEVEL_UNKNOWN)
        level = level_by_flags(source);
    if ((source.mem_lvl & (PERF_MEM_LVL_HIT | PERF_MEM_LVL_MISS)) != PERF_MEM_LVL_MISS)
        return level;
    switch (level) {
    case SPROF_LEVEL_L1:
        return SPROF_LEVEL_PAST_L1;
    case SPROF_LEVEL_L2:
        return SPROF_LEVEL_PAST_L2;
    case SPROF_LEVEL_L3:
        return SPROF_LEVEL_PAST_L3;
    default:
        return SPROF_LEVEL_UNKNOWN;
    }
}
