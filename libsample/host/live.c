#include "host/live.h"
#include "host/fingerprints.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <xxhash.h>

#include "cache/keeper.h"
#include "host/kernel_names.h"
#include "host/lost_file.h"
#include "host/prober.h"
#include "host/scan.h"
#include "host/text_pages.h"
#include "jit/origin.h"
#include "process/mapped_file.h"
#include "support/clock.h"
#include "support/file.h"
#include "unwind/unwind.h"

/* How long before its first sample a process that has already gone may have written its map. */
#define BRIEF_LIFE_NS (2 * SPROF_NS_PER_S)

enum {
    BOOT_ID_LIMIT = 64
};

struct live_host {
    struct sprof_host host;
    bool no_cache;
    struct sprof_run *run;
    struct sprof_keeper *keeper;
    struct sprof_prober *prober; /* NULL when stacks are not probed */
    struct sprof_kernel_names kernel_names;
    struct sprof_text_budget text_budget;
};

static struct live_host *live_of(struct sprof_host *host)
{
    return (struct live_host *)host;
}

uint64_t sprof_boot_generation(void)
{
    size_t size = 0;
    char *boot_id = sprof_read_file("/proc/sys/kernel/random/boot_id", BOOT_ID_LIMIT, &size);
    uint64_t generation = boot_id ? XXH3_64bits(boot_id, size) : 0;
    free(boot_id);
    return generation;
}

static uint64_t now_ns(struct sprof_host *host)
{
    (void)host;
    return sprof_clock_ns(CLOCK_MONOTONIC);
}

static bool scan(struct sprof_host *host, struct sprof_tasks *tasks, int32_t pid)
{
    return sprof_scan_process(tasks, pid, live_of(host)->run);
}

static bool has_gone(struct sprof_host *host, int32_t tid)
{
    (void)host;
    return tid > 0 && sched_getscheduler(tid) < 0 && errno == ESRCH;
}

static void open_file(struct sprof_host *host, struct sprof_image *image,
                      const struct sprof_record *record)
{
    sprof_open_live_file(image, record);
    if (image->open_errno)
        sprof_recover_lost_file(image, record, !live_of(host)->no_cache);
}

/* A file that was out of one process's reach may be within the next one's. */
static bool is_stale(struct sprof_host *host, const struct sprof_image *image)
{
    (void)host;
    return image->open_errno || sprof_file_was_rewritten(image);
}

static bool note_if_out_of_reach(struct sprof_run *run, const struct sprof_image *image)
{
    int cause = image->open_errno;
    if (cause == 0)
        return true;
    if (cause == ESTALE || cause == ENOENT)
        return sprof_run_note(run,
                              "%s was deleted or replaced while in use, so stacks end in it; root, "
                              "or CAP_CHECKPOINT_RESTORE, can still read such a file",
                              image->module.path);
    return sprof_run_note(run, "cannot read %s (%s), so stacks end in it", image->module.path,
                          strerror(cause));
}

static bool keep_file(struct sprof_host *host, struct sprof_image *image, int32_t pid)
{
    struct live_host *live = live_of(host);
    return note_if_out_of_reach(live->run, image) && sprof_keeper_add(live->keeper, image, pid);
}

static void find_jit_origin(struct sprof_host *host, int32_t pid, uint64_t time_ns,
                            struct sprof_jit_origin *origin)
{
    if (!sprof_jit_origin_of(pid, origin)) {
        uint64_t age_ns = now_ns(host) - time_ns;
        *origin = sprof_jit_origin_assumed(pid, "/",
                                           sprof_clock_ns(CLOCK_REALTIME) - age_ns - BRIEF_LIFE_NS);
    }
    origin->is_watched = origin->shares_clock = true;
    origin->fetch_fingerprints = sprof_fetch_fingerprints;
}

static void probe_cut_stack(struct sprof_host *host, const struct sprof_record *sample,
                            uint64_t missed_slot)
{
    struct sprof_prober *prober = live_of(host)->prober;
    if (prober)
        sprof_prober_add_hole(
            prober, (struct sprof_stack_hole){sample->pid, sample->tid,
                                              sprof_unwind_copy_end(&sample->sample), missed_slot});
}

static void probe_waiting_stacks(struct sprof_host *host, int32_t pid)
{
    struct sprof_prober *prober = live_of(host)->prober;
    if (prober)
        sprof_prober_add_process(prober, pid);
}

static bool save_symbols(struct sprof_host *host, struct sprof_catalog *catalog, bool last)
{
    struct live_host *live = live_of(host);
    return sprof_keeper_harvest(live->keeper, catalog) &&
           sprof_kernel_names_save(&live->kernel_names, catalog, live->run, last);
}

static void finish(struct sprof_host *host)
{
    struct live_host *live = live_of(host);
    sprof_prober_dismiss(live->prober);
    live->prober = NULL;
    sprof_keeper_wait(live->keeper);
}

static bool compare_text(struct sprof_host *host, int32_t tid, const struct sprof_mapping *text,
                         struct sprof_page_matches *matches)
{
    struct live_host *live = live_of(host);
    if (sprof_compare_text(&live->text_budget, tid, text, matches))
        return true;
    int cause = errno;
    if (cause == EACCES || cause == EPERM)
        sprof_run_note(live->run,
                       "code where %s was loaded is unnamed, since sprof may not read it to "
                       "compare it with the file; record as root, or let sprof start the program",
                       text->image->module.path);
    errno = cause;
    return false;
}

static bool list_data(struct sprof_host *host, int32_t tid, struct sprof_process *map,
                      struct sprof_images *names)
{
    (void)host;
    return sprof_scan_data(tid, map, names);
}

struct sprof_host *sprof_live_host_new(struct sprof_live_host_options options,
                                       struct sprof_run *run)
{
    struct live_host *live = malloc(sizeof(*live));
    if (!live)
        return NULL;
    uint64_t boot = sprof_boot_generation();
    *live =
        (struct live_host){.host = {.ops = {now_ns, scan, has_gone, open_file, is_stale, keep_file,
                                            find_jit_origin, probe_cut_stack, probe_waiting_stacks,
                                            save_symbols, finish, compare_text, list_data},
                                    .kernel_generation = boot,
                                    .shares_vdso = true,
                                    .has_jit_listings = true},
                           .no_cache = options.no_cache,
                           .run = run,
                           .keeper = sprof_keeper_new(options.no_cache, run),
                           .prober = options.probes_stacks ? sprof_prober_new() : NULL,
                           .kernel_names = {.boot = boot, .no_cache = options.no_cache}};
    if (live->keeper && (live->prober || !options.probes_stacks))
        return &live->host;
    sprof_live_host_free(&live->host);
    return NULL;
}

void sprof_live_host_free(struct sprof_host *host)
{
    if (!host)
        return;
    struct live_host *live = live_of(host);
    sprof_prober_dismiss(live->prober);
    sprof_keeper_free(live->keeper);
    sprof_kernel_names_clear(&live->kernel_names);
    free(live);
}
