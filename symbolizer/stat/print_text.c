#include <math.h>
#include <string.h>

#include "stat/printer.h"
#include "support/clock.h"
#include "support/text.h"
#include "support/vec.h"
#include "table/terminal.h"

enum {
    NAME_WIDTH = 18,
    DIGITS_A_GROUP = 3
};

struct cell {
    char text[96];
};

static struct cell count_cell(const struct sprof_event *event, double count)
{
    struct cell cell = {"unknown"};
    if (isnan(count))
        return cell;
    if (sprof_event_unit(event) == SPROF_UNIT_CPU_NS) {
        snprintf(cell.text, sizeof(cell.text), "%.2f ms", count / SPROF_NS_PER_MS);
        return cell;
    }
    char digits[48];
    size_t length = (size_t)snprintf(digits, sizeof(digits), "%.0f", fmin(count, 0x1p100));
    char *end = cell.text;
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % DIGITS_A_GROUP == 0)
            *end++ = ',';
        *end++ = digits[i];
    }
    *end = '\0';
    return cell;
}

static struct cell margin_cell(const struct sprof_figure *figure)
{
    struct cell cell = {""};
    double margin = sprof_figure_margin(figure);
    if (!isnan(margin))
        snprintf(cell.text, sizeof(cell.text), "  ±%6.2f%%",
                 margin > 0 ? 100 * margin / figure->mean : 0);
    return cell;
}

static struct cell remark_cell(const struct sprof_event_figures *event)
{
    struct cell cell = {""};
    double ratio = sprof_figure_mean(&event->ratio);
    double on_counter = sprof_figure_mean(&event->on_counter);
    if (!isnan(ratio))
        snprintf(cell.text, sizeof(cell.text), "  %.2f%s %s", ratio,
                 event->ratio_kind.is_percent ? "%" : "", event->ratio_kind.words);
    size_t length = strlen(cell.text);
    if (on_counter < 1 && !event->lacked_counter)
        snprintf(cell.text + length, sizeof(cell.text) - length,
                 "  (scaled from %.0f%% of the time)", 100 * on_counter);
    return cell;
}

static bool print_row(FILE *out, const char *value, const char *name, size_t name_width,
                      const char *margin, const char *remark)
{
    char *text = sprof_text_printable(name);
    if (!text)
        return false;
    size_t padding = name_width - SPROF_MIN(name_width, sprof_text_width(text));
    fprintf(out, "%18s  %s%*s%s%s\n", value, text, *margin || *remark ? (int)padding : 0, "",
            margin, remark);
    free(text);
    return true;
}

static size_t name_width_of(const struct sprof_figures *figures)
{
    size_t width = NAME_WIDTH;
    for (size_t i = 0; i < figures->run.event_count; i++)
        width = SPROF_MAX(width, strlen(figures->run.events[i].name));
    return width;
}

static bool print_event(FILE *out, const struct sprof_figures *figures, size_t index)
{
    const struct sprof_event *event = &figures->run.events[index];
    const struct sprof_event_figures *own = &figures->events[index];
    return print_row(out, count_cell(event, sprof_figure_mean(&own->count)).text, event->name,
                     name_width_of(figures), margin_cell(&own->count).text, remark_cell(own).text);
}

static bool print_interval(const struct sprof_stat_page *page, const struct sprof_figures *figures,
                           double end_s)
{
    for (size_t i = 0; i < figures->run.event_count; i++) {
        if (isnan(sprof_figure_mean(&figures->events[i].on_counter)))
            continue;
        fprintf(page->out, "%9.3f s", end_s);
        if (!print_event(page->out, figures, i))
            return false;
    }
    return true;
}

static bool print_times(FILE *out, const struct sprof_figures *figures)
{
    const struct {
        const char *name;
        const struct sprof_figure *figure;
    } times[] = {{"elapsed", &figures->elapsed_s},
                 {"in user mode", &figures->user_s},
                 {"in the kernel", &figures->kernel_s}};
    for (size_t i = 0; i < SPROF_COUNT_OF(times); i++) {
        double seconds = sprof_figure_mean(times[i].figure);
        struct cell cell;
        snprintf(cell.text, sizeof(cell.text), "%.4f s", seconds);
        if (!isnan(seconds) && !print_row(out, cell.text, times[i].name, name_width_of(figures),
                                          margin_cell(times[i].figure).text, ""))
            return false;
    }
    return true;
}

static bool print_heading(const struct sprof_terminal *terminal,
                          const struct sprof_figures *figures)
{
    const char *command = sprof_run_property(&figures->run, SPROF_PROPERTY_COMMAND);
    fputc('\n', terminal->out);
    if (command && !sprof_terminal_line(terminal, SPROF_INK_BOLD, command))
        return false;
    if (figures->elapsed_s.runs > 1)
        fprintf(terminal->out, "Means of %zu runs, with their 95%% intervals\n",
                figures->elapsed_s.runs);
    fputc('\n', terminal->out);
    return true;
}

static bool print_total(const struct sprof_stat_page *page, const struct sprof_figures *figures)
{
    const struct sprof_terminal terminal = {.out = page->out, .width = SIZE_MAX};
    bool printed = print_heading(&terminal, figures);
    for (size_t i = 0; printed && i < figures->run.event_count; i++)
        printed = print_event(page->out, figures, i);
    fputc('\n', page->out);
    printed = printed && print_times(page->out, figures);
    if (figures->run.note_count > 0)
        fputc('\n', page->out);
    for (size_t i = 0; printed && i < figures->run.note_count; i++)
        printed = sprof_terminal_paragraph(&terminal, SPROF_INK_PLAIN, "! ", figures->run.notes[i]);
    return printed;
}

const struct sprof_stat_printer sprof_stat_text = {"text", true, print_interval, print_total};
