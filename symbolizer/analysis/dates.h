/* Unix times as text. */
#ifndef SPROF_ANALYSIS_DATES_H
#define SPROF_ANALYSIS_DATES_H

#include <stdint.h>

struct sprof_date_text {
    char text[128];
};

/* In local time, by a strftime format, with so many digits of the second after it. */
struct sprof_date_text sprof_local_time(uint64_t time_ns, const char *format, int digits);

/* Like "2030-01-31 14:00:00 CET". */
struct sprof_date_text sprof_local_date(uint64_t time_ns);

/* Like "2030-01-31 14:00:00 to 14:05:00 CET", and with milliseconds if it is brief. */
struct sprof_date_text sprof_local_span(uint64_t from_ns, uint64_t to_ns);

/* Like "2030-01-31T13:00:00.000Z". */
struct sprof_date_text sprof_iso_date(uint64_t time_ns);

#endif
