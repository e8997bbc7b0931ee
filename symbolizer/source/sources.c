#include "source/sources.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <uniconv.h>
#include <unistr.h>

#include "resolve/binary.h"
#include "support/clock.h"
#include "support/cursor.h"
#include "support/file.h"

enum {
    MAX_SOURCE_SIZE = 32 << 20,
    MAX_LINE_SIZE = 400
};

struct packed_line {
    uint64_t number;
    const char *text;
};

struct source_file {
    SPROF_VEC(struct packed_line) packed;
    uint64_t packed_modified_ns;
    const uint8_t *md5;
    bool has_rival_md5; /* merged builds were made from different versions */
    SPROF_VEC(const struct sprof_function *) functions;
    enum sprof_source_version version;
    bool was_sought;
    char *text;
    SPROF_VEC(uint32_t) line_starts;
};

struct path_tail {
    const char *first_path;
    bool is_shared;
};

struct sprof_sources sprof_sources_empty(const struct sprof_input *input)
{
    return (struct sprof_sources){.input = input,
                                  .files = SPROF_MAP_OF(struct source_file),
                                  .path_tails = SPROF_MAP_OF(struct path_tail)};
}

void sprof_sources_clear(struct sprof_sources *sources)
{
    for (size_t i = 0; i < sprof_map_count(&sources->files); i++) {
        struct source_file *file = sprof_map_at(&sources->files, i);
        free(file->text);
        sprof_vec_free(&file->packed);
        sprof_vec_free(&file->functions);
        sprof_vec_free(&file->line_starts);
    }
    sprof_map_clear(&sources->files);
    sprof_map_clear(&sources->path_tails);
    sprof_arena_clear(&sources->arena);
}

/* The first OLD=NEW whose OLD is whole leading folders of the path applies. "." leads every
 * relative path. */
static const char *local_path(struct sprof_sources *sources, const char *path)
{
    const struct sprof_strings *maps = &sources->input->source_maps;
    for (size_t i = 0; i < maps->count; i++) {
        const char *old = maps->items[i];
        const char *equals = strchr(old, '=');
        size_t size = (size_t)(equals - old);
        while (size > 0 && old[size - 1] == '/')
            size--;
        const char *folder = equals[1] ? equals + 1 : ".";
        if (size == 1 && *old == '.' && *path != '/')
            return sprof_arena_printf(&sources->arena, "%s/%s", folder, path);
        if (strncmp(path, old, size) == 0 && (path[size] == '/' || path[size] == '\0'))
            return sprof_arena_printf(&sources->arena, "%s%s", folder, path + size);
    }
    return path;
}

static struct source_file *file_at(struct sprof_sources *sources, const char *path)
{
    struct source_file *file = sprof_map_put(&sources->files, path, strlen(path), NULL);
    sources->failed |= !file;
    return file;
}

static bool take_digest(void *context, const char *path, const uint8_t *md5)
{
    struct source_file *file = file_at(context, path);
    if (!file)
        return false;
    file->has_rival_md5 |= file->md5 && memcmp(file->md5, md5, SPROF_MD5_SIZE) != 0;
    file->md5 = md5;
    return true;
}

/* Only once a file is read, and again if more code has been named since. */
static void learn_from_binaries(struct sprof_sources *sources)
{
    const struct sprof_resolver *resolver = sources->resolver;
    if (!resolver || sources->functions_seen == sprof_resolver_function_count(resolver))
        return;
    while (sources->functions_seen < sprof_resolver_function_count(resolver)) {
        const struct sprof_function *function =
            sprof_resolver_function(resolver, sources->functions_seen++);
        struct source_file *file =
            function->file && function->line > 0 ? file_at(sources, function->file) : NULL;
        sources->failed |= file && !sprof_vec_push(&file->functions, function);
    }
    for (uint32_t id = 0; id < sprof_catalog_count(sources->catalog, SPROF_MODULES); id++) {
        const struct sprof_binary *binary = sprof_resolver_binary(resolver, id);
        sources->failed |= binary && !sprof_binary_visit_digests(binary, take_digest, sources);
    }
}

static size_t mark_size(const char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t size = sizeof(byte_order_mark) - 1;
    return strncmp(text, byte_order_mark, size) == 0 ? size : 0;
}

/* Compilers of C and its kin end a line at a lone carriage return. These languages' do not. */
static bool ends_lines_at_return(const char *path)
{
    const char *dot = strrchr(path, '.');
    return !dot || (strcmp(dot, ".go") != 0 && strcmp(dot, ".rs") != 0 && strcmp(dot, ".s") != 0);
}

