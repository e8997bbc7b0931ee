#include "resolve/scopes.h"

#include <dwarf.h>

enum {
    MAX_NESTING = 1024
};

struct walk {
    struct sprof_scopes *scopes;
    struct sprof_findings *findings;
    struct sprof_code_origin origin;
    bool has_owners;
    bool is_assembly;
    uintptr_t last_visited;
};

/* An owner is listed only once a function turns up inside it, since most hold none. */
struct pending_owner {
    Dwarf_Die *die;
    struct pending_owner *outer;
    uint32_t index;
};

/* Where the walk stands. */
struct context {
    uint32_t code;
    struct pending_owner *owner;
    uint32_t depth;
};

bool sprof_has_qualified_names(Dwarf_Die *unit)
{
    switch (dwarf_srclang(unit)) {
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case DW_LANG_ObjC_plus_plus:
    case DW_LANG_Rust:
    case -1: /* the partial units that dwz makes do not say */
        return true;
    default:
        return false;
    }
}

bool sprof_add_die_ranges(struct sprof_ranges *ranges, Dwarf_Die *die, struct sprof_range model,
                          struct sprof_code_origin origin, struct sprof_findings *findings)
{
    if (!dwarf_hasattr(die, DW_AT_high_pc) && !dwarf_hasattr(die, DW_AT_ranges))
        return false;
    size_t count_before = ranges->all.count;
    Dwarf_Addr base = 0;
    uint64_t missing_base = dwarf_hasattr(die, DW_AT_ranges) ? origin.missing_base : 0;
    ptrdiff_t next = 0;
    while ((next = dwarf_ranges(die, next, &base, &model.start, &model.end)) > 0) {
        /* Compilers count all ranges from a unit's base, if it has one. libdw goes on from ours. */
        if (base == 0) {
            base = missing_base;
            model.start += base;
            model.end += base;
        }
        if (model.start >= origin.start)
            sprof_allocated(findings, sprof_ranges_add(ranges, model));
    }
    findings->corrupt |= next < 0;
    return ranges->all.count > count_before;
}

static uint32_t add_scope(struct walk *walk, struct sprof_scope_list *list, Dwarf_Die *die,
                          uint32_t outer)
{
    bool added =
        sprof_vec_push(&list->all, (struct sprof_dwarf_scope){.die = *die, .outer = outer});
    return sprof_allocated(walk->findings, added) ? (uint32_t)list->all.count - 1 : SPROF_NO_ID;
}

static uint32_t add_code(struct walk *walk, Dwarf_Die *die, uint32_t outer, uint32_t depth)
{
    struct sprof_scope_list *code = &walk->scopes->code;
    /* An assembler describes each alias as a function, and addr2line takes the last. */
    uint32_t index = (uint32_t)code->all.count;
    struct sprof_range model = {.value = index, .rank = walk->is_assembly ? index : depth};
    if (!sprof_add_die_ranges(&code->innermost, die, model, walk->origin, walk->findings))
        return SPROF_NO_ID;
    return add_scope(walk, code, die, outer);
}

/* Notes the DIE and narrows the context to it. False when its children cannot matter. */
static bool enter(struct walk *walk, Dwarf_Die *die, struct context *context, bool *is_owner)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        if (dwarf_hasattr(die, DW_AT_declaration) && !walk->has_owners)
            return false;
        context->code = add_code(walk, die, SPROF_NO_ID, context->depth);
        *is_owner = walk->has_owners;
        return true;
    case DW_TAG_inlined_subroutine:
        /* Within a discarded function, its addresses are offsets from nowhere. */
        if (context->code != SPROF_NO_ID) {
            uint32_t code = add_code(walk, die, context->code, context->depth);
            context->code = code == SPROF_NO_ID ? context->code : code;
        }
        return true;
    case DW_TAG_namespace:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        *is_owner = walk->has_owners;
        return walk->has_owners;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_module:
        return true;
    default:
        return false;
    }
}

static bool is_function(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_subprogram;
}

static uint32_t list_owner(struct walk *walk, struct pending_owner *owner)
{
    if (!owner)
        return SPROF_NO_ID;
    if (owner->index == SPROF_NO_ID)
        owner->index =
            add_scope(walk, &walk->scopes->owners, owner->die, list_owner(walk, owner->outer));
    return owner->index;
}

static void walk_children(struct walk *walk, Dwarf_Die *parent, struct context context)
{
    Dwarf_Die die;
    int status = ++context.depth < MAX_NESTING ? dwarf_child(parent, &die) : -1;
    for (; status == 0; status = dwarf_siblingof(&die, &die)) {
        /* A sibling link that leads back among a DIE's children would double the work per level. */
        if ((uintptr_t)die.addr <= walk->last_visited)
            break;
        walk->last_visited = (uintptr_t)die.addr;
        if (context.owner && is_function(&die) && !dwarf_hasattr(&die, DW_AT_linkage_name)) {
            uint64_t offset = dwarf_dieoffset(&die);
            struct sprof_range range = {offset, offset + 1, list_owner(walk, context.owner), 0};
            sprof_allocated(walk->findings,
                            sprof_ranges_add(&walk->scopes->owners.innermost, range));
        }
        struct context inner = context;
        struct pending_owner owner = {&die, context.owner, SPROF_NO_ID};
        bool is_owner = false;
        if (enter(walk, &die, &inner, &is_owner)) {
            inner.owner = is_owner ? &owner : context.owner;
            walk_children(walk, &die, inner);
        }
    }
    walk->findings->corrupt |= status <= 0;
}

void sprof_scopes_read(struct sprof_scopes *scopes, Dwarf_Die *unit,
                       struct sprof_code_origin origin, struct sprof_findings *findings)
{
    struct walk walk = {scopes,
                        findings,
                        origin,
                        sprof_has_qualified_names(unit),
                        dwarf_srclang(unit) == DW_LANG_Mips_Assembler,
                        0};
    walk_children(&walk, unit, (struct context){.code = SPROF_NO_ID});
    sprof_allocated(findings, sprof_ranges_seal(&scopes->code.innermost));
    sprof_allocated(findings, sprof_ranges_seal(&scopes->owners.innermost));
}

void sprof_scopes_free(struct sprof_scopes *scopes)
{
    sprof_vec_free(&scopes->code.all);
    sprof_vec_free(&scopes->owners.all);
    sprof_ranges_free(&scopes->code.innermost);
    sprof_ranges_free(&scopes->owners.innermost);
}

static struct sprof_dwarf_scope *scope_numbered(const struct sprof_scope_list *list, uint32_t index)
{
    return index < list->all.count ? &list->all.items[index] : NULL;
}

struct sprof_dwarf_scope *sprof_scope_at(const struct sprof_scope_list *list, uint64_t position)
{
    const struct sprof_range *range = sprof_ranges_find(&list->innermost, position);
    return range ? scope_numbered(list, range->value) : NULL;
}

struct sprof_dwarf_scope *sprof_scope_outer(const struct sprof_scope_list *list,
                                            const struct sprof_dwarf_scope *scope)
{
    return scope_numbered(list, scope->outer);
}
