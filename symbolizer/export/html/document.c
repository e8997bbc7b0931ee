#include "export/html/document.h"

#include <inttypes.h>
#include <jansson.h>
#include <libdeflate.h>
#include <math.h>
#include <resolv.h>
#include <string.h>

#include "support/text.h"

enum {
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
    if (!data->stream)
        return sprof_out_of_memory(error);
    sprof_html_open(data, NULL, '{');
    return true;
}

FILE *sprof_html_raw(struct sprof_html_data *data, const char *key)
{
    if (data->needs_comma)
        data->failed |= fputc(',', data->stream) < 0;
    if (key)
        data->failed |= fprintf(data->stream, "\"%s\":", key) < 0;
    data->needs_comma = true;
    return data->stream;
}

void sprof_html_open(struct sprof_html_data *data, const char *key, char bracket)
{
    FILE *stream = sprof_html_raw(data, key);
    data->failed |= fputc(bracket, stream) < 0;
    data->needs_comma = false;
}

void sprof_html_close(struct sprof_html_data *data, char bracket)
{
    data->failed |= fputc(bracket, data->stream) < 0;
    data->needs_comma = true;
}

void sprof_html_number(struct sprof_html_data *data, const char *key, int64_t number)
{
    FILE *stream = sprof_html_raw(data, key);
    data->failed |= fprintf(stream, "%" PRId64, number) < 0;
}

static bool put_text(FILE *stream, const char *bytes)
{
    char *text = sprof_text_printable(bytes);
    json_t *json = text ? json_string(text) : NULL;
    bool ok = json && json_dumpf(json, stream, JSON_ENCODE_ANY) == 0;
    json_decref(json);
    free(text);
    return ok;
}

static bool put_value(FILE *stream, struct sprof_value value)
{
    if (value.kind == SPROF_VALUE_TEXT)
        return put_text(stream, value.text);
    if (value.kind == SPROF_VALUE_INTEGER)
        return fprintf(stream, "%" PRIu64, value.integer) > 0;
    if (value.kind == SPROF_VALUE_ADDRESS)
        return fprintf(stream, "\"0x%" PRIx64 "\"", value.integer) > 0;
    if (value.kind != SPROF_VALUE_REAL || !isfinite(value.real))
        return fputs("null", stream) >= 0;
    /* Unlike printf, Jansson writes a point in any locale. */
    json_t *json = json_real(value.real);
    bool ok = json && json_dumpf(json, stream, JSON_ENCODE_ANY) == 0;
    json_decref(json);
    return ok;
}

void sprof_html_value(struct sprof_html_data *data, const char *key, struct sprof_value value)
{
    FILE *stream = sprof_html_raw(data, key);
    data->failed |= !put_value(stream, value);
}

void sprof_html_text(struct sprof_html_data *data, const char *key, const char *text)
{
    sprof_html_value(data, key, sprof_text_value(text));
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
    sprof_html_close(data, '}');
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
