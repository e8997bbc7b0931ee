#include "load/rebased.h"

#include <xxhash.h>

#include "load/kernel_layout.h"

#define KERNEL_HALF (UINT64_C(1) << 63)
/* Where kernel addresses go that had no mapping, since their module has user addresses too. */
#define STRAY_START (UINT64_C(1) << 62)

struct plan {
    struct sprof_kernel_layout layout;
    /* A kernel's own generation is a hash of its address, which few guesses would find. This one
     * is of the moved contents, so packs that were laid out differently never share a module. */
    uint64_t generation;
};

struct rebaser {
    const struct sprof_catalog *recorded;
    struct sprof_catalog *copy;
    struct plan *plans; /* by module */
};

static bool is_kernel(const struct rebaser *rebaser, uint32_t module)
{
    return sprof_catalog_module(rebaser->recorded, module)->kind == SPROF_MODULE_KERNEL;
}

static bool must_move(const struct rebaser *rebaser, uint32_t module, uint64_t offset)
{
    return is_kernel(rebaser, module) || offset >= KERNEL_HALF;
}

static uint64_t moved(const struct rebaser *rebaser, uint32_t module, uint64_t offset)
{
    if (!must_move(rebaser, module, offset))
        return offset;
    return sprof_kernel_layout_move(&rebaser->plans[module].layout, offset) +
           (is_kernel(rebaser, module) ? 0 : STRAY_START);
}

static bool names_code(const struct sprof_attachment *attachment)
{
    return attachment->kind == SPROF_ATTACH_SYMBOL;
}

static bool lay_out(struct rebaser *rebaser)
{
    const struct sprof_catalog *recorded = rebaser->recorded;
    bool ok = true;
    for (uint32_t id = 0; ok && id < sprof_catalog_count(recorded, SPROF_LOCATIONS); id++) {
        const struct sprof_location *at = sprof_catalog_location(recorded, id);
        ok = !must_move(rebaser, at->module, at->offset) ||
             sprof_kernel_layout_add(&rebaser->plans[at->module].layout, at->offset, 1);
    }
    for (uint32_t id = 0; ok && id < sprof_catalog_count(recorded, SPROF_ATTACHMENTS); id++) {
        const struct sprof_attachment *fact = sprof_catalog_attachment(recorded, id);
        struct sprof_kernel_layout *layout = &rebaser->plans[fact->module].layout;
        if (fact->kind == SPROF_ATTACH_KERNEL_TEXT) {
            layout->text_start = fact->start;
            layout->text_size = fact->length;
        } else if (names_code(fact) && must_move(rebaser, fact->module, fact->start)) {
            ok = sprof_kernel_layout_add(layout, fact->start, fact->length);
        }
    }
    for (uint32_t id = 0; ok && id < sprof_catalog_count(recorded, SPROF_MODULES); id++)
        sprof_kernel_layout_seal(&rebaser->plans[id].layout);
    return ok;
}

static void choose_generations(struct rebaser *rebaser)
{
    const struct sprof_catalog *recorded = rebaser->recorded;
    for (uint32_t id = 0; id < sprof_catalog_count(recorded, SPROF_LOCATIONS); id++) {
        const struct sprof_location *at = sprof_catalog_location(recorded, id);
        uint64_t offset = moved(rebaser, at->module, at->offset);
        if (is_kernel(rebaser, at->module))
            rebaser->plans[at->module].generation += XXH3_64bits(&offset, sizeof(offset));
    }
    for (uint32_t id = 0; id < sprof_catalog_count(recorded, SPROF_ATTACHMENTS); id++) {
        const struct sprof_attachment *fact = sprof_catalog_attachment(recorded, id);
        if (names_code(fact) && is_kernel(rebaser, fact->module))
            rebaser->plans[fact->module].generation += XXH3_64bits_withSeed(
                fact->bytes, fact->size, moved(rebaser, fact->module, fact->start));
    }
}

static bool copy_module(struct rebaser *rebaser, uint32_t id)
{
    struct sprof_module module = *sprof_catalog_module(rebaser->recorded, id);
    if (is_kernel(rebaser, id))
        module.generation = rebaser->plans[id].generation;
    /* It may have come to equal an earlier one, as by a build id that was attached later. */
    uint32_t added;
    while ((added = sprof_catalog_add_module(rebaser->copy, &module)) < id)
        module.generation++;
    return added == id;
}

static bool copy_attachment(struct rebaser *rebaser, uint32_t id)
{
    struct sprof_attachment fact = *sprof_catalog_attachment(rebaser->recorded, id);
    if (fact.kind == SPROF_ATTACH_KERNEL_TEXT) {
        fact.start = 0;
        fact.length = rebaser->plans[fact.module].layout.text_size;
    } else if (names_code(&fact)) {
        fact.start = moved(rebaser, fact.module, fact.start);
    }
    return sprof_catalog_add_attachment(rebaser->copy, &fact) != SPROF_NO_ID;
}

static bool copy_entry(struct rebaser *rebaser, enum sprof_entry_kind kind, uint32_t id)
{
    const struct sprof_catalog *recorded = rebaser->recorded;
    switch (kind) {
    case SPROF_MODULES:
        return copy_module(rebaser, id);
    case SPROF_LOCATIONS: {
        struct sprof_location location = *sprof_catalog_location(recorded, id);
        location.offset = moved(rebaser, location.module, location.offset);
        return sprof_catalog_add_location(rebaser->copy, location) == id;
    }
    case SPROF_STACKS:
        return id < SPROF_FIRST_STACK ||
               sprof_catalog_add_stack(rebaser->copy, *sprof_catalog_stack(recorded, id)) == id;
    case SPROF_THREADS:
        return sprof_catalog_add_thread(rebaser->copy, sprof_catalog_thread(recorded, id)) == id;
    case SPROF_EDGES:
        return sprof_catalog_add_edge(rebaser->copy, *sprof_catalog_edge(recorded, id)) == id;
    case SPROF_ATTRIBUTE_SETS:
        return sprof_catalog_add_attributes(rebaser->copy,
                                            sprof_catalog_attributes(recorded, id)) == id;
    default:
        return copy_attachment(rebaser, id);
    }
}

struct sprof_catalog *sprof_rebased_catalog(const struct sprof_catalog *recorded, bool with_stacks)
{
    uint32_t module_count = sprof_catalog_count(recorded, SPROF_MODULES);
    struct rebaser rebaser = {recorded, sprof_catalog_new(),
                              calloc((size_t)module_count + 1, sizeof(struct plan))};
    bool ok = rebaser.copy && rebaser.plans && lay_out(&rebaser);
    if (ok)
        choose_generations(&rebaser);
    for (enum sprof_entry_kind kind = 0; kind < SPROF_ENTRY_KIND_COUNT; kind++)
        for (uint32_t id = 0; ok && id < sprof_catalog_count(recorded, kind); id++)
            ok = (kind == SPROF_STACKS && !with_stacks) || copy_entry(&rebaser, kind, id);
    for (uint32_t id = 0; rebaser.plans && id < module_count; id++)
        sprof_vec_free(&rebaser.plans[id].layout.stretches);
    free(rebaser.plans);
    if (ok)
        return rebaser.copy;
    sprof_catalog_free(rebaser.copy);
    return NULL;
}
