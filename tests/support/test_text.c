#include "harness/program.h"
#include "harness/suite.h"
#include "support/text.h"
#include "support/units.h"

START_TEST(outside_bytes_become_text)
{
    ck_assert_str_eq(keep(sprof_text_utf8("caf\xc3\xa9 \xe9\n")), "caf\xc3\xa9 \\xe9\n");
    ck_assert_str_eq(keep(sprof_text_printable("\033[2J\xc2\x9b\xc3\xa9")),
                     "\\x1b[2J\\xc2\\x9b\xc3\xa9");
}

START_TEST(width_counts_columns)
{
    const char *mixed = "a\xc3\xa9\xe6\x97\xa5z"; /* one, one, two and one columns */
    ck_assert_uint_eq(sprof_text_width(mixed), 5);
    ck_assert_uint_eq(sprof_text_fit(mixed, 3), 3);
    ck_assert_uint_eq(sprof_text_fit(mixed, 4), 6);
}

START_TEST(numbers_take_units)
{
    uint64_t value;
    ck_assert(sprof_parse_size("64k", &value) && value == 65536);
    ck_assert(sprof_parse_size("1.5MiB", &value) && value == 1572864);
    ck_assert(sprof_parse_time("5m", &value) && value == 300000000000);
    ck_assert(sprof_parse_time("0.25", &value) && value == 250000000);
    ck_assert(sprof_parse_count("2.5M", &value) && value == 2500000);
    ck_assert_str_eq(sprof_format_size(1536).text, "1.5 KiB");
}

START_TEST(other_numbers_are_refused)
{
    static const char *const bad[] = {"",    "-1",  "1.5",  "0x10", "1e3",
                                      "inf", "10q", "1..2", ".",    "99999999999999999999"};
    uint64_t value;
    for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++)
        ck_assert_msg(!sprof_parse_count(bad[i], &value), "took \"%s\"", bad[i]);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, outside_bytes_become_text);
    tcase_add_test(tests, width_counts_columns);
    tcase_add_test(tests, numbers_take_units);
    tcase_add_test(tests, other_numbers_are_refused);
}
