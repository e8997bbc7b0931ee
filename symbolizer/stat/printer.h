/* The formats of sprof stat. Their functions are false only when memory runs out. */
#ifndef SPROF_STAT_PRINTER_H
#define SPROF_STAT_PRINTER_H

#include <stdio.h>

#include "stat/figures.h"

struct sprof_stat_page {
    FILE *out;
    bool has_intervals;
    size_t interval_count; /* of those printed so far */
};

struct sprof_stat_printer {
    const char *name;
    bool shows_notes;
    /* `end_s` is counted from the start. */
    bool (*print_interval)(const struct sprof_stat_page *page, const struct sprof_figures *figures,
                           double end_s);
    bool (*print_total)(const struct sprof_stat_page *page, const struct sprof_figures *figures);
};

extern const struct sprof_stat_printer sprof_stat_text;
extern const struct sprof_stat_printer sprof_stat_csv;
extern const struct sprof_stat_printer sprof_stat_json;

/* "user" or "kernel" for an event that was counted in only that mode; or else "all". */
static inline const char *sprof_counted_modes(const struct sprof_event *event)
{
    if (event->flags & SPROF_EVENT_NO_KERNEL)
        return "user";
    return event->flags & SPROF_EVENT_NO_USER ? "kernel" : "all";
}

#endif
