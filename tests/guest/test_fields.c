/* Page faults by field on arm64, from each compiler; and by data. */
#include <string.h>

#include "e2e/recorded_fields.h"
#include "guest/guest.h"

START_TEST(c_fields_get_their_faults)
{
    assert_c_fields(record_faults(_i ? WORKLOAD("faults_clang") : WORKLOAD("faults_gcc")));
}

START_TEST(cxx_fields_get_their_faults)
{
    assert_fields(record_faults(WORKLOAD("faults_cxx")), cxx_fields);
}

START_TEST(data_falls_back_to_faults)
{
    assert_contains(run_ok(SPROF("record", "--data", (WORKLOAD("touches")))).err, "Arm's SPE");
    assert_touches("sprof.data");
    record_running_touches();
    assert_touches("sprof.data");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, c_fields_get_their_faults, 0, 2);
    tcase_add_test(tests, cxx_fields_get_their_faults);
    tcase_add_test(tests, data_falls_back_to_faults);
}
