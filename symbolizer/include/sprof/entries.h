/* Finds where a function is entered, for a probe. */
#ifndef SPROF_ENTRIES_H
#define SPROF_ENTRIES_H

#include "sprof/recorder.h"

/* For the `find_entries` of a recorder's options. `function` is a symbol, or a name as reports show
 * it, with or without its parameters; NAME@FILE picks a static function by its source; 0xADDRESS is
 * the start of a function as objdump shows it. Notes say which calls would not be seen. */
bool sprof_find_entries(const char *path, const char *function, struct sprof_entry_points *entries,
                        struct sprof_run *run, struct sprof_error *error);

#endif
