/* Generated code is named from perf maps and jitdumps, and never by what replaced it. */
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "e2e/built.h"
#include "e2e/recorded.h"
#include "harness/folded.h"
#include "sprof/resolver.h"
#include "support/vec.h"
#include "unwind/arch.h"

#define RUNTIME (WORKLOAD("jit_runtime"))
#define CALLS_JS (SPROF_SOURCE_DIR "/tests/workloads/languages/calls.js")
#define LINES_JS (SPROF_SOURCE_DIR "/tests/workloads/languages/lines.js")
#define SORTS_JS (SPROF_SOURCE_DIR "/tests/workloads/languages/sorts.js")
#define RECORD(...) SPROF("record", "-e", "cpu-clock:u", "-F", "1999", __VA_ARGS__)
#define UNNAMED "\\[unnamed JIT code of process [0-9]+\\]"

enum {
    UNSUPPORTED = 77
};

/* The workloads print their pid. */
static void remove_map(const struct outcome *outcome)
{
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%ld.map", strtol(outcome->out, NULL, 10));
    unlink(path);
}

/* False when this user or machine cannot set the scene. */
static bool record(const char *const argv[])
{
    struct outcome outcome = run_program(argv);
    remove_map(&outcome);
    if (outcome.status == UNSUPPORTED)
        skip_part("a case needs root or user namespaces");
    else
        ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    return outcome.status == 0;
}

static const char *folded_of(const char *path)
{
    return run_ok(SPROF("export", "--format", "folded", "--no-inline", path)).out;
}

static const char *notes(void)
{
    return report_notes(report_by("function", "sprof.data"));
}

static const char *const formats[] = {"map", "dump"};

START_TEST(code_is_named_after_its_process_has_gone)
{
    record(RECORD(RUNTIME, formats[_i], "hold", "A=a b@c.cold", "B=never_run", "A:100"));
    assert_share(folded_of("sprof.data"), MAIN "run;a b@c\\.cold$", 0.8);
    const struct recorded *recorded = read_recorded("sprof.data");
    for (uint32_t id = 0; id < sprof_catalog_count(recorded->catalog, SPROF_ATTACHMENTS); id++)
        ck_assert_str_ne(sprof_catalog_attachment(recorded->catalog, id)->bytes, "never_run");
}

/* Where the samples with one name lie, as fractions of all the samples. */
struct stretch {
    double share;
    double first;
    double last;
};

static const char *leaf_name(const struct sprof_resolver *resolver, const struct recorded *recorded,
                             size_t sample)
{
    uint32_t stack = recorded->samples.items[sample].stack;
    uint32_t location = sprof_catalog_stack(recorded->catalog, stack)->location;
    return sprof_resolver_place(resolver, location)->frames[0].function->name;
}

/* By the order of the samples, which a busy machine does not change. */
static struct stretch stretch_of(const char *name)
{
    const struct recorded *recorded = read_recorded("sprof.data");
    struct sprof_resolver *resolver = sprof_resolver_new(recorded->catalog, NULL);
    ck_assert(sprof_resolver_update(resolver, &(struct sprof_error){0}));
    struct stretch stretch = {0};
    for (size_t i = 0; i < recorded->samples.count; i++) {
        if (strcmp(leaf_name(resolver, recorded, i), name) != 0)
            continue;
        stretch.last = (double)i / (double)recorded->samples.count;
        stretch.first = stretch.share > 0 ? stretch.first : stretch.last;
        stretch.share += 1 / (double)recorded->samples.count;
    }
    sprof_resolver_free(resolver);
    return stretch;
}

START_TEST(a_reused_address_has_each_name_in_its_own_time)
{
    record(RECORD(RUNTIME, formats[_i], "A=old", "A:400", "A=new", "A:400"));
    struct stretch old = stretch_of("old");
    struct stretch new = stretch_of("new");
    ck_assert_double_le(old.last, 0.55);
    ck_assert_double_ge(new.first, 0.45);
    /* A map has no times, so the batch of samples around the change stays unnamed. */
    double least = _i == 0 ? 0.15 : 0.42;
    ck_assert_double_ge(old.share, least);
    ck_assert_double_ge(new.share, least);
}

START_TEST(a_name_is_withdrawn_when_a_late_record_disputes_it)
{
    record(RECORD(RUNTIME, "dump", "A=old", "hold", "A:100", "A=new", "A:1100"));
    ck_assert_double_le(stretch_of("old").last, 0.12);
    assert_contains(notes(), "other code held its address");
}

