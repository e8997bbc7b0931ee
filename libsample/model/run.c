#include "sprof/run.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum sprof_event_unit sprof_event_unit(const struct sprof_event *event)
{
    if (event->flags & SPROF_EVENT_IS_WALL_CLOCK)
        return SPROF_UNIT_WALL_NS;
    if (event->flags & SPROF_EVENT_IS_CLOCK)
        return SPROF_UNIT_CPU_NS;
    return event->flags & SPROF_EVENT_IS_CYCLES ? SPROF_UNIT_CYCLES : SPROF_UNIT_COUNT;
}

enum sprof_event_role sprof_event_role(const struct sprof_event *event)
{
    if (event->flags & SPROF_EVENT_COUNT_ONLY)
        return SPROF_ROLE_COUNTED;
    return event->flags & SPROF_EVENT_FOLLOWS_LEADER ? SPROF_ROLE_FOLLOWER : SPROF_ROLE_SAMPLED;
}

const struct sprof_event *sprof_run_main_event(const struct sprof_run *run)
{
    for (uint32_t i = 0; i < run->event_count; i++)
        if (sprof_event_role(&run->events[i]) == SPROF_ROLE_SAMPLED)
            return &run->events[i];
    return NULL;
}

bool sprof_run_add_event(struct sprof_run *run, const struct sprof_event *event)
{
    if (run->event_count == SPROF_MAX_EVENTS)
        return false;
    struct sprof_event *events = reallocarray(run->events, run->event_count + 1, sizeof(*events));
    if (!events)
        return false;
    run->events = events;

    char *name = strdup(event->name);
    char *meaning = strdup(event->meaning ? event->meaning : "");
    if (!name || !meaning) {
        free(name);
        free(meaning);
        return false;
    }
    struct sprof_event *added = &events[run->event_count++];
    *added = *event;
    added->name = name;
    added->meaning = meaning;
    return true;
}

static struct sprof_property *find_property(const struct sprof_run *run, const char *key)
{
    for (uint32_t i = 0; i < run->property_count; i++)
        if (strcmp(run->properties[i].key, key) == 0)
            return &run->properties[i];
    return NULL;
}

static struct sprof_property *add_property(struct sprof_run *run, const char *key)
{
    if (run->property_count == SPROF_MAX_PROPERTIES)
        return NULL;
    struct sprof_property *properties =
        reallocarray(run->properties, run->property_count + 1, sizeof(*properties));
    if (!properties)
        return NULL;
    run->properties = properties;
    struct sprof_property *added = &properties[run->property_count];
    *added = (struct sprof_property){.key = strdup(key)};
    if (!added->key)
        return NULL;
    run->property_count++;
    return added;
}

bool sprof_run_set_property(struct sprof_run *run, const char *key, const char *value)
{
    char *copy = strdup(value);
    if (!copy)
        return false;
    struct sprof_property *property = find_property(run, key);
    if (!property)
        property = add_property(run, key);
    if (!property) {
        free(copy);
        return false;
    }
    free((void *)property->value);
    property->value = copy;
    return true;
}

const char *sprof_run_property(const struct sprof_run *run, const char *key)
{
    const struct sprof_property *property = find_property(run, key);
    return property ? property->value : NULL;
}

static bool has_note(const struct sprof_run *run, const char *text)
{
    for (uint32_t i = 0; i < run->note_count; i++)
        if (strcmp(run->notes[i], text) == 0)
            return true;
    return false;
}

bool sprof_run_note(struct sprof_run *run, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return false;
    if (run->note_count == SPROF_MAX_NOTES || has_note(run, text)) {
        free(text);
        return true;
    }
    const char **notes = reallocarray((void *)run->notes, run->note_count + 1, sizeof(*notes));
    if (!notes) {
        free(text);
        return false;
    }
    run->notes = notes;
    notes[run->note_count++] = text;
    return true;
}

void sprof_run_clear(struct sprof_run *run)
{
    for (uint32_t i = 0; i < run->event_count; i++) {
        free((void *)run->events[i].name);
        free((void *)run->events[i].meaning);
    }
    for (uint32_t i = 0; i < run->property_count; i++) {
        free((void *)run->properties[i].key);
        free((void *)run->properties[i].value);
    }
    for (uint32_t i = 0; i < run->note_count; i++)
        free((void *)run->notes[i]);
    free(run->events);
    free(run->properties);
    free((void *)run->notes);
    *run = (struct sprof_run){0};
}
