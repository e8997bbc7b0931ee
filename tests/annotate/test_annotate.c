/* Samples and histories made by hand, on the code of "branchy" or on none. */
#include <inttypes.h>
#include <stdio.h>

#include "code/listing.h"
#include "harness/lines.h"
#include "history/branchy.h"
#include "sprof/annotate.h"
#include "support/text.h"

static struct perf_file file;

#define ANNOTATE(...) run_ok(SPROF("annotate", __VA_ARGS__)).out

/* Of the function's instructions with this flow, the one at `index`. */
static const struct listed *find(const char *function, enum sprof_flow flow, size_t index)
{
    char part[64];
    (void)snprintf(part, sizeof(part), "--disassemble=%s", function);
    listing instructions = list_instructions(BRANCHY, part);
    for (size_t i = 0; i < instructions.count; i++)
        if (instructions.items[i].flow == flow && index-- == 0)
            return &instructions.items[i];
    ck_abort_msg("no such instruction in %s", function);
}

static const char *row_at(const char *text, uint64_t address)
{
    char part[32];
    (void)snprintf(part, sizeof(part), "  0x%" PRIx64 "  ", address);
    return line_with(text, part);
}

static void add(struct perf_sample sample, unsigned count)
{
    sample.period = sample.period ? sample.period : 1000;
    for (; count > 0; count--, file.time_ns++)
        perf_add_sample(&file, sample);
}

static void begin(const char *event, struct perf_event_attr attr)
{
    start_branchy_file(&file, BRANCHY, event, attr);
}

START_TEST(each_event_has_a_column_of_weighted_shares)
{
    uint64_t first = find("target", SPROF_FLOW_NEXT, 0)->address;
    uint64_t last = find("target", SPROF_FLOW_RETURN, 0)->address;
    begin("cycles", (struct perf_event_attr){0});
    perf_add_event(&file, "cache-misses", (struct perf_event_attr){.config = 3});
    add((struct perf_sample){.ip = first, .period = 3000}, 1);
    add((struct perf_sample){.ip = last}, 1);
    add((struct perf_sample){.ip = last, .event = 1}, 2);
    add((struct perf_sample){.ip = find("often", SPROF_FLOW_RETURN, 0)->address}, 4);
    perf_write(&file, "sprof.data");
    const char *text = ANNOTATE("target");
    assert_contains(text, "cycles: 50.0% in this code (2 samples)");
    assert_contains(text, "cycles  cache-misses\n");
    assert_contains(row_at(text, first), " 75.0%                 ");
    assert_contains(row_at(text, last), " 25.0%        100.0% ");
    assert_contains(line_with(text, "the hot spot"), "branchy.c:");
    assert_lacks(text, "\033");
}

START_TEST(cold_code_is_left_out_but_counted)
{
    uint64_t hot = find("search", SPROF_FLOW_RETURN, 0)->address;
    begin("cycles", (struct perf_event_attr){0});
    add((struct perf_sample){.ip = hot}, 199);
    add((struct perf_sample){.ip = find("search", SPROF_FLOW_NEXT, 0)->address}, 1);
    perf_write(&file, "sprof.data");
    const char *text = ANNOTATE("search");
    assert_contains(row_at(text, hot), "99.5%");
    assert_contains(line_with(text, "···"), "0.5%");
    assert_lacks(text, "the short loop");

    text = ANNOTATE("search", "--all");
    assert_lacks(text, "···");
    assert_contains(text, "→ seldom");
    listing all = list_instructions(BRANCHY, "--disassemble=search");
    for (const struct listed *at = all.items; at < all.items + all.count; at++) {
        const char *row = row_at(text, at->address);
        if (at->flow != SPROF_FLOW_CONDITIONAL)
            continue;
        assert_contains(row, "─ ");
        assert_contains(row_at(text, at->target), "→ ");
    }
}

static const struct {
    const char *event;
    struct perf_event_attr attr;
    bool hints;
} skids[] = {
    {"cycles", {0}, true},
    {"cycles:pp", {.precise_ip = 2}, false},
    {"cpu-clock", {.type = PERF_TYPE_SOFTWARE}, true},
    {"cache-misses", {.config = PERF_COUNT_HW_CACHE_MISSES}, true},
    {"branch-misses", {.config = PERF_COUNT_HW_BRANCH_MISSES}, false},
    {"page-faults", {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS}, false},
};

