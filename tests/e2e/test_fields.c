/* Page faults are exact, so each field must get the count that its program gave it. */
#include <stdlib.h>
#include <unistd.h>

#include "e2e/built.h"
#include "e2e/recorded_fields.h"
#include "harness/lines.h"
#include "support/vec.h"

#define FAULTS "self/page-faults:u/samples"
#define C " \"$S\"/faults.c \"$S\"/pages.c -o program"
#define CXX " \"$S\"/faults.cc \"$S\"/shapes.cc -x c \"$S\"/pages.c -o program"
#define OBJECTS " -c \"$S\"/faults.c \"$S\"/pages.c && gcc faults.o pages.o -o program"
#define GCC "gcc -O2 -g"

static void build(const char *script)
{
    setenv("S", SPROF_SOURCE_DIR "/tests/workloads/fields", 1);
    run_ok(ARGV("sh", "-c", script));
}

static const char *const c_builds[] = {
    GCC C,
    "gcc -O0 -g" C,
    GCC " -gdwarf-4 -fno-pie -no-pie -fno-omit-frame-pointer" C,
    GCC " -flto" C,
    GCC " -gsplit-dwarf" OBJECTS,
    GCC " -gsplit-dwarf -gdwarf-4" OBJECTS " && dwp -e program && rm *.dwo",
    GCC C " && cp program other && dwz -m \"$PWD\"/shared.debug program other",
    GCC C " && objcopy --only-keep-debug --compress-debug-sections program program.debug &&"
          " objcopy --strip-all --add-gnu-debuglink=program.debug program",
    GCC " -fPIC -shared \"$S\"/pages.c -o libpages.so &&" GCC
        " -fPIC \"$S\"/faults.c -o program -L. -lpages -Wl,-rpath,\"$PWD\"",
    "clang -O2 -g" C,
    "clang -O2 -gdwarf-4" C,
    "clang -O2 -g -gsplit-dwarf" OBJECTS " && llvm-dwp-14 *.dwo -o program.dwp && rm *.dwo",
};

START_TEST(c_fields_get_their_faults)
{
    build(c_builds[_i]);
    assert_c_fields(record_faults("./program"));
}

static const struct {
    const char *build;
    const struct known_field *known;
} programs[] = {
    {"g++ -O2 -g" CXX, cxx_fields},
    {"g++ -O2 -gdwarf-4 -fdebug-types-section" CXX, cxx_fields},
    {"clang++ -O2 -g" CXX, cxx_fields},
    {"rustc -O -g \"$S\"/faults.rs -o program", rust_fields},
    {"fpc -g -FE. -oprogram \"$S\"/faults.pas", pascal_fields},
    {"fpc -O2 -gw3 -FE. -oprogram \"$S\"/faults.pas", pascal_fields},
};

START_TEST(other_languages_fields_get_their_faults)
{
    build(programs[_i].build);
    assert_fields(record_faults("./program"), programs[_i].known);
}

static json_t *record_c(void)
{
    build(GCC C);
    return record_faults("./program");
}

static void assert_drawing(const char *path)
{
    const char *text = run_ok(SPROF("annotate", "--type", "struct account", path)).out;
    assert_contains(text, "account (4096 bytes, in program)");
    assert_contains(text, "(400 samples)");
    assert_contains(line_with(text, "balance"), "25.2%       8      8  balance");
    assert_contains(line_with(text, "is_frozen"), "unsigned int:1");
    assert_contains(line_with(text, "history"), "entry[6]");
    /* Its own 7, and half of the 28 that it shares. */
    assert_contains(line_with(text, " high "), "5.2%     176");
    assert_contains(text, "37      3  (hole)");
    assert_contains(text, "184   3912  (padding)");
    assert_contains(text, "cache line 2, which began in the field above");
    assert_contains(text, "of 149 bytes. They span 3 cache lines and could fit in 3");
    text = run_ok(SPROF("annotate", "pay", path)).out;
    assert_contains(text, "  account.next");
    assert_contains(text, "  account.history.amount");
}

