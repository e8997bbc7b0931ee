/* What sprof record tells the user while it runs: notes, a live line and the closing line. */
#ifndef SPROF_PROFILER_RECORD_STATUS_H
#define SPROF_PROFILER_RECORD_STATUS_H

#include "sprof/recorder.h"

struct status {
    const struct sprof_recorder *recorder;
    bool quiet;
    bool lacks_counters;
    bool on_terminal;
    bool line_drawn;
    bool in_trouble;
    uint64_t drawn_at_ns;
    uint32_t notes_shown;
};

struct status status_new(const struct sprof_recorder *recorder, bool quiet);

/* Prints new notes and trouble, and redraws the live line when it is due. */
void status_update(struct status *status);

/* Call it before any other message. */
void status_erase_line(struct status *status);

void status_close(struct status *status, const struct sprof_record_options *options);

#endif