START_TEST(a_load_is_blamed_only_where_samples_skid)
{
    /* It loads, adds and stores. */
    const struct listed *store = find("target", SPROF_FLOW_RETURN, 0) - 1;
    begin(skids[_i].event, skids[_i].attr);
    add((struct perf_sample){.ip = store[-1].address}, 20);
    perf_write(&file, "sprof.data");
    const char *text = ANNOTATE("target");
    if (skids[_i].hints)
        assert_contains(row_at(text, store[-2].address), "◆ likely cause of the 100.0%");
    else
        assert_lacks(text, "◆");
    assert_lacks(ANNOTATE("target", "--own-code", "--own-dir", SPROF_SOURCE_DIR), "◆");
}

START_TEST(a_branch_is_blamed_for_the_block_after_it)
{
    const struct listed *branch = find("descend", SPROF_FLOW_CONDITIONAL, 0);
    begin("branch-misses", (struct perf_event_attr){.config = PERF_COUNT_HW_BRANCH_MISSES});
    add((struct perf_sample){.ip = branch->target}, 20);
    add((struct perf_sample){.ip = branch->address}, 1);
    perf_write(&file, "sprof.data");
    assert_contains(row_at(ANNOTATE("descend"), branch->address), "◆");
}

static void add_history(uint64_t start, struct perf_branch_entry newest, unsigned count)
{
    struct perf_branch_entry entries[] = {newest, {.from = start - 64, .to = start}};
    add((struct perf_sample){.ip = start, .branches = entries, .branch_count = 2}, count);
}

START_TEST(history_gives_runs_rates_and_jumps)
{
    uint64_t start = list_instructions(BRANCHY, "--disassemble=descend").items->address;
    const struct listed *branch = find("descend", SPROF_FLOW_CONDITIONAL, 0);
    uint64_t leave = find("descend", SPROF_FLOW_RETURN, 0)->address;
    struct perf_branch_entry taken = {.from = branch->address, .to = branch->target};
    begin("cycles", (struct perf_event_attr){0});
    taken.predicted = 1;
    add_history(start, taken, 3);
    taken.predicted = 0;
    taken.mispred = 1;
    add_history(start, taken, 1);
    add_history(start, (struct perf_branch_entry){.from = leave, .to = start - 32}, 6);
    perf_write(&file, "sprof.data");
    const char *text = ANNOTATE("descend", "--all");
    assert_contains(text, "executions are relative");
    assert_contains(row_at(text, start), "100.0%     10 ");
    assert_contains(row_at(text, branch[1].address), "   6 ");
    assert_contains(row_at(text, branch->address), "taken 40% of 10, mispredicted 25%");

    char jump[64];
    (void)snprintf(jump, sizeof(jump), "\njcnd=4/10 0x%" PRIx64 " ", branch->target);
    assert_contains(export_text(INPUT(), "callgrind"), jump);
}

START_TEST(an_indirect_call_names_its_targets)
{
    const struct listed *call = find("mixed_phase", SPROF_FLOW_CALL, 1);
    ck_assert_uint_eq(call->target, 0);
    begin("cycles", (struct perf_event_attr){0});
    const char *const callees[] = {"seldom", "often"};
    for (unsigned i = 0; i < 2; i++) {
        uint64_t to = find(callees[i], SPROF_FLOW_RETURN, 0)->address;
        add_history(call->address, (struct perf_branch_entry){.from = call->address, .to = to},
                    1 + 2 * i);
    }
    perf_write(&file, "sprof.data");
    assert_contains(row_at(ANNOTATE("mixed"), call->address), "→ often 75%, seldom 25%");
}

START_TEST(a_recursive_call_costs_each_sample_once)
{
    const struct listed *call = find("descend", SPROF_FLOW_CALL, 0);
    uint64_t back = call[1].address;
    uint64_t leaf = find("descend", SPROF_FLOW_RETURN, 0)->address;
    perf_add_event(&file, "cycles", (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN});
    perf_add_mapping(&file, (struct perf_mapping){BRANCHY, BRANCHY_BASE, .length = BRANCHY_LENGTH});
    add((struct perf_sample){.ip = leaf, .callchain = WORDS(PERF_CONTEXT_USER, leaf, back, back)},
        3);
    add((struct perf_sample){.ip = leaf, .callchain = WORDS(PERF_CONTEXT_USER, leaf)}, 1);
    perf_write(&file, "sprof.data");
    assert_contains(row_at(ANNOTATE("descend"), call->address),
                    "→ descend, 75.0% of total in the call");

    char row[64];
    (void)snprintf(row, sizeof(row), "\n0x%" PRIx64 " ", call->address);
    assert_contains(export_text(INPUT(), "callgrind"), row);
}

