/* How the machine that made a perf.data file relates to this one. */
#ifndef SPROF_IMPORT_MACHINE_H
#define SPROF_IMPORT_MACHINE_H

#include "process/mapped_file.h"
#include "sprof/run.h"

/* From the run's properties. `kernel` is the mapping of the kernel proper, or a zeroed one. */
struct sprof_origin sprof_origin_of(const struct sprof_run *run,
                                    const struct sprof_raw_mapping *kernel);

/* True when the mapping has the build id and the address of the kernel that runs here. */
bool sprof_is_running_kernel(const struct sprof_raw_mapping *kernel);

#endif
