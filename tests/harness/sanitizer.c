#include "harness/sanitizer.h"

#include <dlfcn.h>

bool is_sanitized(void)
{
    return dlsym(RTLD_DEFAULT, "__sanitizer_get_allocated_size");
}
