/* Opens events on tasks that are already running, and may be starting threads meanwhile. */
#ifndef SPROF_CAPTURE_ATTACH_H
#define SPROF_CAPTURE_ATTACH_H

#include "capture/counters.h"
#include "capture/procfs.h"

/* Zeroed, it is attached to nothing. */
struct sprof_attached {
    sprof_id_list pids; /* distinct */
    sprof_id_list tids; /* distinct; only when single threads are sampled */
    /* A thread that appeared during the attach was opened, and may have inherited events too. */
    bool may_overlap;
};

bool sprof_attach(struct sprof_attached *attached, struct sprof_counters *counters,
                  const struct sprof_record_options *options, struct sprof_error *error);
void sprof_attached_clear(struct sprof_attached *attached);

#endif
