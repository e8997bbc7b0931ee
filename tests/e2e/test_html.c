/* A browser is slow to start, so each test looks at many things. */
#include <stdio.h>
#include <unistd.h>

#include "analysis/synthetic.h"
#include "e2e/browser.h"
#include "harness/files.h"
#include "sprof/recorder.h"
#include "step/arch.h"

#define FLAME_STATUS "textOf('#flame-status')"

static void export_and_open(void)
{
    run_ok(SPROF("export", "--format", "html", "-o", "page.html"));
    browser_open("page.html");
}

static void assert_table_is(const char *selector, const char *event, const char *const report[])
{
    char *expression;
    ck_assert_int_gt(
        asprintf(&expression, "differences('%s', %s, '%s')", selector, run_ok(report).out, event),
        0);
    assert_page_has(keep(expression), "");
}

/* Calls one of page_helpers.js with a command's output, and expects no complaint. */
static void assert_matches_text(const char *call_start, const char *const command[])
{
    json_t *text = json_string(run_ok(command).out);
    char *expression;
    ck_assert_int_gt(
        asprintf(&expression, "%s%s)", call_start, (char *)keep(json_dumps(text, JSON_ENCODE_ANY))),
        0);
    json_decref(text);
    assert_page_has(keep(expression), "");
}

#define assert_shares_are(selector, ...)                                                           \
    assert_matches_text("shareDifferences('" selector "', ",                                       \
                        SPROF("report", "--top", "all", __VA_ARGS__))

#define REPORT(...) SPROF("report", "--format", "json", __VA_ARGS__)

/* 200 ms of samples: 100 of "first", then 100 of "second". Page faults follow. */
static void record_two_threads(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    ck_assert(sprof_run_note(&recording->run, "sampling cpu-clock in place of cycles: this machine "
                                              "exposes no hardware counters (a VM?)"));
    recording->thread.name = "first";
    recording->thread.process_name = "shell";
    synthetic_add(recording, "main|parse|lex", 60);
    synthetic_add(recording, "main|parse|parse|lex", 20);
    recording->thread.name = "first, renamed";
    recording->thread.process_name = "tool";
    synthetic_add(recording, "main|parse", 20);
    recording->thread.name = "second";
    recording->thread.tid++;
    synthetic_add(recording, "main|emit|libc.so!memcpy", 50);
    synthetic_add(recording, "main|lex", 40);
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "emit", 10);
    recording->end = SPROF_STACK_WHOLE;
    synthetic_event(recording, "page-faults", 0);
    recording->next.weight = 7;
    synthetic_add(recording, "main|emit", 3);
    recording->next.weight = 79;
    synthetic_add(recording, "main|grow", 1);
    synthetic_finish(recording);
}

static void check_flame_graph(void)
{
    browser_press("1");
    browser_press("ArrowDown");
    assert_page_has(FLAME_STATUS, "main: 95.0%, 190 samples");
    browser_press("ArrowRight");
    assert_page_has(FLAME_STATUS, "[truncated]: 5.0%, 10 samples");
    /* In the third row, main's callees are parse, emit and lex. */
    browser_drag("flame", 0.6, 0.6, 45);
    assert_page_has(FLAME_STATUS, "emit: 25.0%, 50 samples");
    assert_page_has("textOf('#detail h2')", "emit");
    browser_press("Enter");
    browser_drag("flame", 0.05, 0.05, 65);
    assert_page_has(FLAME_STATUS, "memcpy: 25.0%, 50 samples");
    browser_press("Escape");
    browser_drag("flame", 0.05, 0.05, 65);
    assert_page_has(FLAME_STATUS, "lex: 30.0%, 60 samples");

    browser_press("2");
    browser_press("ArrowDown");
    assert_page_has(FLAME_STATUS, "lex: 60.0%, 120 samples");
    browser_press("ArrowDown");
    assert_page_has(FLAME_STATUS, "parse: 40.0%, 80 samples");
}

