#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "analysis/synthetic.h"
#include "e2e/recorded.h"
#include "harness/files.h"
#include "resolve/fixture.h"

static void record_small(const char *path)
{
    struct synthetic *recording = synthetic_start(path);
    ck_assert(sprof_run_note(&recording->run, "a word from the recorder"));
    synthetic_add(recording, "main|hot", 3);
    recording->thread = (struct sprof_thread){20, 21, "worker", "other"};
    synthetic_add(recording, "main|cold", 1);
    synthetic_finish(recording);
}

static void assert_refused(const char *const argv[], int status, const char *cause)
{
    struct outcome outcome = run_program(argv);
    ck_assert_msg(outcome.status == status, "status %d: %s", outcome.status, outcome.err);
    ck_assert_str_eq(outcome.out, "");
    assert_contains(outcome.err, cause);
    ck_assert_str_eq(strchr(outcome.err, '\n'), "\n");
}

START_TEST(files_and_options_mix_in_any_order)
{
    record_small("sprof.data");
    record_small("caf\xc3\xa9 2");
    record_small("third");
    json_t *report = run_json(SPROF("report", "sprof.data", "--format=JSON", "-i", "caf\xc3\xa9 2",
                                    "--top", "1", "--", "third"));
    ck_assert_str_eq(rows_in_brief(report, "function"), "hot 9/9");
    ck_assert_str_eq(run_ok(SPROF("export", "--format", "folded", "--pid", "5,20", "--tid", "21",
                                  "--thread", "worker", "--module", "app", "--time", "0,1"))
                         .out,
                     "main;cold 1\n");
    const char *piped = "cat sprof.data | \"$0\" export --format folded --focus hot -";
    ck_assert_str_eq(run_ok(ARGV("sh", "-c", piped, SPROF_PROGRAM)).out, "main;hot 3\n");
}

START_TEST(notes_reach_the_user_in_every_format)
{
    record_small("sprof.data");
    assert_contains(run_ok(SPROF("report")).out, "a word from");
    assert_contains(run_ok(SPROF("report", "--format", "json")).out, "a word from");
    assert_contains(run_ok(SPROF("report", "--format", "csv")).err, "a word from");
    assert_contains(run_ok(SPROF("export", "--format", "folded")).err, "a word from");
}

START_TEST(bad_input_gets_one_line)
{
    assert_refused(SPROF("report"), 1, "sprof.data");
    put_text_file("empty", "");
    assert_refused(SPROF("report", "empty"), 1, "is empty");
    put_text_file("foreign", "This is a shopping list, and it is long enough for a header.\n");
    assert_refused(SPROF("export", "--format", "folded", "foreign"), 1, "not a");
    record_small("sprof.data");
    assert_refused(SPROF("report", "--callers", "hott"), 1, "nearest: hot");
    assert_refused(SPROF("report", "--symfs", "absent"), 1, "--symfs absent");
}

START_TEST(wrong_usage_exits_with_2)
{
    assert_refused(SPROF("report", "--by", "colour"), 2, "choose from function");
    assert_refused(SPROF("report", "--format", "xml"), 2, "text, csv, json");
    assert_refused(SPROF("report", "--tree", "--callers", "f"), 2, "only one of");
    assert_refused(SPROF("report", "--top", "-1"), 2, "--top");
    assert_refused(SPROF("report", "--pid", "1,x"), 2, "--pid");
    assert_refused(SPROF("report", "--time", "soon"), 2, "FROM,TO");
    assert_refused(SPROF("report", "--source-map", "old"), 2, "OLD=NEW");
    assert_refused(SPROF("report", "--focus"), 2, "needs a value");
    assert_refused(SPROF("export"), 2, "--format is needed");
    assert_contains(run_ok(SPROF("report", "--help")).out, "Examples:");
    assert_contains(run_ok(SPROF("export", "-h")).out, "--focus");
}

START_TEST(an_export_destroys_nothing)
{
    record_small("sprof.data");
    run_ok(SPROF("export", "--format", "folded", "-o", "out"));
    assert_refused(SPROF("export", "--format", "folded", "-o", "out", "absent"), 1, "absent");
    ck_assert_str_eq(file_contents("out", NULL), "main;hot 3\nmain;cold 1\n");
    assert_refused(SPROF("export", "--format", "folded", "-o", "./sprof.data"), 1,
                   "is a recording");
    assert_refused(SPROF("export", "--format", "folded", "-o", "/dev/full"), 1, "No space");
}

static int terminal;

static void write_to_terminal(void)
{
    dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY), STDOUT_FILENO);
}

