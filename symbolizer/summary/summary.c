#include "summary/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "analysis/counts.h"
#include "analysis/states.h"
#include "sprof/stack_end.h"
#include "summary/coverage.h"
#include "summary/cut_code.h"
#include "summary/own_shares.h"
#include "summary/python.h"
#include "summary/stale_sources.h"
#include "support/clock.h"

/* Shortfalls below these shares change no conclusion, and get no note. */
static const double NOTABLE_SAMPLES = 0.01;
static const double NOTABLE_CPU_TIME = 0.05;
static const double NOTABLE_CALLER = 0.10;

static const double CHANCE_DEVIATIONS = 2;

enum {
    /* A start, an exit and the last part of a period go unsampled in any run. */
    USUAL_UNSAMPLED_PERIODS = 10,
    USUAL_UNSAMPLED_NS = 20 * SPROF_NS_PER_MS,
    PARTS_OF_SAMPLE = 1024
};

struct module_use {
    uint64_t self;
    uint64_t unnamed_self;
    uint64_t busiest_call;
    bool has_names;
};

bool sprof_summary_add_note(struct sprof_summary *summary, const char *text)
{
    summary->lacks_counters |= sprof_is_no_counters_note(text);
    return sprof_map_put(&summary->notes, text, strlen(text), NULL);
}

__attribute__((format(printf, 2, 3))) static void note(struct sprof_summary *summary,
                                                       const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    summary->failed |= size < 0 || !sprof_summary_add_note(summary, text);
    if (size >= 0)
        free(text);
}

static double share(uint64_t part, uint64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : NAN;
}

static double seconds_of(struct sprof_tally ns)
{
    return ns.known ? (double)ns.value / SPROF_NS_PER_S : NAN;
}

static void measure_time(struct sprof_summary *summary, const struct sprof_profile *profile)
{
    sprof_recorded_spans spans = {0};
    summary->failed |= !sprof_list_spans(profile, &spans);
    bool has_dates = spans.count > 0;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        has_dates &= sprof_has_dates(&profile->recordings.items[i].run);
        summary->is_cpu_time_estimate |= profile->recordings.items[i].is_narrowed;
    }
    summary->duration_s = spans.count > 0 ? 0 : NAN;
    for (size_t i = 0; i < spans.count; i++) {
        summary->duration_s +=
            (double)(spans.items[i].end_ns - spans.items[i].start_ns) / SPROF_NS_PER_S;
        summary->start_ns = (struct sprof_tally){has_dates, spans.items[0].start_ns};
        summary->end_ns = (struct sprof_tally){has_dates, spans.items[i].end_ns};
    }
    sprof_vec_free(&spans);
    /* Those of a whole recording would say nothing about a part of it. */
    if (summary->is_cpu_time_estimate)
        summary->user_time_s = summary->kernel_time_s = summary->ipc = summary->ghz = NAN;
    if (profile->misses_window)
        summary->cpu_time_s = NAN;
}

static void add_up_recordings(struct sprof_summary *summary, const struct sprof_profile *profile)
{
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        const struct sprof_tally *tallies = recording->run.tallies;
        summary->cpu_time_s += seconds_of(tallies[SPROF_RUN_CPU_NS]);
        summary->user_time_s += seconds_of(tallies[SPROF_RUN_USER_NS]);
        summary->kernel_time_s += seconds_of(tallies[SPROF_RUN_KERNEL_NS]);
        if (tallies[SPROF_RUN_LOST].known || tallies[SPROF_RUN_DROPPED].known)
            sprof_tally_add(&summary->lost,
                            tallies[SPROF_RUN_LOST].value + tallies[SPROF_RUN_DROPPED].value);
        summary->dropped += tallies[SPROF_RUN_DROPPED].value;
        uint64_t samples = 0;
        for (size_t event = 0; event < recording->events.count; event++)
            samples += recording->events.items[event].sampled.samples;
        summary->recorded_samples += samples;
        struct sprof_sampling sampling =
            sprof_sampling_of(&recording->run, profile->events.items[profile->lead_event].name,
                              sprof_kernel_samples(recording));
        sprof_sampling_add(&summary->sampling, &sampling);
        struct sprof_ending ending = sprof_ending_of(&recording->run);
        sprof_ending_add(&summary->ending, &ending);
        for (uint32_t index = 0; index < recording->run.note_count; index++)
            note(summary, "%s", recording->run.notes[index]);
    }
    for (size_t event = 0; event < profile->events.count; event++)
        summary->kept_samples += profile->events.items[event].kept.samples;
}

