#include "host/kallsyms_cache.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/file.h"

/* The symbols follow, and then the text. A new layout takes a new file name. */
struct header {
    uint64_t boot;
    uint64_t core_start;
    uint64_t core_end;
    uint64_t symbol_count;
};

static bool cache_path(char path[PATH_MAX], const char *suffix, bool create)
{
    char *folder = sprof_cache_folder(create);
    bool fits = folder && snprintf(path, PATH_MAX, "%s/kallsyms-1%s", folder, suffix) < PATH_MAX;
    free(folder);
    return fits;
}

static bool take_mapping(struct sprof_kallsyms *table, uint64_t boot)
{
    struct header *header = table->mapping;
    size_t body_size = table->mapping_size - sizeof(*header);
    if (header->boot != boot ||
        header->symbol_count >= body_size / sizeof(struct sprof_kernel_symbol))
        return false;
    table->core_start = header->core_start;
    table->core_end = header->core_end;
    table->symbols.items = (struct sprof_kernel_symbol *)(header + 1);
    table->symbols.count = header->symbol_count;
    table->text = (char *)(table->symbols.items + header->symbol_count);
    table->text_size = body_size - header->symbol_count * sizeof(struct sprof_kernel_symbol);
    return table->text[table->text_size - 1] == '\0';
}

void sprof_kallsyms_from_cache(struct sprof_kallsyms *table, uint64_t boot)
{
    char path[PATH_MAX];
    int fd = boot != 0 && cache_path(path, "", false) ? sprof_open_regular(path) : -1;
    if (fd < 0)
        return;
    off_t size = lseek(fd, 0, SEEK_END);
    void *mapping = size > (off_t)sizeof(struct header)
                        ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0)
                        : MAP_FAILED;
    close(fd);
    if (mapping == MAP_FAILED)
        return;
    table->mapping = mapping;
    table->mapping_size = (size_t)size;
    if (!take_mapping(table, boot))
        sprof_kallsyms_clear(table);
}

void sprof_kallsyms_to_cache(const struct sprof_kallsyms *table, uint64_t boot)
{
    char path[PATH_MAX];
    char temporary[PATH_MAX];
    if (table->symbols.count == 0 || !cache_path(path, "", true) ||
        !cache_path(temporary, ".XXXXXX", false))
        return;
    int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return;
    struct header header = {boot, table->core_start, table->core_end, table->symbols.count};
    bool written = sprof_write_all(fd, &header, sizeof(header)) &&
                   sprof_write_all(fd, table->symbols.items,
                                   table->symbols.count * sizeof(*table->symbols.items)) &&
                   sprof_write_all(fd, table->text, table->text_size);
    if (close(fd) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
}
