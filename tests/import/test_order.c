#include "harness/random.h"
#include "harness/suite.h"
#include "import/order.h"

enum {
    RINGS = 4,
    RECORD_SIZE = 4096
};

static uint64_t delivered;

/* A record's source is its place in time. */
static bool expect_next(void *context, const struct perf_event_header *header, uint32_t source,
                        uint64_t time_ns, struct sprof_error *error)
{
    (void)context;
    if (source != delivered || time_ns != delivered || header->type != delivered)
        return sprof_fail(error, "record %u came out of turn", source);
    delivered++;
    return true;
}

static struct sprof_time_order order = {.deliver = expect_next};
static struct sprof_error error;

static bool push(uint32_t time_ns)
{
    static struct perf_event_header record[RECORD_SIZE / sizeof(struct perf_event_header)];
    record[0] = (struct perf_event_header){.type = time_ns, .size = RECORD_SIZE};
    return sprof_time_order_push(&order, record, time_ns, time_ns, &error);
}

static void finish(uint64_t count)
{
    ck_assert_msg(sprof_time_order_finish(&order, &error), "%s", error.message);
    ck_assert_uint_eq(delivered, count);
    sprof_time_order_clear(&order);
}

/* Time passes while the rings are drained, so a round overlaps the next. */
START_TEST(overlapping_rounds_come_out_in_order)
{
    enum {
        COUNT = 20000
    };
    uint64_t seed = 1;
    uint32_t next[RINGS] = {0, 1, 2, 3};
    for (uint32_t now = 0; order.pushed < COUNT;) {
        for (int ring = 0; ring < RINGS; ring++) {
            now += next_random(&seed) % 50;
            for (; next[ring] < SPROF_MIN(now, COUNT); next[ring] += RINGS)
                ck_assert(push(next[ring]));
        }
        ck_assert_msg(sprof_time_order_end_round(&order, &error), "%s", error.message);
        ck_assert_uint_le(order.pushed - delivered, 500);
    }
    finish(COUNT);
}

START_TEST(a_file_without_rounds_is_not_held_whole)
{
    enum {
        COUNT = (80 << 20) / RECORD_SIZE,
        MOST_HELD = (32 << 20) / RECORD_SIZE
    };
    for (uint32_t i = 0; i < COUNT; i++)
        if (!push(i) || order.pushed - delivered > MOST_HELD)
            ck_abort_msg("at record %u: %s", i, error.message);
    finish(COUNT);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, overlapping_rounds_come_out_in_order);
    tcase_add_test(tests, a_file_without_rounds_is_not_held_whole);
}
