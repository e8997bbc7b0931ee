#include "sprof/reader.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "store/format.h"
#include "store/replay.h"

static FILE *open_input(const char *path, struct sprof_error *error)
{
    bool is_standard_input = strcmp(path, "-") == 0;
    if (is_standard_input && isatty(STDIN_FILENO)) {
        sprof_error_set(error, "standard input is a terminal, not a recording");
        return NULL;
    }
    FILE *file = is_standard_input ? stdin : fopen(path, "rbe");
    if (!file)
        sprof_error_set(error, "cannot open %s: %m%s", path,
                        errno == ENOENT ? ". Make a recording with sprof record" : "");
    return file;
}

bool sprof_read(const char *path, const struct sprof_read_options *options,
                struct sprof_catalog *catalog, struct sprof_run *run, struct sprof_sink sink,
                struct sprof_error *error)
{
    (void)options;
    FILE *file = open_input(path, error);
    if (!file)
        return false;
    const char *name = file == stdin ? "standard input" : path;
    char magic[SPROF_MAGIC_SIZE] = {0};
    size_t size = fread(magic, 1, sizeof(magic), file);

    bool done;
    if (ferror(file))
        done = sprof_fail(error, "cannot read %s: %m", name);
    else if (size == 0)
        done = sprof_fail(error, "%s is empty", name);
    else if (memcmp(magic, SPROF_FILE_MAGIC, size) == 0)
        done = sprof_replay(file, name, catalog, run, sink, error);
    else
        done = sprof_fail(error, "%s is not an sprof recording", name);
    if (file != stdin)
        fclose(file);
    return done;
}
