/* Maps in stack pages on a thread that nothing ever waits for. It is only a help to later samples,
 * so a request that finds no room is dropped. */
#ifndef SPROF_HOST_PROBER_H
#define SPROF_HOST_PROBER_H

#include "host/stack_pages.h"

struct sprof_prober;

/* The thread starts at the first request. NULL when memory runs out. */
struct sprof_prober *sprof_prober_new(void);

void sprof_prober_add_hole(struct sprof_prober *prober, struct sprof_stack_hole hole);

/* For the stacks of all its waiting threads. */
void sprof_prober_add_process(struct sprof_prober *prober, int32_t pid);

/* The thread ends by itself, after the read that it is in. `prober` may be NULL. */
void sprof_prober_dismiss(struct sprof_prober *prober);

#endif
