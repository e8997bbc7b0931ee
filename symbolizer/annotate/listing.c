#include "annotate/listing.h"

#include "table/charge.h"

static const struct sprof_function *function_of(const struct sprof_listing *listing)
{
    return sprof_row_subject(listing->function)->function;
}

static bool holds_function(const struct sprof_listing *listing, struct sprof_place place)
{
    for (uint32_t i = 0; i < place.frame_count; i++)
        if (sprof_profile_function(listing->table->profile, &place.frames[i]) ==
            function_of(listing))
            return true;
    return false;
}

/* The context gets, for each location, a stack that ends there. */
static bool name_site(const struct sprof_call *call, struct sprof_subject *subject)
{
    uint32_t *stacks = call->context;
    subject->address = sprof_catalog_stack(call->profile->catalog, call->stack)->location;
    stacks[subject->address] = call->stack;
    return call->frame == sprof_profile_place(call->profile, call->stack).frames;
}

static void add_holders(struct sprof_sites *sites, const struct sprof_row *site, uint32_t stack)
{
    const struct sprof_profile *profile = sites->table.profile;
    struct sprof_place place = sprof_profile_place(profile, stack);
    for (uint32_t i = 0; i < place.frame_count; i++) {
        struct sprof_site_holder holder = {sprof_profile_function(profile, &place.frames[i]), site};
        sites->table.failed |= !sprof_vec_push(&sites->holders, holder);
    }
}

bool sprof_sites_collect(struct sprof_sites *sites, struct sprof_profile *profile)
{
    *sites = (struct sprof_sites){.table = sprof_table_empty(profile)};
    uint32_t *stacks =
        calloc((size_t)sprof_catalog_count(profile->catalog, SPROF_LOCATIONS) + 1, sizeof(*stacks));
    if (!stacks)
        return false;
    sprof_charge_frames(&sites->table, name_site, stacks);
    for (size_t i = 0; i < sprof_map_count(&sites->table.all_rows); i++) {
        const struct sprof_row *site = sprof_map_at(&sites->table.all_rows, i);
        add_holders(sites, site, stacks[sprof_row_subject(site)->address]);
    }
    free(stacks);
    return !sites->table.failed;
}

void sprof_sites_clear(struct sprof_sites *sites)
{
    sprof_table_clear(&sites->table);
    sprof_vec_free(&sites->holders);
}

/* A return address has the place of its call. */
static void add_line(struct sprof_listing *listing, struct sprof_part *part,
                     struct sprof_listed line)
{
    struct sprof_table *table = listing->table;
    table->failed =
        table->failed || !sprof_profile_place_at(table->profile, part->module,
                                                 line.offset - line.is_return, &line.place);
    if (table->failed)
        return;
    line.place.address += line.is_return;
    line.is_own = !line.instruction || holds_function(listing, line.place);
    for (uint32_t i = 0; i < line.place.frame_count; i++)
        if (line.place.frames[i].file)
            sprof_sources_declare(&table->sources, line.place.frames[i].file);
    table->failed = !sprof_vec_push(&part->lines, line);
}

/* Finds or adds it. NULL when memory runs out. */
static struct sprof_part *part_for(struct sprof_listing *listing, uint32_t module,
                                   const struct sprof_routine *routine)
{
    for (size_t i = 0; i < listing->parts.count; i++)
        if (listing->parts.items[i].routine == routine && listing->parts.items[i].module == module)
            return &listing->parts.items[i];
    listing->table->failed |=
        !sprof_vec_push(&listing->parts, (struct sprof_part){.routine = routine, .module = module});
    if (listing->table->failed)
        return NULL;
    struct sprof_part *part = &listing->parts.items[listing->parts.count - 1];
    for (size_t i = 0; routine && i < routine->instructions.count; i++) {
        const struct sprof_instruction *instruction = &routine->instructions.items[i];
        add_line(listing, part,
                 (struct sprof_listed){.offset = instruction->offset, .instruction = instruction});
    }
    return listing->table->failed ? NULL : part;
}

static void charge_line(struct sprof_listing *listing, struct sprof_part *part,
                        struct sprof_listed *line, const struct sprof_row *site)
{
    struct sprof_table *table = listing->table;
    size_t events = table->profile->events.count;
    if (!line->costs)
        line->costs = sprof_arena_alloc(&table->arena, 2 * events * sizeof(*line->costs));
    table->failed |= !line->costs;
    if (!line->costs)
        return;
    sprof_costs_add(listing->landed, site->costs, events);
    sprof_costs_add(line->costs, site->costs, events);
    for (size_t i = 0; i < events; i++) {
        line->costs[events + i].samples += site->costs[events + i].samples - site->costs[i].samples;
        line->costs[events + i].count += site->costs[events + i].count - site->costs[i].count;
    }
    part->lead_count += sprof_row_lead_cost(table, site, SPROF_ORDER_TOTAL).count;
}

