/* A packed recording gives the same tables with no binary or source at hand. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "e2e/built.h"
#include "support/vec.h"

#define FIXTURE(name) (SPROF_SOURCE_DIR "/tests/store/fixtures/" name)

static const char *const builds[] = {"-pie", "-no-pie", "-s", "-Wl,--build-id=none"};
static const char *const large_lbr_files[] = {"lbr32-cycles-throttle-skylakex-4.13.data",
                                              "lbr16-callchain-sandybridge-3.8.data"};

/* A pack moves the kernel's addresses. */
static void record_app(const char *flag)
{
    build_spinner("app", "hot", flag);
    run_ok(SPROF("record", "-e", "cpu-clock:u", "--", "./app", "60"));
}

static void remove_app(void)
{
    run_ok(ARGV("rm", "-rf", "app", "app.c", getenv("XDG_CACHE_HOME")));
}

static void append_report(FILE *all, const char *option, const char *value)
{
    struct outcome report = run_program(SPROF("report", "--format", "json", option, value));
    (void)fprintf(all, "%s %s: %d\n%s%s", option, value, report.status, report.out, report.err);
}

/* The views are those that sprof itself lists, so that a new one is covered too. */
static char *every_view(void)
{
    char *names = strstr(run_program(SPROF("report", "--by", "?")).err, "choose from ");
    ck_assert_ptr_nonnull(names);
    names = keep(strndup(names, strcspn(names, ".\n")));
    assert_contains(names, "instruction");
    names += strlen("choose from ");
    char *text;
    size_t size;
    FILE *all = open_memstream(&text, &size);
    for (char *name; (name = strtok_r(names, ", ", &names));)
        append_report(all, "--by", name);
    append_report(all, "--callers", "hot");
    append_report(all, "--tree", "--no-inline");
    (void)fputs(run_ok(SPROF("report")).out, all);
    ck_assert_int_eq(fclose(all), 0);
    return keep(text);
}

static void assert_same_text(const char *actual, const char *expected)
{
    size_t at = 0;
    while (actual[at] && actual[at] == expected[at])
        at++;
    size_t from = at - SPROF_MIN(at, 200);
    ck_assert_msg(actual[at] == expected[at], "%.500s\nshould be\n%.500s", actual + from,
                  expected + from);
}

static off_t size_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status.st_size;
}

START_TEST(every_view_is_the_same_without_the_files)
{
    record_app(builds[_i]);
    const char *before = every_view();
    assert_contains(before, strcmp(builds[_i], "-s") == 0 ? "it is stripped" : "sum += i");
    run_ok(SPROF("pack", "--arguments", "-o", "sprof.data"));
    remove_app();
    assert_same_text(every_view(), before);
    ck_assert_double_eq(total_percent(report_by("function", "sprof.data.old"), "hot"), 0);
}

#if defined(__x86_64__)
START_TEST(branch_history_is_the_same_without_the_files)
{
    build_spinner("app", "hot", "-pie");
    run_ok(SPROF("record", "-e", "cpu-clock:u", "--branches", "step", "--", "./app", "100"));
    const char *before = every_view();
    run_ok(SPROF("pack", "--arguments", "-o", "sprof.data"));
    remove_app();
    assert_same_text(every_view(), before);
}
#endif

START_TEST(packing_again_loses_and_adds_nothing)
{
    record_app("-pie");
    run_ok(SPROF("pack", "-o", "sprof.data"));
    const char *before = every_view();
    remove_app();
    build_spinner("app", "impostor", "-O1");
    run_ok(SPROF("pack", "sprof.data", "-o", "sprof.data"));
    assert_same_text(every_view(), before);
    ck_assert_int_le(size_of("sprof.data"), size_of("sprof.data.old") + 32);
}

START_TEST(debug_information_that_comes_later_is_used)
{
    build_spinner("app", "hot", "-pie");
    run_ok(ARGV("objcopy", "--only-keep-debug", "app", "later"));
    run_ok(ARGV("objcopy", "--strip-all", "--add-gnu-debuglink=later", "app"));
    run_ok(ARGV("mv", "later", "hidden"));
    run_ok(SPROF("record", "--", "./app", "60"));
    assert_contains(run_ok(SPROF("pack", "-o", "sprof.data")).err, "stripped");
    run_ok(ARGV("mv", "hidden", "later"));
    run_ok(SPROF("pack", "-o", "sprof.data"));
    run_ok(ARGV("rm", "later"));
    remove_app();
    ck_assert_double_gt(total_percent(report_by("function", "sprof.data"), "step"), 10);
}

START_TEST(two_packs_of_one_binary_merge)
{
    record_app("-pie");
    run_ok(SPROF("pack", "-o", "a.data"));
    run_ok(SPROF("record", "-e", "cpu-clock", "-o", "b.data", "--", "./app", "60"));
    json_t *before = run_json(SPROF("report", "a.data", "b.data", "--by=line", "--format=json"));
    run_ok(SPROF("pack", "b.data", "-o", "b.data"));
    remove_app();
    ck_assert(json_equal(
        before, run_json(SPROF("report", "a.data", "b.data", "--by=line", "--format=json"))));
}

