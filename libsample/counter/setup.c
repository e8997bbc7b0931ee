#include "counter/setup.h"

#include <math.h>

#include "bpf/program.h"
#include "event/attr.h"
#include "event/count_plan.h"
#include "event/refusal.h"

static const double LEAST_DITHER = 0.015;
static const double FIRST_DITHER = 0.03;

enum {
    /* For the recording, and the files that the target has mapped. */
    SPARE_DESCRIPTORS = 128,
    /* Each open takes some microseconds, and each new thread gets a copy of its parent's events. */
    MOST_DESCRIPTORS_FOR_LARGE_COPY = 16384,
    MOST_DESCRIPTORS_FOR_BURSTS = 65536,
    MOST_EVENTS_FOR_LARGE_COPY = 128,

    /* The faster, the less of a new thread's start goes unseen, and the more a burst slows it. */
    CLOCK_BURST_HZ = 20000,
    COUNTER_BURST_HZ = 10000, /* the miss events may run at many times their usual rate */
    LEAST_BURST_FACTOR = 4,
    MOST_BURST_FACTOR = 200,

    /* A counter on a CPU cannot tell whose instructions it counts, so it takes samples, which are
     * only added up. */
    ESTIMATING_PERIOD = 5000011,

    COPY_STEP = 8 << 10,
    /* How long a ring must hold out, with the first copy and with the largest. */
    FIRST_COPY_HOLD_MS = 50,
    LARGEST_COPY_HOLD_MS = 25,
    /* The BPF program copies some bytes a nanosecond, and gets no more time than this gives it. */
    BPF_BYTES_A_MS = 2 << 20,
    BPF_COPIES_IN_RING = 4
};

/* How much the threads get. A maker tries these in order, until the descriptors suffice. */
enum outfit {
    WITH_LARGE_COPY,
    WITH_BURSTS,
    STEADY_ONLY,
    LEAN /* the first event is the tracker too */
};

struct maker {
    struct sprof_setup *setup;
    const struct sprof_plan *plan;
    const struct sprof_target *target;
    const struct sprof_record_options *options;
    struct sprof_means means;
    bool all_on_cpus; /* else only paced events are, if timers are on CPUs at all */
    bool failed;
};

bool sprof_request_is_timer(const struct sprof_event_request *request)
{
    return request->is_paced && !request->count_only &&
           (sprof_event_is_clock(&request->attr) ||
            sprof_event_is_hardware(&request->attr, PERF_COUNT_HW_CPU_CYCLES));
}

uint64_t sprof_dither(const struct sprof_event_request *request, uint64_t rate_limit_hz,
                      double widest, struct sprof_random *random)
{
    double share = sprof_random_between(random, LEAST_DITHER, widest);
    bool may_be_faster = (double)request->rate_hz <= (double)rate_limit_hz * (1 - share);
    if (may_be_faster && sprof_random_between(random, 0, 1) < 0.5)
        share = -share;
    return (uint64_t)llround((double)request->attr.sample_period * (1 + share));
}

bool sprof_recipe_covers(const struct sprof_recipe *recipe, int cpu)
{
    return !recipe->request || sprof_request_covers(recipe->request, cpu);
}

static void add(struct maker *maker, struct sprof_recipe recipe)
{
    if (sprof_recipe_is_on_cpus(&recipe)) {
        recipe.attr.inherit = 0;
        recipe.attr.disabled = 0;
        recipe.attr.enable_on_exec = 0;
        /* Hardware may refuse the bit, and hardly counts while idle. */
        recipe.attr.exclude_idle = sprof_event_is_clock(&recipe.attr);
    } else if (recipe.gears != 0 && !(recipe.gears & 1)) {
        recipe.attr.disabled = 1;
        recipe.attr.enable_on_exec = 0;
    }
    maker->failed |= !sprof_vec_push(&maker->setup->recipes, recipe);
}

static bool copies_stack(const struct perf_event_attr *attr)
{
    return attr->sample_type & PERF_SAMPLE_STACK_USER;
}

