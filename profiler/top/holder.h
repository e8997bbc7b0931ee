/* The process that holds a command's output while top has the screen. */
#ifndef SPROF_PROFILER_TOP_HOLDER_H
#define SPROF_PROFILER_TOP_HOLDER_H

#include "support/draft.h"

/* Copies `input_fd` to `file`, a draft in the folder for temporary files, until a byte or the end
 * comes on `control_fd`. Then it shows what it held, and passes on the rest until the input ends.
 * It answers each byte once all input so far is shown. */
_Noreturn void run_holder(int input_fd, int control_fd, struct sprof_draft file);

#endif
