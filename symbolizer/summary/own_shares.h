/* How much of a profile is the user's own code. */
#ifndef SPROF_SUMMARY_OWN_SHARES_H
#define SPROF_SUMMARY_OWN_SHARES_H

#include "analysis/profile.h"

/* Of the lead event, from 0 to 1. Both are 0 when it has no samples. */
struct sprof_own_shares {
    double called; /* in library code that an own line led to */
    double apart;  /* with no own line on the stack */
};

/* False when memory runs out. */
bool sprof_measure_own_shares(const struct sprof_profile *profile, struct sprof_own_shares *shares);

#endif
