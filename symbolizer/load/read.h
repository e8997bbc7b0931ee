/* Reads one file, whose recording has only its path so far. */
#ifndef SPROF_LOAD_READ_H
#define SPROF_LOAD_READ_H

#include "analysis/profile.h"

/* Each has all of those before it. */
enum sprof_sample_detail {
    SPROF_READ_LEAVES,
    SPROF_READ_STACKS,
    SPROF_READ_HISTORIES
};

bool sprof_read_recording(const struct sprof_input *input, struct sprof_catalog *catalog,
                          struct sprof_recording *recording, struct sprof_sink sink,
                          enum sprof_sample_detail detail, struct sprof_error *error);

/* Stops at the first sample, by when the recording has its start. */
bool sprof_peek_recording(const struct sprof_input *input, struct sprof_recording *recording,
                          struct sprof_error *error);

/* Lets a recording be read again even if it is standard input. */
bool sprof_keep_standard_input(struct sprof_recording *recording, struct sprof_error *error);

/* Before each reading of one that is read twice. `option` is to blame for that. */
bool sprof_prepare_rereading(const struct sprof_recording *recording, const char *option,
                             struct sprof_error *error);

#endif
