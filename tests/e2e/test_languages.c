/* Names and stacks of programs from real compilers. */
#include <unistd.h>

#include "e2e/built.h"
#include "e2e/recorded_targets.h"
#include "harness/folded.h"
#include "support/vec.h"

#define SOURCE(name) (SPROF_SOURCE_DIR "/tests/workloads/languages/" name)
#define RECORD SPROF("record", "-e", "cpu-clock:u", "-F", "1999", "./program")

#define GO "^runtime\\.goexit;" ANY "main\\.outer;main\\.middle;main\\.\\(\\*counter\\)\\.leaf$"
#define RUST                                                                                       \
    MAIN ".*;calls::main;calls::outer;calls::middle[^;]*;<calls::Counter as calls::Work>::leaf$"
#define PASCAL                                                                                     \
    "^SI_PRC\\._FPC_PROC_START;SYSTEM\\.SYSENTRY;main;H\\.OUTER;H\\.OUTER\\.MIDDLE;H\\.TLIST\\."   \
    "FIND$"

static const struct {
    const char *build[8];
    const char *pattern;
    double least_share;
} programs[] = {
    {{"go", "build", "-o", "program", SOURCE("calls.go")}, GO, 0.4},
    {{"go", "build", "-ldflags=-s", "-o", "program", SOURCE("calls.go")}, GO, 0.4},
    {{"rustc", "-Copt-level=1", "-g", "-o", "program", SOURCE("calls.rs")}, RUST, 0.8},
    {{"rustc", "-Copt-level=1", "-Csymbol-mangling-version=v0", "-o", "program",
      SOURCE("calls.rs")},
     RUST,
     0.8},
    {{"fpc", "-g", "-FE.", "-oprogram", SOURCE("calls.pas")}, PASCAL, 0.9},
    {{"fpc", "-O2", "-g", "-FE.", "-oprogram", SOURCE("calls.pas")}, PASCAL, 0.9},
    {{"fpc", "-O2", "-Xs-", "-FE.", "-oprogram", SOURCE("calls.pas")}, PASCAL, 0.9},
    {{"gcc", "-O2", "-o", "program", SOURCE("cold.c")}, MAIN "work;rare$", 0.9},
#ifdef __x86_64__
    {{"go", "build", "-o", "program", SOURCE("callback.go")},
     "^runtime\\.goexit;runtime\\.main;main\\.main;main\\._Cfunc_through_c;.*;through_c;back;"
     "crosscall2;"
     "runtime\\.cgocallback;.*main\\.back$",
     0.8},
    {{"gcc", "-m32", "-nostdlib", "-static", "-Wl,-estart", "-oprogram", SOURCE("bare.c")},
     "^\\[truncated\\];leaf$",
     0.9},
#endif
};

START_TEST(stacks_and_names_are_right)
{
    run_ok(programs[_i].build);
    assert_share(record_folded(RECORD), programs[_i].pattern, programs[_i].least_share);
    if (strcmp(programs[_i].build[2], "-ldflags=-s") == 0)
        assert_contains(run_ok(SPROF("report")).out, "build it without -s and -w");
}

/* Most samples fall where the CFI is silent: among the pushes and pops. */
START_TEST(pascal_prologues_and_epilogues_skip_no_caller)
{
    run_ok(ARGV("fpc", _i ? "-O2" : "-O-", "-Xs-", "-FE.", "-oprogram", SOURCE("brief.pas")));
    const char *folded = record_folded(RECORD);
    assert_share(folded, "B\\.MIDDLE", 0.5);
    ck_assert_double_eq_tol(
        share_matching(folded, "B\\.(OUTER|MIDDLE|LEAF)"),
        share_matching(folded, "^SI_PRC[^;]*;" ANY "main;B\\.OUTER(;B\\.MIDDLE(;B\\.LEAF)?)?$"),
        1e-9);
}

#ifdef __x86_64__
START_TEST(go_keeps_its_callers_on_the_threads_own_stack)
{
    run_ok(ARGV("go", "build", "-o", "program", SOURCE("switches.go")));
    for (int has_bpf = 1; has_bpf >= 0; has_bpf--) {
        if (!has_bpf)
            refuse_bpf();
        const char *folded = record_folded(RECORD);
        assert_share(folded,
                     "^runtime\\.goexit;runtime\\.main;main\\.main;main\\.walker;"
                     "runtime\\.callers;runtime\\.systemstack;runtime\\.callers\\.func1",
                     0.3);
        assert_share(
            folded,
            "^runtime\\.goexit;runtime\\.main;main\\.main;main\\.caller;main\\._Cfunc_burn;"
            "runtime\\.cgocall;runtime\\.asmcgocall;_cgo_",
            0.3);
    }
}

