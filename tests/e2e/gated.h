/* Runs sprof diff as a gate. */
#ifndef SPROF_TESTS_GATED_H
#define SPROF_TESTS_GATED_H

#include "harness/program.h"

enum gate_status {
    PASSES = 0,
    REGRESSES = 1,
    CANNOT_JUDGE = 3
};

/* Asserts the exit status, and that standard error holds `reason`. */
void assert_gate(const char *const argv[], enum gate_status status, const char *reason);

#define GATE(...) SPROF("diff", "--fail-above", "10", __VA_ARGS__)
#define TOTAL_GATE(...) SPROF("diff", "--fail-total-above", "10", __VA_ARGS__)

#endif
