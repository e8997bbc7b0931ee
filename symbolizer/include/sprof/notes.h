/* A note that a recording carries, and that text gives a few words and not a line of its own. */
#ifndef SPROF_NOTES_H
#define SPROF_NOTES_H

#include <stdbool.h>
#include <string.h>

#define SPROF_NO_COUNTERS_WORDS "no hardware counters"

/* Recordings hold this very text, so it cannot change. */
static inline bool sprof_is_no_counters_note(const char *note)
{
    return strcmp(note, "sampling cpu-clock in place of cycles: this machine exposes no hardware "
                        "counters (a VM?)") == 0;
}

#endif
