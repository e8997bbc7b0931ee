/* Histories made by hand, for what a clean trace does not have. */
#include <elf.h>

#include "code/listing.h"
#include "harness/files.h"
#include "history/branchy.h"
#include "history/scale.h"

#ifdef __aarch64__
#define CONDITIONAL_JUMP "b.eq"
#else
#define CONDITIONAL_JUMP "je"
#endif

/* In descend(): its start, its one conditional and where that leads, and the next return. */
static uint64_t start, conditional, target, leave;
static struct perf_file file;

#define ENTRIES(...)                                                                               \
    (const struct perf_branch_entry[]){__VA_ARGS__},                                               \
        sizeof((const struct perf_branch_entry[]){__VA_ARGS__}) / sizeof(struct perf_branch_entry)
#define ENTER                                                                                      \
    {                                                                                              \
        .from = start - 64, .to = start                                                            \
    }

static void find_addresses(void)
{
    listing instructions = list_instructions(BRANCHY, "--disassemble=descend");
    const struct listed *at = instructions.items;
    start = at->address;
    while (at->flow != SPROF_FLOW_CONDITIONAL)
        at++;
    conditional = at->address;
    target = at->target;
    while (at->flow != SPROF_FLOW_RETURN)
        at++;
    leave = at->address;
}

static void begin(const char *binary, uint64_t filter)
{
    start_branchy_file(&file, binary, "cycles",
                       (struct perf_event_attr){.branch_sample_type = filter});
}

static void add(uint64_t ip, const struct perf_branch_entry *entries, size_t count)
{
    file.time_ns++;
    perf_add_sample(
        &file,
        (struct perf_sample){.ip = ip, .period = 1000, .branches = entries, .branch_count = count});
}

/* The conditional is taken once, and not taken twice. */
static void add_both_ways(void)
{
    add(target, ENTRIES({.from = conditional, .to = target, .cycles = 7}, ENTER));
    add(start, ENTRIES({.from = leave, .to = start - 32, .cycles = 10}, ENTER));
    add(start, ENTRIES({.from = leave, .to = start - 32, .cycles = 20}, ENTER));
}

static json_t *report_by(const char *view)
{
    if (file.event_count > 0)
        perf_write(&file, "sprof.data");
    return report_json(INPUT(), OPTIONS(.by = view));
}

static json_t *row_at(const json_t *report, const char *end, const char *field, uint64_t address)
{
    size_t index;
    json_t *row;
    json_array_foreach(json_object_get(report, "rows"), index, row)
    {
        if (address_at(row, end, field) == address)
            return row;
    }
    ck_abort_msg("no row at 0x%lx", address);
}

#define assert_unknown(row, field) ck_assert(json_is_null(json_object_get((row), (field))))

START_TEST(blocks_need_no_history)
{
    begin(BRANCHY, 0);
    add(start, NULL, 0);
    add(conditional, NULL, 0);
    add(leave, NULL, 0);
    json_t *report = report_by("block");
    json_t *block = json_array_get(json_object_get(report, "rows"), 0);
    ck_assert_uint_eq(json_array_size(json_object_get(report, "rows")), 2);
    ck_assert_uint_eq(address_at(block, NULL, "address"), start);
    ck_assert_uint_gt(address_at(block, NULL, "end"), conditional);
    ck_assert_double_eq(number_at(block, "self/cycles/samples"), 2);
    ck_assert_str_eq(json_string_value(json_object_get(block, "function")), "descend");
    assert_unknown(block, "executions");
    assert_contains(report_error(INPUT(), OPTIONS(.by = "branch")), "--branches step");
    assert_contains(report_error(INPUT(), OPTIONS(.by = "path")), "no branch history");
}
END_TEST

