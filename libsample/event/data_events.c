#include "event/data_events.h"

#include "event/pmu_terms.h"

#define LOADS "mem-loads"
#define STORES "mem-stores"
#define IBS "ibs_op"
/* Quicker loads are so many that they would crowd out those worth seeing. */
#define LEAST_LATENCY "30"

enum {
    EVENT_AND_UNIT_MASK = 0xffff,
    WITHOUT_SKID = 2
};

static bool some_core_has(const struct sprof_pmus *pmus, const char *alias)
{
    for (size_t i = 0; i < pmus->cores.count; i++)
        if (sprof_pmu_has_alias(pmus, &pmus->cores.items[i], alias))
            return true;
    return false;
}

struct sprof_data_events sprof_hardware_data_events(const struct sprof_pmus *pmus)
{
    if (pmus->vendor == SPROF_VENDOR_ARM)
        return (struct sprof_data_events){.account = "sprof does not support Arm's SPE"};
    if (some_core_has(pmus, LOADS))
        return (struct sprof_data_events){
            LOADS "/ldlat=" LEAST_LATENCY ",name=" LOADS "/",
            some_core_has(pmus, STORES) ? STORES : NULL,
            "Intel's PEBS, which samples only the loads that take over " LEAST_LATENCY " cycles"};
    struct sprof_pmu ibs;
    if (sprof_pmus_find(pmus, IBS, &ibs))
        return (struct sprof_data_events){
            .first = IBS "/cnt_ctl=1,name=" IBS "/",
            .account = "AMD's IBS, which samples all operations, whether they touch memory or not"};
    return (struct sprof_data_events){.account = "this machine offers no PEBS or IBS"};
}

static bool is_page_fault(const struct perf_event_attr *attr)
{
    return sprof_event_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS) ||
           sprof_event_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
           sprof_event_is_software(attr, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* 0 when the PMU has no such event. */
static uint64_t code_of(const struct sprof_pmus *pmus, const struct sprof_pmu *core,
                        const char *alias)
{
    struct perf_event_attr attr = {0};
    struct sprof_error unused;
    return sprof_apply_pmu_term(pmus, core, alias, NULL, &attr, &unused) ? attr.config : 0;
}

static void ask_pebs(const struct sprof_pmus *pmus, const struct sprof_pmu *core,
                     struct sprof_event_request *request)
{
    uint64_t code = request->attr.config & EVENT_AND_UNIT_MASK;
    bool is_loads = code != 0 && code == code_of(pmus, core, LOADS);
    request->needs_precision = is_loads || (code != 0 && code == code_of(pmus, core, STORES));
    if (request->needs_precision && request->attr.precise_ip == 0)
        request->attr.precise_ip = WITHOUT_SKID;
    request->wants_data = request->attr.precise_ip != 0;
    if (is_loads)
        request->leader_config = code_of(pmus, core, SPROF_LOAD_LEADER_NAME);
}

/* IBS is always exact. Saying so spares it a stack copy, which would be from a later moment. */
static void ask_ibs(const struct sprof_pmus *pmus, const struct sprof_pmu *ibs,
                    struct sprof_event_request *request)
{
    request->wants_data = request->needs_precision = true;
    request->attr.precise_ip = 1;
    /* It cannot leave out a mode by itself. Since Linux 6.14 the kernel can, for any user. */
    struct sprof_error unused;
    sprof_apply_pmu_term(pmus, ibs, "swfilt", "1", &request->attr, &unused);
}

void sprof_ask_for_data(const struct sprof_pmus *pmus, struct sprof_event_request *request)
{
    const struct sprof_pmu *core = sprof_pmus_core(pmus, request->attr.type);
    struct sprof_pmu ibs;
    if (is_page_fault(&request->attr))
        request->wants_data = true;
    else if (core && pmus->vendor == SPROF_VENDOR_INTEL)
        ask_pebs(pmus, core, request);
    else if (sprof_pmus_find(pmus, IBS, &ibs) && ibs.type == request->attr.type)
        ask_ibs(pmus, &ibs, request);
}
