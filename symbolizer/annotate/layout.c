#include "annotate/layout.h"

#include <inttypes.h>
#include <string.h>

#include "view/field.h"

/* Of the type's cost. */
static const double hot_share = 0.02;

enum {
    LINE_SIZE = 64,
    SHARE_WIDTH = sizeof("100.0%") - 1,
    MAX_PATH_WIDTH = 40
};

static int costliest_first(const void *left, const void *right)
{
    const struct sprof_chosen_type *a = left;
    const struct sprof_chosen_type *b = right;
    return a->lead_count != b->lead_count
               ? SPROF_COMPARE(b->lead_count, a->lead_count)
               : SPROF_COMPARE(a->layout->fingerprint, b->layout->fingerprint);
}

static struct sprof_chosen_type *entry_for(struct sprof_chosen_types *chosen,
                                           const struct sprof_cause *cause)
{
    for (size_t i = 0; i < chosen->all.count; i++)
        if (chosen->all.items[i].layout == cause->field.layout)
            return &chosen->all.items[i];
    struct sprof_chosen_type type = {.layout = cause->field.layout, .module = cause->module};
    return sprof_vec_push(&chosen->all, type) ? &chosen->all.items[chosen->all.count - 1] : NULL;
}

bool sprof_choose_types(struct sprof_chosen_types *chosen, const struct sprof_causes *causes,
                        const char *name, struct sprof_error *error)
{
    const struct sprof_profile *profile = causes->code.profile;
    int best = 1;
    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct sprof_cause *cause = &causes->of_cells.items[i];
        const struct sprof_type_layout *layout = cause->field.layout;
        int match =
            layout && layout->is_record ? sprof_type_match(layout->name, name, strlen(name)) : 0;
        if (match < best)
            continue;
        chosen->all.count = match > best ? 0 : chosen->all.count;
        best = match;
        struct sprof_chosen_type *type = entry_for(chosen, cause);
        if (!type)
            return sprof_out_of_memory(error);
        if (profile->cells.items[i].cell.event == profile->lead_event)
            type->lead_count += profile->cells.items[i].cost.count;
    }
    sprof_vec_sort(&chosen->all, costliest_first);
    return chosen->all.count > 0 ||
           sprof_fail(error,
                      "no sample is of a struct called \"%s\": sprof report --by type lists them",
                      name);
}

struct drawing {
    struct sprof_table *table;
    const struct sprof_terminal *terminal;
    const struct sprof_type_layout *layout;
    size_t events;
    struct sprof_cost *totals; /* for each event */
    double *weights;           /* for each member, for each event */
    int path_width;
    const char *blank; /* as wide as the shares */
};

static void put(const struct drawing *drawing, enum sprof_ink ink, const char *text)
{
    drawing->table->failed |= !text || !sprof_terminal_line(drawing->terminal, ink, text);
}

#define say(drawing, ink, ...)                                                                     \
    put((drawing), (ink), sprof_table_printf((drawing)->table, __VA_ARGS__))

static bool is_touched(const struct sprof_layout_member *member, const struct sprof_field *field)
{
    return field->offset + SPROF_MAX(field->size, 1) > member->offset &&
           (member->size == 0 || field->offset < member->offset + member->size);
}

/* An access to several members is shared equally among them. */
static void add_cost(struct drawing *drawing, const struct sprof_field *field,
                     const struct sprof_cell_cost *cost)
{
    const struct sprof_type_layout *layout = drawing->layout;
    sprof_costs_add(&drawing->totals[cost->cell.event], &cost->cost, 1);
    size_t count = 0;
    for (size_t i = 0; i < layout->members.count; i++)
        count += is_touched(&layout->members.items[i], field);
    for (size_t i = 0; count > 0 && i < layout->members.count; i++)
        if (is_touched(&layout->members.items[i], field))
            drawing->weights[i * drawing->events + cost->cell.event] +=
                (double)cost->cost.count / (double)count;
}

static double share_of(const struct drawing *drawing, size_t member, size_t event)
{
    double total = (double)drawing->totals[event].count;
    return total > 0 ? drawing->weights[member * drawing->events + event] / total : 0;
}

/* The events' names for SIZE_MAX, and blanks for any other that is no member. */
static const char *shares_text(const struct drawing *drawing, size_t member)
{
    struct sprof_table *table = drawing->table;
    const char *text = "";
    for (size_t event = 0; text && event < drawing->events; event++) {
        const char *name = table->profile->events.items[event].name;
        double percent =
            member < drawing->layout->members.count ? 100 * share_of(drawing, member, event) : 0;
        const char *cell = percent > 0 ? "<0.1%" : "";
        if (percent >= 0.05)
            cell = sprof_table_printf(table, "%.1f%%", percent);
        text = cell ? sprof_table_printf(table, "%s%*s  ", text,
                                         (int)SPROF_MAX(strlen(name), SHARE_WIDTH),
                                         member == SIZE_MAX ? name : cell)
                    : NULL;
    }
    return text ? text : "";
}

static void put_member(const struct drawing *drawing, size_t index)
{
    const struct sprof_layout_member *member = &drawing->layout->members.items[index];
    double percent = 100 * share_of(drawing, index, drawing->table->profile->lead_event);
    const char *bits =
        member->bits ? sprof_table_printf(drawing->table, ":%" PRIu32, member->bits) : "";
    say(drawing, sprof_heat_ink(percent), "%s%6" PRIu64 " %6" PRIu64 "  %-*s  %s%s",
        shares_text(drawing, index), member->offset, member->size, drawing->path_width,
        member->path, member->type, bits ? bits : "");
}

