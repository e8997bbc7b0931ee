/* Which of a profile's samples say what data they touched. */
#ifndef SPROF_ANALYSIS_ACCESSES_H
#define SPROF_ANALYSIS_ACCESSES_H

#include "analysis/profile.h"

/* Whether any sample that was read, kept or not, has an address; a level; or a contended line. */
bool sprof_has_data_addresses(const struct sprof_profile *profile);
bool sprof_has_levels(const struct sprof_profile *profile);
bool sprof_has_contention(const struct sprof_profile *profile);

/* The first event that has a cell with an address, or else the first of all. */
uint32_t sprof_data_event(const struct sprof_profile *profile);

#endif
