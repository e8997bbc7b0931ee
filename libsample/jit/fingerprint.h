/* A perf map that is written late says what holds an address then. Only the code's own bytes can
 * tell whether the same code held it before. */
#ifndef SPROF_JIT_FINGERPRINT_H
#define SPROF_JIT_FINGERPRINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    SPROF_CODE_BLOCK_SIZE = 64
};

struct sprof_code_block {
    uint64_t start;       /* a multiple of the size */
    uint64_t fingerprint; /* a byte of hash for each word; 0 when it could not be read */
};

static inline uint64_t sprof_code_block_start(uint64_t addr)
{
    return addr - addr % SPROF_CODE_BLOCK_SIZE;
}

/* Sets the fingerprints from a process's memory, for which it may have to wait. */
void sprof_read_fingerprints(int32_t pid, struct sprof_code_block *blocks, size_t count);

/* Whether two differ by more than a runtime's patching of calls can explain. */
bool sprof_is_other_code(uint64_t fingerprint, uint64_t other);

#endif
