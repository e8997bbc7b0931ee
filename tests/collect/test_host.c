/* What the collector asks of its host, shown with a made-up one. */
#include <unistd.h>

#include "collect/collector.h"
#include "harness/suite.h"
#include "host/past.h"
#include "host/scan.h"
#include "support/clock.h"
#include "unwind/unwind.h"

enum {
    PID = 7,
    CODE = 0x1000
};

static struct sprof_past_host machine;
static const char *now_mapped = "/none/first";
static int scans;
static int probes;
static int cut_probes;
static int kept_files;

static struct sprof_catalog *catalog;
static struct sprof_run run;
static struct sprof_collector *collector;
static struct sprof_error error;
static struct sprof_sample last;

static bool scan(struct sprof_host *host, struct sprof_tasks *tasks, int32_t pid)
{
    (void)host;
    scans++;
    const struct sprof_record record = {PERF_RECORD_MMAP, .pid = pid, .tid = pid,
                                        .mapping = {CODE, CODE, 0, now_mapped, .executable = true}};
    return sprof_tasks_apply(tasks, &record);
}

static void probe_waiting_stacks(struct sprof_host *host, int32_t pid)
{
    (void)host;
    probes += pid == PID;
}

static bool keep_file(struct sprof_host *host, struct sprof_image *image, int32_t pid)
{
    (void)host, (void)image;
    kept_files += pid == PID;
    return true;
}

static bool remember(void *context, const struct sprof_sample *sample, struct sprof_error *unused)
{
    (void)context, (void)unused;
    last = *sample;
    return true;
}

static void start(void)
{
    machine = sprof_past_host(&run, NULL, false);
    machine.host.ops.scan = scan;
    machine.host.ops.probe_waiting_stacks = probe_waiting_stacks;
    machine.host.ops.keep_file = keep_file;
    catalog = sprof_catalog_new();
    ck_assert(sprof_run_add_event(&run, &(struct sprof_event){.name = "cycles"}));
    const struct sprof_collector_options options = {.host = &machine.host,
                                                    .max_callers = SPROF_ALL_CALLERS};
    collector = sprof_collector_new(&options, catalog, &run, (struct sprof_sink){NULL, remember});
}

static void feed(uint64_t time_ms, struct sprof_record record)
{
    record.misc = PERF_RECORD_MISC_USER;
    record.pid = record.tid = PID;
    record.time_ns = time_ms * SPROF_NS_PER_MS;
    ck_assert(sprof_collector_take(collector, &record, 0, &error));
}

static const char *module_sampled_at(uint64_t time_ms)
{
    feed(time_ms, (struct sprof_record){PERF_RECORD_SAMPLE, .sample.ip = CODE});
    uint32_t location = sprof_catalog_stack(catalog, last.stack)->location;
    return sprof_catalog_module(catalog, sprof_catalog_location(catalog, location)->module)->path;
}

START_TEST(a_loss_brings_one_rescan_and_at_most_one_a_second)
{
    start();
    ck_assert_str_eq(module_sampled_at(5000), "/none/first");
    now_mapped = "/none/second";
    ck_assert_str_eq(module_sampled_at(7000), "/none/first");
    feed(7001, (struct sprof_record){PERF_RECORD_LOST, .lost = 1});
    ck_assert_str_eq(module_sampled_at(7002), "/none/second");
    ck_assert_int_eq(scans, 2);

    feed(7003, (struct sprof_record){PERF_RECORD_LOST, .lost = 1});
    module_sampled_at(8000);
    ck_assert_int_eq(scans, 2);
    module_sampled_at(8003);
    module_sampled_at(20000);
    ck_assert_int_eq(scans, 3);
    ck_assert_int_eq(probes, 0);
}

START_TEST(attaching_scans_and_probes_once)
{
    start();
    ck_assert(sprof_collector_scan(collector, PID, &error));
    ck_assert_str_eq(module_sampled_at(5000), "/none/first");
    ck_assert_int_eq(scans, 1);
    ck_assert_int_eq(probes, 1);
}

START_TEST(a_file_is_kept_at_its_first_sample_only)
{
    start();
    ck_assert(sprof_collector_scan(collector, PID, &error));
    ck_assert_int_eq(kept_files, 0);
    module_sampled_at(5000);
    sprof_catalog_reset(catalog);
    ck_assert_str_eq(module_sampled_at(5001), "/none/first");
    ck_assert_int_eq(kept_files, 1);
}

static bool scan_this_process(struct sprof_host *host, struct sprof_tasks *tasks, int32_t pid)
{
    (void)host;
    return sprof_scan_process(tasks, pid, &run);
}

static void probe_cut_stack(struct sprof_host *host, const struct sprof_record *sample,
                            uint64_t missed_slot)
{
    (void)host, (void)sample, (void)missed_slot;
    cut_probes++;
}

/* In the middle of the caller, with none of its frame in the copy. */
__attribute__((noinline)) static enum sprof_stack_end end_with_empty_copy(bool is_short)
{
    uint64_t registers[64];
    for (size_t i = 0; i < SPROF_COUNT_OF(registers); i++)
        registers[i] = (uintptr_t)__builtin_return_address(0);
    const struct sprof_record record = {PERF_RECORD_SAMPLE,
                                        PERF_RECORD_MISC_USER,
                                        getpid(),
                                        getpid(),
                                        .time_ns = 1,
                                        .sample = {.ip = registers[0],
                                                   .register_abi = PERF_SAMPLE_REGS_ABI_64,
                                                   .register_mask = sprof_unwind_register_mask(),
                                                   .registers = registers,
                                                   .stack = (const uint8_t *)registers,
                                                   .stack_is_short = is_short}};
    ck_assert(sprof_collector_take(collector, &record, 0, &error));
    return sprof_catalog_stack_end(catalog, last.stack);
}

START_TEST(a_full_copy_is_counted_and_a_short_one_is_probed)
{
    start();
    machine.host.ops.scan = scan_this_process;
    machine.host.ops.probe_cut_stack = probe_cut_stack;
    ck_assert_int_eq(end_with_empty_copy(false), SPROF_STACK_CUT_COPY);
    ck_assert_int_eq(end_with_empty_copy(false), SPROF_STACK_CUT_COPY);
    ck_assert_int_eq(end_with_empty_copy(true), SPROF_STACK_CUT_PAGE);
    ck_assert_uint_eq(sprof_collector_stack_counts(collector).built, 3);
    ck_assert_uint_eq(sprof_collector_stack_counts(collector).outgrew_copy, 2);
    ck_assert_int_eq(cut_probes, 1);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_loss_brings_one_rescan_and_at_most_one_a_second);
    tcase_add_test(tests, attaching_scans_and_probes_once);
    tcase_add_test(tests, a_file_is_kept_at_its_first_sample_only);
    tcase_add_test(tests, a_full_copy_is_counted_and_a_short_one_is_probed);
}
