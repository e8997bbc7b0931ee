#include "target/accounts.h"

#include <errno.h>
#include <math.h>

#include "support/clock.h"
#include "target/cgroup.h"

struct sprof_account {
    int32_t id;
    bool is_thread;
    bool is_elder;
    bool is_left_out; /* an elder that is no target */
    bool is_gone;
    uint64_t birth; /* 0 until it is read */
    struct sprof_cpu_use first;
    struct sprof_cpu_use last;
};

static void add(struct sprof_cpu_use *sum, struct sprof_cpu_use part)
{
    sum->user_ns += part.user_ns;
    sum->kernel_ns += part.kernel_ns;
    sum->children_ns += part.children_ns;
}

static struct sprof_cpu_use less(struct sprof_cpu_use whole, struct sprof_cpu_use part)
{
    return (struct sprof_cpu_use){whole.user_ns - SPROF_MIN(whole.user_ns, part.user_ns),
                                  whole.kernel_ns - SPROF_MIN(whole.kernel_ns, part.kernel_ns),
                                  whole.children_ns -
                                      SPROF_MIN(whole.children_ns, part.children_ns)};
}

/* /proc rounds each mode's time down to 10 ms, which adds up over many processes. A process's clock
 * has the rest. */
static void add_remainder(int32_t pid, struct sprof_task_stat *state)
{
    clockid_t clock;
    uint64_t exact_ns = clock_getcpuclockid(pid, &clock) == 0 ? sprof_clock_ns(clock) : 0;
    uint64_t rounded_ns = state->own_user_ns + state->own_kernel_ns;
    if (exact_ns <= rounded_ns)
        return;
    double kernel_share = rounded_ns > 0 ? (double)state->own_kernel_ns / (double)rounded_ns : 0;
    uint64_t kernel_ns = (uint64_t)((double)(exact_ns - rounded_ns) * kernel_share);
    state->use.kernel_ns += kernel_ns;
    state->use.user_ns += exact_ns - rounded_ns - kernel_ns;
}

static void read_task(struct sprof_account *account)
{
    struct sprof_task_stat state;
    account->is_gone = account->is_gone ||
                       !sprof_procfs_stat(account->id, account->is_thread, &state) ||
                       (account->birth != 0 && state.birth != account->birth);
    if (account->is_gone)
        return;
    /* An elder's time is taken off its parent's figure for children, which is rounded too. */
    if (!account->is_thread && !account->is_elder)
        add_remainder(account->id, &state);
    account->birth = state.birth;
    account->last = state.use;
}

static bool add_target(struct sprof_accounts *accounts, int32_t id, bool is_thread)
{
    struct sprof_account account = {.id = id, .is_thread = is_thread};
    read_task(&account);
    account.first = account.last;
    return sprof_vec_push(&accounts->targets, account);
}

bool sprof_accounts_add_child(struct sprof_accounts *accounts, int32_t pid)
{
    /* Overlapping events report a fork once each. */
    size_t count = accounts->children.count;
    if (count > 0 && accounts->children.items[count - 1].id == pid)
        return true;
    return sprof_vec_push(&accounts->children, (struct sprof_account){.id = pid});
}

static bool is_target(const struct sprof_accounts *accounts, int32_t pid)
{
    for (size_t i = 0; i < accounts->targets.count; i++)
        if (accounts->targets.items[i].id == pid)
            return true;
    return false;
}

/* The children that the targets have already are followed only so that their time does not count
 * when it passes to the targets. One that is a target too has its time counted as that. */
static bool exclude_elders(struct sprof_accounts *accounts)
{
    sprof_id_list pids = {0};
    bool added = sprof_procfs_processes(&pids) || errno != ENOMEM;
    for (size_t i = 0; added && i < pids.count; i++) {
        struct sprof_task_stat state;
        if (sprof_procfs_stat(pids.items[i], false, &state) && is_target(accounts, state.parent))
            added = sprof_vec_push(
                &accounts->children,
                (struct sprof_account){.id = pids.items[i],
                                       .is_elder = true,
                                       .is_left_out = !is_target(accounts, pids.items[i]),
                                       .last = state.use});
    }
    sprof_vec_free(&pids);
    return added;
}

static struct sprof_cpu_use read_shared(struct sprof_accounts *accounts)
{
    if (accounts->cgroup)
        sprof_cgroup_cpu_use(accounts->cgroup, accounts->readings.items);
    else
        sprof_procfs_busy_time(accounts->cpus, accounts->readings.items);
    struct sprof_cpu_use sum = {0};
    for (size_t i = 0; i < accounts->readings.count; i++)
        add(&sum, accounts->readings.items[i]);
    return sum;
}

