#include "resolve/describe.h"

#include <dwarf.h>

#include "resolve/names.h"
#include "resolve/ocaml.h"
#include "resolve/pascal.h"

/* Both bound the work on DIEs that refer to each other in a circle. */
enum {
    MAX_REFERENCES = 16,
    MAX_QUALIFIERS = 32
};

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
    return text && *text ? text : NULL;
}

static uint32_t number_in(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return dwarf_formudata(attribute, &number) == 0 ? (uint32_t)number : 0;
}

static bool follow(Dwarf_Die *die, unsigned reference)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, reference, &attribute), &target))
        return false;
    *die = target;
    return true;
}

const char *sprof_die_name(Dwarf_Die *die)
{
    return text_of(die, DW_AT_name);
}

const char *sprof_die_linkage_name(Dwarf_Die *die)
{
    const char *name = text_of(die, DW_AT_linkage_name);
    return name ? name : text_of(die, DW_AT_MIPS_linkage_name);
}

static const char *mangled_name_of(Dwarf_Die *die)
{
    const char *name = sprof_die_linkage_name(die);
    /* In C, a linkage name is an internal label such as __GI_memcpy. */
    return name && sprof_symbol_is_mangled(name) ? name : NULL;
}

/* The compiler writes the call operator of no class but a lambda's. */
static bool is_lambda_body(Dwarf_Die *function)
{
    const char *name = text_of(function, DW_AT_name);
    return name && strncmp(name, "operator()", strlen("operator()")) == 0 &&
           dwarf_hasattr_integrate(function, DW_AT_artificial);
}

static const char *qualifier_of(Dwarf_Die *owner, Dwarf_Die *member)
{
    const char *name = text_of(owner, DW_AT_name);
    if (name)
        return name;
    if (dwarf_tag(owner) == DW_TAG_namespace)
        return "(anonymous namespace)";
    return is_lambda_body(member) ? "{lambda}" : "{unnamed type}";
}

/* What a function is declared in, innermost first. */
struct qualifiers {
    bool is_possible; /* in the function's language */
    size_t count;
    const char *names[MAX_QUALIFIERS];
    const char *mangled_outermost; /* a function whose own name is already qualified */
};

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    for (int i = 0; i < MAX_REFERENCES; i++) {
        if (!follow(&die, DW_AT_abstract_origin) && !follow(&die, DW_AT_specification))
            break;
    }
    return die;
}

/* Stops at an enclosing function and moves `*function` there, as its definition may lie outside
 * its own namespace. Returns whether it did. */
static bool add_qualifiers(struct sprof_units *units, Dwarf_Die *function, struct qualifiers *found)
{
    Dwarf_Die member = declaration_of(*function);
    struct sprof_unit *unit = sprof_unit_of(units, member.cu);
    if (!unit || !sprof_has_qualified_names(&unit->die))
        return false;
    found->is_possible = true;
    const struct sprof_scope_list *owners = &sprof_unit_scopes(units, unit)->owners;
    for (struct sprof_dwarf_scope *owner = sprof_scope_at(owners, dwarf_dieoffset(&member));
         owner && found->count < MAX_QUALIFIERS; owner = sprof_scope_outer(owners, owner)) {
        bool is_function = dwarf_tag(&owner->die) == DW_TAG_subprogram;
        found->mangled_outermost = is_function ? mangled_name_of(&owner->die) : NULL;
        if (found->mangled_outermost)
            return false;
        found->names[found->count++] = qualifier_of(&owner->die, &member);
        member = owner->die;
        if (is_function) {
            *function = member;
            return true;
        }
    }
    return false;
}

/* Free Pascal's DWARF has neither a routine's unit nor its class. */
static bool name_pascal_routine(struct sprof_describer *describer, Dwarf_Die *die,
                                struct sprof_name *name)
{
    Dwarf_Die unit;
    Dwarf_Addr start;
    if (dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL)) != DW_LANG_Pascal83 ||
        dwarf_lowpc(die, &start) != 0)
        return false;
    const struct sprof_symbol *symbol = sprof_symbols_find(describer->symbols, start);
    return symbol && sprof_demangle_pascal(name, symbol->name);
}

static bool is_ada(Dwarf_Die *die)
{
    Dwarf_Die unit;
    int language = dwarf_srclang(dwarf_diecu(die, &unit, NULL, NULL));
    return language == DW_LANG_Ada83 || language == DW_LANG_Ada95;
}

/* Returns whether the name is C++ or Rust. It is empty when the DIE has none. */
static bool name_function(struct sprof_describer *describer, Dwarf_Die die, struct sprof_name *name)
{
    const char *mangled = mangled_name_of(&die);
    if (mangled ? sprof_name_from_symbol(name, mangled)
                : name_pascal_routine(describer, &die, name))
        return true;
    sprof_name_clear(name);
    const char *plain = text_of(&die, DW_AT_name);
    if (!plain || sprof_demangle_ocaml(name, plain) ||
        (is_ada(&die) && sprof_demangle_ada(name, plain)))
        return false;
    /* gcc gives no mangled name to what is local to a unit, such as a lambda. */
    struct qualifiers qualifiers = {0};
    while (add_qualifiers(describer->units, &die, &qualifiers))
        continue;
    if (qualifiers.mangled_outermost) {
        sprof_name_from_symbol(name, qualifiers.mangled_outermost);
        sprof_name_append_text(name, "::");
    }
    while (qualifiers.count > 0) {
        sprof_name_append_text(name, qualifiers.names[--qualifiers.count]);
        sprof_name_append_text(name, "::");
    }
    const char *public_name = sprof_symbols_public_name(describer->symbols, plain);
    if (name->length > 0 || public_name == plain)
        sprof_name_append_text(name, plain);
    else
        sprof_name_from_symbol(name, public_name);
    return qualifiers.is_possible;
}

static struct sprof_function *make_function(struct sprof_describer *describer, Dwarf_Die *die)
{
    struct sprof_name name;
    struct sprof_description description = {.name = name.text};
    description.can_be_shortened = name_function(describer, *die, &name);
    if (name.length == 0)
        return NULL;
    Dwarf_Attribute attribute;
    description.file =
        sprof_units_path(describer->units, dwarf_attr_integrate(die, DW_AT_decl_file, &attribute));
    description.line = number_in(dwarf_attr_integrate(die, DW_AT_decl_line, &attribute));
    struct sprof_function *function = sprof_functions_add(describer->functions, &description);
    sprof_allocated(describer->units->findings, function);
    return function;
}

/* All copies of a function point to one abstract DIE, which is named once. */
static struct sprof_function *function_of(struct sprof_describer *describer, Dwarf_Die die)
{
    if (!follow(&die, DW_AT_abstract_origin))
        return make_function(describer, &die);
    describer->by_origin.value_size = sizeof(struct sprof_function *);
    uintptr_t key = (uintptr_t)die.addr;
    bool added;
    struct sprof_function **function =
        (struct sprof_function **)sprof_map_put(&describer->by_origin, &key, sizeof(key), &added);
    if (!sprof_allocated(describer->units->findings, function))
        return NULL;
    if (added)
        *function = make_function(describer, &die);
    return *function;
}

void sprof_describe_scope(struct sprof_describer *describer, struct sprof_dwarf_scope *scope)
{
    if (scope->is_described)
        return;
    scope->is_described = true;
    scope->function = function_of(describer, scope->die);
    struct sprof_source_line call = sprof_units_call_line(describer->units, &scope->die);
    scope->call_file = call.file;
    scope->call_line = call.line;
}
