#include "record/pressure.h"

#include "support/clock.h"

/* A burst of samples in new code is soon over. While overload returns, the hold doubles, until it
 * is long enough that the rings do not overflow at every return to whole stacks. */
#define LEAST_HOLD_NS (15 * SPROF_NS_PER_MS)
#define MAX_HOLD_NS (240 * SPROF_NS_PER_MS)

static const double SHED_FILL = 0.5;
static const double DROP_FILL = 0.75;

enum {
    /* One slow round, as for a large binary's first sample, is made up for by the next. */
    ROUNDS_TO_SHED = 2,
    ROUNDS_TO_DROP = 4
};

static void shed(struct sprof_pressure *pressure, uint64_t now_ns)
{
    if (now_ns >= pressure->shed_until_ns + 2 * pressure->hold_ns)
        pressure->hold_ns = LEAST_HOLD_NS;
    else if (now_ns >= pressure->shed_until_ns && pressure->hold_ns < MAX_HOLD_NS)
        pressure->hold_ns *= 2;
    pressure->shed_until_ns = now_ns + pressure->hold_ns;
}

enum sprof_effort sprof_pressure_effort(struct sprof_pressure *pressure, struct sprof_round round)
{
    /* Rings that fill while the recorder waits for a CPU, or is paused, gain nothing from haste. */
    bool is_pressed = round.fill >= SHED_FILL && round.worked_ns > round.waited_ns;
    pressure->pressed_rounds = is_pressed ? pressure->pressed_rounds + 1 : 0;
    if (pressure->pressed_rounds >= ROUNDS_TO_SHED)
        shed(pressure, round.now_ns);
    if (pressure->pressed_rounds >= ROUNDS_TO_DROP && round.fill >= DROP_FILL)
        return SPROF_EFFORT_DROP;
    return round.now_ns < pressure->shed_until_ns ? SPROF_EFFORT_SHED : SPROF_EFFORT_FULL;
}