static bool start_shared(struct sprof_accounts *accounts, size_t reading_count)
{
    if (!sprof_vec_resize(&accounts->readings, reading_count))
        return false;
    accounts->baseline = read_shared(accounts);
    return true;
}

bool sprof_accounts_follow(struct sprof_accounts *accounts, const struct sprof_target *target,
                           const sprof_cpu_list *cpus)
{
    if (sprof_target_is_wide(target->kind)) {
        accounts->cgroup = target->cgroup;
        accounts->cpus = cpus;
        return start_shared(accounts, target->cgroup ? 1 : cpus->count);
    }
    bool are_threads = target->kind == SPROF_TARGET_THREADS;
    const sprof_id_list *ids = are_threads ? &target->tids : &target->pids;
    accounts->given_count = are_threads ? ids->count : target->given_count;
    for (size_t i = 0; i < ids->count; i++)
        if (!add_target(accounts, ids->items[i], are_threads))
            return false;
    return target->kind != SPROF_TARGET_PROCESSES || exclude_elders(accounts);
}

static void read_targets(struct sprof_accounts *accounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        read_task(&accounts->targets.items[i]);
}

void sprof_accounts_glance(struct sprof_accounts *accounts)
{
    if (accounts->cgroup)
        read_shared(accounts);
    read_targets(accounts, accounts->given_count);
}

static struct sprof_cpu_use read_children(struct sprof_accounts *accounts, bool *left_out_has_gone)
{
    struct sprof_cpu_use sum = {0};
    size_t kept = 0;
    for (size_t i = 0; i < accounts->children.count; i++) {
        struct sprof_account child = accounts->children.items[i];
        read_task(&child);
        child.last.children_ns = child.last.user_ns + child.last.kernel_ns;
        if (child.is_gone && child.is_elder)
            add(&accounts->reaped_elders, child.last);
        *left_out_has_gone |= child.is_gone && child.is_left_out;
        if (child.is_gone)
            continue;
        if (!child.is_elder)
            add(&sum, child.last);
        accounts->children.items[kept++] = child;
    }
    accounts->children.count = kept;
    return sum;
}

/* An elder that is left out went on running after its last reading, and that time has just passed
 * to its parent too. It cannot be told from what other children used meanwhile, so neither counts.
 */
static void exclude_last_stretch(struct sprof_accounts *accounts, struct sprof_cpu_use sum)
{
    struct sprof_cpu_use gain = less(less(sum, accounts->reaped_elders), accounts->last_sum);
    double user_share = (double)gain.user_ns / fmax((double)(gain.user_ns + gain.kernel_ns), 1);
    uint64_t user_ns = (uint64_t)((double)gain.children_ns * user_share);
    add(&accounts->reaped_elders,
        (struct sprof_cpu_use){user_ns, gain.children_ns - user_ns, gain.children_ns});
}

struct sprof_cpu_use sprof_accounts_update(struct sprof_accounts *accounts)
{
    if (accounts->readings.count > 0)
        return less(read_shared(accounts), accounts->baseline);
    /* Parents come first, so a child that is reaped meanwhile is never counted twice. */
    read_targets(accounts, accounts->targets.count);
    bool left_out_has_gone = false;
    struct sprof_cpu_use sum = read_children(accounts, &left_out_has_gone);
    for (size_t i = 0; i < accounts->targets.count; i++)
        add(&sum, less(accounts->targets.items[i].last, accounts->targets.items[i].first));
    if (left_out_has_gone)
        exclude_last_stretch(accounts, sum);
    /* An elder's time may not have reached its parent's last reading, or never, if nobody waits. */
    struct sprof_cpu_use passed = accounts->reaped_elders;
    double share = fmin((double)sum.children_ns / fmax((double)passed.children_ns, 1), 1);
    sum = less(sum, (struct sprof_cpu_use){(uint64_t)((double)passed.user_ns * share),
                                           (uint64_t)((double)passed.kernel_ns * share),
                                           passed.children_ns});
    accounts->last_sum = sum;
    return sum;
}

bool sprof_accounts_list(const struct sprof_accounts *accounts, sprof_id_list *ids)
{
    bool listed = true;
    for (size_t i = 0; listed && i < accounts->targets.count; i++)
        listed = accounts->targets.items[i].is_gone ||
                 sprof_vec_push(ids, accounts->targets.items[i].id);
    for (size_t i = 0; listed && i < accounts->children.count; i++)
        listed = accounts->children.items[i].is_elder ||
                 sprof_vec_push(ids, accounts->children.items[i].id);
    return listed;
}

void sprof_accounts_clear(struct sprof_accounts *accounts)
{
    sprof_vec_free(&accounts->targets);
    sprof_vec_free(&accounts->children);
    sprof_vec_free(&accounts->readings);
    *accounts = (struct sprof_accounts){0};
}
