#include "import/perf_file.h"

#include <check.h>
#include <string.h>
#include <sys/mman.h>
#include <zstd.h>

#include "harness/files.h"

enum {
    WORD = sizeof(uint64_t),
    /* Small and odd, so that records span several compressed ones and lie unaligned. */
    COMPRESSED_PIECE = 61
};

static void append(struct sprof_buffer *out, const struct sprof_buffer *part)
{
    sprof_buffer_bytes(out, part->bytes.items, part->bytes.count);
}

static void pad_to(struct sprof_buffer *out, size_t size)
{
    ck_assert(sprof_vec_resize(&out->bytes, size));
}

static void put_padded_text(struct sprof_buffer *out, const char *text)
{
    size_t end = out->bytes.count + (strlen(text) / WORD + 1) * WORD;
    sprof_buffer_string(out, text);
    pad_to(out, end);
}

static void put_sized_text(struct sprof_buffer *out, const char *text)
{
    sprof_buffer_u32(out, (strlen(text) / WORD + 1) * WORD);
    put_padded_text(out, text);
}

/* Frees `body`. */
static void put_record(struct sprof_buffer *out, uint32_t type, uint16_t misc,
                       struct sprof_buffer *body)
{
    struct perf_event_header header = {type, misc, sizeof(header) + body->bytes.count};
    sprof_buffer_bytes(out, &header, sizeof(header));
    append(out, body);
    sprof_buffer_free(body);
}

static void put_if(struct sprof_buffer *out, uint64_t wanted, uint64_t word)
{
    if (wanted)
        sprof_buffer_u64(out, word);
}

static uint64_t task_word(const struct perf_file *file)
{
    uint64_t pid = file->pid ? (uint32_t)file->pid : PERF_FILE_PID;
    return (file->tid ? (uint32_t)file->tid : pid) << 32 | pid;
}

static void put_origin(struct sprof_buffer *out, const struct perf_file *file, uint32_t event,
                       const uint64_t *data_addr)
{
    uint64_t type = file->attrs[event].sample_type;
    put_if(out, type & PERF_SAMPLE_TID, task_word(file));
    put_if(out, type & PERF_SAMPLE_TIME, file->time_ns);
    if (data_addr)
        put_if(out, type & PERF_SAMPLE_ADDR, *data_addr);
    put_if(out, type & PERF_SAMPLE_ID, PERF_FILE_ID(event));
    put_if(out, type & PERF_SAMPLE_CPU, 0);
}

static void finish_record(struct perf_file *file, uint32_t type, uint16_t misc,
                          struct sprof_buffer *body)
{
    if (type < SPROF_PERF_FIRST_TOOL_RECORD && file->attrs[0].sample_id_all) {
        put_origin(body, file, 0, NULL);
        put_if(body, file->attrs[0].sample_type & PERF_SAMPLE_IDENTIFIER, PERF_FILE_ID(0));
    }
    put_record(&file->data, type, misc, body);
}

void perf_add_event(struct perf_file *file, const char *name, struct perf_event_attr attr)
{
    ck_assert_uint_lt(file->event_count, PERF_FILE_MAX_EVENTS);
    if (!(attr.sample_type & PERF_SAMPLE_IP)) {
        attr.sample_type |= PERF_FILE_FIELDS;
        attr.sample_id_all = 1;
    }
    file->names[file->event_count] = name;
    file->attrs[file->event_count++] = attr;
}

void perf_add_sample(struct perf_file *file, struct perf_sample sample)
{
    const struct perf_event_attr *attr = &file->attrs[sample.event];
    uint64_t type = attr->sample_type;
    struct sprof_buffer body = {0};
    put_if(&body, type & PERF_SAMPLE_IDENTIFIER, PERF_FILE_ID(sample.event));
    sprof_buffer_u64(&body, sample.ip);
    put_origin(&body, file, sample.event, &sample.data_addr);
    put_if(&body, type & PERF_SAMPLE_PERIOD, sample.period);
    sprof_buffer_bytes(&body, sample.readings, sample.reading_words * WORD);
    put_if(&body, type & PERF_SAMPLE_CALLCHAIN, sample.callchain_count);
    sprof_buffer_bytes(&body, sample.callchain, sample.callchain_count * WORD);
    if (type & PERF_SAMPLE_RAW) {
        sprof_buffer_u32(&body, sample.raw_words * WORD + sizeof(uint32_t));
        sprof_buffer_bytes(&body, sample.raw, sample.raw_words * WORD);
        sprof_buffer_u32(&body, 0);
    }
    put_if(&body, type & PERF_SAMPLE_BRANCH_STACK, sample.branch_count);
    put_if(&body, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, 0);
    sprof_buffer_bytes(&body, sample.branches, sample.branch_count * sizeof(*sample.branches));
    put_if(&body, type & PERF_SAMPLE_WEIGHT_TYPE, sample.latency);
    put_if(&body, type & PERF_SAMPLE_DATA_SRC, sample.data_source);
    put_record(&file->data, PERF_RECORD_SAMPLE, sample.misc ? sample.misc : PERF_RECORD_MISC_USER,
               &body);
}

