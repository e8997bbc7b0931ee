#include "load/titles.h"

#include <stdlib.h>
#include <string.h>

/* A title that a process gave itself need not have a space after its name. */
#define NAME_ENDS " \t\r\n:=,;([{<?\"'"

enum {
    /* The kernel keeps this much of a thread's name. */
    MAX_THREAD_NAME = 15
};

/* The words of a command are joined by spaces, so only a file can prove a path with some. */
static size_t program_length(const char *command, const struct sprof_catalog *catalog)
{
    size_t length = strcspn(command, NAME_ENDS);
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_MODULES); id++) {
        const struct sprof_module *module = sprof_catalog_module(catalog, id);
        size_t size = strlen(module->path);
        if (module->kind == SPROF_MODULE_FILE && size > length &&
            strncmp(command, module->path, size) == 0 && strchr(" ", command[size]))
            length = size;
    }
    return length;
}

/* Names such as "V8 Worker" and "kworker/0:1" are no titles, and stay whole. */
static size_t plain_length(const char *name, const char *command, size_t program_size)
{
    size_t size = strlen(name);
    bool starts_command = strncmp(name, command, size) == 0;
    if (starts_command && size > program_size && (size >= MAX_THREAD_NAME || !command[size]))
        return program_size;
    for (const char *word = name; (word = strchr(word, ' ')); word++)
        if ((word[1] == '-' && word[2] != ' ') || word[1 + strcspn(word + 1, " =")] == '=')
            return strcspn(name, " ");
    const char *url = strstr(name, "://");
    return url ? (size_t)(url - name) : strcspn(name, "=");
}

static bool rename_thread(struct sprof_catalog *catalog, uint32_t id, const char *command,
                          size_t program_size)
{
    const struct sprof_thread *thread = sprof_catalog_thread(catalog, id);
    size_t name_size = plain_length(thread->name, command, program_size);
    size_t process_size = plain_length(thread->process_name, command, program_size);
    if (!thread->name[name_size] && !thread->process_name[process_size])
        return true;
    char *name = strndup(thread->name, name_size);
    char *process_name = strndup(thread->process_name, process_size);
    bool ok = name && process_name && sprof_catalog_rename_thread(catalog, id, name, process_name);
    free(name);
    free(process_name);
    return ok;
}

bool sprof_drop_arguments(struct sprof_run *run, struct sprof_catalog *catalog)
{
    const char *command = sprof_run_property(run, SPROF_PROPERTY_COMMAND);
    if (!command || strcmp(command, SPROF_COMMAND_OF_ALL) == 0)
        command = "";
    size_t program_size = program_length(command, catalog);
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_THREADS); id++)
        if (!rename_thread(catalog, id, command, program_size))
            return false;
    if (!*command)
        return true;
    char *path = strndup(command, program_size);
    bool ok =
        path && sprof_run_set_property(run, SPROF_PROPERTY_COMMAND,
                                       sprof_module_name(&(struct sprof_module){.path = path}));
    free(path);
    return ok;
}
