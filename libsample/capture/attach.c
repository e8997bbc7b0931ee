#include "capture/attach.h"

#include <errno.h>
#include <unistd.h>

enum {
    /* A target that starts threads faster than they can be listed never shows a list twice. By
     * this round its new threads come from threads that have events to pass on. */
    MAX_ROUNDS = 16,
    /* A thread whose creation had begun when its parent was opened inherits nothing, and is not
     * listed until the creation is over. */
    CLONE_GRACE_US = 5000
};

struct walk {
    struct sprof_counters *counters;
    bool (*open)(struct sprof_counters *counters, int32_t tid, struct sprof_error *error);
    struct sprof_map opened; /* a set of thread ids */
    sprof_id_list listed;
};

static bool add_distinct(sprof_id_list *ids, int32_t id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == id)
            return true;
    return sprof_vec_push(ids, id);
}

static bool find_targets(struct sprof_attached *attached,
                         const struct sprof_record_options *options, struct sprof_error *error)
{
    for (size_t i = 0; i < options->id_count; i++) {
        int32_t id = options->ids[i];
        int32_t pid = sprof_procfs_process_of(id);
        if (pid == 0)
            return sprof_fail(error, "cannot attach to %d: there is no such %s", id,
                              options->ids_are_threads ? "thread" : "process");
        if (!add_distinct(&attached->pids, pid) ||
            (options->ids_are_threads && !add_distinct(&attached->tids, id)))
            return sprof_out_of_memory(error);
    }
    return true;
}

/* Lists all processes before opening any, so no thread of the first round can have inherited. */
static bool open_new_threads(struct walk *walk, const sprof_id_list *pids,
                             struct sprof_error *error)
{
    walk->listed.count = 0;
    for (size_t i = 0; i < pids->count; i++)
        if (!sprof_procfs_threads(pids->items[i], &walk->listed) && errno != ENOENT &&
            errno != ESRCH)
            return sprof_fail(error, "cannot list the threads of %d: %m", pids->items[i]);
    for (size_t i = 0; i < walk->listed.count; i++) {
        const int32_t *tid = &walk->listed.items[i];
        bool is_new;
        if (!sprof_map_put(&walk->opened, tid, sizeof(*tid), &is_new))
            return sprof_out_of_memory(error);
        if (is_new && !walk->open(walk->counters, *tid, error))
            return false;
    }
    return true;
}

static bool open_all_threads(struct walk *walk, struct sprof_attached *attached,
                             struct sprof_error *error)
{
    bool has_waited = false;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        size_t known = sprof_map_count(&walk->opened);
        if (!open_new_threads(walk, &attached->pids, error))
            return false;
        if (sprof_map_count(&walk->opened) > known) {
            attached->may_overlap = round > 0;
            continue;
        }
        if (has_waited)
            break;
        usleep(CLONE_GRACE_US);
        has_waited = true;
    }
    return true;
}

bool sprof_attach(struct sprof_attached *attached, struct sprof_counters *counters,
                  const struct sprof_record_options *options, struct sprof_error *error)
{
    if (!find_targets(attached, options, error))
        return false;
    struct walk walk = {.counters = counters,
                        .open = options->ids_are_threads ? sprof_counters_track
                                                         : sprof_counters_sample};
    bool opened = open_all_threads(&walk, attached, error);
    sprof_map_clear(&walk.opened);
    sprof_vec_free(&walk.listed);
    for (size_t i = 0; opened && i < attached->tids.count; i++)
        opened = sprof_counters_sample(counters, attached->tids.items[i], error);
    if (opened && sprof_counters_live_fd(counters) < 0)
        return sprof_fail(error, "cannot attach to %d: it has ended", options->ids[0]);
    return opened;
}

void sprof_attached_clear(struct sprof_attached *attached)
{
    sprof_vec_free(&attached->pids);
    sprof_vec_free(&attached->tids);
}
