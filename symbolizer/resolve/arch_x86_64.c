#include <elf.h>

#include "resolve/arch.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX "\xf2"
#define MOVE_TO_R11D "\x41\xbb"
#define JUMP_INDIRECT "\xff\x25"
#define JUMP_NEAR "\xe9"
#define JUMP_SHORT "\xeb"

const size_t sprof_arch_max_stub_size = 16;

static bool take(struct sprof_cursor *code, const char *opcode)
{
    size_t size = strlen(opcode);
    return code->left >= size && memcmp(code->at, opcode, size) == 0 &&
           sprof_cursor_bytes(code, size);
}

/* A displacement counts from the end of its instruction, where `code` now stands. */
static uint64_t displaced(const struct sprof_cursor *code, uint64_t end_address, int64_t by)
{
    return code->failed ? 0 : end_address - code->left + (uint64_t)by;
}

uint64_t sprof_arch_stub_slot(unsigned machine, struct sprof_cursor code, uint64_t address)
{
    uint64_t end_address = address + code.left;
    take(&code, ENDBR64);
    if (take(&code, MOVE_TO_R11D)) /* mold passes the entry's number */
        sprof_cursor_u32(&code);
    take(&code, BND_PREFIX);
    if (machine != EM_X86_64 || !take(&code, JUMP_INDIRECT))
        return 0;
    int32_t displacement = (int32_t)sprof_cursor_u32(&code);
    return displaced(&code, end_address, displacement);
}

uint64_t sprof_arch_jump_target(unsigned machine, struct sprof_cursor code, uint64_t address)
{
    uint64_t end_address = address + code.left;
    take(&code, ENDBR64);
    bool is_short = take(&code, JUMP_SHORT);
    if (machine != EM_X86_64 || !(is_short || take(&code, JUMP_NEAR)))
        return 0;
    int32_t displacement =
        is_short ? (int8_t)sprof_cursor_u8(&code) : (int32_t)sprof_cursor_u32(&code);
    return displaced(&code, end_address, displacement);
}
