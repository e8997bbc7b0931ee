#include "guest/guest.h"

#include <unistd.h>

const struct recorded *record_ok(const char *const argv[])
{
    run_ok(argv);
    return read_recorded("sprof.data");
}

double event_tally(const struct recorded *recorded, uint32_t event, enum sprof_event_tally tally)
{
    ck_assert_uint_lt(event, recorded->run.event_count);
    ck_assert(recorded->run.events[event].tallies[tally].known);
    return (double)recorded->run.events[event].tallies[tally].value;
}

void assert_refused(struct outcome outcome, const char *cause)
{
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.err, cause);
    ck_assert_int_ne(access("sprof.data", F_OK), 0);
}
