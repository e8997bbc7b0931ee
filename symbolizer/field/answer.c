#include "field/answer.h"

#include <string.h>

void sprof_field_names_clear(struct sprof_field_names *names)
{
    for (size_t i = 0; i < sprof_map_count(&names->layouts); i++) {
        struct sprof_type_layout *layout = sprof_map_at(&names->layouts, i);
        sprof_vec_free(&layout->members);
    }
    sprof_map_clear(&names->layouts);
    sprof_map_clear(&names->strings);
}

const char *sprof_field_string(struct sprof_field_names *names, const char *text)
{
    if (!text || !*text)
        return NULL;
    const void *entry = sprof_map_put(&names->strings, text, strlen(text), NULL);
    names->failed |= !entry;
    return entry ? sprof_map_key(entry) : NULL;
}

struct sprof_type_layout *sprof_field_layout(struct sprof_field_names *names,
                                             struct sprof_type_layout model)
{
    model.name = sprof_field_string(names, *model.name ? model.name : "(anonymous)");
    uint64_t key[] = {(uintptr_t)model.name, model.fingerprint};
    bool added = false;
    names->layouts.value_size = sizeof(model);
    struct sprof_type_layout *layout =
        model.name ? sprof_map_put(&names->layouts, key, sizeof(key), &added) : NULL;
    names->failed |= !layout;
    if (layout && added)
        *layout = model;
    return layout;
}

const char *sprof_field_reason(enum sprof_field_status status)
{
    static const char *const reasons[SPROF_FIELD_STATUS_COUNT] = {
        [SPROF_FIELD_NO_ACCESS] = "no memory access",
        [SPROF_FIELD_STACK] = "a saved register or a temporary on the stack",
        [SPROF_FIELD_NO_DEBUG_INFO] = "no debug information",
        [SPROF_FIELD_NO_VARIABLE] = "no variable holds the address",
        [SPROF_FIELD_UNTYPED] = "a pointer to void or to an undefined type",
        [SPROF_FIELD_CAST] = "outside the pointer's type, as after a cast",
        [SPROF_FIELD_CONFLICT] = "one of several types or fields",
        [SPROF_FIELD_INDEXED] = "a computed offset that fits no array",
        [SPROF_FIELD_UNDECLARED] = "a constant, a linker's table or an undescribed global",
        [SPROF_FIELD_UNBOUNDED] = "a block copy or fill",
        [SPROF_FIELD_IN_KERNEL] = "in the kernel",
        [SPROF_FIELD_IN_CALL] = "in a library call",
    };
    return reasons[status];
}
