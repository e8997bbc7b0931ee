#include "field/survey.h"

#include <dwarf.h>

#include "resolve/describe.h"
#include "resolve/names.h"

enum {
    MAX_NESTING = 64
};

/* The DIEs of those that one unit describes, the static ones in its functions too. */
struct variables {
    struct sprof_map by_address;
    struct sprof_map by_symbol; /* those without a place */
};

struct definition {
    Dwarf_Die die;
    uint64_t size;
    uint64_t line; /* 0 in languages where one name is one type */
    bool is_ambiguous;
};

struct walk {
    struct sprof_survey *survey;
    struct sprof_unit *unit;
    struct variables *own; /* NULL in the walk over all units */
    bool has_scopes;
    uintptr_t last_visited;
    struct sprof_name *scope;
};

bool sprof_die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target)
{
    Dwarf_Attribute attribute;
    Dwarf_Die found;
    /* Most DIEs lack these two, which their abbreviations tell at once. */
    bool is_rare = name == DW_AT_signature || name == DW_AT_specification;
    if ((is_rare && !dwarf_hasattr(die, name)) ||
        !dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), &found))
        return false;
    *target = found;
    return true;
}

uint64_t sprof_die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_hasattr(die, name) &&
                   dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0
               ? number
               : otherwise;
}

bool sprof_die_next(Dwarf_Die *die)
{
    uintptr_t before = (uintptr_t)die->addr;
    return dwarf_siblingof(die, die) == 0 && (uintptr_t)die->addr > before;
}

void sprof_survey_clear(struct sprof_survey *survey)
{
    for (size_t i = 0; i < sprof_map_count(&survey->own_variables); i++) {
        struct variables *own = sprof_map_at(&survey->own_variables, i);
        sprof_map_clear(&own->by_address);
        sprof_map_clear(&own->by_symbol);
    }
    sprof_map_clear(&survey->own_variables);
    sprof_map_clear(&survey->walked);
    sprof_map_clear(&survey->scopes);
    sprof_map_clear(&survey->definitions);
    sprof_map_clear(&survey->globals);
    sprof_arena_clear(&survey->names);
}

static void *put(struct sprof_survey *survey, struct sprof_map *map, const void *key,
                 size_t key_size, size_t value_size)
{
    map->value_size = value_size;
    void *value = sprof_map_put(map, key, key_size, NULL);
    sprof_allocated(survey->units->findings, value);
    return value;
}

/* 0 for any other location. */
static uint64_t static_address(struct walk *walk, struct sprof_cursor in)
{
    uint64_t address;
    uint8_t operation = sprof_cursor_u8(&in);
    if (operation == DW_OP_addr || operation == DW_OP_const8u) {
        address = sprof_cursor_u64(&in);
    } else if (operation == DW_OP_addrx || operation == DW_OP_GNU_addr_index) {
        struct sprof_location_tables tables =
            sprof_location_tables_of(walk->survey->units, walk->unit);
        address = sprof_indexed_address(&tables, sprof_cursor_varint(&in));
    } else {
        return 0;
    }
    operation = in.left > 0 ? sprof_cursor_u8(&in) : DW_OP_nop;
    if (operation == DW_OP_form_tls_address || operation == DW_OP_GNU_push_tls_address)
        address += SPROF_TLS_START;
    else if (operation == DW_OP_plus_uconst)
        address += sprof_cursor_varint(&in);
    else if (operation != DW_OP_nop)
        return 0;
    return in.left == 0 && !in.failed ? address : 0;
}

/* Also for thread-local variables, to which gcc gives no place on arm64, and a wrong one in split
 * DWARF. */
static void add_by_symbol(struct walk *walk, Dwarf_Die *die)
{
    const char *symbol = sprof_die_linkage_name(die);
    if (!symbol && walk->scope->length == 0)
        symbol = sprof_die_name(die);
    Dwarf_Die *variable =
        symbol ? put(walk->survey, &walk->own->by_symbol, symbol, strlen(symbol), sizeof(*die))
               : NULL;
    if (variable)
        *variable = *die;
}

