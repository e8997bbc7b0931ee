#include "collect/locator.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "support/hash.h"

#define KERNEL_NAME "[kernel]"
#define ENTRY_TRAMPOLINE_NAME "__entry_SYSCALL_64_trampoline"

enum {
    MODULE_NAME_SIZE = 256
};

bool sprof_locator_init(struct sprof_locator *locator, struct sprof_catalog *catalog,
                        struct sprof_images *images)
{
    locator->catalog = catalog;
    locator->images = images;
    locator->kernel_image = sprof_image_without_file(images, SPROF_MODULE_KERNEL, KERNEL_NAME,
                                                     images->host->kernel_generation);
    locator->unknown_image = sprof_image_without_file(images, SPROF_MODULE_UNKNOWN, "[unknown]", 0);
    locator->unsampled_image =
        sprof_image_without_file(images, SPROF_MODULE_UNKNOWN, SPROF_UNSAMPLED_NAME, 0);
    /* Gives the kernel a maps version of its own, for the cache. */
    sprof_process_unmap_all(&locator->kernel);
    return locator->kernel_image && locator->unknown_image && locator->unsampled_image;
}

void sprof_locator_clear(struct sprof_locator *locator)
{
    sprof_process_unmap_all(&locator->kernel);
    sprof_image_release(locator->kernel_image);
    sprof_image_release(locator->unknown_image);
    sprof_image_release(locator->unsampled_image);
}

bool sprof_is_kernel_proper(const struct sprof_raw_mapping *mapping)
{
    return strncmp(mapping->path, "[kernel", strlen("[kernel")) == 0;
}

/* It stays the default for every kernel address. Its mapping only serves to tell a 32-bit kernel's
 * addresses from the user's, and old perf gives the true start as the offset. */
static bool map_kernel_proper(struct sprof_locator *locator,
                              const struct sprof_raw_mapping *mapping)
{
    struct sprof_image *image =
        sprof_image_without_file(locator->images, SPROF_MODULE_KERNEL, KERNEL_NAME,
                                 locator->images->host->kernel_generation);
    if (!image)
        return false;
    sprof_image_release(locator->kernel_image);
    locator->kernel_image = image;
    if (locator->kernel.mapping_count > 0)
        return true;
    sprof_process_unmap_all(&locator->kernel);
    uint64_t start = mapping->file_offset;
    return start == 0 ||
           sprof_process_map(
               &locator->kernel,
               (struct sprof_mapping){start, mapping->start + mapping->length, start, image});
}

/* "[snd_pcm]" for "/lib/modules/6.1/snd-pcm.ko.xz", as the kernel and perf call it. */
static void name_kernel_module(const char *path, char name[MODULE_NAME_SIZE])
{
    const char *file = sprof_module_name(&(struct sprof_module){.path = path});
    const char *suffix = strstr(file, ".ko");
    if (!suffix) {
        snprintf(name, MODULE_NAME_SIZE, "%s", file);
        return;
    }
    snprintf(name, MODULE_NAME_SIZE, "[%.*s]", (int)(suffix - file), file);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
}

bool sprof_locator_map_kernel(struct sprof_locator *locator,
                              const struct sprof_raw_mapping *mapping)
{
    if (sprof_is_kernel_proper(mapping))
        return map_kernel_proper(locator, mapping);
    if (strcmp(mapping->path, ENTRY_TRAMPOLINE_NAME) == 0)
        return true;
    char name[MODULE_NAME_SIZE];
    name_kernel_module(mapping->path, name);
    const uint64_t traits[] = {locator->images->host->kernel_generation, mapping->start};
    uint64_t generation = XXH3_64bits_withSeed(mapping->build_id.bytes, mapping->build_id.size,
                                               XXH3_64bits(traits, sizeof(traits)));
    struct sprof_image *image =
        sprof_image_without_file(locator->images, SPROF_MODULE_KERNEL, name, generation);
    bool mapped =
        image &&
        sprof_process_map(&locator->kernel,
                          (struct sprof_mapping){mapping->start, mapping->start + mapping->length,
                                                 mapping->start, image});
    sprof_image_release(image);
    return mapped;
}

static uint32_t intern(struct sprof_locator *locator, const struct sprof_process *process,
                       uint64_t runtime_addr, bool is_return)
{
    /* A call that ends a mapping returns to just past it. */
    const struct sprof_mapping *mapping = sprof_process_mapping(process, runtime_addr - is_return);
    struct sprof_image *image =
        process == &locator->kernel ? locator->kernel_image : locator->unknown_image;
    uint64_t offset = runtime_addr;
    if (mapping) {
        image = mapping->image;
        offset = runtime_addr - mapping->start + mapping->offset;
    }
    if (image->module.kind == SPROF_MODULE_JIT && locator->jit) {
        locator->met_jit = true;
        uint32_t module = sprof_jit_module(locator->jit, process, runtime_addr - is_return);
        return sprof_catalog_add_location(locator->catalog,
                                          (struct sprof_location){offset, module, is_return});
    }
    struct sprof_host *host = locator->images->host;
    if (image->catalog_id == SPROF_NO_ID && !host->ops.keep_file(host, image, process->pid))
        return SPROF_NO_ID;
    struct sprof_location location = {offset, sprof_image_module(image, locator->catalog),
                                      is_return};
    if (mapping && image->module.kind == SPROF_MODULE_KERNEL) {
        struct sprof_attachment text = {.module = location.module,
                                        .kind = SPROF_ATTACH_KERNEL_TEXT,
                                        .start = mapping->start,
                                        .length = mapping->end - mapping->start};
        if (sprof_catalog_add_attachment(locator->catalog, &text) == SPROF_NO_ID)
            return SPROF_NO_ID;
    }
    return sprof_catalog_add_location(locator->catalog, location);
}

uint32_t sprof_locate(struct sprof_locator *locator, const struct sprof_process *process,
                      uint64_t runtime_addr, bool is_return)
{
    uint32_t epoch = sprof_catalog_epoch(locator->catalog);
    if (locator->cache_epoch != epoch) {
        memset(locator->cache, 0, sizeof(locator->cache));
        locator->cache_epoch = epoch;
    }
    uint64_t key = runtime_addr + process->maps_version;
    struct sprof_cached_location *cached =
        &locator->cache[sprof_hash_slot(key, SPROF_LOCATOR_CACHE_BITS)];
    locator->met_jit = false;
    if (cached->id_plus_one != 0 && cached->runtime_addr == runtime_addr &&
        cached->maps_version == process->maps_version && cached->is_return == is_return)
        return cached->id_plus_one - 1;
    uint32_t id = intern(locator, process, runtime_addr, is_return);
    if (!locator->met_jit)
        *cached =
            (struct sprof_cached_location){runtime_addr, process->maps_version, is_return, id + 1};
    return id;
}

uint32_t sprof_unsampled_stack(struct sprof_locator *locator)
{
    struct sprof_catalog *catalog = locator->catalog;
    struct sprof_location nowhere = {.module =
                                         sprof_image_module(locator->unsampled_image, catalog)};
    return sprof_catalog_add_stack(
        catalog, (struct sprof_stack){SPROF_STACK_CUT_UNSAMPLED,
                                      sprof_catalog_add_location(catalog, nowhere)});
}