START_TEST(moved_code_takes_its_name_along)
{
    record(RECORD(RUNTIME, "dump", "A=mover", "A:100", "A>B", "B:100", "A:100"));
    struct stretch mover = stretch_of("mover");
    ck_assert_double_ge(mover.share, 0.55);
    ck_assert_double_le(mover.last, 0.72);
}

START_TEST(a_container_has_its_own_pid_and_tmp)
{
    if (record(RECORD(RUNTIME, "map", "isolate", "hold", "A=inside", "A:400")))
        assert_share(folded_of("sprof.data"), ";run;inside$", 0.8);
}

static const char *const spoilt[][2] = {{"fifo", "not a regular file"},
                                        {"stale", "older than its process"},
                                        {"foreign", "another user"},
                                        {"link", "--perf-basic-prof"}};

START_TEST(a_map_that_is_not_the_process_own_is_refused)
{
    if (!record(RECORD(RUNTIME, "map", "A=planted", spoilt[_i][0], "A:50")))
        return;
    ck_assert_ptr_null(strstr(folded_of("sprof.data"), "planted"));
    assert_contains(notes(), spoilt[_i][1]);
}

START_TEST(code_without_a_map_gets_the_remedy)
{
    record(RECORD(RUNTIME, "none", "A:50"));
    assert_share(folded_of("sprof.data"), ";run;" UNNAMED "$", 0.8);
    assert_contains(notes(), "--perf-basic-prof");
}

START_TEST(each_rotated_file_has_the_names)
{
    record(RECORD("--rotate", "200ms", "-o", "part", RUNTIME, "map", "A=steady", "A:500"));
    glob_t files;
    ck_assert_int_eq(glob("part.*Z", 0, NULL, &files), 0);
    ck_assert_uint_ge(files.gl_pathc, 2);
    size_t named = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const char *folded =
            run_program(SPROF("export", "--format", "folded", files.gl_pathv[i])).out;
        ck_assert_ptr_null(strstr(folded, "unnamed JIT"));
        named += strstr(folded, ";run;steady ") != NULL;
    }
    ck_assert_uint_ge(named, 2);
    globfree(&files);
}

START_TEST(perf_data_from_this_machine_is_named)
{
    struct outcome outcome =
        run_ok(ARGV("perf", "record", "-q", "-N", "-k", "mono", "-e", "cpu-clock:u", RUNTIME,
                    formats[_i], "B=lone", "B:100", "A=old", "A:100", "A=new", "A:100"));
    const char *folded = folded_of("perf.data");
    remove_map(&outcome);
    assert_share(folded, "^lone$", 0.25);
    assert_share(folded, _i == 0 ? "^" UNNAMED : "^old$", _i == 0 ? 0.5 : 0.25);
}

static const char *const node_flags[] = {"--perf-basic-prof", "--perf-prof"};

#define JS(name) "[A-Za-z]+:" name " [^;]*calls\\.js[^;]*"
#define BUILTIN "(Builtins?[_:][^;]*|[^;]*node[^;]*\\+0x[0-9a-f]+)"
#define JS_OR_INTERPRETED(name)                                                                    \
    "(" JS(name) "|Builtins_Interpreter[^;]*|[^;]*node[^;]*\\+0x[0-9a-f]+)"

START_TEST(stacks_pass_between_javascript_and_native_code)
{
    record(RECORD("node", node_flags[_i], "--no-turbo-inlining", CALLS_JS, "400"));
    const char *folded = folded_of("sprof.data");
    /* V8 names a function only once it has compiled it. */
    static const char whole[] =
        "^_start;.*;node::Start.*;" JS_OR_INTERPRETED("outer") ";(" JS_OR_INTERPRETED(
            "middle") "|" JS_OR_INTERPRETED("sorter") ";(" BUILTIN
                                                      ";)+" JS_OR_INTERPRETED("compare") ");" JS(
                                                          "leaf") "$";
    assert_all(folded, "^_start;.*;" JS("leaf") "$", whole);
    /* The rest were taken before the leaf had made its frame. */
    double leaves = share_matching(folded, JS("leaf") "$");
    ck_assert_double_ge(leaves, 0.3);
    assert_share(folded, whole, 0.95 * leaves);
    /* Only a leaf may lack a frame, so no stack is cut further up. */
    ck_assert_double_le(share_matching(folded, "^\\[truncated\\];" ANY), 0.02);
}

