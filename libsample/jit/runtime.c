#include "jit/runtime.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_SIZE (UINT64_C(4) << 30)

enum {
    READ_BUDGET = 2 << 20
};

static void follow(struct sprof_runtime *runtime, int fd, bool is_dump)
{
    struct sprof_jit_listing *listing = &runtime->listing;
    if (listing->fd >= 0)
        close(listing->fd);
    if (is_dump)
        sprof_code_index_clear(&runtime->index);
    *listing = (struct sprof_jit_listing){.fd = fd,
                                          .is_dump = is_dump,
                                          .is_watched = runtime->origin.is_watched,
                                          .shares_clock = runtime->origin.shares_clock,
                                          .is_finished = !runtime->origin.is_watched,
                                          .looked_ns = listing->looked_ns};
}

static bool note_refusal(const char *kind, int cause, struct sprof_run *run)
{
    const char *why = strerror(cause);
    if (cause == EPERM)
        why = "it belongs to another user than its process";
    else if (cause == ESTALE)
        why = "it is older than its process";
    else if (cause == EINVAL)
        why = "it is not a regular file";
    return sprof_run_note(run, "a %s was not used to name JIT code: %s", kind, why);
}

/* Runtimes write a map's lines at once, whereas a jitdump may lag by megabytes. */
static bool has_live_map(const struct sprof_runtime *runtime)
{
    int fd = runtime->origin.is_watched ? sprof_jit_open_map(&runtime->origin) : -1;
    if (fd < 0)
        return false;
    struct stat status;
    bool has_lines = fstat(fd, &status) == 0 && status.st_size > 0;
    close(fd);
    return has_lines;
}

bool sprof_runtime_find_dump(struct sprof_runtime *runtime, const struct sprof_process *process,
                             struct sprof_run *run)
{
    if (runtime->listing.is_dump || runtime->searched_version == process->maps_version)
        return true;
    runtime->searched_version = process->maps_version;
    for (const struct sprof_mapping *file = sprof_process_next_file(process, 0); file;
         file = sprof_process_next_file(process, file->end)) {
        const struct sprof_module *module = &file->image->module;
        if (!sprof_jit_is_dump_path(&runtime->origin, module->path))
            continue;
        if (has_live_map(runtime))
            break;
        int fd = sprof_jit_open_dump(&runtime->origin, module->path);
        if (fd < 0)
            return note_refusal("jitdump", errno, run);
        follow(runtime, fd, true);
        break;
    }
    return true;
}

static bool is_same_file(int a, int b)
{
    struct stat first;
    struct stat second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool sprof_runtime_find_map(struct sprof_runtime *runtime, struct sprof_run *run)
{
    if (runtime->listing.is_dump)
        return true;
    int fd = sprof_jit_open_map(&runtime->origin);
    if (fd < 0)
        return errno == ENOENT || note_refusal("perf map", errno, run);
    if (is_same_file(fd, runtime->listing.fd))
        close(fd);
    else
        follow(runtime, fd, false);
    return true;
}

static bool abandon(struct sprof_runtime *runtime, const char *why, struct sprof_run *run)
{
    runtime->is_abandoned = true;
    return sprof_run_note(run, "some JIT code has no name, because a perf map or jitdump %s", why);
}

bool sprof_runtime_read(struct sprof_runtime *runtime, bool everything, size_t memory_limit,
                        struct sprof_run *run)
{
    struct sprof_jit_listing *listing = &runtime->listing;
    if (listing->fd < 0 || runtime->is_abandoned)
        return true;
    /* A second look finds what was written while catching up. */
    bool looks_again = everything && listing->is_behind;
    runtime->index.memory_limit = memory_limit;
    for (bool more = true; more;) {
        if (!sprof_jit_listing_read(listing, &runtime->index, READ_BUDGET))
            return false;
        if (listing->is_corrupt)
            return abandon(runtime, "is corrupt", run);
        if (runtime->index.is_full || listing->size > MAX_FILE_SIZE)
            return abandon(runtime, "is too large; restart its process", run);
        more = everything && (listing->is_behind || looks_again);
        looks_again &= listing->is_behind;
    }
    return true;
}

void sprof_runtime_close(struct sprof_runtime *runtime)
{
    if (runtime->listing.fd >= 0)
        close(runtime->listing.fd);
    sprof_jit_origin_close(&runtime->origin);
    sprof_code_index_clear(&runtime->index);
}
