#include "export/output.h"

static ssize_t write_bytes(void *cookie, const char *bytes, size_t size)
{
    struct sprof_export_file *file = cookie;
    if (!file->is_abandoned && !file->has_failed)
        file->has_failed = !sprof_output_write(&file->output, bytes, size, &file->failure);
    return file->has_failed ? 0 : (ssize_t)size;
}

bool sprof_export_file_start(struct sprof_export_file *file, const char *path,
                             struct sprof_error *error)
{
    *file = (struct sprof_export_file){0};
    if (sprof_output_open(&file->output, path, SPROF_OUTPUT_EXPORT, error)) {
        file->stream = fopencookie(file, "w", (cookie_io_functions_t){.write = write_bytes});
        if (file->stream)
            return true;
        sprof_out_of_memory(error);
    }
    sprof_output_close(&file->output);
    return false;
}

bool sprof_export_file_finish(struct sprof_export_file *file, bool is_wanted,
                              struct sprof_error *error)
{
    file->is_abandoned = !is_wanted;
    (void)fclose(file->stream);
    if (is_wanted && file->has_failed)
        *error = file->failure;
    bool published = is_wanted && !file->has_failed && sprof_output_publish(&file->output, error);
    sprof_output_close(&file->output);
    return published;
}
