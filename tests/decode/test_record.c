#include "decode/record.h"
#include "harness/random.h"
#include "harness/suite.h"
#include "sprof/sample.h"

#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))
#define WORDS(...)                                                                                 \
    (const uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t)

struct raw {
    union {
        struct perf_event_header header;
        uint64_t words[64];
    };
};

static void start(struct raw *raw, uint32_t type, uint16_t misc)
{
    raw->header = (struct perf_event_header){type, misc, sizeof(raw->header)};
}

static void append(struct raw *raw, uint64_t present, const uint64_t *words, size_t count)
{
    for (size_t i = 0; present && i < count; i++, raw->header.size += sizeof(*words))
        raw->words[raw->header.size / sizeof(*words)] = words[i];
}

static void make_sample(struct raw *raw, uint64_t type)
{
    start(raw, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
    append(raw, type & PERF_SAMPLE_IDENTIFIER, WORDS(42));
    append(raw, type & PERF_SAMPLE_IP, WORDS(0x1000));
    append(raw, type & PERF_SAMPLE_TID, WORDS(PAIR(10, 11)));
    append(raw, type & PERF_SAMPLE_TIME, WORDS(5000));
    append(raw, type & PERF_SAMPLE_ADDR, WORDS(0xdead));
    append(raw, type & PERF_SAMPLE_ID, WORDS(42));
    append(raw, type & PERF_SAMPLE_STREAM_ID, WORDS(43));
    append(raw, type & PERF_SAMPLE_CPU, WORDS(3));
    append(raw, type & PERF_SAMPLE_PERIOD, WORDS(777));
    append(raw, type & PERF_SAMPLE_READ, WORDS(2, 99, 100, 42, 200, 44));
    append(raw, type & PERF_SAMPLE_CALLCHAIN, WORDS(2, PERF_CONTEXT_USER, 0x2000));
    append(raw, type & PERF_SAMPLE_RAW, WORDS(PAIR(12, 1), 2));
    append(raw, type & PERF_SAMPLE_BRANCH_STACK, WORDS(1, 0, 0x30, 0x40, 1));
    append(raw, type & PERF_SAMPLE_REGS_USER, WORDS(PERF_SAMPLE_REGS_ABI_64, 0x51, 0x52));
    append(raw, type & PERF_SAMPLE_STACK_USER, WORDS(16, 0x61, 0x62, 8));
}

static void check_origin(const struct sprof_layout *layout, const struct raw *raw,
                         const struct sprof_record *record)
{
    uint64_t type = layout->sample_type;
    ck_assert_uint_eq(record->time_ns, type & PERF_SAMPLE_TIME ? 5000 : 0);
    ck_assert_uint_eq(record->id, type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER) ? 42 : 0);
    ck_assert_uint_eq(record->cpu, type & PERF_SAMPLE_CPU ? 3 : SPROF_UNKNOWN_CPU);
    ck_assert_uint_eq(sprof_peek_time(layout, &raw->header), record->time_ns);
    ck_assert_uint_eq(sprof_peek_id(layout, &raw->header), record->id);
}

static void check_arrays(uint64_t type, const struct sprof_raw_sample *sample)
{
    ck_assert_uint_eq(sample->read_value_count, type & PERF_SAMPLE_READ ? 6 : 0);
    ck_assert(!(type & PERF_SAMPLE_CALLCHAIN) || sample->callchain[1] == 0x2000);
    ck_assert(!(type & PERF_SAMPLE_BRANCH_STACK) || sample->branches[0].to == 0x40);
    ck_assert(!(type & PERF_SAMPLE_REGS_USER) || sample->registers[1] == 0x52);
    ck_assert(!(type & PERF_SAMPLE_STACK_USER) ||
              (sample->stack_size == 8 && *sample->stack == 0x61));
}

static struct sprof_layout random_layout(uint64_t *seed)
{
    uint64_t fields = ((PERF_SAMPLE_STACK_USER << 1) - 1) | PERF_SAMPLE_IDENTIFIER;
    return (struct sprof_layout){.sample_type = next_random(seed) & fields,
                                 .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
                                                PERF_FORMAT_TOTAL_TIME_ENABLED,
                                 .branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX,
                                 .user_register_mask = 0x41,
                                 .fixed_period = 100,
                                 .sample_id_all = true};
}

START_TEST(any_mix_of_sample_fields_decodes)
{
    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        struct sprof_layout layout = random_layout(&seed);
        struct raw raw;
        make_sample(&raw, layout.sample_type);
        struct sprof_record record;
        ck_assert(sprof_decode(&layout, &raw.header, &record));
        check_origin(&layout, &raw, &record);
        check_arrays(layout.sample_type, &record.sample);
        ck_assert_int_eq(record.tid, layout.sample_type & PERF_SAMPLE_TID ? 11 : -1);
        ck_assert_uint_eq(record.sample.period,
                          layout.sample_type & PERF_SAMPLE_PERIOD ? 777 : 100);

        raw.header.size -= sizeof(uint64_t);
        ck_assert(!sprof_decode(&layout, &raw.header, &record));
    }
}

START_TEST(any_mix_of_trailer_fields_decodes)
{
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        struct sprof_layout layout = random_layout(&seed);
        uint64_t type = layout.sample_type;
        struct raw raw;
        start(&raw, PERF_RECORD_COMM, 0);
        append(&raw, true, WORDS(PAIR(20, 21), 'h' | 'i' << 8));
        append(&raw, type & PERF_SAMPLE_TID, WORDS(PAIR(10, 11)));
        append(&raw, type & PERF_SAMPLE_TIME, WORDS(5000));
        append(&raw, type & PERF_SAMPLE_ID, WORDS(42));
        append(&raw, type & PERF_SAMPLE_STREAM_ID, WORDS(43));
        append(&raw, type & PERF_SAMPLE_CPU, WORDS(3));
        append(&raw, type & PERF_SAMPLE_IDENTIFIER, WORDS(42));
        struct sprof_record record;
        ck_assert(sprof_decode(&layout, &raw.header, &record));
        check_origin(&layout, &raw, &record);
        ck_assert_int_eq(record.tid, 21);
        ck_assert_str_eq(record.comm, "hi");
    }
}

START_TEST(a_build_id_flag_needs_a_possible_size)
{
    const uint64_t identities[] = {PAIR(4, 0xaabbccdd), PAIR(254, 1)};
    struct raw raw;
    start(&raw, PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID);
    append(&raw, true,
           WORDS(PAIR(1, 1), 0x1000, 0x2000, 0x3000, identities[_i], 1234, 0, 5, '/' | 'a' << 8));
    struct sprof_record record;
    ck_assert(sprof_decode(&(struct sprof_layout){0}, &raw.header, &record));
    ck_assert_str_eq(record.mapping.path, "/a");
    ck_assert_uint_eq(record.mapping.file_offset, 0x3000);
    ck_assert_uint_eq(record.mapping.build_id.size, _i == 0 ? 4 : 0);
    ck_assert_uint_eq(record.mapping.inode, _i == 0 ? 0 : 1234);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, any_mix_of_sample_fields_decodes);
    tcase_add_test(tests, any_mix_of_trailer_fields_decodes);
    tcase_add_loop_test(tests, a_build_id_flag_needs_a_possible_size, 0, 2);
}
