/* Leaves out the threads that never ran, which is known only after the last sample. */
#ifndef SPROF_LOAD_IDLE_THREADS_H
#define SPROF_LOAD_IDLE_THREADS_H

#include "analysis/profile.h"

/* For each sample that is read. False when memory runs out. */
bool sprof_note_if_thread_ran(struct sprof_profile *profile, const struct sprof_sample *sample);

/* True for a sample of the wall clock while nothing has shown that its thread ran, unless the
 * input wants such threads too. */
bool sprof_may_be_idle(const struct sprof_profile *profile, const struct sprof_sample *sample);

/* Drops the cells of threads that never ran, and counts them. False when memory runs out. */
bool sprof_drop_idle_threads(struct sprof_profile *profile);

#endif
