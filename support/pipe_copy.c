#include "support/pipe_copy.h"

#include <errno.h>
#include <fcntl.h>

#include "support/draft.h"
#include "support/file.h"

enum {
    COPY_STEP = 64 << 10
};

FILE *sprof_open_nameless_file(void)
{
    int folder_fd = open(sprof_temporary_folder(), O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sprof_draft draft = {.fd = -1};
    bool opened = folder_fd >= 0 && sprof_draft_open(&draft, folder_fd, NULL);
    sprof_close_keeping_errno(folder_fd);
    FILE *file = opened ? fdopen(draft.fd, "w+b") : NULL;
    if (!file)
        sprof_draft_close(&draft);
    return file;
}

FILE *sprof_pipe_copy(const void *head, size_t head_size, FILE *source)
{
    FILE *copy = sprof_open_nameless_file();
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
