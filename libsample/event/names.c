#include "event/names.h"

#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <strings.h>

#include "support/vec.h"

/* libpfm4 knows most of these too, but common recordings should not pay for its start-up. */
static const struct {
    const char *name;
    uint32_t type;
    uint32_t config;
} generic_events[] = {
    {"cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"cpu-cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-references", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"cache-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branches", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"branch-misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"task-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"page-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"alignment-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_ALIGNMENT_FAULTS},
    {"emulation-faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_EMULATION_FAULTS},
};

static void initialize_libpfm(void)
{
    /* A failure shows as the result of each later call. */
    pfm_initialize();
}

static bool encode_with_libpfm(const char *name, struct perf_event_attr *attr,
                               struct sprof_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_libpfm);

    /* Encoding overwrites exclusion bits, so it gets an attr of its own. */
    struct perf_event_attr encoded = {.size = sizeof(encoded)};
    pfm_perf_encode_arg_t request = {.attr = &encoded, .size = sizeof(request)};
    int result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);
    if (result != PFM_SUCCESS)
        return sprof_fail(error,
                          "unknown event \"%s\" (%s). Try cycles, cache-misses, cpu-clock or "
                          "page-faults, with :u or :k if needed",
                          name, pfm_strerror(result));
    attr->type = encoded.type;
    attr->config = encoded.config;
    attr->config1 = encoded.config1;
    attr->config2 = encoded.config2;
    attr->exclude_user = encoded.exclude_user;
    attr->exclude_kernel = encoded.exclude_kernel;
    return true;
}

bool sprof_event_encode(const char *name, struct perf_event_attr *attr, struct sprof_error *error)
{
    for (size_t i = 0; i < SPROF_COUNT_OF(generic_events); i++) {
        if (strcasecmp(name, generic_events[i].name) == 0) {
            attr->type = generic_events[i].type;
            attr->config = generic_events[i].config;
            return true;
        }
    }
    return encode_with_libpfm(name, attr, error);
}
