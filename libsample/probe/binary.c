#include "probe/binary.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/maps.h"
#include "support/elf_file.h"
#include "support/file.h"

#define DELETED " (deleted)"

struct path {
    char text[PATH_MAX];
};

/* libc stands for libc.so.6 and libc-2.31.so, but not for libcap.so.2. */
static bool is_called(const char *path, const char *name)
{
    const char *file = basename(path);
    if (strncmp(file, name, strlen(name)) != 0)
        return false;
    const char *rest = file + strlen(name);
    bool is_version = (*rest == '-' || *rest == '.') && isdigit((unsigned char)rest[1]);
    return *rest == '\0' || strncmp(rest, ".so", 3) == 0 || (is_version && strstr(file, ".so"));
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat a;
    struct stat b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* `wanted` is an absolute path, or a name. */
static bool find_in_process(int32_t pid, const char *wanted, struct path *found)
{
    char *maps = sprof_maps_read(pid);
    char *rest = maps;
    bool is_found = false;
    for (struct sprof_maps_line line; !is_found && sprof_maps_next(&rest, &line);) {
        if (*line.mapping.path != '/' || !line.mapping.executable)
            continue;
        struct path path;
        size_t length = (size_t)snprintf(path.text, sizeof(path.text), "%s", line.mapping.path);
        if (length < sizeof(path.text) && length > strlen(DELETED) &&
            strcmp(path.text + length - strlen(DELETED), DELETED) == 0)
            path.text[length - strlen(DELETED)] = '\0';
        snprintf(found->text, sizeof(found->text), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid,
                 line.mapping.start, line.mapping.start + line.mapping.length);
        is_found = *wanted == '/'
                       ? strcmp(path.text, wanted) == 0 || is_same_file(found->text, wanted)
                       : is_called(path.text, wanted);
        /* Debug files are looked for beside the plain path. */
        if (is_found && is_same_file(path.text, found->text))
            *found = path;
    }
    free(maps);
    return is_found;
}

static bool find_mapped(const struct sprof_target *target, const char *name, struct path *found)
{
    struct path real;
    const char *wanted = strchr(name, '/') && realpath(name, real.text) ? real.text : name;
    for (size_t i = 0; i < target->pids.count; i++)
        if (find_in_process(target->pids.items[i], wanted, found))
            return true;
    return false;
}

static bool take_file(const char *path, struct path *found)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && realpath(path, found->text);
}

static bool find_program(const char *name, struct path *found)
{
    if (strchr(name, '/'))
        return take_file(name, found);
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin";; folders++) {
        int length = (int)strcspn(folders, ":");
        struct path path;
        snprintf(path.text, sizeof(path.text), "%.*s%s%s", length, folders, length ? "/" : "",
                 name);
        if (access(path.text, X_OK) == 0 && take_file(path.text, found))
            return true;
        folders += length;
        if (*folders == '\0')
            return false;
    }
}

static bool find_loader(const char *program, struct path *loader)
{
    int fd = sprof_open_regular(program);
    if (fd < 0)
        return false;
    Elf *elf = sprof_elf_from_fd(fd, ELF_C_READ);
    *loader = (struct path){""};
    GElf_Phdr segment;
    bool is_found = false;
    for (int i = 0; elf && !is_found && gelf_getphdr(elf, i, &segment); i++)
        is_found = segment.p_type == PT_INTERP && segment.p_filesz < sizeof(loader->text) &&
                   pread(fd, loader->text, segment.p_filesz, (off_t)segment.p_offset) > 0;
    elf_end(elf);
    close(fd);
    return is_found;
}

/* Lines are like "\tlibc.so.6 => /lib/libc.so.6 (0x7f0000000000)". */
static bool find_in_listing(FILE *listing, const char *name, struct path *found)
{
    char line[2 * PATH_MAX];
    while (fgets(line, sizeof(line), listing)) {
        char *address = strrchr(line, '(');
        char *arrow = strstr(line, " => ");
        if (!address || address == line)
            continue;
        address[-1] = '\0';
        if (arrow)
            *arrow = '\0';
        const char *needed = line + strspn(line, "\t ");
        if (is_called(needed, name) && take_file(arrow ? arrow + strlen(" => ") : needed, found))
            return true;
    }
    return false;
}

