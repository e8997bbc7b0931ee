#include "record/pressure.h"

#include "support/clock.h"

/* Long enough that the rings do not overflow at every return to whole stacks. */
#define SHED_HOLD_NS (250 * SPROF_NS_PER_MS)

static const double SHED_FILL = 0.5;
static const double DROP_FILL = 0.75;

enum {
    /* One slow round, as for a large binary's first sample, is made up for by the next. */
    ROUNDS_TO_SHED = 2,
    ROUNDS_TO_DROP = 4
};

enum sprof_effort sprof_pressure_effort(struct sprof_pressure *pressure, struct sprof_round round)
{
    /* Rings that fill while the recorder waits for a CPU, or is paused, gain nothing from haste. */
    bool is_pressed = round.fill >= SHED_FILL && round.worked_ns > round.waited_ns;
    pressure->pressed_rounds = is_pressed ? pressure->pressed_rounds + 1 : 0;
    if (pressure->pressed_rounds >= ROUNDS_TO_SHED)
        pressure->shed_until_ns = round.now_ns + SHED_HOLD_NS;
    if (pressure->pressed_rounds >= ROUNDS_TO_DROP && round.fill >= DROP_FILL)
        return SPROF_EFFORT_DROP;
    return round.now_ns < pressure->shed_until_ns ? SPROF_EFFORT_SHED : SPROF_EFFORT_FULL;
}
