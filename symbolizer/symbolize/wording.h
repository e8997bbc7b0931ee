/* Puts answers into the text that addr2line prints. */
#ifndef SPROF_SYMBOLIZE_WORDING_H
#define SPROF_SYMBOLIZE_WORDING_H

#include "support/buffer.h"
#include "support/map.h"
#include "symbolize/raw_frames.h"

struct sprof_wording {
    unsigned address_digits;
    bool demangle;
    /* The caller sets the above and zeroes the rest. */
    struct sprof_buffer text; /* `failed` when memory has run out */
    struct sprof_buffer demangled;
    struct sprof_map shown;
    struct sprof_arena shown_texts;
};

/* Appends to `text`. The frames' strings must outlive the wording. */
void sprof_word_answer(struct sprof_wording *wording, uint64_t address,
                       const struct sprof_raw_frame *frames, uint32_t count);
void sprof_wording_clear(struct sprof_wording *wording);

#endif
