/* A function's instructions with their costs. Collecting them comes first; then the other files of
 * this folder mark the skid, choose what to show, and print it. */
#ifndef SPROF_ANNOTATE_LISTING_H
#define SPROF_ANNOTATE_LISTING_H

#include "field/field.h"
#include "history/executions.h"
#include "table/table.h"

struct sprof_listed {
    uint64_t offset;
    /* NULL in a part without a routine. */
    const struct sprof_instruction *instruction;
    struct sprof_place place;
    /* One for each event: of the samples that landed here, then of those in what it called or in
     * the kernel that it entered. NULL without any. */
    struct sprof_cost *costs;
    double heat; /* its block's highest share of any event, from 0 to 1 */
    /* When it probably caused a peak of samples: their share, and where they landed. */
    double skid_share;
    uint64_t skid_address;
    bool is_own;    /* false for the code around an inlined copy */
    bool is_return; /* without a routine: the address after a call */
    bool is_shown;
};

/* A routine that holds some of the function: its body, a cold part, a clone, or what it was inlined
 * into. Without a routine, the sampled addresses that could not be disassembled. */
struct sprof_part {
    const struct sprof_routine *routine;
    uint32_t module;
    SPROF_VEC(struct sprof_listed) lines; /* by offset */
    uint64_t lead_count;
};

/* One of the functions, inlined or not, whose code a site is. */
struct sprof_site_holder {
    const struct sprof_function *function;
    const struct sprof_row *site;
};

/* The costs of every location that is on a stack, from one walk however many functions are listed.
 */
struct sprof_sites {
    struct sprof_table table;                    /* a row's address is the id of its location */
    SPROF_VEC(struct sprof_site_holder) holders; /* site by site */
};

/* False when memory runs out. The caller clears them whatever the result. */
bool sprof_sites_collect(struct sprof_sites *sites, struct sprof_profile *profile);
void sprof_sites_clear(struct sprof_sites *sites);

/* Running out of memory sets the table's `failed`. */
struct sprof_listing {
    struct sprof_table *table; /* for its strings and sources */
    const struct sprof_sites *sites;
    struct sprof_history *history;
    struct sprof_fields *fields;
    const struct sprof_executions *executions;
    const struct sprof_map *outcomes;

    const struct sprof_row *function;
    SPROF_VEC(struct sprof_part) parts; /* hottest first */
    struct sprof_cost *landed;          /* one for each event, over all parts */
};

/* Fills in the last two fields. `with_cold_parts` adds those that have no samples. */
void sprof_listing_collect(struct sprof_listing *listing, bool with_cold_parts);
void sprof_listing_clear(struct sprof_listing *listing);

/* False for a stepped event beside others: its samples only say where the bursts ended. */
bool sprof_has_column(const struct sprof_listing *listing, size_t event);

/* From 0 to 1, and 0 without a column: of what landed in the function, and of the function's total.
 */
double sprof_landed_share(const struct sprof_listing *listing, const struct sprof_listed *line,
                          size_t event);
double sprof_below_share(const struct sprof_listing *listing, const struct sprof_listed *line,
                         size_t event);

/* The line that a direct jump leads to, if it is in the part. */
struct sprof_listed *sprof_jump_target(const struct sprof_part *part,
                                       const struct sprof_listed *line);

static inline bool sprof_starts_block(const struct sprof_listed *line)
{
    return !line->instruction || line->instruction->starts_block;
}

/* The function that the others were inlined into. */
static inline const struct sprof_frame *sprof_outermost(struct sprof_place place)
{
    return &place.frames[place.frame_count - 1];
}

#endif
