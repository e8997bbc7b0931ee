#include "export/html/document.h"

#include <libdeflate.h>
#include <resolv.h>
#include <string.h>

#include "support/text.h"
#include "table/json.h"

enum {
    RECORD_SEPARATOR = 0x1e,
    COMPRESSION_LEVEL = 4,
    BASE64_PIECE = 3 * 1024
};

static const unsigned char page[] = {
#include "html_page.inc"
    0};
static const char data_mark[] = "{{data}}";

bool sprof_html_start(struct sprof_html_data *data, struct sprof_error *error)
{
    *data = (struct sprof_html_data){0};
    data->stream = open_memstream(&data->text, &data->size);
    return data->stream || sprof_out_of_memory(error);
}

static void separate(struct sprof_html_data *data)
{
    data->failed |= fputc(RECORD_SEPARATOR, data->stream) < 0;
}

void sprof_html_item(struct sprof_html_data *data, json_t *json)
{
    separate(data);
    data->failed |= json_dumpf(json, data->stream, JSON_COMPACT | JSON_ENCODE_ANY) != 0;
    json_decref(json);
}

void sprof_html_list(struct sprof_html_data *data, const char *key)
{
    sprof_html_item(data, json_sprintf("%s[]", key));
}

void sprof_html_set(struct sprof_html_data *data, const char *key, json_t *json)
{
    sprof_html_item(data, json_string(key));
    sprof_html_item(data, json);
}

void sprof_html_set_all(struct sprof_html_data *data, json_t *members)
{
    const char *key;
    json_t *value;
    data->failed |= !members;
    json_object_foreach(members, key, value)
    {
        sprof_html_set(data, key, json_incref(value));
    }
    json_decref(members);
}

FILE *sprof_html_member_stream(struct sprof_html_data *data, const char *key)
{
    sprof_html_item(data, json_string(key));
    separate(data);
    return data->stream;
}

json_t *sprof_printable_json(const char *bytes)
{
    if (!bytes)
        return json_null();
    char *text = sprof_text_printable(bytes);
    json_t *json = json_string(text);
    free(text);
    return json;
}

json_t *sprof_printables_json(const char *const *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = sprof_json_appended(array, sprof_printable_json(texts[i]));
    return array;
}

json_t *sprof_shown_json(struct sprof_value value)
{
    return value.kind == SPROF_VALUE_TEXT ? sprof_printable_json(value.text)
                                          : sprof_scalar_json(value);
}

json_t *sprof_json_appended(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *sprof_with_warnings(json_t *array, const struct sprof_summary *summary)
{
    for (size_t i = 0; i < sprof_map_count(&summary->notes); i++) {
        const char *note = sprof_summary_note(summary, i);
        if (!sprof_is_no_counters_note(note))
            array = sprof_json_appended(array, sprof_printable_json(note));
    }
    return array;
}

/* In base64 no name can end its element, or mean anything else to an HTML parser. */
static void write_page(const unsigned char *bytes, size_t size, FILE *out)
{
    const char *start = (const char *)page;
    const char *mark = strstr(start, data_mark);
    fprintf(out, "%.*s", (int)(mark - start), start);
    for (size_t at = 0; at < size; at += BASE64_PIECE) {
        char text[BASE64_PIECE / 3 * 4 + 1];
        b64_ntop(bytes + at, SPROF_MIN(size - at, BASE64_PIECE), text, sizeof(text));
        fputs(text, out);
    }
    fputs(mark + strlen(data_mark), out);
}

static bool compress_and_write(const struct sprof_html_data *data, FILE *out)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    size_t limit = libdeflate_gzip_compress_bound(compressor, data->size);
    unsigned char *bytes = compressor ? malloc(limit) : NULL;
    size_t size =
        bytes ? libdeflate_gzip_compress(compressor, data->text, data->size, bytes, limit) : 0;
    if (size > 0)
        write_page(bytes, size, out);
    free(bytes);
    libdeflate_free_compressor(compressor);
    return size > 0;
}

bool sprof_html_finish(struct sprof_html_data *data, FILE *out, struct sprof_error *error)
{
    size_t size = data->bulk.bytes.count;
    data->failed |= data->bulk.failed || fputc('\0', data->stream) < 0 ||
                    (size > 0 && fwrite(data->bulk.bytes.items, size, 1, data->stream) != 1);
    sprof_buffer_free(&data->bulk);
    data->failed |= ferror(data->stream) != 0;
    data->failed |= fclose(data->stream) != 0 || !data->text;
    bool ok = (!data->failed && compress_and_write(data, out)) || sprof_out_of_memory(error);
    free(data->text);
    return ok;
}
