#include "host/kallsyms_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/cache.h"
#include "support/draft.h"
#include "support/file.h"

#define FILE_NAME "kallsyms-1"

/* The symbols follow, and then the text. A new layout takes a new file name. */
struct header {
    uint64_t boot;
    uint64_t core_start;
    uint64_t core_end;
    uint64_t symbol_count;
};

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
    int folder_fd = boot != 0 ? sprof_cache_open(false) : -1;
    if (folder_fd < 0)
        return;
    int fd = openat(folder_fd, FILE_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(folder_fd);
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

static bool write_table(int fd, const struct sprof_kallsyms *table, uint64_t boot)
{
    struct header header = {boot, table->core_start, table->core_end, table->symbols.count};
    return sprof_write_all(fd, &header, sizeof(header)) &&
           sprof_write_all(fd, table->symbols.items,
                           table->symbols.count * sizeof(*table->symbols.items)) &&
           sprof_write_all(fd, table->text, table->text_size);
}

/* Never for the user who ran sudo, from whom the kernel hides these addresses. */
void sprof_kallsyms_to_cache(const struct sprof_kallsyms *table, uint64_t boot)
{
    int folder_fd = table->symbols.count > 0 ? sprof_cache_open(true) : -1;
    if (folder_fd < 0)
        return;
    struct sprof_draft draft;
    if (sprof_draft_open(&draft, folder_fd, NULL) && write_table(draft.fd, table, boot))
        sprof_draft_publish(&draft, FILE_NAME, NULL);
    sprof_draft_close(&draft);
    close(folder_fd);
}
