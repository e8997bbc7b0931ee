/* The detail of a row in the view of paths, and its words. */
#ifndef SPROF_VIEW_PATH_H
#define SPROF_VIEW_PATH_H

#include "history/path.h"
#include "view/history.h"

#define SPROF_MAX_PATH_CALLERS 4

/* A step in source terms. Its subjects have an address only where they have no line. */
struct sprof_source_step {
    struct sprof_subject from;
    struct sprof_subject to;
    uint32_t kind; /* an enum sprof_step_kind */
    uint32_t began_earlier;
};

/* What tells the paths to one line apart. A map key, so it has no padding. */
struct sprof_route {
    const struct sprof_source_step *steps[SPROF_MAX_STEPS];      /* oldest first; interned */
    const struct sprof_subject *callers[SPROF_MAX_PATH_CALLERS]; /* nearest first; interned */
    uint8_t depths[SPROF_MAX_STEPS];
    uint8_t sample_depth;
    uint8_t step_count;
    uint16_t caller_count;
};

struct sprof_path_row {
    struct sprof_route route;
    uint32_t least_rounds[SPROF_MAX_STEPS];
    uint32_t most_rounds[SPROF_MAX_STEPS];
    double percent;
};

const char *sprof_step_kind_name(enum sprof_step_kind kind);

/* Such as "taken, to line 12" or "loop, 3 to 5 rounds". NULL when memory runs out. */
const char *sprof_step_words(struct sprof_table *table, const struct sprof_path_row *path,
                             size_t index);

/* Such as "main (main.c:12)". Likewise. */
const char *sprof_caller_words(struct sprof_table *table, const struct sprof_subject *caller);

bool sprof_print_paths(struct sprof_table *table, const struct sprof_terminal *terminal);

#endif
