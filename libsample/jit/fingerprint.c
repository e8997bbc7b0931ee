#include "jit/fingerprint.h"

#include <errno.h>
#include <limits.h>
#include <sys/uio.h>
#include <xxhash.h>

enum {
    WORDS = SPROF_CODE_BLOCK_SIZE / sizeof(uint64_t),
    MOST_PATCHED_WORDS = WORDS / 2
};

static uint64_t fingerprint_of(const uint64_t *words)
{
    uint64_t fingerprint = 0;
    for (size_t i = 0; i < WORDS; i++)
        fingerprint =
            fingerprint << CHAR_BIT | (uint8_t)XXH3_64bits_withSeed(&words[i], sizeof(*words), i);
    return fingerprint;
}

void sprof_read_fingerprints(int32_t pid, struct sprof_code_block *blocks, size_t count)
{
    bool is_in_reach = true;
    for (size_t i = 0; i < count; i++) {
        uint64_t words[WORDS];
        struct iovec here = {words, sizeof(words)};
        struct iovec there = {(void *)(uintptr_t)blocks[i].start, sizeof(words)};
        ssize_t got = is_in_reach ? process_vm_readv(pid, &here, 1, &there, 1, 0) : 0;
        is_in_reach &= got >= 0 || errno == EFAULT;
        blocks[i].fingerprint = got == (ssize_t)sizeof(words) ? fingerprint_of(words) : 0;
    }
}

bool sprof_is_other_code(uint64_t fingerprint, uint64_t other)
{
    unsigned changed = 0;
    for (uint64_t difference = fingerprint ^ other; difference; difference >>= CHAR_BIT)
        changed += (uint8_t)difference != 0;
    return changed > MOST_PATCHED_WORDS;
}
