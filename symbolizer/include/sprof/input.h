/* What a report or an export reads: recordings, which of their samples count, and where binaries
 * and sources are. A zeroed field means no filter, or the default. */
#ifndef SPROF_INPUT_H
#define SPROF_INPUT_H

#include <stddef.h>
#include <stdint.h>

#include "sprof/error.h"

#ifdef __cplusplus
extern "C" {
#endif

struct sprof_strings {
    const char *const *items;
    size_t count;
};

struct sprof_ids {
    const int32_t *items;
    size_t count;
};

struct sprof_input {
    size_t size; /* ignored */
    struct sprof_strings
        paths;         /* at least one; "-" is standard input; a rotation's prefix or folder */
    const char *event; /* the event to sort by or to export; NULL: the first */

    /* A sample must pass every filter, by matching any one of its values. */
    struct sprof_ids pids;
    struct sprof_ids tids;
    struct sprof_strings threads;
    struct sprof_strings modules; /* where the sample landed, by name or path */
    const char *focus;            /* a POSIX extended regex for some function on the stack */
    const char *time;             /* FROM,TO: seconds from the start, time of day or ISO 8601 */

    bool no_inline;
    const char *symfs;
    struct sprof_strings debug_dirs;
    struct sprof_strings source_maps; /* each OLD=NEW */

    /* Takes the summary's notes, one line at a time, when the output has no place for them. */
    void (*take_note)(void *context, const char *note);
    void *note_context;

    /* Charges library code to the line of the user's own that led to it. */
    bool own_code;
    struct sprof_strings own_dirs; /* the folders of the user's sources; none: a guess */

    bool full_names; /* text keeps all template arguments and parameters, as CSV and JSON do */
    bool arguments;  /* exports, diffs and packs keep the command's arguments, as a report does */

    /* Gets `note_context`, and a few words on what is under way. */
    void (*take_progress)(void *context, const char *activity);

    /* For the wall clock. */
    struct sprof_strings states; /* a filter; a sample of another event is "running" */
    bool idle;                   /* keeps the threads that never ran, as `tids` does */
};

/* False when a value is malformed. Reads no file. */
bool sprof_input_check(const struct sprof_input *input, struct sprof_error *error);

#ifdef __cplusplus
}
#endif

#endif
