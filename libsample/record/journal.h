/* The journal takes samples to files, in bounded memory and without waiting for the disk. It
 * changes files when a rotation is due, unless the output is stalled, and after a failed write.
 * Without rotation, a failed write makes the next flush fail. */
#ifndef SPROF_RECORD_JOURNAL_H
#define SPROF_RECORD_JOURNAL_H

#include "record/destination.h"

/* The arguments must outlive it, and `run` has its start. It adds the samples that could not be
 * written to the run's dropped ones. Nothing is left on disk unless there is a flush. */
struct sprof_destination *sprof_journal_open(const struct sprof_record_options *options,
                                             struct sprof_lent_catalog lent, struct sprof_run *run,
                                             struct sprof_error *error);

#endif