static void note_loss(struct sprof_summary *summary, uint64_t count, const char *fate,
                      const char *cause)
{
    if (count > 0)
        note(summary, "%" PRIu64 " %s %s (%.1f%%)%s", count,
             count == 1 ? "sample was" : "samples were", fate,
             100 * share(count, summary->lost.value + summary->recorded_samples), cause);
}

static void judge_weights(struct sprof_summary *summary, const struct sprof_profile *profile)
{
    for (size_t i = 0; i < profile->events.count; i++)
        if (profile->events.items[i].kept.count == UINT64_MAX)
            note(summary,
                 "the samples of %s weigh more than 64 bits can hold, so its counts and shares are "
                 "wrong",
                 profile->events.items[i].name);
}

static size_t recordings_with(const struct sprof_profile *profile, uint32_t event)
{
    size_t count = 0;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        bool has_event = false;
        for (size_t at = 0; at < recording->events.count; at++)
            has_event |= recording->events.items[at].profile_event == event;
        count += has_event;
    }
    return count;
}

static void measure_states(struct sprof_summary *summary, const struct sprof_profile *profile)
{
    uint32_t event = sprof_wall_event(profile);
    if (event == SPROF_NO_ID)
        return;
    for (size_t i = 0; i < profile->cells.count; i++) {
        const struct sprof_cell_cost *cell = &profile->cells.items[i];
        if (cell->cell.event == event)
            summary->state_s[sprof_state_of(profile->catalog, cell->cell.attributes)] +=
                (double)cell->cost.count / SPROF_NS_PER_S;
    }
    size_t with_wall = recordings_with(profile, event);
    if (with_wall < profile->recordings.count)
        note(summary,
             "wall-clock is in only %zu of the %zu recordings, so the threads' time and the waits "
             "leave out the rest",
             with_wall, profile->recordings.count);
    const struct sprof_idle_threads *idle = &profile->idle;
    sprof_tally_set(&summary->idle_threads, idle->count);
    const char *subject =
        idle->count == 1 ? "thread never ran and is" : "threads never ran and are";
    if (idle->stuck_count > 0)
        note(summary,
             "%" PRIu64 " %s left out, %" PRIu64 " stuck on a lock or a disk: --idle shows where",
             idle->count, subject, idle->stuck_count);
    else if (idle->count > 0)
        note(summary, "%" PRIu64 " %s left out: --idle brings in such threads", idle->count,
             subject);
}

static void judge_samples(struct sprof_summary *summary, const struct sprof_profile *profile)
{
    if (profile->misses_window)
        return;
    if (summary->recorded_samples == 0 && summary->is_cpu_time_estimate)
        note(summary, "no sample fell in that time, although it was recorded");
    else if (summary->recorded_samples == 0)
        note(summary, "there are no samples: record for longer, or sample more often (-F, -c)");
    else if (summary->kept_samples == 0 && profile->idle.samples == 0)
        note(summary,
             "none of the %" PRIu64 " samples passes the filters: without them, --by thread, "
             "module or function lists what there is",
             summary->recorded_samples);
    else if (summary->kept_samples + profile->idle.samples < summary->recorded_samples)
        note(summary, "the filters keep %" PRIu64 " of %" PRIu64 " samples; shares are of those",
             summary->kept_samples, summary->recorded_samples);
    struct sprof_error cause;
    sprof_error_set(&cause,
                    " because the recorder fell behind: %s, or copy less stack (--stack-size)",
                    sprof_sample_less_advice(&profile->recordings.items[0].run));
    note_loss(summary, summary->lost.value - summary->dropped, "lost", cause.message);
    /* Whatever drops samples notes the cause in the recording's run. */
    note_loss(summary, summary->dropped, "dropped", "");
}

static const char *counter_advice(const struct sprof_profile *profile)
{
    bool has_several = false;
    bool has_history = false;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        uint32_t first = SPROF_NO_ID;
        for (size_t at = 0; at < recording->events.count; at++) {
            uint32_t event = recording->events.items[at].profile_event;
            first = first == SPROF_NO_ID ? event : first;
            has_several |= event != SPROF_NO_ID && event != first;
            has_history |= recording->run.events[at].branch_filter != 0;
        }
    }
    if (has_several)
        return "record fewer events at once";
    /* All users of a CPU's branch history must agree on its filter. */
    return has_history ? "stop other users of the counters, or record with --branches none"
                       : "stop other users of the counters, or record with -e cpu-clock";
}