static uint32_t copy_size_of(const struct sprof_plan *plan)
{
    uint32_t size = 0;
    for (size_t i = 0; i < plan->events.count; i++)
        if (copies_stack(&plan->events.items[i].attr))
            size = plan->events.items[i].attr.sample_stack_user;
    return size;
}

/* The largest copy of at most `wanted` bytes with which a ring lasts for `ms`. */
static uint32_t copy_that_fits(const struct maker *maker, uint32_t wanted, uint64_t ms)
{
    if (maker->means.ring_size == 0)
        return wanted;
    uint64_t room = maker->means.ring_size * 1000 / ms / SPROF_MAX(maker->setup->rate_hz, 1);
    return (uint32_t)SPROF_MIN(wanted, SPROF_MAX(room / COPY_STEP, 1) * COPY_STEP);
}

static uint32_t largest_bpf_copy(const struct maker *maker)
{
    uint64_t size = (uint64_t)BPF_BYTES_A_MS * 1000 / SPROF_MAX(maker->setup->rate_hz, 1);
    if (maker->means.ring_size != 0)
        size = SPROF_MIN(size, maker->means.ring_size / BPF_COPIES_IN_RING);
    return (uint32_t)SPROF_MIN(SPROF_MAX(size, SPROF_MAX_STACK_COPY), SPROF_MAX_BPF_COPY);
}

static bool has_paced_copy_on_threads(const struct maker *maker)
{
    for (size_t i = 0; !maker->setup->timers_on_cpus && i < maker->plan->events.count; i++)
        if (maker->plan->events.items[i].is_paced &&
            copies_stack(&maker->plan->events.items[i].attr))
            return true;
    return false;
}

/* The kernel's copy takes its full size in the ring, so it starts small where rings are. */
static void size_copies(struct maker *maker, enum outfit outfit)
{
    struct sprof_setup *setup = maker->setup;
    uint32_t usual = copy_size_of(maker->plan);
    setup->first_copy_size = setup->largest_copy_size = usual;
    setup->copies_by_bpf = usual > 0 && maker->means.has_bpf;
    if (usual == 0 || maker->options->stack_copy_size != 0)
        return;
    if (setup->copies_by_bpf) {
        setup->largest_copy_size = largest_bpf_copy(maker);
    } else if (outfit == WITH_LARGE_COPY && has_paced_copy_on_threads(maker)) {
        uint32_t largest = copy_that_fits(maker, SPROF_MAX_STACK_COPY, LARGEST_COPY_HOLD_MS);
        setup->first_copy_size = copy_that_fits(maker, usual, FIRST_COPY_HOLD_MS);
        setup->largest_copy_size = SPROF_MAX(usual, largest);
        if (setup->largest_copy_size > setup->first_copy_size)
            setup->gear_choices |= SPROF_GEAR_LARGE_COPY;
    } else {
        setup->first_copy_size = setup->largest_copy_size =
            copy_that_fits(maker, usual, LARGEST_COPY_HOLD_MS);
    }
}

static bool goes_on_cpus(const struct maker *maker, const struct sprof_event_request *request)
{
    if (request->count_only && !maker->setup->trackers_on_cpus)
        return false;
    return maker->setup->timers_on_cpus && (maker->all_on_cpus || request->is_paced);
}

static uint32_t burst_factor(const struct maker *maker)
{
    bool has_paced = false;
    bool has_counters = false;
    for (size_t i = 0; i < maker->plan->events.count; i++) {
        const struct sprof_event_request *request = &maker->plan->events.items[i];
        has_paced |= request->is_paced && !maker->setup->timers_on_cpus;
        has_counters |= request->is_paced && sprof_event_uses_counter(&request->attr);
    }
    /* A stepped command's switches are the stepper's doing. */
    if (!has_paced || maker->options->branches == SPROF_BRANCHES_STEP)
        return 0;
    uint64_t burst_hz =
        SPROF_MIN(has_counters ? COUNTER_BURST_HZ : CLOCK_BURST_HZ, maker->means.rate_limit_hz / 2);
    uint64_t factor = SPROF_MIN(burst_hz / SPROF_MAX(maker->setup->rate_hz, 1), MOST_BURST_FACTOR);
    return factor < LEAST_BURST_FACTOR ? 0 : (uint32_t)factor;
}

