#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "bpf/program.h"
#include "event/attr.h"
#include "event/refusal.h"
#include "event/trial.h"
#include "support/units.h"

#define STATUS "/proc/self/status"
#define LIMITS "/proc/self/limits"
#define UNLIMITED UINT64_MAX
#define GET_COUNTERS                                                                               \
    "use bare metal, or a VM with a virtual PMU (QEMU: -cpu host,pmu=on; VMware: virtual CPU "     \
    "performance counters)"

enum {
    CAPABILITY_IPC_LOCK = 14,
    CAPABILITY_SYS_PTRACE = 19,
    CAPABILITY_SYS_ADMIN = 21,
    CAPABILITY_PERFMON = 38,
    DEFAULT_MLOCK_KB = 516,
    /* Buffers that hold less than this lose samples whenever the recorder waits for a CPU. */
    ENOUGH_BUFFERED_MS = 40,
    ENOUGH_THREADS = 1000
};

struct doctor {
    const struct sprof_system *system;
    void (*take)(void *context, const struct sprof_finding *finding);
    void *context;
    struct sprof_trial usual; /* what a plain sprof record would do */
    long paranoid;            /* LONG_MIN when unknown */
    uint64_t capabilities;
};

__attribute__((format(printf, 5, 6))) static void say(const struct doctor *doctor,
                                                      const char *topic, enum sprof_health health,
                                                      const char *remedy, const char *format, ...)
{
    char detail[sizeof(struct sprof_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof(detail), format, arguments);
    va_end(arguments);
    const struct sprof_finding finding = {topic, health, detail,
                                          health == SPROF_HEALTH_OK ? NULL : remedy};
    doctor->take(doctor->context, &finding);
}

static enum sprof_health ok_or_limited(bool is_ok)
{
    return is_ok ? SPROF_HEALTH_OK : SPROF_HEALTH_LIMITED;
}

/* The number in a column of the line that starts with `label`. */
static uint64_t field(const struct doctor *doctor, const char *path, const char *label, int column,
                      int base)
{
    char *text = doctor->system->read_text(doctor->system->context, path);
    char *rest = text ? strstr(text, label) : NULL;
    char words[2][32] = {"", ""};
    if (rest && sscanf(rest + strlen(label), "%31s %31s", words[0], words[1]) <= column)
        words[column][0] = '\0';
    free(text);
    return strcmp(words[column], "unlimited") == 0 ? UNLIMITED
                                                   : strtoull(words[column], NULL, base);
}

static bool is_capable(const struct doctor *doctor, int capability)
{
    return doctor->capabilities >> capability & 1;
}

static bool has_counters(const struct doctor *doctor)
{
    const struct sprof_event *event = sprof_trial_event(&doctor->usual);
    return event && sprof_event_unit(event) == SPROF_UNIT_CYCLES;
}

static bool plans_event(const struct sprof_run *run, const char *name)
{
    for (uint32_t i = 0; i < run->event_count; i++)
        if (strcmp(run->events[i].name, name) == 0)
            return true;
    return false;
}

static void check_counters(const struct doctor *doctor)
{
    const char *topic = "hardware counters";
    if (!has_counters(doctor)) {
        struct sprof_trial trial;
        sprof_trial_run(&trial, doctor->system, "cycles", (struct sprof_record_options){0});
        if (sprof_has_counters(doctor->system))
            say(doctor, topic, SPROF_HEALTH_MISSING, NULL, "%s", trial.refusal.message);
        else
            say(doctor, topic, SPROF_HEALTH_MISSING, GET_COUNTERS, SPROF_NO_COUNTERS);
        sprof_trial_clear(&trial);
        return;
    }
    const struct sprof_run *run = &doctor->usual.run;
    bool cache = plans_event(run, "cache-misses");
    bool branch = plans_event(run, "branch-misses");
    say(doctor, topic, ok_or_limited(cache && branch), "run sprof list to see what this CPU has",
        "cycles, %scache-misses, %sbranch-misses%s", cache ? "" : "no ", branch ? "" : "no ",
        sprof_pmus_are_hybrid(&doctor->usual.plan.pmus) ? ", on a hybrid CPU" : "");
}

static void check_precision(const struct doctor *doctor)
{
    const char *topic = "precise sampling";
    struct sprof_trial trial;
    sprof_trial_run(&trial, doctor->system, "cycles:ppp", (struct sprof_record_options){0});
    const struct sprof_event *event = sprof_trial_event(&trial);
    if (!event)
        say(doctor, topic, SPROF_HEALTH_MISSING, NULL, "it needs hardware counters");
    else if (event->precise > 0)
        say(doctor, topic, SPROF_HEALTH_OK, NULL, "up to cycles:%.*s", (int)event->precise, "ppp");
    else
        say(doctor, topic, SPROF_HEALTH_MISSING,
            trial.plan.pmus.vendor == SPROF_VENDOR_AMD
                ? "AMD's IBS takes bare metal, and " SPROF_KERNEL_REMEDY
                : "use an Intel or AMD CPU on bare metal",
            "samples land a few instructions after their cause");
    sprof_trial_clear(&trial);
}

static void check_branches(const struct doctor *doctor)
{
    const char *topic = "branch history";
    struct sprof_trial trial;
    sprof_trial_run(&trial, doctor->system, "cycles",
                    (struct sprof_record_options){.branches = SPROF_BRANCHES_LBR});
    const struct sprof_event *event = sprof_trial_event(&trial);
    if (event && event->branch_filter != 0)
        say(doctor, topic, SPROF_HEALTH_OK, NULL, "with the samples of hardware events");
    else if (event)
        say(doctor, topic, SPROF_HEALTH_LIMITED, "record with -b",
            "only with an event of its own (AMD BRS)");
    else if (trial.plan.branch_refusal == EBUSY)
        say(doctor, topic, SPROF_HEALTH_MISSING, "stop it, or record with --branches none", "%s",
            sprof_branch_refusal_cause(PERF_SAMPLE_BRANCH_ANY, EBUSY));
    else
        say(doctor, topic, SPROF_HEALTH_MISSING,
            "use bare metal with Intel LBR, AMD Zen 3 or later, or Arm BRBE; on x86-64, --branches "
            "step needs none",
            has_counters(doctor) ? "no LBR or the like (most VMs hide it)"
                                 : "it needs hardware counters");
    sprof_trial_clear(&trial);
}

static void check_privilege(const struct doctor *doctor)
{
    const char *topic = "paranoid level";
    const struct sprof_event *event = sprof_trial_event(&doctor->usual);
    bool has_kernel = event && !(event->flags & SPROF_EVENT_NO_KERNEL);
    if (doctor->paranoid == LONG_MIN)
        say(doctor, topic, SPROF_HEALTH_MISSING,
            "use a kernel with CONFIG_PERF_EVENTS, and mount /proc",
            "there is no kernel.perf_event_paranoid");
    else if (event)
        say(doctor, topic, ok_or_limited(has_kernel), "sudo sysctl kernel.perf_event_paranoid=1",
            "%ld: this user can sample %s", doctor->paranoid,
            has_kernel ? "user and kernel mode" : "user mode only");
    else
        say(doctor, topic, doctor->paranoid > 2 ? SPROF_HEALTH_MISSING : SPROF_HEALTH_OK,
            "sudo sysctl kernel.perf_event_paranoid=2", "%ld: ordinary users %s", doctor->paranoid,
            doctor->paranoid > 2 ? "cannot sample" : "may sample their own processes");

    bool perfmon =
        is_capable(doctor, CAPABILITY_PERFMON) || is_capable(doctor, CAPABILITY_SYS_ADMIN);
    bool ptrace = is_capable(doctor, CAPABILITY_SYS_PTRACE);
    say(doctor, "capabilities", ok_or_limited(perfmon && ptrace),
        "to sample other users' processes, run as root (Docker: --cap-add PERFMON --cap-add "
        "SYS_PTRACE)",
        "%s CAP_PERFMON, %s CAP_SYS_PTRACE", perfmon ? "has" : "no", ptrace ? "has" : "no");
}

/* On the CPU that gets the most. */
static uint64_t bytes_a_second(const struct sprof_plan *plan)
{
    uint64_t most = 0;
    for (size_t cpu = 0; cpu < plan->cpus.count; cpu++) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < plan->events.count; i++) {
            const struct sprof_event_request *event = &plan->events.items[i];
            if (sprof_request_covers(event, plan->cpus.items[cpu]))
                bytes += sprof_attr_sample_size(&event->attr) * event->rate_hz;
        }
        most = SPROF_MAX(most, bytes);
    }
    return most;
}

