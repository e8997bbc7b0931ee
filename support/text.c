#include "support/text.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

enum {
    ESCAPE_SIZE = sizeof("\\xNN") - 1
};

static bool is_control(ucs4_t character)
{
    bool reorders_text = (character >= 0x202a && character <= 0x202e) ||
                         (character >= 0x2066 && character <= 0x2069);
    return character < 0x20 || (character >= 0x7f && character < 0xa0) || reorders_text;
}

static char *escape(const char *bytes, bool controls_too)
{
    char *text = malloc(strlen(bytes) * ESCAPE_SIZE + 1);
    if (!text)
        return NULL;
    char *out = text;
    while (*bytes) {
        ucs4_t character;
        int size = u8_strmbtouc(&character, (const uint8_t *)bytes);
        if (size < 0 || (controls_too && is_control(character))) {
            out += snprintf(out, ESCAPE_SIZE + 1, "\\x%02x", (uint8_t)*bytes++);
        } else {
            out = mempcpy(out, bytes, (size_t)size);
            bytes += size;
        }
    }
    *out = '\0';
    return text;
}

char *sprof_text_utf8(const char *bytes)
{
    return escape(bytes, false);
}

char *sprof_text_printable(const char *bytes)
{
    return escape(bytes, true);
}

size_t sprof_text_width(const char *text)
{
    return (size_t)u8_strwidth((const uint8_t *)text, "UTF-8");
}

size_t sprof_text_fit(const char *text, size_t width)
{
    const uint8_t *at = (const uint8_t *)text;
    ucs4_t character;
    for (const uint8_t *next; (next = u8_next(&character, at)) != NULL; at = next) {
        int columns = uc_width(character, "UTF-8");
        if (columns > 0 && (size_t)columns > width)
            break;
        width -= columns > 0 ? (size_t)columns : 0;
    }
    return (size_t)(at - (const uint8_t *)text);
}
