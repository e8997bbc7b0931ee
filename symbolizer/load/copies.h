/* Tells a copy of a recording from another recording. A pack is a copy, and so is a file that was
 * cut short or copied while it grew. */
#ifndef SPROF_LOAD_COPIES_H
#define SPROF_LOAD_COPIES_H

#include "analysis/profile.h"

/* Before the recordings are read: keeps only the fullest of each set of copies, and says so in
 * `notes`. False when memory runs out. */
bool sprof_leave_out_copies(struct sprof_profile *profile, struct sprof_run *notes);

/* Once they are read: fails for a copy in a pipe, which could not be looked at beforehand. */
bool sprof_check_piped_copies(const struct sprof_profile *profile, struct sprof_error *error);

#endif
