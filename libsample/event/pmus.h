/* The machine's PMUs, as sysfs describes them. */
#ifndef SPROF_EVENT_PMUS_H
#define SPROF_EVENT_PMUS_H

#include "event/system.h"

#define SPROF_MAX_PMU_NAME 64

enum sprof_vendor {
    SPROF_VENDOR_UNKNOWN,
    SPROF_VENDOR_INTEL,
    SPROF_VENDOR_AMD,
    SPROF_VENDOR_ARM,
};

struct sprof_pmu {
    char name[SPROF_MAX_PMU_NAME];
    uint32_t type;
    sprof_cpu_list cpus; /* empty when it serves every CPU */
};

/* Zeroed, it is empty. */
struct sprof_pmus {
    const struct sprof_system *system;
    enum sprof_vendor vendor;
    bool lacks_lbr_freeze; /* some Zen 4 CPUs go on recording branches after an overflow */
    SPROF_VEC(struct sprof_pmu) cores; /* one for each type of core; none without counters */
};

/* False when memory runs out. Clear them whatever the result. */
bool sprof_pmus_read(struct sprof_pmus *pmus, const struct sprof_system *system);
void sprof_pmus_clear(struct sprof_pmus *pmus);

static inline bool sprof_pmus_are_hybrid(const struct sprof_pmus *pmus)
{
    return pmus->cores.count > 1;
}

/* The core PMU of an attr's type, or NULL. */
const struct sprof_pmu *sprof_pmus_core(const struct sprof_pmus *pmus, uint32_t type);

/* These take names in any letter case. */

/* Sets the name and type of any PMU, core or not. False when there is none. */
bool sprof_pmus_find(const struct sprof_pmus *pmus, const char *name, struct sprof_pmu *found);

/* A file in one of a PMU's folders, such as "events", for the caller to free. NULL when absent. */
char *sprof_pmu_file(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu, const char *folder,
                     const char *name);

/* As sprof_system's list_folder. */
char *sprof_pmu_list(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu,
                     const char *folder);

#endif