/* NULL when the part has no line there. */
static struct sprof_listed *line_at(const struct sprof_part *part, uint64_t offset)
{
    size_t count = sprof_vec_count_up_to(&part->lines, offset, offset);
    struct sprof_listed *lines = part->lines.items;
    return count > 0 && lines[count - 1].offset == offset ? &lines[count - 1] : NULL;
}

static void add_site(struct sprof_listing *listing, const struct sprof_row *site)
{
    const struct sprof_location *at = sprof_catalog_location(
        listing->table->profile->catalog, (uint32_t)sprof_row_subject(site)->address);
    const struct sprof_routine *routine;
    const struct sprof_instruction *instruction =
        sprof_code_instruction_of(listing->history->code, at, &routine);
    struct sprof_part *part = part_for(listing, at->module, instruction ? routine : NULL);
    if (part && !instruction)
        add_line(listing, part,
                 (struct sprof_listed){.offset = at->offset, .is_return = at->is_return});
    if (!part || listing->table->failed)
        return;
    charge_line(listing, part,
                instruction ? line_at(part, instruction->offset)
                            : &part->lines.items[part->lines.count - 1],
                site);
}

/* The jumps of the function's own code lead to its cold parts. */
static void add_cold_parts(struct sprof_listing *listing, size_t part_index)
{
    const struct sprof_part part = listing->parts.items[part_index];
    struct sprof_table *table = listing->table;
    for (size_t i = 0; part.routine && !table->failed && i < part.lines.count; i++) {
        const struct sprof_listed *line = &part.lines.items[i];
        const struct sprof_instruction *jump = line->instruction;
        if (!line->is_own || !jump->has_target || jump->flow == SPROF_FLOW_CALL ||
            sprof_jump_target(&part, line))
            continue;
        const struct sprof_routine *routine =
            sprof_code_routine(listing->history->code, part.module, jump->target);
        struct sprof_place place;
        table->failed = !sprof_profile_place_at(table->profile, part.module, jump->target, &place);
        if (routine && !table->failed && holds_function(listing, place))
            part_for(listing, part.module, routine);
    }
}

static int by_offset(const void *left, const void *right)
{
    const struct sprof_listed *a = left;
    const struct sprof_listed *b = right;
    return a->offset != b->offset ? SPROF_COMPARE(a->offset, b->offset)
                                  : SPROF_COMPARE(b->is_return, a->is_return);
}

static int hottest_first(const void *left, const void *right)
{
    const struct sprof_part *a = left;
    const struct sprof_part *b = right;
    return a->lead_count != b->lead_count ? SPROF_COMPARE(b->lead_count, a->lead_count)
                                          : by_offset(a->lines.items, b->lines.items);
}

void sprof_listing_collect(struct sprof_listing *listing, bool with_cold_parts)
{
    struct sprof_table *table = listing->table;
    const struct sprof_sites *sites = listing->sites;
    listing->landed =
        sprof_arena_alloc(&table->arena, table->profile->events.count * sizeof(*listing->landed));
    table->failed |= !listing->landed;
    const struct sprof_function *function = function_of(listing);
    const struct sprof_row *last = NULL; /* a function may be inlined into itself */
    for (size_t i = 0; !table->failed && i < sites->holders.count; i++) {
        const struct sprof_site_holder *holder = &sites->holders.items[i];
        if (holder->function != function || holder->site == last)
            continue;
        last = holder->site;
        add_site(listing, last);
    }
    for (size_t i = 0; with_cold_parts && i < listing->parts.count; i++)
        add_cold_parts(listing, i);
    if (table->failed)
        return;
    for (size_t i = 0; i < listing->parts.count; i++)
        sprof_vec_sort(&listing->parts.items[i].lines, by_offset);
    sprof_vec_sort(&listing->parts, hottest_first);
}

void sprof_listing_clear(struct sprof_listing *listing)
{
    for (size_t i = 0; i < listing->parts.count; i++)
        sprof_vec_free(&listing->parts.items[i].lines);
    sprof_vec_free(&listing->parts);
}

bool sprof_has_column(const struct sprof_listing *listing, size_t event)
{
    return !listing->history->is_stepped || event != listing->history->event ||
           event == listing->table->profile->lead_event;
}

double sprof_landed_share(const struct sprof_listing *listing, const struct sprof_listed *line,
                          size_t event)
{
    return line->costs && sprof_has_column(listing, event)
               ? sprof_cost_share(line->costs[event], listing->landed[event])
               : 0;
}

double sprof_below_share(const struct sprof_listing *listing, const struct sprof_listed *line,
                         size_t event)
{
    size_t second = sprof_cost_index(listing->table, SPROF_ORDER_TOTAL, event);
    return line->costs && sprof_has_column(listing, event)
               ? sprof_cost_share(line->costs[second], listing->function->costs[second])
               : 0;
}

struct sprof_listed *sprof_jump_target(const struct sprof_part *part,
                                       const struct sprof_listed *line)
{
    const struct sprof_instruction *jump = line->instruction;
    return jump && jump->has_target && jump->flow != SPROF_FLOW_CALL ? line_at(part, jump->target)
                                                                     : NULL;
}
