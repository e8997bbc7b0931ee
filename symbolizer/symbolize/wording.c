#include "symbolize/wording.h"

#include <libiberty/safe-ctype.h>

#include "support/text.h"
#include "symbolize/demangle.h"

/* A name or path as it is printed. Most are printed many times. */
struct shown {
    const char *text;
    size_t length;
};

static void put(struct sprof_wording *wording, const char *text)
{
    sprof_buffer_bytes(&wording->text, text, strlen(text));
}

/* printf would take as long as finding the answers. */
static inline void put_number(struct sprof_wording *wording, uint64_t number, unsigned base,
                              unsigned min_digits)
{
    char digits[24];
    size_t count = 0;
    for (; number > 0 || count < min_digits; number /= base)
        digits[sizeof(digits) - ++count] = "0123456789abcdef"[number % base];
    sprof_buffer_bytes(&wording->text, digits + sizeof(digits) - count, count);
}

/* One would break the form of the output, or command a terminal. */
static bool has_control_character(const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (ISCNTRL(*at) || (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0))
            return true;
    }
    return false;
}

static const char *text_to_show(struct sprof_wording *wording, const char *raw, bool demangle)
{
    struct sprof_buffer *name = &wording->demangled;
    const char *text =
        demangle && sprof_demangle_whole(name, raw) ? (char *)name->bytes.items : raw;
    if (name->failed)
        return NULL;
    if (!has_control_character(text))
        return text == raw ? raw : sprof_arena_strdup(&wording->shown_texts, text);
    char *printable = sprof_text_printable(text);
    text = printable ? sprof_arena_strdup(&wording->shown_texts, printable) : NULL;
    free(printable);
    return text;
}

static void put_name(struct sprof_wording *wording, const char *raw, bool demangle)
{
    wording->shown.value_size = sizeof(struct shown);
    const uintptr_t key[] = {(uintptr_t)raw, demangle};
    struct shown *shown = sprof_map_put(&wording->shown, key, sizeof(key), NULL);
    if (shown && !shown->text) {
        shown->text = raw ? text_to_show(wording, raw, demangle) : "??";
        shown->length = shown->text ? strlen(shown->text) : 0;
    }
    if (shown && shown->text)
        sprof_buffer_bytes(&wording->text, shown->text, shown->length);
    else
        wording->text.failed = true;
}

static void put_frame(struct sprof_wording *wording, const struct sprof_raw_frame *frame)
{
    put_name(wording, frame->function, wording->demangle);
    put(wording, "\n");
    put_name(wording, frame->at.file, false);
    if (frame->at.line == 0) {
        put(wording, ":?\n");
        return;
    }
    put(wording, ":");
    put_number(wording, frame->at.line, 10, 1);
    if (frame->at.discriminator) {
        put(wording, " (discriminator ");
        put_number(wording, frame->at.discriminator, 10, 1);
        put(wording, ")");
    }
    put(wording, "\n");
}

void sprof_word_answer(struct sprof_wording *wording, uint64_t address,
                       const struct sprof_raw_frame *frames, uint32_t count)
{
    put(wording, "0x");
    put_number(wording, address, 16, wording->address_digits);
    put(wording, count > 0 ? "\n" : "\n??\n??:0\n");
    for (uint32_t i = 0; i < count; i++)
        put_frame(wording, &frames[i]);
}

void sprof_wording_clear(struct sprof_wording *wording)
{
    sprof_buffer_free(&wording->text);
    sprof_buffer_free(&wording->demangled);
    sprof_map_clear(&wording->shown);
    sprof_arena_clear(&wording->shown_texts);
}
