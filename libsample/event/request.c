#include "event/request.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "event/names.h"
#include "sprof/run.h"
#include "support/units.h"

struct modes {
    bool user;
    bool kernel;
};

/* False, with `modes` as it was, unless all of the text is mode letters. */
static bool take_modes(const char *text, struct modes *modes)
{
    if (*text == '\0' || text[strspn(text, "uUkK")] != '\0')
        return false;
    modes->user |= strpbrk(text, "uU") != NULL;
    modes->kernel |= strpbrk(text, "kK") != NULL;
    return true;
}

/* Other parts after a colon are libpfm4's unit masks and modifiers, and stay. */
static void strip_modes(char *text, struct modes *modes)
{
    for (char *colon; (colon = strrchr(text, ':')) != NULL && take_modes(colon + 1, modes);)
        *colon = '\0';
}

static bool parse_term(char *term, struct sprof_event_request *request, struct sprof_error *error)
{
    const char *key = strsep(&term, "=");
    bool is_frequency = strcasecmp(key, "freq") == 0;
    if (!is_frequency && strcasecmp(key, "period") != 0)
        return sprof_fail(error, "unknown term \"%s\" in %s: use period=N or freq=HZ", key,
                          request->name);
    uint64_t value;
    if (!term || !sprof_parse_count(term, &value) || value == 0 || value > INT64_MAX)
        return sprof_fail(error, "%s in %s needs a number above 0", key, request->name);
    if (request->attr.sample_period != 0)
        return sprof_fail(error, "%s has more than one period or freq", request->name);
    request->attr.freq = is_frequency;
    request->attr.sample_period = value;
    return true;
}

/* `text` is what follows the first slash. */
static bool parse_terms(char *text, struct sprof_event_request *request, struct modes *modes,
                        struct sprof_error *error)
{
    char *terms = strsep(&text, "/");
    if (!text)
        return sprof_fail(error, "%s lacks its closing slash", request->name);
    if (*text != '\0' && !take_modes(text, modes))
        return sprof_fail(error, "unknown modifier \"%s\" in %s: use u or k", text, request->name);
    while (terms && *terms != '\0')
        if (!parse_term(strsep(&terms, ","), request, error))
            return false;
    return true;
}

static bool parse_event(struct sprof_event_request *request, struct sprof_error *error)
{
    char text[SPROF_MAX_EVENT_NAME];
    memcpy(text, request->name, sizeof(text));
    struct modes modes = {0};
    strip_modes(text, &modes);
    char *terms = text;
    strsep(&terms, "/");
    if (terms && !parse_terms(terms, request, &modes, error))
        return false;
    strip_modes(text, &modes);
    if (!sprof_event_encode(text, &request->attr, error))
        return false;
    if (modes.user || modes.kernel) {
        request->attr.exclude_user = !modes.user;
        request->attr.exclude_kernel = !modes.kernel;
    }
    request->insists_on_kernel = modes.kernel || request->attr.exclude_user;
    return true;
}

static bool add_event(const char *text, size_t length, sprof_event_requests *requests,
                      struct sprof_error *error)
{
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length == 0)
        return sprof_fail(error, "an event's name is empty");
    if (length >= SPROF_MAX_EVENT_NAME)
        return sprof_fail(error, "an event's name is over %d bytes", SPROF_MAX_EVENT_NAME - 1);
    if (requests->count == SPROF_MAX_EVENTS)
        return sprof_fail(error, "there are more than %d events", SPROF_MAX_EVENTS);

    struct sprof_event_request request = {0};
    memcpy(request.name, text, length);
    /* Reports add up events of one name, which would double the figures. */
    for (size_t i = 0; i < requests->count; i++)
        if (strcasecmp(requests->items[i].name, request.name) == 0)
            return sprof_fail(error, "the event %s is given twice", request.name);
    return parse_event(&request, error) &&
           (sprof_vec_push(requests, request) || sprof_out_of_memory(error));
}

bool sprof_parse_events(const char *list, sprof_event_requests *requests, struct sprof_error *error)
{
    for (;;) {
        size_t length = 0;
        for (bool in_terms = false; list[length] && (in_terms || list[length] != ','); length++)
            in_terms ^= list[length] == '/';
        if (!add_event(list, length, requests, error))
            return false;
        if (list[length] == '\0')
            return true;
        list += length + 1;
    }
}
