/* A symbol is [P$]UNIT[$_$OWNERS]_$$_ROUTINE[$PARAMETER...][$$RESULT]. Among the owners, a class
 * ends in "_$_", and an enclosing routine has its own parameters. */
#include "resolve/pascal.h"

#include <string.h>

#define PROGRAM_MARK "P$"
#define OWNERS_MARK "$_$"
#define CLASS_MARK "_$_"
#define ROUTINE_MARK "_$$_"

static const char *find_before(const char *text, const char *end, const char *mark)
{
    const char *found = memmem(text, (size_t)(end - text), mark, strlen(mark));
    return found ? found : end;
}

/* An operator's name opens with a "$", and any later one starts the parameters. */
static void append_part(struct sprof_name *name, const char *part, const char *end)
{
    part += part < end && *part == '$';
    if (part == end)
        return;
    if (name->length > 0)
        sprof_name_append_text(name, ".");
    sprof_name_append(name, part, (size_t)(find_before(part, end, "$") - part));
}

bool sprof_demangle_pascal(struct sprof_name *name, const char *symbol)
{
    if (strncmp(symbol, PROGRAM_MARK, strlen(PROGRAM_MARK)) == 0)
        symbol += strlen(PROGRAM_MARK);
    const char *routine = strstr(symbol, ROUTINE_MARK);
    if (!routine || routine == symbol || routine[strlen(ROUTINE_MARK)] == '\0')
        return false;
    const char *end = find_before(symbol, routine, OWNERS_MARK);
    /* Such as the wrapper that adapts a method to an interface. */
    if (memchr(symbol, '$', (size_t)(end - symbol)))
        return false;
    sprof_name_clear(name);
    append_part(name, symbol, end);
    while (end < routine) {
        const char *owner = end + strlen(CLASS_MARK);
        end = find_before(owner, routine, CLASS_MARK);
        append_part(name, owner, end);
    }
    routine += strlen(ROUTINE_MARK);
    append_part(name, routine, strchr(routine, '\0'));
    return true;
}