START_TEST(a_builtin_without_a_frame_keeps_its_caller)
{
    record(RECORD("node", "--perf-basic-prof", SORTS_JS, "500"));
    const char *folded = folded_of("sprof.data");
    if (SPROF_HAS_LINK_REGISTER || !strstr(folded, "Builtins_SortCompareUserFn")) {
        skip_part("a case needs x86-64, and a node with symbols");
        return;
    }
    assert_share(folded, ";Builtins_SortCompareUserFn;Builtins_CallFunction[^;]*$", 0.01);
    ck_assert_double_eq(
        share_matching(folded, ";Builtins_(MergeAt|ArrayTimSort);Builtins_CallFunction[^;]*$"), 0);
    ck_assert_double_le(share_matching(folded, "^\\[truncated\\];Builtins_[^;]*$"), 0.02);
}

START_TEST(the_last_line_of_a_finished_map_counts)
{
    record(RECORD(RUNTIME, "map", "A=last", "chop", "A:100"));
    assert_share(folded_of("sprof.data"), ";run;last$", 0.8);
}

START_TEST(a_map_outranks_a_jitdump_that_lags)
{
    record(RECORD(RUNTIME, "dump", "A=old", "map", "A=new", "A:100"));
    assert_share(folded_of("sprof.data"), ";run;new$", 0.8);
}

static size_t rows_starting(const json_t *report, const char *start)
{
    const json_t *rows = json_object_get(report, "rows");
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(rows, i), "function"));
        count += strncmp(name, start, strlen(start)) == 0;
    }
    return count;
}

START_TEST(tiers_are_one_row_and_namesakes_are_not)
{
    record(RECORD(RUNTIME, "dump", "A=JS:^f /a.js:3:1", "A:30", "A=JS:*f /a.js:3:1", "A:30",
                  "B=JS:*f /a.js:9:1", "B:30"));
    json_t *report = report_by("function", "sprof.data");
    ck_assert_uint_eq(rows_starting(report, "JS:"), 2);
    ck_assert_double_eq_tol(total_percent(report, "JS:f /a.js:3:1"), 66, 15);
    assert_contains(run_ok(SPROF("report", "--callers", "f")).out, "run");
}

START_TEST(unnamed_code_is_one_row_for_each_process)
{
    record(RECORD("sh", "-c", "$0 none A:30 B:30; $0 none A:30 B:30", RUNTIME));
    ck_assert_uint_eq(rows_starting(report_by("function", "sprof.data"), "[unnamed JIT"), 2);
}

START_TEST(a_jitdump_gives_lines_that_move_with_their_code)
{
    record(RECORD(RUNTIME, "dump", "A@12", "A=mill", "A:30", "A>B", "B:30"));
    json_t *report = report_by("line", "sprof.data");
    ck_assert_ptr_eq(row_with(report, "file", "mill.src"),
                     json_array_get(json_object_get(report, "rows"), 0));
    ck_assert_double_eq(number_at(report, "rows/0/line"), 12);
    ck_assert_double_ge(number_at(report, "rows/0/self/cpu-clock:u/percent"), 80);
}

START_TEST(node_gives_lines)
{
    record(RECORD("node", "--perf-prof", "--no-turbo-inlining", LINES_JS));
    json_t *report = report_by("line", "sprof.data");
    ck_assert_ptr_eq(row_with(report, "file", LINES_JS),
                     json_array_get(json_object_get(report, "rows"), 0));
    ck_assert_double_eq(number_at(report, "rows/0/line"), 6);
}

START_TEST(node_without_its_flag_is_told_only_that_one)
{
    record(RECORD("node", CALLS_JS, "100"));
    assert_contains(notes(), "run node with --perf-basic-prof");
    ck_assert_ptr_null(strstr(notes(), "java"));
}

static void await_waiting(void)
{
    while (access("waiting", F_OK) != 0)
        usleep(1000);
}

