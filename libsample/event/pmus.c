#include "event/pmus.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#define DEVICES "/sys/bus/event_source/devices"
/* The kernel's numbers for these x86 features, as a CPU's modalias lists them. */
#define AMD_LBR_V2 ",0071"
#define AMD_LBR_PMC_FREEZE ",02A0"

struct path {
    char text[PATH_MAX];
};

static struct path path_in(const struct sprof_pmu *pmu, const char *folder, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof(path.text), DEVICES "/%s/%s%s%s", pmu->name, folder,
             *folder && *name ? "/" : "", name);
    return path;
}

/* Cuts up `listing`, which may be NULL. */
static const char *find_name(char *listing, const char *wanted)
{
    for (const char *name; (name = strsep(&listing, "\n")) != NULL;)
        if (*name != '\0' && strcasecmp(name, wanted) == 0)
            return name;
    return NULL;
}

static bool set_name(struct sprof_pmu *pmu, const char *name)
{
    return name && (size_t)snprintf(pmu->name, sizeof(pmu->name), "%s", name) < sizeof(pmu->name);
}

static bool read_type(const struct sprof_system *system, struct sprof_pmu *pmu)
{
    long type = sprof_system_number(system, path_in(pmu, "", "type").text, -1);
    pmu->type = (uint32_t)type;
    return type >= 0;
}

/* A core PMU is named "cpu", or lists its CPUs. Those outside the cores have a cpumask instead. */
static bool add_if_core(struct sprof_pmus *pmus, const char *name)
{
    struct sprof_pmu pmu = {0};
    bool is_core = set_name(&pmu, name) &&
                   (strcmp(name, "cpu") == 0 ||
                    sprof_system_cpus(pmus->system, path_in(&pmu, "", "cpus").text, &pmu.cpus)) &&
                   read_type(pmus->system, &pmu);
    if (is_core && sprof_vec_push(&pmus->cores, pmu))
        return true;
    sprof_vec_free(&pmu.cpus);
    return !is_core;
}

static enum sprof_vendor vendor_of(const char *alias)
{
    static const struct {
        const char *mark;
        enum sprof_vendor vendor;
    } marks[] = {{"x86,ven0000", SPROF_VENDOR_INTEL},
                 {"x86,ven0002", SPROF_VENDOR_AMD},
                 {"x86,ven0009", SPROF_VENDOR_AMD}, /* Hygon */
                 {"aarch64", SPROF_VENDOR_ARM}};
    for (size_t i = 0; i < SPROF_COUNT_OF(marks); i++)
        if (strstr(alias, marks[i].mark))
            return marks[i].vendor;
    return SPROF_VENDOR_UNKNOWN;
}

/* This file is short however many CPUs there are, unlike /proc/cpuinfo. */
static void read_cpu_model(struct sprof_pmus *pmus)
{
    const struct sprof_system *system = pmus->system;
    char *alias = system->read_text(system->context, "/sys/devices/system/cpu/modalias");
    if (!alias)
        return;
    pmus->vendor = vendor_of(alias);
    pmus->lacks_lbr_freeze = pmus->vendor == SPROF_VENDOR_AMD && strstr(alias, AMD_LBR_V2) &&
                             !strstr(alias, AMD_LBR_PMC_FREEZE);
    free(alias);
}

bool sprof_pmus_read(struct sprof_pmus *pmus, const struct sprof_system *system)
{
    *pmus = (struct sprof_pmus){.system = system};
    read_cpu_model(pmus);
    char *listing = system->list_folder(system->context, DEVICES);
    char *rest = listing;
    bool added = true;
    for (const char *name; added && (name = strsep(&rest, "\n")) != NULL && *name != '\0';)
        added = add_if_core(pmus, name);
    free(listing);
    return added;
}

void sprof_pmus_clear(struct sprof_pmus *pmus)
{
    for (size_t i = 0; i < pmus->cores.count; i++)
        sprof_vec_free(&pmus->cores.items[i].cpus);
    sprof_vec_free(&pmus->cores);
}

const struct sprof_pmu *sprof_pmus_core(const struct sprof_pmus *pmus, uint32_t type)
{
    for (size_t i = 0; i < pmus->cores.count; i++)
        if (pmus->cores.items[i].type == type)
            return &pmus->cores.items[i];
    return NULL;
}

bool sprof_pmus_find(const struct sprof_pmus *pmus, const char *name, struct sprof_pmu *found)
{
    const struct sprof_system *system = pmus->system;
    char *listing = system->list_folder(system->context, DEVICES);
    *found = (struct sprof_pmu){0};
    bool exists = set_name(found, find_name(listing, name)) && read_type(system, found);
    free(listing);
    return exists;
}

char *sprof_pmu_list(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu, const char *folder)
{
    return pmus->system->list_folder(pmus->system->context, path_in(pmu, folder, "").text);
}

char *sprof_pmu_file(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu, const char *folder,
                     const char *name)
{
    const struct sprof_system *system = pmus->system;
    char *listing = sprof_pmu_list(pmus, pmu, folder);
    const char *spelling = find_name(listing, name);
    char *text =
        spelling ? system->read_text(system->context, path_in(pmu, folder, spelling).text) : NULL;
    free(listing);
    return text;
}
