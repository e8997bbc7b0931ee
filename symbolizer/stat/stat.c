#include "sprof/stat.h"

#include <string.h>
#include <strings.h>

#include "export/output.h"
#include "stat/printer.h"
#include "summary/ending.h"
#include "support/clock.h"
#include "support/vec.h"

struct sprof_stat {
    const struct sprof_stat_printer *printer;
    struct sprof_stat_page page;
    struct sprof_export_file file; /* has no stream for standard error */
    struct sprof_figures total;
    struct sprof_figures interval;
    struct sprof_counts previous; /* at the end of the last interval */
    struct sprof_counts gain;
};

static const struct sprof_stat_printer *find_printer(const char *format, struct sprof_error *error)
{
    const struct sprof_stat_printer *printers[] = {&sprof_stat_text, &sprof_stat_csv,
                                                   &sprof_stat_json};
    for (size_t i = 0; i < SPROF_COUNT_OF(printers); i++)
        if (!format || strcasecmp(format, printers[i]->name) == 0)
            return printers[i];
    sprof_error_set(error, "--format must be text, csv or json, not \"%s\"", format);
    return NULL;
}

bool sprof_stat_format_check(const char *format, struct sprof_error *error)
{
    return find_printer(format, error);
}

struct sprof_stat *sprof_stat_new(const struct sprof_stat_options *options,
                                  struct sprof_error *error)
{
    struct sprof_stat *stat = calloc(1, sizeof(*stat));
    if (!stat) {
        sprof_out_of_memory(error);
        return NULL;
    }
    stat->printer = find_printer(options->format, error);
    if (!stat->printer ||
        (options->output && !sprof_export_file_start(&stat->file, options->output, error))) {
        free(stat);
        return NULL;
    }
    stat->page = (struct sprof_stat_page){.out = options->output ? stat->file.stream : stderr,
                                          .has_intervals = options->has_intervals};
    return stat;
}

static uint64_t gain_of(uint64_t now, uint64_t before)
{
    return now - SPROF_MIN(now, before);
}

static void subtract(struct sprof_counts *counts, const struct sprof_counts *before)
{
    counts->elapsed_ns -= before->elapsed_ns;
    counts->cpu_ns = gain_of(counts->cpu_ns, before->cpu_ns);
    uint64_t kernel_ns = gain_of(counts->kernel_ns.value, before->kernel_ns.value);
    counts->kernel_ns.value = SPROF_MIN(kernel_ns, counts->cpu_ns);
    counts->kernel_ns.known &= before->kernel_ns.known || before->elapsed_ns == 0;
    for (size_t i = 0; i < before->count; i++) {
        struct sprof_count *count = &counts->items[i];
        count->counted.value = gain_of(count->counted.value, before->items[i].counted.value);
        count->counted.known &= before->items[i].counted.known;
        count->enabled_ns = gain_of(count->enabled_ns, before->items[i].enabled_ns);
        count->running_ns = gain_of(count->running_ns, before->items[i].running_ns);
    }
}

bool sprof_stat_add_interval(struct sprof_stat *stat, const struct sprof_counts *counts,
                             struct sprof_error *error)
{
    stat->gain = *counts;
    subtract(&stat->gain, &stat->previous);
    stat->previous = *counts;
    bool printed = sprof_figures_add(&stat->interval, &stat->gain) &&
                   stat->printer->print_interval(&stat->page, &stat->interval,
                                                 (double)counts->elapsed_ns / SPROF_NS_PER_S);
    stat->page.interval_count++;
    sprof_run_clear(&stat->interval.run);
    memset(&stat->interval, 0, sizeof(stat->interval));
    if (!printed)
        return sprof_out_of_memory(error);
    if (fflush(stat->page.out) == 0)
        return true;
    return stat->file.has_failed ? sprof_fail(error, "%s", stat->file.failure.message)
                                 : sprof_fail(error, "cannot write the counts: %m");
}

static bool went_wrong(const struct sprof_ending *ending)
{
    return ending->code != 0 || ending->kind == SPROF_ENDING_UNFINISHED_AT_INTERRUPT;
}

/* False when memory runs out. */
static bool add_run(struct sprof_figures *total, const struct sprof_run *run,
                    const struct sprof_counts *counts)
{
    memcpy(total->run.tallies, run->tallies, sizeof(run->tallies));
    struct sprof_ending ending = sprof_ending_of(run);
    struct sprof_ending_words words = sprof_describe_ending(&ending);
    size_t runs = total->elapsed_s.runs;
    if (runs > 0 && went_wrong(&ending))
        return sprof_run_note(&total->run, "run %zu is left out, and was the last: %s", runs + 1,
                              words.text);
    bool is_notable = went_wrong(&ending) || ending.kind == SPROF_ENDING_UNFINISHED_AT_DURATION;
    bool added = !is_notable || sprof_run_note(&total->run, "%s", words.text);
    for (size_t i = 0; i < run->note_count; i++)
        added &= sprof_run_note(&total->run, "%s", run->notes[i]);
    const char *command = sprof_run_property(run, SPROF_PROPERTY_COMMAND);
    return added &&
           (!command || sprof_run_set_property(&total->run, SPROF_PROPERTY_COMMAND, command)) &&
           sprof_figures_add(total, counts);
}

bool sprof_stat_add_run(struct sprof_stat *stat, const struct sprof_run *run,
                        const struct sprof_counts *counts, struct sprof_error *error)
{
    return add_run(&stat->total, run, counts) || sprof_out_of_memory(error);
}

static bool note_multiplexing(struct sprof_figures *total)
{
    bool noted = true;
    for (size_t i = 0; i < total->run.event_count; i++) {
        const char *name = total->run.events[i].name;
        if (total->events[i].lacked_counter)
            noted &= sprof_run_note(
                &total->run, "%s never got a counter: count fewer events, or for longer", name);
        else if (total->events[i].lacked_company)
            noted &= sprof_run_note(&total->run,
                                    "%s has no ratio, since it took turns with the event to divide "
                                    "it by: count fewer events, or put the two in braces",
                                    name);
    }
    return noted;
}

bool sprof_stat_finish(struct sprof_stat *stat, void (*take_note)(const char *note),
                       struct sprof_error *error)
{
    struct sprof_figures *total = &stat->total;
    bool has_runs = total->elapsed_s.runs > 0;
    bool finished = !has_runs ||
                    (note_multiplexing(total) && stat->printer->print_total(&stat->page, total)) ||
                    sprof_out_of_memory(error);
    if (stat->file.stream)
        finished =
            (sprof_export_file_finish(&stat->file, has_runs && finished, error) || !has_runs) &&
            finished;
    for (size_t i = 0; !stat->printer->shows_notes && i < total->run.note_count; i++)
        take_note(total->run.notes[i]);
    sprof_run_clear(&total->run);
    free(stat);
    return finished;
}
