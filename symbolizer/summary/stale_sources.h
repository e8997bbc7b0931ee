/* Finds source files of another version than was compiled, or written since, which may mislead. */
#ifndef SPROF_SUMMARY_STALE_SOURCES_H
#define SPROF_SUMMARY_STALE_SOURCES_H

#include "analysis/profile.h"

/* Words a note on those in the kept samples' stacks, or leaves it empty. False when memory runs
 * out. */
bool sprof_note_stale_sources(const struct sprof_profile *profile, struct sprof_error *note);

#endif
