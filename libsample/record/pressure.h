/* Decides how much work to save when samples come faster than they are recorded. */
#ifndef SPROF_RECORD_PRESSURE_H
#define SPROF_RECORD_PRESSURE_H

#include "collect/collector.h"

/* Zeroed, there is none. */
struct sprof_pressure {
    uint32_t pressed_rounds; /* in a row */
    uint64_t hold_ns;
    uint64_t shed_until_ns;
};

/* What the recorder finds as it is about to drain. */
struct sprof_round {
    uint64_t now_ns;
    double fill;        /* of the fullest ring, from 0 to 1 */
    uint64_t worked_ns; /* in the round before */
    uint64_t waited_ns; /* since then */
};

enum sprof_effort sprof_pressure_effort(struct sprof_pressure *pressure, struct sprof_round round);

#endif
