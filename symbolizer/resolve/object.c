#include "resolve/object.h"

#include <errno.h>
#include <libdeflate.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "resolve/guard.h"
#include "support/archive.h"
#include "support/clock.h"
#include "support/file.h"
#include "support/vec.h"

enum {
    COMPRESSED_WITH_ZSTD = 2,    /* ELFCOMPRESS_ZSTD, which older headers lack */
    MAX_COMPRESSION_RATIO = 1032 /* the most that deflate can reach */
};

bool sprof_object_open(struct sprof_object *object, const char *path)
{
    int fd = sprof_open_regular(path);
    bool is_member = fd < 0 && errno == ENOENT;
    if (is_member)
        fd = sprof_open_member(path);
    if (fd < 0)
        return false;
    errno = 0;
    *object = (struct sprof_object){.elf = sprof_elf_from_fd(fd, ELF_C_READ_MMAP),
                                    .path = strdup(path),
                                    .holds_fd = true,
                                    .fd = fd};
    struct stat status;
    if (!is_member && fstat(fd, &status) == 0)
        object->modified_ns = sprof_timespec_ns(status.st_mtim);
    if (object->elf && object->path)
        return true;
    int cause = errno == ENOMEM ? ENOMEM : ENOEXEC;
    sprof_object_close(object);
    errno = cause;
    return false;
}

bool sprof_object_open_at(struct sprof_object *object, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    errno = ENAMETOOLONG;
    return length < PATH_MAX && sprof_object_open(object, path);
}

void sprof_object_close(struct sprof_object *object)
{
    dwarf_end(object->dwarf);
    elf_end(object->elf);
    if (object->holds_fd)
        close(object->fd);
    free(object->path);
    sprof_arena_clear(&object->inflated);
    *object = (struct sprof_object){0};
}

void sprof_object_release_fd(struct sprof_object *object)
{
    if (object->holds_fd && elf_cntl(object->elf, ELF_C_FDREAD) == 0) {
        close(object->fd);
        object->holds_fd = false;
    }
}

struct sprof_build_id sprof_object_build_id(const struct sprof_object *object)
{
    const uint8_t *bytes = NULL;
    size_t size = sprof_elf_build_id(object->elf, &bytes);
    return size ? sprof_build_id_from(bytes, size) : (struct sprof_build_id){0};
}

bool sprof_object_has_build_id(const struct sprof_object *object,
                               const struct sprof_build_id *wanted)
{
    struct sprof_build_id build_id = sprof_object_build_id(object);
    return sprof_build_id_equal(&build_id, wanted);
}

struct sprof_cursor sprof_object_bytes(const struct sprof_object *object)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(object->elf, &size);
    return sprof_cursor_over(bytes, bytes ? size : 0);
}

struct sprof_cursor sprof_section_bytes(Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? sprof_cursor_over(data->d_buf, data->d_size)
                               : sprof_cursor_over(NULL, 0);
}

Elf_Scn *sprof_object_section_of_type(const struct sprof_object *object, uint32_t type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    }
    return NULL;
}

/* The older GNU form of compression renames .debug_NAME to .zdebug_NAME. */
Elf_Scn *sprof_object_debug_section(const struct sprof_object *object, const char *name)
{
    char full_name[32];
    (void)snprintf(full_name, sizeof(full_name), ".debug_%s", name);
    Elf_Scn *section = sprof_elf_section(object->elf, full_name);
    (void)snprintf(full_name, sizeof(full_name), ".zdebug_%s", name);
    return section ? section : sprof_elf_section(object->elf, full_name);
}

bool sprof_object_has_dwarf(const struct sprof_object *object)
{
    GElf_Shdr header;
    return object->path && gelf_getshdr(sprof_object_debug_section(object, "info"), &header) &&
           header.sh_type != SHT_NOBITS;
}

