#include "pack/source_lines.h"

#include <string.h>

#include "resolve/binary.h"
#include "support/buffer.h"

enum {
    MAX_LINE_SIZE = 4096,
    ATTACHMENT_TARGET_SIZE = 1 << 20
};

struct wanted_file {
    uint32_t module; /* the first that has code from it */
    SPROF_VEC(uint32_t) lines;
};

bool sprof_source_lines_want(struct sprof_source_lines *lines, uint32_t module, const char *path,
                             uint32_t line)
{
    if (!path || line == 0)
        return true;
    bool added;
    lines->files.value_size = sizeof(struct wanted_file);
    struct wanted_file *file = sprof_map_put(&lines->files, path, strlen(path), &added);
    if (!file)
        return false;
    if (added)
        file->module = module;
    return (file->lines.count > 0 && file->lines.items[file->lines.count - 1] == line) ||
           sprof_vec_push(&file->lines, line);
}

static int by_number(const void *left, const void *right)
{
    return SPROF_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Appends lines from `*next` on, until they fill an attachment. False when there were none. */
static bool put_lines(struct sprof_buffer *out, const struct wanted_file *file, size_t *next,
                      struct sprof_sources *sources)
{
    const char *path = sprof_map_key(file);
    uint32_t previous = 0;
    for (; *next < file->lines.count && out->bytes.count < ATTACHMENT_TARGET_SIZE; ++*next) {
        uint32_t line = file->lines.items[*next];
        const char *text = line == previous || sprof_sources_is_packed(sources, path, line)
                               ? NULL
                               : sprof_sources_raw_line(sources, path, line);
        if (!text)
            continue;
        size_t size = strcspn(text, "\n");
        sprof_buffer_varint(out, line - previous);
        sprof_buffer_bytes(out, text, SPROF_MIN(size, MAX_LINE_SIZE));
        sprof_buffer_string(out, "");
        previous = line;
    }
    return previous > 0;
}

/* Without it, a reader of the pack would take the same wrong file. */
static bool attach_missed_digest(const struct wanted_file *file, struct sprof_sources *sources,
                                 struct sprof_catalog *catalog)
{
    const uint8_t *md5 = sprof_sources_missed_digest(sources, sprof_map_key(file));
    if (!md5)
        return true;
    struct sprof_buffer out = {0};
    sprof_buffer_bytes(&out, md5, SPROF_MD5_SIZE);
    sprof_buffer_string(&out, sprof_map_key(file));
    struct sprof_attachment attachment = {.module = file->module,
                                          .kind = SPROF_ATTACH_PACKED_DIGEST,
                                          .bytes = out.bytes.items,
                                          .size = out.bytes.count};
    bool ok = !out.failed && sprof_catalog_add_attachment(catalog, &attachment) != SPROF_NO_ID;
    sprof_buffer_free(&out);
    return ok;
}

static bool attach_file(struct wanted_file *file, struct sprof_sources *sources,
                        struct sprof_catalog *catalog)
{
    const char *path = sprof_map_key(file);
    sprof_vec_sort(&file->lines, by_number);
    bool ok = true;
    for (size_t next = 0; ok && next < file->lines.count;) {
        struct sprof_buffer out = {0};
        sprof_buffer_string(&out, path);
        /* The time only serves to cast doubt on a file, so a proven one has none. */
        bool is_proven = sprof_sources_version(sources, path) == SPROF_SOURCE_SAME;
        sprof_buffer_varint(&out, is_proven ? 0 : sprof_sources_modified_ns(sources, path));
        bool has_lines = put_lines(&out, file, &next, sources);
        struct sprof_attachment attachment = {.module = file->module,
                                              .kind = SPROF_ATTACH_PACKED_SOURCE,
                                              .bytes = out.bytes.items,
                                              .size = out.bytes.count};
        ok = !out.failed &&
             (!has_lines || sprof_catalog_add_attachment(catalog, &attachment) != SPROF_NO_ID);
        sprof_buffer_free(&out);
    }
    return ok && attach_missed_digest(file, sources, catalog);
}

bool sprof_source_lines_attach(struct sprof_source_lines *lines, struct sprof_sources *sources,
                               struct sprof_catalog *catalog)
{
    for (size_t i = 0; i < sprof_map_count(&lines->files); i++) {
        if (!attach_file(sprof_map_at(&lines->files, i), sources, catalog))
            return false;
    }
    return !sources->failed;
}

void sprof_source_lines_clear(struct sprof_source_lines *lines)
{
    for (size_t i = 0; i < sprof_map_count(&lines->files); i++) {
        struct wanted_file *file = sprof_map_at(&lines->files, i);
        sprof_vec_free(&file->lines);
    }
    sprof_map_clear(&lines->files);
}
