#include "guest/machine.h"

#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

void move_to_cgroup(const char *folder, pid_t pid)
{
    char path[128];
    mkdir(folder, 0755);
    snprintf(path, sizeof(path), "%s/cgroup.procs", folder);
    put_text_file(path, id_text(pid));
}

void set_online(int cpu, bool online)
{
    char path[64];
    snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
    put_text_file(path, online ? "1" : "0");
}

unsigned cpus_of(const struct recorded *recorded, const char *thread_name)
{
    unsigned cpus = 0;
    for (size_t i = 0; i < recorded->samples.count; i++) {
        const struct sprof_sample *sample = &recorded->samples.items[i];
        if (strcmp(sprof_catalog_thread(recorded->catalog, sample->thread)->name, thread_name) == 0)
            cpus |= 1U << sample->cpu;
    }
    return cpus;
}

bool has_note(const struct recorded *recorded, const char *part)
{
    for (uint32_t i = 0; i < recorded->run.note_count; i++)
        if (strstr(recorded->run.notes[i], part))
            return true;
    return false;
}

struct child start_bystander(void)
{
    struct child bystander = start_target(ARGV(TASKS, "spin-on-signal", "200"));
    move_to_cgroup(CGROUPS "/others", bystander.pid);
    return bystander;
}

void run_bystander(const struct child *bystander)
{
    kill(bystander->pid, SIGUSR1);
    await_output(bystander, "spun");
}

bool has_module(const struct recorded *recorded, const char *name)
{
    for (uint32_t id = 0; id < sprof_catalog_count(recorded->catalog, SPROF_MODULES); id++)
        if (strcmp(sprof_module_name(sprof_catalog_module(recorded->catalog, id)), name) == 0)
            return true;
    return false;
}

void become_nobody_with(uint64_t capabilities)
{
    prctl(PR_SET_KEEPCAPS, 1);
    become_nobody();
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    for (size_t i = 0; i < SPROF_COUNT_OF(sets); i++)
        sets[i].permitted = sets[i].inheritable = (uint32_t)(capabilities >> (32 * i));
    if (syscall(SYS_capset, &header, sets) != 0)
        _exit(126);
    for (int capability = 0; capability <= CAP_LAST_CAP; capability++)
        if (capabilities >> capability & 1 &&
            prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0) != 0)
            _exit(126);
}
