#include "analysis/dates.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "support/clock.h"

static struct sprof_date_text format_time(uint64_t time_ns,
                                          struct tm *(*split)(const time_t *, struct tm *),
                                          const char *format, int digits)
{
    struct sprof_date_text date = {""};
    time_t seconds = (time_t)(time_ns / SPROF_NS_PER_S);
    struct tm parts;
    if (!split(&seconds, &parts))
        return date;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    size_t size = strftime(date.text, sizeof(date.text) / 2, format, &parts);
#pragma GCC diagnostic pop
    snprintf(date.text + size, sizeof(date.text) - size, ".%09u",
             (unsigned)(time_ns % SPROF_NS_PER_S));
    date.text[size + (digits > 0 ? 1 + (size_t)digits : 0)] = '\0';
    return date;
}

struct sprof_date_text sprof_local_time(uint64_t time_ns, const char *format, int digits)
{
    tzset();
    return format_time(time_ns, localtime_r, format, digits);
}

struct sprof_date_text sprof_local_date(uint64_t time_ns)
{
    return sprof_local_time(time_ns, "%F %T %Z", 0);
}

struct sprof_date_text sprof_local_span(uint64_t from_ns, uint64_t to_ns)
{
    bool is_round = from_ns % SPROF_NS_PER_S == 0 && to_ns % SPROF_NS_PER_S == 0;
    int digits = is_round || to_ns - from_ns >= 10 * SPROF_NS_PER_S ? 0 : 3;
    bool is_one_day =
        strcmp(sprof_local_time(from_ns, "%F", 0).text, sprof_local_time(to_ns, "%F", 0).text) == 0;
    struct sprof_date_text span;
    snprintf(span.text, sizeof(span.text), "%.40s to %.40s %.16s",
             sprof_local_time(from_ns, "%F %T", digits).text,
             sprof_local_time(to_ns, is_one_day ? "%T" : "%F %T", digits).text,
             sprof_local_time(to_ns, "%Z", 0).text);
    return span;
}

struct sprof_date_text sprof_iso_date(uint64_t time_ns)
{
    struct sprof_date_text date;
    snprintf(date.text, sizeof(date.text), "%.64sZ",
             format_time(time_ns, gmtime_r, "%FT%T", 3).text);
    return date;
}
