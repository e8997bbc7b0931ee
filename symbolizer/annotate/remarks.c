#include "annotate/remarks.h"

#include <inttypes.h>

#include "history/outcomes.h"
#include "view/field.h"

enum {
    MAX_TARGETS_NAMED = 3
};

struct remarks {
    const struct sprof_listing *listing;
    const struct sprof_listed *line;
    struct sprof_position at;
    const char *text;
};

static void append(struct remarks *remarks, const char *more)
{
    const char *text = more ? sprof_table_printf(remarks->listing->table, "%s%s%s", remarks->text,
                                                 *remarks->text ? ", " : "", more)
                            : NULL;
    remarks->text = text ? text : "";
}

#define remark(remarks, ...)                                                                       \
    append((remarks), sprof_table_printf((remarks)->listing->table, __VA_ARGS__))

/* A whole number, which is 0 only for none and 100 only for all. */
static const char *percent_of(struct sprof_table *table, uint64_t part, uint64_t whole)
{
    double percent = 100 * (double)part / (double)whole;
    if (part > 0 && part < whole && (percent < 1 || percent > 99))
        return percent < 1 ? "<1%" : ">99%";
    const char *text = sprof_table_printf(table, "%.0f%%", percent);
    return text ? text : "";
}

/* Another function by its name, and a place in the same one by its address. */
static const char *target_name(const struct remarks *remarks, struct sprof_position to)
{
    struct sprof_table *table = remarks->listing->table;
    struct sprof_place place;
    table->failed |=
        !sprof_profile_place_at(table->profile, (uint32_t)to.module, to.offset, &place);
    if (table->failed)
        return "";
    const struct sprof_function *function = sprof_outermost(place)->function;
    const struct sprof_instruction *instruction = remarks->line->instruction;
    if (function != sprof_outermost(remarks->line->place)->function ||
        (instruction && instruction->flow == SPROF_FLOW_CALL))
        return sprof_profile_function(table->profile, sprof_outermost(place))->short_name;
    const char *text = instruction && instruction->has_target
                           ? "another part"
                           : sprof_table_printf(table, "0x%" PRIx64, place.address);
    return text ? text : "";
}

struct edges {
    const struct sprof_edge_count *items;
    size_t count;
};

static struct edges edges_from(const struct sprof_history *history, struct sprof_position from)
{
    size_t first = sprof_history_first_edge(history, from);
    size_t end =
        sprof_history_first_edge(history, (struct sprof_position){from.module, from.offset + 1});
    return end > first ? (struct edges){&history->edges.items[first], end - first}
                       : (struct edges){0};
}

/* The most taken of the edges that rank after `previous`, which may be NULL. */
static const struct sprof_edge_count *next_commonest(struct edges edges,
                                                     const struct sprof_edge_count *previous)
{
    const struct sprof_edge_count *best = NULL;
    for (size_t i = 0; i < edges.count; i++) {
        const struct sprof_edge_count *edge = &edges.items[i];
        bool is_left = !previous || edge->taken < previous->taken ||
                       (edge->taken == previous->taken && edge > previous);
        if (is_left && (!best || edge->taken > best->taken))
            best = edge;
    }
    return best;
}

static void remark_on_targets(struct remarks *remarks, struct edges edges, uint64_t taken)
{
    const struct sprof_edge_count *edge = NULL;
    for (size_t i = 0; i < MAX_TARGETS_NAMED && (edge = next_commonest(edges, edge)); i++)
        remark(remarks, "%s%s %s", i ? "" : "→ ", target_name(remarks, edge->to),
               percent_of(remarks->listing->table, edge->taken, taken));
    if (edges.count > MAX_TARGETS_NAMED)
        remark(remarks, "and %zu more", edges.count - MAX_TARGETS_NAMED);
}