/* Only the program's own loader knows all its rules. As for ldd, it runs none of the program. */
static bool ask_loader(struct path *program, const char *name, struct path *found)
{
    struct path loader;
    int ends[2];
    if (!find_loader(program->text, &loader) || pipe2(ends, O_CLOEXEC) != 0)
        return false;
    char flag[] = "--list";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    pid_t pid;
    bool runs =
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) == 0 &&
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
        posix_spawn(&pid, loader.text, &actions, NULL,
                    (char *[]){loader.text, flag, program->text, NULL}, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *listing = fdopen(ends[0], "r");
    bool is_found = listing && find_in_listing(listing, name, found);
    if (listing)
        fclose(listing);
    else
        close(ends[0]);
    if (runs)
        TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return is_found;
}

/* The last match, since an unversioned libc.so is a linker script. */
static bool find_in_folder(const char *folder, const char *name, struct path *found)
{
    struct path pattern;
    snprintf(pattern.text, sizeof(pattern.text), "%s/%s*", folder, name);
    glob_t matches = {0};
    bool is_found = false;
    size_t count = glob(pattern.text, 0, NULL, &matches) == 0 ? matches.gl_pathc : 0;
    for (size_t i = count; !is_found && i-- > 0;)
        is_found = is_called(matches.gl_pathv[i], name) && take_file(matches.gl_pathv[i], found);
    globfree(&matches);
    return is_found;
}

/* For a library that a script's children or dlopen will load. */
static bool find_on_library_path(const char *name, struct path *found)
{
    void *self = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size;
    Dl_serinfo *folders =
        self && dlinfo(self, RTLD_DI_SERINFOSIZE, &size) == 0 ? malloc(size.dls_size) : NULL;
    if (folders)
        *folders = size;
    unsigned count = folders && dlinfo(self, RTLD_DI_SERINFO, folders) == 0 ? size.dls_cnt : 0;
    bool is_found = false;
    for (unsigned i = 0; !is_found && i < count; i++)
        is_found = find_in_folder(folders->dls_serpath[i].dls_name, name, found);
    free(folders);
    return is_found;
}

static bool find_for_command(const char *command, const char *name, struct path *found)
{
    struct path program;
    if (strchr(name, '/') || !find_program(command, &program))
        return false;
    *found = program;
    return strcmp(basename(command), name) == 0 || ask_loader(&program, name, found);
}

char *sprof_find_probed_binary(const char *name, const struct sprof_target *target,
                               struct sprof_run *run, struct sprof_error *error)
{
    struct path found;
    bool is_launched = target->kind == SPROF_TARGET_COMMAND;
    bool is_used = is_launched ? find_for_command(target->launch->program, name, &found)
                               : find_mapped(target, name, &found);
    if (!is_used && !find_program(name, &found) && !take_file(name, &found) &&
        (strchr(name, '/') || !find_on_library_path(name, &found))) {
        sprof_error_set(error,
                        strchr(name, '/') ? "there is no file %s"
                                          : "%s is no program on PATH, and no library that the "
                                            "target loads; give its path",
                        name);
        return NULL;
    }
    /* The name may be a link's, as redis-server is. */
    struct path mapped;
    if (!is_used && !is_launched && find_mapped(target, found.text, &mapped)) {
        is_used = true;
        found = mapped;
    }
    bool noted = true;
    if (!is_used && !is_launched)
        noted = sprof_run_note(run, "the target has not loaded %s so far", found.text);
    else if (!is_used && !strchr(name, '/'))
        noted = sprof_run_note(run, "taking %s to be %s", name, found.text);
    char *path = noted ? strdup(found.text) : NULL;
    if (!path)
        sprof_out_of_memory(error);
    return path;
}
