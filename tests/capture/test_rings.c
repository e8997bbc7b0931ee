/* The ring reader and the merge, over plain memory that the test writes as the kernel would. */
#include <string.h>

#include "capture/merge.h"
#include "harness/random.h"
#include "harness/suite.h"

enum {
    RING_SIZE = 4096,
    RING_COUNT = 7,
    MAX_WORDS = 100
};

struct fake_ring {
    struct perf_event_mmap_page control;
    uint64_t words[RING_SIZE / sizeof(uint64_t)];
};

static const struct sprof_layout layout = {.sample_type = PERF_SAMPLE_TIME};
static struct fake_ring fakes[RING_COUNT];
static struct sprof_ring rings[RING_COUNT];

static void init_rings(uint64_t position)
{
    for (size_t i = 0; i < RING_COUNT; i++) {
        fakes[i].control.data_head = fakes[i].control.data_tail = position;
        ck_assert(sprof_ring_init(&rings[i], &fakes[i].control, fakes[i].words, RING_SIZE));
    }
}

/* A sample whose words count up from its time. False when the ring has no room. */
static bool write_sample(struct fake_ring *fake, uint64_t time, size_t word_count)
{
    struct perf_event_header header = {PERF_RECORD_SAMPLE, 0, (word_count + 1) * 8};
    uint64_t head = fake->control.data_head;
    if (head - fake->control.data_tail + header.size > RING_SIZE)
        return false;
    memcpy(&fake->words[head % RING_SIZE / 8], &header, sizeof(header));
    for (size_t i = 0; i < word_count; i++)
        fake->words[(head + 8 + i * 8) % RING_SIZE / 8] = time + i;
    fake->control.data_head += header.size;
    return true;
}

static bool is_sample_at(const struct perf_event_header *record, uint64_t time)
{
    const uint64_t *words = (const uint64_t *)(record + 1);
    for (size_t i = 0; i < record->size / 8U - 1; i++)
        if (words[i] != time + i)
            return false;
    return true;
}

START_TEST(records_survive_wrapping_and_only_those_are_copied)
{
    /* The positions themselves wrap too. */
    init_rings(UINT64_MAX - 10 * (uint64_t)RING_SIZE + 1);
    uint64_t seed = 1;
    uint64_t written = 0;
    uint64_t read = 0;
    uint64_t copied = 0;
    for (int round = 0; round < 300; round++) {
        while (write_sample(&fakes[0], written, 1 + next_random(&seed) % MAX_WORDS))
            written++;
        ck_assert_ptr_null(sprof_ring_peek(&rings[0]));
        sprof_ring_refresh(&rings[0]);
        for (const struct perf_event_header *record; (record = sprof_ring_peek(&rings[0]));) {
            ck_assert(is_sample_at(record, read++));
            uint64_t offset = fakes[0].control.data_tail % RING_SIZE;
            bool in_place = (const void *)record == &fakes[0].words[offset / 8];
            ck_assert_int_eq(in_place, offset + record->size <= RING_SIZE);
            copied += !in_place;
            sprof_ring_pop(&rings[0], record);
        }
        ck_assert_uint_eq(fakes[0].control.data_tail, fakes[0].control.data_head);
    }
    ck_assert_uint_eq(read, written);
    ck_assert_uint_gt(copied, 100);
}
END_TEST

START_TEST(the_merge_yields_time_order_up_to_the_horizon)
{
    init_rings(0);
    struct sprof_merge merge;
    ck_assert(sprof_merge_init(&merge, layout, rings, RING_COUNT));
    uint64_t seed = 2;
    uint64_t written = 0;
    uint64_t read = 0;
    for (int round = 0; round < 200; round++) {
        while (write_sample(&fakes[next_random(&seed) % RING_COUNT], written + 1,
                            1 + next_random(&seed) % MAX_WORDS))
            written++;
        uint64_t horizon = read + next_random(&seed) % (written - read + 1);
        sprof_merge_begin(&merge, horizon);
        uint64_t time;
        for (const struct perf_event_header *record; (record = sprof_merge_peek(&merge, &time));) {
            ck_assert(time == ++read && is_sample_at(record, time));
            sprof_merge_pop(&merge);
        }
        ck_assert_uint_eq(read, horizon);
    }
    ck_assert_uint_gt(read, 2000);
    sprof_merge_clear(&merge);
}
END_TEST

START_TEST(a_late_record_is_kept_and_time_does_not_go_back)
{
    init_rings(0);
    struct sprof_merge merge;
    ck_assert(sprof_merge_init(&merge, layout, rings, RING_COUNT));
    const uint64_t times[] = {100, 99};
    for (size_t i = 0; i < 2; i++) {
        write_sample(&fakes[i], times[i], 1);
        sprof_merge_begin(&merge, 100);
        uint64_t time;
        ck_assert(is_sample_at(sprof_merge_peek(&merge, &time), times[i]));
        ck_assert_uint_eq(time, 100);
        sprof_merge_pop(&merge);
    }
    sprof_merge_clear(&merge);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, records_survive_wrapping_and_only_those_are_copied);
    tcase_add_test(tests, the_merge_yields_time_order_up_to_the_horizon);
    tcase_add_test(tests, a_late_record_is_kept_and_time_does_not_go_back);
}
