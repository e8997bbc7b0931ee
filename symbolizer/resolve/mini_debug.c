#include "resolve/mini_debug.h"

#include <lzma.h>

#include "support/vec.h"

enum {
    MAX_SIZE = 256 << 20, /* of the result, and of the decoder's memory */
    STEP = 64 << 10
};

static lzma_ret inflate(struct sprof_cursor packed, struct sprof_object *mini)
{
    SPROF_VEC(uint8_t) bytes = {0};
    lzma_stream stream = {.next_in = packed.at, .avail_in = packed.left};
    lzma_ret status = lzma_stream_decoder(&stream, MAX_SIZE, 0);
    while (status == LZMA_OK && bytes.count < MAX_SIZE) {
        if (!sprof_vec_reserve(&bytes, bytes.count + STEP)) {
            status = LZMA_MEM_ERROR;
            break;
        }
        stream.next_out = bytes.items + bytes.count;
        stream.avail_out = STEP;
        status = lzma_code(&stream, LZMA_FINISH);
        bytes.count += STEP - stream.avail_out;
    }
    lzma_end(&stream);
    if (status == LZMA_STREAM_END) {
        const void *image = sprof_arena_copy(&mini->inflated, bytes.items, bytes.count);
        mini->elf = image ? sprof_elf_from_memory(image, bytes.count) : NULL;
        status = image ? status : LZMA_MEM_ERROR;
    }
    sprof_vec_free(&bytes);
    return status;
}

bool sprof_open_mini_debug_info(const struct sprof_object *binary, struct sprof_object *mini,
                                struct sprof_findings *findings)
{
    struct sprof_cursor packed =
        sprof_section_bytes(sprof_elf_section(binary->elf, ".gnu_debugdata"));
    if (packed.left == 0)
        return false;
    sprof_allocated(findings, inflate(packed, mini) != LZMA_MEM_ERROR);
    if (mini->elf)
        return true;
    findings->corrupt = true;
    sprof_object_close(mini);
    return false;
}
