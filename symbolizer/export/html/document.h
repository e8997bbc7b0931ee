/* The page with its data inside. page/data.d.ts describes that data. */
#ifndef SPROF_EXPORT_HTML_DOCUMENT_H
#define SPROF_EXPORT_HTML_DOCUMENT_H

#include <stdio.h>

#include "support/buffer.h"
#include "table/table.h"

/* JSON, streamed into memory, and then bulk numbers, which a browser reads faster as LEB128.
 * Running out of memory sets `failed` for good. It must not move once it is started. */
struct sprof_html_data {
    FILE *stream;
    char *text;
    size_t size;
    struct sprof_buffer bulk;
    bool needs_comma;
    bool failed;
};

bool sprof_html_start(struct sprof_html_data *data, struct sprof_error *error);

/* Writes the page and frees the data. */
bool sprof_html_finish(struct sprof_html_data *data, FILE *out, struct sprof_error *error);

/* In each of these, `key` is NULL for an item of an array. `bracket` is one of {}[]. */
void sprof_html_open(struct sprof_html_data *data, const char *key, char bracket);
void sprof_html_close(struct sprof_html_data *data, char bracket);
void sprof_html_number(struct sprof_html_data *data, const char *key, int64_t number);
void sprof_html_text(struct sprof_html_data *data, const char *key, const char *text);
void sprof_html_value(struct sprof_html_data *data, const char *key, struct sprof_value value);

/* The caller writes one JSON value to the result. */
FILE *sprof_html_raw(struct sprof_html_data *data, const char *key);

static inline void sprof_html_bulk(struct sprof_html_data *data, uint64_t number)
{
    sprof_buffer_varint(&data->bulk, number);
}

#endif
