/* BOLT's pre-aggregated profile: "B FROM TO TAKEN MISPREDICTED" and "F START LAST COUNT". BOLT 16
 * takes every address to be its binary's, whatever build id stands before it, so a file holds one
 * binary. */
#include <inttypes.h>
#include <string.h>

#include "export/format.h"

struct writer {
    const struct sprof_history *history;
    const struct sprof_profile *profile;
    uint32_t module;
    FILE *out;
};

static bool is_library(const struct sprof_module *module)
{
    const char *suffix = strstr(sprof_module_name(module), ".so");
    return suffix && (suffix[3] == '\0' || suffix[3] == '.');
}

/* Counts the history's samples in each binary that is at hand. */
static void count_samples(const struct writer *writer, uint64_t *samples)
{
    const struct sprof_profile *profile = writer->profile;
    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct sprof_cost *cost = &profile->cells.items[i].cost;
        const struct sprof_cell *cell = &profile->cells.items[i].cell;
        struct sprof_position leaf = sprof_position_of(
            profile->catalog, sprof_catalog_stack(profile->catalog, cell->stack)->location);
        uint64_t elf_addr;
        if (cell->event == writer->history->event && sprof_export_address(profile, leaf, &elf_addr))
            samples[leaf.module] += cost->samples;
    }
}

/* The busiest program, or else the busiest library. So --module chooses, by leaving only one. */
static bool choose_module(struct writer *writer, struct sprof_error *error)
{
    const struct sprof_catalog *catalog = writer->profile->catalog;
    uint32_t count = sprof_catalog_count(catalog, SPROF_MODULES);
    uint64_t *samples = calloc(count, sizeof(*samples));
    if (!samples)
        return sprof_out_of_memory(error);
    count_samples(writer, samples);
    uint64_t best_rank = 0;
    for (uint32_t id = 0; id < count; id++) {
        uint64_t is_program = !is_library(sprof_catalog_module(catalog, id));
        uint64_t rank = is_program << 63 | samples[id];
        if (samples[id] > 0 && rank > best_rank) {
            best_rank = rank;
            writer->module = id;
        }
    }
    free(samples);
    return best_rank > 0 ||
           sprof_fail(error, "no binary with branch history is at hand, and BOLT needs its "
                             "addresses: give --symfs, or export where it was recorded");
}

/* 0 outside the chosen binary. */
static uint64_t address_of(const struct writer *writer, struct sprof_position position)
{
    const struct sprof_catalog *catalog = writer->profile->catalog;
    bool is_chosen =
        position.module == writer->module ||
        sprof_build_id_equal(&sprof_catalog_module(catalog, (uint32_t)position.module)->build_id,
                             &sprof_catalog_module(catalog, writer->module)->build_id);
    uint64_t elf_addr;
    return is_chosen && sprof_export_address(writer->profile, position, &elf_addr) ? elf_addr : 0;
}

static void write_branches(const struct writer *writer)
{
    for (size_t i = 0; i < writer->history->edges.count; i++) {
        const struct sprof_edge_count *edge = &writer->history->edges.items[i];
        uint64_t from = address_of(writer, edge->from);
        uint64_t to = address_of(writer, edge->to);
        if (from != 0 || to != 0)
            fprintf(writer->out, "B %s%" PRIx64 " %s%" PRIx64 " %" PRIu64 " %" PRIu64 "\n",
                    from ? "" : "X:", from, to ? "" : "X:", to, edge->taken,
                    edge->mispredicted.value);
    }
}

static bool find_return_sites(const struct sprof_history *history, struct sprof_map *sites)
{
    for (size_t i = 0; i < history->edges.count; i++) {
        const struct sprof_edge_count *edge = &history->edges.items[i];
        struct sprof_instruction source;
        if (sprof_code_decode(history->code, (uint32_t)edge->from.module, edge->from.offset,
                              &source) &&
            source.flow == SPROF_FLOW_RETURN &&
            !sprof_map_put(sites, &edge->to, sizeof(edge->to), NULL))
            return false;
    }
    return true;
}

/* After a return it is "f", which makes BOLT count the way from the call to the next block too. */
static bool write_ranges(const struct writer *writer)
{
    const struct sprof_map *ranges = &writer->history->ranges;
    struct sprof_map return_sites = SPROF_MAP_OF(bool);
    bool ok = find_return_sites(writer->history, &return_sites);
    for (size_t i = 0; ok && i < sprof_map_count(ranges); i++) {
        const struct sprof_range_count *range = sprof_map_at(ranges, i);
        uint64_t start = address_of(writer, range->start);
        uint64_t last = address_of(writer, range->last);
        if (start != 0 && last != 0 && range->verdict != SPROF_RANGE_REJECTED)
            fprintf(writer->out, "%c %" PRIx64 " %" PRIx64 " %" PRIu64 "\n",
                    sprof_map_find(&return_sites, &range->start, sizeof(range->start)) ? 'f' : 'F',
                    start, last, range->count);
    }
    sprof_map_clear(&return_sites);
    return ok;
}

static bool write_history(const struct sprof_history *history, FILE *out, struct sprof_error *error)
{
    struct writer writer = {.history = history, .profile = history->code->profile, .out = out};
    if (!sprof_history_require(history, error) || !choose_module(&writer, error))
        return false;
    struct sprof_error note;
    sprof_error_set(&note, "this profile is for %s; --module chooses another binary",
                    sprof_catalog_module(writer.profile->catalog, writer.module)->path);
    sprof_export_note(writer.profile, &note);
    write_branches(&writer);
    return write_ranges(&writer) || sprof_out_of_memory(error);
}

const struct sprof_export_format sprof_export_bolt = {
    .name = "bolt", .needs.histories = true, .write_history = write_history};
