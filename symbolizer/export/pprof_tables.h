/* The tables that a pprof profile's samples refer to: strings, functions, locations, mappings. */
#ifndef SPROF_EXPORT_PPROF_TABLES_H
#define SPROF_EXPORT_PPROF_TABLES_H

#include "analysis/profile.h"
#include "pprof.pb-c.h"
#include "support/arena.h"

/* Running out of memory sets `failed` for good, so its user checks once, at the end. */
struct sprof_pprof_tables {
    const struct sprof_profile *profile;
    struct sprof_arena arena;
    struct sprof_map strings;
    struct sprof_map functions;
    struct sprof_map locations;
    struct sprof_map mappings;
    bool failed;
};

void sprof_pprof_tables_init(struct sprof_pprof_tables *tables,
                             const struct sprof_profile *profile);
void sprof_pprof_tables_clear(struct sprof_pprof_tables *tables);

/* Zeroed, and lasts as long as the tables. NULL when memory runs out. */
void *sprof_pprof_alloc(struct sprof_pprof_tables *tables, size_t count, size_t size);

/* NULL counts as "". */
int64_t sprof_pprof_string(struct sprof_pprof_tables *tables, const char *text);

/* The location of a stack's innermost frame. For the end of a cut stack it is "[truncated]". */
uint64_t sprof_pprof_location(struct sprof_pprof_tables *tables, uint32_t stack);

/* Points the message at the tables, after which nothing may be added. */
void sprof_pprof_tables_attach(struct sprof_pprof_tables *tables, Sprof__Pprof__Profile *message);

#endif
