/* The part of a run that one file covers. Its tallies start from zero, so that those of
 * consecutive files add up to the whole run's. */
#ifndef SPROF_RECORD_PERIOD_H
#define SPROF_RECORD_PERIOD_H

#include "sprof/run.h"

/* Zeroed, it starts with the whole run. Clear `run` to free it. */
struct sprof_period {
    struct sprof_run run;
    /* What earlier files have stated. */
    uint64_t earlier[SPROF_RUN_TALLY_COUNT];
    uint64_t earlier_events[SPROF_MAX_EVENTS][SPROF_EVENT_TALLY_COUNT];
    uint32_t notes_taken;
};

/* Brings the period up to date. False when memory runs out. */
bool sprof_period_update(struct sprof_period *period, const struct sprof_run *whole);

/* Starts the next period where this one was last updated. */
void sprof_period_next(struct sprof_period *period);

#endif
