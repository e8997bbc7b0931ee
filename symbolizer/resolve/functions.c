#include "resolve/functions.h"

#include <inttypes.h>
#include <stdio.h>

#include "resolve/names.h"
#include "support/cursor.h"

static const char *short_name_of(struct sprof_functions *functions, const char *name)
{
    struct sprof_name shortened;
    sprof_name_shorten(&shortened, name, 0);
    return sprof_arena_strdup(&functions->texts, shortened.text);
}

struct sprof_function *sprof_functions_add(struct sprof_functions *functions,
                                           const struct sprof_description *description)
{
    struct sprof_buffer *key = &functions->key;
    key->bytes.count = 0;
    sprof_buffer_string(key, description->name);
    sprof_buffer_string(key, description->file);
    sprof_buffer_u32(key, description->line);
    sprof_buffer_u32(key, description->scope);
    if (key->failed)
        return NULL;

    functions->interned.value_size = sizeof(struct sprof_function);
    struct sprof_function *function =
        sprof_map_put(&functions->interned, key->bytes.items, key->bytes.count, NULL);
    if (function && !function->short_name) {
        const char *name = sprof_map_key(function);
        *function = (struct sprof_function){
            .id = SPROF_NO_ID,
            .name = name,
            .short_name = description->can_be_shortened ? short_name_of(functions, name) : name,
            .is_named = !description->is_unnamed,
            .file = description->file,
            .line = description->line};
    }
    return function && function->short_name ? function : NULL;
}

struct sprof_function *sprof_functions_add_symbol(struct sprof_functions *functions,
                                                  struct sprof_description description,
                                                  const char *suffix)
{
    struct sprof_name name;
    description.can_be_shortened = sprof_name_from_symbol(&name, description.name);
    sprof_name_append_text(&name, suffix);
    description.name = name.text;
    return sprof_functions_add(functions, &description);
}

struct sprof_function *sprof_functions_add_unnamed(struct sprof_functions *functions,
                                                   const char *module_name, uint64_t address)
{
    char name[SPROF_MAX_NAME];
    (void)snprintf(name, sizeof(name), "%.1024s+0x%" PRIx64, module_name, address);
    return sprof_functions_add(functions,
                               &(struct sprof_description){.name = name, .is_unnamed = true});
}

struct sprof_description sprof_function_description(const struct sprof_function *function)
{
    const char *file = strchr(sprof_map_key(function), '\0') + 1;
    struct sprof_cursor numbers = sprof_cursor_over(strchr(file, '\0') + 1, 2 * sizeof(uint32_t));
    struct sprof_description description = {.name = function->name,
                                            .can_be_shortened =
                                                function->short_name != function->name,
                                            .is_unnamed = !function->is_named,
                                            .file = function->file,
                                            .line = sprof_cursor_u32(&numbers)};
    description.scope = sprof_cursor_u32(&numbers);
    return description;
}

void sprof_functions_free(struct sprof_functions *functions)
{
    sprof_map_clear(&functions->interned);
    sprof_arena_clear(&functions->texts);
    sprof_buffer_free(&functions->key);
}
