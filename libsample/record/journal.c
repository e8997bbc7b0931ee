#include "record/journal.h"

#include "record/period.h"
#include "record/spool.h"
#include "store/outlet.h"
#include "support/clock.h"
#include "support/vec.h"

#define STALL_NOTE                                                                                 \
    "samples were dropped because the output stalled; record to a local disk, or a faster reader"
#define FAILURE_NOTE "samples from before this file were dropped because they could not be written"

enum {
    /* Minutes of samples at the default rate. One flush may go over it. */
    MAX_BACKLOG = 4 << 20
};

struct sprof_journal {
    struct sprof_destination destination;
    const struct sprof_record_options *options;
    struct sprof_run *whole;
    struct sprof_lent_catalog lent;
    struct sprof_spool *spool;
    struct sprof_spool_news news;

    /* Of the current file. */
    struct sprof_period period;
    struct sprof_writer *writer;
    uint64_t stamp_ms;
    uint64_t dropped_stated;
    uint64_t oldest_unflushed_ns; /* 0: no sample waits for a flush */
};

/* The backlog grows only by flushes, so no sample waits in the writer while this holds. */
static bool is_stalled(const struct sprof_journal *journal)
{
    return sprof_spool_backlog(journal->spool) > MAX_BACKLOG;
}

static bool file_has_failed(const struct sprof_journal *journal)
{
    return journal->news.failed_stamp == journal->stamp_ms;
}

static bool take_chunk(void *context, const void *bytes, size_t size, uint64_t samples,
                       struct sprof_error *error)
{
    struct sprof_journal *journal = context;
    uint64_t dropped = journal->period.run.tallies[SPROF_RUN_DROPPED].value;
    struct sprof_chunk_counts counts = {samples, dropped - journal->dropped_stated};
    journal->dropped_stated = dropped;
    journal->oldest_unflushed_ns = 0;
    journal->destination.bytes += size;
    return sprof_spool_add(journal->spool, journal->stamp_ms, bytes, size, counts) ||
           sprof_out_of_memory(error);
}

static bool start_file(struct sprof_journal *journal, struct sprof_error *error)
{
    if (!sprof_period_update(&journal->period, journal->whole))
        return sprof_out_of_memory(error);
    uint64_t start_ms =
        journal->period.run.tallies[SPROF_RUN_WALL_START_NS].value / SPROF_NS_PER_MS;
    /* Names stay in order when the clock is set back. */
    journal->stamp_ms = SPROF_MAX(start_ms, journal->stamp_ms + 1);
    journal->dropped_stated = 0;
    journal->writer = sprof_writer_to_outlet((struct sprof_outlet){journal, take_chunk},
                                             journal->lent.catalog, &journal->period.run, error);
    return journal->writer != NULL;
}

/* Drops that only an unwritten chunk told of are stated again. */
static bool take_news(struct sprof_journal *journal, struct sprof_error *error)
{
    const struct sprof_chunk_counts *unwritten = &journal->news.unwritten;
    sprof_spool_take_news(journal->spool, &journal->news);
    journal->destination.samples -= unwritten->samples;
    sprof_tally_add(&journal->whole->tallies[SPROF_RUN_DROPPED], unwritten->samples);
    journal->period.earlier[SPROF_RUN_DROPPED] -= unwritten->dropped;
    if (file_has_failed(journal))
        journal->destination.trouble = journal->news.error.message;
    return (unwritten->samples + unwritten->dropped == 0 ||
            sprof_run_note(&journal->period.run, FAILURE_NOTE)) ||
           sprof_out_of_memory(error);
}

static bool prepare_flush(struct sprof_journal *journal, bool is_catalogs_last,
                          struct sprof_error *error)
{
    return journal->lent.save_symbols(journal->lent.owner, is_catalogs_last, error) &&
           (sprof_period_update(&journal->period, journal->whole) || sprof_out_of_memory(error));
}

static bool write_out(struct sprof_journal *journal, bool is_catalogs_last,
                      struct sprof_error *error)
{
    return is_stalled(journal) || (prepare_flush(journal, is_catalogs_last, error) &&
                                   sprof_writer_flush(journal->writer, error));
}

static bool end_file(struct sprof_journal *journal, struct sprof_error *error)
{
    if (!prepare_flush(journal, !file_has_failed(journal), error) ||
        !sprof_writer_finish(journal->writer, error))
        return false;
    sprof_writer_close(journal->writer);
    journal->writer = NULL;
    return sprof_spool_end_file(journal->spool) || sprof_out_of_memory(error);
}