/* Returns the line that it is in. */
static uint64_t put_boundary(const struct drawing *drawing, uint64_t line, uint64_t offset)
{
    if (offset / LINE_SIZE > line)
        say(drawing, SPROF_INK_FAINT, "%s────── cache line %" PRIu64 "%s", drawing->blank,
            offset / LINE_SIZE, offset % LINE_SIZE ? ", which began in the field above" : "");
    return offset / LINE_SIZE;
}

static void put_members(const struct drawing *drawing)
{
    const struct sprof_type_layout *layout = drawing->layout;
    say(drawing, SPROF_INK_BOLD, "%sOffset   Size  %-*s  Type", shares_text(drawing, SIZE_MAX),
        drawing->path_width, "Field");
    uint64_t end = 0;
    uint64_t line = 0;
    for (size_t i = 0; i <= layout->members.count; i++) {
        bool is_member = i < layout->members.count;
        uint64_t start = is_member ? layout->members.items[i].offset : layout->size;
        if (start > end) {
            line = put_boundary(drawing, line, end);
            say(drawing, SPROF_INK_FAINT, "%s%6" PRIu64 " %6" PRIu64 "  (%s)", drawing->blank, end,
                start - end, is_member ? "hole" : "padding");
        }
        if (!is_member)
            return;
        line = put_boundary(drawing, line, start);
        put_member(drawing, i);
        end = SPROF_MAX(end, start + layout->members.items[i].size);
    }
}

static void put_verdict(const struct drawing *drawing)
{
    const struct sprof_type_layout *layout = drawing->layout;
    size_t count = 0;
    uint64_t bytes = 0;
    uint64_t lines = 0;
    uint64_t end = 0;
    for (size_t i = 0; i < layout->members.count; i++) {
        const struct sprof_layout_member *member = &layout->members.items[i];
        if (share_of(drawing, i, drawing->table->profile->lead_event) < hot_share)
            continue;
        count++;
        uint64_t start = SPROF_MAX(end, member->offset);
        uint64_t last = member->offset + SPROF_MAX(member->size, 1) - 1;
        if (last < start)
            continue;
        bytes += last + 1 - start;
        lines += last / LINE_SIZE - start / LINE_SIZE +
                 (end == 0 || (end - 1) / LINE_SIZE < start / LINE_SIZE);
        end = last + 1;
    }
    if (count == 0)
        return;
    const char *text =
        sprof_table_printf(drawing->table,
                           "Hot fields: %zu (each %.0f%% of the cost or more), of %" PRIu64
                           " bytes. They span %" PRIu64 " cache line%s and could fit in %" PRIu64
                           ", if the struct starts a line of %d bytes.",
                           count, 100 * hot_share, bytes, lines, lines == 1 ? "" : "s",
                           (bytes + LINE_SIZE - 1) / LINE_SIZE, LINE_SIZE);
    fputc('\n', drawing->terminal->out);
    drawing->table->failed |=
        !text || !sprof_terminal_paragraph(drawing->terminal, SPROF_INK_PLAIN, "", text);
}

static void put_title(const struct drawing *drawing, uint32_t module)
{
    const struct sprof_profile *profile = drawing->table->profile;
    fputc('\n', drawing->terminal->out);
    say(drawing, SPROF_INK_BOLD, "%s (%" PRIu64 " bytes, in %s)", drawing->layout->name,
        drawing->layout->size, sprof_module_name(sprof_profile_module(profile, module)));
    for (size_t i = 0; i < drawing->events; i++) {
        struct sprof_cost cost = drawing->totals[i];
        say(drawing, SPROF_INK_PLAIN, "%s: %.1f%% in this type (%" PRIu64 " sample%s)",
            profile->events.items[i].name,
            100 * sprof_cost_share(cost, profile->events.items[i].kept), cost.samples,
            cost.samples == 1 ? "" : "s");
    }
    fputc('\n', drawing->terminal->out);
}

void sprof_print_layout(struct sprof_table *table, struct sprof_causes *causes,
                        const struct sprof_chosen_type *type, const struct sprof_terminal *terminal)
{
    const struct sprof_profile *profile = table->profile;
    sprof_read_layout(&causes->fields, type->layout);
    size_t count = type->layout->members.count;
    struct drawing drawing = {.table = table,
                              .terminal = terminal,
                              .layout = type->layout,
                              .events = profile->events.count,
                              .path_width = sizeof("Field") - 1};
    drawing.totals = sprof_arena_alloc(&table->arena, drawing.events * sizeof(*drawing.totals));
    drawing.weights =
        sprof_arena_alloc(&table->arena, (count + 1) * drawing.events * sizeof(double));
    table->failed |= causes->fields.names.failed || !drawing.totals || !drawing.weights;
    if (!drawing.totals || !drawing.weights || table->failed)
        return;
    for (size_t i = 0; i < profile->cells.count; i++)
        if (causes->of_cells.items[i].field.layout == type->layout)
            add_cost(&drawing, &causes->of_cells.items[i].field, &profile->cells.items[i]);
    for (size_t i = 0; i < count; i++) {
        size_t width = SPROF_MIN(strlen(type->layout->members.items[i].path), MAX_PATH_WIDTH);
        drawing.path_width = SPROF_MAX(drawing.path_width, (int)width);
    }
    drawing.blank = shares_text(&drawing, count);
    put_title(&drawing, type->module);
    if (count == 0) {
        put(&drawing, SPROF_INK_WARM, "Its members were not packed.");
        return;
    }
    put_members(&drawing);
    put_verdict(&drawing);
}
