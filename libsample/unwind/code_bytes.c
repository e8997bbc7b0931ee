#include "unwind/code_bytes.h"

#define STARTS_WITH(code, bytes) (memcmp((code), (bytes), sizeof(bytes) - 1) == 0)

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_FP "\x55"
#define SET_FP "\x48\x89\xe5"
#define RET "\xc3"

enum {
    CALL_DIRECT = 0xe8,
    CALL_DIRECT_SIZE = 5,
    MAX_CALL_SIZE = 7, /* without prefixes */
    INT3 = 0xcc,
    PUSH_BYTE = 0x6a,
    FUNCTION_ALIGNMENT = 16,
    CHUNK_SIZE = 2048,
    MAX_FUNCTION_SIZE = 128 << 10,
    SURVEY_CHUNKS = 64,
    SURVEY_CALLS_IN_CHUNK = 4,
    MIN_FRAMED_CALLEES = 8,
    MIN_FRAMED_PERCENT = 75
};

static bool is_prologue(const uint8_t *code)
{
    return STARTS_WITH(code, PUSH_FP SET_FP);
}

struct callees {
    size_t count;
    size_t framed;
    size_t after_int3;
};

/* The bytes are not decoded, but few that only look like a call lead to an aligned address. */
static void survey_chunk(const struct sprof_image *image, const Elf64_Phdr *text, uint64_t offset,
                         struct callees *callees)
{
    uint8_t code[CHUNK_SIZE];
    size_t size = SPROF_MIN(sizeof(code), text->p_offset + text->p_filesz - offset);
    if (!sprof_image_read(image, offset, code, size))
        return;
    size_t enough = callees->count + SURVEY_CALLS_IN_CHUNK;
    for (size_t i = 0; i + CALL_DIRECT_SIZE <= size && callees->count < enough; i++) {
        int32_t distance;
        memcpy(&distance, &code[i + 1], sizeof(distance));
        uint64_t target = sprof_displace(offset + i + CALL_DIRECT_SIZE, distance);
        uint8_t bytes[1 + sizeof(ENDBR64 PUSH_FP SET_FP)];
        if (code[i] != CALL_DIRECT || target % FUNCTION_ALIGNMENT != 0 ||
            target - text->p_offset >= text->p_filesz ||
            !sprof_image_read(image, target - 1, bytes, sizeof(bytes)))
            continue;
        const uint8_t *entry = bytes + 1;
        callees->after_int3 += bytes[0] == INT3;
        const uint8_t *first = STARTS_WITH(entry, ENDBR64) ? entry + strlen(ENDBR64) : entry;
        bool is_plt_stub = first[0] == 0xff || first[0] == 0xf2;
        callees->count += !is_plt_stub;
        callees->framed += is_prologue(first);
    }
}

static struct sprof_prologue_survey survey_image(const struct sprof_image *image)
{
    struct callees callees = {0};
    GElf_Phdr text;
    for (int i = 0; gelf_getphdr(sprof_image_elf(image), i, &text); i++) {
        if (text.p_type != PT_LOAD || !(text.p_flags & PF_X))
            continue;
        uint64_t stride = SPROF_MAX(text.p_filesz / SURVEY_CHUNKS, CHUNK_SIZE / 8);
        for (uint64_t at = 0; at < text.p_filesz; at += stride)
            survey_chunk(image, &text, text.p_offset + at, &callees);
    }
    return (struct sprof_prologue_survey){
        .is_done = true,
        .keeps_frame_pointers = callees.framed >= MIN_FRAMED_CALLEES &&
                                100 * callees.framed >= MIN_FRAMED_PERCENT * callees.count,
        .pads_with_int3 = 2 * callees.after_int3 > callees.count};
}

static bool starts_nop(const uint8_t *code)
{
    return code[0] == 0x90 || code[0] == 0x66 || STARTS_WITH(code, "\x0f\x1f");
}

/* Whether the FUNCTION_ALIGNMENT bytes before `code` end as the last of a function do. Nops also
 * align loops, so they count only where nothing else pads. */
static bool follows_padding(const uint8_t *code, bool pads_with_int3)
{
    if (pads_with_int3)
        return code[-1] == INT3 && code[-2] == INT3;
    for (const uint8_t *at = code - FUNCTION_ALIGNMENT; at < code; at++) {
        if (STARTS_WITH(at, RET) && (at + 1 == code || starts_nop(at + 1)))
            return true;
    }
    return false;
}

/* Looks back for a prologue, as far as the end of the function before. Gives the byte that follows
 * it, or -1 without one. */