static void check_search(void)
{
    browser_press("1");
    assert_page_has("search('PARSE')", "50.0% in 1 function");
    assert_page_has("search('libc')", "25.0% in 1 function");
    assert_page_has("search('/(/')", "Invalid expression: Unterminated group");
    assert_page_has("search('nothing')", "No match");
    assert_page_has("search('/^(lex|parse)$/')", "70.0% in 2 functions");
    browser_press("/");
    browser_press("Enter");
    assert_page_has(FLAME_STATUS, "lex: 30.0%, 60 samples");
    browser_press("Enter");
    assert_page_has(FLAME_STATUS, "parse: 50.0%, 100 samples");
    assert_page_has("textOf('#matches')", "70.0% in 2 functions · 2/2");

    browser_json("clickOn('#tabs button', 'Inverted'); search('main')");
    browser_press("Enter");
    assert_page_has(FLAME_STATUS, "main: 30.0%, 60 samples");
    browser_json("clickOn('#tabs button', 'Functions'); search('/^(lex|parse)$/')");
    browser_press("Enter");
    browser_press("Enter");
    assert_page_has("textOf('#table-view [aria-current] .name') + textOf('#detail h2')",
                    "parseparse");
    assert_page_has("search('nothing')", "No match");
    browser_press("Escape");
}

/* The status of the first box in the flame graph's second row. */
static const char *first_root(void)
{
    browser_drag("flame", 0.01, 0.01, 25);
    return browser_text(FLAME_STATUS ".replace(/ \\d+:/, ' ID:')");
}

static void check_roots(void)
{
    browser_press("1");
    browser_press("r");
    ck_assert_str_eq(first_root(), "tool: 60.0%, 120 samples");
    browser_press("ArrowDown");
    assert_page_has(FLAME_STATUS, "main: 55.0%, 110 samples");
    browser_press("r");
    ck_assert_str_eq(first_root(), "tool ID: 60.0%, 120 samples");
    browser_press("r");
    ck_assert_str_eq(first_root(), "second ID: 50.0%, 100 samples");
    browser_press("2");
    ck_assert_str_eq(first_root(), "second ID: 50.0%, 100 samples");
    browser_press("ArrowDown");
    assert_page_has(FLAME_STATUS, "memcpy: 25.0%, 50 samples");
    browser_press("r");
}

/* The widest box in the fourth row tells the zooms apart. */
static void assert_zoom_shows(const char *status)
{
    browser_drag("flame", 0.9, 0.9, 65);
    assert_page_has(FLAME_STATUS, status);
}

static void check_history(void)
{
    browser_press("1");
    browser_drag("flame", 0.1, 0.1, 45);
    browser_press("Enter");
    browser_drag("flame", 0.1, 0.1, 65);
    browser_press("Enter");
    assert_zoom_shows("lex: 30.0%, 60 samples");
    browser_json("byId('reset-zoom').click()");
    browser_drag("flame", 0.7, 0.7, 65);
    assert_page_has(FLAME_STATUS, "parse: 10.0%, 20 samples");
    browser_json("goBack()");
    assert_zoom_shows("lex: 30.0%, 60 samples");

    browser_json("clickOn('.lane', 'first'); search('ars')");
    browser_drag("lanes", 0.1, 0.7, 35);
    browser_press("3");
    browser_json("clickOn('#table-view tbody tr', 'parse')");
    const char *everything =
        "[...document.querySelectorAll('#selection, #matches, #detail, "
        "[aria-selected=true], [aria-current]')].map((each) => each.textContent).join()";
    const char *before = browser_text(everything);
    browser_json("waitFor(() => location.hash.includes('function=' + functionKey({name: 'parse', "
                 "module: 'app', "
                 "where: ''})))");
    browser_reload();
    assert_page_has(everything, before);
    browser_press("1");
    browser_drag("flame", 0.9, 0.9, 65);
    assert_contains(browser_text(FLAME_STATUS), "lex: ");

    browser_press("e");
    browser_reload();
    assert_page_has("document.querySelector('#event-switch select').value", "page-faults");
    /* A fragment may be of another export, or mistyped. */
    browser_json(
        "location.hash = 'view=x&event=x&root=constructor&zoom=x._&time=9,x&threads=1&function=x';"
        "waitFor(() => !byId('search').value)");
    ck_assert_str_eq(first_root(), "main: 95.0%, 190 samples");
    browser_json("location.hash = ''");
}

