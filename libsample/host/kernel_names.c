#include "host/kernel_names.h"

#include <errno.h>
#include <string.h>

#include "host/kallsyms_cache.h"
#include "support/clock.h"
#include "support/file.h"

enum {
    KALLSYMS_SIZE_LIMIT = 256 << 20,
    RELOAD_INTERVAL_S = 30
};

static void *load(void *context)
{
    struct sprof_kernel_names *names = context;
    char *text = sprof_read_file("/proc/kallsyms", KALLSYMS_SIZE_LIMIT, NULL);
    names->load_errno = text ? 0 : errno;
    if (text && !sprof_kallsyms_parse(&names->loaded, text))
        names->load_errno = ENOMEM;
    if (names->load_errno != 0)
        sprof_kallsyms_clear(&names->loaded);
    if (!names->no_cache && names->table.symbols.count == 0)
        sprof_kallsyms_to_cache(&names->loaded, names->boot);
    names->loader_finished = true;
    return NULL;
}

static void begin_load(struct sprof_kernel_names *names)
{
    names->loader_finished = false;
    names->load_begun_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    names->loads_begun += pthread_create(&names->loader, NULL, load, names) == 0;
}

static void finish_load(struct sprof_kernel_names *names, bool wait)
{
    if (names->loads_done == names->loads_begun || !(wait || names->loader_finished))
        return;
    pthread_join(names->loader, NULL);
    sprof_kallsyms_clear(&names->table);
    names->table = names->loaded;
    names->loaded = (struct sprof_kallsyms){0};
    names->loads_done++;
}

static bool gather_new_addresses(struct sprof_kernel_names *names,
                                 const struct sprof_catalog *catalog)
{
    if (names->epoch != sprof_catalog_epoch(catalog)) {
        names->epoch = sprof_catalog_epoch(catalog);
        names->next_location = 0;
        names->pending.count = 0;
    }
    for (; names->next_location < sprof_catalog_count(catalog, SPROF_LOCATIONS);
         names->next_location++) {
        const struct sprof_module *module = sprof_catalog_module(
            catalog, sprof_catalog_location(catalog, names->next_location)->module);
        if (module->kind == SPROF_MODULE_KERNEL && module->generation == names->boot &&
            !sprof_vec_push(&names->pending, (struct sprof_pending_address){names->next_location,
                                                                            names->loads_begun}))
            return false;
    }
    return true;
}

static bool attach_name(const struct sprof_kallsyms *table, struct sprof_catalog *catalog,
                        const struct sprof_location *location)
{
    struct sprof_attachment attachment = {.module = location->module, .kind = SPROF_ATTACH_SYMBOL};
    const char *name = sprof_kallsyms_find(table, location->offset - location->is_return,
                                           &attachment.start, &attachment.length);
    if (!name)
        return true;
    attachment.bytes = name;
    attachment.size = strlen(name);
    struct sprof_attachment text = {.module = location->module,
                                    .kind = SPROF_ATTACH_KERNEL_TEXT,
                                    .start = table->core_start,
                                    .length = table->core_end - table->core_start};
    return sprof_catalog_add_attachment(catalog, &attachment) != SPROF_NO_ID &&
           (text.start == 0 || sprof_catalog_add_attachment(catalog, &text) != SPROF_NO_ID);
}

/* Modules and BPF programs come and go, so their addresses wait for a list made after the hit. */
static bool name_pending(struct sprof_kernel_names *names, struct sprof_catalog *catalog)
{
    const struct sprof_kallsyms *table = &names->table;
    bool hidden = names->loads_done > 0 && table->symbols.count == 0;
    size_t kept = 0;
    for (size_t i = 0; i < names->pending.count && !hidden; i++) {
        struct sprof_pending_address pending = names->pending.items[i];
        const struct sprof_location *location = sprof_catalog_location(catalog, pending.location);
        bool in_core = location->offset >= table->core_start && location->offset < table->core_end;
        if (!in_core && names->core_only && table->symbols.count > 0)
            continue;
        if (!in_core && pending.loads_begun >= names->loads_done)
            names->pending.items[kept++] = pending;
        else if (!attach_name(table, catalog, location))
            return false;
    }
    names->pending.count = kept;
    return true;
}

bool sprof_kernel_names_save(struct sprof_kernel_names *names, struct sprof_catalog *catalog,
                             struct sprof_run *run, bool last)
{
    finish_load(names, last);
    if (!gather_new_addresses(names, catalog))
        return false;
    if (!names->no_cache && names->pending.count > 0 && names->loads_begun == 0 &&
        names->table.symbols.count == 0)
        sprof_kallsyms_from_cache(&names->table, names->boot);
    if (!name_pending(names, catalog))
        return false;
    bool due =
        last || names->loads_begun == 0 ||
        sprof_clock_ns(CLOCK_MONOTONIC) - names->load_begun_ns > RELOAD_INTERVAL_S * SPROF_NS_PER_S;
    if (names->pending.count > 0 && names->loads_done == names->loads_begun && due) {
        begin_load(names);
        finish_load(names, last);
        if (!name_pending(names, catalog))
            return false;
    }
    if (names->loads_done == 0 || names->table.symbols.count > 0)
        return true;
    if (names->loads_done == names->loads_begun && names->load_errno != 0)
        return sprof_run_note(run,
                              "kernel code has no names, because /proc/kallsyms cannot be read: %s",
                              strerror(names->load_errno));
    return sprof_run_note(run,
                          "kernel code has no names, because /proc/kallsyms hides its addresses: "
                          "record with CAP_SYSLOG, "
                          "or set kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1");
}

void sprof_kernel_names_clear(struct sprof_kernel_names *names)
{
    finish_load(names, true);
    sprof_kallsyms_clear(&names->table);
    sprof_vec_free(&names->pending);
}