START_TEST(colour_is_for_terminals_that_want_it)
{
    record_small("sprof.data");
    setenv("TERM", "xterm", 1);
    setenv("NO_COLOR", _i ? "1" : "", 1);
    ck_assert_ptr_null(strchr(run_ok(SPROF("report")).out, '\033'));

    terminal = posix_openpt(O_RDWR | O_NOCTTY);
    ck_assert_int_eq(unlockpt(terminal), 0);
    ck_assert_int_eq(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = 24, .ws_col = 40}), 0);
    struct child child = start_program(SPROF("report"), write_to_terminal);
    ck_assert_int_eq(finish_program(&child).status, 0);
    char screen[4096] = {0};
    size_t size = 0;
    for (ssize_t got; (got = read(terminal, screen + size, sizeof(screen) - 1 - size)) > 0;)
        size += (size_t)got;
    assert_contains(screen, "lost unknown,\r\nwhole stacks");
    ck_assert_int_eq(strchr(screen, '\033') == NULL, _i);
}

/* Two samples at the first mark, in `inner` inlined through `middle` into `exported`, and one at
 * the second, in `middle`. */
static void record_inlined_code(void)
{
    struct marks marks = marks_of(KNOWN_PLACES("gcc"));
    struct sprof_module module = module_of(KNOWN_PLACES("gcc"));
    struct synthetic *recording = synthetic_start("sprof.data");
    uint32_t id = sprof_catalog_add_module(recording->catalog, &module);
    for (unsigned i = 0; i < 2; i++)
        synthetic_add_location(recording, (struct sprof_location){marks.at[i].offset - 1, id, 0},
                               2 - i);
    synthetic_finish(recording);
}

START_TEST(inlined_functions_are_frames_unless_refused)
{
    record_inlined_code();
    ck_assert_str_eq(run_ok(SPROF("export", "--format", "folded")).out,
                     "exported;middle 1\nexported;middle;inner 2\n");
    ck_assert_str_eq(rows_in_brief(run_json(SPROF("report", "--format", "json")), "function"),
                     "inner 2/2, middle 1/3, exported 0/3");
    ck_assert_str_eq(rows_in_brief(report_json(INPUT(), OPTIONS(.callers = "inner")), "function"),
                     "middle 2/2");
    ck_assert_str_eq(
        rows_in_brief(run_json(SPROF("report", "--format", "json", "--by", "line", "--no-inline")),
                      "source"),
        "CALL(middle, NULL); 3/3");
}

START_TEST(lines_come_with_their_source)
{
    record_inlined_code();
    ck_assert_str_eq(rows_in_brief(report_json(INPUT(), OPTIONS(.by = "line")), "source"),
                     "CALL(mark, outer); 2/2, CALL(mark, outer); 1/1, CALL(middle, NULL); 0/3, "
                     "CALL(inner, outer); 0/2");
    const char *overview = run_ok(SPROF("report")).out;
    assert_contains(overview, "~66.7%  ~66.7%  known_places.c:");
    assert_contains(overview, "  inner     CALL(mark, outer);\n");
    const char *moved = run_ok(SPROF("report", "--source-map", "/=/absent")).out;
    assert_contains(moved, "No /absent/");
    ck_assert_ptr_null(strstr(moved, "Source"));
}

START_TEST(a_real_recording_reports_its_split)
{
    start_counting_stolen_time();
    run_ok(SPROF("record", "-e", "cpu-clock", "-F", SHARE_RATE, "--", TASKS, "split"));
    json_t *threads = run_json(SPROF("report", "--by", "thread", "--format", "json"));
    ck_assert_double_eq_tol(
        number_at(row_with(threads, "thread", "heavy"), "self/cpu-clock/percent"), 70,
        share_tolerance(500));
    json_t *light = run_json(SPROF("report", "--thread", "light", "--format", "json"));
    ck_assert_double_ge(number_at(row_with(light, "function", "light"), "total/cpu-clock/percent"),
                        95);
    ck_assert_ptr_null(row_with(light, "function", "heavy"));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, files_and_options_mix_in_any_order);
    tcase_add_test(tests, notes_reach_the_user_in_every_format);
    tcase_add_test(tests, bad_input_gets_one_line);
    tcase_add_test(tests, wrong_usage_exits_with_2);
    tcase_add_test(tests, an_export_destroys_nothing);
    tcase_add_loop_test(tests, colour_is_for_terminals_that_want_it, 0, 2);
    tcase_add_test(tests, inlined_functions_are_frames_unless_refused);
    tcase_add_test(tests, lines_come_with_their_source);
    tcase_add_test(tests, a_real_recording_reports_its_split);
}
