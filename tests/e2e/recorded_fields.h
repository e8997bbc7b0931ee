/* The page faults that the programs in workloads/fields are known to have. */
#ifndef SPROF_TESTS_RECORDED_FIELDS_H
#define SPROF_TESTS_RECORDED_FIELDS_H

#include "harness/program.h"

struct known_field {
    const char *type; /* NULL ends a list */
    const char *field;
    int offset;
    int faults;
};

extern const struct known_field c_fields[], cxx_fields[], rust_fields[], pascal_fields[];

/* Records every fault in sprof.data, and returns the report by field. */
json_t *record_faults(const char *program);

/* Asserts that the rows of those types are exactly those. */
void assert_fields(const json_t *report, const struct known_field *known);

/* Likewise for faults.c, with its variables and the faults that must stay unknown. */
void assert_c_fields(const json_t *report);

/* Asserts the faults of workloads/touches.c by data, and returns that report. */
json_t *assert_touches(const char *path);

/* Attaches to that program, and records its faults in sprof.data. */
void record_running_touches(void);

#endif