/* The gears that have those of the bits `mask` that `gear` has. */
static unsigned gears_like(unsigned gear, unsigned mask)
{
    unsigned gears = 0;
    for (unsigned other = 0; other < SPROF_GEAR_COUNT; other++)
        gears |= (unsigned)((other & mask) == gear) << other;
    return gears;
}

static void add_paced_forms(struct maker *maker, struct sprof_recipe steady)
{
    const struct sprof_setup *setup = maker->setup;
    unsigned choices = setup->gear_choices & (copies_stack(&steady.attr) ? ~0U : SPROF_GEAR_BURSTS);
    for (unsigned gear = 0; gear < SPROF_GEAR_COUNT; gear++) {
        if (gear & ~choices)
            continue;
        struct sprof_recipe form = steady;
        form.gears = gears_like(gear, choices);
        form.is_burst = gear & SPROF_GEAR_BURSTS;
        if (form.is_burst && form.weight != 0) {
            form.attr.sample_period = SPROF_MAX(form.weight / setup->burst_factor, 1);
            form.weight = form.attr.sample_period * setup->burst_factor;
        }
        if (gear & SPROF_GEAR_LARGE_COPY)
            form.attr.sample_stack_user = setup->largest_copy_size;
        add(maker, form);
    }
}

static enum sprof_placement place_of(const struct maker *maker,
                                     const struct sprof_event_request *request)
{
    if (request->is_probe)
        return SPROF_ON_ALL_CPUS;
    if (goes_on_cpus(maker, request))
        return SPROF_ON_SAMPLED_CPUS;
    return maker->target->kind == SPROF_TARGET_THREADS ? SPROF_ON_CHOSEN_THREADS
                                                       : SPROF_ON_ALL_THREADS;
}

static void drop_kernel_copy(struct perf_event_attr *attr)
{
    attr->sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
    attr->sample_regs_user = 0;
    attr->sample_stack_user = 0;
}

static struct sprof_recipe recipe_for(struct maker *maker, uint32_t event)
{
    const struct sprof_event_request *request = &maker->plan->events.items[event];
    struct sprof_recipe recipe = {.attr = request->attr,
                                  .request = request,
                                  .event = event,
                                  .place = place_of(maker, request)};
    struct perf_event_attr *attr = &recipe.attr;
    if (sprof_request_is_timer(request)) {
        /* The same draw for every event keeps a hybrid CPU's parts at one rate. */
        struct sprof_random random = maker->means.random;
        attr->sample_period =
            sprof_dither(request, maker->means.rate_limit_hz, FIRST_DITHER, &random);
    }
    if (request->count_only && sprof_recipe_is_on_cpus(&recipe) &&
        !sprof_target_is_wide(maker->target->kind))
        attr->sample_period = ESTIMATING_PERIOD;
    recipe.weight = attr->sample_type & PERF_SAMPLE_PERIOD ? 0 : attr->sample_period;
    if (request->is_probe)
        recipe.bpf_jobs |= SPROF_BPF_PROBES;
    else if (maker->setup->filters_by_bpf && sprof_recipe_is_on_cpus(&recipe))
        recipe.bpf_jobs |= SPROF_BPF_FILTERS;
    if (copies_stack(attr) && maker->setup->copies_by_bpf) {
        recipe.bpf_jobs |= SPROF_BPF_COPIES;
        drop_kernel_copy(attr);
        attr->exclude_callchain_user = 1;
    } else if (copies_stack(attr) && request->shuns_kernel_copy) {
        drop_kernel_copy(attr);
        maker->setup->lacks_copies = true;
    } else if (copies_stack(attr) && request->is_paced) {
        attr->sample_stack_user = maker->setup->first_copy_size;
    }
    return recipe;
}