static void check_tables(void)
{
    browser_press("3");
    assert_page_has("rowsOf('#table-view', 'Function', 'Self', 'Total')",
                    "lex 60.0% 60.0%, memcpy 25.0% 25.0%, parse 10.0% 50.0%, emit 5.0% 30.0%, "
                    "main - 95.0%");
    browser_json("clickOn('#table-view th button', 'Function')");
    assert_page_has("rowsOf('#table-view', 'Function')", "emit, lex, main, memcpy, parse");
    browser_json("clickOn('#table-view tbody tr', 'parse')");
    assert_page_has("rowsOf('#callers', 'Function', 'Total')", "main 50.0%, parse 10.0%");
    assert_table_is("#callers", "cpu-clock", REPORT("--callers", "parse"));
    assert_table_is("#callees", "cpu-clock", REPORT("--callees", "parse"));
    browser_json("clickOn('#table-view tbody tr', 'emit')");
    assert_page_has("rowsOf('#callers', 'Function', 'Total')", "main 25.0%, [truncated] 5.0%");
    assert_table_is("#callers", "cpu-clock", REPORT("--callers", "emit"));
    browser_json("clickOn('#table-view tbody tr', 'parse')");
    assert_page_has("search('libc')", "1 of 5 rows");
    browser_press("Escape");
}

static void check_selection(void)
{
    browser_json("clickOn('.lane', 'first, renamed')");
    assert_contains(browser_text("textOf('#selection')"), "1 thread: 100 samples");
    browser_json("clickOn('.lane', 'second')");
    assert_table_is("#table-view", "cpu-clock", REPORT("--thread", "second"));
    browser_drag("lanes", 0.3, 0.6, 25);
    const char *range =
        browser_text("textOf('#selection').match(/\\d\\.\\d+/g).slice(0, 2).join()");
    assert_page_has(
        "textOf('#selection').match(/19:30:0[\\d.]+/g).join().replaceAll('19:30:0', '')", range);
    assert_table_is("#table-view", "cpu-clock", REPORT("--thread", "second", "--time", range));
    browser_json("clickOn('.lane', 'All 2 threads')");
    assert_table_is("#table-view", "cpu-clock", REPORT("--time", range));
    assert_table_is("#callees", "cpu-clock", REPORT("--time", range, "--callees", "parse"));
    browser_drag("lanes", 0.1, 0.4, 35);
    assert_page_has(
        "[...document.querySelectorAll('.lane .faint')].map((each) => each.textContent).join()",
        "100.0%,100.0%,0.0%");
    assert_contains(browser_text("axisLabels()"), "0.1 s, 19:30:00.100");
    browser_press("Escape");
    browser_press("e");
    assert_page_has("textOf('#detail h2')", "grow");
    assert_page_has("rowsOf('#table-view', 'Function', 'Total', 'Samples')",
                    "emit ~21.0% 3, grow ~79.0% 1, main ~100.0% 0");
}

static void check_cut_files(void)
{
    char *page = keep(strdup(file_contents("page.html", NULL)));
    strstr(page, "<div id=\"end\"")[-100] = '\0';
    put_text_file("in-data.html", page);
    browser_load("in-data.html");
    assert_page_has("opened()", "failed");
    assert_contains(browser_text("textOf('h1')"), "cut short");

    strstr(page, "<script>")[1000] = '\0';
    put_text_file("in-script.html", page);
    browser_load("in-script.html");
    browser_json("waitFor(() => document.readyState === 'complete')");
    assert_contains(browser_text("textOf('h1')"), "cut short");

    strstr(page, "</style>")[strlen("</style>")] = '\0';
    put_text_file("in-style.html", page);
    browser_load("in-style.html");
    browser_json("waitFor(() => document.readyState === 'complete')");
    assert_contains(browser_text("getComputedStyle(document.body, '::before').content"),
                    "cut short");
}