static void add_variable(struct walk *walk, Dwarf_Die *die, bool is_local)
{
    Dwarf_Attribute attribute;
    struct sprof_cursor expression;
    uint64_t address =
        dwarf_hasattr(die, DW_AT_location) &&
                sprof_single_location(dwarf_attr(die, DW_AT_location, &attribute), &expression)
            ? static_address(walk, expression)
            : 0;
    if (!address && walk->own && !is_local)
        add_by_symbol(walk, die);
    struct sprof_map *placed = walk->own ? &walk->own->by_address : &walk->survey->globals;
    Dwarf_Die *variable =
        address ? put(walk->survey, placed, &address, sizeof(address), sizeof(*die)) : NULL;
    if (variable && !variable->addr)
        *variable = *die;
}

/* The walk's scope ends with its name. */
static void add_definition(struct walk *walk, Dwarf_Die *named)
{
    /* A type unit defines its type outside its scope, so that one is found from its users. */
    Dwarf_Die *body = &(Dwarf_Die){0};
    if (!sprof_die_follow(named, DW_AT_signature, body)) {
        if (dwarf_hasattr(named, DW_AT_declaration) || dwarf_hasattr(named, DW_AT_specification))
            return;
        body = named;
    }
    struct definition *known = put(walk->survey, &walk->survey->definitions, walk->scope->text,
                                   walk->scope->length, sizeof(*known));
    uint64_t size = sprof_die_number(body, DW_AT_byte_size, 0);
    uint64_t line = walk->has_scopes ? 0 : sprof_die_number(body, DW_AT_decl_line, 0);
    if (known && !known->die.addr)
        *known = (struct definition){*body, size, line, false};
    else if (known)
        known->is_ambiguous |= size != known->size || (line && known->line && line != known->line);
}

static void keep_scope(struct walk *walk, Dwarf_Die *die)
{
    struct sprof_survey *survey = walk->survey;
    if (!walk->own || walk->scope->length == 0)
        return;
    const char **scope = (const char **)put(survey, &survey->scopes, (const void *)&die->addr,
                                            sizeof(die->addr), sizeof(*scope));
    if (!scope)
        return;
    *scope = sprof_arena_strdup(&survey->names, walk->scope->text);
    sprof_allocated(survey->units->findings, *scope);
}

static void walk_outside_functions(struct sprof_survey *survey, Dwarf_CU *cu, unsigned nesting);
static void walk_children(struct walk *walk, Dwarf_Die *parent, unsigned nesting, bool is_local);

static void walk_scope(struct walk *walk, Dwarf_Die *die, unsigned nesting, bool is_local)
{
    size_t length = walk->scope->length;
    bool is_type = dwarf_tag(die) != DW_TAG_namespace;
    const char *name = dwarf_diename(die);
    if (is_type)
        keep_scope(walk, die);
    if (name) {
        sprof_name_append_text(walk->scope, name);
        if (is_type && !is_local && !walk->own)
            add_definition(walk, die);
        sprof_name_append_text(walk->scope, "::");
    }
    if (walk->has_scopes)
        walk_children(walk, die, nesting + 1, is_local || !name);
    walk->scope->length = length;
    walk->scope->text[length] = '\0';
}

static void walk_children(struct walk *walk, Dwarf_Die *parent, unsigned nesting, bool is_local)
{
    Dwarf_Die die;
    Dwarf_Die imported;
    SPROF_EACH_CHILD (&die, parent) {
        if (nesting > MAX_NESTING || (uintptr_t)die.addr <= walk->last_visited)
            return;
        walk->last_visited = (uintptr_t)die.addr;
        switch (dwarf_tag(&die)) {
        case DW_TAG_variable:
            add_variable(walk, &die, is_local);
            break;
        case DW_TAG_namespace:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
            walk_scope(walk, &die, nesting, is_local);
            break;
        case DW_TAG_typedef:
        case DW_TAG_enumeration_type:
            keep_scope(walk, &die);
            break;
        case DW_TAG_subprogram:
        case DW_TAG_lexical_block:
            if (walk->own)
                walk_children(walk, &die, nesting + 1, true);
            break;
        case DW_TAG_imported_unit:
            if (!walk->own && sprof_die_follow(&die, DW_AT_import, &imported))
                walk_outside_functions(walk->survey, imported.cu, nesting + 1);
            break;
        default:
            break;
        }
    }
}

