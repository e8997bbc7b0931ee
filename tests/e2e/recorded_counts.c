#include "e2e/recorded_counts.h"

#include <check.h>
#include <string.h>

json_t *parse_output(struct outcome outcome)
{
    json_t *json = json_loads(outcome.out, 0, NULL);
    ck_assert_msg(json, "no JSON in: %.1000s%.1000s", outcome.out, outcome.err);
    return keep(json);
}

json_t *event_named(const json_t *stat, const char *name)
{
    const json_t *events = json_object_get(stat, "events");
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        if (strcmp(json_string_value(json_object_get(event, "name")), name) == 0)
            return event;
    }
    ck_abort_msg("no event %s", name);
    return NULL;
}

double count_of(const json_t *stat, const char *name)
{
    return number_at(event_named(stat, name), "count");
}
