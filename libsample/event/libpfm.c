#include "event/libpfm.h"

#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void initialize(void)
{
    /* A failure shows as the result of each later call. */
    pfm_initialize();
}

static void initialize_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
}

static bool get_table(int id, pfm_pmu_info_t *table)
{
    *table = (pfm_pmu_info_t){.size = sizeof(*table)};
    return pfm_get_pmu_info((pfm_pmu_t)id, table) == PFM_SUCCESS;
}

/* For a name such as skl::EVENT on a CPU where that code would count something else. */
static bool explain_foreign_table(const char *name, struct sprof_error *reason)
{
    const char *end = strstr(name, "::");
    pfm_pmu_info_t table;
    for (int id = PFM_PMU_NONE; end && id < PFM_PMU_MAX; id++) {
        if (get_table(id, &table) && !table.is_present &&
            strlen(table.name) == (size_t)(end - name) &&
            strncasecmp(name, table.name, strlen(table.name)) == 0) {
            sprof_error_set(reason,
                            "it is for %s, which this CPU is not. Run sprof list, or set "
                            "LIBPFM_ENCODE_INACTIVE=1 if the two encode it alike",
                            table.desc);
            return true;
        }
    }
    return false;
}

enum sprof_libpfm_result sprof_libpfm_encode(const char *name, struct perf_event_attr *attr,
                                             struct sprof_error *reason)
{
    initialize_once();
    /* Encoding sets exclusion bits that the kernel may refuse, so it gets an attr of its own. */
    struct perf_event_attr encoded = {.size = sizeof(encoded)};
    pfm_perf_encode_arg_t request = {.attr = &encoded, .size = sizeof(request)};
    int result =
        pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
    if (result != PFM_SUCCESS) {
        if (result == PFM_ERR_NOTFOUND && explain_foreign_table(name, reason))
            return SPROF_LIBPFM_REFUSED;
        sprof_error_set(reason, "%s", pfm_strerror(result));
        return result == PFM_ERR_NOTFOUND || result == PFM_ERR_ATTR || result == PFM_ERR_UMASK
                   ? SPROF_LIBPFM_UNKNOWN
                   : SPROF_LIBPFM_REFUSED;
    }
    attr->type = encoded.type;
    attr->config = encoded.config;
    attr->config1 = encoded.config1;
    attr->config2 = encoded.config2;
    attr->exclude_user = encoded.exclude_user;
    attr->exclude_kernel = encoded.exclude_kernel;
    attr->precise_ip = encoded.precise_ip;
    attr->freq = encoded.freq;
    attr->sample_period = encoded.sample_period;
    return SPROF_LIBPFM_ENCODED;
}

static bool visit_event(int index, const char *source, struct sprof_name_visitor visitor)
{
    pfm_event_info_t event = {.size = sizeof(event)};
    if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
        return true;
    bool has_masks = false;
    for (int i = 0; i < event.nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};
        if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        has_masks = true;
        char name[SPROF_MAX_EVENT_NAME];
        snprintf(name, sizeof(name), "%s.%s", event.name, mask.name);
        if (!visitor.visit(visitor.context, name, source, mask.desc))
            return false;
    }
    return has_masks || visitor.visit(visitor.context, event.name, source, event.desc);
}

bool sprof_visit_libpfm_names(struct sprof_name_visitor visitor)
{
    initialize_once();
    pfm_pmu_info_t table;
    for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
        if (!get_table(id, &table) || !table.is_present || table.type != PFM_PMU_TYPE_CORE)
            continue;
        for (int index = table.first_event; index != -1; index = pfm_get_event_next(index))
            if (!visit_event(index, table.name, visitor))
                return false;
    }
    return true;
}