START_TEST(every_view_shows_the_known_costs)
{
    record_two_threads();
    export_and_open();
    assert_contains(browser_text("textOf('#summary')"), "200 samples of cpu-clock");
    assert_contains(browser_text("textOf('#summary')"), "whole stacks 95.0%");
    assert_contains(browser_text("textOf('#summary .facts')"), "no hardware counters");
    ck_assert_ptr_null(strstr(browser_text("byId('summary').textContent"), "in place of cycles"));
    check_flame_graph();
    check_search();
    check_roots();
    check_history();
    check_tables();
    check_selection();

    /* An event may have no samples at all. */
    run_ok(SPROF("export", "--format", "html", "--thread", "first", "-e", "page-faults", "-o",
                 "empty.html"));
    browser_open("empty.html");
    browser_press("3");
    assert_page_has("rowsOf('#table-view', 'Function')", "");
    check_cut_files();
    browser_quit();
}

/* In bursts of 20 close samples. Each stack has 20 samples or more, and only "spread" has them from
 * enough bursts. */
static void record_bursts(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_SCOPE, "thread"));
    for (unsigned burst = 0; burst < 20; burst++) {
        for (unsigned i = 0; i < 20; i++) {
            synthetic_add(recording,
                          i == 0      ? "main|spread"
                          : burst < 2 ? "main|lumpy|leaf"
                                      : "main|rest",
                          1);
            recording->next.time_ns -= SPROF_NS_PER_MS - SPROF_NS_PER_MS / 20;
        }
        recording->next.time_ns += 19 * SPROF_NS_PER_MS;
        sprof_tally_add(&recording->run.events[0].tallies[SPROF_EVENT_BURST_SAMPLES], 20);
    }
    /* Twelve samples, one of which outweighs the rest. */
    synthetic_add(recording, "main|uneven", 11);
    recording->next.weight *= 89;
    synthetic_add(recording, "main|uneven", 1);
    recording->next.weight = 1;
    for (unsigned i = 0; i < 300; i++) {
        char stack[100];
        snprintf(stack, sizeof(stack),
                 "main|a_function_with_a_name_that_is_too_long_for_the_screen_of_a_phone_%u", i);
        synthetic_add(recording, stack, 1);
    }
    synthetic_finish(recording);
}

static void check_rough_shares(void)
{
    record_bursts();
    export_and_open();
    assert_page_has("[formatShare(5, 16), formatShare(3, 16), formatNumber(1000.25)].join(' ')",
                    "31.2% 18.8% 1,000.2");
    assert_page_has("search('lumpy')", "~7.6% in 1 function");
    browser_press("/");
    browser_press("Enter");
    assert_page_has(FLAME_STATUS, "lumpy: ~7.6%, 38 samples");
    browser_json("search('spread')");
    browser_press("Enter");
    assert_page_has(FLAME_STATUS, "spread: 4.0%, 20 samples");
    browser_press("Escape");

    browser_press("3");
    browser_press("ArrowUp");
    browser_press("ArrowUp");
    browser_press("Enter");
    assert_contains(browser_text("textOf('#detail .facts')"), "~20.0% self (12 samples)");
    browser_press("Tab");
    assert_page_has(
        "`${byId('detail').contains(document.activeElement)} ${byId('table-view').scrollTop}`",
        "true 0");
    assert_shares_are("#table-view", "--by", "function");
    browser_json("clickOn('#table-view tbody tr', 'main')");
    assert_shares_are("#callees", "--callees", "main");
}

static void check_too_many_histories(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main", 1);
    struct sprof_branch branch = {
        .edge = sprof_catalog_add_edge(recording->catalog, (struct sprof_edge){0, 0})};
    recording->next.branches = &branch;
    recording->next.branch_count = 1;
    synthetic_add(recording, "main", 100001);
    synthetic_finish(recording);
    export_and_open();
    browser_press("7");
    assert_page_has("rowsOf('#table-view', 'Taken')", "100,001");
    browser_press("8");
    assert_contains(browser_text("textOf('#table-view')"), "use sprof report --by path");
}

