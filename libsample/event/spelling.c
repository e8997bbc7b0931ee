#include "event/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "event/uprobe.h"

#define BLANKS " \t\r\n"
#define PERF_MODIFIERS "ukhIGHpPSDWeb"

bool sprof_asks_for_leader_sampling(const char *modifiers)
{
    return strchr(modifiers, 'S') && modifiers[strspn(modifiers, PERF_MODIFIERS)] == '\0';
}

bool sprof_refuse_modifier(const char *modifiers, const char *name, struct sprof_error *error)
{
    if (sprof_asks_for_leader_sampling(modifiers))
        return sprof_fail(error,
                          "cannot use :S in %s: sprof samples each event by itself, and reads none "
                          "with a leader's samples. Leave out the S",
                          name);
    return sprof_fail(error, "unknown modifier \"%s\" in %s: use u, k or p", modifiers, name);
}

char *sprof_next_field(char **rest, const char *separators)
{
    char *field = *rest;
    if (!field)
        return NULL;
    char *end = field;
    for (bool quoted = false; *end && (quoted || !strchr(separators, *end)); end++)
        quoted ^= *end == '\'';
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return field;
}

/* False, with `spelling` as it was, unless all of the text is perf's modifiers. As there, a lone P
 * asks for the most precision. H, for the host only, is what sprof does anyway. */
static bool take_modifiers(const char *text, struct sprof_spelling *spelling)
{
    if (*text == '\0' || text[strspn(text, "uUkKpPH")] != '\0')
        return false;
    spelling->user |= strpbrk(text, "uU") != NULL;
    spelling->kernel |= strpbrk(text, "kK") != NULL;
    unsigned count = 0;
    for (const char *letter = text; *letter; letter++)
        count += tolower(*letter) == 'p';
    spelling->precision += count == 1 && strchr(text, 'P') ? SPROF_MAX_PRECISION : count;
    return true;
}

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* Paths and functions hold slashes too. */
static bool starts_probe_terms(const char *text)
{
    return starts_with(text, "/period=") || starts_with(text, "/name=") ||
           starts_with(text, "/freq=");
}

/* The length of a probe up to its terms, or else to the comma or brace that ends it. */
static size_t probe_span(const char *text)
{
    size_t length = strlen(SPROF_PROBE_PREFIX);
    length += strcspn(text + length, ":");
    for (int depth = 0; text[length] && !starts_probe_terms(text + length); length++) {
        if (depth == 0 && strchr(",}", text[length]))
            break;
        depth += strchr("(<[{", text[length]) != NULL;
        depth -= depth > 0 && strchr(")>]}", text[length]) != NULL;
    }
    return length;
}

/* Cuts off the terms, and returns where they start; or NULL. */
static char *cut_probe(char *text, struct sprof_spelling *spelling)
{
    char *end = text + probe_span(text);
    char *terms = starts_probe_terms(end) ? end + 1 : NULL;
    *end = '\0';
    /* A group may have added it, and it goes without saying. */
    if (end[-1] == 'u' && end[-2] == ':' && end[-3] != ':' &&
        strchr(text + strlen(SPROF_PROBE_PREFIX), ':') < end - 2)
        end[-2] = '\0';
    spelling->is_probe = true;
    snprintf(spelling->head, sizeof(spelling->head), "%s", text + strlen(SPROF_PROBE_PREFIX));
    return terms;
}

/* Likewise. */
static char *cut_name(char *rest, struct sprof_spelling *spelling)
{
    char *head = strsep(&rest, "/");
    char *end = stpcpy(spelling->head, strsep(&head, ":"));
    for (const char *part; (part = strsep(&head, ":")) != NULL;)
        if (!take_modifiers(part, spelling))
            end = stpcpy(stpcpy(end, ":"), part);
    return rest;
}

