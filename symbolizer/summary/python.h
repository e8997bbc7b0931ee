/* With -X perf, CPython calls its interpreter through a trampoline for each Python function. */
#ifndef SPROF_SUMMARY_PYTHON_H
#define SPROF_SUMMARY_PYTHON_H

#include "analysis/profile.h"

/* Gives the flag when an interpreter that has it ran without it; otherwise the note is empty. False
 * when memory runs out. */
bool sprof_note_python_flag(const struct sprof_profile *profile, struct sprof_error *note);

#endif
