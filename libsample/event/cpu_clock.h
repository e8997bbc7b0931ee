/* How many cycles a busy core runs in a second. */
#ifndef SPROF_EVENT_CPU_CLOCK_H
#define SPROF_EVENT_CPU_CLOCK_H

#include "event/request.h"

/* In Hz, for the cores of a settled request for cycles. 0 when unknown. */
uint64_t sprof_find_cpu_clock(const struct sprof_system *system,
                              const struct sprof_event_request *cycles);

#endif