START_TEST(cycles_say_how_many_blocks_they_span)
{
    begin(BRANCHY, 0);
    add_both_ways();
    json_t *report = report_by("block");
    assert_contains(notes_in(report), "executions are relative");
    assert_contains(notes_in(report), "span several blocks");
    json_t *first = row_at(report, NULL, "address", start);
    ck_assert_double_eq(number_at(first, "executions"), 3);
    ck_assert_double_eq(number_at(first, "cycles_per_execution"), 7);
    ck_assert_double_eq(number_at(first, "cycles_span_blocks"), 1);
    json_t *second = row_at(report, NULL, "address", address_at(first, NULL, "end"));
    ck_assert_double_eq(number_at(second, "executions"), 2);
    ck_assert_double_eq(number_at(second, "cycles_per_execution"), 15);
    ck_assert_double_ge(number_at(second, "cycles_span_blocks"), 2);
}
END_TEST

START_TEST(mispredicts_are_unknown_unless_reported)
{
    begin(BRANCHY, 0);
    add_both_ways();
    add(target, ENTRIES({.from = conditional, .to = target, .mispred = 1}, ENTER));
    json_t *report = report_by("branch");
    ck_assert_double_eq(number_at(row_at(report, "from", "address", conditional), "mispredicted"),
                        1);
    assert_unknown(row_at(report, "from", "address", leave), "mispredicted");
}
END_TEST

START_TEST(impossible_ranges_and_gaps_count_nothing)
{
    begin(BRANCHY, 0);
    add_both_ways();
    add(start, ENTRIES({.from = leave + 64, .to = start}, ENTER)); /* through a return */
    add(start, ENTRIES({.from = start + 1, .to = start}, ENTER));  /* within an instruction */
    add(start, ENTRIES({.from = start - 8, .to = start}, ENTER));  /* backwards */
    add(start, ENTRIES({.from = 0x7f0000000000, .to = start}, ENTER));
    add(start, ENTRIES({.from = leave, .to = start}, {0}, ENTER));
    json_t *report = report_by("branch");
    assert_contains(notes_in(report), "4 of 7 ranges");
    assert_contains(notes_in(report), "1 gap");
    ck_assert_double_eq(number_at(row_at(report, "from", "address", conditional), "not_taken"), 2);
    ck_assert_double_eq(number_at(row_at(report_by("block"), NULL, "address", start), "executions"),
                        3);
    assert_contains(report_text(INPUT(), OPTIONS(.by = "path")), "steps are missing");
}
END_TEST

START_TEST(a_filtered_history_does_not_know_what_was_not_taken)
{
    begin(BRANCHY, PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_ANY_RETURN);
    add_both_ways();
    json_t *report = report_by("branch");
    assert_contains(notes_in(report), "-j any");
    assert_unknown(row_at(report, "from", "address", conditional), "not_taken");
    assert_unknown(row_at(report_by("block"), NULL, "address", start), "executions");
}
END_TEST

START_TEST(branches_and_paths_need_no_binary)
{
    begin("/no/such/program", 0);
    add_both_ways();
    json_t *report = report_by("branch");
    assert_contains(notes_in(report), "no code to check");
    json_t *branch = row_at(report, "from", "address", conditional - BRANCHY_BASE);
    ck_assert_double_eq(number_at(branch, "taken"), 1);
    ck_assert_double_eq(number_at(branch, "not_taken"), 2);
    assert_unknown(branch, "kind");
    assert_contains(report_text(INPUT(), OPTIONS(.by = "path")), "not taken");
    assert_unknown(row_at(report_by("block"), NULL, "address", start - BRANCHY_BASE), "end");
}
END_TEST

START_TEST(a_doubled_newest_entry_is_no_loop_unless_seen_further_back)
{
    const struct perf_branch_entry back = {.from = leave, .to = start};
    begin("/no/such/program", 0);
    add(target, ENTRIES({.from = conditional, .to = target}));
    add(start, ENTRIES(back, back));
    if (_i == 1)
        add(start, ENTRIES(back, back, back));
    json_t *branch = row_at(report_by("branch"), "from", "address", conditional - BRANCHY_BASE);
    json_t *not_taken = json_object_get(branch, "not_taken");
    ck_assert_int_eq(json_integer_value(not_taken), _i == 1 ? 3 : 0);
    ck_assert_int_eq(strstr(report_text(INPUT(), OPTIONS(.by = "path")), "repeat") != NULL, _i);
}
END_TEST