START_TEST(a_packed_recording_needs_no_binary)
{
    json_t *before = record_c();
    ck_assert(!strstr(report_notes(before), "estimate"));
    assert_drawing("sprof.data");
    run_ok(SPROF("pack", "sprof.data", "-o", "packed.data"));
    ck_assert_int_eq(unlink("program"), 0);
    setenv("XDG_CACHE_HOME", "/nonexistent", 1);
    ck_assert_ptr_null(row_with(report_by("field", "sprof.data"), "type", "account"));
    run_ok(SPROF("pack", "packed.data", "-o", "again.data"));
    ck_assert(json_equal(json_object_get(report_by("field", "again.data"), "rows"),
                         json_object_get(before, "rows")));
    assert_drawing("packed.data");
}

START_TEST(types_filters_and_callers)
{
    record_c();
    json_t *types = report_by("type", "sprof.data");
    ck_assert_double_eq(number_at(row_with(types, "type", "account"), FAULTS), 400);
    ck_assert_double_eq(number_at(row_with(types, "type", "twin"), "size"), 48);
    ck_assert_double_eq(number_at(row_with(types, "type", "twin"), FAULTS), 23);
    json_t *focused =
        run_json(SPROF("report", "--by", "field", "--focus", "^pay$", "--format", "json"));
    ck_assert_double_eq(number_at(row_with(focused, "field", "history.amount"), FAULTS), 47);
    ck_assert_ptr_null(row_with(focused, "field", "balance"));
    json_t *users = run_json(
        SPROF("report", "--by", "field", "--callers", "account.place", "--format", "json"));
    ck_assert_uint_eq(json_array_size(json_object_get(users, "rows")), 2);
    ck_assert_double_eq(number_at(row_with(users, "function", "set_number"), FAULTS), 43);
    ck_assert_double_eq(number_at(row_with(users, "function", "choose"), FAULTS), 7);
    struct outcome refused = run_program(SPROF("annotate", "--type=acount"));
    ck_assert_int_eq(refused.status, 1);
    assert_contains(refused.err, "no sample is of a struct called \"acount\"");
}

START_TEST(diff_follows_a_field_that_moved)
{
    record_c();
    ck_assert_int_eq(rename("sprof.data", "before.data"), 0);
    build(
        "sed 's/101/505/g; s/long balance;/long spare, balance;/' \"$S\"/faults.c > faults.c &&" GCC
        " -I\"$S\" faults.c \"$S\"/pages.c -o changed");
    record_faults("./changed");
    json_t *diff =
        run_json(SPROF("diff", "before.data", "sprof.data", "--by", "field", "--format", "json"));
    const json_t *first = json_array_get(json_object_get(diff, "rows"), 0);
    ck_assert_str_eq(json_string_value(json_object_get(first, "field")), "balance");
    ck_assert_double_eq(number_at(first, "before"), 101);
    ck_assert_double_eq(number_at(first, "after"), 505);
    ck_assert_double_eq(number_at(row_with(diff, "field", "history.amount"), "change_percent"), 0);
}

START_TEST(the_timer_finds_the_demos_hot_field)
{
    build(GCC " -pthread \"" SPROF_SOURCE_DIR "\"/examples/chase.c -o chase");
    run_ok(SPROF("record", "-e", "cpu-clock:u", "./chase"));
    json_t *report = report_by("field", "sprof.data");
    const json_t *first = json_array_get(json_object_get(report, "rows"), 0);
    ck_assert_str_eq(json_string_value(json_object_get(first, "type")), "node");
    ck_assert_str_eq(json_string_value(json_object_get(first, "field")), "value");
    assert_contains(report_notes(report), "fields are an estimate");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, c_fields_get_their_faults, 0, SPROF_COUNT_OF(c_builds));
    tcase_add_loop_test(tests, other_languages_fields_get_their_faults, 0,
                        SPROF_COUNT_OF(programs));
    tcase_add_test(tests, a_packed_recording_needs_no_binary);
    tcase_add_test(tests, types_filters_and_callers);
    tcase_add_test(tests, diff_follows_a_field_that_moved);
    tcase_add_test(tests, the_timer_finds_the_demos_hot_field);
}
