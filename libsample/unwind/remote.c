#include "unwind/remote.h"

#include <libunwind.h>

/* Exported, but declared in no installed header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int need_unwind_info, void *context);

/* CFI is read a byte at a time. The limit ends an expression that loops. */
enum {
    MAX_READS = 1 << 16
};

/* libunwind sees the image at this address, clear of any stack, wherever it was really loaded. */
#define IMAGE_BASE (UINT64_C(1) << 60)
#define INDEX_ADDR (IMAGE_BASE - SPROF_WORD)

/* The made-up stack on which rules are checked: no two of its registers or words are alike. */
#define PROBE_BASE (UINT64_C(1) << 46)
#define PROBE_SPACING (UINT64_C(1) << 33)
#define PROBE_WORD(addr) ((addr) ^ PROBE_BASE)

struct step {
    const struct sprof_eh_frame *eh_frame;
    uint64_t elf_addr;
    const struct sprof_span *stack; /* NULL for the made-up one */
    const struct sprof_registers *registers;
    struct sprof_index_entry entry; /* the whole of the index that libunwind is shown */
    unsigned reads;
    bool is_searching;
    bool found_cfi;
    bool left_copy;
    bool below_copy;
};

/* Words are aligned, so they may overhang either end of the section. */
static bool read_cfi(const struct sprof_span *section, uint64_t elf_addr, unw_word_t *word)
{
    if (sprof_span_word(section, elf_addr, word))
        return true;
    bool overlaps = false;
    *word = 0;
    for (unsigned i = 0; i < SPROF_WORD; i++) {
        uint64_t offset = elf_addr + i - section->start;
        if (offset < section->size) {
            *word |= (uint64_t)section->bytes[offset] << (8 * i);
            overlaps = true;
        }
    }
    return overlaps;
}

static bool read_image(const struct step *step, uint64_t elf_addr, unw_word_t *word)
{
    /* It also reads personality pointers while searching, and on arm64 the instruction, to spot a
     * signal frame. Zero will do for both. */
    return read_cfi(&step->eh_frame->section, elf_addr, word) || step->is_searching ||
           elf_addr == step->elf_addr;
}

static int access_memory(unw_addr_space_t space, unw_word_t addr, unw_word_t *word, int write,
                         void *context)
{
    (void)space;
    struct step *step = context;
    if (write || ++step->reads > MAX_READS)
        return -UNW_EINVAL;
    if (addr == INDEX_ADDR) {
        memcpy(word, &step->entry, sizeof(*word));
        return 0;
    }
    if (addr >= IMAGE_BASE || step->is_searching)
        return read_image(step, addr - IMAGE_BASE, word) ? 0 : -UNW_EINVAL;
    if (!step->stack) {
        *word = PROBE_WORD(addr);
        return 0;
    }
    if (sprof_span_word(step->stack, addr, word))
        return 0;
    step->left_copy = true;
    step->below_copy = addr < step->stack->start;
    return -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *context)
{
    (void)space;
    const struct step *step = context;
    if (write || number < 0 || number >= SPROF_REG_COUNT)
        return -UNW_EBADREG;
    *value = number == SPROF_REG_PC ? IMAGE_BASE + step->elf_addr : step->registers->value[number];
    return 0;
}

/* Never answers UNW_ENOINFO, which would make libunwind guess. */
static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *context)
{
    struct step *step = context;
    unw_dyn_info_t table = {
        .start_ip = ip,
        .end_ip = ip + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = IMAGE_BASE + step->eh_frame->index_base,
                  .table_data = INDEX_ADDR,
                  .table_len = 1},
    };
    if (ip < IMAGE_BASE || ip == UINT64_MAX)
        return -UNW_EINVAL;
    step->is_searching = true;
    step->found_cfi = search_unwind_table(space, ip, &table, info, need_unwind_info, step) == 0;
    step->is_searching = false;
    return step->found_cfi ? 0 : -UNW_EINVAL;
}

static void release_procedure(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space, (void)info, (void)context;
}

static int find_no_dynamic_info(unw_addr_space_t space, unw_word_t *addr, void *context)
{
    (void)space, (void)context;
    *addr = 0;
    return -UNW_ENOINFO;
}