START_TEST(only_code_shows_what_was_not_taken_on_the_way_to_the_sample)
{
    begin(_i ? BRANCHY : "/no/such/program", 0);
    add(target, ENTRIES({.from = conditional, .to = target}));
    add(leave, ENTRIES(ENTER));
    report_by("path");
    const char *paths = report_text(INPUT(), OPTIONS(.by = "path"));
    ck_assert_int_eq(strstr(paths, "not taken") != NULL, _i);
    ck_assert_int_eq(strstr(paths, "steps are missing") != NULL, !_i);
}
END_TEST

START_TEST(paths_of_equal_count_are_in_order_of_share)
{
    begin(BRANCHY, 0);
    const struct perf_branch_entry enter = ENTER;
    for (int i = 0; i < 2; i++)
        perf_add_sample(&file, (struct perf_sample){.ip = i ? leave : start,
                                                    .period = i == _i ? 3 : 1,
                                                    .branches = &enter,
                                                    .branch_count = 1});
    json_t *rows = json_object_get(report_by("path"), "rows");
    ck_assert_double_eq(number_at(json_array_get(rows, 0), "percent"), 75);
}
END_TEST

START_TEST(standard_input_serves_what_reads_twice)
{
    static const char *const commands[] = {"report --by path", "report --by block",
                                           "export --format perf-script"};
    static const char script[] = "\"$0\" $1 >named && \"$0\" $1 - <sprof.data | cmp - named && "
                                 "cat sprof.data | \"$0\" $1 - | cmp - named";
    start_branchy_file(&file, BRANCHY, "branches",
                       (struct perf_event_attr){.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS});
    add_both_ways();
    perf_write(&file, "sprof.data");
    run_ok(ARGV("sh", "-c", script, SPROF_PROGRAM, commands[_i]));
}
END_TEST

START_TEST(a_conditional_leads_to_the_next_other_line)
{
    static const char code[] =
        ".file 1 \"two.c\"\n.globl _start\n.type _start, @function\n_start:\n"
        ".loc 1 7\n" CONDITIONAL_JUMP " _start\nnop\n"
        ".loc 1 9\nnop\nret\n.size _start, . - _start\n";
    put_file("two.s", code, strlen(code));
    run_ok(ARGV("cc", "-g", "-nostdlib", "-static", "-o", "two", "two.s"));
    listing instructions = list_instructions("two", "-d");
    begin(keep(realpath("two", NULL)), 0);
    add(instructions.items[3].address,
        ENTRIES({.from = instructions.items[3].address, .to = instructions.items[0].address}));
    report_by("path");
    assert_contains(report_text(INPUT(), OPTIONS(.by = "path")), "not taken, to line 9");
}
END_TEST

/* Either the file or the recording may be what says so. */
START_TEST(foreign_code_is_not_disassembled)
{
    size_t size;
    char *bytes = file_contents(BRANCHY, &size);
    if (_i == 0)
        ((Elf64_Ehdr *)bytes)->e_machine = EM_RISCV;
    put_file("foreign", bytes, size);
    struct synthetic *recording = synthetic_start("sprof.data");
    if (_i == 1)
        ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_ARCH, "riscv64"));
    struct sprof_module module = {.kind = SPROF_MODULE_FILE,
                                  .path = keep(realpath("foreign", NULL))};
    synthetic_add_location(
        recording,
        (struct sprof_location){.offset = start - BRANCHY_BASE,
                                .module = sprof_catalog_add_module(recording->catalog, &module)},
        1);
    synthetic_finish(recording);
    json_t *report = report_by("block");
    assert_contains(notes_in(report), "another architecture");
    assert_unknown(json_array_get(json_object_get(report, "rows"), 0), "end");
}
END_TEST

