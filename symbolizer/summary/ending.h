/* How recordings ended, as far as they say. */
#ifndef SPROF_SUMMARY_ENDING_H
#define SPROF_SUMMARY_ENDING_H

#include "sprof/run.h"

/* A zeroed one stands for no recording. */
struct sprof_ending {
    enum sprof_ending_kind kind;
    unsigned code; /* the exit status or the signal */
    bool has_recordings;
    bool is_mixed; /* the recordings differ, and the kind is unknown */
};

struct sprof_ending sprof_ending_of(const struct sprof_run *run);
bool sprof_endings_equal(const struct sprof_ending *left, const struct sprof_ending *right);
void sprof_ending_add(struct sprof_ending *all, const struct sprof_ending *more);

/* One word, for JSON. NULL when unknown. */
const char *sprof_ending_name(const struct sprof_ending *ending);

/* Like "the command died of SIGSEGV". Empty when unknown. */
struct sprof_ending_words {
    char text[96];
};
struct sprof_ending_words sprof_describe_ending(const struct sprof_ending *ending);

#endif