static void judge_event(struct sprof_summary *summary, const struct sprof_profile *profile,
                        uint32_t event)
{
    const char *name = profile->events.items[event].name;
    struct sprof_event_sum sum = sprof_measure_event(profile, name);
    bool is_multiplexed = sprof_is_multiplexed(&sum);
    if (is_multiplexed && sum.running_ns == 0)
        note(summary, "%s never had a counter, so its counts are unknown: %s", name,
             counter_advice(profile));
    else if (is_multiplexed)
        note(summary,
             "%s had a counter for only %.0f%% of the time (multiplexing), so its counts are "
             "scaled up: %s",
             name, floor(100 * sum.running_ns / sum.enabled_ns), counter_advice(profile));
    if (sum.throttles > 0)
        note(summary,
             "the kernel throttled %s %" PRIu64 " %s, which leaves gaps%s: lower the rate (-F) or "
             "raise the period (-c)",
             name, sum.throttles, sum.throttles == 1 ? "time" : "times",
             sum.active_ns < sum.running_ns ? " that its counts are scaled for" : "");
}

/* To follow "N% of the CPU time". NULL for a cause that has a note of its own. */
static const char *gap_words(const struct sprof_summary *summary,
                             const struct sprof_coverage *coverage, enum sprof_gap gap)
{
    switch (gap) {
    case SPROF_GAP_KERNEL:
        return coverage->kernel_was_forbidden
                   ? "was in the kernel, which was not sampled: that takes CAP_PERFMON or "
                     "kernel.perf_event_paranoid at 1"
                   : "was in the kernel, which was not sampled: record without :u";
    case SPROF_GAP_USER:
        return "was in user code, which was not sampled: record without :k";
    case SPROF_GAP_UNFOLLOWED:
        return "got no samples because tasks left the events, as on a set-user-ID exec or on a CPU "
               "that came online";
    case SPROF_GAP_PART_PERIODS:
        /* Who had BPF had the privilege, and chose the threads' timers. */
        return summary->sampling.stack_copy == SPROF_COPIED_BY_BPF
                   ? "got no samples, which the periods that threads left unfinished can explain: "
                     "record with --scope cpu, or raise the rate (-F)"
                   : "got no samples, which the periods that threads left unfinished can explain: "
                     "record as root or with CAP_PERFMON and CAP_BPF, or raise the rate (-F)";
    case SPROF_GAP_UNEXPLAINED:
        return coverage->gap_ns[gap] <= CHANCE_DEVIATIONS * sqrt(coverage->burst_variance)
                   ? "got no samples, which is within the chance of so few bursts: record for "
                     "longer"
                   : "got no samples, and nothing that was recorded explains it";
    default:
        return NULL;
    }
}

static void judge_coverage(struct sprof_summary *summary, const struct sprof_profile *profile)
{
    for (uint32_t event = 0; event < profile->events.count; event++)
        judge_event(summary, profile, event);

    struct sprof_coverage coverage = sprof_measure_coverage(profile);
    summary->cpu_time_covered = coverage.cpu_ns > 0 ? coverage.sampled_ns / coverage.cpu_ns : NAN;
    double notable_ns = fmax(coverage.cpu_ns * NOTABLE_CPU_TIME, USUAL_UNSAMPLED_NS);
    double period_ns = coverage.samples > 0 ? coverage.sampled_ns / (double)coverage.samples : 0;
    for (enum sprof_gap gap = 0; gap < SPROF_GAP_COUNT; gap++) {
        double usual_ns = gap >= SPROF_GAP_PART_PERIODS ? USUAL_UNSAMPLED_PERIODS * period_ns : 0;
        const char *words = gap_words(summary, &coverage, gap);
        if (words && coverage.gap_ns[gap] >= fmax(notable_ns, usual_ns))
            note(summary, "%.0f%% of the CPU time %s", 100 * coverage.gap_ns[gap] / coverage.cpu_ns,
                 words);
    }
}

