/* Numbers as people type and read them. A parser is false unless all of the text is one number
 * that fits; units take any letter case. */
#ifndef SPROF_SUPPORT_UNITS_H
#define SPROF_SUPPORT_UNITS_H

#include <stdbool.h>
#include <stdint.h>

/* 1000, 10k, 2.5M: powers of 1000. */
bool sprof_parse_count(const char *text, uint64_t *count);

/* 4096, 64K, 1.5GiB, 10MB: powers of 1024. */
bool sprof_parse_size(const char *text, uint64_t *bytes);

/* 250ms, 10s, 5m, 2h, 7d; a bare number is seconds. */
bool sprof_parse_time(const char *text, uint64_t *ns);

struct sprof_size_text {
    char text[24];
};

/* Such as "512 B" or "1.5 MiB". */
struct sprof_size_text sprof_format_size(uint64_t bytes);

#endif
