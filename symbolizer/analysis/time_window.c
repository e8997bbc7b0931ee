#include "analysis/time_window.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "support/clock.h"
#include "support/units.h"

enum {
    MAX_BOUND_SIZE = 64
};

/* Reads what there is of "THH:MM:SS.fraction", and returns the rest. */
static const char *parse_time_of_day(const char *text, struct tm *date, uint64_t *fraction_ns)
{
    if (*text != 'T' && *text != ' ')
        return text;
    text = strptime(text + 1, "%H:%M", date);
    if (text && *text == ':')
        text = strptime(text, ":%S", date);
    if (text && *text == '.')
        for (uint64_t unit = SPROF_NS_PER_S / 10; isdigit((unsigned char)*++text); unit /= 10)
            *fraction_ns += unit * (uint64_t)(*text - '0');
    return text;
}

/* A time without a zone is local. */
static bool parse_date(const char *text, uint64_t *ns)
{
    struct tm date = {.tm_isdst = -1};
    uint64_t fraction_ns = 0;
    text = strptime(text, "%Y-%m-%d", &date);
    text = text ? parse_time_of_day(text, &date, &fraction_ns) : NULL;
    bool has_zone = text && *text;
    if (has_zone)
        text = strptime(text, "%z", &date);
    if (!text || *text)
        return false;
    long zone_s = date.tm_gmtoff;
    int day = date.tm_mday;
    time_t seconds = has_zone ? timegm(&date) - zone_s : mktime(&date);
    *ns = (uint64_t)seconds * SPROF_NS_PER_S + fraction_ns;
    /* Both calls turn 30 February into a day of March. */
    return date.tm_mday == day && seconds >= 0 && (uint64_t)seconds < UINT64_MAX / SPROF_NS_PER_S;
}

static bool parse_bound(const char *start, size_t size, struct sprof_time_bound *bound)
{
    for (; size > 0 && *start == ' '; size--)
        start++;
    while (size > 0 && start[size - 1] == ' ')
        size--;
    if (size == 0 || size >= MAX_BOUND_SIZE)
        return size == 0;
    char text[MAX_BOUND_SIZE] = {0};
    for (size_t i = 0; i < size; i++)
        text[i] = (char)toupper((unsigned char)start[i]);
    bound->kind = sprof_parse_time(text, &bound->ns) ? SPROF_TIME_OFFSET : SPROF_TIME_DATE;
    return bound->kind == SPROF_TIME_OFFSET || parse_date(text, &bound->ns);
}

bool sprof_time_window_parse(struct sprof_time_window *window, const char *text,
                             struct sprof_error *error)
{
    *window = (struct sprof_time_window){0};
    const char *comma = strchr(text, ',');
    if (!comma || !parse_bound(text, (size_t)(comma - text), &window->from) ||
        !parse_bound(comma + 1, strlen(comma + 1), &window->to))
        return sprof_fail(error,
                          "--time takes FROM,TO, each in seconds (1.5), in ISO 8601 "
                          "(2030-01-31T14:00:00Z) or empty, not \"%s\"",
                          text);
    if (window->to.kind != SPROF_TIME_OPEN && window->to.kind == window->from.kind &&
        window->to.ns <= window->from.ns)
        return sprof_fail(error, "--time %s does not end after it starts", text);
    return true;
}

static uint64_t time_of(const struct sprof_time_window *window, struct sprof_time_bound bound)
{
    return bound.ns + (bound.kind == SPROF_TIME_OFFSET ? window->origin_ns.value : 0);
}

bool sprof_time_window_holds(const struct sprof_time_window *window, uint64_t time_ns)
{
    return time_ns >= time_of(window, window->from) &&
           (window->to.kind == SPROF_TIME_OPEN || time_ns < time_of(window, window->to));
}
