/* Models of what the kernel accepts and shows in sysfs on machines that the tests do not have. */
#ifndef SPROF_TESTS_MODELS_H
#define SPROF_TESTS_MODELS_H

#include <string.h>

#include "event/trial.h"
#include "harness/program.h"
#include "harness/suite.h"

enum cpu_model {
    NO_PMU,
    SKYLAKE,
    ALDER_LAKE, /* CPUs 0 to 2 are P-cores, and the rest E-cores */
    ZEN_3,
    ZEN_4,
    NEOVERSE,
    NEOVERSE_BRBE,
    BIG_LITTLE, /* split likewise, under Linux 6.1 */
    CPU_MODEL_COUNT
};

enum {
    ATOM_TYPE = 10,
    IBS_TYPE = 11,
    PEBS_LOADS = 0x1cd,
    PEBS_LOADS_LEADER = 0x8203,
    ARM_TYPE = 8,
    LITTLE_TYPE = 9,
    MODEL_MAX_RATE = 5000,
    MODEL_COUNTERS = 4,
    /* Clocks. Only Alder Lake has cpufreq, whose top speeds are 4/3 of these. */
    BIG_MHZ = 3600,
    LITTLE_MHZ = 1800,
    IDLE_MHZ = 400
};

/* The user is an ordinary one, and the online CPUs are 0-2,5,7-8. */
struct machine {
    enum cpu_model cpu;
    int paranoid;
    bool is_old_kernel; /* before build ids in mappings, and lost counts */
    bool has_seccomp_filter;
    bool hides_pebs;
    bool lbr_is_busy;
    uint64_t lbr_filter_in_use; /* by a profiler of whole CPUs */
    bool lacks_lbr_freeze;
    bool counters_are_taken;
    bool was_idle;          /* so its cores run slowly for now */
    bool bars_little_cores; /* sprof's affinity does */
    unsigned max_rate;      /* 0 for MODEL_MAX_RATE */
    unsigned locked_kib;    /* ulimit -l; 0 for 64 */
    unsigned counters;      /* 0 for MODEL_COUNTERS */
    unsigned members;       /* of the group that is open, beside its leader */
    uint64_t leader;        /* its config */
};

/* The result lasts until the next call, and so does a trial on it. */
const struct sprof_system *model_of(struct machine machine);

/* The options start as those of a plain sprof record; a test may change them before a trial. */
extern struct sprof_record_options options;
extern struct sprof_trial trial;

/* Asserts that the plan is made and that the model opens each final attr on each of its CPUs.
 * Returns the first event's attr. */
const struct perf_event_attr *plan_on(struct machine machine, const char *events);

/* Asserts that the plan is refused, and returns the message. */
const char *refusal_on(struct machine machine, const char *events);

const struct perf_event_attr *attr_of(size_t event);

/* Of the last trial: "cycles@999 faults/100 instructions" gives the frequencies and periods that
 * the run states. */
const char *events_in_brief(void);
const char *notes(void);

#endif