static void add_auxiliaries(struct maker *maker, enum outfit outfit, bool has_tracker)
{
    const struct sprof_setup *setup = maker->setup;
    bool are_chosen = maker->target->kind == SPROF_TARGET_THREADS;
    if (!has_tracker)
        add(maker, (struct sprof_recipe){.attr = maker->plan->tracker,
                                         .event = SPROF_TRACKER,
                                         .place = setup->trackers_on_cpus ? SPROF_ON_ALL_CPUS
                                                                          : SPROF_ON_ALL_THREADS,
                                         .keeps_time = !setup->trackers_on_cpus && !are_chosen});
    if (setup->copies_by_bpf) {
        struct perf_event_attr output = sprof_attr_placeholder();
        output.config = PERF_COUNT_SW_BPF_OUTPUT;
        output.sample_type |= PERF_SAMPLE_RAW;
        output.sample_period = 1;
        output.read_format = maker->plan->tracker.read_format;
        add(maker, (struct sprof_recipe){
                       .attr = output, .event = SPROF_STACK_OUTPUT, .place = SPROF_ON_ALL_CPUS});
    }
    if (setup->timers_on_cpus || (outfit == LEAN && !are_chosen))
        return;
    struct perf_event_attr anchor = sprof_attr_placeholder();
    anchor.disabled = !are_chosen;
    anchor.read_format = maker->plan->tracker.read_format;
    add(maker,
        (struct sprof_recipe){.attr = anchor,
                              .event = SPROF_ANCHOR,
                              .follows_thread = true,
                              .place = are_chosen ? SPROF_ON_CHOSEN_THREADS : SPROF_ON_ALL_THREADS,
                              .keeps_time = are_chosen});
}

static void add_behind_leader(struct maker *maker, struct sprof_recipe member)
{
    add(maker, (struct sprof_recipe){
                   .attr = sprof_attr_leader(&member.attr, member.request->leader_config),
                   .request = member.request,
                   .event = SPROF_LEADER,
                   .place = member.place});
    member.leader = (uint32_t)maker->setup->recipes.count;
    add(maker, member);
}

static void make_recipes(struct maker *maker, enum outfit outfit)
{
    struct sprof_setup *setup = maker->setup;
    setup->recipes.count = 0;
    uint32_t factor = burst_factor(maker);
    setup->lacks_bursts = factor != 0 && outfit > WITH_BURSTS;
    setup->burst_factor = setup->lacks_bursts ? 0 : factor;
    setup->gear_choices = setup->burst_factor != 0 ? SPROF_GEAR_BURSTS : 0;
    setup->filters_by_bpf =
        maker->means.has_bpf && setup->timers_on_cpus && !sprof_target_is_wide(maker->target->kind);
    size_copies(maker, outfit);

    struct sprof_recipe first = recipe_for(maker, 0);
    bool first_tracks = outfit == LEAN && first.place == SPROF_ON_ALL_THREADS &&
                        !first.request->core && first.request->leader_config == 0;
    add_auxiliaries(maker, outfit, first_tracks);
    if (first_tracks) {
        sprof_attr_track_tasks(&first.attr);
        first.attr.build_id = maker->plan->tracker.build_id;
        first.attr.mmap_data = maker->plan->tracker.mmap_data;
        first.keeps_time = true;
        add(maker, first);
    }
    for (uint32_t event = first_tracks; event < maker->plan->events.count; event++) {
        struct sprof_recipe recipe = recipe_for(maker, event);
        if (recipe.request->leader_config != 0)
            add_behind_leader(maker, recipe);
        else if (recipe.request->is_paced && !setup->timers_on_cpus)
            add_paced_forms(maker, recipe);
        else
            add(maker, recipe);
    }
}

static uint64_t descriptors_at(const struct maker *maker, enum sprof_placement place)
{
    const sprof_cpu_list *cpus = &maker->plan->cpus;
    uint64_t count = 0;
    for (size_t i = 0; i < maker->setup->recipes.count; i++) {
        const struct sprof_recipe *recipe = &maker->setup->recipes.items[i];
        size_t cpu_count = recipe->follows_thread ? 1 : cpus->count;
        for (size_t cpu = 0; recipe->place == place && cpu < cpu_count; cpu++)
            count += sprof_recipe_covers(recipe, cpus->items[cpu]);
    }
    return count;
}

