#include "analysis/time_window.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "support/clock.h"
#include "support/units.h"
#include "support/vec.h"

#define DAY_S 86400
#define DAY_NS (DAY_S * SPROF_NS_PER_S)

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

/* What a date or time leaves unsaid is filled in to give its first second, or its last. */
static const struct tm FIRST_SECOND = {.tm_isdst = -1};
static const struct tm LAST_SECOND = {.tm_hour = 23, .tm_min = 59, .tm_sec = 59, .tm_isdst = -1};

/* A time without a zone is local. */
static bool parse_date(const char *text, struct tm date, uint64_t *ns)
{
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

/* It is read as of the second day of 1970, which no zone puts before the epoch. */
static bool parse_clock_time(const char *text, struct tm unsaid, struct sprof_time_bound *bound)
{
    char date[2 * MAX_BOUND_SIZE];
    bound->is_utc = strpbrk(text, "Z+-") != NULL;
    snprintf(date, sizeof(date), "1970-01-02T%s%s", text, bound->is_utc ? "" : "Z");
    if (!parse_date(date, unsaid, &bound->ns))
        return false;
    bound->kind = SPROF_TIME_OF_DAY;
    bound->ns %= DAY_NS;
    return true;
}

static bool parse_bound(const char *start, size_t size, struct tm unsaid,
                        struct sprof_time_bound *bound)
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
    return bound->kind == SPROF_TIME_OFFSET || parse_date(text, unsaid, &bound->ns) ||
           parse_clock_time(text, unsaid, bound);
}

/* 09:00-10:00 would read as one time, in a zone ten hours behind UTC. */
static bool is_dashed_range(const char *text, struct sprof_time_bound bound)
{
    const char *dash = strchr(text, '-');
    return bound.kind == SPROF_TIME_OF_DAY && dash && strchr(dash, ':');
}

bool sprof_time_window_parse(struct sprof_time_window *window, const char *text,
                             struct sprof_error *error)
{
    *window = (struct sprof_time_window){0};
    size_t size = strcspn(text, ",");
    bool is_valid = parse_bound(text, size, FIRST_SECOND, &window->from);
    if (text[size]) {
        is_valid &=
            parse_bound(text + size + 1, strlen(text + size + 1), FIRST_SECOND, &window->to);
    } else {
        is_valid &= window->from.kind != SPROF_TIME_OPEN && !is_dashed_range(text, window->from) &&
                    parse_bound(text, size, LAST_SECOND, &window->to);
        window->to.ns += SPROF_NS_PER_S;
    }
    if (!is_valid)
        return sprof_fail(error,
                          "--time takes FROM,TO or one time: in seconds (1.5), as a time of day "
                          "(14:00:05) or in ISO 8601 (2030-01-31T14:00:05Z), not \"%s\"",
                          text);
    if (window->to.kind == SPROF_TIME_OPEN || window->to.kind != window->from.kind)
        return true;
    /* Times of day may lie on both sides of midnight, but not by so much that they look swapped. */
    bool passes_midnight =
        window->to.kind == SPROF_TIME_OF_DAY && window->from.ns > window->to.ns + DAY_NS / 2;
    if (window->to.ns <= window->from.ns && !passes_midnight)
        return sprof_fail(error, "--time %s does not end after it starts", text);
    return true;
}

static uint64_t time_of(const struct sprof_time_window *window, struct sprof_time_bound bound)
{
    uint64_t origin_ns = bound.kind == SPROF_TIME_OFFSET ? window->origin_ns.value : 0;
    return bound.ns > UINT64_MAX - origin_ns ? UINT64_MAX : bound.ns + origin_ns;
}

/* A time of day, so many days after the day of `time_ns`. */
static uint64_t on_day(struct sprof_time_bound bound, uint64_t time_ns, int days)
{
    time_t seconds = (time_t)(time_ns / SPROF_NS_PER_S);
    struct tm date = {0};
    tzset();
    (bound.is_utc ? gmtime_r : localtime_r)(&seconds, &date);
    int second = (int)(bound.ns / SPROF_NS_PER_S);
    date = (struct tm){.tm_year = date.tm_year,
                       .tm_mon = date.tm_mon,
                       .tm_mday = date.tm_mday + days,
                       .tm_hour = second / 3600,
                       .tm_min = second / 60 % 60,
                       .tm_sec = second % 60,
                       .tm_isdst = -1};
    seconds = bound.is_utc ? timegm(&date) : mktime(&date);
    return (uint64_t)SPROF_MAX(seconds, 0) * SPROF_NS_PER_S + bound.ns % SPROF_NS_PER_S;
}

static uint64_t next_after(struct sprof_time_bound bound, uint64_t time_ns)
{
    uint64_t same_day_ns = on_day(bound, time_ns, 0);
    return same_day_ns > time_ns ? same_day_ns : on_day(bound, time_ns, 1);
}

/* `last` is the window's end if that is a time of day too, and otherwise NULL. */
static uint64_t choose_date(struct sprof_time_bound bound, const struct sprof_time_bound *last,
                            uint64_t start_ns, uint64_t end_ns)
{
    uint64_t later_ns = next_after(bound, end_ns);
    uint64_t earlier_ns = on_day(bound, later_ns, -1);
    uint64_t reach_ns = last ? next_after(*last, earlier_ns) : earlier_ns;
    return reach_ns >= start_ns || start_ns - reach_ns < later_ns - end_ns ? earlier_ns : later_ns;
}

void sprof_time_window_choose_day(struct sprof_time_window *window, uint64_t end_ns)
{
    uint64_t start_ns = window->origin_ns.value;
    bool ends_by_day = window->to.kind == SPROF_TIME_OF_DAY;
    if (window->from.kind == SPROF_TIME_OF_DAY)
        window->from = (struct sprof_time_bound){
            .kind = SPROF_TIME_DATE,
            .ns = choose_date(window->from, ends_by_day ? &window->to : NULL, start_ns, end_ns)};
    if (!ends_by_day)
        return;
    window->to.ns = window->from.kind == SPROF_TIME_OPEN
                        ? choose_date(window->to, NULL, start_ns, end_ns)
                        : next_after(window->to, sprof_time_window_start(window));
    window->to.kind = SPROF_TIME_DATE;
}

uint64_t sprof_time_window_start(const struct sprof_time_window *window)
{
    return time_of(window, window->from);
}

uint64_t sprof_time_window_end(const struct sprof_time_window *window)
{
    return window->to.kind == SPROF_TIME_OPEN ? UINT64_MAX : time_of(window, window->to);
}

bool sprof_time_window_holds(const struct sprof_time_window *window, uint64_t time_ns)
{
    return time_ns >= sprof_time_window_start(window) &&
           (window->to.kind == SPROF_TIME_OPEN || time_ns < time_of(window, window->to));
}
