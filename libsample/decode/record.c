#include "decode/record.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "sprof/sample.h"

/* Newer than some systems' headers. */
#define BRANCH_COUNTERS (1U << 19)

#define TRAILER_FIELDS                                                                             \
    (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |                 \
     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

enum {
    WORD = sizeof(uint64_t),
    KERNEL_BUILD_ID_SIZE = 20
};

struct sprof_layout sprof_layout_of(const struct perf_event_attr *attr)
{
    return (struct sprof_layout){.sample_type = attr->sample_type,
                                 .read_format = attr->read_format,
                                 .branch_sample_type = attr->branch_sample_type,
                                 .user_register_mask = attr->sample_regs_user,
                                 .fixed_period = attr->freq ? 0 : attr->sample_period,
                                 .sample_id_all = attr->sample_id_all};
}

static size_t count_bits(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits);
}

struct sprof_cursor sprof_record_body(const struct perf_event_header *header)
{
    struct sprof_cursor cursor = sprof_cursor_over(header, header->size);
    sprof_cursor_bytes(&cursor, sizeof(*header));
    return cursor;
}

static uint64_t optional_word(struct sprof_cursor *cursor, uint64_t present)
{
    return present ? sprof_cursor_u64(cursor) : 0;
}

static void read_task(struct sprof_cursor *cursor, struct sprof_record *record)
{
    record->pid = (int32_t)sprof_cursor_u32(cursor);
    record->tid = (int32_t)sprof_cursor_u32(cursor);
}

/* The run of fields that samples share with the trailer of other records. */
static void read_origin(struct sprof_cursor *cursor, uint64_t type, struct sprof_record *record)
{
    if (type & PERF_SAMPLE_TID)
        read_task(cursor, record);
    record->time_ns = optional_word(cursor, type & PERF_SAMPLE_TIME);
    if (type & PERF_SAMPLE_ADDR)
        record->sample.data_addr = sprof_cursor_u64(cursor);
    if (type & PERF_SAMPLE_ID)
        record->id = sprof_cursor_u64(cursor);
    optional_word(cursor, type & PERF_SAMPLE_STREAM_ID);
    if (type & PERF_SAMPLE_CPU)
        record->cpu = (uint32_t)sprof_cursor_u64(cursor);
}

