#include "record/properties.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "support/buffer.h"
#include "target/target.h"

enum {
    LINE_SIZE = 256
};

static bool set_launched_command(struct sprof_run *run, char *const *command)
{
    struct sprof_buffer text = {0};
    for (; *command; command++) {
        sprof_buffer_bytes(&text, *command, strlen(*command));
        sprof_buffer_bytes(&text, command[1] ? " " : "", 1);
    }
    bool set = !text.failed &&
               sprof_run_set_property(run, SPROF_PROPERTY_COMMAND, (char *)text.bytes.items);
    sprof_buffer_free(&text);
    return set;
}

static bool set_attached_command(struct sprof_run *run, const struct sprof_record_options *options)
{
    char *command = NULL;
    for (size_t i = 0; !command && i < options->id_count; i++)
        command = sprof_procfs_command(options->ids[i]);
    bool set = !command || sprof_run_set_property(run, SPROF_PROPERTY_COMMAND, command);
    free(command);
    return set;
}

static bool set_command(struct sprof_run *run, const struct sprof_record_options *options)
{
    if (sprof_target_is_wide(sprof_target_kind_of(options)))
        return sprof_run_set_property(run, SPROF_PROPERTY_COMMAND,
                                      options->cgroup ? options->cgroup : SPROF_COMMAND_OF_ALL);
    return options->id_count == 0 ? set_launched_command(run, options->command)
                                  : set_attached_command(run, options);
}

/* Stops at the first CPU: the whole file is slow to produce on a large machine. */
static bool set_cpu(struct sprof_run *run)
{
    FILE *info = fopen("/proc/cpuinfo", "re");
    if (!info)
        return true;
    char line[LINE_SIZE];
    char model[LINE_SIZE] = "";
    while (fgets(line, sizeof(line), info) && line[0] != '\n')
        if (sscanf(line, "model name : %255[^\n]", model) == 1)
            break;
    fclose(info);
    return model[0] == '\0' || sprof_run_set_property(run, SPROF_PROPERTY_CPU, model);
}

static bool set_machine(struct sprof_run *run)
{
    struct utsname names;
    return uname(&names) != 0 ||
           (sprof_run_set_property(run, SPROF_PROPERTY_HOST, names.nodename) &&
            sprof_run_set_property(run, SPROF_PROPERTY_ARCH, names.machine) &&
            sprof_run_set_property(run, SPROF_PROPERTY_KERNEL, names.release));
}

static bool set_labels(struct sprof_run *run, const struct sprof_record_options *options)
{
    bool set = true;
    for (size_t i = 0; set && i < options->label_count; i++) {
        char *key;
        if (asprintf(&key, "label.%s", options->labels[i]) < 0)
            return false;
        char *equals = strchr(key, '=');
        *equals = '\0';
        set = sprof_run_set_property(run, key, equals + 1);
        free(key);
    }
    return set;
}

static bool set_stack_size(struct sprof_run *run, uint32_t size)
{
    char text[sizeof("4294967295")];
    snprintf(text, sizeof(text), "%u", (unsigned)size);
    return size == 0 || sprof_run_set_property(run, SPROF_PROPERTY_STACK_SIZE, text);
}

bool sprof_set_properties(struct sprof_run *run, const struct sprof_record_options *options)
{
    return sprof_run_set_property(run, SPROF_PROPERTY_RECORDER, "sprof " SPROF_VERSION) &&
           set_machine(run) && set_cpu(run) && set_labels(run, options) &&
           set_command(run, options) && set_stack_size(run, options->stack_copy_size);
}
