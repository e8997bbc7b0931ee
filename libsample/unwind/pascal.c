#include "unwind/pascal.h"

#include <dwarf.h>
#include <string.h>

#include "support/cursor.h"

enum {
    FIELD = sizeof(uint32_t),
    /* A wide pointer to the CIE, the function's start and its size. */
    WIDE_FDE_SIZE = 3 * sizeof(uint64_t)
};

static uint32_t field_at(const uint8_t *bytes)
{
    struct sprof_cursor field = sprof_cursor_over(bytes, FIELD);
    return sprof_cursor_u32(&field);
}

/* An FDE's pointer to its CIE takes 8 bytes where it should take 4. Read as the standard says, its
 * function would then start at a multiple of 4 GiB. Zeros also lie between one unit's entries and
 * the next's, and those become no-ops at the end of the entry before. */
void sprof_repair_pascal_entries(uint8_t *section, size_t size)
{
    for (size_t at = 0; size - at >= (size_t)2 * FIELD;) {
        uint32_t length = field_at(section + at);
        uint8_t *body = section + at + FIELD;
        if (length < FIELD || length > size - at - FIELD)
            return;
        uint8_t *excess = body + FIELD;
        if (field_at(body) != DW_CIE_ID_32 && length >= WIDE_FDE_SIZE && field_at(excess) == 0 &&
            field_at(excess + FIELD) != 0) {
            memmove(excess, excess + FIELD, length - 2 * FIELD);
            memset(body + length - FIELD, DW_CFA_nop, FIELD);
        }
        while (size - at - FIELD - length >= FIELD && field_at(body + length) == 0)
            length += FIELD;
        memcpy(section + at, &length, FIELD);
        at += FIELD + length;
    }
}
