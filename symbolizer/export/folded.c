/* Folded stacks, as flame graph tools read them: "root;caller;leaf SAMPLES". */
#include <inttypes.h>
#include <string.h>

#include "export/format.h"
#include "support/text.h"
#include "table/call_tree.h"
#include "table/columns.h"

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

static bool write_folded(const struct sprof_profile *profile, FILE *out, struct sprof_error *error)
{
    struct sprof_table tree = sprof_table_empty(profile);
    /* Equal stacks go by name, whatever the order of their samples. */
    sprof_table_add_columns(&tree, SPROF_COLUMNS(&sprof_field_function));
    sprof_charge_call_tree(&tree, true);
    sprof_table_sort(&tree, SPROF_ORDER_TOTAL, SIZE_MAX);
    sprof_arrange_call_tree(&tree);
    struct line line = {0};
    for (size_t i = 0; !tree.failed && i < tree.rows.count; i++) {
        const struct sprof_row *row = tree.rows.items[i];
        uint64_t samples = sprof_row_lead_cost(&tree, row, SPROF_ORDER_SELF).samples;
        tree.failed = !set_frame(&line, row->depth, sprof_row_subject(row)->function->name);
        if (samples > 0 && !tree.failed)
            fprintf(out, "%.*s %" PRIu64 "\n", (int)line.text.count, line.text.items, samples);
    }
    bool ok = sprof_table_check(&tree, error);
    sprof_vec_free(&line.text);
    sprof_vec_free(&line.ends);
    sprof_table_clear(&tree);
    return ok;
}

const struct sprof_export_format sprof_export_folded = {.name = "folded", .write = write_folded};
