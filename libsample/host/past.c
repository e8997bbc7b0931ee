#include "host/past.h"

#include "host/kernel_names.h"
#include "host/live.h"
#include "jit/origin.h"

static struct sprof_past_host *past_of(struct sprof_host *host)
{
    return (struct sprof_past_host *)host;
}

static uint64_t now_ns(struct sprof_host *host)
{
    (void)host;
    return UINT64_MAX;
}

static bool scan(struct sprof_host *host, struct sprof_tasks *tasks, int32_t pid)
{
    (void)host, (void)tasks, (void)pid;
    return true;
}

/* Only the records can tell. */
static bool has_gone(struct sprof_host *host, int32_t tid)
{
    (void)host, (void)tid;
    return false;
}

static void open_file(struct sprof_host *host, struct sprof_image *image,
                      const struct sprof_record *record)
{
    const struct sprof_past_host *past = past_of(host);
    sprof_open_recorded_file(image, &record->mapping, &past->origin, past->symfs);
}

static bool is_stale(struct sprof_host *host, const struct sprof_image *image)
{
    (void)host, (void)image;
    return false;
}

static bool keep_file(struct sprof_host *host, struct sprof_image *image, int32_t pid)
{
    (void)host, (void)image, (void)pid;
    return true;
}

static void find_jit_origin(struct sprof_host *host, int32_t pid, uint64_t time_ns,
                            struct sprof_jit_origin *origin)
{
    (void)time_ns;
    const struct sprof_past_host *past = past_of(host);
    *origin = sprof_jit_origin_assumed(pid, past->symfs ? past->symfs : "/", 0);
    origin->shares_clock = past->shares_clock;
}

static void probe_cut_stack(struct sprof_host *host, const struct sprof_record *sample,
                            uint64_t missed_slot)
{
    (void)host, (void)sample, (void)missed_slot;
}

static void probe_waiting_stacks(struct sprof_host *host, int32_t pid)
{
    (void)host, (void)pid;
}

static bool save_symbols(struct sprof_host *host, struct sprof_catalog *catalog, bool last)
{
    const struct sprof_past_host *past = past_of(host);
    if (!last || !past->is_running_kernel)
        return true;
    struct sprof_kernel_names names = {.boot = host->kernel_generation, .core_only = true};
    bool named = sprof_kernel_names_save(&names, catalog, past->run, true);
    sprof_kernel_names_clear(&names);
    return named;
}

static void finish(struct sprof_host *host)
{
    (void)host;
}

struct sprof_past_host sprof_past_host(struct sprof_run *run, const char *symfs, bool shares_clock)
{
    return (struct sprof_past_host){
        .host = {.ops = {now_ns, scan, has_gone, open_file, is_stale, keep_file, find_jit_origin,
                         probe_cut_stack, probe_waiting_stacks, save_symbols, finish, NULL, NULL},
                 .has_jit_listings = symfs != NULL},
        .run = run,
        .symfs = symfs,
        .shares_clock = shares_clock};
}

void sprof_past_host_identify(struct sprof_past_host *past, struct sprof_origin origin,
                              bool is_running_kernel)
{
    past->origin = origin;
    past->is_running_kernel = is_running_kernel;
    past->host.kernel_generation =
        is_running_kernel ? sprof_boot_generation() : origin.kernel_generation;
    past->host.shares_vdso = origin.host == SPROF_HOST_THIS;
    past->host.has_jit_listings = past->symfs || origin.host == SPROF_HOST_THIS;
}
