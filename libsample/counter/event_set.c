#include "counter/event_set.h"

#include <string.h>
#include <sys/resource.h>

#include "event/count_plan.h"
#include "event/rate.h"
#include "event/refusal.h"
#include "support/file.h"
#include "target/cgroup.h"
#include "target/cpu_list.h"
#include "target/namespaces.h"

/* A timer on a CPU interrupts whatever runs there. On up to this many CPUs that is accepted; on
 * more, only if the target keeps this share of them busy. */
enum {
    FEW_CPUS = 8
};
static const double DENSE_LOAD = 0.25;

static const int PROBING_NICENESS = -15;

struct choice {
    struct sprof_event_set *set;
    const struct sprof_target *target;
    const struct sprof_record_options *options;
    struct sprof_run *run;
    struct sprof_means means;
};

static bool is_sparse(const struct sprof_target *target, size_t usable_cpus)
{
    if (usable_cpus <= FEW_CPUS)
        return false;
    return target->kind != SPROF_TARGET_PROCESSES ||
           sprof_target_measure_load(target) < DENSE_LOAD * (double)usable_cpus;
}

static bool find_means(struct choice *choice, struct sprof_error *error)
{
    struct sprof_event_set *set = choice->set;
    const struct sprof_target *target = choice->target;
    int refusal = sprof_cpu_events_try(&set->plan, NULL);
    if (refusal != 0 &&
        (sprof_target_is_wide(target->kind) || choice->options->scope == SPROF_SCOPE_CPU)) {
        sprof_explain_cpu_refusal("anything", set->plan.cpus.items[0], refusal, error);
        return false;
    }
    choice->means =
        (struct sprof_means){.may_use_cpus = refusal == 0,
                             .has_bpf = refusal == 0,
                             .descriptors = sprof_raise_descriptor_limit(),
                             .rate_limit_hz = sprof_max_sample_rate(set->plan.pmus.system),
                             .random = sprof_random_new()};
    if (refusal != 0 || sprof_target_is_wide(target->kind))
        return true;
    sprof_cpu_list *usable = &set->cpu_events.wanted;
    if (!sprof_usable_cpus(&target->pids, &set->plan.cpus, usable, error))
        return false;
    choice->means.is_sparse = is_sparse(target, usable->count);
    return true;
}

static bool make_setup(struct choice *choice, struct sprof_error *error)
{
    return sprof_setup_make(&choice->set->setup, &choice->set->plan, choice->target,
                            choice->options, choice->means, error);
}

/* With a limit on depth the copy is limited as a rule, and grows if that cuts stacks. */
static bool follows_frame_pointers(const struct sprof_record_options *options)
{
    return options->unwind == SPROF_UNWIND_AUTO &&
           (options->max_callers == SPROF_WHOLE_STACK || options->stack_copy_size != 0);
}

static bool refuse_probes(const struct sprof_error *refusal, struct sprof_error *error)
{
    return sprof_fail(error, "cannot set probes: %s", refusal->message);
}

static bool prepare_probes(struct sprof_event_set *set, struct sprof_error *error)
{
    if (set->probes.sites.count == 0)
        return true;
    for (size_t i = 0; i < set->setup.recipes.count; i++) {
        const struct sprof_recipe *recipe = &set->setup.recipes.items[i];
        if (recipe->bpf_jobs & SPROF_BPF_PROBES)
            *sprof_bpf_probe(set->bpf, recipe->event) =
                (struct sprof_probe_state){.period = recipe->attr.sample_period,
                                           .copies_stack = recipe->bpf_jobs & SPROF_BPF_COPIES};
    }
    return sprof_probes_prepare(&set->probes, sprof_bpf_probe_fd(set->bpf), error);
}

