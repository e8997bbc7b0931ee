/* Names for the events of a perf.data file. */
#ifndef SPROF_IMPORT_EVENT_NAMES_H
#define SPROF_IMPORT_EVENT_NAMES_H

#include <linux/perf_event.h>
#include <stdbool.h>

#define SPROF_EVENT_NAME_SIZE 512

struct sprof_event_name {
    char text[SPROF_EVENT_NAME_SIZE];
};

/* As perf would be asked for it, such as "cycles:u" or "r1cd". */
struct sprof_event_name sprof_name_of_attr(const struct perf_event_attr *attr);

/* "cycles:P" for "cpu_atom/cycles/P". False when the name starts with no core's PMU. */
bool sprof_name_without_core_type(const char *name, struct sprof_event_name *plain);

#endif
