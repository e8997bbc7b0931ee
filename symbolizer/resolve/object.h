/* An open ELF file or image. */
#ifndef SPROF_RESOLVE_OBJECT_H
#define SPROF_RESOLVE_OBJECT_H

#include <elfutils/libdw.h>

#include "resolve/findings.h"
#include "sprof/catalog.h"
#include "support/arena.h"
#include "support/cursor.h"
#include "support/elf_file.h"

/* A zeroed object is closed. */
struct sprof_object {
    Elf *elf;
    char *path;           /* NULL for an image */
    uint64_t modified_ns; /* 0 for a copy, whose time says nothing of the build */
    bool holds_fd;
    int fd;
    Dwarf *dwarf;
    struct sprof_arena inflated;
    /* Set along with `dwarf`. */
    struct sprof_cursor debug_line;
    struct sprof_cursor debug_line_str;
    struct sprof_cursor debug_str;
};

/* False with errno set, to ENOEXEC for a file that is not ELF. */
bool sprof_object_open(struct sprof_object *object, const char *path);
bool sprof_object_open_at(struct sprof_object *object, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void sprof_object_close(struct sprof_object *object);

/* Gives back the descriptor, since a profile can have more modules than a process has files. */
void sprof_object_release_fd(struct sprof_object *object);

struct sprof_build_id sprof_object_build_id(const struct sprof_object *object);
bool sprof_object_has_build_id(const struct sprof_object *object,
                               const struct sprof_build_id *wanted);

/* These two are empty when there are no bytes to read. */
struct sprof_cursor sprof_object_bytes(const struct sprof_object *object);
struct sprof_cursor sprof_section_bytes(Elf_Scn *section);

/* The first section of a type, or NULL. */
Elf_Scn *sprof_object_section_of_type(const struct sprof_object *object, uint32_t type);

/* By the name after ".debug_". The second inflates it if need be, and is empty on failure. */
Elf_Scn *sprof_object_debug_section(const struct sprof_object *object, const char *name);
struct sprof_cursor sprof_object_debug_bytes(struct sprof_object *object, const char *name);

/* Makes libelf give these bytes as the section's. They must outlive it. */
bool sprof_section_show(Elf_Scn *section, struct sprof_cursor bytes);

bool sprof_object_has_dwarf(const struct sprof_object *object);

/* Sets `dwarf`, or says in `findings` why not. */
bool sprof_object_load_dwarf(struct sprof_object *object, struct sprof_findings *findings);

#endif
