#include "analysis/synthetic.h"
#include "support/text.h"

#define ROUGH_HINT "~ rests on fewer than 10 samples: record for longer, or raise -F\n"

/* What follows the summary. */
static const char *table_text(struct sprof_report_options options)
{
    return strstr(report_text(INPUT(), options), "\n\n") + 2;
}

static struct synthetic *start_small(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|parse|libc.so!copy", 6);
    synthetic_add(recording, "main|parse", 3);
    synthetic_add(recording, "main|emit", 1);
    return recording;
}

START_TEST(the_overview_starts_with_the_summary)
{
    setenv("TZ", "UTC", 1);
    struct synthetic *recording = start_small();
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_COMMAND, "app input"));
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_CPU_NS], 10001000);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_LOST], 0);
    synthetic_finish(recording);
    ck_assert_str_eq(report_text(INPUT(), OPTIONS()),
                     "app input\n"
                     "10 samples of cpu-clock in 0.01 s, with 0.01 s of CPU time\n"
                     "Sampled from 2030-01-31 14:00:00 UTC\n"
                     "CPU time covered 99.9%, lost 0, whole stacks 100%, symbols resolved 100%\n"
                     "\n"
                     "  Self   Total  Module   Function\n"
                     "~60.0%  ~60.0%  libc.so  copy\n"
                     "~30.0%  ~90.0%  app      parse\n"
                     "~10.0%  ~10.0%  app      emit\n" ROUGH_HINT);
}

START_TEST(each_event_is_a_group_of_columns)
{
    struct synthetic *recording = start_small();
    synthetic_event(recording, "L1-dcache-load-misses", 0);
    synthetic_add(recording, "main|emit", 1);
    synthetic_finish(recording);
    ck_assert_str_eq(table_text(OPTIONS(.by = "module")),
                     "     cpu-clock  L1-dcache-load-misses\n"
                     "  Self   Total          Self    Total  Module   Path\n"
                     "~60.0%  ~60.0%          0.0%     0.0%  libc.so  libc.so\n"
                     "~40.0%  100.0%       ~100.0%  ~100.0%  app      /bin/app\n" ROUGH_HINT);
}

START_TEST(a_tree_is_drawn)
{
    struct synthetic *recording = start_small();
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "deep", 2);
    synthetic_finish(recording);
    ck_assert_str_eq(table_text(OPTIONS(.tree = true)),
                     "  Self   Total  Samples  Module   Function\n"
                     "  0.0%   83.3%       10  app      main\n"
                     "~25.0%  ~75.0%        9  app      ├ parse\n"
                     "~50.0%  ~50.0%        6  libc.so  │ └ copy\n"
                     " ~8.3%   ~8.3%        1  app      └ emit\n"
                     "  0.0%  ~16.7%        2  -        [truncated]\n"
                     "~16.7%  ~16.7%        2  app      └ deep\n" ROUGH_HINT);
}

START_TEST(the_deepest_tree_stays_narrow)
{
    char stack[2 * SPROF_MAX_STACK_DEPTH];
    for (size_t i = 0; i < sizeof(stack); i++)
        stack[i] = i % 2 ? '|' : 'f';
    stack[sizeof(stack) - 1] = '\0';
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, stack, 1);
    synthetic_finish(recording);
    ck_assert(
        strstr(table_text(OPTIONS(.tree = true)), "\n~100.0%  ~100.0%        1  app       f\n"));
}

START_TEST(csv_has_a_field_for_each_figure)
{
    synthetic_finish(start_small());
    ck_assert_str_eq(report_text(INPUT(), OPTIONS(.format = "CSV", .callees = "main")),
                     "function,module,file,line,"
                     "self.cpu-clock.samples,self.cpu-clock.count,self.cpu-clock.percent,"
                     "total.cpu-clock.samples,total.cpu-clock.count,total.cpu-clock.percent\n"
                     "parse,app,,,3,3000000,30.0000,9,9000000,90.0000\n"
                     "emit,app,,,1,1000000,10.0000,1,1000000,10.0000\n");
}

START_TEST(hostile_names_stay_text)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->thread.name = "=1,\"2\"\n\033[2J\xff";
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_COMMAND, "\033[2J"));
    ck_assert(sprof_run_note(&recording->run, "\033[2J"));
    synthetic_event(recording, "\033[2J\xff", 0);
    synthetic_add(recording, "\033[2J!\033[2J", 1);
    synthetic_finish(recording);
    ck_assert_ptr_null(strpbrk(report_text(INPUT(), OPTIONS()), "\033\xff"));
    assert_contains(table_text(OPTIONS(.by = "thread")), "=1,\"2\"\\x0a\\x1b[2J\\xff\n");
    assert_contains(report_text(INPUT(), OPTIONS(.by = "thread", .format = "csv")),
                    "\n10,10,\"'=1,\"\"2\"\"\\x0a\\x1b[2J\\xff\",");
    ck_assert(row_with(report_json(INPUT(), OPTIONS(.by = "thread")), "thread",
                       "=1,\"2\"\n\033[2J\\xff"));
}

static void record_many_wide_names(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    ck_assert(sprof_run_note(&recording->run, "%s %s", "a note that is far too long for one line",
                             "of a narrow terminal, and so has to be broken between its words"));
    for (unsigned i = 1; i <= 100; i++) {
        char stack[256];
        snprintf(stack, sizeof(stack), "/%u/日本語日本語日本語日本語日本語.so!f%u_%0100d", i, i, 0);
        synthetic_add(recording, stack, i);
    }
    synthetic_finish(recording);
}

START_TEST(the_overview_fits_the_terminal)
{
    record_many_wide_names();
    size_t width = (size_t)_i;
    struct sprof_report_options options = OPTIONS(.width = width, .height = 24);
    char *rest = keep(strdup(report_text(INPUT(), options)));
    assert_contains(rest, "f100_0");
    size_t lines = 0;
    for (; rest; lines++)
        ck_assert_uint_le(sprof_text_width(strsep(&rest, "\n")), width);
    ck_assert_uint_le(lines, 24);

    options.by = "module";
    for (rest = keep(strdup(report_text(INPUT(), options))); rest;)
        ck_assert_uint_le(sprof_text_width(strsep(&rest, "\n")), width);
}

START_TEST(only_text_leaves_rows_out_and_says_so)
{
    record_many_wide_names();
    assert_contains(table_text(OPTIONS(.by = "function")), "60 smaller rows are left out");
    assert_contains(table_text(OPTIONS(.tree = true)), "50 smaller rows are left out");
    assert_contains(table_text(OPTIONS(.by = "function", .top = SPROF_ALL_ROWS)), " f1_0");
    ck_assert_uint_eq(json_array_size(json_object_get(report_json(INPUT(), OPTIONS()), "rows")),
                      100);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_overview_starts_with_the_summary);
    tcase_add_test(tests, each_event_is_a_group_of_columns);
    tcase_add_test(tests, a_tree_is_drawn);
    tcase_add_test(tests, the_deepest_tree_stays_narrow);
    tcase_add_test(tests, csv_has_a_field_for_each_figure);
    tcase_add_test(tests, hostile_names_stay_text);
    tcase_add_loop_test(tests, the_overview_fits_the_terminal, 50, 54);
    tcase_add_test(tests, only_text_leaves_rows_out_and_says_so);
}
