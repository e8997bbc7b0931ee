#include "guest/guest.h"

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
