#include "field/types.h"

#include <dwarf.h>
#include <inttypes.h>
#include <xxhash.h>

/* These bound the work on DIEs that refer to each other in a circle. */
enum {
    MAX_NESTING = 64,
    MAX_MEMBERS = 1 << 14,
    MAX_STARS = 8
};

static const uint64_t max_size = UINT64_C(1) << 48;

void sprof_types_clear(struct sprof_types *types)
{
    for (size_t i = 0; i < sprof_map_count(&types->by_die); i++) {
        struct sprof_type *type = sprof_map_at(&types->by_die, i);
        sprof_vec_free(&type->members);
    }
    sprof_map_clear(&types->by_die);
    sprof_survey_clear(&types->survey);
}

static const char *kept(struct sprof_types *types, const char *text)
{
    return sprof_allocated(types->survey.units->findings, text) ? text : "";
}

static void mix(struct sprof_type *type, const char *name, uint64_t number)
{
    uint64_t parts[] = {type->fingerprint, name ? XXH3_64bits(name, strlen(name)) : 0, number};
    type->fingerprint = XXH3_64bits(parts, sizeof(parts));
}

/* Moves to the owner's type, past typedefs and qualifiers. False for void. */
static bool peel(Dwarf_Die *die, Dwarf_Die *alias)
{
    for (int i = 0; i < MAX_NESTING && sprof_die_follow(die, DW_AT_type, die); i++) {
        sprof_die_follow(die, DW_AT_signature, die);
        switch (dwarf_tag(die)) {
        case DW_TAG_typedef:
            *alias = *die;
            break;
        case DW_TAG_const_type:
        case DW_TAG_volatile_type:
        case DW_TAG_restrict_type:
        case DW_TAG_atomic_type:
        case DW_TAG_packed_type:
        case DW_TAG_immutable_type:
            break;
        default:
            return true;
        }
    }
    return false;
}

/* False for a virtual base, whose place is known only when the program runs. */
static bool read_offset(Dwarf_Die *die, uint64_t *offset)
{
    Dwarf_Attribute attribute;
    struct sprof_cursor in;
    *offset = 0;
    if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
        return true;
    if (!sprof_single_location(&attribute, &in))
        return dwarf_formudata(&attribute, offset) == 0;
    bool is_constant = sprof_cursor_u8(&in) == DW_OP_plus_uconst;
    *offset = sprof_cursor_varint(&in);
    return is_constant && in.left == 0;
}

static void place_bits(Dwarf_Die *die, struct sprof_type_member *member)
{
    uint64_t first = 8 * member->offset + sprof_die_number(die, DW_AT_data_bit_offset, 0);
    if (dwarf_hasattr(die, DW_AT_bit_offset)) /* from the top of its storage unit */
        first += 8 * sprof_die_number(die, DW_AT_byte_size, member->size) -
                 sprof_die_number(die, DW_AT_bit_offset, 0) - member->bits;
    member->offset = first / 8;
    member->size = (first % 8 + member->bits + 7) / 8;
}

static void push(struct sprof_types *types, struct sprof_type *record,
                 struct sprof_type_member member)
{
    if (record->members.count < MAX_MEMBERS && member.offset <= record->size)
        sprof_allocated(types->survey.units->findings, sprof_vec_push(&record->members, member));
}

static void add_member(struct sprof_types *types, struct sprof_type *record, Dwarf_Die *die,
                       bool is_variant)
{
    struct sprof_type_member member = {.name = dwarf_diename(die),
                                       .bits = (uint16_t)sprof_die_number(die, DW_AT_bit_size, 0)};
    if (dwarf_hasattr(die, DW_AT_declaration) || !read_offset(die, &member.offset))
        return;
    member.type = sprof_type_of(types, die);
    member.size = member.type->size;
    if (member.bits)
        place_bits(die, &member);
    if (!member.name && record->is_union && dwarf_hasattr(die, DW_AT_artificial))
        member.name = "(tag)";
    const char *variant = is_variant ? member.name : NULL;
    if (variant)
        member.name = NULL;
    push(types, record, member);
    for (size_t i = 0; !member.name && member.type != record && i < member.type->members.count;
         i++) {
        struct sprof_type_member inner = member.type->members.items[i];
        inner.offset += member.offset;
        if (variant && inner.name)
            inner.name =
                kept(types, sprof_arena_printf(&types->survey.names, "%s.%s", variant, inner.name));
        push(types, record, inner);
    }
}