/* A thread waits for a lock for 150 ms, which is one sample, and then for the network. */
static void check_states(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|parse", 1);
    synthetic_state(recording, SPROF_STATE_LOCK, false);
    recording->next.time_ns = SYNTHETIC_START_NS + 150 * SPROF_NS_PER_MS;
    recording->next.weight = 150 * SPROF_NS_PER_MS;
    synthetic_add(recording, "main|contend", 1);
    synthetic_state(recording, SPROF_STATE_NETWORK, false);
    recording->next.weight = SPROF_NS_PER_MS;
    synthetic_add(recording, "main|fetch", 50);
    synthetic_finish(recording);
    run_ok(SPROF("export", "-o", "waits.html"));
    browser_open("waits.html");
    assert_page_has("[0.1, 0.6, 0.9].map((at) => hueAt('lanes', at, 40)).join()", "red,red,blue");
    assert_page_has("textOf('#legend')", "locknetwork");
    assert_page_has("search('fetch')", "25.0% in 1 function");
    browser_json("clickOn('#legend button', 'network')");
    assert_page_has("textOf('#matches')", "100.0% in 1 function");
    browser_json("search(''); clickOn('#tabs button', 'Waits')");
    assert_contains(browser_text("textOf('#table-view')"), "0.15 sheld uplock");
    browser_press("e");
    assert_page_has("textOf('#legend')", "");
}

START_TEST(few_samples_are_marked_and_a_phone_shows_all)
{
    check_rough_shares();
    browser_set_width(390);
    assert_page_has("cutTexts()", "");
    check_too_many_histories();
    check_states();
    browser_quit();
}

START_TEST(branch_history_is_that_of_report_and_annotate)
{
    run_ok(SPROF("record", "-e", "cpu-clock:u", "--branches", "step", "--step-share", "90", "--",
                 (WORKLOAD("odds")), "15"));
    export_and_open();
    browser_json("clickOn('#tabs button', 'Branches')");
    assert_matches_text("cellDifferences('#table-view', ",
                        SPROF("report", "--by", "branch", "--top", "all"));
    assert_contains(browser_text("rowsOf('#table-view', 'Kind', 'To')"), "indirect call seldom");
    assert_contains(browser_text("textOf('#table-view .warn')"), "the branch history is stepped");

    browser_json("clickOn('#tabs button', 'Fields')");
    assert_matches_text("cellDifferences('#table-view', ",
                        SPROF("report", "--by", "field", "--top", "all"));

    browser_json("clickOn('#tabs button', 'Paths')");
    assert_matches_text("unprinted(", SPROF("report", "--by", "path", "--top", "all"));
    assert_contains(browser_text("textOf('#table-view')"), "call one_in_four");

    browser_json("clickOn('#tabs button', 'Functions'); clickOn('#table-view tbody tr', 'play');"
                 "clickOn('#detail button', 'Disassembly')");
    const char *listing = browser_text("textOf('#table-view [aria-current]')");
    assert_contains(listing, "Runs");
    assert_contains(run_ok(SPROF("annotate", "play")).out, listing);
    browser_drag("lanes", 0.1, 0.5, 35);
    assert_contains(browser_text("textOf('#table-view .warn')"),
                    "the selection does not filter it");

    browser_set_width(390);
    for (const char *const *key = ARGV("4", "5", "7"); *key; key++) {
        browser_press(*key);
        assert_page_has("cutTexts()", "");
    }
    browser_quit();
}

