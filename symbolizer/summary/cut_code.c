#include "summary/cut_code.h"

#include <string.h>

enum {
    /* A runtime that keeps frame pointers loses far fewer of its stacks than one in this many. */
    FRAMED_CUT_RATIO = 5
};

/* In samples. */
struct census {
    uint64_t cut_in_generated;
    uint64_t cut_in_cgo;
    uint64_t cut;
    uint64_t entered_generated;
    bool has_jvm;
    bool has_v8;
};

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const struct sprof_function *function_at(const struct sprof_profile *profile, uint32_t stack)
{
    return sprof_profile_place(profile, stack).frames[0].function;
}

static bool is_generated(const struct sprof_profile *profile, uint32_t stack)
{
    if (stack < SPROF_FIRST_STACK)
        return false;
    const struct sprof_function *function = function_at(profile, stack);
    return sprof_catalog_module(profile->catalog, function->module)->kind == SPROF_MODULE_JIT ||
           starts_with(function->name, "Builtins_");
}

static bool holds_go(const struct sprof_profile *profile, uint32_t module)
{
    uint32_t count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    for (uint32_t stack = SPROF_FIRST_STACK; stack < count; stack++) {
        const struct sprof_function *function = function_at(profile, stack);
        if (function->module == module && starts_with(function->name, "runtime."))
            return true;
    }
    return false;
}

enum sprof_cut_code sprof_cut_code_of(const struct sprof_profile *profile, enum sprof_stack_end end)
{
    const struct sprof_catalog *catalog = profile->catalog;
    struct census census = {0};
    uint64_t busiest = 0;
    uint32_t busiest_module = SPROF_NO_ID;
    uint32_t count = sprof_catalog_count(catalog, SPROF_STACKS);
    for (uint32_t stack = SPROF_FIRST_STACK; stack < count; stack++) {
        const struct sprof_function *function = function_at(profile, stack);
        uint32_t caller = sprof_catalog_stack(catalog, stack)->caller;
        uint64_t samples = sprof_profile_samples(profile, sprof_profile_total(profile, stack));
        bool generated = is_generated(profile, stack);
        const struct sprof_module *module = sprof_catalog_module(catalog, function->module);
        census.has_jvm |= strcmp(sprof_module_name(module), "libjvm.so") == 0;
        census.has_v8 |= starts_with(function->name, "Builtins_");
        census.entered_generated += generated && !is_generated(profile, caller) ? samples : 0;
        if (caller != end)
            continue;
        census.cut += samples;
        census.cut_in_generated += generated ? samples : 0;
        census.cut_in_cgo += starts_with(function->name, "runtime.asmcgocall") ? samples : 0;
        busiest_module = samples > busiest ? function->module : busiest_module;
        busiest = SPROF_MAX(busiest, samples);
    }
    if (2 * census.cut_in_cgo > census.cut)
        return SPROF_CUT_IN_CGO;
    if (holds_go(profile, busiest_module))
        return SPROF_CUT_IN_GO;
    if (2 * census.cut_in_generated <= census.cut)
        return SPROF_CUT_IN_OTHER;
    const char *command =
        sprof_run_property(&profile->recordings.items[0].run, SPROF_PROPERTY_COMMAND);
    if (census.has_v8 || (command && strstr(command, "-XX:+PreserveFramePointer")) ||
        FRAMED_CUT_RATIO * census.cut_in_generated < census.entered_generated)
        return SPROF_CUT_IN_FRAMED_JIT;
    return census.has_jvm ? SPROF_CUT_IN_BARE_JVM : SPROF_CUT_IN_JIT;
}