static bool change_file(struct sprof_journal *journal, struct sprof_error *error)
{
    if (journal->options->rotate_ns == 0) {
        *error = journal->news.error;
        return false;
    }
    sprof_tally_set(&journal->period.run.tallies[SPROF_RUN_ENDING], SPROF_ENDING_ROTATION);
    if (!end_file(journal, error))
        return false;
    sprof_catalog_reset(journal->lent.catalog);
    sprof_period_next(&journal->period);
    return start_file(journal, error) && sprof_writer_flush(journal->writer, error);
}

static bool drop_sample(struct sprof_journal *journal, struct sprof_error *error)
{
    sprof_tally_add(&journal->whole->tallies[SPROF_RUN_DROPPED], 1);
    journal->destination.trouble = "the output has stalled";
    return sprof_run_note(&journal->period.run, STALL_NOTE) || sprof_out_of_memory(error);
}

static bool keep_sample(struct sprof_journal *journal, const struct sprof_sample *sample,
                        struct sprof_error *error)
{
    if (journal->oldest_unflushed_ns == 0)
        journal->oldest_unflushed_ns = sample->time_ns;
    journal->destination.samples++;
    struct sprof_sink sink = sprof_writer_sink(journal->writer);
    return sink.take(sink.context, sample, error);
}

static bool take(struct sprof_destination *self, const struct sprof_sample *sample,
                 struct sprof_error *error)
{
    struct sprof_journal *journal = (struct sprof_journal *)self;
    /* A cut file loses a whole chunk, so none holds over a second, however late its drain. */
    if (journal->oldest_unflushed_ns != 0 &&
        sample->time_ns > journal->oldest_unflushed_ns + SPROF_NS_PER_S &&
        !sprof_writer_flush(journal->writer, error))
        return false;
    return is_stalled(journal) ? drop_sample(journal, error) : keep_sample(journal, sample, error);
}

static bool carry_on(struct sprof_journal *journal, bool rotates, struct sprof_error *error)
{
    if (sprof_spool_backlog(journal->spool) == 0)
        journal->destination.trouble = NULL;
    if (!take_news(journal, error))
        return false;
    if ((rotates || file_has_failed(journal)) && !is_stalled(journal))
        return change_file(journal, error);
    return write_out(journal, false, error);
}

static bool await_news(struct sprof_journal *journal, struct sprof_error *error)
{
    sprof_spool_wait(journal->spool);
    return take_news(journal, error);
}

static bool finish(struct sprof_journal *journal, struct sprof_error *error)
{
    if (!await_news(journal, error))
        return false;
    /* One more file may find room to say what was dropped. */
    if (file_has_failed(journal) && !(change_file(journal, error) && await_news(journal, error)))
        return false;
    if (!end_file(journal, error) || !await_news(journal, error))
        return false;
    return !file_has_failed(journal) || sprof_fail(error, "%s", journal->news.error.message);
}

static bool commit(struct sprof_destination *self, enum sprof_occasion occasion,
                   struct sprof_error *error)
{
    struct sprof_journal *journal = (struct sprof_journal *)self;
    switch (occasion) {
    case SPROF_FLUSH_DUE:
    case SPROF_ROTATION_DUE:
        return carry_on(journal, occasion == SPROF_ROTATION_DUE, error);
    case SPROF_CATALOG_FULL:
        return write_out(journal, true, error);
    case SPROF_FINISHED:
        return finish(journal, error);
    case SPROF_ABANDONED:
        sprof_spool_end_file(journal->spool);
        sprof_spool_wait(journal->spool);
        break;
    case SPROF_DRAINED:
        break;
    }
    return true;
}

static void close_journal(struct sprof_destination *self)
{
    struct sprof_journal *journal = (struct sprof_journal *)self;
    sprof_writer_close(journal->writer);
    sprof_spool_close(journal->spool);
    sprof_run_clear(&journal->period.run);
    free(journal);
}

struct sprof_destination *sprof_journal_open(const struct sprof_record_options *options,
                                             struct sprof_lent_catalog lent, struct sprof_run *run,
                                             struct sprof_error *error)
{
    struct sprof_journal *journal = malloc(sizeof(*journal));
    if (!journal) {
        sprof_out_of_memory(error);
        return NULL;
    }
    *journal = (struct sprof_journal){
        .destination = {.take = take, .commit = commit, .close = close_journal},
        .options = options,
        .whole = run,
        .lent = lent};
    if (start_file(journal, error))
        journal->spool = sprof_spool_open(options, journal->stamp_ms, error);
    if (journal->spool)
        return &journal->destination;
    close_journal(&journal->destination);
    return NULL;
}
