/* Programs that are built and recorded here, and then lose what annotate would like to have. */
#include <unistd.h>

#include "e2e/built.h"
#include "harness/lines.h"

#define ANNOTATE(...) run_ok(SPROF("annotate", __VA_ARGS__)).out

static void record_spinner(const char *flag)
{
    build_spinner("app", "spin", flag);
    run_ok(SPROF("record", "-e", "cpu-clock:u", "./app", "100"));
}

START_TEST(an_inlined_function_is_shown_in_its_host)
{
    record_spinner("-g");
    const char *text = ANNOTATE("step", "--all");
    assert_contains(text, "Inlined into spin");
    assert_contains(line_with(text, "app.c:9"), "step(i);");
    assert_contains(line_with(text, "↳ step app.c:5"), "sum += i");
    assert_lacks(text, "→ clock");
    assert_contains(ANNOTATE("spin", "--all"), "→ clock@plt");
    assert_lacks(ANNOTATE("spin", "--no-inline"), "↳");
}

START_TEST(a_packed_recording_needs_no_files)
{
    record_spinner("-g");
    const char *before = strstr(ANNOTATE("spin", "--all"), "\nspin (");
    run_ok(SPROF("pack", "sprof.data", "-o", "packed.data"));
    ck_assert_int_eq(unlink("app.c"), 0);
    const char *sourceless = ANNOTATE("spin");
    assert_contains(sourceless, "↳ step app.c:5\n");
    assert_contains(sourceless, "--source-map");
    run_ok(ARGV("sh", "-c", "rm -rf app \"$XDG_CACHE_HOME\""));
    ck_assert_str_eq(strstr(ANNOTATE("spin", "--all", "packed.data"), "\nspin ("), before);
}

START_TEST(a_stripped_function_goes_by_its_address)
{
    record_spinner("-s");
    json_t *top = json_array_get(json_object_get(report_by("function", "sprof.data"), "rows"), 0);
    const char *name = json_string_value(json_object_get(top, "function"));
    assert_contains(name, "app+0x");
    const char *text = ANNOTATE(name, "--all");
    assert_contains(text, "→ clock@plt");
    assert_contains(text, "╭");
    assert_lacks(text, "app.c");
}

START_TEST(all_includes_a_cold_part_without_samples)
{
    put_text_file("app.c", "#include <time.h>\n"
                           "volatile int sum;\n"
                           "__attribute__((cold, noinline)) void complain(void) { sum = 0; }\n"
                           "int main(void) {\n"
                           "    while (clock() < 50000)\n"
                           "        for (int i = 0; i < 100000; i++)\n"
                           "            if (++sum < 0) complain();\n"
                           "}\n");
    run_ok(ARGV("gcc", "-O2", "-g", "-freorder-blocks-and-partition", "app.c", "-o", "app"));
    assert_contains(run_ok(ARGV("nm", "app")).out, "main.cold");
    run_ok(SPROF("record", "./app"));
    assert_lacks(ANNOTATE("main"), "→ complain");
    const char *text = ANNOTATE("main", "--all");
    assert_contains(text, "→ another part");
    assert_contains(strstr(strstr(text, "The part at") + 1, "The part at"), "→ complain");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_inlined_function_is_shown_in_its_host);
    tcase_add_test(tests, a_packed_recording_needs_no_files);
    tcase_add_test(tests, a_stripped_function_goes_by_its_address);
    tcase_add_test(tests, all_includes_a_cold_part_without_samples);
}
