/* Reads the input's files into a profile. */
#ifndef SPROF_LOAD_LOAD_H
#define SPROF_LOAD_LOAD_H

#include "analysis/profile.h"

/* `input` must outlive the profile, which the caller clears whatever the result. It is fit to be
 * passed on: kernel addresses are relative, and arguments are there only if the input says so. */
bool sprof_profile_load(struct sprof_profile *profile, const struct sprof_input *input,
                        const struct sprof_profile_needs *needs, struct sprof_error *error);

/* Likewise with all that was recorded, for the user's own eyes. */
bool sprof_profile_load_unredacted(struct sprof_profile *profile, const struct sprof_input *input,
                                   const struct sprof_profile_needs *needs,
                                   struct sprof_error *error);

/* Reads the recordings again, for an observer that needs names or code as the samples pass.
 * `purpose` names the option to blame when they cannot be read twice. */
bool sprof_profile_replay(struct sprof_profile *profile, struct sprof_sink observer,
                          const char *purpose, struct sprof_error *error);

#endif