/* But for probes, sprof does well enough without it, so a refusal is for `doctor` to explain. */
static bool try_bpf(struct choice *choice, struct sprof_error *error)
{
    struct sprof_event_set *set = choice->set;
    struct sprof_error refusal = {"they take root"};
    if (choice->means.has_bpf && make_setup(choice, &refusal)) {
        struct sprof_bpf_options wanted = {.job_sets = sprof_setup_bpf_job_sets(&set->setup),
                                           .trackers_are_on_threads = !set->setup.trackers_on_cpus,
                                           .follows_frame_pointers =
                                               follows_frame_pointers(choice->options),
                                           .probe_count = sprof_setup_probe_count(&set->setup)};
        set->bpf = wanted.job_sets != 0 ? sprof_bpf_load(wanted, &refusal) : NULL;
    }
    choice->means.has_bpf = set->bpf != NULL;
    if (!set->bpf && set->probes.sites.count > 0)
        return refuse_probes(&refusal, error);
    return make_setup(choice, error);
}

/* A cgroup around tasks only spares the kernel and sprof the samples of others. It costs at each of
 * their context switches, so it is not used beside the BPF filter. */
static bool choose_cgroup(const struct choice *choice, struct sprof_error *error)
{
    struct sprof_event_set *set = choice->set;
    const struct sprof_target *target = choice->target;
    if (target->cgroup) {
        int refusal = sprof_cpu_events_try(&set->plan, target->cgroup);
        if (refusal != 0) {
            sprof_explain_cgroup_refusal(target->cgroup, refusal, error);
            return false;
        }
        set->cpu_events.cgroup = strdup(target->cgroup);
        return set->cpu_events.cgroup || sprof_out_of_memory(error);
    }
    if (target->kind == SPROF_TARGET_EVERYTHING || set->setup.filters_by_bpf)
        return true;
    char *cgroup = sprof_cgroup_around(target->tids.count > 0 ? &target->tids : &target->pids);
    if (cgroup && sprof_cpu_events_try(&set->plan, cgroup) == 0)
        set->cpu_events.cgroup = cgroup;
    else
        free(cgroup);
    return true;
}

/* Beside the BPF filter, only the CPUs that the target may use are sampled. */
static bool choose_cpus(const struct choice *choice, struct sprof_error *error)
{
    struct sprof_event_set *set = choice->set;
    if (!set->setup.timers_on_cpus ||
        (set->setup.filters_by_bpf && set->cpu_events.wanted.count > 0))
        return true;
    set->cpu_events.wanted.count = 0;
    return sprof_cpus_choose(choice->options->cpus, &set->plan.cpus, &set->cpu_events.wanted,
                             choice->run, error) &&
           choose_cgroup(choice, error);
}

static bool kernel_copies_stacks(const struct sprof_setup *setup)
{
    for (size_t i = 0; i < setup->recipes.count; i++)
        if (setup->recipes.items[i].attr.sample_stack_user != 0)
            return true;
    return false;
}

static bool describe_setup(const struct choice *choice)
{
    const struct sprof_event_set *set = choice->set;
    const struct sprof_setup *setup = &set->setup;
    struct sprof_run *run = choice->run;
    bool noted =
        sprof_run_set_property(run, SPROF_PROPERTY_SCOPE, setup->timers_on_cpus ? "cpu" : "thread");
    if (setup->copies_by_bpf)
        noted &= sprof_run_set_property(run, SPROF_PROPERTY_STACK_COPY, "bpf");
    else if (!kernel_copies_stacks(setup))
        noted &= sprof_run_set_property(run, SPROF_PROPERTY_STACK_COPY, "none");
    if (setup->lacks_copies)
        noted &= sprof_run_note(run, "the callers of page-faults come from frame pointers, so that "
                                     "no fault is lost; root, or --unwind dwarf, unwinds them");
    if (setup->trackers_on_cpus && choice->options->scope == SPROF_SCOPE_AUTO &&
        setup->descriptors_for_threads > choice->means.descriptors)
        noted &= sprof_run_note(run,
                                "using --scope cpu: the threads would take %llu descriptors, and "
                                "the limit is %llu",
                                (unsigned long long)setup->descriptors_for_threads,
                                (unsigned long long)choice->means.descriptors);
    if (choice->target->kind == SPROF_TARGET_EVERYTHING && sprof_is_in_pid_namespace())
        noted &= sprof_run_note(run, "processes outside sprof's PID namespace are left out");
    return noted && sprof_cpu_rings_judge(&set->rings, &set->plan, setup, run);
}

