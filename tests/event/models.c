#include "event/models.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

#define BRANCH(name) PERF_SAMPLE_BRANCH_##name
#define DEVICES "/sys/bus/event_source/devices"
#define MODALIAS "/sys/devices/system/cpu/modalias"
#define ON(model) (1U << (model))
#define INTEL (ON(SKYLAKE) | ON(ALDER_LAKE))
#define AMD (ON(ZEN_3) | ON(ZEN_4))
#define ARM (ON(NEOVERSE) | ON(NEOVERSE_BRBE) | ON(BIG_LITTLE))
#define ALL (~0U)
#define TRANSACTIONS (BRANCH(ABORT_TX) | BRANCH(IN_TX) | BRANCH(NO_TX))

/* In the order of their paths. */
static const struct {
    unsigned models;
    const char *path;
    const char *text;
} files[] = {
    {ALL, SPROF_SYSCTL("mlock_kb"), "516\n"},
    {ARM, DEVICES "/armv8_pmuv3_0/events/l1d_cache_refill", "event=0x0003\n"},
    {ARM, DEVICES "/armv8_pmuv3_0/format/event", "config:0-15\n"},
    {ARM, DEVICES "/armv8_pmuv3_0/type", "8\n"},
    {ARM & ~ON(BIG_LITTLE), DEVICES "/armv8_pmuv3_0/cpus", "0-2,5,7-8\n"},
    {ON(BIG_LITTLE), DEVICES "/armv8_pmuv3_0/cpus", "0-2\n"},
    {ON(BIG_LITTLE), DEVICES "/armv8_pmuv3_1/cpus", "5,7-8\n"},
    {ON(BIG_LITTLE), DEVICES "/armv8_pmuv3_1/type", "9\n"},
    {ON(ZEN_3), DEVICES "/cpu/events/branch-brs", "event=0xc4\n"},
    {ON(SKYLAKE), DEVICES "/cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
    {ON(SKYLAKE), DEVICES "/cpu/events/mem-loads.scale", "2\n"},
    {ON(SKYLAKE), DEVICES "/cpu/events/mem-stores", "event=0xd0,umask=0x82\n"},
    {ON(SKYLAKE), DEVICES "/cpu/format/event", "config:0-7\n"},
    {AMD, DEVICES "/cpu/format/event", "config:0-7,32-35\n"},
    {ON(SKYLAKE), DEVICES "/cpu/format/inv", "config:23\n"},
    {ON(SKYLAKE), DEVICES "/cpu/format/ldlat", "config1:0-15\n"},
    {ON(SKYLAKE) | AMD, DEVICES "/cpu/format/umask", "config:8-15\n"},
    {ON(SKYLAKE) | AMD, DEVICES "/cpu/type", "4\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_atom/cpus", "5,7-8\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_atom/events/mem-loads", "event=0xd0,umask=0x5,ldlat=3\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_atom/events/mem-stores", "event=0xd0,umask=0x6\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_atom/format/event", "config:0-7\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_atom/format/ldlat", "config1:0-15\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_atom/format/umask", "config:8-15\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_atom/type", "10\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_core/cpus", "0-2\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_core/events/mem-loads-aux", "event=0x03,umask=0x82\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_core/events/mem-stores", "event=0xcd,umask=0x2\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_core/format/event", "config:0-7\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_core/format/ldlat", "config1:0-15\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_core/format/umask", "config:8-15\n"},
    {ON(ALDER_LAKE), DEVICES "/cpu_core/type", "4\n"},
    {AMD, DEVICES "/ibs_op/format/cnt_ctl", "config:19\n"},
    {ON(ZEN_4), DEVICES "/ibs_op/format/swfilt", "config2:0\n"},
    {AMD, DEVICES "/ibs_op/type", "11\n"},
    {ALL, DEVICES "/software/type", "1\n"},
    {INTEL, DEVICES "/uncore_imc/cpumask", "0\n"},
    {INTEL, DEVICES "/uncore_imc/type", "20\n"},
    {ON(ALDER_LAKE), "/sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq", "4800000\n"},
    {ON(ALDER_LAKE), "/sys/devices/system/cpu/cpu5/cpufreq/scaling_max_freq", "2400000\n"},
    {INTEL | ON(NO_PMU), MODALIAS, "cpu:type:x86,ven0000fam0006mod0055:"},
    {ON(ZEN_3), MODALIAS, "cpu:type:x86,ven0002fam0019mod0001:feature:,0070\n"},
    {ON(ZEN_4), MODALIAS, "cpu:type:x86,ven0002fam0019mod0011:feature:,0070,0071,02A0\n"},
    {ARM, MODALIAS, "cpu:type:aarch64:feature:,0000"},
    {ALL, "/sys/devices/system/cpu/online", "0-2,5,7-8\n"},
};

static unsigned max_rate(const struct machine *machine)
{
    return machine->max_rate ? machine->max_rate : MODEL_MAX_RATE;
}

static char *read_text(void *context, const char *path)
{
    const struct machine *machine = context;
    char text[128];
    if (strcmp(path, MODALIAS) == 0 && machine->lacks_lbr_freeze)
        return strdup("cpu:type:x86,ven0002fam0019mod0011:feature:,0070,0071\n");
    if (strcmp(path, SPROF_SYSCTL("max_sample_rate")) == 0) {
        snprintf(text, sizeof(text), "%u\n", max_rate(machine));
        return strdup(text);
    }
    if (strcmp(path, "/proc/self/limits") == 0) {
        unsigned locked = (machine->locked_kib ? machine->locked_kib : 64) * 1024;
        snprintf(text, sizeof(text),
                 "Max open files   1024   4096   files\nMax locked memory   %u   %u   bytes\n",
                 locked, locked);
        return strdup(text);
    }
    if (strcmp(path, SPROF_SYSCTL("paranoid")) == 0) {
        snprintf(text, sizeof(text), "%d\n", machine->paranoid);
        return strdup(text);
    }
    if (strcmp(path, "/proc/self/status") == 0) {
        snprintf(text, sizeof(text), "CapEff:\t0000\nSeccomp:\t%d\n",
                 2 * machine->has_seccomp_filter);
        return strdup(text);
    }
    for (size_t i = 0; i < SPROF_COUNT_OF(files); i++)
        if ((files[i].models & ON(machine->cpu)) && strcmp(files[i].path, path) == 0)
            return strdup(files[i].text);
    return NULL;
}

static char *list_folder(void *context, const char *path)
{
    const struct machine *machine = context;
    char names[256] = "";
    char *last = names;
    for (size_t i = 0; i < SPROF_COUNT_OF(files); i++) {
        if (!(files[i].models & ON(machine->cpu)) ||
            strncmp(files[i].path, path, strlen(path)) != 0)
            continue;
        const char *name = files[i].path + strlen(path) + 1;
        size_t length = strcspn(name, "/");
        if (strncmp(last, name, length) == 0 && last[length] == '\n')
            continue;
        last += strlen(last);
        sprintf(last, "%.*s\n", (int)length, name);
    }
    return strdup(names);
}

/* From here on, each returns 0 or the errno. */

static int check_core(const struct machine *machine, const struct perf_event_attr *attr)
{
    uint64_t modes = attr->branch_sample_type & PERF_SAMPLE_BRANCH_PLM_ALL;
    bool kernel_branches =
        modes ? modes != BRANCH(USER) : !attr->exclude_kernel || !attr->exclude_hv;
    bool kernel_chain =
        (attr->sample_type & PERF_SAMPLE_CALLCHAIN) && !attr->exclude_callchain_kernel;
    if (machine->has_seccomp_filter)
        return EPERM;
    if (machine->paranoid > 2)
        return EACCES;
    if (machine->is_old_kernel && (attr->build_id || (attr->read_format & PERF_FORMAT_LOST) ||
                                   (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)))
        return EINVAL;
    if (machine->paranoid == 2 &&
        (!attr->exclude_kernel || kernel_chain || (attr->branch_sample_type && kernel_branches)))
        return EACCES;
    if (attr->freq && attr->sample_freq > max_rate(machine))
        return EINVAL;
    if (attr->precise_ip && (attr->sample_type & PERF_SAMPLE_STACK_USER))
        return EINVAL;
    bool bad_clock = attr->use_clockid && attr->clockid != CLOCK_MONOTONIC &&
                     attr->clockid != CLOCK_MONOTONIC_RAW;
    return bad_clock && attr->type != PERF_TYPE_SOFTWARE ? EINVAL : 0;
}

/* The type of the PMU that the attr chooses. */
static uint32_t pmu_of(const struct perf_event_attr *attr)
{
    uint32_t extended = attr->config >> PERF_PMU_TYPE_SHIFT;
    if (!sprof_event_is_generic(attr))
        return attr->type;
    return extended ? extended : PERF_TYPE_RAW;
}

static int check_intel(const struct machine *machine, const struct perf_event_attr *attr, int cpu)
{
    const uint64_t history =
        BRANCH(ANY) | BRANCH(ANY_CALL) | BRANCH(ANY_RETURN) | BRANCH(IND_CALL) | BRANCH(COND);
    const uint64_t l1d_load_misses = PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
    bool on_atom = machine->cpu == ALDER_LAKE && cpu > 2;
    if (pmu_of(attr) != (on_atom ? ATOM_TYPE : PERF_TYPE_RAW) ||
        sprof_event_is_hardware(attr, PERF_COUNT_HW_STALLED_CYCLES_BACKEND) ||
        (on_atom && attr->type == PERF_TYPE_HW_CACHE && (uint32_t)attr->config == l1d_load_misses))
        return ENOENT;
    if (attr->precise_ip && machine->hides_pebs)
        return EOPNOTSUPP;
    if (machine->cpu == ALDER_LAKE && !on_atom && attr->config == PEBS_LOADS &&
        (attr->sample_type & PERF_SAMPLE_DATA_SRC) && machine->leader != PEBS_LOADS_LEADER)
        return ENODATA;
    if ((attr->branch_sample_type & BRANCH(CALL_STACK)) && (attr->branch_sample_type & history))
        return EINVAL;
    return attr->branch_sample_type && machine->lbr_is_busy ? EBUSY : 0;
}

static int check_ibs(const struct perf_event_attr *attr)
{
    if (attr->precise_ip == 3)
        return EOPNOTSUPP;
    if (!sprof_event_is_hardware(attr, PERF_COUNT_HW_CPU_CYCLES))
        return ENOENT;
    if (attr->branch_sample_type)
        return EOPNOTSUPP;
    return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv || attr->exclude_guest
               ? EINVAL
               : 0;
}

/* Zen 4 has a kernel that can leave out modes in software. */
static int check_ibs_op(const struct machine *machine, const struct perf_event_attr *attr)
{
    if (attr->branch_sample_type)
        return EOPNOTSUPP;
    if (attr->exclude_guest || attr->exclude_idle || (attr->config2 && machine->cpu != ZEN_4))
        return EINVAL;
    return !attr->config2 && (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv)
               ? EINVAL
               : 0;
}

static int check_amd(const struct machine *machine, const struct perf_event_attr *attr)
{
    uint64_t filter = attr->branch_sample_type & ~PERF_SAMPLE_BRANCH_PLM_ALL;
    if (attr->type == IBS_TYPE)
        return check_ibs_op(machine, attr);
    if (attr->precise_ip)
        return check_ibs(attr);
    if (filter == 0)
        return 0;
    if (machine->cpu == ZEN_4)
        return filter & (BRANCH(CALL_STACK) | BRANCH(NO_FLAGS) | BRANCH(NO_CYCLES) | TRANSACTIONS)
                   ? EOPNOTSUPP
                   : 0;
    bool is_brs_form = attr->type == PERF_TYPE_RAW && attr->config == 0xc4 && !attr->freq &&
                       attr->sample_period > 16;
    return is_brs_form && filter == BRANCH(ANY) ? 0 : EINVAL;
}

static int check_arm(const struct machine *machine, const struct perf_event_attr *attr, int cpu)
{
    uint32_t own_type = machine->cpu == BIG_LITTLE && cpu > 2 ? LITTLE_TYPE : ARM_TYPE;
    if (pmu_of(attr) != PERF_TYPE_RAW && (sprof_event_is_generic(attr) || attr->type != own_type))
        return ENOENT;
    if (attr->exclude_idle || (attr->branch_sample_type & (BRANCH(CALL_STACK) | TRANSACTIONS)))
        return EOPNOTSUPP;
    return attr->branch_sample_type && machine->cpu != NEOVERSE_BRBE ? EOPNOTSUPP : 0;
}

static int check_pmu(const struct machine *machine, const struct perf_event_attr *attr, int cpu)
{
    if (attr->type == PERF_TYPE_SOFTWARE)
        return attr->branch_sample_type ? EOPNOTSUPP : 0;
    if (ON(machine->cpu) & INTEL)
        return check_intel(machine, attr, cpu);
    if (ON(machine->cpu) & AMD)
        return check_amd(machine, attr);
    return ON(machine->cpu) & ARM ? check_arm(machine, attr, cpu) : ENOENT;
}

static int check_event(const struct machine *machine, const struct perf_event_attr *attr, int cpu)
{
    int error_number = check_core(machine, attr);
    return error_number ? error_number : check_pmu(machine, attr, cpu);
}

static int open_event(void *context, const struct perf_event_attr *attr, int32_t tid, int cpu)
{
    (void)tid;
    struct machine *machine = context;
    machine->leader = attr->config;
    return -check_event(machine, attr, cpu);
}

/* A model's descriptor is always 0, so the size of the group is kept here. */
static int open_member(void *context, const struct perf_event_attr *attr, int32_t tid, int cpu,
                       int leader_fd)
{
    (void)tid, (void)leader_fd;
    struct machine *machine = context;
    int fd = -check_event(machine, attr, cpu);
    if (fd < 0 || !sprof_event_uses_counter(attr))
        return fd;
    return ++machine->members < (machine->counters ? machine->counters : MODEL_COUNTERS) ? fd
                                                                                         : -EINVAL;
}

static void close_event(void *context, int fd)
{
    (void)fd;
    ((struct machine *)context)->members = 0;
}

static int rehearse(void *context, const struct perf_event_attr *attr, int cpu, uint64_t length_ns,
                    struct sprof_rehearsal_result *reading)
{
    const struct machine *machine = context;
    bool is_little = cpu > 2;
    if (is_little && machine->bars_little_cores)
        return EINVAL;
    int fd = open_event(context, attr, SPROF_THIS_THREAD, cpu);
    if (fd < 0)
        return -fd;
    bool filters_clash = attr->branch_sample_type && machine->lbr_filter_in_use &&
                         attr->branch_sample_type != machine->lbr_filter_in_use;
    bool runs = !attr->disabled && !filters_clash && !machine->counters_are_taken;
    uint64_t mhz = is_little ? LITTLE_MHZ : BIG_MHZ;
    reading->running_ns = runs ? length_ns : 0;
    /* A rehearsal spins in user mode. */
    reading->count =
        attr->exclude_user ? 0 : reading->running_ns * (machine->was_idle ? IDLE_MHZ : mhz) / 1000;
    return 0;
}

const struct sprof_system *model_of(struct machine machine)
{
    static struct machine current;
    static const struct sprof_system system = {&current,    open_event, close_event, read_text,
                                               list_folder, rehearse,   open_member};
    current = machine;
    return &system;
}