START_TEST(a_newer_source_is_noted)
{
    record_app("-pie");
    ck_assert_ptr_null(strstr(report_notes(report_by("line", "sprof.data")), "app.c is newer"));
    run_ok(ARGV("touch", "-d", "1 minute", "app.c"));
    assert_contains(report_notes(report_by("line", "sprof.data")), "app.c is newer than app");
    assert_contains(run_ok(SPROF("report")).out, "newer");
    run_ok(SPROF("pack", "-o", "sprof.data"));
    remove_app();
    assert_contains(report_notes(report_by("line", "sprof.data")), "app.c is newer than app");
}

START_TEST(a_failure_leaves_the_files_alone)
{
    put_text_file("notes", "no recording");
    ck_assert_int_eq(run_program(SPROF("pack", "notes", "-o", "notes")).status, 1);
    ck_assert_str_eq(file_contents("notes", NULL), "no recording");
    ck_assert_int_eq(run_program(SPROF("pack", "absent", "-o", "out")).status, 1);
    ck_assert_int_ne(access("out", F_OK), 0);
    ck_assert_int_eq(run_program(SPROF("pack", "notes")).status, 2);
    ck_assert_int_eq(run_program(SPROF("pack", "notes", "notes", "-o", "out")).status, 2);
    ck_assert_int_eq(run_program(SPROF("pack", "notes", "--pid", "1", "-o", "out")).status, 2);
}

START_TEST(a_packed_file_of_version_1_opens)
{
    const char *path = FIXTURE("v1-packed.data");
    assert_same_text(run_ok(SPROF("export", "--format", "folded", path)).out,
                     file_contents(FIXTURE("v1-packed.folded.txt"), NULL));
    json_t *row = row_with(report_by("line", path), "function", "step");
    ck_assert_double_eq(number_at(row, "line"), 5);
    assert_contains(run_ok(SPROF("report", "--by", "line", path)).out, "static inline void step");
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The JSON rows, less the addresses of those that have kernel code, and so sorted anew. */
static char *rows_without_kernel_addresses(char *views)
{
    SPROF_VEC(char *) rows = {0};
    for (char *row; (row = strsep(&views, "\n"));) {
        if (!strstr(row, "{\""))
            continue;
        strrchr(row, '}')[1] = '\0';
        for (char *at = strstr(row, ": \"[") ? row : NULL; at && (at = strstr(at, "0x"));) {
            const char *rest = at + 2 + strspn(at + 2, "0123456789abcdef");
            memmove(at, rest, strlen(rest) + 1);
        }
        ck_assert(sprof_vec_push(&rows, row));
    }
    sprof_vec_sort(&rows, by_text);
    char *text;
    size_t size;
    FILE *all = open_memstream(&text, &size);
    for (size_t i = 0; i < rows.count; i++)
        (void)fprintf(all, "%s\n", rows.items[i]);
    ck_assert_int_eq(fclose(all), 0);
    sprof_vec_free(&rows);
    return keep(text);
}

START_TEST(branch_histories_pack_smaller_than_zstd)
{
    char *path;
    ck_assert_int_gt(asprintf(&path, "%s/%s", getenv("SPROF_RECORDINGS"), large_lbr_files[_i]), 0);
    size_t size;
    const char *bytes = file_contents(keep(path), &size);
    put_file("sprof.data", bytes, size);
    const char *before = rows_without_kernel_addresses(every_view());
    run_ok(SPROF("pack", "-o", "sprof.data"));
    assert_same_text(rows_without_kernel_addresses(every_view()), before);
    ck_assert_ptr_null(strstr(every_view(), "0xffffffff"));
    size_t compressed = ZSTD_compress(keep(malloc(size)), size, bytes, size, 3);
    ck_assert(!ZSTD_isError(compressed));
    ck_assert_int_lt(size_of("sprof.data"), (off_t)compressed);
}

START_TEST(a_name_that_stripping_hides_gets_the_cause)
{
    record_app("-s");
    assert_contains(run_program(SPROF("report", "--callers", "hidden_work")).err, "it is stripped");
    assert_contains(run_program(SPROF("annotate", "hidden_work")).err, "it is stripped");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_view_is_the_same_without_the_files, 0, SPROF_COUNT_OF(builds));
#if defined(__x86_64__)
    tcase_add_test(tests, branch_history_is_the_same_without_the_files);
#endif
    tcase_add_test(tests, packing_again_loses_and_adds_nothing);
    tcase_add_test(tests, debug_information_that_comes_later_is_used);
    tcase_add_test(tests, two_packs_of_one_binary_merge);
    tcase_add_test(tests, a_newer_source_is_noted);
    tcase_add_test(tests, a_failure_leaves_the_files_alone);
    tcase_add_test(tests, a_packed_file_of_version_1_opens);
    if (getenv("SPROF_RECORDINGS"))
        tcase_add_loop_test(tests, branch_histories_pack_smaller_than_zstd, 0,
                            SPROF_COUNT_OF(large_lbr_files));
    else
        skip_part("SPROF_RECORDINGS is unset");
    tcase_add_test(tests, a_name_that_stripping_hides_gets_the_cause);
}
