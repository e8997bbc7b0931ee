/* The page with its data inside. page/data.d.ts describes that data. */
#ifndef SPROF_EXPORT_HTML_DOCUMENT_H
#define SPROF_EXPORT_HTML_DOCUMENT_H

#include <jansson.h>
#include <stdio.h>

#include "summary/summary.h"
#include "support/buffer.h"
#include "table/table.h"

/* A sequence of JSON texts, so that only one item of a long list is a tree at a time; and then bulk
 * numbers, which a browser reads faster as LEB128. Running out of memory sets `failed` for good.
 * It must not move once it is started. */
struct sprof_html_data {
    FILE *stream;
    char *text;
    size_t size;
    struct sprof_buffer bulk;
    bool failed;
};

bool sprof_html_start(struct sprof_html_data *data, struct sprof_error *error);

/* Writes the page and frees the data. */
bool sprof_html_finish(struct sprof_html_data *data, FILE *out, struct sprof_error *error);

/* These take over `json`, which is NULL when memory ran out. */
void sprof_html_set(struct sprof_html_data *data, const char *key, json_t *json);
void sprof_html_set_all(struct sprof_html_data *data, json_t *members);

/* The items that follow are this list's. None may be a string. */
void sprof_html_list(struct sprof_html_data *data, const char *key);
void sprof_html_item(struct sprof_html_data *data, json_t *json);

/* The caller prints the member's value to the result. */
FILE *sprof_html_member_stream(struct sprof_html_data *data, const char *key);

/* Text as a terminal would show it; null for NULL. */
json_t *sprof_printable_json(const char *bytes);
json_t *sprof_printables_json(const char *const *texts, size_t count);

/* As in a report's JSON, but text is printable. */
json_t *sprof_shown_json(struct sprof_value value);

/* Takes over both. NULL if either is, so that a chain of these needs one check. */
json_t *sprof_json_appended(json_t *array, json_t *item);

/* Appends the notes, likewise, but not that on missing counters. */
json_t *sprof_with_warnings(json_t *array, const struct sprof_summary *summary);

static inline void sprof_html_bulk(struct sprof_html_data *data, uint64_t number)
{
    sprof_buffer_varint(&data->bulk, number);
}

#endif
