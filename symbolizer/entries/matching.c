#include "entries/matching.h"

#include <ctype.h>
#include <string.h>

#include "resolve/names.h"

static bool equal_but_for_spaces(const char *left, const char *right)
{
    for (;; left++, right++) {
        left += strspn(left, " ");
        right += strspn(right, " ");
        if (*left != *right || *left == '\0')
            return *left == *right;
    }
}

/* At the parenthesis that matches the last, unless more scopes follow that. */
static void drop_parameters(char *name)
{
    char *close = strrchr(name, ')');
    if (!close || strstr(close, "::"))
        return;
    for (int depth = 0; close >= name; close--) {
        depth += (*close == ')') - (*close == '(');
        if (depth == 0) {
            *close = '\0';
            return;
        }
    }
}

/* Template arguments and ABI tags. Rust's "<T as Trait>" follows no name, and stays. */
static void drop_arguments(char *name)
{
    const char *operator_name = strstr(name, "operator");
    char *kept = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        bool follows_name = at > name && (isalnum((unsigned char)at[-1]) || strchr("_]", at[-1]));
        bool opens = (*at == '<' || *at == '[') && (depth > 0 || follows_name) &&
                     !(operator_name && at > operator_name);
        if (opens)
            depth++;
        else if (depth == 0)
            *kept++ = *at;
        else if (*at == '>' || *at == ']')
            depth--;
    }
    *kept = '\0';
}

static enum sprof_fit fit_of_name(const char *name, const char *typed)
{
    if (equal_but_for_spaces(name, typed))
        return SPROF_FIT_NAME;
    for (const char *scope = name; (scope = strstr(scope, "::")) != NULL; scope += 2)
        if (equal_but_for_spaces(scope + 2, typed))
            return SPROF_FIT_UNSCOPED;
    return SPROF_FIT_NONE;
}

static enum sprof_fit better(enum sprof_fit left, enum sprof_fit right)
{
    return left > right ? left : right;
}

/* The last word before any arguments is in a mangled symbol too, unless it is an operator's. That
 * spares demangling nearly all. */
static bool may_fit(const char *symbol, const char *typed)
{
    size_t end = strcspn(typed, "(<[{");
    size_t start = end;
    while (start > 0 && (isalnum((unsigned char)typed[start - 1]) || typed[start - 1] == '_'))
        start--;
    return strstr(typed, "operator") || strstr(typed, "std::") ||
           memmem(symbol, strlen(symbol), typed + start, end - start);
}

enum sprof_fit sprof_fit_of_symbol(const char *symbol, const char *typed)
{
    size_t length = sprof_symbol_stem_length(symbol);
    if (strcmp(symbol, typed) == 0 ||
        (strlen(typed) == length && strncmp(symbol, typed, length) == 0))
        return SPROF_FIT_WHOLE;
    enum sprof_fit fit = strcasestr(symbol, typed) ? SPROF_FIT_INSIDE : SPROF_FIT_NONE;
    if (!sprof_symbol_is_mangled(symbol) || !may_fit(symbol, typed))
        return fit;
    struct sprof_name name;
    sprof_name_from_symbol(&name, symbol);
    if (equal_but_for_spaces(name.text, typed))
        return SPROF_FIT_WHOLE;
    fit = better(fit, fit_of_name(name.text, typed));
    drop_parameters(name.text);
    fit = better(fit, fit_of_name(name.text, typed));
    drop_arguments(name.text);
    return better(fit, fit_of_name(name.text, typed));
}
