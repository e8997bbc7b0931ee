#include "annotate/regions.h"

#include <math.h>

static const double hot_share = 0.01;

enum {
    MAX_HOT_BLOCKS = 12,
    /* Of a long block, the instructions on each side of a sample. */
    CONTEXT = 8,
    /* Showing so few takes little more room than saying that they are left out. */
    MAX_GAP_FILLED = 5
};

static size_t block_end(const struct sprof_part *part, size_t first)
{
    size_t end = first + 1;
    while (end < part->lines.count && !sprof_starts_block(&part->lines.items[end]))
        end++;
    return end;
}

static double block_heat(const struct sprof_listing *listing, const struct sprof_listed *lines,
                         size_t count)
{
    double heat = 0;
    for (size_t event = 0; event < listing->table->profile->events.count; event++) {
        double landed = 0;
        double below = 0;
        for (size_t i = 0; i < count; i++) {
            landed += sprof_landed_share(listing, &lines[i], event);
            below += sprof_below_share(listing, &lines[i], event);
        }
        heat = fmax(heat, fmax(landed, below));
    }
    return heat;
}

void sprof_measure_heat(struct sprof_listing *listing)
{
    for (size_t index = 0; index < listing->parts.count; index++) {
        struct sprof_part *part = &listing->parts.items[index];
        for (size_t at = 0; at < part->lines.count;) {
            size_t end = block_end(part, at);
            double heat = block_heat(listing, &part->lines.items[at], end - at);
            for (; at < end; at++)
                part->lines.items[at].heat = heat;
        }
    }
}

/* Keeps `hottest` in falling order. */
static void rank_heat(double hottest[MAX_HOT_BLOCKS], double heat)
{
    for (size_t i = 0; i < MAX_HOT_BLOCKS; i++) {
        double lower = fmin(hottest[i], heat);
        hottest[i] = fmax(hottest[i], heat);
        heat = lower;
    }
}

/* A function whose samples are spread thin still has its hottest blocks shown. */
static double least_heat_shown(const struct sprof_listing *listing)
{
    double hottest[MAX_HOT_BLOCKS] = {0};
    for (size_t index = 0; index < listing->parts.count; index++) {
        const struct sprof_part *part = &listing->parts.items[index];
        for (size_t at = 0; at < part->lines.count; at = block_end(part, at))
            rank_heat(hottest, part->lines.items[at].heat);
    }
    return fmax(fmin(hot_share, hottest[0] / 2), hottest[MAX_HOT_BLOCKS - 1]);
}

static void show_around(struct sprof_part *part, size_t at)
{
    struct sprof_listed *lines = part->lines.items;
    lines[at].is_shown = true;
    for (size_t i = at; at - i < CONTEXT && !sprof_starts_block(&lines[i]); i--)
        lines[i - 1].is_shown = true;
    for (size_t i = at + 1;
         i - at <= CONTEXT && i < part->lines.count && !sprof_starts_block(&lines[i]); i++)
        lines[i].is_shown = true;
}

static void fill_gaps(struct sprof_part *part)
{
    struct sprof_listed *lines = part->lines.items;
    size_t gap_start = SIZE_MAX;
    for (size_t at = 0; at < part->lines.count; at++) {
        if (!lines[at].is_shown)
            continue;
        for (size_t i = gap_start; i < at && at - gap_start <= MAX_GAP_FILLED; i++)
            lines[i].is_shown = true;
        gap_start = at + 1;
    }
}

void sprof_choose_regions(struct sprof_listing *listing, bool all)
{
    double least = least_heat_shown(listing);
    for (size_t index = 0; index < listing->parts.count; index++) {
        struct sprof_part *part = &listing->parts.items[index];
        for (size_t i = 0; i < part->lines.count; i++) {
            struct sprof_listed *line = &part->lines.items[i];
            line->is_shown |= all && line->is_own;
            if ((line->costs && line->heat > 0 && line->heat >= least) || line->skid_share > 0)
                show_around(part, i);
        }
        fill_gaps(part);
    }
}
