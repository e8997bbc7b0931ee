#include "sprof/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "import/format.h"
#include "import/import.h"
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

static bool is_perf_folder(FILE *file)
{
    return faccessat(fileno(file), "data", F_OK, 0) == 0;
}

bool sprof_read(const char *path, const struct sprof_read_options *options,
                struct sprof_catalog *catalog, struct sprof_run *run, struct sprof_sink sink,
                struct sprof_error *error)
{
    static const struct sprof_read_options defaults = {0};
    options = options ? options : &defaults;
    FILE *file = open_input(path, error);
    if (!file)
        return false;
    const char *name = file == stdin ? "standard input" : path;
    char magic[SPROF_MAGIC_SIZE] = {0};
    size_t size = fread(magic, 1, sizeof(magic), file);

    bool done;
    if (ferror(file) && errno == EISDIR)
        done = is_perf_folder(file)
                   ? sprof_fail(error, SPROF_PERF_FOLDER_REFUSAL, name)
                   : sprof_fail(error, "cannot read %s: %s", name, strerror(EISDIR));
    else if (ferror(file))
        done = sprof_fail(error, "cannot read %s: %m", name);
    else if (size == 0)
        done = sprof_fail(error, "%s is empty", name);
    else if (memcmp(magic, SPROF_FILE_MAGIC, size) == 0)
        done = sprof_replay(file, name, options, catalog, run, sink, error);
    else if (memcmp(magic, SPROF_PERF_MAGIC, sizeof(magic)) == 0)
        done = sprof_import(file, name, options, catalog, run, sink, error);
    else if (memcmp(magic, SPROF_PERF_BIG_ENDIAN_MAGIC, sizeof(magic)) == 0)
        done = sprof_fail(
            error, "%s is perf.data from a big-endian machine, which sprof does not read", name);
    else if (memcmp(magic, SPROF_PERF_VERSION_1_MAGIC, sizeof(magic)) == 0)
        done = sprof_fail(
            error,
            "%s is perf.data of version 1, which sprof does not read. Record with a newer perf",
            name);
    else
        done = sprof_fail(error, "%s is not an sprof recording or perf.data", name);
    if (file != stdin)
        fclose(file);
    return done;
}
