/* Says what a data address is in, in terms that outlast the process and do not show its layout. */
#ifndef SPROF_COLLECT_DATA_H
#define SPROF_COLLECT_DATA_H

#include "collect/locator.h"
#include "process/tasks.h"
#include "sprof/sample.h"

/* By the segments of the binaries whose code is mapped. */
struct sprof_global sprof_global_at(const struct sprof_process *process, uint64_t runtime_addr);

/* These three are false when memory runs out. */

/* Brings the data map up to a sample's time, and looks at the real mappings if that is due. */
bool sprof_check_data_map(struct sprof_tasks *tasks, struct sprof_task_group *group,
                          const struct sprof_record *record);

/* Sets the attributes that say which variable it is, if any. */
bool sprof_describe_global(struct sprof_locator *locator, const struct sprof_process *process,
                           struct sprof_global global, struct sprof_attributes *attributes);

/* Fills in zeroed attributes and data, from a sample that may be of an access. */
bool sprof_describe_access(struct sprof_locator *locator, const struct sprof_task_group *group,
                           const struct sprof_record *record, struct sprof_attributes *attributes,
                           struct sprof_sample_data *data);

#endif
