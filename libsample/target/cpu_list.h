/* Which CPUs to sample. */
#ifndef SPROF_TARGET_CPU_LIST_H
#define SPROF_TARGET_CPU_LIST_H

#include "event/system.h"
#include "sprof/error.h"
#include "sprof/run.h"

bool sprof_cpus_hold(const sprof_cpu_list *cpus, int cpu);

/* Whether `text` is a list such as "0-2,5". */
bool sprof_cpus_check(const char *text, struct sprof_error *error);

/* Appends those of `online` that `text` names, or all for NULL, and notes if it names others. */
bool sprof_cpus_choose(const char *text, const sprof_cpu_list *online, sprof_cpu_list *chosen,
                       struct sprof_run *run, struct sprof_error *error);

/* Notes the CPUs that are online now, but are not among `known`. */
void sprof_cpus_note_newcomers(const sprof_cpu_list *known, struct sprof_run *run);

#endif
