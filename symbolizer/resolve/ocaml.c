/* A symbol is "caml", a unit, a separator and a function. The separator is "__", "." or "$", by the
 * compiler's version. Other characters are escaped as "$XX", or as "$$XX" where "$" separates. */
#include "resolve/ocaml.h"

#include <libiberty/safe-ctype.h>
#include <stdlib.h>
#include <string.h>

#define PREFIX "caml"

/* The length of an escape at `text`, or 0. No name starts with a digit, so only a letter after "$"
 * leaves a doubt, which a separating dot settles. */
static size_t read_escape(const char *text, bool follows_dot, char *character)
{
    size_t marks = strspn(text, "$");
    const char *hex = text + marks;
    if (marks < 1 || marks > 2 || !ISXDIGIT(hex[0]) || !ISXDIGIT(hex[1]) ||
        !(ISDIGIT(hex[0]) || follows_dot || marks == 2))
        return 0;
    *character = (char)strtoul((const char[]){hex[0], hex[1], '\0'}, NULL, 16);
    return *character ? marks + 2 : 0;
}

bool sprof_demangle_ocaml(struct sprof_name *name, const char *symbol)
{
    if (strncmp(symbol, PREFIX, strlen(PREFIX)) != 0 || !ISUPPER(symbol[strlen(PREFIX)]) ||
        !(strstr(symbol, "__") || strpbrk(symbol, ".$")))
        return false;
    sprof_name_clear(name);
    bool follows_dot = false;
    bool is_in_function = false;
    for (const char *at = symbol + strlen(PREFIX); *at;) {
        char character = *at;
        size_t length = read_escape(at, follows_dot, &character);
        if (!length && !is_in_function && strncmp(at, "__", 2) == 0) {
            character = '.';
            length = 2;
            is_in_function = !ISUPPER(at[length]);
        } else if (!length) {
            if (*at == '$')
                character = '.';
            length = 1;
            follows_dot |= *at == '.';
            is_in_function |= character == '.';
        }
        sprof_name_append(name, &character, 1);
        at += length;
    }
    return true;
}
