#include "resolve/names.h"

#include <libiberty/safe-ctype.h>
#include <string.h>

#include "resolve/demanglers.h"
#include "resolve/ocaml.h"
#include "resolve/pascal.h"
#include "support/vec.h"

#define ELLIPSIS "..."

enum {
    MAX_SHORT_PARAMETERS = 24
};

void sprof_name_clear(struct sprof_name *name)
{
    name->length = 0;
    name->text[0] = '\0';
}

bool sprof_name_append(struct sprof_name *name, const char *text, size_t length)
{
    size_t taken = SPROF_MIN(length, SPROF_MAX_NAME - name->length);
    if (taken > 0) /* The Rust demangler gives NULL for an empty part. */
        memcpy(name->text + name->length, text, taken);
    name->length += taken;
    name->text[name->length] = '\0';
    if (taken < length)
        memcpy(name->text + SPROF_MAX_NAME - strlen(ELLIPSIS), ELLIPSIS, sizeof(ELLIPSIS));
    return taken == length;
}

bool sprof_name_append_text(struct sprof_name *name, const char *text)
{
    return sprof_name_append(name, text, strnlen(text, SPROF_MAX_NAME + 1));
}

static size_t prefix_length(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? length : 0;
}

bool sprof_symbol_is_mangled(const char *symbol)
{
    return prefix_length(symbol, "_Z") || prefix_length(symbol, "_R") ||
           (prefix_length(symbol, "_D") && strspn(symbol + 2, "0123456789") > 0) ||
           strcmp(symbol, "_Dmain") == 0 || prefix_length(symbol, "_GLOBAL__I_") ||
           prefix_length(symbol, "_GLOBAL__D_");
}

static bool is_clone_mark(const char *text)
{
    static const char *const numbered[] = {".part.", ".isra.",   ".constprop.",  ".lto_priv.",
                                           ".llvm.", ".__uniq.", ".specialized."};
    static const char *const plain[] = {".cold", ".localalias"};
    for (size_t i = 0; i < SPROF_COUNT_OF(numbered); i++) {
        size_t length = prefix_length(text, numbered[i]);
        if (length && ISDIGIT(text[length]))
            return true;
    }
    for (size_t i = 0; i < SPROF_COUNT_OF(plain); i++) {
        size_t length = prefix_length(text, plain[i]);
        if (length && (text[length] == '\0' || (text[length] == '.' && ISDIGIT(text[length + 1]))))
            return true;
    }
    return false;
}

size_t sprof_symbol_stem_length(const char *symbol)
{
    size_t length = 0;
    while (length <= SPROF_MAX_NAME && symbol[length] &&
           !(length > 0 &&
             (symbol[length] == '@' || (symbol[length] == '.' && is_clone_mark(symbol + length)))))
        length++;
    return length;
}

static void clear_name(void *name)
{
    sprof_name_clear(name);
}

static bool append_piece(void *name, const char *text, size_t length)
{
    return sprof_name_append(name, text, length);
}

/* The Rust demangler counts through the lifetimes that "FG" or "DG" binds, even where it prints
 * nothing, and a number of a few digits takes years. The same letters can be part of a name or a
 * hash, so this makes them an error in the first case only. False when there are none. */
static bool spoil_long_binders(char *symbol)
{
    bool has_any = false;
    for (char *at = symbol + 1; (at = strchr(at, 'G')) != NULL; at++) {
        if ((at[-1] == 'F' || at[-1] == 'D') && ISALNUM(at[1]) && ISALNUM(at[2])) {
            *at = 'Z';
            has_any = true;
        }
    }
    return has_any;
}

static bool demangle(struct sprof_name *name, const char *symbol)
{
    static const struct sprof_demangling how = {.cxx_options =
                                                    DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP,
                                                .clear = clear_name,
                                                .append = append_piece};
    return sprof_run_demanglers(&how, name, symbol) != SPROF_NOT_DEMANGLED;
}

static bool is_safe_to_demangle(const char *symbol, struct sprof_name *scratch)
{
    if (!prefix_length(symbol, "_R"))
        return true;
    char probe[SPROF_MAX_NAME + 1];
    memcpy(probe, symbol, strlen(symbol) + 1);
    return !spoil_long_binders(probe) || demangle(scratch, probe);
}

bool sprof_name_from_symbol(struct sprof_name *name, const char *symbol)
{
    struct sprof_name stem;
    sprof_name_clear(&stem);
    sprof_name_append(&stem, symbol, sprof_symbol_stem_length(symbol));
    if ((sprof_symbol_is_mangled(stem.text) && is_safe_to_demangle(stem.text, name) &&
         demangle(name, stem.text)) ||
        sprof_demangle_pascal(name, stem.text))
        return true;
    if (sprof_demangle_ocaml(name, stem.text) ||
        (prefix_length(stem.text, "_ada_") && sprof_demangle_ada(name, stem.text)))
        return false;
    sprof_name_clear(name);
    sprof_name_append(name, stem.text, stem.length);
    return false;
}

bool sprof_demangle_ada(struct sprof_name *name, const char *symbol)
{
    char *text = ada_demangle(symbol, DMGL_PARAMS);
    /* What it does not understand comes back in angle brackets. */
    bool is_known = text && text[0] != '<';
    if (is_known) {
        sprof_name_clear(name);
        sprof_name_append_text(name, text);
    }
    free(text);
    return is_known;
}

/* The length of a word at `text` whose brackets enclose no arguments, or 0. */
static size_t literal_length(const char *text)
{
    static const char *const literals[] = {"(anonymous namespace)",
                                           "operator<=>",
                                           "operator<<",
                                           "operator>>",
                                           "operator<",
                                           "operator>",
                                           "->",
                                           "()",
                                           "<>"};
    size_t length = 0;
    for (size_t i = 0; !length && i < SPROF_COUNT_OF(literals); i++)
        length = *text == *literals[i] ? prefix_length(text, literals[i]) : 0;
    return length;
}

/* Returns what follows the bracket that closes the one at `text`. */
static const char *skip_brackets(const char *text, char closing)
{
    char opening = *text;
    size_t depth = 0;
    do {
        size_t literal = literal_length(text);
        if (!literal && *text == opening)
            depth++;
        else if (!literal && *text == closing)
            depth--;
        text += literal ? literal : 1;
    } while (*text && depth > 0);
    return text;
}

/* Returns what follows the list, once it has appended a stand-in for it; or else NULL. */
static const char *shorten_list(struct sprof_name *shortened, const char *at, bool is_template)
{
    const char *end = skip_brackets(at, is_template ? '>' : ')');
    if (!is_template && (size_t)(end - at) <= MAX_SHORT_PARAMETERS + strlen("()"))
        return NULL;
    sprof_name_append_text(shortened, is_template ? "<...>" : "(...)");
    return end;
}

void sprof_name_shorten(struct sprof_name *shortened, const char *name, unsigned depth)
{
    sprof_name_clear(shortened);
    unsigned open = 0;
    for (const char *at = name; *at;) {
        size_t literal = literal_length(at);
        /* Rust's "<Type as Trait>" and "<impl Trait>" say whose method it is. */
        bool is_template = !literal && *at == '<' && at > name && !prefix_length(at, "<impl ");
        bool may_go = is_template ? open >= depth : !literal && *at == '(' && depth == 0;
        const char *end = may_go ? shorten_list(shortened, at, is_template) : NULL;
        if (!end) {
            open += is_template;
            open -= !literal && *at == '>' && open > 0;
            end = at + (literal ? literal : 1);
            sprof_name_append(shortened, at, (size_t)(end - at));
        }
        at = end;
    }
}
