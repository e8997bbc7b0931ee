#include "resolve/module.h"

#include <string.h>

#include "resolve/notes.h"

static uint64_t code_offset(const struct sprof_location *location)
{
    return location->offset - (location->is_return ? 1 : 0);
}

static int by_code_offset(const void *left, const void *right)
{
    const struct sprof_location *a = &((const struct sprof_request *)left)->location;
    const struct sprof_location *b = &((const struct sprof_request *)right)->location;
    return code_offset(a) != code_offset(b) ? SPROF_COMPARE(code_offset(a), code_offset(b))
                                            : SPROF_COMPARE(a->is_return, b->is_return);
}

static bool index_saved_symbols(struct sprof_module_resolver *resolver)
{
    if (resolver->indexed_symbol_count == resolver->saved_symbols.count)
        return true;
    sprof_ranges_free(&resolver->saved_ranges);
    bool ok = true;
    for (uint32_t i = 0; ok && i < resolver->saved_symbols.count; i++) {
        const struct sprof_attachment *symbol = resolver->saved_symbols.items[i];
        ok = sprof_ranges_add(
            &resolver->saved_ranges,
            (struct sprof_range){symbol->start, symbol->start + symbol->length, i, i});
    }
    resolver->indexed_symbol_count = resolver->saved_symbols.count;
    return sprof_ranges_seal(&resolver->saved_ranges) && ok;
}

static struct sprof_frame saved_frame(struct sprof_module_resolver *resolver,
                                      const struct sprof_location *location)
{
    const struct sprof_range *range =
        sprof_ranges_find(&resolver->saved_ranges, code_offset(location));
    const char *symbol = range ? resolver->saved_symbols.items[range->value]->bytes : "";
    struct sprof_functions *functions = &resolver->functions;
    if (strcmp(resolver->module->path, SPROF_UNSAMPLED_NAME) == 0)
        symbol = SPROF_UNSAMPLED_NAME;
    if (*symbol && resolver->module->kind == SPROF_MODULE_JIT)
        return sprof_jit_frame(&resolver->jit, functions, symbol, code_offset(location));
    if (*symbol)
        return (struct sprof_frame){.function = sprof_functions_add_symbol(
                                        functions, (struct sprof_description){.name = symbol}, "")};
    /* Nothing tells where its functions start, and its addresses mean nothing in another run. */
    if (strcmp(resolver->module->path, "[jit]") == 0)
        return sprof_unnamed_jit_frame(&resolver->jit, functions);
    return (struct sprof_frame){
        .function = sprof_functions_add_unnamed(functions, sprof_module_name(resolver->module),
                                                location->offset)};
}

static bool answer(struct sprof_module_resolver *resolver, const struct sprof_request *request)
{
    const struct sprof_location *location = &request->location;
    struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES];
    uint32_t count;
    uint64_t address = code_offset(location);
    if (resolver->binary && sprof_binary_address_of(resolver->binary, address, &address)) {
        count = sprof_binary_resolve(resolver->binary, address, frames);
    } else {
        frames[0] = saved_frame(resolver, location);
        count = frames[0].function ? 1 : 0;
    }
    *request->place = (struct sprof_place){
        .address = address + (location->is_return ? 1 : 0),
        .frames = sprof_arena_copy(&resolver->frames, frames, count * sizeof(*frames)),
        .frame_count = count};
    return count > 0 && request->place->frames;
}

static bool update_note(struct sprof_module_resolver *resolver, bool has_unnamed)
{
    struct sprof_error note;
    if (!resolver->binary && has_unnamed)
        sprof_note_unsaved_symbols(resolver->module, &resolver->jit.process, &note);
    else if (!resolver->binary || !sprof_binary_note(resolver->binary, &note))
        return true;
    if (!resolver->note || strcmp(resolver->note, note.message) != 0)
        resolver->note = sprof_arena_strdup(&resolver->frames, note.message);
    return resolver->note;
}

bool sprof_module_resolve(struct sprof_module_resolver *resolver, struct sprof_finder *finder)
{
    enum sprof_module_kind kind = resolver->module->kind;
    if (!resolver->binary && (kind == SPROF_MODULE_FILE || kind == SPROF_MODULE_VDSO) &&
        !(resolver->binary = sprof_binary_open_packed(resolver->module, finder, &resolver->packed)))
        return false;
    if (!index_saved_symbols(resolver))
        return false;
    sprof_vec_sort(&resolver->requests, by_code_offset);
    bool has_unnamed = false;
    for (size_t i = 0; i < resolver->requests.count; i++) {
        const struct sprof_request *request = &resolver->requests.items[i];
        if (!answer(resolver, request))
            return false;
        has_unnamed |= !request->place->frames[0].function->is_named;
    }
    return update_note(resolver, has_unnamed);
}

void sprof_module_resolver_free(struct sprof_module_resolver *resolver)
{
    sprof_vec_free(&resolver->requests);
    sprof_vec_free(&resolver->saved_symbols);
    sprof_ranges_free(&resolver->saved_ranges);
    sprof_jit_facts_free(&resolver->jit);
    sprof_packed_free(&resolver->packed);
    sprof_binary_close(resolver->binary);
    sprof_functions_free(&resolver->functions);
    sprof_arena_clear(&resolver->frames);
}