static int access_no_float(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value,
                           int write, void *context)
{
    (void)space, (void)number, (void)write, (void)context;
    *value = 0;
    return -UNW_EBADREG;
}

struct unw_addr_space *sprof_remote_new(void)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_procedure,
        .put_unwind_info = release_procedure,
        .get_dyn_info_list_addr = find_no_dynamic_info,
        .access_mem = access_memory,
        .access_reg = access_register,
        .access_fpreg = access_no_float,
    };
    return unw_create_addr_space(&accessors, 0);
}

void sprof_remote_free(struct unw_addr_space *remote)
{
    if (remote)
        unw_destroy_addr_space(remote);
}

/* On arm64, CFI that it cannot read, as for signed return addresses, makes it fall back on the link
 * register and leave the stack pointer alone. */
static bool is_guess(const struct sprof_registers *frame, const struct sprof_registers *caller)
{
    return SPROF_HAS_LINK_REGISTER && caller->value[SPROF_REG_SP] == frame->value[SPROF_REG_SP] &&
           caller->value[SPROF_REG_PC] == frame->value[SPROF_REG_RETURN];
}

static bool take_step(struct unw_addr_space *remote, struct step *step,
                      struct sprof_registers *caller)
{
    size_t rank = sprof_eh_frame_rank(step->eh_frame, step->elf_addr);
    if (rank == 0)
        return false;
    step->entry = sprof_eh_frame_entry(step->eh_frame, rank - 1);
    unw_cursor_t cursor;
    if (unw_init_remote(&cursor, remote, step) != 0 || unw_step(&cursor) <= 0 || !step->found_cfi ||
        step->left_copy)
        return false;
    for (int i = 0; i < SPROF_REG_COUNT; i++) {
        step->below_copy = false;
        if (unw_get_reg(&cursor, i, &caller->value[i]) != 0)
            caller->value[i] = step->below_copy ? step->registers->value[i] : SPROF_UNKNOWN_VALUE;
    }
    /* On arm64 it leaves the PC's own register behind, and keeps the caller's address here. */
    unw_get_reg(&cursor, UNW_REG_IP, &caller->value[SPROF_REG_PC]);
    return !is_guess(step->registers, caller);
}

enum sprof_stack_end sprof_remote_step(struct unw_addr_space *remote,
                                       const struct sprof_eh_frame *eh_frame, uint64_t elf_addr,
                                       const struct sprof_span *stack,
                                       struct sprof_registers *registers)
{
    struct step step = {
        .eh_frame = eh_frame, .elf_addr = elf_addr, .stack = stack, .registers = registers};
    struct sprof_registers caller;
    if (!take_step(remote, &step, &caller))
        return step.left_copy && !step.below_copy ? SPROF_STACK_CUT_COPY : SPROF_STACK_CUT_INVALID;
    *registers = caller;
    return SPROF_STEPPED;
}

bool sprof_remote_disputes(struct unw_addr_space *remote, const struct sprof_eh_frame *eh_frame,
                           uint64_t elf_addr, const struct sprof_rule *rule)
{
    struct sprof_registers probe;
    for (unsigned i = 0; i < SPROF_REG_COUNT; i++)
        probe.value[i] = PROBE_BASE + (i + 1) * PROBE_SPACING;
    struct step step = {.eh_frame = eh_frame, .elf_addr = elf_addr, .registers = &probe};
    struct sprof_registers caller;
    if (!take_step(remote, &step, &caller))
        return false;

    uint64_t cfa = sprof_displace(probe.value[rule->cfa_register], rule->cfa_offset);
    uint64_t return_addr = rule->return_offset
                               ? PROBE_WORD(sprof_displace(cfa, rule->return_offset))
                               : probe.value[SPROF_REG_RETURN];
    for (size_t i = 0; i < rule->saved_count; i++)
        probe.value[rule->saved[i].number] =
            PROBE_WORD(sprof_displace(cfa, (int64_t)rule->saved[i].words * SPROF_WORD));
    bool agrees = caller.value[SPROF_REG_SP] == cfa && caller.value[SPROF_REG_PC] == return_addr;
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++)
        agrees &=
            caller.value[sprof_arch_callee_saved[i]] == probe.value[sprof_arch_callee_saved[i]];
    return !agrees;
}
