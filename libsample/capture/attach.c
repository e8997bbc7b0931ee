#include "capture/attach.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "event/refusal.h"

enum {
    /* A target that starts threads faster than they can be listed never shows a list twice. By
     * this round its new threads come from threads that have events to pass on. */
    MAX_ROUNDS = 16,
    /* A thread whose creation had begun when its parent was opened inherits nothing, and is not
     * listed until the creation is over. */
    CLONE_GRACE_US = 5000
};

struct walk {
    struct sprof_attached *attached;
    struct sprof_counters *counters;
    bool (*open)(struct sprof_counters *counters, int32_t tid, struct sprof_error *error);
    struct sprof_map opened; /* a set of thread ids */
};

static bool add_distinct(sprof_id_list *ids, int32_t id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == id)
            return true;
    return sprof_vec_push(ids, id);
}

static bool list_threads(int32_t pid, sprof_id_list *tids, struct sprof_error *error)
{
    return sprof_procfs_threads(pid, tids) || errno == ENOENT || errno == ESRCH ||
           sprof_fail(error, "cannot list the threads of %d: %m", pid);
}

static bool add_process(struct sprof_attached *attached, int32_t pid, struct sprof_error *error)
{
    size_t known = attached->pids.count;
    if (!add_distinct(&attached->pids, pid))
        return sprof_out_of_memory(error);
    sprof_id_list tids = {0};
    bool added = attached->pids.count == known || list_threads(pid, &tids, error);
    attached->thread_count += tids.count;
    /* The last, because a main thread that has exited belongs to root. */
    if (tids.count > 0 && sprof_procfs_is_forbidden(tids.items[tids.count - 1])) {
        sprof_explain_target_refusal("the mappings", pid, SPROF_ANY_CPU, EACCES, error);
        added = false;
    }
    sprof_vec_free(&tids);
    return added;
}

bool sprof_attached_find(struct sprof_attached *attached,
                         const struct sprof_record_options *options, struct sprof_error *error)
{
    bool are_threads = options->ids_are_threads;
    for (size_t i = 0; i < options->id_count; i++) {
        int32_t id = options->ids[i];
        int32_t pid = sprof_procfs_process_of(id);
        struct sprof_task_stat state;
        if (pid == 0 || !sprof_procfs_stat(are_threads ? id : pid, are_threads, &state))
            return sprof_fail(error, "cannot attach to %d: there is no such %s", id,
                              are_threads ? "thread" : "process");
        if (state.has_ended)
            return sprof_fail(error, "cannot attach to %d: it has ended", id);
        if (!add_process(attached, pid, error))
            return false;
        if (are_threads && !add_distinct(&attached->tids, id))
            return sprof_out_of_memory(error);
    }
    return true;
}

static bool remember_name(struct sprof_attached *attached, struct sprof_thread_name name)
{
    char *text = sprof_procfs_read(name.tid, "comm");
    if (!text)
        return true;
    const char *newline = strrchr(text, '\n');
    snprintf(name.text, sizeof(name.text), "%.*s", newline ? (int)(newline - text) : 0, text);
    free(text);
    return sprof_vec_push(&attached->names, name);
}

static bool open_if_new(struct walk *walk, int32_t pid, int32_t tid, struct sprof_error *error)
{
    bool is_new;
    if (!sprof_map_put(&walk->opened, &tid, sizeof(tid), &is_new) ||
        (is_new &&
         !remember_name(walk->attached, (struct sprof_thread_name){.pid = pid, .tid = tid})))
        return sprof_out_of_memory(error);
    return !is_new || walk->open(walk->counters, tid, error);
}

/* Lists a process before opening any of it, so no thread of the first round can have inherited. */
static bool open_new_threads(struct walk *walk, const sprof_id_list *pids,
                             struct sprof_error *error)
{
    bool opened = true;
    for (size_t i = 0; opened && i < pids->count; i++) {
        sprof_id_list tids = {0};
        opened = list_threads(pids->items[i], &tids, error);
        for (size_t j = 0; opened && j < tids.count; j++)
            opened = open_if_new(walk, pids->items[i], tids.items[j], error);
        sprof_vec_free(&tids);
    }
    return opened;
}

static bool open_all_threads(struct walk *walk, struct sprof_error *error)
{
    struct sprof_attached *attached = walk->attached;
    bool has_waited = false;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        size_t known = sprof_map_count(&walk->opened);
        if (!open_new_threads(walk, &attached->pids, error))
            return false;
        if (sprof_map_count(&walk->opened) > known) {
            attached->may_overlap = round > 0;
            has_waited = false;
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
                  struct sprof_error *error)
{
    bool are_threads = attached->tids.count > 0;
    struct walk walk = {.attached = attached,
                        .counters = counters,
                        .open = are_threads ? sprof_counters_track : sprof_counters_sample};
    bool opened = open_all_threads(&walk, error);
    sprof_map_clear(&walk.opened);
    for (size_t i = 0; opened && i < attached->tids.count; i++)
        opened = sprof_counters_sample(counters, attached->tids.items[i], error);
    if (opened && sprof_counters_live_fd(counters) < 0)
        return sprof_fail(error, "cannot attach to %d: it has ended",
                          are_threads ? attached->tids.items[0] : attached->pids.items[0]);
    return opened;
}

void sprof_attached_clear(struct sprof_attached *attached)
{
    sprof_vec_free(&attached->pids);
    sprof_vec_free(&attached->tids);
    sprof_vec_free(&attached->names);
}
