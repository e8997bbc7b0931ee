/* Pushes recordings as they are finished, through a queue that outlasts the server's outages. */
#ifndef SPROF_PROFILER_PUSH_FOLLOW_H
#define SPROF_PROFILER_PUSH_FOLLOW_H

#include "push/queue.h"
#include "push/server.h"
#include "sprof/input.h"

/* Reads NUL-ended paths from standard input until it ends. Returns the exit status. */
int push_from_input(struct server *server, const struct queue *queue, struct sprof_strings labels);

#endif
