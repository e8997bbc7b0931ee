#include "report/heading.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "analysis/dates.h"
#include "analysis/states.h"

enum {
    MAX_NOTES_SHOWN = 8
};

struct heading {
    const struct sprof_terminal *terminal;
    const struct sprof_profile *profile;
    const struct sprof_summary *summary;
    size_t lines;
    bool failed;
};

static void count_lines(struct heading *heading, size_t lines)
{
    heading->lines += lines;
    heading->failed |= lines == 0;
}

static void describe_samples(const struct heading *heading, FILE *text)
{
    const struct sprof_profile *profile = heading->profile;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct sprof_profile_event *event = &profile->events.items[i];
        const char *noun = event->kept.samples == 1 ? " sample" : " samples";
        fprintf(text, "%s%" PRIu64 "%s of %s", i ? ", " : "", event->kept.samples, i ? "" : noun,
                event->name);
        if (*event->meaning)
            fprintf(text, " (%s)", event->meaning);
    }
    if (heading->summary->lacks_counters)
        fputs(" (" SPROF_NO_COUNTERS_WORDS ")", text);
    if (!isnan(heading->summary->duration_s))
        fprintf(text, " in %.2f s", heading->summary->duration_s);
    if (!isnan(heading->summary->cpu_time_s))
        fprintf(text, ", with %s%.2f s of CPU time",
                heading->summary->is_cpu_time_estimate ? "about " : "",
                heading->summary->cpu_time_s);
    if (!isnan(heading->summary->kernel_time_s))
        fprintf(text, " (%.2f user, %.2f kernel)", heading->summary->user_time_s,
                heading->summary->kernel_time_s);
    if (!isnan(heading->summary->ghz))
        fprintf(text, " at %.2f GHz", heading->summary->ghz);
    if (!isnan(heading->summary->ipc))
        fprintf(text, ", IPC %.2f", heading->summary->ipc);
    if (profile->recordings.count > 1)
        fprintf(text, ", from %zu recordings", profile->recordings.count);
    if (sprof_ending_name(&heading->summary->ending))
        fprintf(text, "; %s", sprof_describe_ending(&heading->summary->ending).text);
}

static void describe_share(FILE *text, const char *label, double share)
{
    fprintf(text, "%s %s", label, sprof_describe_share(share).text);
}

static void describe_trust(const struct heading *heading, FILE *text)
{
    const struct sprof_summary *summary = heading->summary;
    describe_share(text, "CPU time covered", summary->cpu_time_covered);
    if (summary->lost.known)
        fprintf(text, ", lost %" PRIu64, summary->lost.value);
    else
        fputs(", lost unknown", text);
    describe_share(text, ", whole stacks", summary->stacks_complete);
    describe_share(text, ", symbols resolved", summary->symbols_resolved);
}

static void describe_states(const struct heading *heading, FILE *text)
{
    const double *seconds = heading->summary->state_s;
    double all_s = 0;
    for (int state = SPROF_STATE_RUNNING; state < SPROF_STATE_COUNT; state++)
        all_s += seconds[state];
    fprintf(text, "Threads' time %.2f s", all_s);
    const char *separator = ":";
    for (enum sprof_thread_state state = SPROF_STATE_RUNNING; state < SPROF_STATE_COUNT; state++) {
        if (100 * seconds[state] <= all_s / 2)
            continue;
        fprintf(text, "%s %s %.0f%%", separator, sprof_state_name(state),
                100 * seconds[state] / all_s);
        separator = ",";
    }
}

static void describe_sampling(const struct heading *heading, FILE *text)
{
    const struct sprof_summary *summary = heading->summary;
    fputs("Sampled", text);
    if (summary->sampling.scope)
        fprintf(text, " by %s%s", sprof_describe_sampling(&summary->sampling).text,
                summary->start_ns.known ? "," : "");
    bool is_span = heading->profile->input->time || heading->profile->recordings.count > 1;
    if (summary->start_ns.known)
        fprintf(text, " from %s",
                is_span ? sprof_local_span(summary->start_ns.value, summary->end_ns.value).text
                        : sprof_local_date(summary->start_ns.value).text);
}

static void describe_more_notes(const struct heading *heading, FILE *text)
{
    fprintf(text, "and %zu more notes, which --format json lists",
            sprof_map_count(&heading->summary->notes) - heading->summary->lacks_counters -
                (MAX_NOTES_SHOWN - 1));
}

static void put_paragraph(struct heading *heading, void (*describe)(const struct heading *, FILE *))
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (stream)
        describe(heading, stream);
    bool ok = stream && fclose(stream) == 0 && text;
    count_lines(heading,
                ok ? sprof_terminal_paragraph(heading->terminal, SPROF_INK_PLAIN, "", text) : 0);
    free(text);
}

/* NULL unless all the recordings are of one command. */
static const char *common_command(const struct sprof_profile *profile)
{
    const char *command = NULL;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const char *next =
            sprof_run_property(&profile->recordings.items[i].run, SPROF_PROPERTY_COMMAND);
        if (!next || (command && strcmp(command, next) != 0))
            return NULL;
        command = next;
    }
    return command;
}

size_t sprof_print_heading(const struct sprof_terminal *terminal,
                           const struct sprof_profile *profile, const struct sprof_summary *summary)
{
    struct heading heading = {.terminal = terminal, .profile = profile, .summary = summary};
    const char *command = common_command(profile);
    if (command)
        count_lines(&heading, sprof_terminal_line(terminal, SPROF_INK_BOLD, command));
    put_paragraph(&heading, describe_samples);
    if (summary->sampling.scope || summary->start_ns.known)
        put_paragraph(&heading, describe_sampling);
    put_paragraph(&heading, describe_trust);
    if (summary->idle_threads.known)
        put_paragraph(&heading, describe_states);

    size_t note_count = sprof_map_count(&summary->notes) - summary->lacks_counters;
    size_t shown = note_count > MAX_NOTES_SHOWN ? MAX_NOTES_SHOWN - 1 : note_count;
    for (size_t i = 0, left = shown; left > 0; i++) {
        const char *note = sprof_summary_note(summary, i);
        if (sprof_is_no_counters_note(note))
            continue;
        count_lines(&heading, sprof_terminal_paragraph(terminal, SPROF_INK_WARM, "! ", note));
        left--;
    }
    if (shown < note_count)
        put_paragraph(&heading, describe_more_notes);
    return heading.failed ? 0 : heading.lines;
}
