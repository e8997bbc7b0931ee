#ifndef SPROF_TESTS_SANITIZER_H
#define SPROF_TESTS_SANITIZER_H

#include <stdbool.h>

/* ASan and TSan bring their own allocator, and reserve terabytes of addresses. */
bool is_sanitized(void);

#endif
