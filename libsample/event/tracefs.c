#include "event/tracefs.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char *const event_folders[] = {"/sys/kernel/tracing/events",
                                            "/sys/kernel/debug/tracing/events"};

bool sprof_looks_like_tracepoint(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon && colon > name && colon[1] != '\0' && !strpbrk(colon + 1, ":=.") &&
           !strchr(name, '/') && *name != '.';
}

static long id_of(const struct sprof_system *system, const char *name)
{
    int length = (int)strcspn(name, ":");
    long id = -1;
    for (size_t i = 0; id < 0 && i < SPROF_COUNT_OF(event_folders); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%s/%.*s/%s/id", event_folders[i], length, name,
                 name + length + 1);
        id = sprof_system_number(system, path, -1);
    }
    return id;
}

bool sprof_encode_tracepoint(const struct sprof_system *system, const char *name,
                             struct perf_event_attr *attr)
{
    if (!sprof_looks_like_tracepoint(name))
        return false;
    char lower[SPROF_MAX_EVENT_NAME] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof(lower); i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    long id = id_of(system, name);
    if (id < 0)
        id = id_of(system, lower);
    if (id < 0)
        return false;
    attr->type = PERF_TYPE_TRACEPOINT;
    attr->config = (uint64_t)id;
    return true;
}

/* The subsystems, for the caller to free. NULL with errno set as for the usual folder. */
static char *list_subsystems(const struct sprof_system *system, const char **folder)
{
    char *names = NULL;
    int first_errno = 0;
    for (size_t i = 0; !names && i < SPROF_COUNT_OF(event_folders); i++) {
        *folder = event_folders[i];
        errno = ENOENT;
        names = system->list_folder(system->context, *folder);
        first_errno = i == 0 ? errno : first_errno;
    }
    errno = first_errno;
    return names;
}

const char *sprof_tracefs_obstacle(const struct sprof_system *system)
{
    const char *folder;
    char *names = list_subsystems(system, &folder);
    bool is_there = names ? *names != '\0' : errno == EACCES;
    free(names);
    if (!is_there)
        return "tracepoints take tracefs, and sprof mounts nothing. As root, run: mount -t tracefs "
               "nodev /sys/kernel/tracing";
    return id_of(system, "sched:sched_switch") >= 0
               ? NULL
               : "tracepoints take the right to read /sys/kernel/tracing. Run as root.";
}

static bool visit_subsystem(const struct sprof_system *system, const char *folder,
                            const char *subsystem, struct sprof_name_visitor visitor)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", folder, subsystem);
    char *events = system->list_folder(system->context, path);
    char *rest = events;
    bool goes_on = true;
    for (const char *event; goes_on && (event = strsep(&rest, "\n")) != NULL && *event != '\0';) {
        char name[SPROF_MAX_EVENT_NAME];
        snprintf(name, sizeof(name), "%s:%s", subsystem, event);
        if (strcmp(event, "enable") != 0 && strcmp(event, "filter") != 0)
            goes_on = visitor.visit(visitor.context, name, SPROF_TRACEPOINT_SOURCE, "");
    }
    free(events);
    return goes_on;
}

bool sprof_visit_tracepoints(const struct sprof_system *system, struct sprof_name_visitor visitor)
{
    const char *folder;
    char *subsystems = list_subsystems(system, &folder);
    char *rest = subsystems;
    bool goes_on = true;
    /* The tracer's own records are not events to sample. */
    for (const char *name; goes_on && (name = strsep(&rest, "\n")) != NULL && *name != '\0';)
        goes_on = strcmp(name, "ftrace") == 0 || visit_subsystem(system, folder, name, visitor);
    free(subsystems);
    return goes_on;
}
