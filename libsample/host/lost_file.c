#include "host/lost_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/mapped_file.h"
#include "support/cache.h"
#include "support/clock.h"
#include "support/elf_file.h"
#include "support/file.h"

enum {
    /* Linkers put the program headers and the build id in the first page. */
    HEADERS_SIZE = 4096,
    MAPS_LIMIT = 64 << 20
};

struct first_page {
    uint64_t address;
    uint64_t inode;
};

static const char *next_field(const char *text)
{
    text += strcspn(text, " ");
    return text + (*text == ' ');
}

/* The nearest mapping of a file's start, at or below `address`. */
static struct first_page find_first_page(int32_t tid, uint64_t address)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof(path), "/proc/%d/maps", tid);
    char *maps = sprof_read_file(path, MAPS_LIMIT, NULL);
    struct first_page found = {0};
    char *rest = maps;
    for (const char *line; (line = strsep(&rest, "\n")) && strtoull(line, NULL, 16) <= address;) {
        const char *offset = next_field(next_field(line));
        uint64_t inode = strtoull(next_field(next_field(offset)), NULL, 10);
        if (inode != 0 && strtoull(offset, NULL, 16) == 0)
            found = (struct first_page){strtoull(line, NULL, 16), inode};
    }
    free(maps);
    return found;
}

/* NULL unless they are of a 64-bit file. The section headers are not in memory. */
static Elf64_Ehdr *read_headers(int32_t tid, uint64_t address)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof(path), "/proc/%d/mem", tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Elf64_Ehdr *header = malloc(HEADERS_SIZE);
    bool is_read = header && pread(fd, header, HEADERS_SIZE, (off_t)address) == HEADERS_SIZE;
    close(fd);
    if (!is_read || header->e_ident[EI_CLASS] != ELFCLASS64) {
        free(header);
        return NULL;
    }
    header->e_shoff = 0;
    header->e_shnum = header->e_shstrndx = 0;
    return header;
}

/* The size of the page's start that holds the headers and notes, and none of the program's data. */
static size_t size_of_headers(Elf *elf, const Elf64_Ehdr *header)
{
    uint64_t size = header->e_phoff + (uint64_t)header->e_phnum * sizeof(Elf64_Phdr);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_NOTE && segment.p_offset < HEADERS_SIZE)
            size = SPROF_MAX(size, segment.p_offset + segment.p_filesz);
    }
    return SPROF_MIN(size, HEADERS_SIZE);
}

static void identify(struct sprof_image *image, const struct sprof_record *record)
{
    struct sprof_module *module = &image->module;
    struct first_page page = find_first_page(record->tid, record->mapping.start);
    if (page.inode == 0 || (module->build_id.size == 0 && page.inode != record->mapping.inode))
        return;
    Elf64_Ehdr *header = read_headers(record->tid, page.address);
    Elf *elf = header ? sprof_elf_from_memory(header, HEADERS_SIZE) : NULL;
    struct sprof_build_id build_id = sprof_build_id_of_elf(elf);
    size_t size = elf ? size_of_headers(elf, header) : 0;
    elf_end(elf);
    /* A file that was overwritten keeps its inode, and then memory shows the new build. */
    bool is_same = module->build_id.size
                       ? sprof_build_id_equal(&build_id, &module->build_id)
                       : build_id.size > 0 && strstr(record->mapping.path, " (deleted)");
    if (!is_same) {
        free(header);
        return;
    }
    module->build_id = build_id;
    module->file_size = 0;
    module->image = image->headers = header;
    module->image_size = size;
}

static void open_cached_copy(struct sprof_image *image)
{
    const struct sprof_build_id *wanted = &image->module.build_id;
    char path[PATH_MAX];
    int fd = sprof_cached_path(path, SPROF_CACHED_BINARY, wanted->bytes, wanted->size)
                 ? sprof_open_regular(path)
                 : -1;
    if (fd < 0)
        return;
    Elf *elf = sprof_elf_from_fd(fd, ELF_C_READ);
    struct sprof_build_id build_id = sprof_build_id_of_elf(elf);
    struct stat status;
    if (!sprof_build_id_equal(&build_id, wanted) || fstat(fd, &status) != 0) {
        elf_end(elf);
        close(fd);
        return;
    }
    image->fd = fd;
    image->elf = elf;
    image->open_errno = 0;
    image->opened_size = (uint64_t)status.st_size;
    image->opened_modified_ns = sprof_timespec_ns(status.st_mtim);
}

void sprof_recover_lost_file(struct sprof_image *image, const struct sprof_record *record,
                             bool use_cache)
{
    identify(image, record);
    if (use_cache)
        open_cached_copy(image);
}
