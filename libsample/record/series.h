/* The files of a rotated recording: OUTPUT.20260131T235959.123Z, by the time of their start. */
#ifndef SPROF_RECORD_SERIES_H
#define SPROF_RECORD_SERIES_H

#include "sprof/recorder.h"

/* `stamp_ms` is a Unix time. The caller frees the path; NULL when memory runs out. */
char *sprof_series_path(const char *output, uint64_t stamp_ms);

/* Keeps other recorders out of the series until `*lock_fd`, which may be -1, is closed. */
bool sprof_series_lock(const char *output, int *lock_fd, struct sprof_error *error);

/* Deletes the oldest files past the options' limits, those of earlier runs too. It touches only
 * finished recordings that have the series' name and are this user's, or the sudo user's. The file
 * at `spared` stays in any case, and so do the `needed` latest files. It is the first of those;
 * when there are none, it is still being written and does not count toward the limits. */
void sprof_series_prune(const struct sprof_record_options *options, const char *spared,
                        uint32_t needed);

#endif