/* Nothing calls a worker, and older Go's write barriers have no frame. */
START_TEST(gos_collector_has_whole_stacks)
{
    run_ok(ARGV("go", "build", "-o", "program", SOURCE("garbage.go")));
    const char *folded = record_folded(RECORD);
    assert_share(folded, "runtime\\.gcDrain;", 0.05);
    ck_assert_double_eq_tol(share_matching(folded, "runtime\\.gcDrain;"),
                            share_matching(folded,
                                           "^runtime\\.goexit;([^;]*;)?runtime\\.gcBgMarkWorker;"
                                           "runtime\\.systemstack;.*runtime\\.gcDrain;"),
                            1e-9);
    assert_share(folded, "wbBufFlush1", 0.02);
    ck_assert_double_eq_tol(
        share_matching(folded, "main\\.rotate|wbBufFlush;"),
        share_matching(folded, "^runtime\\.goexit;runtime\\.main;main\\.main;main\\.rotate"), 0.02);
    ck_assert_double_eq(share_matching(folded, "main\\.main;(runtime\\.)?gcWriteBarrier"), 0);
}

START_TEST(gos_scheduler_is_whole_after_a_preemption)
{
    run_ok(ARGV("go", "build", "-o", "program", SOURCE("preempted.go")));
    const char *folded =
        record_folded(SPROF("record", "-e", "context-switches", "-c", "1", "./program"));
    ck_assert_double_gt(share_matching(folded, "^runtime\\.morestack;runtime\\.newstack;"), 0);
    ck_assert_double_eq(share_matching(folded, "^\\[truncated.*newstack;.*runtime\\.goschedImpl"),
                        0);
}
#endif

START_TEST(cxx_names_are_short_distinct_and_easy_to_type)
{
    run_ok(ARGV("g++", "-O2", "-g", "-o", "program", SOURCE("calls.cc")));
    assert_share(record_folded(RECORD), MAIN "n::V<void \\(\\*\\)\\(int\\)>::f\\(int\\)$", 0.02);
    const char *text = run_ok(SPROF("report", "--by", "function")).out;
    static const char *const shown[] = {"n::V<void (*)(int)>::f(int)", "n::V<n::W<...> >::f(int)",
                                        "n::Lone<...>::g(...)", "h(int)", "h(double)"};
    for (size_t i = 0; i < SPROF_COUNT_OF(shown); i++)
        assert_contains(text, shown[i]);

    const char *whole = "n::Lone<int>::g(unsigned long long, unsigned long long)";
    assert_contains(run_ok(SPROF("report", "--by", "function", "--full-names")).out, whole);
    ck_assert_ptr_nonnull(row_with(report_by("function", "sprof.data"), "function", whole));
    static const char *const typed[] = {"n::V::f", "n::V<...>::f", "n::Lone::g", "h(int)"};
    for (size_t i = 0; i < SPROF_COUNT_OF(typed); i++)
        assert_contains(run_ok(SPROF("report", "--callers", typed[i])).out, "main");
}

/* OCaml's DWARF, like C's, has the symbol for a name. */
START_TEST(an_ocaml_name_is_demangled_and_may_be_typed_without_its_number)
{
    build_spinner("app", "camlMill__grind_81", _i ? "-g" : "-g0");
    assert_share(record_folded(SPROF("record", "-e", "cpu-clock:u", "./app", "60")),
                 ";Mill\\.grind_81", 0.7);
    assert_contains(run_ok(SPROF("report", "--callers", "Mill.grind")).out, "main");
}

START_TEST(a_system_header_is_not_judged_by_its_date)
{
    run_ok(ARGV("sh", "-c",
                "printf '#line 1 \"/usr/include/unistd.h\"\\nint main(void) { for (volatile int i "
                "= 0; i < 30000000; i++); }' | cc -g -xc -o app - && touch -d 1990-01-01 app"));
    run_ok(SPROF("record", "-e", "cpu-clock:u", "./app"));
    json_t *report = report_by("line", "sprof.data");
    ck_assert_ptr_nonnull(row_with(report, "file", "/usr/include/unistd.h"));
    ck_assert_ptr_null(strstr(report_notes(report), "is newer"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_ocaml_name_is_demangled_and_may_be_typed_without_its_number, 0,
                        2);
    tcase_add_test(tests, a_system_header_is_not_judged_by_its_date);
    tcase_add_loop_test(tests, stacks_and_names_are_right, 0, SPROF_COUNT_OF(programs));
    tcase_add_loop_test(tests, pascal_prologues_and_epilogues_skip_no_caller, 0, 2);
#ifdef __x86_64__
    tcase_add_test(tests, go_keeps_its_callers_on_the_threads_own_stack);
    tcase_add_test(tests, gos_collector_has_whole_stacks);
    if (geteuid() == 0)
        tcase_add_test(tests, gos_scheduler_is_whole_after_a_preemption);
    else
        skip_part("the cases for root need root");
#endif
    tcase_add_test(tests, cxx_names_are_short_distinct_and_easy_to_type);
}