static void walk_unit(struct sprof_survey *survey, struct sprof_unit *unit, struct variables *own,
                      unsigned nesting)
{
    struct sprof_name scope;
    sprof_name_clear(&scope);
    struct walk walk = {survey, unit, own, sprof_has_qualified_names(&unit->die), 0, &scope};
    walk_children(&walk, &unit->die, nesting, false);
}

static void walk_outside_functions(struct sprof_survey *survey, Dwarf_CU *cu, unsigned nesting)
{
    struct sprof_unit *unit = sprof_unit_of(survey->units, cu);
    uintptr_t key = (uintptr_t)unit;
    if (unit && !sprof_map_find(&survey->walked, &key, sizeof(key)) &&
        put(survey, &survey->walked, &key, sizeof(key), 0))
        walk_unit(survey, unit, NULL, nesting);
}

/* NULL when the unit cannot be read. */
static const struct variables *walk_all_of(struct sprof_survey *survey, Dwarf_CU *cu)
{
    struct sprof_unit *unit = sprof_unit_of(survey->units, cu);
    uintptr_t key = (uintptr_t)unit;
    struct variables *own = sprof_map_find(&survey->own_variables, &key, sizeof(key));
    if (own || !unit)
        return own;
    own = put(survey, &survey->own_variables, &key, sizeof(key), sizeof(*own));
    if (own)
        walk_unit(survey, unit, own, 0);
    return own;
}

static void complete(struct sprof_survey *survey)
{
    for (size_t i = 0; !survey->is_complete && i < survey->units->entries.count; i++)
        walk_outside_functions(survey, survey->units->entries.items[i].cu, 0);
    survey->is_complete = true;
}

static bool find_die(const struct sprof_map *dies, const void *key, size_t key_size, Dwarf_Die *die)
{
    const Dwarf_Die *found = sprof_map_find(dies, key, key_size);
    if (found)
        *die = *found;
    return found;
}

bool sprof_find_global(struct sprof_survey *survey, uint64_t address, Dwarf_Die *variable)
{
    const struct variables *own = walk_all_of(survey, survey->at_hand);
    if (own && find_die(&own->by_address, &address, sizeof(address), variable))
        return true;
    complete(survey);
    return find_die(&survey->globals, &address, sizeof(address), variable);
}

bool sprof_find_external(struct sprof_survey *survey, const char *symbol, Dwarf_Die *variable)
{
    const struct variables *own = walk_all_of(survey, survey->at_hand);
    return own && find_die(&own->by_symbol, symbol, strcspn(symbol, "@"), variable);
}

const char *sprof_scope_of_type(struct sprof_survey *survey, Dwarf_Die *type)
{
    Dwarf_Die declared = *type;
    sprof_die_follow(type, DW_AT_specification, &declared);
    struct sprof_unit *unit = sprof_unit_of(survey->units, declared.cu);
    if (!unit || !sprof_has_qualified_names(&unit->die))
        return "";
    walk_all_of(survey, declared.cu);
    const char *const *scope = (const char *const *)sprof_map_find(
        &survey->scopes, (const void *)&declared.addr, sizeof(declared.addr));
    return scope && *scope ? *scope : "";
}

bool sprof_find_definition(struct sprof_survey *survey, Dwarf_Die *declaration,
                           Dwarf_Die *definition)
{
    const char *own_name = dwarf_diename(declaration);
    if (!own_name)
        return false;
    struct sprof_name name;
    sprof_name_clear(&name);
    sprof_name_append_text(&name, sprof_scope_of_type(survey, declaration));
    if (!sprof_name_append_text(&name, own_name))
        return false;
    complete(survey);
    const struct definition *found = sprof_map_find(&survey->definitions, name.text, name.length);
    if (!found || found->is_ambiguous)
        return false;
    *definition = found->die;
    return true;
}
