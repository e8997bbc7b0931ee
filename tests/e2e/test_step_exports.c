/* Stepped history through the real readers of the exports. */
#include <stdio.h>
#include <string.h>

#include "harness/files.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "step/arch.h"
#include "support/vec.h"

#define SOURCE (SPROF_SOURCE_DIR "/tests/workloads/odds.c")
#define BOLT_TOOL(name) ("/usr/lib/llvm-16/bin/" name)

static const char *const builds[][2] = {{"-pie", "-fuse-ld=bfd"}, {"-no-pie", "-fuse-ld=lld"}};

/* Two runs, so at two load addresses where the program can move. */
static void build_and_record(int build)
{
    run_ok(ARGV("clang-14", "-O2", "-g", "-fPIE", builds[build][0], builds[build][1],
                "-Wl,--emit-relocs", "-o", "odds", SOURCE));
    run_ok(SPROF("record", "-e", "cpu-clock", "--branches", "step", "--step-share", "90", "sh",
                 "-c", "./odds 15; ./odds 15"));
}

static long calls_in_report(const char *callee)
{
    json_t *report = run_json(SPROF("report", "--by", "branch", "--format", "json"));
    size_t i;
    json_t *row;
    json_array_foreach(json_object_get(report, "rows"), i, row)
    {
        json_t *name = json_object_get(json_object_get(row, "to"), "function");
        if (json_is_string(name) && strcmp(json_string_value(name), callee) == 0)
            return (long)number_at(row, "taken");
    }
    ck_abort_msg("no call of %s", callee);
    return 0;
}

static void assert_has_count(const char *text, const char *before, long count, const char *after)
{
    char expected[128];
    snprintf(expected, sizeof(expected), "%s%ld%s", before, count, after);
    assert_contains(text, expected);
}

static void check_clang(long calls)
{
    run_ok(SPROF("export", "--format", "perf-script", "-o", "script"));
    struct outcome profgen = run_ok(ARGV("llvm-profgen-14", "--binary=odds", "--perfscript=script",
                                         "--format=text", "--output=profile"));
    ck_assert_msg(!strstr(profgen.err, "mmap") && !strstr(profgen.err, "nvalid"), "%s",
                  profgen.err);
    assert_has_count(file_contents("profile", NULL), " often:", calls, "");
    const char *code = run_ok(ARGV("clang-14", "-O2", "-g", "-Werror", "-S", "-emit-llvm",
                                   "-fprofile-sample-use=profile", "-o", "-", SOURCE))
                           .out;
    assert_has_count(code, "\"function_entry_count\", i64 ", calls + 1, "}");
}

static void check_bolt(long calls)
{
    assert_contains(run_ok(SPROF("export", "--format", "bolt", "-o", "counts")).err, "/odds;");
    const char *log =
        run_ok(ARGV(BOLT_TOOL("perf2bolt"), "--pa", "-p", "counts", "-o", "fdata", "odds")).out;
    assert_contains(log, "mismatching disassembled function contents: 0 ");
    assert_has_count(file_contents("fdata", NULL), " often/1 0 0 ", calls, "\n");
    run_ok(ARGV(BOLT_TOOL("llvm-bolt"), "odds", "-data", "fdata", "-reorder-blocks=ext-tsp", "-o",
                "bolted"));
    ck_assert_str_eq(run_ok(ARGV("./bolted")).out, run_ok(ARGV("./odds")).out);
}

START_TEST(optimisers_see_the_counts_of_the_report)
{
    build_and_record(_i);
    long calls = calls_in_report("often");
    check_clang(calls);
    check_bolt(calls);

    const char *stacks = run_ok(SPROF("export", "--format", "perf-script", "-e", "cpu-clock")).out;
    assert_contains(stacks, " play (");
    run_ok(ARGV("rm", "-rf", "odds", ".cache"));
    assert_contains(run_program(SPROF("export", "--format", "bolt", "--module", "odds")).err,
                    "give --symfs");
}

void add_tests(TCase *tests)
{
    if (sprof_step_unsupported_arch)
        skip_suite("stepping is for x86-64");
    tcase_add_loop_test(tests, optimisers_see_the_counts_of_the_report, 0, SPROF_COUNT_OF(builds));
}