static uint64_t descriptors_in_all(const struct maker *maker)
{
    const struct sprof_target *target = maker->target;
    uint64_t on_cpus =
        descriptors_at(maker, SPROF_ON_ALL_CPUS) + descriptors_at(maker, SPROF_ON_SAMPLED_CPUS);
    /* Each CPU has a ring, and one more event to show that it is online. */
    uint64_t for_cpus = on_cpus + maker->plan->cpus.count * (on_cpus > 0 ? 2 : 1);
    return target->thread_count * descriptors_at(maker, SPROF_ON_ALL_THREADS) +
           target->tids.count * descriptors_at(maker, SPROF_ON_CHOSEN_THREADS) + for_cpus +
           SPARE_DESCRIPTORS;
}

static bool fits(const struct maker *maker, enum outfit outfit)
{
    uint64_t limit = maker->means.descriptors;
    if (outfit <= WITH_BURSTS)
        limit = SPROF_MIN(limit, MOST_DESCRIPTORS_FOR_BURSTS);
    if (maker->setup->gear_choices & SPROF_GEAR_LARGE_COPY) {
        if (descriptors_at(maker, SPROF_ON_ALL_THREADS) > MOST_EVENTS_FOR_LARGE_COPY)
            return false;
        limit = SPROF_MIN(limit, MOST_DESCRIPTORS_FOR_LARGE_COPY);
    }
    return descriptors_in_all(maker) <= limit;
}

static bool try_trackers_on_threads(struct maker *maker)
{
    for (enum outfit outfit = WITH_LARGE_COPY; outfit <= LEAN; outfit++) {
        make_recipes(maker, outfit);
        if (fits(maker, outfit))
            return true;
    }
    maker->setup->descriptors_for_threads = descriptors_in_all(maker);
    return false;
}

/* On CPUs, cycles are only estimated from samples, and a command's IPC and clock rate need better.
 */
static bool prefers_cpu_timers(const struct maker *maker)
{
    bool has_timer = false;
    for (size_t i = 0; i < maker->plan->events.count; i++) {
        const struct sprof_event_request *request = &maker->plan->events.items[i];
        if (maker->target->kind == SPROF_TARGET_COMMAND &&
            sprof_event_is_hardware(&request->attr, PERF_COUNT_HW_CPU_CYCLES))
            return false;
        has_timer |= sprof_request_is_timer(request);
    }
    return has_timer && maker->options->scope == SPROF_SCOPE_AUTO && maker->means.has_bpf &&
           !maker->means.is_sparse && maker->target->kind != SPROF_TARGET_THREADS &&
           maker->options->branches != SPROF_BRANCHES_STEP;
}

static bool place_events(struct maker *maker, struct sprof_error *error)
{
    struct sprof_setup *setup = maker->setup;
    const struct sprof_target *target = maker->target;
    bool is_wide = sprof_target_is_wide(target->kind);
    maker->all_on_cpus = is_wide || maker->options->scope == SPROF_SCOPE_CPU;
    setup->timers_on_cpus = maker->all_on_cpus || prefers_cpu_timers(maker);
    /* Any event on a thread makes its switches dearer, so a running server gets none that it can do
     * without. A command gets trackers, which keep its time exactly. */
    bool may_track_threads =
        !setup->timers_on_cpus || (maker->means.has_bpf && target->kind == SPROF_TARGET_COMMAND);
    for (size_t i = 0; i < maker->plan->events.count; i++)
        may_track_threads |= !maker->all_on_cpus && !maker->plan->events.items[i].is_paced;
    if (may_track_threads && try_trackers_on_threads(maker))
        return true;
    if (may_track_threads && !maker->all_on_cpus &&
        (maker->options->scope != SPROF_SCOPE_AUTO || !maker->means.may_use_cpus ||
         maker->options->branches == SPROF_BRANCHES_STEP))
        return sprof_fail(error,
                          "cannot attach to %zu thread%s: that takes %llu descriptors, and the "
                          "limit is %llu. Raise ulimit -Hn, or use --scope cpu, which "
                          "takes " SPROF_CPU_SCOPE_REMEDY ".",
                          target->thread_count, target->thread_count == 1 ? "" : "s",
                          (unsigned long long)setup->descriptors_for_threads,
                          (unsigned long long)maker->means.descriptors);
    maker->all_on_cpus = setup->timers_on_cpus = setup->trackers_on_cpus = true;
    make_recipes(maker, STEADY_ONLY);
    return true;
}

