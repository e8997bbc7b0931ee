#include "process/images.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <xxhash.h>

#include "process/mapped_file.h"
#include "support/buffer.h"
#include "support/elf_file.h"

enum {
    /* The search for a member's start reads a little of each page, and holds up the recorder. */
    FARTHEST_CODE_IN_MEMBER = 256 << 20
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

void sprof_image_retain(struct sprof_image *image)
{
    image->references++;
}

static void unlist(struct sprof_image *image)
{
    if (image->table_slot)
        sprof_map_remove(&image->owner->by_identity, image->table_slot);
    image->table_slot = NULL;
}

static void close_file(struct sprof_image *image)
{
    elf_end(image->elf);
    if (image->fd >= 0)
        close(image->fd);
    free(image->headers);
    image->elf = NULL;
    image->fd = -1;
    image->module.image = image->headers = NULL;
    image->module.image_size = 0;
}

static void close_until_needed(struct sprof_image *image, const struct sprof_record *record)
{
    size_t path_size = strlen(record->mapping.path) + 1;
    struct sprof_record *copy = malloc(sizeof(*copy) + path_size);
    if (!copy)
        return;
    *copy = *record;
    copy->mapping.path = memcpy(copy + 1, record->mapping.path, path_size);
    close_file(image);
    image->closed_mapping = copy;
}

void sprof_image_reopen(struct sprof_image *image)
{
    if (!image->closed_mapping)
        return;
    struct sprof_host *host = image->owner->host;
    host->ops.open_file(host, image, image->closed_mapping);
    free(image->closed_mapping);
    image->closed_mapping = NULL;
}

void sprof_image_release(struct sprof_image *image)
{
    if (!image || --image->references > 0)
        return;
    unlist(image);
    if (image->free_unwind_table)
        image->free_unwind_table(image->unwind_table);
    close_file(image);
    free(image->closed_mapping);
    free((void *)image->module.path);
    free(image);
}

static struct sprof_image *new_image(struct sprof_images *images, const struct sprof_module *module)
{
    struct sprof_image *image = malloc(sizeof(*image));
    char *path = strdup(module->path);
    if (!image || !path) {
        free(image);
        free(path);
        return NULL;
    }
    *image = (struct sprof_image){
        .module = *module, .owner = images, .references = 1, .catalog_id = SPROF_NO_ID, .fd = -1};
    image->module.path = path;
    return image;
}

/* `*is_new` asks the caller to give the image its file. */
static struct sprof_image *find_or_add(struct sprof_images *images,
                                       const struct sprof_module *module, uint64_t device,
                                       uint64_t inode, bool *is_new)
{
    struct sprof_buffer key = {0};
    sprof_buffer_string(&key, module->path);
    sprof_buffer_u64(&key, module->generation);
    sprof_buffer_u64(&key, device);
    sprof_buffer_u64(&key, inode);
    sprof_buffer_bytes(&key, module->build_id.bytes, module->build_id.size);
    images->by_identity.value_size = sizeof(struct sprof_image *);
    struct sprof_image **slot =
        key.failed ? NULL
                   : sprof_map_put(&images->by_identity, key.bytes.items, key.bytes.count, NULL);
    sprof_buffer_free(&key);
    if (!slot)
        return NULL;

    *is_new = !*slot || images->host->ops.is_stale(images->host, *slot);
    if (!*is_new) {
        sprof_image_retain(*slot);
        return *slot;
    }
    if (*slot)
        (*slot)->table_slot = NULL;
    *slot = new_image(images, module);
    if (!*slot) {
        sprof_map_remove(&images->by_identity, (void *)slot);
        return NULL;
    }
    (*slot)->table_slot = (void *)slot;
    return *slot;
}

struct sprof_image *sprof_image_without_file(struct sprof_images *images,
                                             enum sprof_module_kind kind, const char *name,
                                             uint64_t generation)
{
    bool is_new;
    struct sprof_module module = {.kind = kind, .path = name, .generation = generation};
    return find_or_add(images, &module, 0, 0, &is_new);
}

static void keep_recent(struct sprof_images *images, struct sprof_image *image)
{
    struct sprof_image **oldest = &images->recent[images->next_recent++ % SPROF_RECENT_IMAGES];
    sprof_image_retain(image);
    sprof_image_release(*oldest);
    *oldest = image;
}

/* Another file may follow an ELF file's own segments. */
static uint64_t end_of_segments(Elf *elf)
{
    uint64_t end = 0;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        end = SPROF_MAX(end, segment.p_offset + segment.p_filesz);
    return end;
}

static struct sprof_image *file_image(struct sprof_images *images,
                                      const struct sprof_record *record)
{
    const struct sprof_raw_mapping *mapping = &record->mapping;
    char *path = strndup(mapping->path, sprof_mapped_path_length(mapping->path));
    if (!path)
        return NULL;
    struct sprof_module module = {
        .kind = SPROF_MODULE_FILE, .path = path, .build_id = mapping->build_id};
    bool is_new;
    struct sprof_image *image =
        find_or_add(images, &module, mapping->device, mapping->inode, &is_new);
    free(path);
    if (!image || !is_new)
        return image;

    images->host->ops.open_file(images->host, image, record);
    keep_recent(images, image);
    image->without_members_to = end_of_segments(image->elf);
    if (image->elf && sprof_map_count(&images->by_identity) > SPROF_OPEN_IMAGES)
        close_until_needed(image, record);
    return image;
}

static bool find_member(struct sprof_image *archive, uint64_t offset, struct sprof_member *member)
{
    uint64_t lowest = archive->without_members_to;
    if (offset < lowest)
        return false;
    sprof_image_reopen(archive);
    if (archive->fd < 0)
        return false;
    uint64_t reach = offset - SPROF_MIN(offset, FARTHEST_CODE_IN_MEMBER);
    if (sprof_find_member(archive->fd, SPROF_MAX(lowest, reach), offset, member))
        return offset - member->start < member->size;
    if (reach <= lowest)
        archive->without_members_to = SPROF_MAX(lowest, offset + 1);
    return false;
}

/* Trades the reference to a file's image for one to the member that is mapped, if there is one. */
static struct sprof_image *narrow_to_member(struct sprof_images *images, struct sprof_image *file,
                                            const struct sprof_raw_mapping *mapping)
{
    struct sprof_member member;
    char path[PATH_MAX];
    if (!find_member(file, mapping->file_offset, &member) ||
        snprintf(path, sizeof(path), "%s" SPROF_MEMBER_SEPARATOR "%s", file->module.path,
                 member.name) >= PATH_MAX)
        return file;
    /* The copy does not change with the archive, so the archive's version tells copies apart. */
    const uint64_t traits[] = {mapping->device, file->opened_modified_ns, file->opened_size,
                               member.start};
    struct sprof_module module = {.kind = SPROF_MODULE_FILE, .path = path};
    bool is_new;
    struct sprof_image *image =
        find_or_add(images, &module, XXH3_64bits(traits, sizeof(traits)), mapping->inode, &is_new);
    if (image && is_new) {
        sprof_open_member_file(image, file, &member);
        keep_recent(images, image);
    }
    sprof_image_release(file);
    return image;
}

/* Every 64-bit process has the same vDSO as this one, and a build id can show that another
 * machine's is the same too. */
static void load_own_vdso(struct sprof_image *image, bool is_own_kernel)
{
    const Elf64_Ehdr *header =
        (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
    if (!header)
        return;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    Elf *elf = sprof_elf_from_memory(header, size);
    struct sprof_build_id build_id = sprof_build_id_of_elf(elf);
    if (!is_own_kernel && !sprof_build_id_equal(&build_id, &image->module.build_id)) {
        elf_end(elf);
        return;
    }
    image->elf = elf;
    image->module.build_id = build_id;
    image->module.image = header;
    image->module.image_size = size;
}

static struct sprof_image *vdso_image(struct sprof_images *images,
                                      const struct sprof_raw_mapping *mapping)
{
    bool is_32_bit = mapping->start <= UINT32_MAX;
    struct sprof_module module = {.kind = SPROF_MODULE_VDSO,
                                  .path = "[vdso]",
                                  .build_id = mapping->build_id,
                                  .generation = is_32_bit};
    bool is_new;
    struct sprof_image *image = find_or_add(images, &module, 0, 0, &is_new);
    if (image && is_new && !is_32_bit) {
        load_own_vdso(image, images->host->shares_vdso && mapping->build_id.size == 0);
        keep_recent(images, image);
    }
    return image;
}

static bool is_anonymous(const char *path)
{
    static const char *const starts[] = {"//anon",    "[anon", "[heap]",        "[stack",
                                         "/dev/zero", "/SYSV", "/anon_hugepage"};
    for (size_t i = 0; i < SPROF_COUNT_OF(starts); i++)
        if (starts_with(path, starts[i]))
            return true;
    return *path == '\0';
}

struct sprof_image *sprof_image_of_mapping(struct sprof_images *images,
                                           const struct sprof_record *record, uint64_t birth)
{
    const char *path = record->mapping.path;
    if (strcmp(path, "[vdso]") == 0)
        return vdso_image(images, &record->mapping);
    if (!is_anonymous(path)) {
        if (*path == '[')
            return sprof_image_without_file(images, SPROF_MODULE_UNKNOWN, path, 0);
        struct sprof_image *image = file_image(images, record);
        if (image && !starts_with(path, "/memfd:"))
            return narrow_to_member(images, image, &record->mapping);
        /* A memfd holds either a library or a JIT compiler's output. */
        if (!image || sprof_image_is_elf(image))
            return image;
        sprof_image_release(image);
    }
    return sprof_image_without_file(images, SPROF_MODULE_JIT, "[jit]", birth);
}

static bool attach(struct sprof_catalog *catalog, uint32_t module, uint32_t kind, const void *bytes,
                   size_t size)
{
    struct sprof_attachment attachment = {
        .module = module, .kind = kind, .bytes = bytes, .size = size};
    return !bytes || sprof_catalog_add_attachment(catalog, &attachment) != SPROF_NO_ID;
}

bool sprof_image_set_content_hash(struct sprof_image *image,
                                  const uint8_t hash[SPROF_CONTENT_HASH_SIZE],
                                  struct sprof_catalog *catalog)
{
    image->module.content_hash = memcpy(image->content_hash, hash, SPROF_CONTENT_HASH_SIZE);
    return image->catalog_id == SPROF_NO_ID ||
           image->catalog_epoch != sprof_catalog_epoch(catalog) ||
           attach(catalog, image->catalog_id, SPROF_ATTACH_CONTENT_HASH, hash,
                  SPROF_CONTENT_HASH_SIZE);
}

uint32_t sprof_image_module(struct sprof_image *image, struct sprof_catalog *catalog)
{
    uint32_t epoch = sprof_catalog_epoch(catalog);
    if (image->catalog_id != SPROF_NO_ID && image->catalog_epoch == epoch)
        return image->catalog_id;
    const struct sprof_module *module = &image->module;
    uint32_t id = sprof_catalog_add_module(catalog, module);
    if (!attach(catalog, id, SPROF_ATTACH_IMAGE, module->image, module->image_size) ||
        !attach(catalog, id, SPROF_ATTACH_CONTENT_HASH, module->content_hash,
                SPROF_CONTENT_HASH_SIZE))
        return SPROF_NO_ID;
    image->catalog_epoch = epoch;
    image->catalog_id = id;
    return id;
}

void sprof_images_clear(struct sprof_images *images)
{
    for (size_t i = 0; i < SPROF_RECENT_IMAGES; i++) {
        sprof_image_release(images->recent[i]);
        images->recent[i] = NULL;
    }
    sprof_map_clear(&images->by_identity);
}

bool sprof_image_read(const struct sprof_image *image, uint64_t file_offset, void *bytes,
                      size_t size)
{
    return image->elf && pread(image->fd, bytes, size, (off_t)file_offset) == (ssize_t)size;
}
