/* Which of the files that the user named are read. A pattern may match one that a power failure
 * left empty, or both a recording and its copy. */
#ifndef SPROF_LOAD_FILE_LIST_H
#define SPROF_LOAD_FILE_LIST_H

#include "analysis/profile.h"

/* Gives the profile a recording, with only its path, for each file to read, and names the others
 * in `notes`. */
bool sprof_list_recordings(struct sprof_profile *profile, struct sprof_run *notes,
                           struct sprof_error *error);

#endif
