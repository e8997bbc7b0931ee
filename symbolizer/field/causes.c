#include "field/causes.h"

#include "code/skid.h"
#include "field/arch.h"
#include "resolve/binary.h"

/* Of one event in one routine. */
struct landings {
    SPROF_VEC(struct sprof_landing) all;
};

struct landed {
    const struct sprof_routine *routine;
    const struct sprof_instruction *instruction;
    struct landings *landings; /* NULL when the event is exact, or there is no routine */
};

struct sprof_fields sprof_fields_of(const struct sprof_profile *profile)
{
    return sprof_fields_empty(profile->recorded ? profile->recorded : profile->catalog,
                              profile->resolver);
}

uint64_t sprof_access_size(struct sprof_code *code, uint32_t module, uint64_t offset)
{
    struct sprof_machine_code found;
    return sprof_code_bytes(code, module, offset, &found)
               ? sprof_effect_of(found.bytes, offset).size
               : 0;
}

void sprof_causes_clear(struct sprof_causes *causes)
{
    sprof_code_clear(&causes->code);
    sprof_fields_clear(&causes->fields);
    sprof_vec_free(&causes->of_cells);
}

/* NULL for a sample without a stack. */
static const struct sprof_location *location_of(const struct sprof_profile *profile,
                                                const struct sprof_cell *cell)
{
    if (cell->stack < SPROF_FIRST_STACK)
        return NULL;
    return sprof_catalog_location(profile->catalog,
                                  sprof_catalog_stack(profile->catalog, cell->stack)->location);
}

static struct landed land(struct sprof_code *code, struct sprof_map *by_routine,
                          const struct sprof_cell_cost *cost)
{
    const struct sprof_location *location = location_of(code->profile, &cost->cell);
    struct landed landed = {0};
    if (location && !location->is_return)
        landed.instruction = sprof_code_instruction_of(code, location, &landed.routine);
    if (!landed.instruction)
        return landed;
    uintptr_t key[] = {(uintptr_t)landed.routine, cost->cell.event};
    struct landings *landings = sprof_map_put(by_routine, key, sizeof(key), NULL);
    if (!landings || !sprof_vec_resize(&landings->all, landed.routine->instructions.count)) {
        code->failed = true;
        return landed;
    }
    landings->all.items[landed.instruction - landed.routine->instructions.items].share +=
        (double)cost->cost.count;
    landed.landings = landings;
    return landed;
}

/* Turns weights into shares, and adds up the blocks. */
static void settle(const struct sprof_routine *routine, struct sprof_landing *landings)
{
    size_t count = routine->instructions.count;
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += landings[i].share;
    for (size_t first = 0, end; total > 0 && first < count; first = end) {
        double heat = 0;
        for (end = first;
             end < count && (end == first || !routine->instructions.items[end].starts_block);
             end++) {
            landings[end].share /= total;
            heat += landings[end].share;
        }
        for (size_t i = first; i < end; i++)
            landings[i].heat = heat;
    }
}

/* A comparison with memory retires together with its branch. */
static const struct sprof_instruction *likely_load(struct landed landed)
{
    const struct sprof_instruction *cause =
        sprof_likely_cause(landed.routine, landed.landings->all.items, landed.instruction,
                           SPROF_SUSPECT_LOAD | SPROF_SUSPECT_BRANCH);
    if (!cause || cause->flow != SPROF_FLOW_CONDITIONAL)
        return cause;
    return !cause->starts_block && cause[-1].loads ? cause - 1 : NULL;
}

/* One whose instruction is known is left as SPROF_FIELD_NAMED, for its field to be looked up. */
static struct sprof_cause cause_of(struct sprof_causes *causes, const struct sprof_cell *cell,
                                   struct landed landed, bool is_exact)
{
    const struct sprof_profile *profile = causes->code.profile;
    const struct sprof_location *location = location_of(profile, cell);
    struct sprof_cause cause = {.field.status = SPROF_FIELD_NO_DEBUG_INFO, .module = SPROF_NO_ID};
    if (!location)
        return cause;
    cause.module = location->module;
    cause.offset = location->offset - location->is_return;
    const struct sprof_instruction *load = landed.landings ? likely_load(landed) : NULL;
    if (location->is_return ||
        sprof_catalog_module(profile->catalog, cause.module)->kind == SPROF_MODULE_KERNEL) {
        cause.field.status = location->is_return ? SPROF_FIELD_IN_CALL : SPROF_FIELD_IN_KERNEL;
    } else if (is_exact || load) {
        cause.offset = load ? load->offset : cause.offset;
        cause.field.status = SPROF_FIELD_NAMED;
        sprof_expect_field(&causes->fields, cause.module, cause.offset);
    } else if (landed.landings) {
        cause.field.status = SPROF_FIELD_NO_ACCESS;
    }
    return cause;
}

bool sprof_find_causes(struct sprof_causes *causes, struct sprof_profile *profile)
{
    *causes = (struct sprof_causes){.code = sprof_code_empty(profile),
                                    .fields = sprof_fields_of(profile)};
    causes->fields.reads_no_code = causes->code.is_foreign_profile;
    struct sprof_map by_routine = SPROF_MAP_OF(struct landings);
    SPROF_VEC(struct landed) landed = {0};
    SPROF_VEC(bool) is_exact = {0};
    bool ok = sprof_vec_resize(&causes->of_cells, profile->cells.count) &&
              sprof_vec_resize(&landed, profile->cells.count) &&
              sprof_vec_resize(&is_exact, profile->events.count);
    for (size_t i = 0; ok && i < is_exact.count; i++) {
        is_exact.items[i] = sprof_lands_exactly(profile, i);
        causes->is_estimate |= !is_exact.items[i];
    }
    const struct sprof_cell_cost *cells = profile->cells.items;
    for (size_t i = 0; ok && i < landed.count; i++)
        if (!is_exact.items[cells[i].cell.event])
            landed.items[i] = land(&causes->code, &by_routine, &cells[i]);
    ok = ok && !causes->code.failed;
    for (size_t i = 0; ok && i < sprof_map_count(&by_routine); i++) {
        struct landings *landings = sprof_map_at(&by_routine, i);
        const uintptr_t *key = sprof_map_key(landings);
        settle((const struct sprof_routine *)key[0], landings->all.items);
    }
    for (size_t i = 0; ok && i < landed.count; i++)
        causes->of_cells.items[i] =
            cause_of(causes, &cells[i].cell, landed.items[i], is_exact.items[cells[i].cell.event]);
    if (ok)
        sprof_prepare_fields(&causes->fields);
    for (size_t i = 0; ok && i < landed.count; i++) {
        struct sprof_cause *cause = &causes->of_cells.items[i];
        if (cause->field.status == SPROF_FIELD_NAMED)
            cause->field = sprof_field_at(&causes->fields, cause->module, cause->offset);
    }
    for (size_t i = 0; i < sprof_map_count(&by_routine); i++) {
        struct landings *landings = sprof_map_at(&by_routine, i);
        sprof_vec_free(&landings->all);
    }
    sprof_map_clear(&by_routine);
    sprof_vec_free(&landed);
    sprof_vec_free(&is_exact);
    return ok && !causes->fields.names.failed;
}
