/* Spells out samples and runs with every id resolved, so that two catalogs can be compared. */
#ifndef SPROF_TESTS_TRANSCRIPT_H
#define SPROF_TESTS_TRANSCRIPT_H

#include <stdio.h>

#include "sprof/reader.h"

/* One line each. */
void transcribe_sample(FILE *out, const struct sprof_catalog *catalog,
                       const struct sprof_sample *sample);
void transcribe_stack(FILE *out, const struct sprof_catalog *catalog, uint32_t stack);

void transcribe_run(FILE *out, const struct sprof_run *run);

struct transcript {
    bool read;
    struct sprof_error error;
    struct sprof_catalog *catalog;
    struct sprof_run run;
    uint64_t sample_count;
    char *samples;
    char *run_text;
};

struct transcript transcribe_file(const char *path);
void transcript_free(struct transcript *transcript);

#endif
