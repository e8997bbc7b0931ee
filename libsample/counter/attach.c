#include "counter/attach.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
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
    struct sprof_attached *attached;
    struct sprof_target *target;
    struct sprof_counters *counters;
    struct sprof_map opened; /* a set of thread ids */
    size_t admitted;         /* of the target's processes */
};

/* `birth` is NULL for whatever process has the id. */
static bool mark(const struct sprof_bpf *bpf, int32_t pid, const uint64_t *birth,
                 enum sprof_membership membership, struct sprof_error *error)
{
    int pidfd = sprof_open_pidfd(pid);
    int error_number = pidfd < 0 ? errno : 0;
    struct sprof_task_stat state;
    if (pidfd >= 0 && (!birth || (sprof_procfs_stat(pid, false, &state) && state.birth == *birth)))
        error_number = sprof_bpf_mark(bpf, pidfd, membership);
    if (pidfd >= 0)
        close(pidfd);
    bool has_gone = error_number == ESRCH || error_number == ENOENT || error_number == EINVAL;
    return error_number == 0 || error_number == EEXIST || has_gone ||
           sprof_fail(error, "cannot attach to %d: %s", pid, strerror(error_number));
}

bool sprof_readmit_process(const struct sprof_bpf *bpf, int32_t pid, uint64_t birth,
                           struct sprof_error *error)
{
    return mark(bpf, pid, &birth, SPROF_MEMBER_SAMPLED, error);
}

static bool admit(const struct sprof_counters *counters, int32_t pid,
                  enum sprof_membership membership, struct sprof_error *error)
{
    return !counters->setup->filters_by_bpf || mark(counters->bpf, pid, NULL, membership, error);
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

/* A thread that has gone is no error. */
static bool open_thread(struct sprof_counters *counters, int32_t tid, enum sprof_placement place,
                        bool is_descendant, struct sprof_error *error)
{
    int error_number = sprof_counters_open_on_thread(counters, tid, place, error);
    if (is_descendant && (error_number == EACCES || error_number == EPERM))
        return sprof_note_forbidden_descendant(counters->run) || sprof_out_of_memory(error);
    return error_number == 0 || error_number == ESRCH;
}

static bool open_if_new(struct walk *walk, size_t process, int32_t tid, struct sprof_error *error)
{
    bool is_new;
    struct sprof_thread_name name = {.pid = walk->target->pids.items[process], .tid = tid};
    if (!sprof_map_put(&walk->opened, &tid, sizeof(tid), &is_new) ||
        (is_new && !remember_name(walk->attached, name)))
        return sprof_out_of_memory(error);
    return !is_new || open_thread(walk->counters, tid, SPROF_ON_ALL_THREADS,
                                  process >= walk->target->given_count, error);
}

/* Lists a process before opening any of it, so no thread of the first round can have inherited. Its
 * samples are admitted last, when its mappings are being followed. */
static bool open_process(struct walk *walk, size_t process, struct sprof_error *error)
{
    int32_t pid = walk->target->pids.items[process];
    sprof_id_list tids = {0};
    bool opened = sprof_list_threads(pid, &tids, error);
    for (size_t i = 0; opened && i < tids.count; i++)
        opened = open_if_new(walk, process, tids.items[i], error);
    sprof_vec_free(&tids);
    if (!opened || process < walk->admitted)
        return opened;
    walk->admitted++;
    return admit(walk->counters, pid, SPROF_MEMBER_SAMPLED, error);
}

static bool open_all_threads(struct walk *walk, struct sprof_error *error)
{
    struct sprof_target *target = walk->target;
    bool has_waited = false;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        size_t known = sprof_map_count(&walk->opened);
        if (has_waited && !sprof_target_add_newcomers(target, walk->counters->run, error))
            return false;
        for (size_t i = 0; i < target->pids.count; i++)
            if (!open_process(walk, i, error))
                return false;
        bool found_more = sprof_map_count(&walk->opened) > known;
        walk->attached->may_overlap |= found_more && round > 0;
        if (!found_more && has_waited)
            break;
        /* Looking for processes is slow, so it is done only after a wait. */
        has_waited = !found_more || round % 2 == 1;
        if (has_waited)
            usleep(CLONE_GRACE_US);
    }
    return true;
}

bool sprof_attach(struct sprof_attached *attached, struct sprof_target *target,
                  struct sprof_counters *counters, struct sprof_error *error)
{
    int32_t first = target->tids.count > 0 ? target->tids.items[0] : target->pids.items[0];
    if (target->kind == SPROF_TARGET_COMMAND)
        return open_thread(counters, first, SPROF_ON_ALL_THREADS, false, error) &&
               admit(counters, first, SPROF_MEMBER_AWAITS_EXEC, error);

    struct walk walk = {.attached = attached, .target = target, .counters = counters};
    bool opened = open_all_threads(&walk, error);
    sprof_map_clear(&walk.opened);
    for (size_t i = 0; opened && i < target->tids.count; i++)
        opened =
            open_thread(counters, target->tids.items[i], SPROF_ON_CHOSEN_THREADS, false, error);
    if (counters->setup->trackers_on_cpus)
        attached->may_overlap = false;
    else if (opened &&
             (counters->rings ? sprof_counters_live_fd(counters) < 0 : counters->all.count == 0))
        return sprof_fail(error, "cannot attach to %d: it has ended", first);
    return opened;
}

void sprof_attached_clear(struct sprof_attached *attached)
{
    sprof_vec_free(&attached->names);
    attached->may_overlap = false;
}
