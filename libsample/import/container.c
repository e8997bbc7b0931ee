#include "import/container.h"

#include <limits.h>
#include <sys/stat.h>

#include "import/stream.h"
#include "support/pipe_copy.h"

enum {
    MAX_ATTR_SIZE = 4096,
    MAX_SECTION_SIZE = 64 << 20
};

static bool copy_from_pipe(struct sprof_container *container,
                           const struct sprof_perf_header *header, struct sprof_error *error)
{
    FILE *copy = container->copy = sprof_pipe_copy(header, sizeof(*header), container->file);
    if (!copy)
        return ferror(container->file)
                   ? sprof_fail(error, "%m")
                   : sprof_fail(error, SPROF_PIPE_COPY_FAILURE, sprof_temporary_folder());
    container->file = copy;
    container->size = (uint64_t)ftello(copy);
    return true;
}

static bool make_seekable(struct sprof_container *container, const struct sprof_perf_header *header,
                          struct sprof_error *error)
{
    struct stat status;
    if (fstat(fileno(container->file), &status) != 0 || !S_ISREG(status.st_mode))
        return copy_from_pipe(container, header, error);
    container->base = (uint64_t)ftello(container->file) - sizeof(*header);
    container->size = (uint64_t)status.st_size - container->base;
    return true;
}

bool sprof_container_seek(const struct sprof_container *container, uint64_t offset)
{
    return offset <= container->size &&
           fseeko(container->file, (off_t)(container->base + offset), SEEK_SET) == 0;
}

static bool read_at(const struct sprof_container *container, uint64_t offset, void *bytes,
                    size_t size)
{
    return sprof_container_seek(container, offset) &&
           fread(bytes, 1, size, container->file) == size;
}

/* The caller frees it. NULL when the section is too large or is not all there. */
static void *load(const struct sprof_container *container, struct sprof_perf_section section)
{
    if (section.size > SPROF_MIN(container->size, MAX_SECTION_SIZE))
        return NULL;
    void *bytes = malloc(section.size + 1);
    if (bytes && read_at(container, section.offset, bytes, section.size))
        return bytes;
    free(bytes);
    return NULL;
}

static bool read_ids(const struct sprof_container *container, struct sprof_perf_section section,
                     struct sprof_perf_sources *sources, size_t *total, struct sprof_error *error)
{
    size_t count = section.size / sizeof(uint64_t);
    *total += count;
    if (*total > SPROF_MAX_SOURCE_IDS)
        return sprof_fail(error, "it has more than %d event ids", SPROF_MAX_SOURCE_IDS);
    uint64_t *ids = count > 0 ? load(container, section) : NULL;
    if (count > 0 && !ids)
        return sprof_fail(error, "its list of events is cut short or damaged");
    bool added = true;
    for (size_t i = 0; added && i < count; i++)
        added = sprof_perf_sources_add_id(sources, sources->all.count - 1, ids[i], error);
    free(ids);
    return added;
}

static bool read_attrs(const struct sprof_container *container,
                       const struct sprof_perf_header *header, struct sprof_perf_sources *sources,
                       struct sprof_error *error)
{
    struct sprof_perf_section ids;
    uint8_t entry[MAX_ATTR_SIZE + sizeof(ids)];
    uint64_t size = header->attr_size;
    if (size < PERF_ATTR_SIZE_VER0 + sizeof(ids) || size > sizeof(entry) ||
        header->attrs.size < size)
        return sprof_fail(error, "its header is damaged");
    size_t id_count = 0;
    for (uint64_t i = 0; i < header->attrs.size / size; i++) {
        if (!read_at(container, header->attrs.offset + i * size, entry, size))
            return sprof_fail(error, "its list of events is cut short or damaged");
        memcpy(&ids, entry + size - sizeof(ids), sizeof(ids));
        if (!sprof_perf_sources_add(sources, sprof_cursor_over(entry, size - sizeof(ids)), error) ||
            !read_ids(container, ids, sources, &id_count, error))
            return false;
    }
    return true;
}

static bool has_feature(const struct sprof_perf_header *header, unsigned feature)
{
    return header->features[feature / CHAR_BIT] >> feature % CHAR_BIT & 1;
}

static bool read_feature(struct sprof_container *container, unsigned feature,
                         struct sprof_perf_section section, struct sprof_metadata *metadata,
                         struct sprof_error *error)
{
    if (feature == SPROF_FEATURE_SIMPLEPERF_INIT_MAP)
        container->first_records = section;
    if (!sprof_metadata_wants_feature(feature))
        return true;
    void *bytes = load(container, section);
    container->lacks_features |= !bytes;
    bool taken = !bytes || sprof_metadata_take_feature(
                               metadata, feature, sprof_cursor_over(bytes, section.size), error);
    free(bytes);
    return taken;
}

static bool read_features(struct sprof_container *container, const struct sprof_perf_header *header,
                          struct sprof_metadata *metadata, struct sprof_error *error)
{
    uint64_t at = header->data.offset + SPROF_MIN(header->data.size, container->size);
    for (unsigned feature = 0; feature < SPROF_FEATURE_COUNT; feature++) {
        struct sprof_perf_section section;
        if (!has_feature(header, feature))
            continue;
        if (!read_at(container, at, &section, sizeof(section)))
            container->lacks_features = true;
        else if (!read_feature(container, feature, section, metadata, error))
            return false;
        at += sizeof(section);
    }
    return true;
}

static bool read_event_types(const struct sprof_container *container,
                             struct sprof_perf_section section, struct sprof_metadata *metadata,
                             struct sprof_error *error)
{
    void *bytes = load(container, section);
    bool taken =
        !bytes || sprof_metadata_take_event_types(metadata, sprof_cursor_over(bytes, section.size));
    free(bytes);
    return taken || sprof_out_of_memory(error);
}

bool sprof_container_open(struct sprof_container *container, struct sprof_metadata *metadata,
                          struct sprof_error *error)
{
    struct sprof_perf_header header = {0};
    container->data.size = SPROF_TO_END_OF_FILE;
    bool has_size = fread(&header.size, sizeof(header.size), 1, container->file) == 1;
    container->is_pipe_mode = has_size && header.size == SPROF_PERF_PIPE_HEADER_SIZE;
    if (container->is_pipe_mode)
        return true;
    if (!has_size || fread((char *)&header + SPROF_PERF_PIPE_HEADER_SIZE,
                           sizeof(header) - SPROF_PERF_PIPE_HEADER_SIZE, 1, container->file) != 1)
        return sprof_fail(error, "it ends inside its header");
    if (header.size < sizeof(header))
        return sprof_fail(error, "its header is damaged");
    if (!make_seekable(container, &header, error) ||
        !read_attrs(container, &header, &metadata->sources, error))
        return false;

    container->data.offset = header.data.offset;
    container->is_folder_part = has_feature(&header, SPROF_FEATURE_DIR_FORMAT);
    container->is_unfinished = header.data.size == 0;
    if (!container->is_unfinished)
        container->data.size = header.data.size;
    return (container->is_unfinished || read_features(container, &header, metadata, error)) &&
           read_event_types(container, header.event_types, metadata, error);
}

void sprof_container_close(struct sprof_container *container)
{
    if (container->copy)
        fclose(container->copy);
}
