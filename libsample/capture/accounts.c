#include "capture/accounts.h"

struct sprof_account {
    int32_t id;
    bool is_thread;
    bool is_child;
    bool is_gone;
    struct sprof_cpu_use first;
    struct sprof_cpu_use last;
};

bool sprof_accounts_add_target(struct sprof_accounts *accounts, int32_t id, bool is_thread)
{
    struct sprof_account account = {.id = id, .is_thread = is_thread};
    account.is_gone = !sprof_procfs_cpu_use(id, is_thread, &account.first);
    account.last = account.first;
    return sprof_vec_push(&accounts->tasks, account);
}

bool sprof_accounts_add_child(struct sprof_accounts *accounts, int32_t pid)
{
    /* Overlapping events report a fork once each. */
    size_t count = accounts->tasks.count;
    if (count > 0 && accounts->tasks.items[count - 1].id == pid)
        return true;
    return sprof_vec_push(&accounts->tasks, (struct sprof_account){.id = pid, .is_child = true});
}

static void update(struct sprof_account *account)
{
    struct sprof_cpu_use use;
    /* Less time than before means that another task has the id now. */
    account->is_gone =
        account->is_gone || !sprof_procfs_cpu_use(account->id, account->is_thread, &use) ||
        use.user_ns < account->last.user_ns || use.kernel_ns < account->last.kernel_ns;
    if (!account->is_gone)
        account->last = use;
}

struct sprof_cpu_use sprof_accounts_update(struct sprof_accounts *accounts)
{
    struct sprof_cpu_use sum = {0};
    size_t kept = 0;
    /* Parents come first, so a child that is reaped meanwhile is never counted twice. */
    for (size_t i = 0; i < accounts->tasks.count; i++) {
        struct sprof_account account = accounts->tasks.items[i];
        update(&account);
        if (account.is_gone && account.is_child)
            continue;
        sum.user_ns += account.last.user_ns - account.first.user_ns;
        sum.kernel_ns += account.last.kernel_ns - account.first.kernel_ns;
        accounts->tasks.items[kept++] = account;
    }
    accounts->tasks.count = kept;
    return sum;
}

void sprof_accounts_clear(struct sprof_accounts *accounts)
{
    sprof_vec_free(&accounts->tasks);
}
