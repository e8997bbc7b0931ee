#include "e2e/gated.h"

#include <check.h>
#include <string.h>

void assert_gate(const char *const argv[], enum gate_status status, const char *reason)
{
    struct outcome outcome = run_program(argv);
    ck_assert_msg(outcome.status == (int)status && strstr(outcome.err, reason),
                  "wanted %d and \"%s\", got %d: %.600s%.2000s", status, reason, outcome.status,
                  outcome.err, outcome.out);
}