void perf_add_mapping(struct perf_file *file, struct perf_mapping mapping)
{
    uint64_t protection = PROT_READ | (mapping.is_data ? PROT_WRITE : PROT_EXEC);
    uint64_t flags = mapping.is_shared ? MAP_SHARED : MAP_PRIVATE;
    const uint64_t words[] = {task_word(file),        mapping.start,           mapping.length,
                              mapping.file_offset,    0 /* device */,          mapping.inode,
                              0 /* its generation */, flags << 32 | protection};
    struct sprof_buffer body = {0};
    sprof_buffer_bytes(&body, words, sizeof(words));
    put_padded_text(&body, mapping.path);
    uint16_t mode = mapping.in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    finish_record(file, PERF_RECORD_MMAP2,
                  mapping.is_data ? mode | PERF_RECORD_MISC_MMAP_DATA : mode, &body);
}

void perf_add_comm(struct perf_file *file, const char *name)
{
    struct sprof_buffer body = {0};
    sprof_buffer_u64(&body, task_word(file));
    put_padded_text(&body, name);
    finish_record(file, PERF_RECORD_COMM, 0, &body);
}

void perf_add_record(struct perf_file *file, uint32_t type, uint16_t misc, const void *body,
                     size_t size)
{
    struct sprof_buffer bytes = {0};
    sprof_buffer_bytes(&bytes, body, size);
    finish_record(file, type, misc, &bytes);
}

void perf_end_round(struct perf_file *file)
{
    perf_add_record(file, SPROF_PERF_FINISHED_ROUND, 0, NULL, 0);
}

void perf_set_text(struct perf_file *file, enum sprof_perf_feature feature, const char *text)
{
    put_sized_text(&file->features[feature], text);
}

void perf_list_build_id(struct perf_file *file, const char *path, const void *id, size_t size)
{
    uint8_t field[SPROF_PERF_BUILD_ID_FIELD_SIZE] = {[SPROF_PERF_BUILD_ID_SIZE] = size};
    memcpy(field, id, size);
    struct sprof_buffer body = {0};
    sprof_buffer_u32(&body, UINT32_MAX);
    sprof_buffer_bytes(&body, field, sizeof(field));
    put_padded_text(&body, path);
    uint16_t mode = strstr(path, "[kernel") ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    put_record(&file->features[SPROF_FEATURE_BUILD_ID], SPROF_PERF_BUILD_ID,
               mode | SPROF_PERF_MISC_BUILD_ID_SIZE, &body);
}

static void put_attr(struct sprof_buffer *out, const struct perf_file *file, uint32_t event)
{
    struct perf_event_attr attr = file->attrs[event];
    attr.size = file->attr_size;
    size_t end = out->bytes.count + attr.size;
    sprof_buffer_bytes(out, &attr, sizeof(attr));
    pad_to(out, end);
}

static void describe_events(struct perf_file *file)
{
    struct sprof_buffer *out = &file->features[SPROF_FEATURE_EVENT_DESC];
    sprof_buffer_u32(out, file->event_count);
    sprof_buffer_u32(out, file->attr_size);
    for (uint32_t i = 0; i < file->event_count; i++) {
        put_attr(out, file, i);
        sprof_buffer_u32(out, 1);
        put_sized_text(out, file->names[i] ? file->names[i] : "");
        sprof_buffer_u64(out, PERF_FILE_ID(i));
    }
}

