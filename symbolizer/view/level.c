/* Costs by the level of memory that served each access, nearest first. */
#include "analysis/accesses.h"
#include "load/load.h"
#include "view/access.h"

enum {
    NO_ACCESS = SPROF_LEVEL_COUNT
};

struct filling {
    struct sprof_table *table;
    struct sprof_row *rows[NO_ACCESS + 1];
};

static struct sprof_value get_level(struct sprof_table *table, const struct sprof_row *row,
                                    size_t is_text)
{
    (void)table;
    static const char *const names[NO_ACCESS + 1] = {[SPROF_LEVEL_L1] = "L1",
                                                     [SPROF_LEVEL_FILL_BUFFER] = "LFB",
                                                     [SPROF_LEVEL_PAST_L1] = "L1 miss",
                                                     [SPROF_LEVEL_L2] = "L2",
                                                     [SPROF_LEVEL_PAST_L2] = "L2 miss",
                                                     [SPROF_LEVEL_L3] = "L3",
                                                     [SPROF_LEVEL_PAST_L3] = "L3 miss",
                                                     [SPROF_LEVEL_L4] = "L4",
                                                     [SPROF_LEVEL_OTHER_CACHE] = "other cache",
                                                     [SPROF_LEVEL_REMOTE_CACHE] = "remote cache",
                                                     [SPROF_LEVEL_RAM] = "RAM",
                                                     [SPROF_LEVEL_REMOTE_RAM] = "remote RAM",
                                                     [SPROF_LEVEL_CXL] = "CXL",
                                                     [SPROF_LEVEL_PERSISTENT] = "persistent memory",
                                                     [SPROF_LEVEL_IO] = "I/O",
                                                     [SPROF_LEVEL_UNCACHED] = "uncached"};
    uint64_t level = sprof_row_subject(row)->attribute;
    if (names[level] || !is_text)
        return sprof_text_value(names[level]);
    return sprof_text_value(level == NO_ACCESS ? "[no address]" : "[unknown]");
}

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct filling *filling = context;
    struct sprof_table *table = filling->table;
    uint64_t level = sprof_attribute_of(table, sample, SPROF_ATTRIBUTE_LEVEL);
    if (level == SPROF_LEVEL_UNKNOWN &&
        sprof_attribute_of(table, sample, SPROF_ATTRIBUTE_DATA_KIND) == SPROF_DATA_NONE)
        level = NO_ACCESS;
    struct sprof_row **row = &filling->rows[level];
    const struct sprof_latency none = {0};
    if (!*row)
        *row = sprof_table_detailed_row(table, (struct sprof_subject){.attribute = level}, &none,
                                        sizeof(none));
    if (!*row)
        return sprof_out_of_memory(error);
    (*row)->rank = level == SPROF_LEVEL_UNKNOWN ? 0 : NO_ACCESS - level;
    sprof_charge_sample(table, *row, sample);
    sprof_latency_add(sprof_row_subject(*row)->detail, table, sample);
    return true;
}

static bool fill_levels(struct sprof_table *table, const struct sprof_view_request *request,
                        struct sprof_error *error)
{
    (void)request;
    static const struct sprof_column field = {.field = {"level"}, .get = get_level};
    static const struct sprof_column text = {
        .heading = "Level", .argument = true, .get = get_level};
    sprof_table_add_cost_columns(table, SPROF_SHOW_SELF | SPROF_SHOW_SAMPLES, SPROF_ORDER_SELF);
    sprof_table_add_columns(table, SPROF_COLUMNS(&field));
    sprof_add_latency_columns(table);
    sprof_table_add_columns(table, SPROF_COLUMNS(&text));
    sprof_table_add_cost_fields(table);
    if (!sprof_has_levels(table->profile))
        sprof_table_note(table, "no sample has a level: that takes Intel's PEBS or AMD's IBS");
    if (sprof_has_contention(table->profile))
        sprof_table_note(table, "some accesses found their cache line modified by another core: "
                                "--by sharing lists those lines");
    struct filling filling = {.table = table};
    bool ok = sprof_profile_replay(table->profile, (struct sprof_sink){&filling, take_sample},
                                   "--by level", error);
    sprof_scale_rows(table);
    return ok;
}

const struct sprof_view sprof_view_level = {
    .name = "level", .needs = SPROF_ACCESS_NEEDS, .fill = fill_levels};