START_TEST(a_later_map_names_only_code_that_is_still_there)
{
    struct child runtime = start_program(
        ARGV(RUNTIME, "map", "wait", "A:60", "B:60", "wait", "B!", "A=kept", "B=newcomer", "wait"),
        NULL);
    await_waiting();
    struct child recorder = start_attached("-p", runtime.pid, "cpu-clock:u");
    unlink("waiting");
    await_waiting();
    kill(recorder.pid, SIGINT);
    finish_program(&recorder);
    unlink("waiting");
    await_waiting();
    const char *folded = folded_of("sprof.data");
    assert_share(folded, ";run;kept$", 0.35);
    assert_share(folded, ";run;" UNNAMED "$", 0.35);
    assert_contains(notes(), "except where it has changed");
    run_ok(SPROF("pack", "-o", "packed", "sprof.data"));

    unlink("waiting");
    struct outcome outcome = finish_program(&runtime);
    folded = folded_of("sprof.data");
    const char *last_notes = notes();
    remove_map(&outcome);
    assert_share(folded, ";run;" UNNAMED "$", 0.8);
    assert_contains(last_notes, "may have been reused: the process has ended");
    assert_share(folded_of("packed"), ";run;kept$", 0.35);
}

START_TEST(a_map_at_exit_does_not_name_code_that_was_replaced)
{
    record(RECORD(RUNTIME, "map", "hold", "A:700", "A!", "A=newcomer", "B=kept", "B:1500"));
    const char *folded = folded_of("sprof.data");
    ck_assert_ptr_null(strstr(folded, "newcomer"));
    assert_share(folded, ";run;kept$", 0.55);
}

static void record_python(const char *program, const char *flag)
{
    run_ok(ARGV("cp", WORKLOAD("python_runtime"), program));
    record(RECORD(program, flag));
}

START_TEST(python_functions_get_the_time_of_their_interpreter)
{
    record_python("./python3.12", "-Xperf");
    assert_share(folded_of("sprof.data"), MAIN ".*py::<module>:/srv/app.py;", 0.95);
    json_t *own = run_json(SPROF("report", "--own-code", "--format", "json"));
    const char *self = "self/cpu-clock:u/percent";
    ck_assert_double_eq_tol(number_at(row_with(own, "function", "py::hot:/srv/app.py"), self), 75,
                            8);
    ck_assert_double_eq_tol(number_at(row_with(own, "function", "py::<module>:/srv/app.py"), self),
                            25, 8);
    const char *screen = run_ok(SPROF("report")).out;
    const char *row = strstr(screen, "Function\n");
    ck_assert_double_eq_tol(strtod(row + strlen("Function\n"), NULL), 75, 8);
    assert_contains(row, "py::hot");
    assert_contains(row, "_PyEval_EvalFrameDefault");
    ck_assert_ptr_null(strstr(screen, "-X perf"));
}

START_TEST(python_is_told_its_flag_only_if_it_has_it)
{
    record_python(_i ? "./python3.12" : "./python3.11", "-u");
    ck_assert_int_eq(strstr(notes(), "-X perf") != NULL, _i);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, code_is_named_after_its_process_has_gone, 0, 2);
    tcase_add_loop_test(tests, a_reused_address_has_each_name_in_its_own_time, 0, 2);
    tcase_add_test(tests, a_name_is_withdrawn_when_a_late_record_disputes_it);
    tcase_add_test(tests, moved_code_takes_its_name_along);
    tcase_add_test(tests, a_container_has_its_own_pid_and_tmp);
    tcase_add_loop_test(tests, a_map_that_is_not_the_process_own_is_refused, 0,
                        SPROF_COUNT_OF(spoilt));
    tcase_add_test(tests, code_without_a_map_gets_the_remedy);
    tcase_add_test(tests, each_rotated_file_has_the_names);
    tcase_add_loop_test(tests, perf_data_from_this_machine_is_named, 0, 2);
    tcase_add_loop_test(tests, stacks_pass_between_javascript_and_native_code, 0, 2);
    tcase_add_test(tests, a_builtin_without_a_frame_keeps_its_caller);
    tcase_add_test(tests, the_last_line_of_a_finished_map_counts);
    tcase_add_test(tests, a_map_outranks_a_jitdump_that_lags);
    tcase_add_test(tests, tiers_are_one_row_and_namesakes_are_not);
    tcase_add_test(tests, unnamed_code_is_one_row_for_each_process);
    tcase_add_test(tests, a_jitdump_gives_lines_that_move_with_their_code);
    tcase_add_test(tests, node_gives_lines);
    tcase_add_test(tests, node_without_its_flag_is_told_only_that_one);
    tcase_add_test(tests, a_later_map_names_only_code_that_is_still_there);
    tcase_add_test(tests, a_map_at_exit_does_not_name_code_that_was_replaced);
    tcase_add_test(tests, python_functions_get_the_time_of_their_interpreter);
    tcase_add_loop_test(tests, python_is_told_its_flag_only_if_it_has_it, 0, 2);
}
