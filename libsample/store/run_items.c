#include "store/run_items.h"

static void put_tallies(struct sprof_buffer *body, const struct sprof_tally *tallies, size_t count)
{
    struct sprof_buffer pairs = {0};
    for (size_t i = 0; i < count; i++) {
        if (!tallies[i].known)
            continue;
        sprof_buffer_varint(&pairs, i);
        sprof_buffer_varint(&pairs, tallies[i].value);
    }
    sprof_put_sized(body, &pairs);
    sprof_buffer_free(&pairs);
}

static void get_tallies(struct sprof_cursor *body, struct sprof_tally *tallies, size_t count)
{
    struct sprof_cursor pairs = sprof_get_sized(body);
    while (pairs.left > 0) {
        uint64_t index = sprof_cursor_varint(&pairs);
        uint64_t value = sprof_cursor_varint(&pairs);
        if (index < count)
            sprof_tally_set(&tallies[index], value);
    }
    if (pairs.failed)
        sprof_cursor_fail(body);
}

void sprof_put_run_figures(struct sprof_buffer *out, const struct sprof_run *run)
{
    struct sprof_buffer body = {0};
    put_tallies(&body, run->tallies, SPROF_RUN_TALLY_COUNT);
    sprof_put_item(out, SPROF_ITEM_TALLIES, &body);
    for (uint32_t i = 0; i < run->event_count; i++) {
        const struct sprof_event *event = &run->events[i];
        sprof_buffer_varint(&body, i);
        sprof_buffer_string(&body, event->name);
        sprof_buffer_string(&body, event->meaning);
        const uint64_t numbers[] = {event->type,      event->config,        event->period,
                                    event->frequency, event->branch_filter, event->precise,
                                    event->flags};
        for (size_t n = 0; n < SPROF_COUNT_OF(numbers); n++)
            sprof_buffer_varint(&body, numbers[n]);
        put_tallies(&body, event->tallies, SPROF_EVENT_TALLY_COUNT);
        sprof_put_item(out, SPROF_ITEM_EVENT, &body);
    }
    sprof_buffer_free(&body);
}

static bool get_event(struct sprof_cursor *body, struct sprof_run *run)
{
    uint64_t index = sprof_cursor_varint(body);
    struct sprof_event event = {0};
    event.name = sprof_cursor_string(body);
    event.meaning = sprof_cursor_string(body);
    event.type = (uint32_t)sprof_cursor_varint(body);
    event.config = sprof_cursor_varint(body);
    event.period = sprof_cursor_varint(body);
    event.frequency = sprof_cursor_varint(body);
    event.branch_filter = sprof_cursor_varint(body);
    event.precise = (uint32_t)sprof_cursor_varint(body);
    event.flags = (uint32_t)sprof_cursor_varint(body);
    get_tallies(body, event.tallies, SPROF_EVENT_TALLY_COUNT);
    if (index > run->event_count || index >= SPROF_MAX_EVENTS)
        sprof_cursor_fail(body);
    if (body->failed)
        return true;
    if (index == run->event_count)
        return sprof_run_add_event(run, &event);
    event.name = run->events[index].name;
    event.meaning = run->events[index].meaning;
    run->events[index] = event;
    return true;
}

void sprof_put_run_texts(struct sprof_buffer *out, const struct sprof_run *run)
{
    struct sprof_buffer body = {0};
    for (uint32_t i = 0; i < run->property_count; i++) {
        sprof_buffer_string(&body, run->properties[i].key);
        sprof_buffer_string(&body, run->properties[i].value);
        sprof_put_item(out, SPROF_ITEM_PROPERTY, &body);
    }
    for (uint32_t i = 0; i < run->note_count; i++) {
        sprof_buffer_string(&body, run->notes[i]);
        sprof_put_item(out, SPROF_ITEM_NOTE, &body);
    }
    sprof_buffer_free(&body);
}

static bool get_property(struct sprof_cursor *body, struct sprof_run *run)
{
    const char *key = sprof_cursor_string(body);
    const char *value = sprof_cursor_string(body);
    if (run->property_count == SPROF_MAX_PROPERTIES && !sprof_run_property(run, key))
        sprof_cursor_fail(body);
    return body->failed || sprof_run_set_property(run, key, value);
}

enum sprof_item_result sprof_get_run_item(struct sprof_item *item, struct sprof_run *run)
{
    bool kept = true;
    if (item->type == SPROF_ITEM_TALLIES)
        get_tallies(&item->body, run->tallies, SPROF_RUN_TALLY_COUNT);
    else if (item->type == SPROF_ITEM_EVENT)
        kept = get_event(&item->body, run);
    else if (item->type == SPROF_ITEM_PROPERTY)
        kept = get_property(&item->body, run);
    else
        kept = sprof_run_note(run, "%s", sprof_cursor_string(&item->body));
    return kept ? SPROF_ITEM_OK : SPROF_ITEM_NO_MEMORY;
}
