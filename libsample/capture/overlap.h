/* A thread that starts during an attach can inherit an event and be given its own as well. This
 * filter keeps the samples of the first of them to fire, for each thread, CPU and event. */
#ifndef SPROF_CAPTURE_OVERLAP_H
#define SPROF_CAPTURE_OVERLAP_H

#include "source/source.h"
#include "support/map.h"

struct sprof_overlap {
    struct sprof_map threads;
};

void sprof_overlap_init(struct sprof_overlap *overlap);
struct sprof_filter sprof_overlap_filter(struct sprof_overlap *overlap);
void sprof_overlap_clear(struct sprof_overlap *overlap);

#endif
