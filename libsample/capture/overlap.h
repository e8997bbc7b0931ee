/* A thread that starts during an attach can inherit an event and be given its own as well. This
 * keeps the samples of the first of them to fire, for each thread, CPU and planned event. */
#ifndef SPROF_CAPTURE_OVERLAP_H
#define SPROF_CAPTURE_OVERLAP_H

#include "decode/record.h"
#include "sprof/run.h"
#include "support/map.h"

struct sprof_overlap {
    struct sprof_map threads;
    /* The weight of each event's samples, and of the duplicates among them. */
    uint64_t seen[SPROF_MAX_EVENTS];
    uint64_t surplus[SPROF_MAX_EVENTS];
};

void sprof_overlap_init(struct sprof_overlap *overlap);
void sprof_overlap_clear(struct sprof_overlap *overlap);

/* Takes every record, in time order. False when memory runs out. */
bool sprof_overlap_check(struct sprof_overlap *overlap, const struct sprof_record *record,
                         uint32_t event, bool *is_duplicate);

#endif
