/* The terms between the slashes of pmu/key=value,alias/, encoded as the PMU's sysfs files say. */
#ifndef SPROF_EVENT_PMU_TERMS_H
#define SPROF_EVENT_PMU_TERMS_H

#include "event/pmus.h"
#include "sprof/error.h"

/* Adds a field, an alias or a raw code to the attr's configs. `value` is NULL without "=". */
bool sprof_apply_pmu_term(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu,
                          const char *key, const char *value, struct perf_event_attr *attr,
                          struct sprof_error *error);

bool sprof_pmu_has_alias(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu,
                         const char *name);

#endif
