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
    bool follows_threads;      /* some events were on threads, not CPUs */
    bool kernel_was_forbidden; /* kernel mode was left out although the user did not ask for that */
};

struct sprof_coverage sprof_measure_coverage(const struct sprof_profile *profile);

/* The time during which any recording was running; NAN when unknown. Running out of memory sets
 * `failed`. */
double sprof_measure_duration_s(const struct sprof_profile *profile, bool *failed);

#endif
