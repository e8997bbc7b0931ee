/* What the options ask of the branch hardware. */
#ifndef SPROF_EVENT_BRANCH_WISH_H
#define SPROF_EVENT_BRANCH_WISH_H

#include "sprof/recorder.h"

struct sprof_branch_wish {
    uint64_t filter; /* PERF_SAMPLE_BRANCH_* bits, without modes unless the user gave some; or 0 */
    bool insists;
};

bool sprof_branch_wish_of(const struct sprof_record_options *options,
                          struct sprof_branch_wish *wish, struct sprof_error *error);

#endif
