#include "cache/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cache/debug_files.h"
#include "cache/roots.h"
#include "support/thread.h"
#include "support/units.h"

enum {
    /* Low, yet enough to finish on a busy machine, since the recorder's exit waits for it. */
    WORKER_NICENESS = 10
};

/* The worker reads only what never changes in the image. */
struct job {
    struct sprof_image *image;
    struct sprof_root_folder *root;
    bool is_queued;
    atomic_bool is_done;
    bool has_hash;
    uint8_t hash[SPROF_CONTENT_HASH_SIZE];
    int failure;
};

struct sprof_keeper {
    struct sprof_run *run;
    uint64_t capacity; /* 0: no copies */
    SPROF_VEC(struct job *) jobs;
    struct sprof_root_folders roots;
    bool has_worker;
    pthread_t worker;
    int queue[2]; /* a pipe of job pointers */
};

static void do_job(struct job *job, uint64_t capacity)
{
    const struct sprof_image *image = job->image;
    struct sprof_original original = {image->fd, image->opened_size, image->opened_modified_ns};
    struct sprof_rooted_binary binary = {image->fd, job->root ? job->root->path : NULL,
                                         image->module.path, image->module.build_id};
    if (binary.key.size == 0) {
        job->failure = sprof_hash_original(&original, job->hash);
        job->has_hash = job->failure == 0;
        binary.key = sprof_build_id_from(job->hash, sizeof(job->hash));
    }
    if (capacity > 0 && job->failure == 0)
        job->failure = sprof_shelve(&original, SPROF_CACHED_BINARY, &binary.key, capacity);
    if (binary.root && job->failure == 0)
        job->failure = sprof_shelve_debug_files(&binary, capacity);
    job->is_done = true;
}

static void do_queued_jobs(const struct sprof_keeper *keeper)
{
    void *job;
    while (read(keeper->queue[0], (void *)&job, sizeof(job)) == sizeof(job))
        do_job(job, keeper->capacity);
}

static void *work(void *context)
{
    /* On Linux, niceness is the thread's own, and sets its priority for the disk too. */
    (void)!nice(WORKER_NICENESS);
    do_queued_jobs(context);
    return NULL;
}

static void start_worker(struct sprof_keeper *keeper)
{
    if (pipe2(keeper->queue, O_CLOEXEC) != 0)
        return;
    keeper->has_worker = fcntl(keeper->queue[1], F_SETFL, O_NONBLOCK) == 0 &&
                         sprof_start_thread(&keeper->worker, work, keeper) == 0;
    if (!keeper->has_worker) {
        close(keeper->queue[0]);
        close(keeper->queue[1]);
    }
}

/* A job that finds no room is offered again at each harvest. */
static void enqueue(struct sprof_keeper *keeper, struct job *job)
{
    if (!keeper->has_worker)
        start_worker(keeper);
    void *pointer = job;
    job->is_queued = keeper->has_worker &&
                     write(keeper->queue[1], (void *)&pointer, sizeof(pointer)) == sizeof(pointer);
}

static bool read_capacity(struct sprof_keeper *keeper)
{
    const char *size = getenv(SPROF_CACHE_SIZE_VARIABLE);
    if (size && sprof_parse_size(size, &keeper->capacity))
        return true;
    keeper->capacity = SPROF_DEFAULT_CACHE_SIZE;
    return !size || !*size ||
           sprof_run_note(keeper->run,
                          SPROF_CACHE_SIZE_VARIABLE " is not a size such as 500M, so the cache "
                                                    "of binaries keeps to %s",
                          sprof_format_size(keeper->capacity).text);
}

struct sprof_keeper *sprof_keeper_new(bool no_cache, struct sprof_run *run)
{
    struct sprof_keeper *keeper = calloc(1, sizeof(*keeper));
    if (!keeper)
        return NULL;
    keeper->run = run;
    if (no_cache || read_capacity(keeper))
        return keeper;
    free(keeper);
    return NULL;
}

bool sprof_keeper_add(struct sprof_keeper *keeper, struct sprof_image *image, int32_t pid)
{
    if (image->fd < 0 || !image->elf || (keeper->capacity == 0 && image->module.build_id.size > 0))
        return true;
    struct job *job = calloc(1, sizeof(*job));
    if (!job || !sprof_vec_push(&keeper->jobs, job)) {
        free(job);
        return false;
    }
    sprof_image_retain(image);
    job->image = image;
    job->root = keeper->capacity > 0 ? sprof_root_folders_use(&keeper->roots, pid) : NULL;
    enqueue(keeper, job);
    return true;
}

static void free_job(struct job *job)
{
    if (job->root)
        job->root->users--;
    sprof_image_release(job->image);
    free(job);
}

static bool note_failure(const struct sprof_keeper *keeper, const struct job *job)
{
    const char *path = job->image->module.path;
    if (job->failure == ESTALE)
        return sprof_run_note(keeper->run,
                              "%s was overwritten before sprof could keep a copy; "
                              "replace files that are in use by renaming",
                              path);
    if (job->failure == EFBIG)
        return sprof_run_note(keeper->run,
                              "%s or its debug file is too large for the cache; keep it until "
                              "the report, or raise " SPROF_CACHE_SIZE_VARIABLE,
                              path);
    return job->failure == 0 ||
           sprof_run_note(keeper->run,
                          "some binaries could not be cached (%s); keep them until the report, "
                          "or set XDG_CACHE_HOME to another folder",
                          strerror(job->failure));
}

bool sprof_keeper_harvest(struct sprof_keeper *keeper, struct sprof_catalog *catalog)
{
    bool ok = true;
    size_t kept = 0;
    for (size_t i = 0; i < keeper->jobs.count; i++) {
        struct job *job = keeper->jobs.items[i];
        if (job->is_done) {
            ok = ok && note_failure(keeper, job) &&
                 (!job->has_hash || sprof_image_set_content_hash(job->image, job->hash, catalog));
            free_job(job);
            continue;
        }
        keeper->jobs.items[kept++] = job;
        if (!job->is_queued)
            enqueue(keeper, job);
    }
    keeper->jobs.count = kept;
    sprof_root_folders_sweep(&keeper->roots);
    return ok;
}

void sprof_keeper_wait(struct sprof_keeper *keeper)
{
    if (keeper->has_worker) {
        close(keeper->queue[1]);
        do_queued_jobs(keeper);
        pthread_join(keeper->worker, NULL);
        close(keeper->queue[0]);
        keeper->has_worker = false;
    }
    for (size_t i = 0; i < keeper->jobs.count; i++) {
        if (!keeper->jobs.items[i]->is_done)
            do_job(keeper->jobs.items[i], keeper->capacity);
    }
}

void sprof_keeper_free(struct sprof_keeper *keeper)
{
    if (!keeper)
        return;
    sprof_keeper_wait(keeper);
    for (size_t i = 0; i < keeper->jobs.count; i++)
        free_job(keeper->jobs.items[i]);
    sprof_vec_free(&keeper->jobs);
    sprof_root_folders_clear(&keeper->roots);
    free(keeper);
}