static void compress_data(struct perf_file *file)
{
    size_t size = ZSTD_compressBound(file->data.bytes.count);
    char *packed = malloc(size);
    size = ZSTD_compress(packed, size, file->data.bytes.items, file->data.bytes.count, 1);
    ck_assert(!ZSTD_isError(size));
    file->data.bytes.count = 0;
    for (size_t at = 0; at < size; at += COMPRESSED_PIECE) {
        size_t piece = SPROF_MIN(COMPRESSED_PIECE, size - at);
        bool is_padded = file->compression == SPROF_PERF_COMPRESSED2;
        struct sprof_buffer body = {0};
        put_if(&body, is_padded, piece);
        sprof_buffer_bytes(&body, packed + at, piece);
        if (is_padded)
            pad_to(&body, (body.bytes.count + WORD - 1) / WORD * WORD);
        put_record(&file->data, file->compression, 0, &body);
    }
    free(packed);
}

static void put_pipe(struct sprof_buffer *out, const struct perf_file *file)
{
    struct sprof_buffer body = {0};
    sprof_buffer_bytes(out, SPROF_PERF_MAGIC, WORD);
    sprof_buffer_u64(out, SPROF_PERF_PIPE_HEADER_SIZE);
    for (uint32_t i = 0; i < file->event_count; i++) {
        put_attr(&body, file, i);
        sprof_buffer_u64(&body, PERF_FILE_ID(i));
        put_record(out, SPROF_PERF_ATTR, 0, &body);
    }
    for (unsigned i = 0; i < SPROF_FEATURE_COUNT; i++) {
        if (file->features[i].bytes.count == 0)
            continue;
        sprof_buffer_u64(&body, i);
        append(&body, &file->features[i]);
        put_record(out, SPROF_PERF_FEATURE, 0, &body);
    }
    append(out, &file->data);
}

static void put_features(struct sprof_buffer *out, const struct perf_file *file, size_t count)
{
    uint64_t at = out->bytes.count + count * sizeof(struct sprof_perf_section);
    for (unsigned i = 0; i < SPROF_FEATURE_COUNT; i++) {
        size_t size = file->features[i].bytes.count;
        put_if(out, size, at);
        put_if(out, size, size);
        at += size;
    }
    for (unsigned i = 0; i < SPROF_FEATURE_COUNT; i++)
        append(out, &file->features[i]);
}

static void put_sections(struct sprof_buffer *out, const struct perf_file *file)
{
    struct sprof_perf_header header = {.size = sizeof(header),
                                       .attr_size = file->attr_size + sizeof(header.attrs)};
    memcpy(header.magic, SPROF_PERF_MAGIC, sizeof(header.magic));
    header.attrs.offset = sizeof(header) + (size_t)file->event_count * WORD;
    header.attrs.size = file->event_count * header.attr_size;
    header.data.offset = header.attrs.offset + header.attrs.size;
    header.data.size = file->killed ? 0 : file->data.bytes.count;
    size_t feature_count = 0;
    for (unsigned i = 0; i < SPROF_FEATURE_COUNT; i++) {
        bool present = file->features[i].bytes.count > 0;
        header.features[i / 8] |= present << i % 8;
        feature_count += present;
    }
    sprof_buffer_bytes(out, &header, sizeof(header));
    for (uint32_t i = 0; i < file->event_count; i++)
        sprof_buffer_u64(out, PERF_FILE_ID(i));
    for (uint32_t i = 0; i < file->event_count; i++) {
        put_attr(out, file, i);
        sprof_buffer_u64(out, sizeof(header) + (size_t)i * WORD);
        sprof_buffer_u64(out, WORD);
    }
    append(out, &file->data);
    if (!file->killed)
        put_features(out, file, feature_count);
}

void perf_write(struct perf_file *file, const char *path)
{
    if (file->attr_size == 0)
        file->attr_size = sizeof(struct perf_event_attr);
    describe_events(file);
    if (file->compression)
        compress_data(file);
    struct sprof_buffer out = {0};
    if (file->pipe_mode)
        put_pipe(&out, file);
    else
        put_sections(&out, file);
    ck_assert(!out.failed && !file->data.failed);
    put_file(path, out.bytes.items, out.bytes.count);
    sprof_buffer_free(&out);
    sprof_buffer_free(&file->data);
    for (unsigned i = 0; i < SPROF_FEATURE_COUNT; i++)
        sprof_buffer_free(&file->features[i]);
    memset(file, 0, sizeof(*file));
}
