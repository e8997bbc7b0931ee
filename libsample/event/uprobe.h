/* Probes as events. sprof's BPF program counts the hits and writes the samples, so a probe's attr
 * is that of the program's output. */
#ifndef SPROF_EVENT_UPROBE_H
#define SPROF_EVENT_UPROBE_H

#include "event/pmus.h"
#include "sprof/machine.h"

/* Whether this user may set probes: 0, or the errno. */
int sprof_try_uprobes(const struct sprof_pmus *pmus);
const char *sprof_uprobe_refusal_cause(int error_number);

/* The attr that sets one, and counts nothing. It points to `path`, in sprof's memory, where the
 * kernel would look again in each fork of the target and fail it. So it is never inherited. */
struct perf_event_attr sprof_uprobe_attr(const struct sprof_pmus *pmus, const char *path,
                                         uint64_t offset);

#endif
