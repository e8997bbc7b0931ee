/* Fits the window of --time to a profile's files, and the files to the window. */
#ifndef SPROF_LOAD_WINDOW_H
#define SPROF_LOAD_WINDOW_H

#include "analysis/profile.h"

/* Whether the first sample cannot place the window, or a survey would spare reading a rotation. */
bool sprof_window_needs_survey(const struct sprof_profile *profile);

/* Before the files are read: places the window, and drops those that plainly lie outside it. */
bool sprof_survey_files(struct sprof_profile *profile, struct sprof_error *error);

/* Once they are read: leaves only their parts in the window. A miss goes in `notes`. False when
 * memory runs out. */
bool sprof_cut_to_window(struct sprof_profile *profile, struct sprof_run *notes);

#endif