static void remark_on_history(struct remarks *remarks)
{
    const struct sprof_listing *listing = remarks->listing;
    const struct sprof_instruction *instruction = remarks->line->instruction;
    const struct sprof_outcomes *outcomes =
        sprof_map_find(listing->outcomes, &remarks->at, sizeof(remarks->at));
    if (!outcomes || !instruction || instruction->flow < SPROF_FLOW_CONDITIONAL)
        return;
    struct edges edges = edges_from(listing->history, remarks->at);
    uint64_t runs = outcomes->taken_in_ranges + outcomes->not_taken;
    if (instruction->flow == SPROF_FLOW_CONDITIONAL && runs > 0)
        remark(remarks, "taken %s of %" PRIu64,
               percent_of(listing->table, outcomes->taken_in_ranges, runs), runs);
    else if (!instruction->has_target && instruction->flow != SPROF_FLOW_RETURN)
        remark_on_targets(remarks, edges, outcomes->taken);
    if (!edges.items)
        return;
    uint64_t mispredicted = 0;
    uint64_t judged = 0;
    for (size_t i = 0; i < edges.count; i++) {
        mispredicted += edges.items[i].mispredicted.value;
        judged += edges.items[i].mispredicted.known ? edges.items[i].taken : 0;
    }
    if (mispredicted > 0)
        remark(remarks, "mispredicted %s", percent_of(listing->table, mispredicted, judged));
}

/* What lies on top of an instruction that is no call is the kernel, or a signal from it. */
static void remark_on_cost_below(struct remarks *remarks)
{
    const struct sprof_listed *line = remarks->line;
    const struct sprof_profile *profile = remarks->listing->table->profile;
    bool is_call =
        line->is_return || (line->instruction && line->instruction->flow == SPROF_FLOW_CALL);
    const char *where = is_call ? "in the call" : "in the kernel";
    size_t columns = 0;
    for (size_t event = 0; event < profile->events.count; event++)
        columns += sprof_has_column(remarks->listing, event);
    for (size_t event = 0; event < profile->events.count; event++) {
        double percent = 100 * sprof_below_share(remarks->listing, line, event);
        /* Interrupts fall on any instruction. */
        if (percent < (is_call ? 0.05 : 1))
            continue;
        remark(remarks, "%.1f%% of total%s%s %s", percent, columns > 1 ? " " : "",
               columns > 1 ? profile->events.items[event].name : "", where);
    }
}

const char *sprof_line_field(const struct sprof_listing *listing, const struct sprof_part *part,
                             const struct sprof_listed *line)
{
    if (!line->instruction)
        return NULL;
    struct sprof_field field = sprof_field_at(listing->fields, part->module, line->offset);
    return sprof_field_text(listing->table, &field);
}

const char *sprof_line_remarks(const struct sprof_listing *listing, const struct sprof_part *part,
                               const struct sprof_listed *line)
{
    struct remarks remarks = {listing, line, {part->module, line->offset}, ""};
    const struct sprof_instruction *instruction = line->instruction;
    if (instruction && instruction->has_target && !sprof_jump_target(part, line))
        remark(&remarks, "→ %s",
               target_name(&remarks, (struct sprof_position){part->module, instruction->target}));
    remark_on_history(&remarks);
    remark_on_cost_below(&remarks);
    return remarks.text;
}

const char *sprof_block_runs(const struct sprof_listing *listing, const struct sprof_part *part,
                             const struct sprof_listed *line)
{
    struct sprof_position start = {part->module, line->offset};
    const struct sprof_block_count *count =
        sprof_map_find(&listing->executions->blocks, &start, sizeof(start));
    double runs = count ? count->executions : 0;
    const char *unit = " kMGTPE";
    for (; runs >= (*unit == ' ' ? 99999.5 : 999.5) && unit[1]; unit++)
        runs /= 1000;
    const char *text = *unit == ' ' ? sprof_table_printf(listing->table, "%.0f", runs)
                                    : sprof_table_printf(listing->table, "%.3g%c", runs, *unit);
    return text ? text : "";
}
