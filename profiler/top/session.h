/* The time that sprof top has the screen: keys, signals and refreshes. */
#ifndef SPROF_PROFILER_TOP_SESSION_H
#define SPROF_PROFILER_TOP_SESSION_H

#include "top/analyst.h"
#include "top/screen.h"

struct session {
    struct analyst *analyst;
    int signal_fd;
    int ended_fd; /* the sampler's */
    uint64_t refresh_ns;
    struct top_screen screen;
    struct view view;

    uint64_t refresh_due_ns;
    bool is_waiting; /* for an answer */
    bool has_ended;  /* sampling has, and the last table is asked for */
    bool is_over;
};

/* Returns with the terminal as it was. If sampling ended by itself, `has_ended` is set and the
 * view has the last table of functions, unless the user left first. The caller frees it. */
bool session_run(struct session *session, struct sprof_error *error);

#endif