static void add_members(struct sprof_types *types, struct sprof_type *record, Dwarf_Die *parent,
                        unsigned nesting)
{
    Dwarf_Die die;
    SPROF_EACH_CHILD (&die, parent) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_member || tag == DW_TAG_inheritance) {
            add_member(types, record, &die, dwarf_tag(parent) == DW_TAG_variant);
        } else if ((tag == DW_TAG_variant_part || tag == DW_TAG_variant) && nesting < 2) {
            record->is_union = true;
            add_members(types, record, &die, nesting + 1);
        } else if (tag == DW_TAG_template_type_parameter && !record->erased.addr) {
            const char *name = dwarf_diename(&record->die);
            if (name && strncmp(name, "RawVec<", strlen("RawVec<")) == 0)
                record->erased = die;
        }
    }
}

static void read_record(struct sprof_types *types, struct sprof_type *record)
{
    record->is_union = dwarf_tag(&record->die) == DW_TAG_union_type;
    add_members(types, record, &record->die, 0);
    for (size_t i = 0; i < record->members.count; i++) {
        const struct sprof_type_member *member = &record->members.items[i];
        mix(record, member->name, member->offset << 16 ^ member->size);
        record->is_open = member->type->is_open && (!record->is_union || member->size == 0);
    }
    if (record->size > 0 || record->is_open)
        record->kind = SPROF_TYPE_RECORD;
}

/* 0 when it is not a constant. */
static uint64_t count_of(Dwarf_Die *range)
{
    uint64_t last = sprof_die_number(range, DW_AT_upper_bound, UINT64_MAX);
    uint64_t count =
        last == UINT64_MAX ? 0 : last - sprof_die_number(range, DW_AT_lower_bound, 0) + 1;
    return sprof_die_number(range, DW_AT_count, count);
}

static void read_array(struct sprof_types *types, struct sprof_type *array)
{
    array->element = sprof_type_of(types, &array->die);
    if (array->element->kind == SPROF_TYPE_OPAQUE || array->element->size == 0 ||
        dwarf_hasattr(&array->die, DW_AT_data_location))
        return;
    array->size = array->element->size;
    Dwarf_Die range;
    SPROF_EACH_CHILD (&range, &array->die) {
        if (__builtin_mul_overflow(array->size, count_of(&range), &array->size) ||
            array->size > max_size)
            array->size = 0;
    }
    array->kind = SPROF_TYPE_ARRAY;
    array->is_open = array->size <= array->element->size;
    mix(array, NULL, array->element->fingerprint);
}

/* Its kind is set last, so a type that claims to hold itself holds nothing. */
static void read_type(struct sprof_types *types, struct sprof_type *type)
{
    uint64_t size = sprof_die_number(&type->die, DW_AT_byte_size, 0);
    type->size = size <= max_size ? size : 0;
    Dwarf_Die target = type->die;
    Dwarf_Die alias = {0};
    const char *name = dwarf_diename(&type->die);
    mix(type, name || !type->alias.addr ? name : dwarf_diename(&type->alias), type->size);
    switch (dwarf_tag(&type->die)) {
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        type->kind = SPROF_TYPE_POINTER;
        type->size = sizeof(uint64_t);
        type->fingerprint = 0;
        name = peel(&target, &alias) ? dwarf_diename(&target) : NULL;
        mix(type, name || !alias.addr ? name : dwarf_diename(&alias), 0);
        break;
    case DW_TAG_array_type:
        read_array(types, type);
        break;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        read_record(types, type);
        break;
    case DW_TAG_subrange_type:
        type->size = type->size ? type->size : sprof_type_of(types, &type->die)->size;
        /* fall through */
    default:
        type->kind = type->size > 0 ? SPROF_TYPE_SCALAR : SPROF_TYPE_OPAQUE;
    }
}

