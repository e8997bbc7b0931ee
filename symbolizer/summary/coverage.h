/* Sets what was sampled against what really ran, over all of a profile's recordings. */
#ifndef SPROF_SUMMARY_COVERAGE_H
#define SPROF_SUMMARY_COVERAGE_H

#include "analysis/profile.h"

/* Why CPU time got no samples, from the surest evidence to the loosest. */
enum sprof_gap {
    SPROF_GAP_KERNEL, /* a mode that the event was not allowed to sample */
    SPROF_GAP_USER,
    SPROF_GAP_UNFOLLOWED,
    SPROF_GAP_LOST,
    SPROF_GAP_MULTIPLEXED,
    SPROF_GAP_THROTTLED,
    SPROF_GAP_PART_PERIODS,
    SPROF_GAP_UNEXPLAINED,
    SPROF_GAP_COUNT
};

/* Only recordings that know their CPU time and sampled a clock or cycles count here. */
struct sprof_coverage {
    double cpu_ns;
    double sampled_ns;
    double gap_ns[SPROF_GAP_COUNT]; /* each no more than its evidence; they add up to the rest */
    double burst_variance;          /* of `sampled_ns` */
    uint64_t samples;
    bool kernel_was_forbidden; /* kernel mode was left out although the user did not ask for that */
};

struct sprof_coverage sprof_measure_coverage(const struct sprof_profile *profile);

/* By the event of that name, or with NULL by the first that can tell. */
struct sprof_coverage sprof_measure_event_coverage(const struct sprof_recording *recording,
                                                   const char *name);

struct sprof_recorded_span {
    uint64_t start_ns;
    uint64_t end_ns;
};
typedef SPROF_VEC(struct sprof_recorded_span) sprof_recorded_spans;

/* The times during which any recording was running, apart and in order. False when memory runs out.
 */
bool sprof_list_spans(const struct sprof_profile *profile, sprof_recorded_spans *spans);

#endif