static const char *advice_for(const struct sprof_profile *profile, enum sprof_stack_end end)
{
    return sprof_stack_cut_advice(end, &profile->recordings.items[0].run,
                                  sprof_cut_code_of(profile, end));
}

/* A sample of the wall clock may stand for a microsecond or a second, so those count by time. */
static uint64_t samples_ending(const struct sprof_profile *profile, uint32_t end)
{
    const struct sprof_cost *costs = sprof_profile_total(profile, end);
    uint64_t samples = sprof_profile_samples(profile, costs) * PARTS_OF_SAMPLE;
    uint32_t wall = sprof_wall_event(profile);
    if (wall == SPROF_NO_ID || profile->events.items[wall].kept.count == 0)
        return samples;
    const struct sprof_cost *all = &profile->events.items[wall].kept;
    return samples - costs[wall].samples * PARTS_OF_SAMPLE +
           (uint64_t)(share(costs[wall].count, all->count) * (double)all->samples *
                      PARTS_OF_SAMPLE);
}

static void judge_stacks(struct sprof_summary *summary, const struct sprof_profile *profile)
{
    uint64_t ends[SPROF_FIRST_STACK];
    uint64_t cut = 0;
    uint32_t commonest_cut = SPROF_STACK_CUT_COPY;
    for (uint32_t end = 0; end < SPROF_FIRST_STACK; end++) {
        ends[end] = samples_ending(profile, end);
        if (!sprof_stack_is_cut((enum sprof_stack_end)end))
            continue;
        cut += ends[end];
        commonest_cut = ends[end] > ends[commonest_cut] ? end : commonest_cut;
    }
    uint64_t kept = summary->kept_samples * PARTS_OF_SAMPLE;
    /* A share of the rest would say nothing about the stacks that cannot be judged. */
    bool can_judge = !(share(ends[SPROF_STACK_UNVERIFIED], kept) >= NOTABLE_SAMPLES);
    summary->stacks_complete =
        can_judge ? share(kept - cut - ends[SPROF_STACK_UNVERIFIED], kept) : NAN;
    /* These notes are about totals, and their remedies depend on the callers. */
    if (profile->has_only_leaves)
        return;
    if (!can_judge)
        note(summary,
             "%.1f%% of samples were recorded without callers, or with callers that cannot be "
             "checked without their binaries (--symfs), so totals may be low",
             100 * share(ends[SPROF_STACK_UNVERIFIED], kept));
    for (uint32_t end = SPROF_STACK_CUT_COPY; end < SPROF_FIRST_STACK; end++)
        if (share(end == commonest_cut ? cut : ends[end], kept) >= NOTABLE_SAMPLES)
            note(summary, "%.1f%% of stacks %s", 100 * share(ends[end], kept),
                 advice_for(profile, (enum sprof_stack_end)end));
    if (share(ends[SPROF_STACK_LIMITED], kept) >= NOTABLE_SAMPLES)
        note(summary, "stacks were limited when recording (--depth), so totals leave out the "
                      "outer callers");
}

static void measure_modules(const struct sprof_profile *profile, struct module_use *uses)
{
    for (size_t at = 0; at < profile->location_uses.count; at++) {
        const struct sprof_location_use *here = &profile->location_uses.items[at];
        if (!here->stack)
            continue;
        const struct sprof_function *function =
            sprof_profile_place(profile, here->stack).frames[0].function;
        struct module_use *use = &uses[function->module];
        use->self += here->self_samples;
        use->unnamed_self += function->is_named ? 0 : here->self_samples;
        use->busiest_call = SPROF_MAX(use->busiest_call, here->busiest_samples);
        use->has_names |= function->is_named;
    }
}

