#include "fuzz/target.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/files.h"
#include "support/file.h"

#define LIST_TARGET(name) &fuzz_##name,
const struct fuzz_target *const fuzz_targets[] = {FUZZ_TARGETS(LIST_TARGET) NULL};

void add_seed(const void *bytes, size_t size)
{
    static unsigned count;
    char path[64];
    snprintf(path, sizeof(path), SEED_FOLDER "/%03u", count++);
    put_file(path, bytes, size);
}

void break_promise(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

void *exact_copy(const void *bytes, size_t size)
{
    void *copy = malloc(size ? size : 1);
    promise(copy);
    return memcpy(copy, bytes, size);
}

char *text_copy(const void *bytes, size_t size)
{
    char *text = strndup(bytes, size);
    promise(text);
    return text;
}

void touch(const void *bytes, size_t size)
{
    if (size > 0)
        free(exact_copy(bytes, size));
}

void write_input_file(const void *bytes, size_t size)
{
    /* Some file systems flush a file that is cut to nothing and written again. */
    unlink(INPUT_FILE);
    int fd = open(INPUT_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    promise(fd >= 0 && sprof_write_all(fd, bytes, size) && close(fd) == 0);
}
