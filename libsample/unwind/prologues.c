#include "unwind/prologues.h"

#define STARTS_WITH(code, bytes) (memcmp((code), (bytes), sizeof(bytes) - 1) == 0)

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define PUSH_FP "\x55"
#define SET_FP "\x48\x89\xe5"
#define RET "\xc3"

enum {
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
static void survey_chunk(struct sprof_text *text, uint64_t start, struct callees *callees)
{
    const uint64_t end = start + CHUNK_SIZE;
    size_t enough = callees->count + SURVEY_CALLS_IN_CHUNK;
    uint64_t target;
    while (callees->count < enough && sprof_text_next_call(text, &start, end, &target)) {
        uint8_t bytes[1 + sizeof(ENDBR64 PUSH_FP SET_FP)];
        if (target % FUNCTION_ALIGNMENT != 0 ||
            !sprof_text_copy(text, target - 1, bytes, sizeof(bytes)))
            continue;
        const uint8_t *entry = bytes + 1;
        callees->after_int3 += bytes[0] == INT3;
        const uint8_t *first = STARTS_WITH(entry, ENDBR64) ? entry + strlen(ENDBR64) : entry;
        bool is_plt_stub = first[0] == 0xff || first[0] == 0xf2;
        callees->count += !is_plt_stub;
        callees->framed += is_prologue(first);
    }
}

static struct sprof_prologue_survey survey_image(struct sprof_text *text)
{
    struct callees callees = {0};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(sprof_image_elf(text->image), i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        uint64_t stride = SPROF_MAX(segment.p_filesz / SURVEY_CHUNKS, CHUNK_SIZE / 8);
        for (uint64_t at = 0; at < segment.p_filesz; at += stride)
            survey_chunk(text, segment.p_vaddr + at, &callees);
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
static int byte_after_prologue(struct sprof_text *text, uint64_t elf_addr, bool pads_with_int3)
{
    uint8_t bytes[3 * FUNCTION_ALIGNMENT];
    const uint8_t *line = bytes + FUNCTION_ALIGNMENT;
    for (uint64_t start = elf_addr - elf_addr % FUNCTION_ALIGNMENT;
         elf_addr - start < MAX_FUNCTION_SIZE; start -= FUNCTION_ALIGNMENT) {
        bool is_inside = sprof_text_copy(text, start - FUNCTION_ALIGNMENT, bytes, sizeof(bytes));
        for (size_t i = SPROF_MIN(elf_addr - start + 1, (uint64_t)FUNCTION_ALIGNMENT); i-- > 0;) {
            if (is_prologue(&line[i]))
                return line[i + strlen(PUSH_FP SET_FP)];
        }
        if (follows_padding(line, pads_with_int3) ||
            (!is_inside && sprof_text_at(text, start - 1).size == 0))
            break;
    }
    return -1;
}

static bool is_int3_boundary(struct sprof_text *text, uint64_t elf_addr)
{
    uint8_t before[2];
    return !sprof_text_copy(text, elf_addr - sizeof(before), before, sizeof(before)) ||
           follows_padding(before + sizeof(before), true);
}

struct sprof_elf_range sprof_between_int3_padding(struct sprof_text *text, uint64_t elf_addr,
                                                  uint64_t reach)
{
    uint64_t start = elf_addr - elf_addr % FUNCTION_ALIGNMENT;
    uint64_t end = start + FUNCTION_ALIGNMENT;
    while (elf_addr - start < reach && !is_int3_boundary(text, start))
        start -= FUNCTION_ALIGNMENT;
    while (end - elf_addr < reach && !is_int3_boundary(text, end))
        end += FUNCTION_ALIGNMENT;
    return (struct sprof_elf_range){start, end};
}

/* False unless a prologue has yet to finish at the address. */
static bool rule_in_prologue(struct sprof_text *text, uint64_t elf_addr, struct sprof_rule *rule)
{
    uint8_t bytes[1 + sizeof(ENDBR64 PUSH_FP SET_FP)];
    sprof_text_copy(text, elf_addr - 1, bytes, sizeof(bytes));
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

struct sprof_rule sprof_v8_builtin_rule(struct sprof_text *text, uint64_t elf_addr)
{
    struct sprof_rule rule = {.kind = SPROF_RULE_V8_BUILTIN};
    if (SPROF_HAS_LINK_REGISTER || rule_in_prologue(text, elf_addr, &rule))
        return rule;
    int next = byte_after_prologue(text, elf_addr, true);
    rule.cfa_register = next >= 0 ? SPROF_REG_FP : SPROF_REG_SP;
    rule.keeps_frame_pointer = next >= 0 && next != PUSH_BYTE;
    return rule;
}

bool sprof_prologue_rule(struct sprof_prologue_survey *survey, struct sprof_text *text,
                         uint64_t elf_addr, struct sprof_rule *rule)
{
    /* On arm64 a frame record does not say where its frame ends. */
    if (SPROF_HAS_LINK_REGISTER)
        return false;
    if (!survey->is_done)
        *survey = survey_image(text);
    if (!survey->keeps_frame_pointers)
        return false;
    if (!rule_in_prologue(text, elf_addr, rule))
        rule->keeps_frame_pointer =
            byte_after_prologue(text, elf_addr, survey->pads_with_int3) >= 0;
    return true;
}