static bool inflate_bytes(uint32_t method, struct sprof_cursor packed, void *bytes, size_t size)
{
    if (method == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(bytes, size, packed.at, packed.left) == size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool ok = inflater && method == ELFCOMPRESS_ZLIB &&
              libdeflate_zlib_decompress(inflater, packed.at, packed.left, bytes, size, NULL) ==
                  LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return ok;
}

bool sprof_section_show(Elf_Scn *section, struct sprof_cursor bytes)
{
    /* Which of the two libdw reads depends on its version. */
    Elf_Data *views[] = {elf_getdata(section, NULL), elf_rawdata(section, NULL)};
    if (!views[0] || !views[1])
        return false;
    for (size_t i = 0; i < SPROF_COUNT_OF(views); i++) {
        views[i]->d_buf = (void *)bytes.at;
        views[i]->d_size = bytes.left;
        views[i]->d_type = ELF_T_BYTE;
    }
    return true;
}

/* Left to libdw, this takes most of a report's time, and fails on zstd. */
static bool inflate_section(struct sprof_object *object, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Chdr packing;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
        return true;
    struct sprof_cursor packed = sprof_section_bytes(section);
    sprof_cursor_bytes(&packed, gelf_fsize(object->elf, ELF_T_CHDR, 1, EV_CURRENT));
    if (!gelf_getchdr(section, &packing) || packing.ch_size / MAX_COMPRESSION_RATIO > packed.left)
        return false;
    void *bytes = sprof_arena_alloc(&object->inflated, packing.ch_size);
    if (!bytes || !inflate_bytes(packing.ch_type, packed, bytes, packing.ch_size) ||
        !sprof_section_show(section, sprof_cursor_over(bytes, packing.ch_size)))
        return false;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    header.sh_size = packing.ch_size;
    return gelf_update_shdr(section, &header);
}

/* libdw inflates every section that it sees. */
static void set_hidden(Elf_Scn *section, bool is_hidden)
{
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_COMPRESSED)) {
        header.sh_type = is_hidden ? SHT_NOBITS : SHT_PROGBITS;
        gelf_update_shdr(section, &header);
    }
}

struct sprof_cursor sprof_object_debug_bytes(struct sprof_object *object, const char *name)
{
    Elf_Scn *section = sprof_object_debug_section(object, name);
    return sprof_section_bytes(inflate_section(object, section) ? section : NULL);
}

/* libdw trusts a table of strings to end in a NUL. */
static bool is_terminated(struct sprof_cursor strings)
{
    return strings.left == 0 || strings.at[strings.left - 1] == '\0';
}

bool sprof_object_load_dwarf(struct sprof_object *object, struct sprof_findings *findings)
{
    static const char *const needed[] = {"info",  "abbrev",      "line",   "line_str",
                                         "str",   "addr",        "ranges", "rnglists",
                                         "types", "str_offsets", "frame"};
    static const char *const unused[] = {"loc",     "loclists", "macro",   "macinfo",
                                         "aranges", "pubnames", "pubtypes"};
    bool ok = true;
    for (size_t i = 0; ok && i < SPROF_COUNT_OF(needed); i++)
        ok = inflate_section(object, sprof_object_debug_section(object, needed[i]));
    for (size_t i = 0; i < SPROF_COUNT_OF(unused); i++)
        set_hidden(sprof_object_debug_section(object, unused[i]), true);
    object->dwarf = ok ? dwarf_begin_elf(object->elf, DWARF_C_READ, NULL) : NULL;
    for (size_t i = 0; i < SPROF_COUNT_OF(unused); i++)
        set_hidden(sprof_object_debug_section(object, unused[i]), false);
    if (object->dwarf)
        sprof_guard_dwarf(object->dwarf);
    object->debug_line = sprof_section_bytes(sprof_object_debug_section(object, "line"));
    object->debug_line_str = sprof_section_bytes(sprof_object_debug_section(object, "line_str"));
    object->debug_str = sprof_section_bytes(sprof_object_debug_section(object, "str"));
    if (object->dwarf && is_terminated(object->debug_str) && is_terminated(object->debug_line_str))
        return true;
    findings->corrupt = true;
    return false;
}
