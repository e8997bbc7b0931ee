/* Lets the builds of one path share their modules and functions. */
#ifndef SPROF_LOAD_MERGE_H
#define SPROF_LOAD_MERGE_H

#include "analysis/profile.h"

/* For a profile whose locations have names. False when memory runs out. */
bool sprof_merge_builds(struct sprof_profile *profile, bool plain_jit_names);

#endif
