#ifndef SPROF_TESTS_FAULTS_SANITIZER_H
#define SPROF_TESTS_FAULTS_SANITIZER_H

#include <dlfcn.h>
#include <stdbool.h>

/* ASan and TSan bring their own allocator, and reserve terabytes of addresses. */
static inline bool is_sanitized(void)
{
    return dlsym(RTLD_DEFAULT, "__sanitizer_get_allocated_size");
}

#endif