struct sprof_type *sprof_type_of(struct sprof_types *types, Dwarf_Die *owner)
{
    Dwarf_Die die = *owner;
    Dwarf_Die alias = {0};
    if (types->nesting >= MAX_NESTING || !peel(&die, &alias) ||
        (dwarf_hasattr(&die, DW_AT_declaration) &&
         !sprof_find_definition(&types->survey, &die, &die)))
        return &types->opaque;
    bool added;
    types->by_die.value_size = sizeof(struct sprof_type);
    /* A type without a name takes that of the typedef through which it is reached. */
    const void *key[] = {die.addr, dwarf_hasattr(&die, DW_AT_name) ? NULL : alias.addr};
    struct sprof_type *type = sprof_map_put(&types->by_die, (const void *)key, sizeof(key), &added);
    if (!sprof_allocated(types->survey.units->findings, type))
        return &types->opaque;
    if (!added)
        return type->kind == SPROF_TYPE_OPAQUE ? &types->opaque : type;
    type->die = die;
    type->alias = alias;
    types->nesting++;
    read_type(types, type);
    types->nesting--;
    return type->kind == SPROF_TYPE_OPAQUE ? &types->opaque : type;
}

struct sprof_type *sprof_type_target(struct sprof_types *types, struct sprof_type *pointer)
{
    if (!pointer->target)
        pointer->target = sprof_type_of(types, &pointer->die);
    return pointer->target;
}

/* Needs no definition, so that naming a pointer reads no other unit. */
static const char *name_of(struct sprof_types *types, Dwarf_Die die, Dwarf_Die alias,
                           unsigned stars)
{
    struct sprof_arena *names = &types->survey.names;
    int tag = dwarf_tag(&die);
    bool is_derived = tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
                      tag == DW_TAG_rvalue_reference_type || tag == DW_TAG_array_type;
    Dwarf_Die *named = dwarf_diename(&die) || is_derived || !alias.addr ? &die : &alias;
    const char *name = dwarf_diename(named);
    if (name && (is_derived || tag == DW_TAG_base_type))
        return name;
    if (name)
        return kept(types, sprof_arena_printf(names, "%s%s",
                                              sprof_scope_of_type(&types->survey, named), name));
    if (!is_derived || stars > MAX_STARS)
        return tag == DW_TAG_subroutine_type ? "(function)" : "(anonymous)";
    alias = (Dwarf_Die){0};
    name = peel(&die, &alias) ? name_of(types, die, alias, stars + 1) : "void";
    const char *mark = tag == DW_TAG_pointer_type ? " *" : " &";
    mark += *name && name[strlen(name) - 1] == '*';
    return kept(types,
                sprof_arena_printf(names, "%s%s", name, tag == DW_TAG_array_type ? "[]" : mark));
}

const char *sprof_type_name(struct sprof_types *types, struct sprof_type *type)
{
    if (type->name)
        return type->name;
    if (type->kind == SPROF_TYPE_OPAQUE)
        type->name = "(unknown)";
    else if (type->kind == SPROF_TYPE_ARRAY && type->size > 0)
        type->name = kept(types, sprof_arena_printf(&types->survey.names, "%s[%" PRIu64 "]",
                                                    sprof_type_name(types, type->element),
                                                    type->size / type->element->size));
    else
        type->name = name_of(types, type->die, type->alias, 0);
    return type->name;
}
