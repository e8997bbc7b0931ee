/* One burst as the tracer makes it, but with no pause before it. */
#ifndef SPROF_TESTS_ATTEMPT_H
#define SPROF_TESTS_ATTEMPT_H

#include "step/message.h"

/* False when the thread was not caught. Leaves SIGCHLD blocked, and copies no stack. */
bool attempt_burst(int32_t tid, struct sprof_burst *burst);

#endif
