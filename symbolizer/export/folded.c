/* Folded stacks, as flame graph tools read them: "root;caller;leaf N", where N is the stack's
 * weight in mean periods. */
#include <math.h>
#include <string.h>

#include "export/format.h"
#include "support/text.h"
#include "table/call_tree.h"
#include "table/columns.h"

/* Of the total, how far the rounded numbers may run ahead of the true ones. */
#define MAX_DRIFT 0.0025
/* Weights count as even when their standard deviation is at most this part of their mean. */
#define EVEN_SPREAD 0.1

enum {
    SCALE_STEP = 10,
    MAX_SCALE = 1000000
};

/* Readers take only whole numbers, and drop a line of 0. What rounding adds to one line it takes
 * from the next, so that the lines below a frame, which follow each other, keep their sum. */
struct rounder {
    double unit; /* the weight that is written as 1 */
    double drift;
};

static double weight_of(const struct sprof_table *tree, const struct sprof_row *row)
{
    return (double)sprof_row_lead_cost(tree, row, SPROF_ORDER_SELF).count;
}

static double round_next(struct rounder *rounder, double weight)
{
    if (weight == 0)
        return 0;
    double exact = weight / rounder->unit;
    double rounded = fmax(1, round(exact - rounder->drift));
    rounder->drift += rounded - exact;
    return rounded;
}

/* Whether every frame and every function keeps its share, to within twice `slack` units. */
static bool keeps_shares(struct sprof_table *tree, double unit, double slack)
{
    struct rounder rounder = {.unit = unit};
    struct sprof_map errors = SPROF_MAP_OF(double); /* by function */
    bool keeps = true;
    for (size_t i = 0; keeps && !tree->failed && i < tree->rows.count; i++) {
        const struct sprof_row *row = tree->rows.items[i];
        uintptr_t function = (uintptr_t)sprof_row_subject(row)->function;
        double *error = sprof_map_put(&errors, &function, sizeof(function), NULL);
        tree->failed = !error;
        if (error)
            *error += round_next(&rounder, weight_of(tree, row)) - weight_of(tree, row) / unit;
        keeps = fabs(rounder.drift) <= slack;
    }
    for (size_t i = 0; keeps && i < sprof_map_count(&errors); i++)
        keeps = fabs(*(const double *)sprof_map_at(&errors, i)) <= 2 * slack;
    sprof_map_clear(&errors);
    return keeps;
}

/* A group's member is read at the samples of its leader, which comes before it. */
static double readings_of_lead_event(const struct sprof_profile *profile)
{
    uint32_t event = profile->lead_event;
    while (event > 0 && profile->events.items[event].kept.samples == 0)
        event--;
    return fmax(1, (double)profile->events.items[event].kept.samples);
}

/* The mean period, or a power of ten less where whole ones would be too coarse. */
static double choose_unit(struct sprof_table *tree)
{
    const struct sprof_profile *profile = tree->profile;
    struct sprof_cost all = profile->events.items[profile->lead_event].kept;
    double readings = readings_of_lead_event(profile);
    double period = fmax(1, (double)all.count) / readings;
    /* Among even weights, one more or less is no finer than the samples themselves. */
    bool is_even = all.variance / readings <= period * period * (1 + EVEN_SPREAD * EVEN_SPREAD);
    int scale = 1;
    while (scale < MAX_SCALE &&
           !keeps_shares(tree, period / scale, MAX_DRIFT * readings * scale + (is_even ? 1 : 0)))
        scale *= SCALE_STEP;
    if (scale > 1) {
        struct sprof_error note;
        sprof_error_set(&note,
                        "the samples differ in weight, so one of mean weight counts as %d, to keep "
                        "the shares",
                        scale);
        sprof_export_note(profile, &note);
    }
    return period / scale;
}

/* The line so far. `ends` has its size after the frame at each depth. */
struct line {
    SPROF_VEC(char) text;
    SPROF_VEC(size_t) ends;
};

static bool set_frame(struct line *line, uint32_t depth, const char *name)
{
    if (!sprof_vec_resize(&line->ends, depth))
        return false;
    line->text.count = depth > 0 ? line->ends.items[depth - 1] : 0;
    char *text = sprof_text_printable(name);
    bool ok = text && (depth == 0 || sprof_vec_push(&line->text, ';'));
    /* The format has no escapes, and readers split at every semicolon. */
    for (const char *at = text; ok && *at; at++)
        ok = sprof_vec_push(&line->text, (char)(*at == ';' ? ':' : *at));
    free(text);
    return ok && sprof_vec_push(&line->ends, line->text.count);
}

static bool write_folded(const struct sprof_export_job *job, struct sprof_error *error)
{
    struct sprof_profile *profile = job->profile;
    struct sprof_table tree = sprof_table_empty(profile);
    /* Equal stacks go by name, whatever the order of their samples. */
    sprof_table_add_columns(&tree, SPROF_COLUMNS(&sprof_field_function));
    sprof_charge_call_tree(&tree, true);
    sprof_table_sort(&tree, SPROF_ORDER_TOTAL, SIZE_MAX);
    sprof_arrange_call_tree(&tree);
    struct rounder rounder = {.unit = choose_unit(&tree)};
    struct line line = {0};
    for (size_t i = 0; !tree.failed && i < tree.rows.count; i++) {
        const struct sprof_row *row = tree.rows.items[i];
        double number = round_next(&rounder, weight_of(&tree, row));
        tree.failed = !set_frame(&line, row->depth, sprof_row_subject(row)->function->name);
        if (number > 0 && !tree.failed)
            fprintf(job->out, "%.*s %.0f\n", (int)line.text.count, line.text.items, number);
    }
    bool ok = sprof_table_check(&tree, error);
    sprof_vec_free(&line.text);
    sprof_vec_free(&line.ends);
    sprof_table_clear(&tree);
    return ok;
}

const struct sprof_export_format sprof_export_folded = {.name = "folded", .write = write_folded};