bool sprof_event_set_prepare(struct sprof_event_set *set, const struct sprof_target *target,
                             const struct sprof_record_options *options, struct sprof_run *run,
                             struct sprof_error *error)
{
    struct choice choice = {.set = set, .target = target, .options = options, .run = run};
    if (!sprof_plan_make(&set->plan, &sprof_this_system, options, run, error) ||
        !sprof_probes_find(&set->probes, &set->plan, target, options, run, error) ||
        !find_means(&choice, error) || !try_bpf(&choice, error) ||
        !sprof_cpu_rings_open(&set->rings, &set->plan, &set->setup, error))
        return false;
    choice.means.ring_size = set->rings.size;
    if (!make_setup(&choice, error) || !choose_cpus(&choice, error))
        return false;
    /* Hits come at no set rate, so the thread that drains must not wait its turn among hundreds of
     * the target's. Its work stays a small part of theirs. */
    if (set->probes.sites.count > 0)
        setpriority(PRIO_PROCESS, 0, PROBING_NICENESS);
    if (set->setup.copies_by_bpf)
        sprof_bpf_limit_copies(set->bpf,
                               options->max_callers == SPROF_WHOLE_STACK
                                   ? set->setup.largest_copy_size
                                   : set->setup.first_copy_size,
                               set->setup.first_copy_size);
    set->counters = (struct sprof_counters){.system = &sprof_this_system,
                                            .plan = &set->plan,
                                            .setup = &set->setup,
                                            .rings = &set->rings,
                                            .bpf = set->bpf,
                                            .run = run};
    return prepare_probes(set, error) && (describe_setup(&choice) || sprof_out_of_memory(error));
}

bool sprof_event_set_prepare_counting(struct sprof_event_set *set,
                                      const struct sprof_target *target,
                                      const struct sprof_counting_options *options,
                                      struct sprof_run *run, struct sprof_error *error)
{
    sprof_raise_descriptor_limit();
    if (!sprof_plan_counting(&set->plan, &sprof_this_system, options, run, error) ||
        !sprof_probes_find(&set->probes, &set->plan, target, &options->record, run, error))
        return false;
    if (!sprof_setup_for_counting(&set->setup, &set->plan, target))
        return sprof_out_of_memory(error);
    struct sprof_bpf_options wanted = {.probe_count = sprof_setup_probe_count(&set->setup)};
    set->bpf = wanted.probe_count > 0 ? sprof_bpf_load(wanted, error) : NULL;
    if (wanted.probe_count > 0 && !set->bpf)
        return refuse_probes(error, error);
    set->counters = (struct sprof_counters){.system = &sprof_this_system,
                                            .plan = &set->plan,
                                            .setup = &set->setup,
                                            .bpf = set->bpf,
                                            .run = run};
    return prepare_probes(set, error);
}

bool sprof_event_set_open(struct sprof_event_set *set, struct sprof_target *target,
                          struct sprof_error *error)
{
    if (!sprof_cpu_events_open(&set->cpu_events, &set->counters, error))
        return false;
    /* A cgroup's processes are read from /proc at the start, since they may have gone when their
     * samples are. */
    if (sprof_target_is_wide(target->kind))
        return sprof_target_add_newcomers(target, set->counters.run, error);
    return sprof_attach(&set->attached, target, &set->counters, error) &&
           sprof_probes_set(&set->probes, target, error);
}

void sprof_event_set_close(struct sprof_event_set *set)
{
    sprof_probes_close(&set->probes);
    sprof_counters_close(&set->counters);
    sprof_cpu_events_close(&set->cpu_events);
    sprof_bpf_free(set->bpf);
    set->bpf = NULL;
    sprof_cpu_rings_close(&set->rings);
    sprof_attached_clear(&set->attached);
    sprof_setup_clear(&set->setup);
    sprof_plan_clear(&set->plan);
}