static bool index_lines(struct source_file *file, size_t size)
{
    if (ends_lines_at_return(sprof_map_key(file)))
        for (char *at = file->text; (at = memchr(at, '\r', size - (size_t)(at - file->text))); at++)
            *at = at[1] == '\n' ? '\r' : '\n';
    for (size_t at = mark_size(file->text); at < size;) {
        if (!sprof_vec_push(&file->line_starts, (uint32_t)at))
            return false;
        const char *end = memchr(file->text + at, '\n', size - at);
        at = end ? (size_t)(end - file->text) + 1 : size;
    }
    return true;
}

static const char *line_at(const struct source_file *file, uint32_t line)
{
    return file->text && line <= file->line_starts.count
               ? file->text + file->line_starts.items[line - 1]
               : NULL;
}

static bool has_moved_function(const struct source_file *file)
{
    for (size_t i = 0; i < file->functions.count; i++) {
        const struct sprof_function *function = file->functions.items[i];
        if (sprof_function_has_moved(function->name, file->text, line_at(file, function->line)))
            return true;
    }
    return false;
}

static bool has_digest(struct sprof_sources *sources, const struct source_file *file, size_t size)
{
    size_t mark = mark_size(file->text);
    return !file->has_rival_md5 &&
           (sprof_source_has_digest(file->text, size, file->md5, &sources->failed) ||
            (mark > 0 &&
             sprof_source_has_digest(file->text + mark, size - mark, file->md5, &sources->failed)));
}

static void take_text(struct sprof_sources *sources, struct source_file *file, size_t size)
{
    learn_from_binaries(sources);
    if (file->md5)
        file->version = has_digest(sources, file, size) ? SPROF_SOURCE_SAME : SPROF_SOURCE_OTHER;
    sources->failed |= !index_lines(file, size);
    if (!file->md5 && has_moved_function(file))
        file->version = SPROF_SOURCE_OTHER;
    if (file->version != SPROF_SOURCE_OTHER)
        return;
    free(file->text);
    file->text = NULL;
    if (!sources->first_refused)
        sources->first_refused = sprof_map_key(file);
}

static void read_source(struct sprof_sources *sources, struct source_file *file)
{
    if (file->was_sought)
        return;
    file->was_sought = true;
    const char *local = local_path(sources, sprof_map_key(file));
    size_t size = 0;
    file->text = local ? sprof_read_file(local, MAX_SOURCE_SIZE, &size) : NULL;
    if (file->text) {
        take_text(sources, file, size);
    } else if (!local || errno == ENOMEM) {
        sources->failed = true;
    } else if (!sources->first_unread || (sources->first_unread_errno == ENOENT &&
                                          *sources->first_unread != '/' && *local == '/')) {
        /* A relative path is usually a system library's, and must not hide the user's own. */
        sources->first_unread = local;
        sources->first_unread_errno = errno;
    }
}

/* Fills `line`, of MAX_LINE_SIZE + 1 bytes, without cutting a UTF-8 character in two. */
static void squeeze_line(const char *text, char *line)
{
    static const char blanks[] = " \t\r\f\v";
    size_t size = 0;
    for (text += strspn(text, blanks); *text && *text != '\n' && size < MAX_LINE_SIZE;) {
        size_t blank_count = strspn(text, blanks);
        line[size++] = (char)(blank_count ? ' ' : *text);
        text += blank_count ? blank_count : 1;
    }
    while (size > 0 && (*text & 0xc0) == 0x80) {
        text--;
        size--;
    }
    size -= size > 0 && line[size - 1] == ' ';
    line[size] = '\0';
}

static const char *keep_as_utf8(struct sprof_arena *arena, const char *line)
{
    if (!u8_check((const uint8_t *)line, strlen(line)))
        return sprof_arena_strdup(arena, line);
    uint8_t *converted = u8_strconv_from_encoding(line, "ISO-8859-1", iconveh_question_mark);
    const char *kept = converted ? sprof_arena_strdup(arena, (const char *)converted) : NULL;
    free(converted);
    return kept;
}

static void take_packed(struct sprof_sources *sources, struct sprof_cursor in)
{
    struct source_file *file = file_at(sources, sprof_cursor_string(&in));
    if (!file)
        return;
    file->packed_modified_ns = sprof_cursor_varint(&in);
    for (struct packed_line line = {0}; in.left > 0;) {
        line.number += sprof_cursor_varint(&in);
        line.text = sprof_cursor_string(&in);
        sources->failed |= !in.failed && !sprof_vec_push(&file->packed, line);
    }
}

