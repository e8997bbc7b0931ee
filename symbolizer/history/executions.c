#include "history/executions.h"
#include "load/load.h"

/* A history stands for as many branch instructions as its period, and shows this many of them. */
static uint64_t count_branches(const struct sprof_history *history,
                               const struct sprof_sample *sample)
{
    uint64_t count = 0;
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        const struct sprof_range_count *range = sprof_history_range(history, sample, i);
        if (range)
            count += range->verdict == SPROF_RANGE_VALID ? range->branch_count : 1;
    }
    return count;
}

/* Each history is scaled by itself: one factor for them all would favour the parts of a run that
 * take few of their branches. */
static bool weigh_by_all_branches(void *context, const struct sprof_sample *sample,
                                  struct sprof_error *error)
{
    (void)error;
    const struct sprof_history *history = context;
    uint64_t shown = sample->event == history->event ? count_branches(history, sample) : 0;
    if (shown == 0)
        return true;
    double share =
        (double)sprof_history_weight(history->code->profile->catalog, sample) / (double)shown;
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        struct sprof_range_count *range = sprof_history_range(history, sample, i);
        if (range)
            range->weight += share;
    }
    return true;
}

static bool reweigh(struct sprof_history *history, struct sprof_error *error)
{
    for (size_t i = 0; i < sprof_map_count(&history->ranges); i++)
        ((struct sprof_range_count *)sprof_map_at(&history->ranges, i))->weight = 0;
    return sprof_profile_replay(history->code->profile,
                                (struct sprof_sink){history, weigh_by_all_branches},
                                "counting blocks", error);
}

static void split_at_targets(const struct sprof_history *history)
{
    const struct sprof_catalog *catalog = history->code->profile->catalog;
    for (size_t i = 0; i < history->edges.count; i++) {
        const struct sprof_edge_count *edge = &history->edges.items[i];
        /* The kernel goes back to wherever it interrupted. */
        if (sprof_catalog_module(catalog, (uint32_t)edge->from.module)->kind != SPROF_MODULE_KERNEL)
            sprof_code_split(history->code, (uint32_t)edge->to.module, edge->to.offset);
    }
}

static void add_timing(struct sprof_block_count *count, const struct sprof_range_count *range,
                       uint32_t block_count)
{
    if (range->timed == 0 || (count->timed_blocks > 0 && count->timed_blocks < block_count))
        return;
    if (count->timed_blocks != block_count)
        count->timed = count->cycles = 0;
    count->timed_blocks = block_count;
    count->timed += range->timed;
    count->cycles += range->cycles;
}

typedef SPROF_VEC(struct sprof_block_count *) block_list;

/* A block has run when its first instruction has. */
static bool list_blocks(struct sprof_code *code, const struct sprof_range_count *range,
                        struct sprof_map *blocks, block_list *list)
{
    list->count = 0;
    struct sprof_block block;
    for (struct sprof_position at = range->start;
         at.offset <= range->last.offset &&
         sprof_code_block(code, (uint32_t)at.module, at.offset, &block);
         at.offset = sprof_block_end(&block)) {
        if (block.first->offset != at.offset)
            continue;
        struct sprof_block_count *count = sprof_map_put(blocks, &at, sizeof(at), NULL);
        if (!count || !sprof_vec_push(list, count))
            return false;
    }
    return true;
}

bool sprof_count_executions(struct sprof_history *history, struct sprof_executions *executions,
                            struct sprof_error *error)
{
    *executions = (struct sprof_executions){.blocks = SPROF_MAP_OF(struct sprof_block_count)};
    if (history->event == SPROF_NO_ID)
        return true;
    executions->scale = sprof_scale_of_history(history);
    if (executions->scale == SPROF_SCALE_ALL_BRANCHES &&
        history->range_counts[SPROF_RANGE_VALID] > 0 && !reweigh(history, error))
        return false;
    split_at_targets(history);
    block_list list = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < sprof_map_count(&history->ranges); i++) {
        const struct sprof_range_count *range = sprof_map_at(&history->ranges, i);
        if (range->verdict != SPROF_RANGE_VALID)
            continue;
        ok = list_blocks(history->code, range, &executions->blocks, &list);
        for (size_t index = 0; index < list.count; index++) {
            list.items[index]->executions +=
                executions->scale == SPROF_SCALE_RELATIVE ? (double)range->count : range->weight;
            add_timing(list.items[index], range, (uint32_t)list.count);
        }
    }
    sprof_vec_free(&list);
    return (ok && !history->code->failed) || sprof_out_of_memory(error);
}
