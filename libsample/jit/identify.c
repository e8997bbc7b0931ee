#include "jit/identify.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    RELEASE_SIZE = 4096
};

static enum sprof_jit_runtime runtime_in(const struct sprof_module *module)
{
    static const struct {
        const char *pattern;
        enum sprof_jit_runtime runtime;
    } files[] = {{"libjvm.so", SPROF_JIT_JAVA},
                 {"node", SPROF_JIT_NODE},
                 {"nodejs", SPROF_JIT_NODE},
                 {"libnode.so*", SPROF_JIT_NODE},
                 {"libcoreclr.so", SPROF_JIT_DOTNET}};
    for (size_t i = 0; i < SPROF_COUNT_OF(files); i++)
        if (fnmatch(files[i].pattern, sprof_module_name(module), 0) == 0)
            return files[i].runtime;
    return SPROF_JIT_UNKNOWN;
}

/* Java 8 is "1.8.0". */
static uint32_t version_in_release_file(int fd)
{
    static const char key[] = "JAVA_VERSION=\"";
    char text[RELEASE_SIZE + 1] = "";
    const char *found = read(fd, text, RELEASE_SIZE) > 0 ? strstr(text, key) : NULL;
    if (!found)
        return 0;
    found += strlen(key);
    return (uint32_t)strtoul(found + (strncmp(found, "1.", 2) == 0 ? 2 : 0), NULL, 10);
}

/* The library is in HOME/lib/server, or up to Java 8 in HOME/[jre/]lib/ARCH/server. */
static uint32_t java_version(const struct sprof_jit_origin *origin, const char *library)
{
    static const char *const homes[] = {"../..", "../../..", "../../../.."};
    const char *slash = strrchr(library, '/');
    for (size_t i = 0; slash && i < SPROF_COUNT_OF(homes); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%.*s/%s/release", (int)(slash - library), library, homes[i]);
        int fd = sprof_jit_open_file(origin, path);
        if (fd < 0)
            continue;
        uint32_t version = version_in_release_file(fd);
        close(fd);
        return version;
    }
    return 0;
}

struct sprof_jit_process sprof_jit_identify(const struct sprof_process *process,
                                            const struct sprof_jit_origin *origin)
{
    struct sprof_jit_process identity = {.pid = process->pid,
                                         .started_wall_ns = origin->started_wall_ns};
    for (const struct sprof_mapping *file = sprof_process_next_file(process, 0);
         file && !identity.runtime; file = sprof_process_next_file(process, file->end)) {
        const struct sprof_module *module = &file->image->module;
        identity.runtime = runtime_in(module);
        if (identity.runtime == SPROF_JIT_JAVA)
            identity.version = java_version(origin, module->path);
    }
    return identity;
}
