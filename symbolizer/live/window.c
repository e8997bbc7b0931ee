#include "live/window.h"

#include <string.h>

static void forget_names(struct sprof_window *window)
{
    sprof_resolver_free(window->resolver);
    sprof_catalog_free(window->catalog);
    window->resolver = NULL;
    window->catalog = NULL;
    for (size_t i = 0; i < window->era_count; i++)
        sprof_mirror_clear(&window->eras[i].merged);
}

static void drop_batches(struct sprof_window *window, struct sprof_era *era, size_t count)
{
    if (count == 0)
        return;
    struct sprof_batch *batches = era->batches.items;
    for (size_t i = 0; i < count; i++) {
        window->hit_count -= batches[i].hits.count;
        sprof_vec_free(&batches[i].hits);
    }
    era->batches.count -= count;
    memmove(batches, batches + count, era->batches.count * sizeof(*batches));
}

static void drop_oldest_era(struct sprof_window *window)
{
    struct sprof_era *era = window->eras;
    drop_batches(window, era, era->batches.count);
    sprof_vec_free(&era->batches);
    forget_names(window);
    sprof_catalog_free(era->mirror.catalog);
    sprof_mirror_clear(&era->mirror);
    memmove(era, era + 1, --window->era_count * sizeof(*era));
}

static struct sprof_era *era_of(struct sprof_window *window, uint32_t epoch)
{
    if (window->era_count == 0 || window->eras[window->era_count - 1].epoch != epoch) {
        if (window->era_count == SPROF_MAX_ERAS)
            drop_oldest_era(window);
        window->eras[window->era_count++] =
            (struct sprof_era){.epoch = epoch, .mirror.catalog = sprof_catalog_new()};
    }
    return &window->eras[window->era_count - 1];
}

/* The newest batch always stays. */
static void trim(struct sprof_window *window, uint64_t now_ns)
{
    struct sprof_era *oldest = window->eras;
    while (window->era_count > 1 || oldest->batches.count > 1) {
        if (oldest->batches.count == 0)
            drop_oldest_era(window);
        else if (now_ns - oldest->batches.items[0].end_ns >= window->length_ns ||
                 window->hit_count > SPROF_MAX_WINDOW_SAMPLES)
            drop_batches(window, oldest, 1);
        else
            return;
    }
}

bool sprof_window_add(struct sprof_window *window, struct sprof_batch *batch,
                      const struct sprof_catalog *catalog, uint32_t epoch)
{
    struct sprof_era *era = era_of(window, epoch);
    if (!era->mirror.catalog || !sprof_mirror_update(&era->mirror, catalog) ||
        !sprof_vec_push(&era->batches, *batch))
        return false;
    for (size_t i = 0; i < batch->hits.count; i++) {
        struct sprof_hit *hit = &batch->hits.items[i];
        hit->stack = era->mirror.ids[SPROF_STACKS].items[hit->stack];
        hit->thread = era->mirror.ids[SPROF_THREADS].items[hit->thread];
        hit->attributes = era->mirror.ids[SPROF_ATTRIBUTE_SETS].items[hit->attributes];
        window->weights[hit->event] += (double)hit->weight;
    }
    window->hit_count += batch->hits.count;
    uint64_t now_ns = batch->end_ns;
    *batch = (struct sprof_batch){0};
    trim(window, now_ns);
    return true;
}

bool sprof_follow_run(struct sprof_run *copy, const struct sprof_run *run)
{
    memcpy(copy->tallies, run->tallies, sizeof(copy->tallies));
    for (uint32_t i = 0; i < run->event_count; i++) {
        if (i == copy->event_count && !sprof_run_add_event(copy, &run->events[i]))
            return false;
        memcpy(copy->events[i].tallies, run->events[i].tallies, sizeof(copy->events[i].tallies));
    }
    for (uint32_t i = 0; i < run->property_count; i++)
        if (!sprof_run_set_property(copy, run->properties[i].key, run->properties[i].value))
            return false;
    for (uint32_t i = copy->note_count; i < run->note_count; i++)
        if (!sprof_run_note(copy, "%s", run->notes[i]))
            return false;
    return true;
}

bool sprof_window_move(struct sprof_window *to, struct sprof_window *from)
{
    for (struct sprof_era *era = from->eras; era < from->eras + from->era_count; era++) {
        for (size_t i = 0; i < era->batches.count; i++) {
            size_t hit_count = era->batches.items[i].hits.count;
            if (!sprof_window_add(to, &era->batches.items[i], era->mirror.catalog, era->epoch))
                return false;
            from->hit_count -= hit_count;
        }
        era->batches.count = 0;
    }
    memcpy(to->weights, from->weights, sizeof(to->weights));
    return sprof_follow_run(&to->run, &from->run);
}

static bool is_named_by_new_symbol(const struct sprof_window *window,
                                   const struct sprof_location *location)
{
    const struct sprof_catalog *catalog = window->catalog;
    if (sprof_catalog_module(catalog, location->module)->kind == SPROF_MODULE_FILE)
        return false;
    uint32_t count = sprof_catalog_count(catalog, SPROF_ATTACHMENTS);
    for (uint32_t id = window->named_attachments; id < count; id++) {
        const struct sprof_attachment *symbol = sprof_catalog_attachment(catalog, id);
        if (symbol->kind == SPROF_ATTACH_SYMBOL && symbol->module == location->module &&
            location->offset - location->is_return - symbol->start < symbol->length)
            return true;
    }
    return false;
}

/* The kernel's names may come after its first samples, and a resolver's answers are final. */
static bool has_late_names(const struct sprof_window *window)
{
    for (uint32_t id = 0; id < window->named_locations; id++)
        if (!sprof_resolver_place(window->resolver, id)->frames[0].function->is_named &&
            is_named_by_new_symbol(window, sprof_catalog_location(window->catalog, id)))
            return true;
    return false;
}

bool sprof_window_resolve(struct sprof_window *window, const struct sprof_resolver_options *options,
                          struct sprof_error *error)
{
    if (!window->catalog)
        window->catalog = sprof_catalog_new();
    for (struct sprof_era *era = window->eras; era < window->eras + window->era_count; era++) {
        era->merged.catalog = window->catalog;
        if (!window->catalog || !sprof_mirror_update(&era->merged, era->mirror.catalog))
            return sprof_out_of_memory(error);
    }
    if (window->catalog && (!window->resolver || has_late_names(window))) {
        sprof_resolver_free(window->resolver);
        window->resolver = sprof_resolver_new(window->catalog, options);
    }
    if (!window->resolver)
        return sprof_out_of_memory(error);
    window->named_locations = sprof_catalog_count(window->catalog, SPROF_LOCATIONS);
    window->named_attachments = sprof_catalog_count(window->catalog, SPROF_ATTACHMENTS);
    return sprof_resolver_update(window->resolver, error);
}

void sprof_window_forget_batches(struct sprof_window *window)
{
    for (size_t i = 0; i < window->era_count; i++)
        drop_batches(window, &window->eras[i], window->eras[i].batches.count);
}

void sprof_window_clear(struct sprof_window *window)
{
    while (window->era_count > 0)
        drop_oldest_era(window);
    forget_names(window);
    sprof_run_clear(&window->run);
}
