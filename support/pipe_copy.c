#include "support/pipe_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    COPY_STEP = 64 << 10
};

static FILE *open_nameless_file(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/sprof-XXXXXX", sprof_temporary_folder());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return NULL;
    unlink(path);
    FILE *file = fdopen(fd, "w+b");
    if (!file)
        close(fd);
    return file;
}

FILE *sprof_pipe_copy(const void *head, size_t head_size, FILE *source)
{
    FILE *copy = open_nameless_file();
    if (!copy)
        return NULL;
    bool copied = fwrite(head, 1, head_size, copy) == head_size;
    char bytes[COPY_STEP];
    while (copied && !feof(source)) {
        size_t size = fread(bytes, 1, sizeof(bytes), source);
        copied = !ferror(source) && fwrite(bytes, 1, size, copy) == size;
    }
    if (copied && fflush(copy) == 0)
        return copy;
    int error_number = errno;
    fclose(copy);
    errno = error_number;
    return NULL;
}