START_TEST(stepped_history_is_chosen_and_labelled)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main", 3);
    synthetic_event(recording, "steps", SPROF_EVENT_IS_STEPPED)->branch_filter =
        PERF_SAMPLE_BRANCH_ANY;
    struct sprof_branch branch = {
        .edge = sprof_catalog_add_edge(recording->catalog, (struct sprof_edge){0, 0})};
    recording->next.branches = &branch;
    recording->next.branch_count = 1;
    synthetic_add(recording, "main", 2);
    synthetic_finish(recording);
    json_t *report = report_by("branch");
    assert_contains(notes_in(report), "stepped");
    ck_assert_double_eq(number_at(json_array_get(json_object_get(report, "rows"), 0), "taken"), 2);
    assert_contains(report_error(INPUT(.event = "cpu-clock"), OPTIONS(.by = "branch")),
                    "try --event steps");
}
END_TEST

static const struct {
    const char *cpu;
    struct sprof_event event;
    enum sprof_scale scale;
} scales[] = {
    {"Intel", {"r20c4", .type = PERF_TYPE_RAW, .config = 0x20c4}, SPROF_SCALE_TAKEN_BRANCHES},
    {"Intel", {"rc4", .type = PERF_TYPE_RAW, .config = 0xc4}, SPROF_SCALE_ALL_BRANCHES},
    {"AMD EPYC", {"rc4", .type = PERF_TYPE_RAW, .config = 0xc4}, SPROF_SCALE_TAKEN_BRANCHES},
    {"Intel",
     {"BR_MISP_RETIRED.NEAR_TAKEN", .type = PERF_TYPE_RAW, .config = 0x20c5},
     SPROF_SCALE_RELATIVE},
    {"AMD EPYC", {"ex_ret_brn_far", .type = PERF_TYPE_RAW, .config = 0xc6}, SPROF_SCALE_RELATIVE},
    {"Intel", {"branch-misses", .config = PERF_COUNT_HW_BRANCH_MISSES}, SPROF_SCALE_RELATIVE},
};

START_TEST(only_branch_events_give_a_scale)
{
    struct sprof_run run = {0};
    ck_assert(sprof_run_set_property(&run, SPROF_PROPERTY_CPU, scales[_i].cpu));
    ck_assert_int_eq(sprof_scale_of_event(&run, &scales[_i].event), scales[_i].scale);
    sprof_run_clear(&run);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, find_addresses, NULL);
    tcase_add_test(tests, blocks_need_no_history);
    tcase_add_test(tests, cycles_say_how_many_blocks_they_span);
    tcase_add_test(tests, mispredicts_are_unknown_unless_reported);
    tcase_add_test(tests, impossible_ranges_and_gaps_count_nothing);
    tcase_add_test(tests, a_filtered_history_does_not_know_what_was_not_taken);
    tcase_add_test(tests, branches_and_paths_need_no_binary);
    tcase_add_loop_test(tests, a_doubled_newest_entry_is_no_loop_unless_seen_further_back, 0, 2);
    tcase_add_loop_test(tests, only_code_shows_what_was_not_taken_on_the_way_to_the_sample, 0, 2);
    tcase_add_loop_test(tests, paths_of_equal_count_are_in_order_of_share, 0, 2);
    tcase_add_loop_test(tests, standard_input_serves_what_reads_twice, 0, 3);
    tcase_add_test(tests, a_conditional_leads_to_the_next_other_line);
    tcase_add_loop_test(tests, foreign_code_is_not_disassembled, 0, 2);
    tcase_add_test(tests, stepped_history_is_chosen_and_labelled);
    tcase_add_loop_test(tests, only_branch_events_give_a_scale, 0, SPROF_COUNT_OF(scales));
}
