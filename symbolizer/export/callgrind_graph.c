/* Readers take a function's inclusive cost to be the sum of the calls to it. So every stack starts
 * with a call from a made-up root, and a call to a function that is already on the stack costs
 * nothing. */
#include <string.h>

#include "export/callgrind.h"
#include "history/outcomes.h"
#include "table/charge.h"

static const char unknown[] = "???";

struct walk {
    struct sprof_callgrind *graph;
    struct sprof_table *functions; /* a row's mark says whether it is on the present stack */
};

static uint32_t path_id(struct sprof_callgrind *graph, struct sprof_map *paths, const char *path)
{
    path = path && *path ? path : unknown;
    const void *entry = sprof_map_put(paths, path, strlen(path), NULL);
    graph->failed |= !entry;
    return entry ? sprof_map_index(entry) + 1 : 0;
}

/* Where the function is declared, with no address. */
static struct sprof_callgrind_position declaration(struct sprof_callgrind *graph,
                                                   const struct sprof_function *function,
                                                   const char *object)
{
    uintptr_t key = (uintptr_t)function;
    bool added;
    struct sprof_callgrind_function *entry =
        sprof_map_put(&graph->functions, &key, sizeof(key), &added);
    graph->failed |= !entry;
    if (!entry)
        return (struct sprof_callgrind_position){0};
    if (added)
        *entry =
            (struct sprof_callgrind_function){.name = *function->name ? function->name : unknown,
                                              .object = path_id(graph, &graph->objects, object),
                                              .file = path_id(graph, &graph->files, function->file),
                                              .line = function->line};
    return (struct sprof_callgrind_position){
        .function = sprof_map_index(entry) + 1, .file = entry->file, .line = entry->line};
}

static struct sprof_callgrind_position declaration_of(struct sprof_callgrind *graph,
                                                      const struct sprof_frame *frame)
{
    struct sprof_subject subject = sprof_function_subject(graph->history->code->profile, frame);
    return declaration(graph, subject.function, subject.module->path);
}

static struct sprof_callgrind_position
position_of(struct sprof_callgrind *graph, const struct sprof_frame *frame, uint64_t address)
{
    struct sprof_callgrind_position position = declaration_of(graph, frame);
    position.address = address;
    position.line = frame->line;
    if (frame->file)
        position.file = path_id(graph, &graph->files, frame->file);
    return position;
}

/* The addresses of a stack's innermost instruction, which for a caller is the call, and of the
 * start of the code around it. Without code, both are the address that was recorded. */
struct addresses {
    uint64_t instruction;
    uint64_t entry;
};

static struct addresses addresses_of(struct sprof_code *code, uint32_t stack)
{
    const struct sprof_catalog *catalog = code->profile->catalog;
    const struct sprof_location *at =
        sprof_catalog_location(catalog, sprof_catalog_stack(catalog, stack)->location);
    const struct sprof_routine *routine;
    const struct sprof_instruction *found = sprof_code_instruction_of(code, at, &routine);
    uint64_t recorded = sprof_profile_place(code->profile, stack).address;
    if (!found)
        return (struct addresses){recorded, recorded};
    return (struct addresses){found->offset + routine->offset_to_address,
                              routine->instructions.items->offset + routine->offset_to_address};
}

static struct sprof_callgrind_row *row_for(struct sprof_callgrind *graph,
                                           struct sprof_callgrind_key key)
{
    struct sprof_callgrind_row *row = sprof_map_put(&graph->rows, &key, sizeof(key), NULL);
    graph->failed |= !row;
    return row;
}

static struct sprof_callgrind_key call_key(struct sprof_callgrind *graph,
                                           const struct sprof_call *call, struct addresses here)
{
    static const struct sprof_function root = {.name = "[root]"};
    struct sprof_place place = sprof_profile_place(call->profile, call->stack);
    uint32_t caller = sprof_catalog_stack(call->profile->catalog, call->stack)->caller;
    struct sprof_callgrind_key key = {.to = declaration_of(graph, call->frame),
                                      .kind = SPROF_CALLGRIND_CALL};
    bool is_inlined = call->frame != &place.frames[place.frame_count - 1];
    key.to.address = is_inlined ? here.instruction : here.entry;
    if (is_inlined)
        key.from = position_of(graph, call->caller, here.instruction);
    else if (caller >= SPROF_FIRST_STACK)
        key.from = position_of(graph, call->caller,
                               addresses_of(graph->history->code, caller).instruction);
    else
        key.from = declaration(graph, call->caller ? call->caller->function : &root, NULL);
    return key;
}