START_TEST(names_match_by_their_parts)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|parse", 1);
    synthetic_add(recording, "main|parse_body", 6);
    synthetic_add(recording, "main|lib.so!parse", 2);
    synthetic_add(recording, "main|Evil\033[2J\nname", 1);
    synthetic_finish(recording);
    const char *text = ANNOTATE("parse");
    ck_assert(strstr(strstr(text, "parse (in lib.so)"), "parse (in app)"));
    assert_lacks(text, "parse_body");
    assert_lacks(ANNOTATE("parse", "--module", "app"), "parse (in lib.so)");
    assert_contains(ANNOTATE("-i", "sprof.data", "BODY"), "60.0% in this code");
    assert_contains(ANNOTATE("evil"), "Evil\\x1b[2J\\x0aname");

    struct outcome ambiguous = run_program(SPROF("annotate", "pars"));
    ck_assert_int_eq(ambiguous.status, 1);
    ck_assert_str_eq(ambiguous.out, "");
    assert_contains(ambiguous.err, "self  60.0%, total  60.0%  parse_body  (app)");
    assert_contains(ambiguous.err, "matches 3 functions");
    assert_contains(run_program(SPROF("annotate", "prase")).err, "nearest: ");
    ck_assert_int_eq(run_program(SPROF("annotate")).status, 2);
}

static const struct {
    enum sprof_module_kind kind;
    const char *reason;
} absences[] = {{SPROF_MODULE_KERNEL, "the kernel's code"},
                {SPROF_MODULE_JIT, "made at run time"},
                {SPROF_MODULE_FILE, "--symfs"}};

START_TEST(without_code_there_are_addresses_and_a_reason)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    uint32_t module = sprof_catalog_add_module(
        recording->catalog, &(struct sprof_module){.kind = absences[_i].kind, .path = "/absent"});
    sprof_catalog_add_attachment(
        recording->catalog,
        &(struct sprof_attachment){module, SPROF_ATTACH_SYMBOL, 0x100, 0x100, "spin", 4});
    synthetic_add_location(recording, (struct sprof_location){0x120, module, 0}, 3);
    synthetic_add_location(recording, (struct sprof_location){0x110, module, 0}, 1);
    synthetic_finish(recording);
    const char *text = ANNOTATE("spin");
    assert_contains(line_with(text, "Sampled addresses only"), absences[_i].reason);
    assert_contains(line_with(text, "0x110"), "25.0%");
    assert_contains(line_with(strstr(text, "0x110"), "0x120"), "75.0%");
}

static char *annotate_for(size_t width, bool colour)
{
    char *text;
    size_t size;
    struct sprof_error error;
    FILE *out = open_memstream(&text, &size);
    struct sprof_annotate_options options = {"search", true, width, colour};
    ck_assert(sprof_annotate(&INPUT(.paths = STRINGS("sprof.data")), &options, out, &error));
    ck_assert_int_eq(fclose(out), 0);
    return keep(text);
}

START_TEST(it_fits_a_terminal)
{
    begin("cycles", (struct perf_event_attr){0});
    add((struct perf_sample){.ip = find("search", SPROF_FLOW_RETURN, 0)->address}, 1);
    perf_write(&file, "sprof.data");
    assert_contains(annotate_for(0, true), "\033[1;31m100.0%");
    for (char *rest = strstr(annotate_for(40, false), "\nsearch ("); rest;)
        ck_assert_uint_le(sprof_text_width(strsep(&rest, "\n")), 40);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_event_has_a_column_of_weighted_shares);
    tcase_add_test(tests, cold_code_is_left_out_but_counted);
    tcase_add_loop_test(tests, a_load_is_blamed_only_where_samples_skid, 0, SPROF_COUNT_OF(skids));
    tcase_add_test(tests, a_branch_is_blamed_for_the_block_after_it);
    tcase_add_test(tests, history_gives_runs_rates_and_jumps);
    tcase_add_test(tests, an_indirect_call_names_its_targets);
    tcase_add_test(tests, a_recursive_call_costs_each_sample_once);
    tcase_add_test(tests, names_match_by_their_parts);
    tcase_add_loop_test(tests, without_code_there_are_addresses_and_a_reason, 0,
                        SPROF_COUNT_OF(absences));
    tcase_add_test(tests, it_fits_a_terminal);
}
