#include "process/data_look.h"

#include "process/host.h"
#include "support/clock.h"

#define USUAL_WAIT_NS (SPROF_NS_PER_S / 10)
/* So that a short run can have a look after each of its samples in a file. */
#define CREDIT_NS SPROF_NS_PER_S
#define LATELY_NS SPROF_NS_PER_S

enum {
    /* A look may hold up the target's own changes to its mappings. */
    WAIT_PER_COST = 200
};

void sprof_data_look_clear(struct sprof_data_look *look)
{
    sprof_process_unmap_all(&look->seen);
    *look = (struct sprof_data_look){.seen = look->seen};
}

static bool is_due(const struct sprof_data_look *look, uint64_t time_ns, bool is_for_file)
{
    if (look->end_ns == 0)
        return true;
    return is_for_file ? time_ns > look->start_ns && time_ns + CREDIT_NS >= look->paid_ns
                       : time_ns >= SPROF_MAX(look->end_ns + USUAL_WAIT_NS, look->paid_ns);
}

bool sprof_data_look_renew(struct sprof_data_look *look, struct sprof_images *names, int32_t tid,
                           uint64_t time_ns, bool is_for_file)
{
    struct sprof_host *host = names->host;
    if (!host->ops.list_data || !is_due(look, time_ns, is_for_file))
        return true;
    sprof_process_unmap_all(&look->seen);
    look->start_ns = host->ops.now_ns(host);
    bool ok = host->ops.list_data(host, tid, &look->seen, names);
    look->end_ns = host->ops.now_ns(host);
    look->is_ahead = look->seen.mapping_count > 0;
    look->paid_ns =
        SPROF_MAX(look->paid_ns, look->end_ns) + WAIT_PER_COST * (look->end_ns - look->start_ns);
    return ok;
}

bool sprof_data_look_add(struct sprof_data_look *look, struct sprof_process *map,
                         struct sprof_images *names, const struct sprof_record *record)
{
    look->has_blocks |= sprof_is_movable_block(map, &record->mapping);
    if (!sprof_data_map_add(map, names, &record->mapping))
        return false;
    if (sprof_region_at(map, record->mapping.start).kind == SPROF_DATA_MAPPING)
        look->last_file_ns = record->time_ns;
    return !look->is_ahead || record->time_ns < look->start_ns ||
           sprof_data_map_add(&look->seen, names, &record->mapping);
}

bool sprof_data_look_settle(struct sprof_data_look *look, struct sprof_process *map,
                            struct sprof_images *names, uint64_t time_ns)
{
    if (!look->is_ahead || time_ns < look->end_ns)
        return true;
    look->is_ahead = false;
    return sprof_data_map_correct(map, names, &look->seen);
}

/* Whether a look that shows a file means that it was there at the time. Looks at a large process
 * are rare, so an earlier one will do while nothing stirs. Where files come and go and blocks move,
 * not even a later one does: it may show the file back in its old place. */
static bool can_vouch(const struct sprof_data_look *look, uint64_t time_ns)
{
    bool has_new_file = look->last_file_ns > 0 && time_ns < look->last_file_ns + LATELY_NS;
    return time_ns <= look->start_ns ? !(has_new_file && look->has_moved_one)
                                     : !has_new_file && !look->has_moved_one;
}

struct sprof_region sprof_data_look_region(const struct sprof_data_look *look,
                                           const struct sprof_process *map, uint64_t runtime_addr,
                                           uint64_t time_ns)
{
    struct sprof_region region = sprof_region_at(map, runtime_addr);
    /* A file that is there a moment later may have come since, but heap stays heap. */
    if (region.kind == SPROF_DATA_UNMAPPED && look->is_ahead &&
        sprof_region_at(&look->seen, runtime_addr).kind == SPROF_DATA_HEAP)
        region.kind = SPROF_DATA_HEAP;
    if (region.kind == SPROF_DATA_MAPPING && look->has_blocks &&
        !(can_vouch(look, time_ns) &&
          sprof_region_at(&look->seen, runtime_addr).name == region.name))
        region.kind = SPROF_DATA_MAPPING_OR_HEAP;
    return region;
}
