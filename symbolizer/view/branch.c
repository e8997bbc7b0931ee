/* A row is a branch and one of its targets. A conditional that was never taken has a row too. */
#include "history/outcomes.h"
#include "view/history.h"

struct branch {
    struct sprof_subject to;
    struct sprof_edge_count edge;
    struct sprof_outcomes outcomes;
    bool knows_untaken;
};

enum measure {
    TAKEN,
    NOT_TAKEN,
    NOT_TAKEN_IF_POSSIBLE,
    TAKEN_PERCENT,
    MISPREDICTED,
    KIND,
    WHERE,
    TARGET,
};

/* Of the times that the branch ran, how often it went to this target. */
static struct sprof_value taken_percent(const struct branch *branch)
{
    const struct sprof_outcomes *all = &branch->outcomes;
    double share = all->taken ? (double)branch->edge.taken / (double)all->taken : 0;
    uint64_t runs = all->taken_in_ranges + all->not_taken;
    if (sprof_may_be_conditional(branch->edge.kind) && runs == 0)
        return sprof_text_value(NULL);
    if (sprof_may_be_conditional(branch->edge.kind))
        share *= (double)all->taken_in_ranges / (double)runs;
    return (struct sprof_value){.kind = SPROF_VALUE_PERCENT, .percent = 100 * share};
}

static struct sprof_value get_measure(struct sprof_table *table, const struct sprof_row *row,
                                      size_t measure)
{
    const struct sprof_subject *from = sprof_row_subject(row);
    const struct branch *branch = from->detail;
    enum sprof_branch_kind kind = branch->edge.kind;
    if (measure == NOT_TAKEN_IF_POSSIBLE && !sprof_may_be_conditional(branch->edge.kind))
        return sprof_text_value("");
    switch ((enum measure)measure) {
    case TAKEN:
        return sprof_integer_value(true, branch->edge.taken);
    case NOT_TAKEN:
    case NOT_TAKEN_IF_POSSIBLE:
        return sprof_integer_value(branch->knows_untaken, branch->outcomes.not_taken);
    case TAKEN_PERCENT:
        return taken_percent(branch);
    case MISPREDICTED:
        return sprof_integer_value(branch->edge.mispredicted.known,
                                   branch->edge.mispredicted.value);
    case KIND:
        return sprof_text_value(sprof_branch_kind_name(kind));
    case WHERE:
        return sprof_text_value(sprof_subject_where(table, from));
    case TARGET:
        break;
    }
    struct sprof_subject to = sprof_target_subject(table, from, branch->edge.to, kind);
    return sprof_text_value(
        table->failed ? NULL : sprof_target_words(table, from, &to, sprof_is_call(kind)));
}

static const struct sprof_column *const end_fields[] = {&sprof_field_module, &sprof_field_address,
                                                        &sprof_field_function, &sprof_field_file,
                                                        &sprof_field_line};

static struct sprof_value get_end(struct sprof_table *table, const struct sprof_row *row,
                                  size_t index)
{
    const struct sprof_subject *from = sprof_row_subject(row);
    const struct branch *branch = from->detail;
    size_t count = SPROF_COUNT_OF(end_fields);
    return sprof_subject_part(table, index < count ? from : &branch->to, end_fields[index % count]);
}

static void add_columns(struct sprof_table *table)
{
    enum {
        NUMBER = SPROF_COLUMN_RIGHT | SPROF_COLUMN_NOT_A_KEY
    };
    static const struct sprof_column measures[] = {
        {{"taken"}, "Taken", NULL, NUMBER, TAKEN, get_measure},
        {{"not_taken"}, NULL, NULL, NUMBER, NOT_TAKEN, get_measure},
        {{NULL}, "Not taken", NULL, NUMBER, NOT_TAKEN_IF_POSSIBLE, get_measure},
        {{"taken_percent"}, "Share", NULL, NUMBER, TAKEN_PERCENT, get_measure},
        {{"mispredicted"},
         "Mispredicted",
         NULL,
         NUMBER | SPROF_COLUMN_OPTIONAL,
         MISPREDICTED,
         get_measure},
        {{"kind"}, "Kind", NULL, SPROF_COLUMN_OPTIONAL, KIND, get_measure},
        {{NULL}, "From", NULL, SPROF_COLUMN_KEEP_END, WHERE, get_measure},
        {{NULL}, "To", NULL, SPROF_COLUMN_NARROW, TARGET, get_measure}};
    size_t count = SPROF_COUNT_OF(end_fields);
    for (size_t i = 0; i < 2 * count; i++) {
        struct sprof_column end = {
            .field = {i < count ? "from" : "to", end_fields[i % count]->field[0]},
            .argument = i,
            .get = get_end};
        sprof_table_add_columns(table, SPROF_COLUMNS(&end));
    }
    for (size_t i = 0; i < SPROF_COUNT_OF(measures); i++)
        sprof_table_add_columns(table, SPROF_COLUMNS(&measures[i]));
    sprof_table_add_columns(table, SPROF_COLUMNS(&sprof_text_function, &sprof_field_source));
}

static void add_row(struct sprof_table *table, const struct sprof_history *history,
                    const struct sprof_edge_count *edge, const struct sprof_outcomes *outcomes)
{
    struct branch branch = {.to = sprof_position_subject(table, edge->to),
                            .edge = *edge,
                            .outcomes = *outcomes,
                            .knows_untaken = history->range_counts[SPROF_RANGE_VALID] > 0 ||
                                             history->range_counts[SPROF_RANGE_UNCHECKED] > 0};
    if (branch.to.file)
        sprof_sources_declare(&table->sources, branch.to.file);
    struct sprof_row *row = sprof_table_detailed_row(
        table, sprof_position_subject(table, edge->from), &branch, sizeof(branch));
    if (row)
        row->rank = edge->taken;
}

static void add_never_taken(struct sprof_table *table, const struct sprof_history *history,
                            const struct sprof_outcomes *outcomes)
{
    const struct sprof_position *from = sprof_map_key(outcomes);
    struct sprof_instruction instruction;
    if (outcomes->taken > 0 ||
        !sprof_code_decode(history->code, (uint32_t)from->module, from->offset, &instruction))
        return;
    struct sprof_edge_count edge = {
        .from = *from, .to = {from->module, instruction.target}, .kind = SPROF_KIND_CONDITIONAL};
    add_row(table, history, &edge, outcomes);
}

static bool add_branches(struct sprof_table *table, struct sprof_history *history,
                         struct sprof_error *error)
{
    if (!sprof_history_require(history, error))
        return false;
    add_columns(table);
    struct sprof_map outcomes;
    table->failed |= !sprof_count_outcomes(history, &outcomes);
    for (size_t i = 0; !table->failed && i < history->edges.count; i++) {
        const struct sprof_edge_count *edge = &history->edges.items[i];
        add_row(table, history, edge, sprof_map_find(&outcomes, &edge->from, sizeof(edge->from)));
    }
    for (size_t i = 0; !table->failed && i < sprof_map_count(&outcomes); i++)
        add_never_taken(table, history, sprof_map_at(&outcomes, i));
    sprof_map_clear(&outcomes);
    return true;
}

static bool fill_branches(struct sprof_table *table, const struct sprof_view_request *request,
                          struct sprof_error *error)
{
    (void)request;
    return sprof_fill_from_history(table, add_branches, error);
}

const struct sprof_view sprof_view_branch = {
    .name = "branch",
    .needs.histories = true,
    .fill = fill_branches,
};
