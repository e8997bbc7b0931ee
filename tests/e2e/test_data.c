/* record --data with page faults, which are exact. */
#include <stdlib.h>
#include <unistd.h>

#include "e2e/built.h"
#include "e2e/recorded.h"
#include "e2e/recorded_fields.h"

#define SOURCE (SPROF_SOURCE_DIR "/tests/workloads/touches.c")
#define TOUCHES (WORKLOAD("touches"))
#define REGROWS (WORKLOAD("regrows"))
#define FAULTS "--data", "-e", "page-faults", "-c", "1"

static const char *const builds[] = {"gcc", "gcc -fno-pie -no-pie", "gcc -static",
                                     "gcc -Wl,-z,noseparate-code", "clang -fuse-ld=lld"};

static void build(const char *compiler)
{
    setenv("COMPILER", compiler, 1);
    run_ok(ARGV("sh", "-c", "$COMPILER -O2 -g -pthread \"$0\" -o touches", SOURCE));
}

START_TEST(faults_are_counted_by_variable_and_kind)
{
    build(builds[_i]);
    run_ok(SPROF("record", FAULTS, "--depth", "0", "./touches"));
    assert_touches("sprof.data");
}

/* Where hardware is the default, faults have to be asked for. */
START_TEST(the_default_loses_no_fault)
{
    if (!strstr(run_ok(SPROF("record", "--data", TOUCHES)).err, "page-faults"))
        run_ok(SPROF("record", FAULTS, "--depth", "0", TOUCHES));
    ck_assert_double_eq(number_at(assert_touches("sprof.data"), "summary/lost"), 0);
}

START_TEST(a_running_process_has_its_mappings_read)
{
    record_running_touches();
    assert_touches("sprof.data");
}

START_TEST(a_pack_has_the_names_and_no_file_has_addresses)
{
    build("gcc");
    run_ok(SPROF("record", FAULTS, "--depth", "0", "./touches"));
    run_ok(SPROF("pack", "sprof.data", "-o", "packed.data"));
    ck_assert_int_eq(unlink("touches"), 0);
    setenv("XDG_CACHE_HOME", "/nonexistent", 1);
    ck_assert_ptr_null(row_with(report_by("data", "sprof.data"), "data", "zeroed"));
    assert_touches("packed.data");
    run_ok(SPROF("export", "packed.data", "-o", "page.html"));
    run_ok(ARGV("sh", "-c",
                "sed -n 's/^<script id=.data.[^>]*>//p' page.html | cut -d'<' -f1 | base64 -d | "
                "zcat | grep -c of_child"));
    const struct recorded *recorded = read_recorded("sprof.data");
    for (size_t i = 0; i < recorded->samples.count; i++) {
        ck_assert_uint_lt(recorded->samples.items[i].data.elf_addr, 1 << 28);
        ck_assert_uint_eq(recorded->samples.items[i].data.scrambled_addr, 0);
    }
}

START_TEST(perf_files_give_the_same)
{
    run_ok(ARGV("perf", "record", "-N", "-d", "-e", "page-faults/name=page-faults/", "-c", "1",
                TOUCHES));
    assert_touches("perf.data");
}

START_TEST(a_moved_block_never_passes_for_a_file)
{
    if (_i == 0)
        run_ok(SPROF("record", FAULTS, "--depth", "0", "-o", "moved.data", REGROWS));
    else
        run_ok(ARGV("perf", "record", "-N", "-d", "-e", "page-faults/name=page-faults/", "-c", "1",
                    "-o", "moved.data", REGROWS));
    json_t *report = run_json(
        SPROF("report", "moved.data", "--by", "data", "--focus", "^fill$", "--format", "json"));
    ck_assert_ptr_null(row_with(report, "kind", "mapping"));
    const json_t *rows = json_object_get(report, "rows");
    double faults = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        faults += number_at(json_array_get(rows, i), "self/page-faults/samples");
    ck_assert_double_eq(faults, 511);
    if (_i == 1)
        assert_contains(run_ok(SPROF("report", "moved.data", "--by", "data")).out,
                        "input or [heap]");
}

START_TEST(what_is_missing_is_said)
{
    run_ok(SPROF("record", "-e", "page-faults", "-c", "1", "true"));
    struct outcome refused = run_program(SPROF("report", "--by", "data"));
    ck_assert_int_eq(refused.status, 1);
    assert_contains(refused.err, "record with --data");
    assert_contains(run_ok(SPROF("record", "--data", "true")).err, "data addresses come from");
    run_ok(SPROF("record", "--data", "-e", "cpu-clock,page-faults/period=1/", "true"));
    const json_t *first =
        json_array_get(json_object_get(report_by("data", "sprof.data"), "rows"), 0);
    ck_assert(json_is_string(json_object_get(first, "kind")));
    assert_contains(report_notes(report_by("level", "sprof.data")), "no sample has a level");
    assert_contains(report_notes(report_by("sharing", "sprof.data")), "no sample can show");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, faults_are_counted_by_variable_and_kind, 0, SPROF_COUNT_OF(builds));
    tcase_add_test(tests, the_default_loses_no_fault);
    tcase_add_test(tests, a_running_process_has_its_mappings_read);
    tcase_add_test(tests, a_pack_has_the_names_and_no_file_has_addresses);
    tcase_add_test(tests, perf_files_give_the_same);
    tcase_add_loop_test(tests, a_moved_block_never_passes_for_a_file, 0, 2);
    tcase_add_test(tests, what_is_missing_is_said);
}
