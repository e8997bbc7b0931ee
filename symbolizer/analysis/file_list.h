/* Which of the files that the user named are read. A pattern may match one that a power failure
 * left empty, and two patterns may match the same one. */
#ifndef SPROF_ANALYSIS_FILE_LIST_H
#define SPROF_ANALYSIS_FILE_LIST_H

#include "analysis/profile.h"

/* Both are false when memory runs out. */

/* Gives the profile a recording, with only its path, for each file to read. */
bool sprof_list_recordings(struct sprof_profile *profile);

/* Once they are read: notes the files that were left out, or that count twice. */
bool sprof_note_odd_files(struct sprof_profile *profile);

#endif