static int by_number(const void *left, const void *right)
{
    const struct packed_line *a = left;
    const struct packed_line *b = right;
    return a->number != b->number ? SPROF_COMPARE(a->number, b->number) : strcmp(a->text, b->text);
}

void sprof_sources_use_build(struct sprof_sources *sources, const struct sprof_catalog *catalog,
                             const struct sprof_resolver *resolver)
{
    sources->catalog = catalog;
    sources->resolver = resolver;
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_ATTACHMENTS); id++) {
        const struct sprof_attachment *attachment = sprof_catalog_attachment(catalog, id);
        if (attachment->kind == SPROF_ATTACH_PACKED_SOURCE)
            take_packed(sources, sprof_cursor_over(attachment->bytes, attachment->size));
        else if (attachment->kind == SPROF_ATTACH_PACKED_DIGEST &&
                 attachment->size > SPROF_MD5_SIZE)
            take_digest(sources, (const char *)attachment->bytes + SPROF_MD5_SIZE,
                        attachment->bytes);
    }
    for (size_t i = 0; i < sprof_map_count(&sources->files); i++) {
        struct source_file *file = sprof_map_at(&sources->files, i);
        sprof_vec_sort(&file->packed, by_number);
    }
}

static const char *packed_line(const struct source_file *file, uint32_t line)
{
    size_t count = sprof_vec_count_up_to(&file->packed, number, line);
    const struct packed_line *lines = file->packed.items;
    return count > 0 && lines[count - 1].number == line ? lines[count - 1].text : NULL;
}

bool sprof_sources_is_packed(struct sprof_sources *sources, const char *path, uint32_t line)
{
    const struct source_file *file = file_at(sources, path);
    return file && packed_line(file, line);
}

enum sprof_source_version sprof_sources_version(struct sprof_sources *sources, const char *path)
{
    struct source_file *file = file_at(sources, path);
    if (!file || file->packed.count > 0)
        return SPROF_SOURCE_UNPROVEN;
    read_source(sources, file);
    return file->version;
}

const uint8_t *sprof_sources_missed_digest(struct sprof_sources *sources, const char *path)
{
    const struct source_file *file = file_at(sources, path);
    return file && file->version == SPROF_SOURCE_OTHER ? file->md5 : NULL;
}

uint64_t sprof_sources_modified_ns(struct sprof_sources *sources, const char *path)
{
    const struct source_file *file = file_at(sources, path);
    if (file && file->packed.count > 0)
        return file->packed_modified_ns;
    const char *local = local_path(sources, path);
    sources->failed |= !local;
    struct stat status;
    return local && stat(local, &status) == 0 && S_ISREG(status.st_mode)
               ? sprof_timespec_ns(status.st_mtim)
               : 0;
}

const char *sprof_sources_raw_line(struct sprof_sources *sources, const char *path, uint32_t line)
{
    struct source_file *file = path && line > 0 ? file_at(sources, path) : NULL;
    const char *packed = file ? packed_line(file, line) : NULL;
    if (!file || packed)
        return packed;
    read_source(sources, file);
    return line_at(file, line);
}

const char *sprof_sources_line(struct sprof_sources *sources, const char *path, uint32_t line)
{
    const char *raw = sprof_sources_raw_line(sources, path, line);
    if (!raw)
        return NULL;
    char squeezed[MAX_LINE_SIZE + 1];
    squeeze_line(raw, squeezed);
    const char *text = keep_as_utf8(&sources->arena, squeezed);
    sources->failed |= !text;
    return text;
}

/* The tail with one more folder than `tail`, which starts as the path's end. NULL past the last. */
static const char *longer_tail(const char *path, const char *tail)
{
    if (tail == path)
        return NULL;
    const char *slash = memrchr(path, '/', (size_t)(tail - path) - 1);
    return slash ? slash + 1 : path;
}

void sprof_sources_declare(struct sprof_sources *sources, const char *path)
{
    for (const char *tail = strchr(path, '\0'); (tail = longer_tail(path, tail)) != NULL;) {
        bool added;
        struct path_tail *entry = sprof_map_put(&sources->path_tails, tail, strlen(tail), &added);
        sources->failed |= !entry;
        if (entry && added)
            entry->first_path = path;
        else if (!entry || strcmp(entry->first_path, path) == 0)
            return;
        else
            entry->is_shared = true;
    }
}

const char *sprof_sources_short_name(const struct sprof_sources *sources, const char *path)
{
    for (const char *tail = strchr(path, '\0'); (tail = longer_tail(path, tail)) != NULL;) {
        const struct path_tail *entry = sprof_map_find(&sources->path_tails, tail, strlen(tail));
        if (!entry || !entry->is_shared)
            return tail;
    }
    return path;
}
