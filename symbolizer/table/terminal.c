#include "table/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"

enum {
    HOT_PERCENT = 10,
    WARM_PERCENT = 2
};

enum sprof_ink sprof_heat_ink(double percent)
{
    if (percent < WARM_PERCENT)
        return SPROF_INK_PLAIN;
    return percent < HOT_PERCENT ? SPROF_INK_WARM : SPROF_INK_HOT;
}

/* Writes what printf would, which must be printable already. */
__attribute__((format(printf, 3, 4))) static void
put_formatted(const struct sprof_terminal *terminal, enum sprof_ink ink, const char *format, ...)
{
    static const char *const codes[] = {[SPROF_INK_BOLD] = "1",
                                        [SPROF_INK_FAINT] = "2",
                                        [SPROF_INK_HOT] = "1;31",
                                        [SPROF_INK_WARM] = "33",
                                        [SPROF_INK_SOURCE] = "36"};
    bool coloured = terminal->colour && ink != SPROF_INK_PLAIN;
    if (coloured)
        fprintf(terminal->out, "\033[%sm", codes[ink]);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(terminal->out, format, arguments);
    va_end(arguments);
    if (coloured)
        fputs("\033[0m", terminal->out);
}

size_t sprof_terminal_cut(const struct sprof_terminal *terminal, enum sprof_ink ink,
                          const char *text, size_t width, bool keep_end)
{
    size_t whole = sprof_text_width(text);
    if (whole <= width) {
        put_formatted(terminal, ink, "%s", text);
        return whole;
    }
    if (width == 0)
        return 0;
    if (keep_end) {
        const char *end = text + sprof_text_fit(text, whole - width + 1);
        if (sprof_text_width(end) >= width) /* the cut fell inside a wide character */
            end = text + sprof_text_fit(text, whole - width + 2);
        put_formatted(terminal, ink, "…%s", end);
        return 1 + sprof_text_width(end);
    }
    size_t size = sprof_text_fit(text, width - 1);
    put_formatted(terminal, ink, "%.*s…", (int)size, text);
    return whole - sprof_text_width(text + size) + 1;
}

size_t sprof_terminal_line(const struct sprof_terminal *terminal, enum sprof_ink ink,
                           const char *bytes)
{
    char *text = sprof_text_printable(bytes);
    if (!text)
        return 0;
    sprof_terminal_cut(terminal, ink, text, terminal->width, false);
    fputc('\n', terminal->out);
    free(text);
    return 1;
}

/* A word that is too long stays whole: it may be a path that the reader wants to copy. */
static size_t next_break(const char *text, size_t width)
{
    size_t size = sprof_text_fit(text, width);
    const char *space = text[size] ? memrchr(text, ' ', size + 1) : NULL;
    return space ? (size_t)(space - text) : size + strcspn(text + size, " ");
}

size_t sprof_terminal_paragraph(const struct sprof_terminal *terminal, enum sprof_ink ink,
                                const char *bullet, const char *bytes)
{
    char *text = sprof_text_printable(bytes);
    if (!text)
        return 0;
    size_t indent = sprof_text_width(bullet);
    size_t width = terminal->width > indent ? terminal->width - indent : 1;
    size_t lines = 0;
    const char *rest = text;
    do {
        size_t size = next_break(rest, width);
        put_formatted(terminal, ink, "%*s%.*s", (int)indent, lines++ ? "" : bullet, (int)size,
                      rest);
        fputc('\n', terminal->out);
        rest += size + strspn(rest + size, " ");
    } while (*rest);
    free(text);
    return lines;
}
