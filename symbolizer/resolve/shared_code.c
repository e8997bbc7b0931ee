#include "resolve/shared_code.h"

#include <stdio.h>

#include "resolve/names.h"

/* Libraries give one function several names on purpose: weak ones, reserved ones and old versions.
 * In C++ and Rust, weak is only what templates and inline functions are. */
static bool is_mere_alias(struct sprof_alias alias)
{
    const char *version = strchr(alias.name, '@');
    if (version && version[1] != '@')
        return true;
    return !sprof_symbol_is_mangled(alias.name) &&
           (alias.binding == STB_WEAK || alias.name[0] == '_');
}

/* A set, because the variants of a constructor or of a clone all have one name. */
static bool add_name(struct sprof_map *names, struct sprof_alias alias)
{
    if (is_mere_alias(alias))
        return true;
    struct sprof_name name;
    sprof_name_from_symbol(&name, alias.name);
    /* libc has a twin for large files of many a function, such as mmap64. */
    size_t stem = name.length - SPROF_MIN(name.length, strlen("64"));
    if (strcmp(name.text + stem, "64") == 0 && sprof_map_find(names, name.text, stem))
        return true;
    return sprof_map_put(names, name.text, name.length, NULL) != NULL;
}

/* DWARF may give a name without its parameters. */
static bool is_name_of(const char *name, const struct sprof_function *function)
{
    size_t size = strlen(function->name);
    return strncmp(name, function->name, size) == 0 && (!name[size] || name[size] == '(');
}

static struct sprof_function *add_marked(struct sprof_functions *functions,
                                         const struct sprof_function *function,
                                         const struct sprof_map *names)
{
    char other[SPROF_MAX_NAME];
    const char *first = sprof_map_key(sprof_map_at(names, 0));
    if (sprof_map_count(names) > 2)
        snprintf(other, sizeof(other), "%zu others", sprof_map_count(names) - 1);
    else
        snprintf(other, sizeof(other), "%s",
                 is_name_of(first, function) ? (const char *)sprof_map_key(sprof_map_at(names, 1))
                                             : first);
    struct sprof_name name;
    sprof_name_clear(&name);
    const char *const parts[] = {function->name, SPROF_SHARED_CODE_MARK, other, "]"};
    for (size_t i = 0; i < SPROF_COUNT_OF(parts); i++)
        sprof_name_append_text(&name, parts[i]);
    struct sprof_description description = sprof_function_description(function);
    description.name = name.text;
    return sprof_functions_add(functions, &description);
}

struct sprof_function *sprof_mark_shared_code(struct sprof_functions *functions,
                                              struct sprof_function *function,
                                              const struct sprof_symbols *symbols,
                                              const struct sprof_symbol *symbol)
{
    const struct sprof_alias *aliases = symbols->aliases.items;
    size_t end = sprof_vec_count_up_to(&symbols->aliases, start, symbol->start);
    if (end == 0 || aliases[end - 1].start != symbol->start)
        return function;
    struct sprof_map names = {0};
    bool ok = add_name(&names, (struct sprof_alias){symbol->name, symbol->start, symbol->binding});
    for (; ok && end > 0 && aliases[end - 1].start == symbol->start; end--)
        ok = add_name(&names, aliases[end - 1]);
    if (ok && sprof_map_count(&names) > 1)
        function = add_marked(functions, function, &names);
    sprof_map_clear(&names);
    return ok ? function : NULL;
}
