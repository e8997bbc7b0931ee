#include "record/status.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "sprof/notes.h"
#include "support/clock.h"
#include "support/units.h"

#define REDRAW_INTERVAL_NS (250 * SPROF_NS_PER_MS)
#define ERASE_TO_END_OF_LINE "\033[K"

struct summary {
    char text[128];
};

static struct summary summarize(struct sprof_record_progress progress)
{
    struct summary summary;
    snprintf(summary.text, sizeof(summary.text),
             "%" PRIu64 " sample%s in %.1f s, %" PRIu64 " lost, %s", progress.samples,
             progress.samples == 1 ? "" : "s", (double)progress.elapsed_ns / SPROF_NS_PER_S,
             progress.lost, sprof_format_size(progress.bytes).text);
    return summary;
}

struct status status_new(const struct sprof_recorder *recorder, bool quiet)
{
    const char *terminal = getenv("TERM");
    bool is_dumb = terminal && strcmp(terminal, "dumb") == 0;
    return (struct status){
        .recorder = recorder, .quiet = quiet, .on_terminal = isatty(STDERR_FILENO) && !is_dumb};
}

void status_erase_line(struct status *status)
{
    if (status->line_drawn)
        fputs(ERASE_TO_END_OF_LINE, stderr);
    status->line_drawn = false;
}

static void show_notes(struct status *status)
{
    const struct sprof_run *run = sprof_recorder_run(status->recorder);
    for (; status->notes_shown < run->note_count; status->notes_shown++) {
        const char *note = run->notes[status->notes_shown];
        if (sprof_is_no_counters_note(note)) {
            status->lacks_counters = true;
            continue;
        }
        status_erase_line(status);
        notice("%s", note);
    }
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void show_trouble(struct status *status, const char *trouble)
{
    if (status->in_trouble == (trouble != NULL))
        return;
    status->in_trouble = trouble != NULL;
    status_erase_line(status);
    if (trouble)
        notice("%s; samples are dropped until it can be written again", trouble);
    else
        notice("the recording is being written again");
}

void status_update(struct status *status)
{
    struct sprof_record_progress progress = sprof_recorder_progress(status->recorder);
    show_trouble(status, progress.trouble);
    if (status->quiet)
        return;
    show_notes(status);
    if (!status->on_terminal || progress.elapsed_ns - status->drawn_at_ns < REDRAW_INTERVAL_NS)
        return;
    status->drawn_at_ns = progress.elapsed_ns;
    if (is_in_background())
        return;
    /* The cursor goes back to the margin, so that the command's own output starts there. */
    fprintf(stderr, "sprof: recording: %s" ERASE_TO_END_OF_LINE "\r", summarize(progress).text);
    status->line_drawn = true;
}

/* Only for an event that measures time do no samples mean that the target hardly ran. */
static void explain_no_samples(const struct sprof_run *run)
{
    const struct sprof_event *event = sprof_run_main_event(run);
    const struct sprof_tally *counted = &event->tallies[SPROF_EVENT_COUNTED];
    const struct sprof_tally *running = &event->tallies[SPROF_EVENT_RUNNING_NS];
    bool ran = run->tallies[SPROF_RUN_CPU_NS].value > 0;
    if (running->known && running->value == 0 && event->tallies[SPROF_EVENT_ENABLED_NS].value > 0)
        notice("the target ran, but %s never had a counter: another profiler may hold the counters "
               "or the branch hardware; try --branches none",
               event->name);
    else if (!ran || sprof_event_unit(event) != SPROF_UNIT_COUNT)
        notice("the target was idle or too brief for this rate; record for longer, or sample "
               "more often");
    else if (!counted->known)
        notice("the target ran, but %s gave no sample; lower -c, or choose another event",
               event->name);
    else if (counted->value == 0)
        notice("the target ran, but %s was never counted; record for longer, or choose another "
               "event",
               event->name);
    else
        notice("the count of %s reached only %" PRIu64 "; sample more often, with a lower -c",
               event->name, counted->value);
}

void status_close(struct status *status, const struct sprof_record_options *options)
{
    if (status->quiet)
        return;
    show_notes(status);
    status_erase_line(status);
    struct sprof_record_progress progress = sprof_recorder_progress(status->recorder);
    notice("%s%s, written to %s%s", summarize(progress).text,
           status->lacks_counters ? " (cpu-clock: " SPROF_NO_COUNTERS_WORDS ")" : "",
           options->output, options->rotate_ns ? ".*Z" : "");
    const struct sprof_run *run = sprof_recorder_run(status->recorder);
    /* Samples that sprof itself dropped have had a notice of their own. */
    if (run->tallies[SPROF_RUN_LOST].value > 0)
        notice("to lose fewer samples, lower the rate or --stack-size, or raise ulimit -l");
    else if (progress.samples + progress.lost == 0)
        explain_no_samples(run);
}
