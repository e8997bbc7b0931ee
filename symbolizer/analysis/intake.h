/* Streams the input's recordings, through its filters, into a profile. */
#ifndef SPROF_ANALYSIS_INTAKE_H
#define SPROF_ANALYSIS_INTAKE_H

#include "analysis/filter.h"
#include "analysis/profile.h"

/* Fills the profile's catalog, recordings, events and cells. */
bool sprof_intake_read(struct sprof_profile *profile, struct sprof_sample_filter *filter,
                       const struct sprof_profile_needs *needs, struct sprof_error *error);

/* Reads the recordings once more, for the observer alone. */
bool sprof_intake_replay(struct sprof_profile *profile, struct sprof_sample_filter *filter,
                         struct sprof_sink observer, const char *purpose,
                         struct sprof_error *error);

void sprof_recording_clear(struct sprof_recording *recording);

#endif
