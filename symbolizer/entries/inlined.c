#include "entries/inlined.h"

#include <dwarf.h>

#include "entries/matching.h"
#include "resolve/guard.h"

enum {
    DEEPEST_SCOPE = 256
};

struct search {
    Dwarf *dwarf;
    const char *name;
    size_t count;
};

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* gcc gives no linkage name to a C++ function that is local to its file. */
static bool is_copy(Dwarf_Die *die, const char *name)
{
    if (dwarf_tag(die) != DW_TAG_inlined_subroutine)
        return false;
    const char *symbol = text_of(die, DW_AT_linkage_name);
    if (symbol)
        return sprof_fit_of_symbol(symbol, name) >= SPROF_FIT_UNSCOPED;
    const char *plain = text_of(die, DW_AT_name);
    return plain && sprof_fit_of_symbol(name, plain) >= SPROF_FIT_UNSCOPED;
}

static void search_unit(struct search *search, Dwarf_Die *unit)
{
    Dwarf_Die path[DEEPEST_SCOPE];
    int depth = dwarf_child(unit, &path[0]) == 0 ? 0 : -1;
    while (depth >= 0) {
        search->count += is_copy(&path[depth], search->name);
        if (depth + 1 < DEEPEST_SCOPE && dwarf_child(&path[depth], &path[depth + 1]) == 0) {
            depth++;
            continue;
        }
        while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
            depth--;
    }
}

static void search_units(void *context)
{
    struct search *search = context;
    Dwarf_Die unit;
    Dwarf_Die split;
    uint8_t type;
    for (Dwarf_CU *cu = NULL;
         dwarf_get_units(search->dwarf, cu, &cu, NULL, &type, &unit, &split) == 0;)
        search_unit(search, type == DW_UT_skeleton && split.addr ? &split : &unit);
}

bool sprof_count_inlined_copies(struct sprof_binary *binary, const char *name, size_t *count)
{
    struct search search = {binary->condition.has_dwarf ? binary->units.debug->dwarf : NULL, name,
                            0};
    bool searched =
        !search.dwarf || sprof_run_guarded(&binary->condition.findings, search_units, &search);
    *count = search.count;
    return searched;
}