static int byte_after_prologue(const struct sprof_image *image, uint64_t file_offset,
                               bool pads_with_int3)
{
    enum {
        MARGIN = FUNCTION_ALIGNMENT
    };
    uint8_t bytes[MARGIN + CHUNK_SIZE + MARGIN];
    for (uint64_t end = file_offset + 1;
         end > MARGIN && file_offset + 1 - end < MAX_FUNCTION_SIZE;) {
        size_t size = SPROF_MIN(end - MARGIN, (uint64_t)CHUNK_SIZE);
        uint64_t start = end - size;
        if (!sprof_image_read(image, start - MARGIN, bytes, MARGIN + size + MARGIN))
            return -1;
        for (size_t i = size; i-- > 0;) {
            const uint8_t *code = &bytes[MARGIN + i];
            if (is_prologue(code))
                return code[strlen(PUSH_FP SET_FP)];
            if ((start + i) % FUNCTION_ALIGNMENT == 0 && follows_padding(code, pads_with_int3))
                return -1;
        }
        end = start;
    }
    return -1;
}

/* False unless a prologue has yet to finish at the offset. */
static bool rule_in_prologue(const struct sprof_image *image, uint64_t file_offset,
                             struct sprof_rule *rule)
{
    uint8_t bytes[1 + sizeof(ENDBR64 PUSH_FP SET_FP)];
    if (!sprof_image_read(image, file_offset - 1, bytes, sizeof(bytes)))
        return false;
    const uint8_t *code = bytes + 1;
    bool has_pushed = is_prologue(bytes);
    if (!has_pushed && !is_prologue(code) && !STARTS_WITH(code, ENDBR64 PUSH_FP SET_FP))
        return false;
    *rule = (struct sprof_rule){.kind = SPROF_RULE_OFFSETS,
                                .cfa_register = SPROF_REG_SP,
                                .cfa_offset = SPROF_WORD * (1 + has_pushed),
                                .return_offset = -SPROF_WORD};
    return true;
}

struct sprof_rule sprof_v8_builtin_rule(const struct sprof_image *image, uint64_t file_offset)
{
    struct sprof_rule rule = {.kind = SPROF_RULE_V8_BUILTIN};
    if (SPROF_HAS_LINK_REGISTER)
        return rule;
    int next = byte_after_prologue(image, file_offset, true);
    rule.cfa_register = next >= 0 ? SPROF_REG_FP : SPROF_REG_SP;
    rule.keeps_frame_pointer = next >= 0 && next != PUSH_BYTE;
    return rule;
}

bool sprof_prologue_rule(struct sprof_prologue_survey *survey, const struct sprof_image *image,
                         uint64_t file_offset, struct sprof_rule *rule)
{
    /* On arm64 a frame record does not say where its frame ends. */
    if (SPROF_HAS_LINK_REGISTER)
        return false;
    if (!survey->is_done)
        *survey = survey_image(image);
    if (!survey->keeps_frame_pointers)
        return false;
    if (!rule_in_prologue(image, file_offset, rule))
        rule->keeps_frame_pointer =
            byte_after_prologue(image, file_offset, survey->pads_with_int3) >= 0;
    return true;
}

bool sprof_direct_call_before(const struct sprof_image *image, uint64_t file_offset,
                              int32_t *distance)
{
    uint8_t code[CALL_DIRECT_SIZE];
    if (!sprof_image_read(image, file_offset - sizeof(code), code, sizeof(code)))
        return false;
    memcpy(distance, code + 1, sizeof(*distance));
    return code[0] == CALL_DIRECT;
}

/* The length of x86-64's `call r/m64` from its opcode on, or 0 for another instruction. */
static size_t indirect_call_size(const uint8_t *code)
{
    unsigned mode = code[1] >> 6;
    unsigned base = code[1] & 7;
    if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
        return 0;
    if (mode == 3)
        return 2;
    bool has_index = base == 4;
    bool is_absolute = mode == 0 && (has_index ? code[2] & 7 : base) == 5;
    return 2 + has_index + (mode == 2 || is_absolute ? 4 : mode);
}

static bool ends_in_call(const uint8_t *end)
{
    if (SPROF_HAS_LINK_REGISTER) {
        uint32_t word;
        memcpy(&word, end - sizeof(word), sizeof(word));
        /* BL, or BLR with or without authentication. */
        return word >> 26 == 0x25 || (word & 0xfeff0000) == 0xd63f0000;
    }
    for (size_t size = 2; size <= MAX_CALL_SIZE; size++) {
        if (indirect_call_size(end - size) == size)
            return true;
    }
    return end[-CALL_DIRECT_SIZE] == CALL_DIRECT;
}

bool sprof_follows_no_call(const struct sprof_image *image, uint64_t file_offset)
{
    uint8_t code[MAX_CALL_SIZE + 1] = {0};
    return sprof_image_read(image, file_offset - MAX_CALL_SIZE, code, MAX_CALL_SIZE) &&
           !ends_in_call(code + MAX_CALL_SIZE);
}
