/* Sets what was sampled against what really ran, over all of a profile's recordings. */
#ifndef SPROF_ANALYSIS_COVERAGE_H
#define SPROF_ANALYSIS_COVERAGE_H

#include "analysis/profile.h"

/* Only recordings that know their CPU time and sampled a clock or cycles count here. */
struct sprof_coverage {
    double cpu_ns;
    double sampled_ns;
    double excluded_kernel_ns; /* time in a mode that the event was not allowed to sample */
    double excluded_user_ns;
    uint64_t samples;
};

struct sprof_coverage sprof_measure_coverage(const struct sprof_profile *profile);

/* The kernel's figures for one of the profile's events; 0 where unknown. */
struct sprof_event_times {
    double enabled_ns;
    double running_ns;
    uint64_t throttles;
    double throttled_ns;
};

struct sprof_event_times sprof_measure_event(const struct sprof_profile *profile, uint32_t event);

/* The time during which any recording was running; NAN when unknown. Running out of memory sets
 * `failed`. */
double sprof_measure_duration_s(const struct sprof_profile *profile, bool *failed);

#endif