START_TEST(a_real_profile_has_the_numbers_of_the_report)
{
    run_ok(SPROF("record", "-e", "cpu-clock", "-F", "4999", "--", (WORKLOAD("one_inline"))));
    /* So that the report has the page's kernel addresses. */
    run_ok(SPROF("pack", "-o", "sprof.data"));
    export_and_open();
    static const char *const views[][2] = {{"3", "function"}, {"4", "line"}, {"5", "block"}};
    for (size_t i = 0; i < SPROF_COUNT_OF(views); i++) {
        browser_press(views[i][0]);
        assert_table_is("#table-view", "cpu-clock", REPORT("--by", views[i][1]));
        assert_shares_are("#table-view", "--by", views[i][1]);
    }

    const json_t *hottest =
        json_array_get(json_object_get(run_json(REPORT("--by", "line")), "rows"), 0);
    browser_press("4");
    browser_press("Enter");
    assert_page_has("textOf('.source [aria-current] .code').trim()",
                    json_string_value(json_object_get(hottest, "source")));
    assert_page_has("textOf('.source [aria-current] td')",
                    browser_text("textOf('#table-view tbody td')"));

    run_ok(SPROF("record", "-e", "cpu-clock", "--", (WORKLOAD("own_lines"))));
    export_and_open();
    /* Most of its time is in templates, which only the shortened names spell so. */
    ck_assert_double_gt(strtod(browser_text("search('<...>')"), NULL), 50);
    /* A file's name finds the same functions in the graph as in the table. */
    const char *in_graph = browser_text("search('own_lines.c').split(' ')[2]");
    browser_press("3");
    assert_page_has("textOf('#matches').split(' ')[0]", in_graph);
    run_ok(SPROF("export", "--format", "html", "--own-code", "-o", "own.html"));
    browser_open("own.html");
    browser_press("4");
    assert_table_is("#table-view", "cpu-clock", REPORT("--own-code", "--by", "line"));
    browser_quit();
}

START_TEST(hostile_names_stay_text)
{
    static const char *const names[] = {"</script><script>document.title='x'</script>",
                                        "<img src=x onerror=alert(1)>", "\"'\\&amp;{{data}}",
                                        "__proto__", "caf\xc3\xa9<T>(int)"};
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->thread.name = "<!--<script>";
    for (unsigned i = 0; i < SPROF_COUNT_OF(names); i++)
        synthetic_add(recording, names[i], 10 - i);
    synthetic_add(recording, "<b>.so!bad\xff\n", 2);
    synthetic_add(recording, "app!<!--<script>", 1);
    synthetic_finish(recording);
    export_and_open();

    browser_press("3");
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++) {
        browser_press("Enter");
        assert_page_has("textOf('#detail h2')", names[i]);
        browser_press("ArrowDown");
    }
    assert_contains(browser_text("rowsOf('#table-view', 'Function', 'Module')"),
                    "bad\\xff\\x0a <b>.so, <!--<script> app");
    assert_contains(browser_text("textOf('.lane')"), "<!--<script>");
    assert_page_has("`${document.scripts.length} ${document.images.length} ${document.title}`",
                    "2 0 sprof.data - sprof");
    assert_contains(browser_text("document.querySelector('[http-equiv]').content"),
                    "default-src 'none'; script-src 'sha256-");
    browser_quit();
}

static void record_run(const char *path, const char *hot_stack, unsigned hot_samples)
{
    struct synthetic *recording = synthetic_start(path);
    /* With one start, they would be copies of each other. */
    recording->run.tallies[SPROF_RUN_START_NS].value -= (unsigned char)path[1];
    synthetic_add(recording, hot_stack, hot_samples);
    synthetic_add(recording, "main|steady", 400);
    synthetic_finish(recording);
}