/* A ring is a power of two in size, and takes one more page. */
static uint64_t largest_ring(uint64_t allowance)
{
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t size = 0;
    for (uint64_t next = page_size; next != 0 && next + page_size <= allowance; next *= 2)
        size = next;
    return size;
}

static void check_locked_memory(const struct doctor *doctor)
{
    const char *topic = "locked memory";
    const struct sprof_plan *plan = &doctor->usual.plan;
    uint64_t limit = field(doctor, LIMITS, "Max locked memory", 0, 10);
    if (limit == UNLIMITED || doctor->paranoid == -1 || is_capable(doctor, CAPABILITY_IPC_LOCK)) {
        say(doctor, topic, SPROF_HEALTH_OK, NULL, "no limit on sample buffers");
        return;
    }
    uint64_t free_kb =
        (uint64_t)sprof_system_number(doctor->system, SPROF_SYSCTL("mlock_kb"), DEFAULT_MLOCK_KB);
    uint64_t size = largest_ring((free_kb << 10) + limit / SPROF_MAX(plan->cpus.count, 1));
    uint64_t bytes_a_ms = bytes_a_second(plan) / 1000;
    if (bytes_a_ms == 0) {
        say(doctor, topic, SPROF_HEALTH_OK, NULL, "%s of sample buffers a CPU",
            sprof_format_size(size).text);
        return;
    }
    uint64_t held_ms = size / bytes_a_ms;
    say(doctor, topic, ok_or_limited(held_ms >= ENOUGH_BUFFERED_MS),
        "if samples are lost: sudo sysctl kernel.perf_event_mlock_kb=8196, or ulimit -l unlimited",
        "%s of sample buffers a CPU, which hold %" PRIu64 " ms of samples",
        sprof_format_size(size).text, held_ms);
}

