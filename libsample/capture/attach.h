/* Opens events on tasks that are already running, and may be starting threads meanwhile. */
#ifndef SPROF_CAPTURE_ATTACH_H
#define SPROF_CAPTURE_ATTACH_H

#include "capture/counters.h"
#include "procfs/procfs.h"

struct sprof_thread_name {
    int32_t pid;
    int32_t tid;
    char text[16];
};

/* Zeroed, it is attached to nothing. */
struct sprof_attached {
    sprof_id_list pids;  /* distinct */
    sprof_id_list tids;  /* distinct; only when single threads are sampled */
    size_t thread_count; /* of the processes, when they were found */
    /* From just before each thread was opened, since it may pass its name on and end at once. */
    SPROF_VEC(struct sprof_thread_name) names;
    /* A thread that appeared during the attach was opened, and may have inherited events too. */
    bool may_overlap;
};

/* Looks up the ids in `options`. Fails unless all are running, and sprof may read their mappings.
 */
bool sprof_attached_find(struct sprof_attached *attached,
                         const struct sprof_record_options *options, struct sprof_error *error);

bool sprof_attach(struct sprof_attached *attached, struct sprof_counters *counters,
                  struct sprof_error *error);
void sprof_attached_clear(struct sprof_attached *attached);

#endif
