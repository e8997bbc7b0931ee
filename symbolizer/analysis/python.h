/* With -X perf, CPython calls its interpreter through a trampoline for each Python function. */
#ifndef SPROF_ANALYSIS_PYTHON_H
#define SPROF_ANALYSIS_PYTHON_H

#include "sprof/resolver.h"

struct sprof_profile;

/* Whether it is CPython's program or its library. */
bool sprof_is_python_interpreter(const struct sprof_module *module);

bool sprof_has_python_functions(const struct sprof_resolver *resolver);

/* Gives the flag when an interpreter that has it ran without it; otherwise the note is empty. False
 * when memory runs out. */
bool sprof_note_python_flag(const struct sprof_profile *profile, struct sprof_error *note);

#endif
