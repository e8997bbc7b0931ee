#include "host/maps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "support/file.h"

enum {
    SIZE_LIMIT = 256 << 20,
    PATH_SIZE = 64,
    PERMISSIONS_SIZE = sizeof("r-xp") - 1
};

char *sprof_maps_read(int32_t tid)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/maps", tid);
    return sprof_read_file(path, SIZE_LIMIT, NULL);
}

static uint64_t next_number(char **text, int base)
{
    uint64_t number = strtoull(*text, text, base);
    *text += **text != '\0';
    return number;
}

/* The kernel escapes only newlines in these paths. */
static void unescape_newlines(char *path)
{
    static const char escape[] = "\\012";
    for (char *at = path; (at = strstr(at, escape)) != NULL; at++) {
        const char *rest = at + strlen(escape);
        *at = '\n';
        memmove(at + 1, rest, strlen(rest) + 1);
    }
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH */
bool sprof_maps_next(char **text, struct sprof_maps_line *line)
{
    char *at = strsep(text, "\n");
    if (!at)
        return false;
    struct sprof_raw_mapping mapping = {.start = next_number(&at, 16)};
    mapping.length = next_number(&at, 16) - mapping.start;
    const char *permissions = at;
    if (strnlen(permissions, PERMISSIONS_SIZE) < PERMISSIONS_SIZE)
        return false;
    at += PERMISSIONS_SIZE;
    mapping.executable = permissions[2] == 'x';
    mapping.is_inaccessible = strncmp(permissions, "---", strlen("---")) == 0;
    mapping.is_shared = permissions[3] == 's';
    mapping.file_offset = next_number(&at, 16);
    unsigned major = (unsigned)next_number(&at, 16);
    mapping.device = makedev(major, (unsigned)next_number(&at, 16));
    mapping.inode = next_number(&at, 10);
    at += strspn(at, " ");
    unescape_newlines(at);
    mapping.path = at;
    *line = (struct sprof_maps_line){mapping, permissions[0] == 'r', permissions[1] == 'w',
                                     permissions[3] == 'p'};
    return true;
}
