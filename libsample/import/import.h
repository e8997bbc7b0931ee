/* Reads perf.data, as perf and simpleperf write it. */
#ifndef SPROF_IMPORT_IMPORT_H
#define SPROF_IMPORT_IMPORT_H

#include <stdio.h>

#include "sprof/reader.h"

/* As sprof_read, from just past the magic. `name` is for messages. */
bool sprof_import(FILE *file, const char *name, const struct sprof_read_options *options,
                  struct sprof_catalog *catalog, struct sprof_run *run, struct sprof_sink sink,
                  struct sprof_error *error);

#endif
