#include "support/units.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/vec.h"

struct unit {
    const char *name;
    uint64_t factor;
};

static bool parse(const char *text, const struct unit *units, size_t unit_count, uint64_t *result)
{
    /* strtold alone would also take signs, hexadecimal and "inf". */
    size_t digits = strspn(text, "0123456789.");
    char *end;
    long double number = strtold(text, &end);
    if (digits == 0 || end != text + digits)
        return false;
    end += strspn(end, " ");
    for (size_t i = 0; i < unit_count; i++) {
        if (strcasecmp(end, units[i].name) != 0)
            continue;
        long double scaled = number * (long double)units[i].factor;
        if (scaled >= 0x1p63L)
            return false;
        *result = (uint64_t)(scaled + 0.5L);
        return true;
    }
    return false;
}

bool sprof_parse_count(const char *text, uint64_t *count)
{
    static const struct unit units[] = {{"", 1}, {"k", 1000}, {"m", 1000000}, {"g", 1000000000}};
    size_t digits = strspn(text, "0123456789.");
    bool bare_fraction = text[digits] == '\0' && strchr(text, '.');
    return !bare_fraction && parse(text, units, SPROF_COUNT_OF(units), count);
}

bool sprof_parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {{"", 1},
                                        {"b", 1},
                                        {"k", 1 << 10},
                                        {"kb", 1 << 10},
                                        {"kib", 1 << 10},
                                        {"m", 1 << 20},
                                        {"mb", 1 << 20},
                                        {"mib", 1 << 20},
                                        {"g", 1 << 30},
                                        {"gb", 1 << 30},
                                        {"gib", 1 << 30},
                                        {"t", 1ULL << 40},
                                        {"tb", 1ULL << 40},
                                        {"tib", 1ULL << 40}};
    return parse(text, units, SPROF_COUNT_OF(units), bytes);
}

bool sprof_parse_time(const char *text, uint64_t *ns)
{
    static const struct unit units[] = {{"ns", 1},
                                        {"us", 1000},
                                        {"ms", 1000000},
                                        {"", 1000000000},
                                        {"s", 1000000000},
                                        {"m", 60000000000},
                                        {"min", 60000000000},
                                        {"h", 3600000000000},
                                        {"d", 86400000000000}};
    return parse(text, units, SPROF_COUNT_OF(units), ns);
}

struct sprof_size_text sprof_format_size(uint64_t bytes)
{
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < SPROF_COUNT_OF(names); unit++)
        size /= 1024;
    struct sprof_size_text result;
    snprintf(result.text, sizeof(result.text), "%.*f %s", unit > 0, size, names[unit]);
    return result;
}
