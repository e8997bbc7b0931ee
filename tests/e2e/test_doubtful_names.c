/* Neither a name nor a source line is shown as certain when the binary says otherwise. */
#include <stdbool.h>

#include "e2e/built.h"

#define TWINS                                                                                      \
    "#include <time.h>\n"                                                                          \
    "volatile unsigned sum;\n"                                                                     \
    "__attribute__((noinline)) void cold(void) { for (int i = 0; i < 999999; i++) sum += i; }\n"   \
    "__attribute__((noinline)) void warm(void) { for (int i = 0; i < 999999; i++) sum += i; }\n"   \
    "int main(void) { cold(); while (clock() < 60000) warm(); }\n"                                 \
    "extern int begin(void) __attribute__((weak, alias(\"main\")));\n"                             \
    "extern int main64(void) __attribute__((alias(\"main\")));\n"                                  \
    "extern int __main(void) __attribute__((alias(\"main\")));\n"

static const char *const foldings[][3] = {{"clang", "-fuse-ld=lld", "-g"},
                                          {"clang", "-fuse-ld=lld", "-g0"},
                                          {"gcc", "-fuse-ld=gold", "-g"}};
static const char *const compilers[] = {"clang", "gcc"};

static void record_app(void)
{
    run_ok(SPROF("record", "-e", "cpu-clock:u", "./app"));
}

START_TEST(folded_functions_are_marked_and_aliases_are_not)
{
    put_text_file("app.c", TWINS);
    run_ok(ARGV(foldings[_i][0], foldings[_i][1], foldings[_i][2], "-O1", "-ffunction-sections",
                "-Wl,--icf=all", "app.c", "-o", "app"));
    record_app();
    json_t *report = report_by("function", "sprof.data");
    bool is_cold = row_with(report, "function", "cold [or warm]");
    ck_assert_double_gt(total_percent(report, is_cold ? "cold [or warm]" : "warm [or cold]"), 80);
    ck_assert_double_gt(total_percent(report, "main"), 80);
    assert_contains(run_ok(SPROF("report", "--callers", is_cold ? "cold" : "warm")).out, "main");
}

static void build_and_record(const char *compiler, const char *source)
{
    put_text_file("app.c", source);
    run_ok(ARGV(compiler, "-O1", "-gdwarf-5", "app.c", "-o", "app"));
    record_app();
}

static void put_older_source(const char *source)
{
    put_text_file("app.c", source);
    run_ok(ARGV("touch", "-d", "yesterday", "app.c"));
}

static const char *lines_of(const char *path)
{
    return run_ok(SPROF("report", "--by", "line", "--top", "1", path)).out;
}

START_TEST(an_older_copy_of_a_source_gives_no_text)
{
    build_and_record(compilers[_i], TWINS);
    assert_contains(lines_of("sprof.data"), "void warm");
    put_older_source("/* a line that has gone since */\n" TWINS);
    ck_assert_ptr_null(strstr(lines_of("sprof.data"), "void cold"));
    assert_contains(report_notes(report_by("line", "sprof.data")),
                    "app.c is not the version in app");
    assert_contains(run_ok(SPROF("pack", "-o", "pack")).err, "another version");
    ck_assert_ptr_null(strstr(lines_of("pack"), "void cold"));
    put_older_source(TWINS);
    assert_contains(lines_of("pack"), "void warm");
}

START_TEST(a_digest_tells_a_changed_line_from_a_touched_file)
{
    build_and_record("clang", TWINS);
    run_ok(ARGV("sed", "-i", "s/$/\r/", "app.c"));
    run_ok(ARGV("touch", "-d", "tomorrow", "app.c"));
    assert_contains(lines_of("sprof.data"), "void warm");
    ck_assert_ptr_null(strstr(report_notes(report_by("line", "sprof.data")), "app.c"));
    run_ok(ARGV("sed", "-i", "s/999999/5/", "app.c"));
    ck_assert_ptr_null(strstr(lines_of("sprof.data"), "void warm"));
}

START_TEST(a_lone_return_ends_a_line_as_it_does_for_the_compiler)
{
    build_and_record(compilers[_i], "/* one\rtwo */\n" TWINS);
    assert_contains(lines_of("sprof.data"), "void warm");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, folded_functions_are_marked_and_aliases_are_not, 0, 3);
    tcase_add_loop_test(tests, an_older_copy_of_a_source_gives_no_text, 0, 2);
    tcase_add_test(tests, a_digest_tells_a_changed_line_from_a_touched_file);
    tcase_add_loop_test(tests, a_lone_return_ends_a_line_as_it_does_for_the_compiler, 0, 2);
}
