/* The machine of a recording made earlier or elsewhere. Its processes have gone, and only some of
 * its files may be at hand. */
#ifndef SPROF_HOST_PAST_H
#define SPROF_HOST_PAST_H

#include "process/host.h"
#include "process/mapped_file.h"
#include "sprof/run.h"

struct sprof_past_host {
    struct sprof_host host;
    struct sprof_run *run;
    const char *symfs; /* the folder that stands for its root, or NULL */
    bool shares_clock; /* its times are of CLOCK_MONOTONIC */
    struct sprof_origin origin;
    bool is_running_kernel;
};

/* It starts as an unknown machine, and holds nothing to free. */
struct sprof_past_host sprof_past_host(struct sprof_run *run, const char *symfs, bool shares_clock);

/* Says which machine it is, for the records from now on. With `is_running_kernel`, the kernel's
 * code is named from this machine's. */
void sprof_past_host_identify(struct sprof_past_host *past, struct sprof_origin origin,
                              bool is_running_kernel);

#endif