/* Tracepoints take programs of another type. */
static bool can_run_bpf(const struct sprof_plan *plan, const struct perf_event_attr *attr)
{
    return attr->type < PERF_TYPE_MAX ? attr->type != PERF_TYPE_TRACEPOINT
                                      : sprof_pmus_core(&plan->pmus, attr->type) != NULL;
}

/* Of the busiest CPU, since a hybrid's events each cover some. */
static uint64_t total_rate_hz(const struct sprof_plan *plan)
{
    uint64_t rate_hz = 0;
    for (size_t i = 0; i < plan->events.count; i += sprof_event_part_count(&plan->events, i))
        rate_hz += plan->events.items[i].rate_hz;
    return rate_hz;
}

bool sprof_setup_make(struct sprof_setup *setup, const struct sprof_plan *plan,
                      const struct sprof_target *target, const struct sprof_record_options *options,
                      struct sprof_means means, struct sprof_error *error)
{
    sprof_setup_clear(setup);
    for (size_t i = 0; i < plan->events.count; i++)
        means.has_bpf &= can_run_bpf(plan, &plan->events.items[i].attr);
    setup->rate_hz = total_rate_hz(plan);
    setup->rate_limit_hz = means.rate_limit_hz;
    struct maker maker = {setup, plan, target, options, means, false, false};
    bool placed = place_events(&maker, error);
    return maker.failed ? sprof_out_of_memory(error) : placed;
}

bool sprof_setup_for_counting(struct sprof_setup *setup, const struct sprof_plan *plan,
                              const struct sprof_target *target)
{
    struct maker maker = {.setup = setup, .plan = plan, .target = target};
    enum sprof_placement place =
        target->kind == SPROF_TARGET_THREADS ? SPROF_ON_CHOSEN_THREADS : SPROF_ON_ALL_THREADS;
    uint32_t recipes_up_to[SPROF_MAX_EVENTS] = {0};
    for (uint32_t event = 0; event < plan->events.count; event++) {
        const struct sprof_event_request *request = &plan->events.items[event];
        if (request->refusal != 0)
            continue;
        /* An older kernel for Arm chooses a hybrid's PMU by the CPU. */
        bool needs_cpu = request->core && sprof_event_is_generic(&request->attr) &&
                         request->attr.config <= PERF_HW_EVENT_MASK;
        add(&maker, (struct sprof_recipe){
                        .attr = request->attr,
                        .request = request,
                        .event = event,
                        .place = request->is_probe ? SPROF_ON_ALL_CPUS : place,
                        .bpf_jobs = request->is_probe ? SPROF_BPF_PROBES : 0,
                        .follows_thread = !needs_cpu,
                        .leader = recipes_up_to[sprof_group_leader(&plan->events, event)]});
        recipes_up_to[event] = (uint32_t)setup->recipes.count;
    }
    add(&maker, (struct sprof_recipe){.attr = plan->tracker,
                                      .event = SPROF_ANCHOR,
                                      .place = place,
                                      .keeps_time = true,
                                      .follows_thread = true});
    return !maker.failed;
}

unsigned sprof_setup_bpf_job_sets(const struct sprof_setup *setup)
{
    unsigned sets = 0;
    for (size_t i = 0; i < setup->recipes.count; i++)
        sets |= 1U << setup->recipes.items[i].bpf_jobs;
    return sets & ~1U;
}

uint32_t sprof_setup_probe_count(const struct sprof_setup *setup)
{
    uint32_t count = 0;
    for (size_t i = 0; i < setup->recipes.count; i++)
        if (setup->recipes.items[i].bpf_jobs & SPROF_BPF_PROBES)
            count = setup->recipes.items[i].event + 1;
    return count;
}

bool sprof_hears_of_strangers(const struct sprof_setup *setup)
{
    return setup->filters_by_bpf && setup->trackers_on_cpus &&
           (setup->recipes.items[0].attr.read_format & PERF_FORMAT_LOST);
}

void sprof_setup_clear(struct sprof_setup *setup)
{
    sprof_vec_free(&setup->recipes);
    *setup = (struct sprof_setup){0};
}