START_TEST(a_diff_shows_absolute_costs_and_verdicts)
{
    record_run("a1", "main|</script>", 995);
    record_run("a2", "main|</script>", 1005);
    record_run("b1", "main|new", 200);
    record_run("b2", "main|new", 200);
    record_run("b3", "main|new", 200);
    run_ok(SPROF("diff", "--format", "html", "-o", "diff.html", "--before", "a1", "a2", "--after",
                 "b1", "b2", "b3"));
    browser_open("diff.html");
    assert_contains(browser_text("textOf('#summary')"), "1.40 s → 600 ms, -57.1%");
    assert_page_has("rowsOf('#detail', 'Function', 'Self', 'Self change')",
                    "</script> 1.00 s → 0 -100.0% less, new 0 → 200 ms new more, main - -, "
                    "steady 400 ms → 400 ms +0.0% noise");
    assert_contains(browser_text("rowsOf('#detail', 'Function', 'Total', 'Total change')"),
                    "main 1.40 s → 600 ms -57.1% less");
    browser_json("clickOn('#detail tbody tr', 'main')");
    assert_page_has("textOf('.chosen p')", "Self: no samples");
    assert_page_has(FLAME_STATUS, "main: total on this path 1.40 s → 600 ms, -57.1%");
    assert_page_has("hueAt('flame', 0.45, 45) + hueAt('flame', 0.98, 45)", "bluered");
    assert_contains(
        run_ok(
            SPROF("diff", "--order", "total", "--before", "a1", "a2", "--after", "b1", "b2", "b3"))
            .out,
        browser_text("textOf('.chosen .less').match(/\\((.*)\\)/)[1] + '     less  app     main'"));
    assert_page_has("search('nothing')", "No match");
    assert_page_has("search('/[/').split(':')[0]", "Invalid expression");
    assert_page_has("search('new')", "total 0 → 200 ms, new in 1 function");
    browser_press("Escape");
    browser_drag("flame", 0.1, 0.1, 45);
    assert_page_has(FLAME_STATUS, "</script>: total on this path 1.00 s → 0, -100.0%");
    browser_press("ArrowRight");
    assert_page_has(FLAME_STATUS, "steady: total on this path 400 ms → 400 ms, +0.0%");
    assert_page_has("textOf('#detail [aria-current] .rest')", "steady");
    assert_page_has("hueAt('flame', 0.45, 45) + hueAt('flame', 0.98, 45)", "bluered");
    browser_press("e");
    browser_drag("flame", 0.7, 0.7, 45);
    assert_page_has(FLAME_STATUS, "new: total on this path 0 → 200 ms, new");
    browser_press("2");
    browser_reload();
    assert_page_has(FLAME_STATUS, "new: self 0 → 200 ms, new");
    assert_page_has("document.querySelector('select').value", "after");
    browser_set_width(390);
    assert_page_has("cutTexts()", "");

    run_ok(SPROF("diff", "--format", "html", "--top", "1", "-o", "top.html", "a1", "b1"));
    browser_open("top.html");
    assert_contains(browser_text("textOf('#summary')"), "2 of 3 in self, 3 of 4 in total");
    assert_page_has("rowsOf('#detail', 'Function')", "</script>");
    browser_quit();

    assert_contains(run_program(SPROF("diff", "--format", "html", "-o", "a1", "a1", "b1")).err,
                    "a1 is a recording");
    ck_assert_int_eq(
        run_program(SPROF("diff", "--format", "html", "--by", "line", "a1", "b1")).status, 2);
}

START_TEST(a_refusal_leaves_the_old_file)
{
    record_two_threads();
    put_text_file("old", "precious");
    ck_assert_int_eq(run_program(SPROF("export", "--format", "bolt", "-o", "old")).status, 1);
    ck_assert_str_eq(file_contents("old", NULL), "precious");
    ck_assert_int_eq(run_program(SPROF("export", "--format", "bolt", "-o", "new")).status, 1);
    ck_assert_int_ne(access("new", F_OK), 0);

    assert_contains(run_program(SPROF("export", "--format", "html", "-o", "/dev/full")).err,
                    "cannot write /dev/full: No space left");
    assert_contains(run_program(SPROF("export", "--format", "html", "-o", "no/page.html")).err,
                    "cannot create no/page.html: No such file");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_view_shows_the_known_costs);
    tcase_add_test(tests, a_real_profile_has_the_numbers_of_the_report);
    tcase_add_test(tests, few_samples_are_marked_and_a_phone_shows_all);
    if (!sprof_step_unsupported_arch)
        tcase_add_test(tests, branch_history_is_that_of_report_and_annotate);
    tcase_add_test(tests, hostile_names_stay_text);
    tcase_add_test(tests, a_diff_shows_absolute_costs_and_verdicts);
    tcase_add_test(tests, a_refusal_leaves_the_old_file);
}