static bool add_frame(const struct sprof_call *call, struct sprof_subject *subject)
{
    const struct walk *walk = call->context;
    const struct sprof_profile *profile = call->profile;
    struct sprof_callgrind *graph = walk->graph;
    const struct sprof_cost *self = sprof_profile_self(profile, call->stack);
    const struct sprof_cost *total = sprof_profile_total(profile, call->stack);
    struct addresses here = addresses_of(graph->history->code, call->stack);
    *subject = sprof_function_subject(profile, call->frame);
    const struct sprof_row *function = sprof_table_row(walk->functions, subject);
    struct sprof_callgrind_key key = call_key(graph, call, here);
    struct sprof_callgrind_row *row = row_for(graph, key);
    if (!function || graph->failed)
        return false;
    struct sprof_callgrind_function *callee = sprof_map_at(&graph->functions, key.to.function - 1);
    callee->is_called_from_another_file |= key.to.file != key.from.file;
    row->count += sprof_profile_samples(profile, total);
    if (function->mark == 0)
        sprof_costs_add(row->costs, total, profile->events.count);
    if (call->frame != sprof_profile_place(profile, call->stack).frames ||
        sprof_profile_samples(profile, self) == 0)
        return true;
    row = row_for(graph, (struct sprof_callgrind_key){
                             .from = position_of(graph, call->frame, here.instruction)});
    if (row)
        sprof_costs_add(row->costs, self, profile->events.count);
    return true;
}

static struct sprof_callgrind_position position_at(struct sprof_callgrind *graph,
                                                   struct sprof_position at)
{
    struct sprof_place place;
    graph->failed =
        graph->failed || !sprof_profile_place_at(graph->history->code->profile, (uint32_t)at.module,
                                                 at.offset, &place);
    return graph->failed ? (struct sprof_callgrind_position){0}
                         : position_of(graph, place.frames, place.address);
}

/* The format has no jumps between objects. */
static void add_jump(struct sprof_callgrind *graph, const struct sprof_edge_count *edge,
                     const struct sprof_outcomes *outcomes)
{
    bool is_conditional = edge->kind == SPROF_KIND_CONDITIONAL;
    if (edge->from.module != edge->to.module || !(is_conditional || edge->kind == SPROF_KIND_JUMP ||
                                                  edge->kind == SPROF_KIND_INDIRECT_JUMP))
        return;
    /* Without ranges, nothing says how often it was not taken. */
    is_conditional &= outcomes->taken_in_ranges > 0;
    struct sprof_callgrind_key key = {.kind = is_conditional ? SPROF_CALLGRIND_CONDITIONAL
                                                             : SPROF_CALLGRIND_JUMP};
    key.from = position_at(graph, edge->from);
    key.to = position_at(graph, edge->to);
    struct sprof_callgrind_row *row = row_for(graph, key);
    if (row) {
        row->count += is_conditional ? outcomes->taken_in_ranges : edge->taken;
        row->executed += outcomes->taken_in_ranges + outcomes->not_taken;
    }
}

void sprof_callgrind_collect(struct sprof_callgrind *graph, const struct sprof_history *history)
{
    struct sprof_profile *profile = history->code->profile;
    *graph = (struct sprof_callgrind){.history = history,
                                      .functions = SPROF_MAP_OF(struct sprof_callgrind_function),
                                      .rows.value_size =
                                          sizeof(struct sprof_callgrind_row) +
                                          profile->events.count * sizeof(struct sprof_cost)};
    struct sprof_table functions = sprof_table_empty(profile);
    sprof_charge_frames(&functions, add_frame, &(struct walk){graph, &functions});
    graph->failed |= functions.failed;
    sprof_table_clear(&functions);

    struct sprof_map outcomes;
    graph->failed |= !sprof_count_outcomes(history, &outcomes);
    for (size_t i = 0; !graph->failed && i < history->edges.count; i++) {
        const struct sprof_edge_count *edge = &history->edges.items[i];
        add_jump(graph, edge, sprof_map_find(&outcomes, &edge->from, sizeof(edge->from)));
    }
    sprof_map_clear(&outcomes);
}

void sprof_callgrind_clear(struct sprof_callgrind *graph)
{
    sprof_map_clear(&graph->objects);
    sprof_map_clear(&graph->files);
    sprof_map_clear(&graph->functions);
    sprof_map_clear(&graph->rows);
}
