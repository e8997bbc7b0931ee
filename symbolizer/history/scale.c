#include "history/scale.h"

#include <linux/perf_event.h>
#include <string.h>

enum {
    X86_RETIRED = 0xc4, /* on Intel, narrowed by a unit mask; on AMD, the taken ones */
    INTEL_ALL_PRECISE = 0x04c4,
    INTEL_NEAR_TAKEN = 0x20c4,
    AMD_ALL = 0xc2,
    ARM_PC_WRITE_RETIRED = 0x0c,
    ARM_BR_RETIRED = 0x21,
    /* With fewer, chance may put every sample on a taken branch. */
    MIN_TELLING_SAMPLES = 100,
};

static bool has_any(const char *name, const char *const *parts)
{
    while (*parts && !strcasestr(name, *parts))
        parts++;
    return *parts;
}

static enum sprof_scale scale_of_name(const char *name)
{
    static const char *const other[] = {"misp", "cond", "indirect", "ind_", "_exec", "not_", NULL};
    static const char *const taken[] = {"near_taken", "taken_branch", "taken-branch",
                                        "brn_tkn",    "branch-brs",   "pc_write_retired",
                                        NULL};
    static const char *const all[] = {"all_branches", "retired_branch_instructions", "ex_ret_brn",
                                      NULL};
    if (has_any(name, other) || strcasestr(name, "far"))
        return SPROF_SCALE_RELATIVE;
    if (has_any(name, taken))
        return SPROF_SCALE_TAKEN_BRANCHES;
    return has_any(name, all) ? SPROF_SCALE_ALL_BRANCHES : SPROF_SCALE_RELATIVE;
}

static enum sprof_scale scale_of_code(const struct sprof_run *run, uint64_t config)
{
    const char *arch = sprof_run_property(run, SPROF_PROPERTY_ARCH);
    const char *cpu = sprof_run_property(run, SPROF_PROPERTY_CPU);
    bool is_taken = config == INTEL_NEAR_TAKEN;
    bool is_any = config == X86_RETIRED || config == INTEL_ALL_PRECISE;
    if (arch && strcmp(arch, "aarch64") == 0) {
        is_taken = config == ARM_PC_WRITE_RETIRED;
        is_any = config == ARM_BR_RETIRED;
    } else if (cpu && strstr(cpu, "AMD")) {
        is_taken = config == X86_RETIRED;
        is_any = config == AMD_ALL;
    }
    if (is_taken)
        return SPROF_SCALE_TAKEN_BRANCHES;
    return is_any ? SPROF_SCALE_ALL_BRANCHES : SPROF_SCALE_RELATIVE;
}

enum sprof_scale sprof_scale_of_event(const struct sprof_run *run, const struct sprof_event *event)
{
    enum sprof_scale named = scale_of_name(event->name);
    if (named != SPROF_SCALE_RELATIVE)
        return named;
    if (event->type == PERF_TYPE_HARDWARE &&
        (uint32_t)event->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
        return SPROF_SCALE_ALL_BRANCHES;
    bool is_core_code = event->type == PERF_TYPE_RAW || event->type >= PERF_TYPE_MAX;
    return is_core_code ? scale_of_code(run, event->config) : SPROF_SCALE_RELATIVE;
}

/* Relative unless every recording agrees. */
static enum sprof_scale common_scale(const struct sprof_profile *profile, uint32_t event)
{
    unsigned seen = 0;
    enum sprof_scale scale = SPROF_SCALE_RELATIVE;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        for (size_t index = 0; index < recording->events.count; index++) {
            if (recording->events.items[index].profile_event != event)
                continue;
            scale = sprof_scale_of_event(&recording->run, &recording->run.events[index]);
            seen |= 1U << scale;
        }
    }
    return seen == 1U << scale ? scale : SPROF_SCALE_RELATIVE;
}

enum sprof_scale sprof_scale_of_history(const struct sprof_history *history)
{
    const struct sprof_profile *profile = history->code->profile;
    const struct sprof_history_tally *tally = &profile->links.tallies[history->event];
    if (history->is_stepped || tally->with_periods == 0)
        return SPROF_SCALE_RELATIVE;
    enum sprof_scale scale = common_scale(profile, history->event);
    /* On some Arm cores the generic event counts only taken branches. An event that counted the
     * others too would sometimes fire on one. */
    if (scale == SPROF_SCALE_ALL_BRANCHES && tally->samples >= MIN_TELLING_SAMPLES &&
        tally->on_newest == tally->samples)
        return SPROF_SCALE_TAKEN_BRANCHES;
    return scale;
}
