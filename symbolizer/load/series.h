/* The files of a rotation: PREFIX.20300131T140000.123Z. */
#ifndef SPROF_LOAD_SERIES_H
#define SPROF_LOAD_SERIES_H

#include "analysis/profile.h"

/* Adds a recording, with only its path, for each file that `path` stands for: the rotated files in
 * a folder, those with a prefix that is no file itself, or else just the one. */
bool sprof_add_named_files(struct sprof_profile *profile, const char *path, struct sprof_run *notes,
                           struct sprof_error *error);

bool sprof_are_one_series(const char *path, const char *other);

#endif
