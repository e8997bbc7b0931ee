/* What the user has chosen to see, and how keys change it. */
#ifndef SPROF_PROFILER_TOP_VIEW_H
#define SPROF_PROFILER_TOP_VIEW_H

#include "sprof/live.h"

enum {
    MAX_PAGES = 64,
    MAX_NAME_SIZE = 256
};

struct page {
    enum sprof_live_view view;
    uint64_t function;
    char function_name[MAX_NAME_SIZE];
    uint64_t chosen_id; /* the row that the cursor follows; 0: whichever is first */
    size_t cursor;
    size_t first_shown;
};

enum overlay {
    OVERLAY_NONE,
    OVERLAY_HELP,
    OVERLAY_NOTES
};

/* Zeroed, it shows the functions. */
struct view {
    const char *target;
    struct page pages[MAX_PAGES]; /* those to go back to, and the one on the screen */
    size_t depth;
    uint32_t event;
    int32_t tid;
    char thread_name[MAX_NAME_SIZE];
    bool has_waits;
    bool by_total;
    bool is_paused;
    enum overlay overlay;
    size_t overlay_scroll;
    size_t rows_shown;              /* set by drawing */
    struct sprof_live_table *table; /* NULL until the question is answered */
};

enum key_effect {
    EFFECT_REDRAW,
    EFFECT_ASK,
    EFFECT_RESET,
    EFFECT_QUIT
};

struct sprof_live_query view_query(const struct view *view);

/* Frees the old table, and takes over the new one, which may be NULL. */
void view_set_table(struct view *view, struct sprof_live_table *table);

/* `key` is as ncurses gives it. */
enum key_effect view_press(struct view *view, int key);

extern const char *const key_help[]; /* ends with NULL */

#endif
