/* What is passed on holds no argument of the command, and no real kernel address. */
#include "analysis/synthetic.h"
#include "e2e/browser.h"
#include "e2e/recorded.h"
#include "harness/files.h"

#define KERNEL_START UINT64_C(0xffffffff9a400000)
#define MODULE_START UINT64_C(0xffffffffc0123000)

static const struct {
    const char *command, *thread, *program, *shown_thread;
} titles[] = {
    {"/usr/bin/app --password hunter2", "V8 Worker", "app", "V8 Worker"},
    {"postgres: hunter2 db idle", "postgres: hunte", "postgres", "postgres"},
    {"app hunter2", "app hunter2", "app", "app"},
    {"node main.js hunter2", "srv -p hunter2", "node", "srv"},
    {"worker[hunter2]", "k=hunter2", "worker", "k"},
    {"db://u:hunter2@host/x", "db://u:hunter2@", "db", "db"},
    {"all processes", "kworker/0:1", "all processes", "kworker/0:1"},
};

static const char *exported(const char *format, const char *option)
{
    run_ok(SPROF("export", "--format", format, "-o", "out", option));
    if (strcmp(format, "pprof") == 0)
        return run_ok(ARGV("go", "tool", "pprof", "-raw", "out")).out;
    return file_contents("out", NULL);
}

static const char *const formats[] = {"folded", "pprof", "callgrind", "perf-script"};

static void record_title(int title)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    ck_assert(
        sprof_run_set_property(&recording->run, SPROF_PROPERTY_COMMAND, titles[title].command));
    recording->thread.name = recording->thread.process_name = titles[title].shown_thread;
    synthetic_add(recording, "main", 1);
    recording->thread.name = recording->thread.process_name = titles[title].thread;
    synthetic_add(recording, "main", 1);
    synthetic_finish(recording);
}

START_TEST(only_the_name_of_the_program_is_passed_on)
{
    record_title(_i);
    for (size_t i = 0; i < SPROF_COUNT_OF(formats); i++)
        ck_assert_msg(!strstr(exported(formats[i], NULL), "hunt"), "%s leaks", formats[i]);
    run_ok(SPROF("pack", "-o", "pack"));
    const struct recorded *pack = read_recorded("pack");
    ck_assert_str_eq(sprof_run_property(&pack->run, SPROF_PROPERTY_COMMAND), titles[_i].program);
    ck_assert_uint_eq(sprof_catalog_count(pack->catalog, SPROF_THREADS), 1);
    ck_assert_str_eq(sprof_catalog_thread(pack->catalog, 0)->name, titles[_i].shown_thread);
    ck_assert_str_eq(sprof_catalog_thread(pack->catalog, 0)->process_name, titles[_i].shown_thread);

    assert_contains(run_ok(SPROF("report")).out, titles[_i].command);
    assert_contains(exported("callgrind", "--arguments"), titles[_i].command);
    run_ok(SPROF("pack", "--arguments", "-o", "whole"));
    assert_contains(run_ok(SPROF("report", "whole")).out, titles[_i].command);
}

static bool page_leaks(const char *path)
{
    browser_open(path);
    return strstr(browser_text("document.documentElement.textContent"), "hunt");
}

START_TEST(pages_and_diffs_hold_no_arguments)
{
    record_title(2);
    run_ok(SPROF("export", "--format", "html", "-o", "plain.html"));
    ck_assert(!page_leaks("plain.html"));
    run_ok(SPROF("export", "--format", "html", "-o", "whole.html", "--arguments"));
    ck_assert(page_leaks("whole.html"));
    run_ok(SPROF("diff", "sprof.data", "sprof.data", "--format", "html", "-o", "diff.html"));
    ck_assert(!page_leaks("diff.html"));
    browser_quit();
    ck_assert_ptr_null(
        strstr(run_ok(SPROF("diff", "sprof.data", "sprof.data", "--by", "thread")).out, "hunt"));
}

