#include "live/rows.h"

#include <string.h>
#include <xxhash.h>

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed;
}

static const struct sprof_module *module_of(const struct sprof_live_rows *rows,
                                            const struct sprof_function *function)
{
    return sprof_catalog_module(rows->era->mirror.catalog, function->module);
}

static uint64_t hash_function(struct sprof_live_rows *rows, const struct sprof_function *function)
{
    uint64_t *hash = &rows->function_hashes.items[function->id];
    if (*hash == 0) {
        uint64_t declared = hash_text(function->file, function->line);
        *hash = hash_text(function->name, hash_text(module_of(rows, function)->path, declared));
    }
    return *hash;
}

/* The row takes the newest of its descriptions. */
static void charge(struct sprof_live_rows *rows, struct sprof_row_sum described,
                   struct sprof_cost cost, bool is_self)
{
    struct sprof_row_sum *sum =
        sprof_map_put(&rows->sums, &described.row.id, sizeof(described.row.id), NULL);
    rows->failed |= !sum;
    if (!sum)
        return;
    bool is_repeat = sum->last_charge == rows->charges;
    described.row.samples = sum->row.samples + (is_self ? cost.samples : 0);
    described.row.self = sum->row.self + (is_self ? (double)cost.count : 0);
    described.row.total = sum->row.total + (is_repeat ? 0 : (double)cost.count);
    described.last_charge = rows->charges;
    *sum = described;
}

static struct sprof_row_sum describe_function(struct sprof_live_rows *rows,
                                              const struct sprof_function *function)
{
    uint64_t hash = hash_function(rows, function);
    return (struct sprof_row_sum){.row = {.id = hash,
                                          .function = hash,
                                          .name = function->short_name,
                                          .place = sprof_module_name(module_of(rows, function))}};
}

/* `depth` counts frames from the innermost, and `callee` is the function of the one before. */
static void charge_frame(struct sprof_live_rows *rows, const struct sprof_frame *frame,
                         size_t depth, uint64_t callee, struct sprof_cost cost)
{
    const struct sprof_live_query *query = rows->query;
    struct sprof_row_sum described = describe_function(rows, frame->function);
    if (query->view == SPROF_LIVE_FUNCTIONS) {
        charge(rows, described, cost, depth == 0);
    } else if (query->view == SPROF_LIVE_CALLERS) {
        if (depth > 0 && callee == query->function)
            charge(rows, described, cost, depth == 1);
    } else if (query->function == 0 || query->function == described.row.function) {
        described.row.id = hash_text(frame->file, described.row.function + frame->line);
        described.file = frame->file;
        described.line = frame->line;
        charge(rows, described, cost, depth == 0);
    }
}

static struct sprof_row_sum describe_end(enum sprof_stack_end end)
{
    const char *name = end == SPROF_STACK_WHOLE  ? "[no caller]"
                       : sprof_stack_is_cut(end) ? "[truncated]"
                                                 : "[not recorded]";
    return (struct sprof_row_sum){.row = {.id = hash_text(name, 0), .name = name, .place = ""}};
}

void sprof_live_rows_charge_stack(struct sprof_live_rows *rows, uint32_t stack,
                                  struct sprof_cost cost)
{
    if (rows->failed || rows->query->view == SPROF_LIVE_THREADS)
        return;
    rows->charges++;
    size_t depth = 0;
    uint64_t callee = 0;
    while (stack >= SPROF_FIRST_STACK) {
        const struct sprof_stack *top = sprof_catalog_stack(rows->era->mirror.catalog, stack);
        const struct sprof_place *place = sprof_resolver_place(rows->era->resolver, top->location);
        for (uint32_t i = 0; i < place->frame_count; i++) {
            charge_frame(rows, &place->frames[i], depth++, callee, cost);
            callee = hash_function(rows, place->frames[i].function);
        }
        stack = top->caller;
    }
    if (rows->query->view == SPROF_LIVE_CALLERS && callee == rows->query->function)
        charge(rows, describe_end((enum sprof_stack_end)stack), cost, depth == 1);
}

void sprof_live_rows_charge_thread(struct sprof_live_rows *rows, const struct sprof_thread *thread,
                                   struct sprof_cost cost)
{
    rows->charges++;
    struct sprof_row_sum described = {.row = {.id = (uint64_t)thread->tid + 1,
                                              .tid = thread->tid,
                                              .name = thread->name,
                                              .place = thread->process_name}};
    charge(rows, described, cost, true);
}

void sprof_live_rows_enter_era(struct sprof_live_rows *rows, const struct sprof_era *era)
{
    rows->era = era;
    rows->function_hashes.count = 0;
    rows->failed |=
        !sprof_vec_resize(&rows->function_hashes, sprof_resolver_function_count(era->resolver));
}

void sprof_live_rows_clear(struct sprof_live_rows *rows)
{
    sprof_map_clear(&rows->sums);
    sprof_vec_free(&rows->function_hashes);
}