static size_t time_words(uint64_t format)
{
    return count_bits(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

static size_t member_words(uint64_t format)
{
    return 1 + count_bits(format & (PERF_FORMAT_ID | SPROF_FORMAT_LOST));
}

bool sprof_reading_at(const struct sprof_layout *layout, const struct sprof_raw_sample *sample,
                      size_t index, struct sprof_reading *reading)
{
    uint64_t format = layout->read_format;
    const uint64_t *words = sample->read_values;
    bool is_group = format & PERF_FORMAT_GROUP;
    if (index >= (is_group ? words[0] : 1))
        return false;
    /* A group has its size and times first; a lone counter has its times after its value. */
    size_t at = 1 + time_words(format) + index * member_words(format);
    *reading = is_group ? (struct sprof_reading){words[at], words[at + 1]}
                        : (struct sprof_reading){words[0], words[at]};
    return true;
}

static void read_counts(struct sprof_cursor *cursor, uint64_t format,
                        struct sprof_raw_sample *sample)
{
    const uint8_t *start = cursor->at;
    uint64_t members = format & PERF_FORMAT_GROUP ? sprof_cursor_u64(cursor) : 1;
    sprof_cursor_array(cursor, time_words(format), WORD);
    sprof_cursor_array(cursor, members, member_words(format) * WORD);
    sample->read_values = (const void *)start;
    sample->read_value_count = (size_t)(cursor->at - start) / WORD;
}

static void read_branches(struct sprof_cursor *cursor, uint64_t filter, bool index_when_empty,
                          struct sprof_raw_sample *sample)
{
    uint64_t count = sprof_cursor_u64(cursor);
    if ((filter & PERF_SAMPLE_BRANCH_HW_INDEX) && (count > 0 || index_when_empty))
        sprof_cursor_u64(cursor);
    sample->branches = sprof_cursor_array(cursor, count, sizeof(*sample->branches));
    sample->branch_count = count;
    sample->branches_are_callers = filter & PERF_SAMPLE_BRANCH_CALL_STACK;
    if (filter & BRANCH_COUNTERS)
        sprof_cursor_array(cursor, count, WORD);
}

static void read_registers(struct sprof_cursor *cursor, uint64_t mask,
                           struct sprof_raw_sample *sample)
{
    sample->register_abi = sprof_cursor_u64(cursor);
    if (sample->register_abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    sample->register_mask = mask;
    sample->registers = sprof_cursor_array(cursor, count_bits(mask), WORD);
}

static void read_stack(struct sprof_cursor *cursor, struct sprof_raw_sample *sample)
{
    uint64_t size = sprof_cursor_u64(cursor);
    sample->stack = sprof_cursor_bytes(cursor, size);
    sample->stack_size = optional_word(cursor, size);
    sample->stack_is_short = sample->stack_size < size;
    if (sample->stack_size > size)
        sprof_cursor_fail(cursor);
}

static void read_access(struct sprof_cursor *cursor, uint64_t type, struct sprof_raw_sample *sample)
{
    uint64_t weight = optional_word(cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
    /* The struct's other parts are of the whole instruction. */
    sample->latency = type & PERF_SAMPLE_WEIGHT_STRUCT ? (uint32_t)weight : weight;
    sample->data_source = optional_word(cursor, type & PERF_SAMPLE_DATA_SRC);
}

/* Fields after the data source are of no use yet, and are left unread. */
static bool read_sample(struct sprof_cursor cursor, const struct sprof_layout *layout,
                        bool index_when_empty, struct sprof_record *record)
{
    uint64_t type = layout->sample_type;
    struct sprof_raw_sample *sample = &record->sample;
    *sample = (struct sprof_raw_sample){.period = layout->fixed_period};
    record->id = optional_word(&cursor, type & PERF_SAMPLE_IDENTIFIER);
    sample->ip = optional_word(&cursor, type & PERF_SAMPLE_IP);
    read_origin(&cursor, type, record);
    if (type & PERF_SAMPLE_PERIOD)
        sample->period = sprof_cursor_u64(&cursor);
    if (type & PERF_SAMPLE_READ)
        read_counts(&cursor, layout->read_format, sample);
    if (type & PERF_SAMPLE_CALLCHAIN) {
        sample->callchain_count = sprof_cursor_u64(&cursor);
        sample->callchain = sprof_cursor_array(&cursor, sample->callchain_count, WORD);
    }
    if (type & PERF_SAMPLE_RAW) {
        uint64_t size = sprof_cursor_u32(&cursor);
        sample->raw_size = size;
        sample->raw = sprof_cursor_bytes(
            &cursor, (size + sizeof(uint32_t) + WORD - 1) / WORD * WORD - sizeof(uint32_t));
    }
    if (type & PERF_SAMPLE_BRANCH_STACK)
        read_branches(&cursor, layout->branch_sample_type, index_when_empty, sample);
    if (type & PERF_SAMPLE_REGS_USER)
        read_registers(&cursor, layout->user_register_mask, sample);
    if (type & PERF_SAMPLE_STACK_USER)
        read_stack(&cursor, sample);
    read_access(&cursor, type, sample);
    return !cursor.failed;
}

static void read_file_identity(struct sprof_cursor *cursor, uint16_t misc,
                               struct sprof_raw_mapping *mapping)
{
    struct sprof_cursor as_inode = sprof_cursor_slice(cursor, 3 * (size_t)WORD);
    struct sprof_cursor as_build_id = as_inode;
    /* Some kernels leave the flag set on records that hold an inode. */
    uint32_t size = sprof_cursor_u32(&as_build_id);
    if ((misc & PERF_RECORD_MISC_MMAP_BUILD_ID) && size > 0 && size <= KERNEL_BUILD_ID_SIZE) {
        mapping->build_id = sprof_build_id_from(sprof_cursor_bytes(&as_build_id, size), size);
        return;
    }
    uint32_t major = sprof_cursor_u32(&as_inode);
    mapping->device = makedev(major, sprof_cursor_u32(&as_inode));
    mapping->inode = sprof_cursor_u64(&as_inode);
}

static void read_mapping(struct sprof_cursor *cursor, struct sprof_record *record)
{
    struct sprof_raw_mapping *mapping = &record->mapping;
    read_task(cursor, record);
    mapping->start = sprof_cursor_u64(cursor);
    mapping->length = sprof_cursor_u64(cursor);
    mapping->file_offset = sprof_cursor_u64(cursor);
    mapping->executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2) {
        read_file_identity(cursor, record->misc, mapping);
        mapping->is_inaccessible = sprof_cursor_u32(cursor) == PROT_NONE;
        mapping->is_shared = sprof_cursor_u32(cursor) & MAP_SHARED;
    }
    mapping->path = sprof_cursor_string(cursor);
    record->type = PERF_RECORD_MMAP;
}

/* A BPF program or a trampoline is a module of its own, as in perf. */
static void read_kernel_code(struct sprof_cursor *cursor, struct sprof_record *record)
{
    struct sprof_raw_mapping *mapping = &record->mapping;
    mapping->start = sprof_cursor_u64(cursor);
    mapping->length = sprof_cursor_u32(cursor);
    sprof_cursor_u16(cursor); /* its kind */
    if (sprof_cursor_u16(cursor) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
        return;
    mapping->path = sprof_cursor_string(cursor);
    mapping->executable = true;
    record->type = PERF_RECORD_MMAP;
    record->misc = PERF_RECORD_MISC_KERNEL;
}

static void read_lineage(struct sprof_cursor *cursor, struct sprof_record *record)
{
    record->pid = (int32_t)sprof_cursor_u32(cursor);
    record->parent.pid = (int32_t)sprof_cursor_u32(cursor);
    record->tid = (int32_t)sprof_cursor_u32(cursor);
    record->parent.tid = (int32_t)sprof_cursor_u32(cursor);
    record->time_ns = sprof_cursor_u64(cursor);
}

static void read_side_band(struct sprof_cursor *cursor, struct sprof_record *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        read_mapping(cursor, record);
        break;
    case PERF_RECORD_KSYMBOL:
        read_kernel_code(cursor, record);
        break;
    case PERF_RECORD_COMM:
        read_task(cursor, record);
        record->comm = sprof_cursor_string(cursor);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        read_lineage(cursor, record);
        break;
    case PERF_RECORD_LOST:
        record->id = sprof_cursor_u64(cursor);
        record->lost = sprof_cursor_u64(cursor);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        record->lost = sprof_cursor_u64(cursor);
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        record->time_ns = sprof_cursor_u64(cursor);
        record->id = sprof_cursor_u64(cursor);
        record->stream = sprof_cursor_u64(cursor);
        break;
    default:
        break;
    }
}

static bool read_trailer(struct sprof_cursor body, uint64_t type, struct sprof_record *record)
{
    size_t size = count_bits(type & TRAILER_FIELDS) * WORD;
    if (size > body.left)
        return false;
    sprof_cursor_bytes(&body, body.left - size);
    read_origin(&body, type & TRAILER_FIELDS, record);
    if (type & PERF_SAMPLE_IDENTIFIER)
        record->id = sprof_cursor_u64(&body);
    return true;
}

bool sprof_decode(const struct sprof_layout *layout, const struct perf_event_header *header,
                  struct sprof_record *record)
{
    *record = (struct sprof_record){
        .type = header->type, .misc = header->misc, .pid = -1, .tid = -1, .cpu = SPROF_UNKNOWN_CPU};
    struct sprof_cursor body = sprof_record_body(header);
    if (header->type == PERF_RECORD_SAMPLE) {
        /* An empty branch stack may or may not have its hardware index, and nothing says which. */
        return read_sample(body, layout, true, record) || read_sample(body, layout, false, record);
    }
    if (layout->sample_id_all && !read_trailer(body, layout->sample_type, record))
        return false;
    read_side_band(&body, record);
    return !body.failed;
}

static uint64_t word_from_start(const struct perf_event_header *header, size_t index)
{
    struct sprof_cursor body = sprof_record_body(header);
    sprof_cursor_array(&body, index, WORD);
    return sprof_cursor_u64(&body);
}

static uint64_t word_from_end(const struct perf_event_header *header, size_t words_after)
{
    struct sprof_cursor body = sprof_record_body(header);
    sprof_cursor_bytes(&body, body.left - (words_after + 1) * WORD);
    return sprof_cursor_u64(&body);
}

uint64_t sprof_peek_id(const struct sprof_layout *layout, const struct perf_event_header *header)
{
    uint64_t type = layout->sample_type;
    bool identifier = type & PERF_SAMPLE_IDENTIFIER;
    if (!identifier && !(type & PERF_SAMPLE_ID))
        return 0;
    if (header->type == PERF_RECORD_SAMPLE) {
        uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
        return word_from_start(header, identifier ? 0 : count_bits(type & before));
    }
    uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    return layout->sample_id_all ? word_from_end(header, identifier ? 0 : count_bits(type & after))
                                 : 0;
}

uint64_t sprof_peek_time(const struct sprof_layout *layout, const struct perf_event_header *header)
{
    uint64_t type = layout->sample_type;
    if (!(type & PERF_SAMPLE_TIME))
        return 0;
    if (header->type == PERF_RECORD_SAMPLE) {
        uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
        return word_from_start(header, count_bits(type & before));
    }
    uint64_t after = TRAILER_FIELDS & ~(uint64_t)(PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
    return layout->sample_id_all ? word_from_end(header, count_bits(type & after)) : 0;
}
