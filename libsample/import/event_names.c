#include "import/event_names.h"

#include <stdio.h>
#include <string.h>

#include "support/vec.h"

/* Each is indexed by the kernel's number. */
static const char *const hardware[] = {"cycles",
                                       "instructions",
                                       "cache-references",
                                       "cache-misses",
                                       "branches",
                                       "branch-misses",
                                       "bus-cycles",
                                       "stalled-cycles-frontend",
                                       "stalled-cycles-backend",
                                       "ref-cycles"};
static const char *const software[] = {
    "cpu-clock",        "task-clock",   "page-faults",  "context-switches",
    "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
    "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                     "iTLB",      "branch",    "node"};
static const char *const cache_uses[][2] = {
    {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};

static int print_base_name(const struct perf_event_attr *attr, char *text, size_t size)
{
    uint32_t generic = (uint32_t)attr->config; /* the upper half chooses a core type */
    uint32_t cache = generic & UINT8_MAX;
    uint32_t use = generic >> 8 & UINT8_MAX;
    uint32_t missed = generic >> 16;
    if (attr->type == PERF_TYPE_HARDWARE && generic < SPROF_COUNT_OF(hardware))
        return snprintf(text, size, "%s", hardware[generic]);
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config < SPROF_COUNT_OF(software))
        return snprintf(text, size, "%s", software[attr->config]);
    if (attr->type == PERF_TYPE_HW_CACHE && cache < SPROF_COUNT_OF(caches) &&
        use < SPROF_COUNT_OF(cache_uses) && missed <= 1)
        return snprintf(text, size, "%s-%s", caches[cache], cache_uses[use][missed]);
    if (attr->type == PERF_TYPE_RAW)
        return snprintf(text, size, "r%llx", attr->config);
    if (attr->type == PERF_TYPE_TRACEPOINT)
        return snprintf(text, size, "tracepoint-%llu", attr->config);
    return snprintf(text, size, "pmu%u/config=0x%llx/", attr->type, attr->config);
}

struct sprof_event_name sprof_name_of_attr(const struct perf_event_attr *attr)
{
    struct sprof_event_name name;
    size_t length = (size_t)print_base_name(attr, name.text, sizeof(name.text));
    const char *mode = attr->exclude_user ? "k" : "";
    if (attr->exclude_kernel)
        mode = "u";
    if (*mode || attr->precise_ip)
        snprintf(name.text + length, sizeof(name.text) - length, ":%s%.*s", mode,
                 (int)attr->precise_ip, "ppp");
    return name;
}

static bool starts_with_core_type(const char *name)
{
    static const char *const starts[] = {"cpu_", "armv", "apple_"};
    for (size_t i = 0; i < SPROF_COUNT_OF(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

bool sprof_name_without_core_type(const char *name, struct sprof_event_name *plain)
{
    const char *open = strchr(name, '/');
    const char *close = strrchr(name, '/');
    if (open == close || !starts_with_core_type(name))
        return false;
    const char *modifiers = close + 1 + (close[1] == ':');
    snprintf(plain->text, sizeof(plain->text), "%.*s%s%s", (int)(close - open - 1), open + 1,
             *modifiers ? ":" : "", modifiers);
    return true;
}
