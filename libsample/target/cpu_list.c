#include "target/cpu_list.h"

#include <string.h>

bool sprof_cpus_hold(const sprof_cpu_list *cpus, int cpu)
{
    for (size_t i = 0; i < cpus->count; i++)
        if (cpus->items[i] == cpu)
            return true;
    return false;
}

static char *copy_text(void *context, const char *text)
{
    (void)context;
    return strdup(text);
}

/* The user's list is written as the kernel's are. */
static bool parse(const char *text, sprof_cpu_list *cpus, struct sprof_error *error)
{
    static const struct sprof_system literal = {.read_text = copy_text};
    return sprof_system_cpus(&literal, text, cpus) ||
           sprof_fail(error, "-C needs a list of CPUs such as 0-2,5, not \"%s\"", text);
}

bool sprof_cpus_check(const char *text, struct sprof_error *error)
{
    sprof_cpu_list cpus = {0};
    bool parsed = parse(text, &cpus, error);
    sprof_vec_free(&cpus);
    return parsed;
}

static bool keep_named(const sprof_cpu_list *named, const sprof_cpu_list *online,
                       sprof_cpu_list *chosen, struct sprof_run *run)
{
    for (size_t i = 0; i < online->count; i++)
        if (sprof_cpus_hold(named, online->items[i]) && !sprof_vec_push(chosen, online->items[i]))
            return false;
    for (size_t i = 0; i < named->count; i++)
        if (!sprof_cpus_hold(online, named->items[i]))
            return sprof_run_note(run, "leaving out the CPUs that are not online, such as %d",
                                  named->items[i]);
    return true;
}

bool sprof_cpus_choose(const char *text, const sprof_cpu_list *online, sprof_cpu_list *chosen,
                       struct sprof_run *run, struct sprof_error *error)
{
    sprof_cpu_list named = {0};
    bool kept =
        (!text || parse(text, &named, error)) &&
        (keep_named(text ? &named : online, online, chosen, run) || sprof_out_of_memory(error));
    sprof_vec_free(&named);
    return kept && (chosen->count > 0 ||
                    sprof_fail(error, "no CPU of -C %s is online; see " SPROF_ONLINE_CPUS, text));
}

void sprof_cpus_note_newcomers(const sprof_cpu_list *known, struct sprof_run *run)
{
    sprof_cpu_list online = {0};
    sprof_system_cpus(&sprof_this_system, SPROF_ONLINE_CPUS, &online);
    for (size_t i = 0; i < online.count; i++)
        if (!sprof_cpus_hold(known, online.items[i]))
            sprof_run_note(run, "CPU %d came online after the start; a new recording samples it",
                           online.items[i]);
    sprof_vec_free(&online);
}
