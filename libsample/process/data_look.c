#include "process/data_look.h"

#include "process/host.h"
#include "support/clock.h"

#define LEAST_WAIT_NS (SPROF_NS_PER_S / 10)

enum {
    /* A look may hold up the target's own changes to its mappings. */
    WAIT_PER_COST = 200
};

bool sprof_data_look_renew(struct sprof_data_look *look, struct sprof_images *names, int32_t tid,
                           uint64_t time_ns)
{
    struct sprof_host *host = names->host;
    if (time_ns < look->due_ns || !host->ops.list_data)
        return true;
    sprof_process_unmap_all(&look->seen);
    look->start_ns = host->ops.now_ns(host);
    bool ok = host->ops.list_data(host, tid, &look->seen, names);
    look->end_ns = host->ops.now_ns(host);
    uint64_t cost_ns = look->end_ns - look->start_ns;
    look->due_ns = look->end_ns + SPROF_MAX(LEAST_WAIT_NS, WAIT_PER_COST * cost_ns);
    return ok;
}

bool sprof_data_look_add(struct sprof_data_look *look, struct sprof_images *names,
                         const struct sprof_record *record)
{
    return look->seen.mapping_count == 0 || record->time_ns < look->start_ns ||
           sprof_data_map_add(&look->seen, names, &record->mapping);
}

bool sprof_data_look_settle(struct sprof_data_look *look, struct sprof_process *map,
                            struct sprof_images *names, uint64_t time_ns)
{
    if (look->seen.mapping_count == 0 || time_ns < look->end_ns)
        return true;
    bool ok = sprof_data_map_correct(map, names, &look->seen);
    sprof_process_unmap_all(&look->seen);
    return ok;
}
