#include "summary/python.h"

#include <string.h>

/* It is exported, so a stripped interpreter has it too. */
#define INTERPRETER_LOOP "_PyEval_EvalFrameDefault"

enum {
    FIRST_MINOR_WITH_TRAMPOLINES = 12,
    NOTABLE_PERCENT = 10
};

static bool has_trampolines(const struct sprof_module *module)
{
    const char *version = strstr(sprof_module_name(module), "python3.");
    return version &&
           strtoul(version + strlen("python3."), NULL, 10) >= FIRST_MINOR_WITH_TRAMPOLINES;
}

static const struct sprof_function *function_of(const struct sprof_profile *profile, uint32_t stack)
{
    struct sprof_place place = sprof_profile_place_with_libraries(profile, stack);
    return place.frames[place.frame_count - 1].function;
}

/* Without a caller, nothing tells whether there was a trampoline. */
static bool lacks_trampoline(const struct sprof_profile *profile, uint32_t stack)
{
    uint32_t caller = sprof_catalog_stack(profile->catalog, stack)->caller;
    const struct sprof_function *function = function_of(profile, stack);
    return caller >= SPROF_FIRST_STACK && strcmp(function->name, INTERPRETER_LOOP) == 0 &&
           has_trampolines(sprof_catalog_module(profile->catalog, function->module)) &&
           sprof_catalog_module(profile->catalog, function_of(profile, caller)->module)->kind !=
               SPROF_MODULE_JIT;
}

bool sprof_note_python_flag(const struct sprof_profile *profile, struct sprof_error *note)
{
    note->message[0] = '\0';
    if (sprof_has_python_functions(profile->resolver))
        return true;
    uint32_t count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    bool *lacks = calloc(count, sizeof(*lacks));
    if (!lacks)
        return false;
    uint64_t all = 0;
    uint64_t lacking = 0;
    for (uint32_t stack = SPROF_FIRST_STACK; stack < count; stack++) {
        lacks[stack] = lacks[sprof_catalog_stack(profile->catalog, stack)->caller] ||
                       lacks_trampoline(profile, stack);
        uint64_t samples = sprof_profile_samples(profile, sprof_profile_self(profile, stack));
        all += samples;
        lacking += lacks[stack] ? samples : 0;
    }
    free(lacks);
    if (100 * lacking > NOTABLE_PERCENT * all)
        sprof_error_set(note, "Python's functions are not on its stacks: run python with -X perf, "
                              "or set PYTHONPERFSUPPORT=1");
    return true;
}
