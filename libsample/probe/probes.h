/* A plan's probes: found in their files, and set in the target's processes alone. */
#ifndef SPROF_PROBE_PROBES_H
#define SPROF_PROBE_PROBES_H

#include "event/plan.h"
#include "probe/keeper.h"
#include "target/target.h"

/* Zeroed, it has none, and all its functions do nothing. */
struct sprof_probes {
    const struct sprof_plan *plan;
    struct sprof_run *run; /* gets the notes */
    sprof_probe_sites sites;
    SPROF_VEC(char *) paths;
    int32_t keeper; /* 0 until it is started */
    int socket_fd;
    struct sprof_probe_gaps *gaps;
};

/* Close the probes whatever the result of these three. Only the last touches the target, to which
 * it adds the processes that it finds. */
bool sprof_probes_find(struct sprof_probes *probes, const struct sprof_plan *plan,
                       const struct sprof_target *target,
                       const struct sprof_record_options *options, struct sprof_run *run,
                       struct sprof_error *error);
bool sprof_probes_prepare(struct sprof_probes *probes, int program_fd, struct sprof_error *error);
bool sprof_probes_set(struct sprof_probes *probes, struct sprof_target *target,
                      struct sprof_error *error);

/* Notes it if calls may have been missed. */
void sprof_probes_note_gaps(const struct sprof_probes *probes);

/* Returns once the target's code is as it was. */
void sprof_probes_close(struct sprof_probes *probes);

#endif
