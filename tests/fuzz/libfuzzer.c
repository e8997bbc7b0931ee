/* Runs the target that SPROF_FUZZ_TARGET names, in the current folder. See scripts/fuzz. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/target.h"

static const struct fuzz_target *named_target(void)
{
    const char *name = getenv("SPROF_FUZZ_TARGET");
    const struct fuzz_target *const *target = fuzz_targets;
    while (name && *target && strcmp((*target)->name, name) != 0)
        target++;
    promise(name && *target);
    return *target;
}

/* NOLINTBEGIN(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
/* NOLINTEND(readability-identifier-naming) */
{
    static const struct fuzz_target *target;
    if (!target)
        target = named_target();
    target->run(data, size);
    return 0;
}