static void add_kernel_code(struct synthetic *recording, uint32_t module, uint64_t address,
                            const char *name)
{
    if (name)
        sprof_catalog_add_attachment(recording->catalog,
                                     &(struct sprof_attachment){module, SPROF_ATTACH_SYMBOL,
                                                                address - 0x10, 0x3000, name,
                                                                strlen(name)});
    synthetic_add_location(recording, (struct sprof_location){address, module, 0}, 1);
}

/* Recordings of the first release do not say where the kernel starts. */
static void record_kernel(const char *path, uint64_t slide, bool says_start, const char *driver)
{
    struct synthetic *recording = synthetic_start(path);
    struct sprof_catalog *catalog = recording->catalog;
    uint64_t start = KERNEL_START + slide;
    uint32_t kernel = sprof_catalog_add_module(
        catalog, &(struct sprof_module){SPROF_MODULE_KERNEL, "[kernel]", .generation = slide});
    if (says_start)
        sprof_catalog_add_attachment(
            catalog, &(struct sprof_attachment){kernel, SPROF_ATTACH_KERNEL_TEXT, start - 0x400000,
                                                0x1400000, "", 0});
    add_kernel_code(recording, kernel, start + 0x1234, NULL);
    add_kernel_code(recording, kernel, start + 0x20010, "schedule");
    add_kernel_code(recording, kernel, start + 0xa00010, "memcpy");
    add_kernel_code(recording, kernel, start + 0xb00000, NULL);
    add_kernel_code(recording, kernel, MODULE_START + slide / 64, driver);
    add_kernel_code(recording, kernel, MODULE_START + slide / 32 + 0x500040, NULL);
    add_kernel_code(recording,
                    sprof_catalog_add_module(catalog, &(struct sprof_module){.path = "[unknown]"}),
                    start + 0x77, NULL);
    synthetic_finish(recording);
}

START_TEST(nothing_depends_on_where_the_kernel_was_loaded)
{
    const char *first[SPROF_COUNT_OF(formats) + 1];
    size_t pack_size;
    for (uint64_t boot = 0; boot < 2; boot++) {
        record_kernel("sprof.data", boot * 0x6200000, _i, "driver");
        for (size_t i = 0; i < SPROF_COUNT_OF(formats); i++) {
            const char *text = exported(formats[i], "--arguments");
            first[i] = boot == 0 ? text : first[i];
            ck_assert_str_eq(text, first[i]);
            ck_assert_msg(!strstr(text, "ffffff"), "%s", text);
        }
        run_ok(SPROF("pack", "-o", "pack"));
        const char *pack = file_contents("pack", &pack_size);
        first[SPROF_COUNT_OF(formats)] = boot == 0 ? pack : first[SPROF_COUNT_OF(formats)];
        ck_assert_mem_eq(pack, first[SPROF_COUNT_OF(formats)], pack_size);
    }
    assert_contains(first[0], _i ? "[kernel]+0x401234 1\n" : "[kernel]+0x1234 1\n");
    assert_contains(first[0], "driver 1\n");
    ck_assert_str_eq(run_ok(SPROF("export", "--format", "folded", "pack")).out, first[0]);
    assert_contains(run_ok(SPROF("report")).out, "[kernel]+0xffffffffa0601234");
}

START_TEST(packs_of_one_boot_keep_their_own_names)
{
    record_kernel("one", 0, true, "disk");
    record_kernel("two", 0, true, "network");
    run_ok(SPROF("pack", "one", "-o", "one"));
    run_ok(SPROF("pack", "two", "-o", "two"));
    const char *folded = run_ok(SPROF("export", "--format", "folded", "one", "two")).out;
    assert_contains(folded, "schedule 2\n");
    assert_contains(folded, "disk 1\n");
    assert_contains(folded, "network 1\n");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_the_name_of_the_program_is_passed_on, 0,
                        SPROF_COUNT_OF(titles));
    tcase_add_test(tests, pages_and_diffs_hold_no_arguments);
    tcase_add_loop_test(tests, nothing_depends_on_where_the_kernel_was_loaded, 0, 2);
    tcase_add_test(tests, packs_of_one_boot_keep_their_own_names);
}
