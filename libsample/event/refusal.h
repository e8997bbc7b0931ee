/* Turns the errno of a refused event into its cause and remedy. */
#ifndef SPROF_EVENT_REFUSAL_H
#define SPROF_EVENT_REFUSAL_H

#include "event/request.h"
#include "event/system.h"

#define SPROF_KERNEL_REMEDY "CAP_PERFMON or sysctl kernel.perf_event_paranoid=1"
#define SPROF_CPU_SCOPE_REMEDY "CAP_PERFMON or sysctl kernel.perf_event_paranoid=0"
#define SPROF_NO_COUNTERS "this machine exposes no hardware counters (a VM?)"

/* True for the errors that mean that the machine has no such counter, or none that can sample. */
bool sprof_errno_is_no_counter(int error_number);

/* For an event that sprof could not open even on itself. */
void sprof_explain_refusal(const struct sprof_system *system,
                           const struct sprof_event_request *request, int error_number,
                           struct sprof_error *error);

/* Likewise for the refusal in a request that is only counted. */
const char *sprof_counting_refusal_cause(const struct sprof_system *system,
                                         const struct sprof_event_request *request);

/* For an event that opens without branches, but not with `filter`. */
const char *sprof_branch_refusal_cause(uint64_t filter, int error_number);

/* Whether any hardware event can be counted, as far as this user can tell. */
bool sprof_has_counters(const struct sprof_system *system);

/* For an event that sprof can open on itself, but not on the target. */
void sprof_explain_target_refusal(const char *event_name, int32_t tid, int cpu, int error_number,
                                  struct sprof_error *error);

/* Likewise on a CPU, and for a cgroup where the CPU itself is allowed. */
void sprof_explain_cpu_refusal(const char *event_name, int cpu, int error_number,
                               struct sprof_error *error);
void sprof_explain_cgroup_refusal(const char *folder, int error_number, struct sprof_error *error);

#endif