static void check_descriptors(const struct doctor *doctor)
{
    const struct sprof_plan *plan = &doctor->usual.plan;
    uint64_t limit = field(doctor, LIMITS, "Max open files", 1, 10);
    /* Where descriptors are short, the first event does the tracker's job if it is on every CPU. */
    uint64_t for_thread =
        plan->events.count > 0 && plan->events.items[0].core ? plan->cpus.count : 0;
    for (size_t event = 0; event < plan->events.count; event++)
        for (size_t cpu = 0; cpu < plan->cpus.count; cpu++)
            for_thread += sprof_request_covers(&plan->events.items[event], plan->cpus.items[cpu]);
    uint64_t threads = limit / SPROF_MAX(SPROF_MAX(for_thread, plan->cpus.count), 1);
    say(doctor, "descriptors", ok_or_limited(threads >= ENOUGH_THREADS),
        "for more, raise the hard limit: sudo prlimit --pid $$ --nofile=1048576",
        "%" PRIu64 ": enough to attach to about %" PRIu64 " threads", limit, threads);
}

static void check_seccomp(const struct doctor *doctor)
{
    bool has_filter = field(doctor, STATUS, "Seccomp:", 0, 10) != 0;
    int error_number = sprof_system_try(doctor->system, sprof_attr_placeholder(), SPROF_ANY_CPU);
    if (has_filter && (error_number == EPERM || error_number == ENOSYS))
        say(doctor, "seccomp", SPROF_HEALTH_MISSING,
            "allow perf_event_open in the profile (Docker: --cap-add PERFMON; systemd: "
            "SystemCallFilter=perf_event_open)",
            "a filter blocks perf_event_open");
    else
        say(doctor, "seccomp", SPROF_HEALTH_OK, NULL,
            has_filter ? "a filter lets perf_event_open through" : "no filter");
}

bool sprof_diagnose_system(const struct sprof_system *system,
                           void (*take)(void *context, const struct sprof_finding *finding),
                           void *context)
{
    struct doctor doctor = {.system = system, .take = take, .context = context};
    doctor.paranoid = sprof_system_number(system, SPROF_SYSCTL("paranoid"), LONG_MIN);
    doctor.capabilities = field(&doctor, STATUS, "CapEff:", 0, 16);
    struct sprof_trial *usual = &doctor.usual;
    sprof_trial_run(usual, system, NULL,
                    (struct sprof_record_options){.max_callers = SPROF_WHOLE_STACK});
    const struct sprof_event *event = sprof_trial_event(usual);
    if (event)
        say(&doctor, "sampling", SPROF_HEALTH_OK, NULL, "sprof record samples %s at %" PRIu64 " Hz",
            event->name, event->frequency);
    else
        say(&doctor, "sampling", SPROF_HEALTH_MISSING, NULL, "%s", usual->refusal.message);
    check_counters(&doctor);
    check_precision(&doctor);
    check_branches(&doctor);
    check_privilege(&doctor);
    check_locked_memory(&doctor);
    check_descriptors(&doctor);
    check_seccomp(&doctor);
    sprof_trial_clear(usual);
    return usual->opens;
}

static void check_bpf(const struct doctor *doctor)
{
    struct sprof_error refusal;
    struct sprof_bpf_options all_jobs = {.job_sets = 1U << (SPROF_BPF_FILTERS | SPROF_BPF_COPIES)};
    struct sprof_bpf *bpf = sprof_bpf_load(all_jobs, &refusal);
    if (bpf)
        say(doctor, "BPF", SPROF_HEALTH_OK, NULL,
            "timers go on CPUs, and up to %s of stack is copied",
            sprof_format_size(SPROF_MAX_BPF_COPY).text);
    else
        say(doctor, "BPF", SPROF_HEALTH_LIMITED, NULL,
            "%s; so timers go on threads, and up to 64 KiB of stack is copied", refusal.message);
    sprof_bpf_free(bpf);
}

bool sprof_diagnose(void (*take)(void *context, const struct sprof_finding *finding), void *context)
{
    bool can_sample = sprof_diagnose_system(&sprof_this_system, take, context);
    check_bpf(&(struct doctor){.take = take, .context = context});
    return can_sample;
}
