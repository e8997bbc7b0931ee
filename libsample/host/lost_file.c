#include "host/lost_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/errand.h"
#include "host/maps.h"
#include "process/mapped_file.h"
#include "support/cache.h"
#include "support/clock.h"
#include "support/elf_file.h"
#include "support/file.h"

enum {
    /* Linkers put the program headers and the build id in the first page. */
    HEADERS_SIZE = 4096
};

struct first_page {
    uint64_t address;
    uint64_t inode;
};

/* The nearest mapping of a file's start, at or below `address`. */
static struct first_page find_first_page(int32_t tid, uint64_t address)
{
    char *maps = sprof_maps_read(tid);
    struct first_page found = {0};
    char *rest = maps;
    for (struct sprof_maps_line line;
         sprof_maps_next(&rest, &line) && line.mapping.start <= address;)
        if (line.mapping.inode != 0 && line.mapping.file_offset == 0)
            found = (struct first_page){line.mapping.start, line.mapping.inode};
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

struct headers_errand {
    int32_t tid;
    uint64_t address;
    bool takes_any_inode;
    uint64_t inode;
    Elf64_Ehdr *header;
};

static void find_headers(void *state)
{
    struct headers_errand *errand = state;
    struct first_page page = find_first_page(errand->tid, errand->address);
    if (page.inode != 0 && (errand->takes_any_inode || page.inode == errand->inode))
        errand->header = read_headers(errand->tid, page.address);
}

static void discard_headers(void *state)
{
    free(((struct headers_errand *)state)->header);
    free(state);
}

/* For the caller to free; or NULL. */
static Elf64_Ehdr *fetch_headers(const struct sprof_record *record, bool takes_any_inode)
{
    struct headers_errand *errand = malloc(sizeof(*errand));
    if (!errand)
        return NULL;
    *errand = (struct headers_errand){record->tid, record->mapping.start, takes_any_inode,
                                      record->mapping.inode, NULL};
    if (!sprof_run_errand(find_headers, discard_headers, errand, SPROF_ERRAND_PATIENCE_NS))
        return NULL;
    Elf64_Ehdr *header = errand->header;
    free(errand);
    return header;
}

static void identify(struct sprof_image *image, const struct sprof_record *record)
{
    struct sprof_module *module = &image->module;
    Elf64_Ehdr *header = fetch_headers(record, module->build_id.size > 0);
    if (!header)
        return;
    Elf *elf = sprof_elf_from_memory(header, HEADERS_SIZE);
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