bool sprof_split_event(const char *name, struct sprof_spelling *spelling, struct sprof_error *error)
{
    char text[SPROF_MAX_EVENT_NAME];
    snprintf(text, sizeof(text), "%s", name);
    if (starts_with(text, "uretprobe:") || starts_with(text, "kprobe:") ||
        starts_with(text, "kretprobe:") || starts_with(text, "usdt:"))
        return sprof_fail(error, "sprof has no %.*ss: its probes are " SPROF_PROBE_FORM,
                          (int)strcspn(name, ":"), name);
    char *rest = starts_with(text, SPROF_PROBE_PREFIX) ? cut_probe(text, spelling)
                                                       : cut_name(text, spelling);
    if (!rest)
        return true;
    snprintf(spelling->terms, sizeof(spelling->terms), "%s", sprof_next_field(&rest, "/"));
    if (!rest)
        return sprof_fail(error, "%s lacks its closing slash", name);
    for (const char *part; (part = strsep(&rest, ":")) != NULL;)
        if (*part != '\0' && !take_modifiers(part, spelling))
            return sprof_refuse_modifier(part, name, error);
    return true;
}

/* Up to the first of `stops` that is outside terms, quotes and probes. */
static size_t span(const char *text, const char *stops)
{
    size_t length = 0;
    bool in_terms = false;
    bool quoted = false;
    for (; text[length]; length++) {
        if (!in_terms && (length == 0 || strchr("," BLANKS, text[length - 1])) &&
            starts_with(text + length, SPROF_PROBE_PREFIX))
            length += probe_span(text + length);
        if (text[length] == '\0' || (!in_terms && strchr(stops, text[length])))
            break;
        quoted ^= in_terms && text[length] == '\'';
        in_terms ^= !quoted && text[length] == '/';
    }
    return length;
}

/* `suffix` ends the text. */
static bool copy_trimmed(const char *text, size_t length, const char *suffix,
                         char copy[SPROF_MAX_EVENT_NAME], struct sprof_error *error)
{
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length == 0)
        return sprof_fail(error, "an event's name is empty");
    if (length + strlen(suffix) >= SPROF_MAX_EVENT_NAME)
        return sprof_fail(error, "an event's name is over %d bytes", SPROF_MAX_EVENT_NAME - 1);
    memcpy(mempcpy(copy, text, length), suffix, strlen(suffix) + 1);
    return true;
}

/* `group` starts at its brace, and is the rest of the list. */
static bool take_group(const char *group, size_t *length, struct sprof_event_taker taker,
                       struct sprof_error *error)
{
    const char *close = group + 1 + span(group + 1, "{}");
    if (*close != '}')
        return sprof_fail(error, "a group lacks its closing brace, or holds another group");
    const char *after = close + 1 + strspn(close + 1, BLANKS);
    size_t after_length = strcspn(after, ",");
    *length = (size_t)(after - group) + after_length;
    char modifiers[SPROF_MAX_EVENT_NAME] = "";
    if (after_length > 0 && !copy_trimmed(after, after_length, "", modifiers, error))
        return false;
    if (after_length > 0 && *modifiers != ':')
        return sprof_fail(error, "a colon or a comma must follow a group, not \"%s\"", modifiers);
    if (after_length > 0 && !take_modifiers(modifiers + 1, &(struct sprof_spelling){0}))
        return sprof_refuse_modifier(modifiers + 1, "a group", error);
    for (const char *member = group + 1; member <= close;) {
        size_t member_length = span(member, ",}");
        char text[SPROF_MAX_EVENT_NAME];
        if (!copy_trimmed(member, member_length, modifiers, text, error) ||
            !taker.take(taker.context, text,
                        member == group + 1 ? SPROF_OPENS_GROUP : SPROF_JOINS_GROUP))
            return false;
        member += member_length + 1;
    }
    return true;
}

bool sprof_split_event_list(const char *list, struct sprof_event_taker taker,
                            struct sprof_error *error)
{
    for (;;) {
        list += strspn(list, BLANKS);
        size_t length = span(list, ",");
        char text[SPROF_MAX_EVENT_NAME];
        bool taken = *list == '{' ? take_group(list, &length, taker, error)
                                  : copy_trimmed(list, length, "", text, error) &&
                                        taker.take(taker.context, text, SPROF_ALONE);
        if (!taken || list[length] == '\0')
            return taken;
        list += length + 1;
    }
}