static void judge_symbols(struct sprof_summary *summary, const struct sprof_profile *profile)
{
    uint32_t module_count = sprof_catalog_count(profile->catalog, SPROF_MODULES);
    struct module_use *uses = calloc((size_t)module_count + 1, sizeof(*uses));
    if (!uses) {
        summary->failed = true;
        return;
    }
    measure_modules(profile, uses);
    uint64_t kept = summary->kept_samples;
    uint64_t unnamed = 0;
    uint32_t least_named = 0;
    for (uint32_t id = 0; id < module_count; id++) {
        unnamed += uses[id].unnamed_self;
        least_named = uses[id].unnamed_self > uses[least_named].unnamed_self ? id : least_named;
    }
    summary->symbols_resolved = share(kept - unnamed, kept);
    for (uint32_t id = 0; id < module_count; id++) {
        const struct module_use *use = &uses[id];
        bool hides_names =
            share(id == least_named ? unnamed : use->unnamed_self, kept) >= NOTABLE_SAMPLES;
        /* A note on JIT code is only ever about the part of it that has no name. */
        bool is_jit = sprof_catalog_module(profile->catalog, id)->kind == SPROF_MODULE_JIT;
        bool matters = hides_names || (!is_jit && share(use->self, kept) >= NOTABLE_CPU_TIME) ||
                       (!use->has_names && share(use->busiest_call, kept) >= NOTABLE_CALLER);
        const char *advice = sprof_resolver_module_note(profile->resolver, id);
        if (matters && advice)
            note(summary, "%s", advice);
        else if (hides_names)
            note(summary, "%.1f%% of samples are at addresses in %s that no symbol covers",
                 100 * share(use->unnamed_self, kept),
                 sprof_catalog_module(profile->catalog, id)->path);
    }
    free(uses);
}

static void judge_by(struct sprof_summary *summary, const struct sprof_profile *profile,
                     bool (*word)(const struct sprof_profile *, struct sprof_error *))
{
    struct sprof_error line;
    summary->failed |= !word(profile, &line);
    if (line.message[0])
        note(summary, "%s", line.message);
}

static bool has_python_interpreter(const struct sprof_catalog *catalog)
{
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_MODULES); id++)
        if (sprof_is_python_interpreter(sprof_catalog_module(catalog, id)))
            return true;
    return false;
}

static bool has_jvm(const struct sprof_catalog *catalog)
{
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_MODULES); id++)
        if (strcmp(sprof_module_name(sprof_catalog_module(catalog, id)), "libjvm.so") == 0)
            return true;
    return false;
}

static void judge_own_code(struct sprof_summary *summary, const struct sprof_profile *profile)
{
    struct sprof_own_shares shares = {0};
    summary->failed |= profile->input->own_code && !sprof_measure_own_shares(profile, &shares);
    if (shares.apart >= 1 && has_jvm(profile->catalog))
        note(summary, "no sample has a line of your own on its stack, since Java's perf map names "
                      "no source files: choose your packages with --focus");
    else if (shares.apart >= 1)
        note(summary, "no sample has a line of your own on its stack: build with -g, or give "
                      "--own-dir a folder that --by file shows");
    else if (shares.apart >= NOTABLE_CPU_TIME)
        note(summary,
             "%.1f%% of samples have no line of your own on their stack, and keep their names",
             100 * shares.apart);
}

bool sprof_summarize(struct sprof_summary *summary, const struct sprof_profile *profile,
                     struct sprof_error *error)
{
    *summary = (struct sprof_summary){0};
    add_up_recordings(summary, profile);
    summary->ipc = sprof_measure_ipc(profile);
    summary->ghz = sprof_measure_ghz(profile);
    measure_time(summary, profile);
    judge_samples(summary, profile);
    measure_states(summary, profile);
    judge_weights(summary, profile);
    judge_coverage(summary, profile);
    judge_stacks(summary, profile);
    judge_symbols(summary, profile);
    judge_by(summary, profile, sprof_note_stale_sources);
    if (has_python_interpreter(profile->catalog))
        judge_by(summary, profile, sprof_note_python_flag);
    judge_own_code(summary, profile);
    return !summary->failed || sprof_out_of_memory(error);
}

void sprof_summary_clear(struct sprof_summary *summary)
{
    sprof_map_clear(&summary->notes);
}

struct sprof_share_words sprof_describe_share(double share)
{
    struct sprof_share_words words = {"unknown"};
    double tenths = floor(share * 1000 + 1e-9);
    if (!isnan(share))
        snprintf(words.text, sizeof(words.text), "%.*f%%", tenths < 1000, tenths / 10);
    return words;
}

void sprof_summary_hand_over_notes(const struct sprof_summary *summary,
                                   const struct sprof_input *input)
{
    for (size_t i = 0; input->take_note && i < sprof_map_count(&summary->notes); i++)
        if (!sprof_is_no_counters_note(sprof_summary_note(summary, i)))
            input->take_note(input->note_context, sprof_summary_note(summary, i));
}
