/* A rule says how to get from a frame to its caller. It holds no address, so one rule serves every
 * process that maps the code. */
#ifndef SPROF_UNWIND_RULE_H
#define SPROF_UNWIND_RULE_H

#include <stddef.h>
#include <string.h>

#include "decode/record.h"
#include "sprof/catalog.h"
#include "unwind/arch.h"

enum {
    SPROF_WORD = 8
};

/* Also what the kernel gives for the registers that it had not saved when an NMI came. */
#define SPROF_UNKNOWN_VALUE UINT64_MAX

enum sprof_rule_kind {
    SPROF_RULE_NO_CFI,
    SPROF_RULE_NO_FILE,
    SPROF_RULE_V8_BUILTIN, /* generated code too, but ahead of time */
    SPROF_RULE_JIT,
    SPROF_RULE_UNMAPPED,
    SPROF_RULE_UNUSABLE, /* there is CFI, but it cannot be followed */
    SPROF_RULE_SWITCHED, /* the caller is on another stack; see go.c for its other fields */
    SPROF_RULE_OUTERMOST,
    SPROF_RULE_OFFSETS,
    SPROF_RULE_CLONE,          /* offsets in the parent; outermost in the child */
    SPROF_RULE_REALIGNED,      /* libunwind while the frame record stands; offsets after */
    SPROF_RULE_LIBUNWIND,      /* more than offsets can say */
    SPROF_RULE_SIGNAL_CONTEXT, /* all registers, in order, `cfa_offset` above the stack pointer */
};

/* The CFA (canonical frame address) is the caller's stack pointer. No padding: rules are keys. */
struct sprof_rule {
    int32_t cfa_offset;
    int32_t return_offset; /* from the CFA; 0: still in the link register */
    uint8_t kind;
    uint8_t cfa_register;
    uint8_t saved_count;
    bool is_signal;
    bool keeps_frame_pointer;
    bool moves_stack; /* as longjmp does: the caller's stack pointer is in `stack_register` */
    uint16_t stack_register;
    struct {
        int16_t words; /* from the CFA */
        uint16_t number;
    } saved[SPROF_CALLEE_SAVED_COUNT];
};

struct sprof_registers {
    uint64_t value[SPROF_REG_COUNT];
};

/* Some bytes of the target's memory. */
struct sprof_span {
    uint64_t start;
    const uint8_t *bytes;
    size_t size;
    const bool *missing_pages; /* as in struct sprof_raw_sample */
};

static inline bool sprof_span_lacks(const struct sprof_span *span, uint64_t addr)
{
    return span->missing_pages[addr / SPROF_STACK_PAGE_SIZE - span->start / SPROF_STACK_PAGE_SIZE];
}

static inline bool sprof_span_word(const struct sprof_span *span, uint64_t addr, uint64_t *word)
{
    uint64_t offset = addr - span->start;
    if (offset >= span->size || span->size - offset < SPROF_WORD)
        return false;
    if (span->missing_pages &&
        (sprof_span_lacks(span, addr) || sprof_span_lacks(span, addr + SPROF_WORD - 1)))
        return false;
    memcpy(word, span->bytes + offset, SPROF_WORD);
    return true;
}

static inline uint64_t sprof_displace(uint64_t addr, int64_t offset)
{
    return addr + (uint64_t)offset;
}

/* True for code that nothing describes, where only a frame pointer can lead on. */
static inline bool sprof_rule_is_missing(const struct sprof_rule *rule)
{
    return rule->kind <= SPROF_RULE_JIT;
}

/* Steps return this, or else the reason why the stack ends. */
#define SPROF_STEPPED SPROF_STACK_END_COUNT

#endif
