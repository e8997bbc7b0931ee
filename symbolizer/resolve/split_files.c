#include "resolve/split_files.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The file type bits of `path` with `suffix`, or 0 when there is no such file. */
static mode_t type_at(const char *path, const char *suffix)
{
    char whole[PATH_MAX];
    struct stat status;
    return snprintf(whole, sizeof(whole), "%s%s", path, suffix) < PATH_MAX &&
                   stat(whole, &status) == 0
               ? status.st_mode & S_IFMT
               : 0;
}

static bool is_safe(const char *path, const char *suffix)
{
    mode_t type = type_at(path, suffix);
    return type == 0 || type == S_IFREG;
}

/* Moves from the folder in `path`, which ends in a slash, to `step`. */
static void enter_folder(char path[PATH_MAX], const char *step)
{
    size_t length = *step == '/' ? 0 : strlen(path);
    (void)snprintf(path + length, PATH_MAX - length, "%s/", step);
}

bool sprof_split_files_are_safe(const struct sprof_object *debug, Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));
    if (!name)
        name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
    char path[PATH_MAX];
    if (!realpath(debug->path, path) || !is_safe(path, ".dwp"))
        return false;
    if (!name || *name == '/')
        return !name || is_safe("", name);
    strrchr(path, '/')[1] = '\0';
    if (!is_safe(path, name))
        return false;
    const char *folder = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    if (folder)
        enter_folder(path, folder);
    return is_safe(path, name);
}
