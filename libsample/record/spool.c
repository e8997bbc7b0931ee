#include "record/spool.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "record/series.h"
#include "sprof/output.h"
#include "support/file.h"
#include "support/thread.h"
#include "support/vec.h"

enum {
    /* A taker that is stuck must not fill the disk. */
    MAX_NEEDED_FILES = 64
};

struct job {
    STAILQ_ENTRY(job) link;
    uint64_t stamp_ms;
    struct sprof_chunk_counts counts;
    size_t size; /* 0 ends the file */
    uint8_t bytes[];
};

struct sprof_spool {
    const struct sprof_record_options *options;
    int series_lock_fd;
    pthread_t thread;
    atomic_size_t backlog;

    pthread_mutex_t lock; /* for this group; never held during file work */
    pthread_cond_t changed;
    STAILQ_HEAD(, job) jobs;
    bool closing;
    struct sprof_spool_news news;

    /* The thread's own. */
    struct sprof_output output;
    enum {
        FILE_NONE,
        FILE_OPEN,
        FILE_FAILED
    } file;
    bool has_written;
    char last_path[PATH_MAX];
    uint32_t needed; /* of the files up to that one */
    struct sprof_error error;
};

static bool open_file(struct sprof_spool *spool, uint64_t stamp_ms, struct sprof_error *error)
{
    const char *output = spool->options->output;
    spool->file = FILE_OPEN;
    if (spool->options->rotate_ns == 0)
        return sprof_output_open(&spool->output, output, SPROF_OUTPUT_RECORDING, error);
    char *path = sprof_series_path(output, stamp_ms);
    bool opened = path ? sprof_output_open(&spool->output, path, SPROF_OUTPUT_ROTATED, error)
                       : sprof_out_of_memory(error);
    free(path);
    return opened;
}

static void close_file(struct sprof_spool *spool)
{
    sprof_output_close(&spool->output);
    spool->file = FILE_NONE;
}

static void end_file(struct sprof_spool *spool)
{
    const struct sprof_record_options *options = spool->options;
    const struct sprof_output *output = &spool->output;
    if (output->published) {
        uint32_t needed =
            options->take_file ? options->take_file(options->file_context, output->path) : 0;
        spool->needed = SPROF_MIN(SPROF_MAX(needed, 1), MAX_NEEDED_FILES);
        snprintf(spool->last_path, sizeof(spool->last_path), "%s", output->path);
        sprof_series_prune(options, output->path, spool->needed);
    }
    close_file(spool);
}

static bool write_chunk(struct sprof_spool *spool, const struct job *job)
{
    /* For a recorder that is killed again and again before its first file ends, or that starts on a
     * disk which its earlier files have filled. */
    if (!spool->has_written)
        sprof_series_prune(spool->options, spool->output.path, 0);
    spool->has_written = true;
    if (spool->file == FILE_FAILED ||
        (spool->file == FILE_NONE && !open_file(spool, job->stamp_ms, &spool->error)) ||
        !sprof_output_write(&spool->output, job->bytes, job->size, &spool->error) ||
        !sprof_output_publish(&spool->output, &spool->error)) {
        spool->file = FILE_FAILED;
        return false;
    }
    return true;
}

/* NULL once the spool is closing and has no more. */
static struct job *await_job(struct sprof_spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    while (STAILQ_EMPTY(&spool->jobs) && !spool->closing)
        pthread_cond_wait(&spool->changed, &spool->lock);
    struct job *job = STAILQ_FIRST(&spool->jobs);
    if (job)
        STAILQ_REMOVE_HEAD(&spool->jobs, link);
    pthread_mutex_unlock(&spool->lock);
    return job;
}

static void retire(struct sprof_spool *spool, struct job *job, bool failed)
{
    pthread_mutex_lock(&spool->lock);
    if (failed) {
        spool->news.unwritten.samples += job->counts.samples;
        spool->news.unwritten.dropped += job->counts.dropped;
        spool->news.failed_stamp = job->stamp_ms;
        spool->news.error = spool->error;
    }
    spool->backlog -= sizeof(*job) + job->size;
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
    free(job);
}

static void *work(void *context)
{
    struct sprof_spool *spool = context;
    for (struct job *job; (job = await_job(spool)) != NULL;) {
        if (job->size == 0)
            end_file(spool);
        retire(spool, job, job->size > 0 && !write_chunk(spool, job));
    }
    return NULL;
}

/* With signals blocked, a closed pipe or a size limit is only a failed write. */
static bool start_thread(struct sprof_spool *spool, struct sprof_error *error)
{
    int cause = sprof_start_thread(&spool->thread, work, spool);
    return cause == 0 || sprof_fail(error, "cannot start a thread: %s", strerror(cause));
}

static void free_spool(struct sprof_spool *spool)
{
    close_file(spool);
    sprof_close_keeping_errno(spool->series_lock_fd);
    free(spool);
}

struct sprof_spool *sprof_spool_open(const struct sprof_record_options *options, uint64_t stamp_ms,
                                     struct sprof_error *error)
{
    struct sprof_spool *spool = malloc(sizeof(*spool));
    if (!spool) {
        sprof_out_of_memory(error);
        return NULL;
    }
    *spool = (struct sprof_spool){.options = options,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER,
                                  .jobs = STAILQ_HEAD_INITIALIZER(spool->jobs),
                                  .series_lock_fd = -1};
    bool may_write = options->rotate_ns == 0 ||
                     sprof_series_lock(options->output, &spool->series_lock_fd, error);
    if (may_write && open_file(spool, stamp_ms, error) && start_thread(spool, error))
        return spool;
    free_spool(spool);
    return NULL;
}

bool sprof_spool_add(struct sprof_spool *spool, uint64_t stamp_ms, const void *bytes, size_t size,
                     struct sprof_chunk_counts counts)
{
    struct job *job = malloc(sizeof(*job) + size);
    if (!job)
        return false;
    *job = (struct job){.stamp_ms = stamp_ms, .counts = counts, .size = size};
    memcpy(job->bytes, bytes, size);
    pthread_mutex_lock(&spool->lock);
    STAILQ_INSERT_TAIL(&spool->jobs, job, link);
    spool->backlog += sizeof(*job) + size;
    pthread_mutex_unlock(&spool->lock);
    pthread_cond_broadcast(&spool->changed);
    return true;
}

bool sprof_spool_end_file(struct sprof_spool *spool)
{
    return sprof_spool_add(spool, 0, "", 0, (struct sprof_chunk_counts){0});
}

size_t sprof_spool_backlog(const struct sprof_spool *spool)
{
    return spool->backlog;
}

void sprof_spool_take_news(struct sprof_spool *spool, struct sprof_spool_news *news)
{
    pthread_mutex_lock(&spool->lock);
    *news = spool->news;
    spool->news.unwritten = (struct sprof_chunk_counts){0};
    pthread_mutex_unlock(&spool->lock);
}

void sprof_spool_wait(struct sprof_spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    while (spool->backlog > 0)
        pthread_cond_wait(&spool->changed, &spool->lock);
    pthread_mutex_unlock(&spool->lock);
}

void sprof_spool_close(struct sprof_spool *spool)
{
    if (!spool)
        return;
    pthread_mutex_lock(&spool->lock);
    spool->closing = true;
    pthread_cond_broadcast(&spool->changed);
    pthread_mutex_unlock(&spool->lock);
    pthread_join(spool->thread, NULL);
    if (spool->needed > 1)
        sprof_series_prune(spool->options, spool->last_path, 1);
    free_spool(spool);
}
