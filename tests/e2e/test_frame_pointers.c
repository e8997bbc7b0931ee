/* Stacks through code without CFI, by default settings, and the stacks of fibers. Each loop's odd
 * turns leave the copying to the kernel. */
#include <stdio.h>
#include <unistd.h>

#include "e2e/built.h"
#include "e2e/recorded_targets.h"
#include "harness/folded.h"

#define SOURCE(name) (SPROF_SOURCE_DIR "/tests/workloads/languages/" name)
#define FIBERS (WORKLOAD("fibers"))
#define RECORD(...) SPROF("record", "-e", "cpu-clock:u", "-F", "1999", __VA_ARGS__)
#define JAVA(frame_pointers, rounds)                                                               \
    "java", frame_pointers, "-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit",            \
        "-XX:-Inline", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-Xbatch", "-cp", ".", "Calls",     \
        rounds
#define METHOD(name) "[a-z]+ Calls\\." name "\\([^;]*"
#define LEAF ";" METHOD("leaf") "$"

static void choose_copier(int turn)
{
    if (turn % 2 == 1)
        refuse_bpf();
}

static void compile_java(void)
{
    run_ok(ARGV("javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", SOURCE("Calls.java")));
}

/* The program's second line is its pid. */
static const char *folded_after(struct outcome outcome)
{
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    char map[64];
    snprintf(map, sizeof(map), "/tmp/perf-%ld.map", strtol(strchr(outcome.out, '\n'), NULL, 10));
    unlink(map);
    return run_ok(SPROF("export", "--format", "folded", "--no-inline")).out;
}

static const char *record_java(bool attaches)
{
    if (!attaches)
        return folded_after(run_program(RECORD(JAVA("-XX:+PreserveFramePointer", "2500"))));
    struct child java = start_target(ARGV(JAVA("-XX:+PreserveFramePointer", "2500")));
    struct child sprof = start_recording(RECORD("-p", id_text(java.pid)), NULL);
    struct outcome outcome = finish_program(&java);
    finish_recording(&sprof);
    return folded_after(outcome);
}

START_TEST(java_callers_get_their_shares)
{
    compile_java();
    choose_copier(_i);
    const char *folded = record_java(_i == 0);
    double leaves = share_matching(folded, LEAF);
    double often = share_matching(folded, "^[^[].*;" METHOD("often") LEAF);
    double seldom = share_matching(folded, "^[^[].*;" METHOD("seldom") LEAF);
    ck_assert_double_ge(leaves, 0.3);
    ck_assert_double_ge(share_matching(folded, "^[^[].*" LEAF), 0.98 * leaves);
    /* The rest were called while their callers were still interpreted. */
    ck_assert_double_ge(often + seldom, 0.7 * leaves);
    /* Four standard deviations of 500 samples. */
    ck_assert_double_eq_tol(often / (often + seldom), 0.75, 0.08);
    ck_assert_double_eq(share_matching(folded, METHOD("(serve|main|litter)") LEAF), 0);
}

/* Its frame pointer still leads to a root, by way of the interpreter, past every compiled caller.
 */
START_TEST(java_without_frame_pointers_is_cut_and_told_why)
{
    compile_java();
    const char *folded =
        folded_after(run_program(RECORD(JAVA("-XX:-PreserveFramePointer", "1500"))));
    double leaves = share_matching(folded, LEAF);
    ck_assert_double_ge(leaves, 0.3);
    ck_assert_double_ge(share_matching(folded, "^\\[truncated\\]" LEAF), 0.98 * leaves);
    assert_contains(report_notes(report_by("function", "sprof.data")), "-XX:+PreserveFramePointer");
}

#ifdef __x86_64__
#define JS(name) "JS:[*^~+]?" name " [^;]*"

/* These functions are so short that many samples find them without a frame. */
START_TEST(javascript_has_its_callers_without_a_frame)
{
    choose_copier(_i);
    const char *folded = folded_after(run_program(
        RECORD("node", "--perf-basic-prof", "--no-turbo-inlining", "--no-concurrent-recompilation",
               "--interpreted-frames-native-stack", SOURCE("turns.js"))));
    ck_assert_double_ge(share_matching(folded, "^_start;.*;" JS("ping") ";" JS("pong")), 0.2);
    ck_assert_double_eq(share_matching(folded, JS("ping") ";" JS("ping")), 0);
    ck_assert_double_eq(share_matching(folded, JS("pong") ";" JS("pong")), 0);
    double adding = share_matching(folded, ";Builtins_StringAdd[^;]*$");
    ck_assert_double_ge(share_matching(folded, "^_start;.*;Builtins_StringAdd[^;]*$"),
                        0.9 * adding);
}

START_TEST(stale_addresses_do_not_cut_code_with_prologues)
{
    run_ok(ARGV("cc", "-O0", "-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables", "-o",
                "framed", SOURCE("framed.c")));
    choose_copier(_i);
    const char *folded = record_folded(RECORD("./framed"));
    double hot = share_matching(folded, ";hot$");
    ck_assert_double_ge(hot, 0.8);
    assert_share(folded,
                 MAIN
                 "step0;step1;step2;step3;step4;step5;step6;step7;step8;step9;step10;step11;hot$",
                 0.99 * hot);
}
#endif

static const char *const fiber_scenes[] = {"outer", "inner",
#ifdef __x86_64__
                                           "zero", "planted"
#endif
};

START_TEST(a_fiber_is_whole_at_its_entry)
{
    choose_copier(_i);
    const char *folded = record_folded(RECORD(FIBERS, fiber_scenes[_i / 2]));
    double hot = share_matching(folded, ";hot$");
    ck_assert_double_ge(hot, 0.8);
    assert_share(folded, "^task;hot$", hot);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, java_callers_get_their_shares, 0, 2);
    tcase_add_test(tests, java_without_frame_pointers_is_cut_and_told_why);
#ifdef __x86_64__
    tcase_add_loop_test(tests, javascript_has_its_callers_without_a_frame, 0, 2);
    tcase_add_loop_test(tests, stale_addresses_do_not_cut_code_with_prologues, 0, 2);
#endif
    tcase_add_loop_test(tests, a_fiber_is_whole_at_its_entry, 0, 2 * SPROF_COUNT_OF(fiber_scenes));
}
