#include "event/names.h"

#include <stdio.h>
#include <string.h>

#include "support/vec.h"

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

enum {
    MAX_RAW_DIGITS = 16,
    OPERATION_SHIFT = 8,
    RESULT_SHIFT = 16
};

/* libpfm4 knows most of these too, but common recordings should not pay for its start-up. */
static const struct {
    const char *name;
    const char *alias;
    uint32_t type;
    uint32_t config;
    const char *description;
} events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "CPU cycles, at the clock of the moment"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "Instructions retired"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), "Accesses to one level of cache"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "Misses of one level of cache"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "Branches retired"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "Mispredicted branches"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "Cycles at a fixed reference clock"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "Bus cycles"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "Cycles spent waiting for instructions"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "Cycles spent waiting for data or execution units"},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "CPU time, by a timer"},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "CPU time, by the task's own clock"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "Page faults"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "Page faults served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "Page faults that waited for storage"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "Switches to another task"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "Moves to another CPU"},
    {"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "Switches to a task of another cgroup"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "Unaligned accesses that trapped"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "Instructions that the kernel emulated"},
};

/* Both in the order of the kernel's ids. */
static const char *const caches[][2] = {
    {"L1-dcache", "Level 1 data cache"}, {"L1-icache", "Level 1 instruction cache"},
    {"LLC", "Last-level cache"},         {"dTLB", "Data TLB"},
    {"iTLB", "Instruction TLB"},         {"branch", "Branch predictor"},
    {"node", "Local NUMA memory"}};
static const char *const accesses[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

#define CACHE_EVENT_COUNT (SPROF_COUNT_OF(caches) * SPROF_COUNT_OF(accesses) * 2)

struct cache_event {
    char name[32];
    const char *description;
    uint64_t config;
};

static struct cache_event cache_event(size_t index)
{
    size_t result = index % 2;
    size_t operation = index / 2 % SPROF_COUNT_OF(accesses);
    size_t cache = index / 2 / SPROF_COUNT_OF(accesses);
    struct cache_event event = {.description = caches[cache][1],
                                .config =
                                    cache | operation << OPERATION_SHIFT | result << RESULT_SHIFT};
    snprintf(event.name, sizeof(event.name), "%s-%s", caches[cache][0],
             accesses[operation][result]);
    return event;
}

/* As in perf, CACHE-misses means those of loads. */
static bool names_cache_event(const char *name, const struct cache_event *event)
{
    const char *suffix = strstr(event->name, "-load-misses");
    size_t length = suffix ? (size_t)(suffix - event->name) : 0;
    return strcasecmp(name, event->name) == 0 ||
           (suffix && strncasecmp(name, event->name, length) == 0 &&
            strcasecmp(name + length, "-misses") == 0);
}

bool sprof_encode_generic(const char *name, struct perf_event_attr *attr)
{
    for (size_t i = 0; i < SPROF_COUNT_OF(events); i++) {
        if (strcasecmp(name, events[i].name) == 0 ||
            (events[i].alias && strcasecmp(name, events[i].alias) == 0)) {
            attr->type = events[i].type;
            attr->config = events[i].config;
            return true;
        }
    }
    for (size_t i = 0; i < CACHE_EVENT_COUNT; i++) {
        struct cache_event event = cache_event(i);
        if (names_cache_event(name, &event)) {
            attr->type = PERF_TYPE_HW_CACHE;
            attr->config = event.config;
            return true;
        }
    }
    return false;
}

bool sprof_parse_raw_code(const char *name, __u64 *config)
{
    if (*name != 'r' && *name != 'R')
        return false;
    const char *digits = name + (strncasecmp(name + 1, "0x", 2) == 0 ? 3 : 1);
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    if (count == 0 || count > MAX_RAW_DIGITS || digits[count] != '\0')
        return false;
    *config = strtoull(digits, NULL, 16);
    return true;
}

bool sprof_visit_generic_names(struct sprof_name_visitor visitor)
{
    for (size_t i = 0; i < SPROF_COUNT_OF(events); i++)
        if (!visitor.visit(visitor.context, events[i].name,
                           events[i].type == PERF_TYPE_HARDWARE ? "hardware" : "software",
                           events[i].description))
            return false;
    for (size_t i = 0; i < CACHE_EVENT_COUNT; i++) {
        struct cache_event event = cache_event(i);
        if (!visitor.visit(visitor.context, event.name, "cache", event.description))
            return false;
    }
    return true;
}
