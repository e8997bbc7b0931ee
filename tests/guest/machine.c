#include "guest/machine.h"

#include <stdio.h>
#include <sys/stat.h>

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
