#include "analysis/jit_names.h"

#include <string.h>

#include "support/vec.h"

static size_t v8_tag_size(const char *name)
{
    static const char *const tags[] = {
        "JS:", "Eval:", "Script:", "Function:", "LazyCompile:", "InterpretedFunction:"};
    for (size_t i = 0; i < SPROF_COUNT_OF(tags); i++)
        if (strncmp(name, tags[i], strlen(tags[i])) == 0)
            return strlen(tags[i]);
    return 0;
}

/* Of V8's WebAssembly, and of .NET. */
static size_t size_without_tier(const char *name)
{
    static const char *const tiers[] = {"-liftoff",           "-turbofan",
                                        "[PreJIT]",           "[MinOptJitted]",
                                        "[QuickJitted]",      "[Optimized]",
                                        "[OptimizedTier1]",   "[OptimizedTier1OSR]",
                                        "[InstrumentedTier]", "[InstrumentedTierOptimized]"};
    size_t size = strlen(name);
    for (size_t i = 0; i < SPROF_COUNT_OF(tiers); i++)
        if (size > strlen(tiers[i]) && strcmp(name + size - strlen(tiers[i]), tiers[i]) == 0)
            return size - strlen(tiers[i]);
    return size;
}

/* Leaves out a last ":NUMBER". */
static size_t size_without_number(const char *name, size_t size)
{
    size_t start = size;
    while (start > 0 && name[start - 1] >= '0' && name[start - 1] <= '9')
        start--;
    return start > 0 && start < size && name[start - 1] == ':' ? start - 1 : size;
}

static void put_v8_function(struct sprof_buffer *out, const char *name)
{
    name += strspn(name, "~^+*'");
    size_t size = size_without_number(name, size_without_number(name, size_without_tier(name)));
    const char *script = strstr(name, " file:///");
    script = script ? script : strstr(name, " /");
    const char *rest = name;
    if (script) {
        sprof_buffer_bytes(out, name, (size_t)(script + 1 - name));
        rest = strrchr(script, '/') + 1;
    }
    sprof_buffer_bytes(out, rest, (size_t)(name + size - rest));
}

void sprof_put_plain_jit_name(struct sprof_buffer *out, const char *name)
{
    size_t tag_size = v8_tag_size(name);
    sprof_buffer_bytes(out, name, tag_size ? tag_size : size_without_tier(name));
    if (tag_size)
        put_v8_function(out, name + tag_size);
    sprof_buffer_string(out, "");
}
