#include "unwind/lookup.h"

#include "support/elf_file.h"
#include "support/warm.h"

struct sprof_unwinder *sprof_unwinder_new(void)
{
    struct sprof_unwinder *unwinder = calloc(1, sizeof(*unwinder));
    if (unwinder && (unwinder->remote = sprof_remote_new()))
        return unwinder;
    free(unwinder);
    return NULL;
}

void sprof_unwinder_free(struct sprof_unwinder *unwinder)
{
    if (unwinder)
        sprof_remote_free(unwinder->remote);
    free(unwinder);
}

void sprof_unwinder_warm(const struct sprof_unwinder *unwinder)
{
    sprof_warm(unwinder->recent, sizeof(unwinder->recent));
}

bool sprof_frames_insert(struct sprof_frames *frames, uint32_t index, struct sprof_user_frame frame)
{
    bool has_room = frames->count < frames->limit;
    frames->count += has_room;
    if (index < frames->count) {
        memmove(&frames->items[index + 1], &frames->items[index],
                (frames->count - 1 - index) * sizeof(frame));
        frames->items[index] = frame;
    }
    return has_room;
}

static uint64_t file_offset_in(const struct sprof_mapping *mapping, uint64_t runtime_addr)
{
    return runtime_addr - mapping->start + mapping->offset;
}

struct sprof_table_addr sprof_table_addr_of(const struct sprof_process *process,
                                            uint64_t runtime_addr)
{
    const struct sprof_mapping *mapping = sprof_process_mapping(process, runtime_addr);
    struct sprof_table_addr code = {0};
    if (mapping && sprof_elf_addr_of_offset(sprof_image_elf(mapping->image),
                                            file_offset_in(mapping, runtime_addr), &code.elf_addr))
        code.table = sprof_unwind_table_of(mapping->image);
    return code;
}

uint64_t sprof_callee_of(const struct sprof_process *process, uint64_t return_addr)
{
    struct sprof_table_addr code = sprof_table_addr_of(process, return_addr);
    uint64_t callee =
        code.table ? sprof_text_callee(sprof_unwind_table_text(code.table), code.elf_addr) : 0;
    return callee ? callee - code.elf_addr + return_addr : 0;
}

const struct sprof_rule *sprof_rule_in_image(struct sprof_unwinder *unwinder,
                                             const struct sprof_process *process,
                                             uint64_t runtime_addr)
{
    static const struct sprof_rule unmapped = {.kind = SPROF_RULE_UNMAPPED};
    static const struct sprof_rule jit = {.kind = SPROF_RULE_JIT};
    static const struct sprof_rule no_file = {.kind = SPROF_RULE_NO_FILE};

    const struct sprof_mapping *mapping = sprof_process_mapping(process, runtime_addr);
    if (!mapping)
        return &unmapped;
    struct sprof_unwind_table *table = sprof_unwind_table_of(mapping->image);
    if (!table)
        return mapping->image->module.kind == SPROF_MODULE_JIT ? &jit : &no_file;
    return sprof_unwind_table_rule(table, unwinder->remote, file_offset_in(mapping, runtime_addr));
}

bool sprof_unwind_is_root(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                          struct sprof_user_frame outermost)
{
    if (sprof_rule_of(unwinder, process, outermost)->kind == SPROF_RULE_OUTERMOST)
        return true;
    struct sprof_table_addr code = sprof_table_addr_of(process, sprof_lookup_addr(outermost));
    return code.table && sprof_unwind_table_is_root(code.table, code.elf_addr);
}
