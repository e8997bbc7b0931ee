/* The journal takes kernel records to files, in bounded memory and without waiting for the disk:
 * collector, catalog, writer and spool. It changes files when told to, and after a failed write.
 * With a listener in the options it has no writer, spool or file. */
#ifndef SPROF_RECORD_JOURNAL_H
#define SPROF_RECORD_JOURNAL_H

#include "collect/collector.h"
#include "sprof/recorder.h"

struct sprof_journal;

/* The arguments must outlive it, and `run` has its start. It adds the samples that could not be
 * written to the run's dropped ones. Nothing is left on disk unless there is a flush. */
struct sprof_journal *sprof_journal_open(const struct sprof_record_options *options,
                                         struct sprof_run *run, struct sprof_error *error);

struct sprof_collector *sprof_journal_collector(struct sprof_journal *journal);

/* Before each of these three, bring the run's end and tallies up to date. Without rotation, a write
 * that has failed makes them fail. */

/* Sends everything so far on its way to the file. */
bool sprof_journal_flush(struct sprof_journal *journal, struct sprof_error *error);

/* Completes the file and starts the next. While the output is stalled the file goes on instead. */
bool sprof_journal_rotate(struct sprof_journal *journal, struct sprof_error *error);

/* Completes the file, and waits until it is written. */
bool sprof_journal_finish(struct sprof_journal *journal, struct sprof_error *error);

/* Gives the listener the catalog for the samples that it has taken. */
bool sprof_journal_end_batch(struct sprof_journal *journal, struct sprof_error *error);

/* After a failure: waits until the file has all that it will get, and hands it over. */
void sprof_journal_abandon(struct sprof_journal *journal);

/* Sets the samples, bytes and trouble. */
void sprof_journal_describe(const struct sprof_journal *journal,
                            struct sprof_record_progress *progress);

void sprof_journal_close(struct sprof_journal *journal);

#endif
