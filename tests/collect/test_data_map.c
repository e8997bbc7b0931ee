/* What addresses are in, above all where mremap has moved a block unannounced. The mappings are
 * this process's own; the records and the clock are made up. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/collector.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "host/live.h"
#include "support/clock.h"

enum {
    SIZE = 1 << 20
};

static uint64_t clock_ms = 1000;
static uint64_t tick_ms; /* at each reading */
static struct sprof_catalog *catalog;
static struct sprof_run run;
static struct sprof_collector *collector;
static struct sprof_error error;
static struct sprof_sample last;

static uint64_t now_ns(struct sprof_host *host)
{
    (void)host;
    clock_ms += tick_ms;
    return clock_ms * SPROF_NS_PER_MS;
}

static bool remember(void *context, const struct sprof_sample *sample, struct sprof_error *unused)
{
    (void)context, (void)unused;
    last = *sample;
    return true;
}

static void start(void)
{
    static struct sprof_host *host;
    host = sprof_live_host_new((struct sprof_live_host_options){.no_cache = true}, &run);
    host->ops.now_ns = now_ns;
    catalog = sprof_catalog_new();
    ck_assert(sprof_run_add_event(&run, &(struct sprof_event){.name = "page-faults"}));
    const struct sprof_collector_options options = {.host = host, .follows_data = true};
    collector = sprof_collector_new(&options, catalog, &run, (struct sprof_sink){NULL, remember});
    ck_assert(sprof_collector_scan(collector, getpid(), &error));
}

static void feed(uint64_t time_ms, struct sprof_record record)
{
    record.misc = PERF_RECORD_MISC_USER;
    record.pid = record.tid = getpid();
    record.time_ns = time_ms * SPROF_NS_PER_MS;
    ck_assert(sprof_collector_take(collector, &record, 0, &error));
}

static uint64_t kind_at(uint64_t time_ms, const char *address)
{
    feed(time_ms, (struct sprof_record){PERF_RECORD_SAMPLE,
                                        .sample = {.ip = 1, .data_addr = (uintptr_t)address}});
    return sprof_catalog_attributes(catalog, last.attributes)->values[SPROF_ATTRIBUTE_DATA_KIND];
}

static void announce_file(uint64_t time_ms, const char *place, const char *path)
{
    feed(time_ms, (struct sprof_record){PERF_RECORD_MMAP,
                                        .mapping = {(uintptr_t)place, SIZE, .path = path}});
}

static char *map(int access, int fd)
{
    char *memory = mmap(NULL, SIZE, access, MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
    ck_assert(memory != MAP_FAILED);
    return memory;
}

static char *map_file(void)
{
    return map(PROT_READ, open("table", O_RDWR | O_CREAT, 0600));
}

static void move_heap_to(char *place)
{
    char *block = map(PROT_READ | PROT_WRITE, -1);
    ck_assert(mremap(block, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, place) == place);
}

START_TEST(a_moved_block_is_heap_from_the_look_on)
{
    char *file = map_file();
    char *other_file = map_file();
    map(PROT_READ | PROT_WRITE, -1);
    start();
    move_heap_to(file);
    ck_assert_uint_eq(kind_at(900, file), SPROF_DATA_MAPPING_OR_HEAP);
    ck_assert_uint_eq(kind_at(1001, file), SPROF_DATA_HEAP);
    ck_assert_uint_eq(kind_at(1002, other_file), SPROF_DATA_MAPPING);
}

START_TEST(memory_that_was_reserved_is_unknown_until_a_look)
{
    char *first = map(PROT_NONE, -1);
    char *second = map(PROT_NONE, -1);
    start();
    move_heap_to(first);
    ck_assert_uint_eq(kind_at(900, first), SPROF_DATA_HEAP);
    move_heap_to(second);
    ck_assert_uint_eq(kind_at(1001, second), SPROF_DATA_UNMAPPED);
    clock_ms = 1200;
    ck_assert_uint_eq(kind_at(1150, second), SPROF_DATA_HEAP);
}

START_TEST(a_file_that_goes_between_samples_is_forgotten)
{
    char *file = map_file();
    start();
    ck_assert_uint_eq(kind_at(900, file), SPROF_DATA_MAPPING);
    move_heap_to(file);
    clock_ms = 2000;
    ck_assert(sprof_collector_sweep(collector, &error));
    clock_ms = 3000;
    ck_assert_uint_eq(kind_at(2900, file), SPROF_DATA_HEAP);
}

START_TEST(a_file_that_has_gone_names_nothing)
{
    char *file = map_file();
    start();
    /* Reserved, so that nothing else of this process can come there. */
    ck_assert(mmap(file, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == file);
    kind_at(900, file);
    ck_assert_uint_eq(kind_at(1001, file), SPROF_DATA_UNMAPPED);
}

START_TEST(a_slow_look_changes_nothing_that_happened_during_it)
{
    char *file = map_file();
    char *heap = map(PROT_READ | PROT_WRITE, -1);
    start();
    move_heap_to(file);
    tick_ms = 100;
    kind_at(900, file);
    uint64_t during_ms = clock_ms - 50;
    ck_assert_uint_eq(kind_at(during_ms, file), SPROF_DATA_MAPPING_OR_HEAP);
    announce_file(during_ms, heap, "/new");
    ck_assert_uint_eq(kind_at(during_ms + 60, file), SPROF_DATA_HEAP);
    ck_assert_uint_eq(kind_at(during_ms + 60, heap), SPROF_DATA_MAPPING_OR_HEAP);
}

START_TEST(a_later_announcement_outlasts_a_look)
{
    char *heap = map(PROT_READ | PROT_WRITE, -1);
    start();
    ck_assert_uint_eq(kind_at(900, heap), SPROF_DATA_HEAP);
    announce_file(1010, heap, "/new");
    /* The next look finds no such file. */
    ck_assert_uint_eq(kind_at(1020, heap), SPROF_DATA_MAPPING_OR_HEAP);
}

START_TEST(where_blocks_move_a_file_needs_a_later_look_and_some_age)
{
    char *file = map_file();
    char *reserved = map(PROT_NONE, -1);
    map(PROT_READ | PROT_WRITE, -1);
    start();
    announce_file(800, file, keep(realpath("table", NULL)));
    ck_assert_uint_eq(kind_at(900, file), SPROF_DATA_MAPPING);
    move_heap_to(reserved);
    kind_at(910, reserved);
    ck_assert_uint_eq(kind_at(920, file), SPROF_DATA_MAPPING_OR_HEAP);
    /* This look is so slow that no other is due for a long time. */
    clock_ms = 3000;
    tick_ms = 100;
    ck_assert_uint_eq(kind_at(2900, file), SPROF_DATA_MAPPING);
    ck_assert_uint_eq(kind_at(4000, file), SPROF_DATA_MAPPING_OR_HEAP);
}

START_TEST(a_stack_may_start_where_an_arena_could)
{
    enum {
        ARENA = 64 << 20,
        GUARD = 64 << 10
    };
    char *space = mmap(NULL, 4L * ARENA, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *arena = space + -(uintptr_t)space % ARENA;
    char *next_arena = arena + ARENA;
    char *stack = next_arena + ARENA;
    ck_assert_int_eq(mprotect(arena, ARENA - GUARD, PROT_READ | PROT_WRITE), 0);
    ck_assert_int_eq(mprotect(next_arena, SIZE, PROT_READ | PROT_WRITE), 0);
    ck_assert_int_eq(mprotect(stack - SIZE, SIZE - GUARD, PROT_READ | PROT_EXEC), 0);
    ck_assert_int_eq(mprotect(stack, SIZE, PROT_READ | PROT_WRITE), 0);
    start();
    ck_assert_uint_eq(kind_at(900, next_arena), SPROF_DATA_HEAP);
    ck_assert_uint_eq(kind_at(901, stack), SPROF_DATA_STACK);
}

START_TEST(shared_memory_is_not_called_a_device)
{
    char *shared = mmap(NULL, SIZE, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    start();
    ck_assert_uint_eq(kind_at(900, shared), SPROF_DATA_MAPPING);
    uint64_t module =
        sprof_catalog_attributes(catalog, last.attributes)->values[SPROF_ATTRIBUTE_DATA_MODULE];
    ck_assert_str_eq(sprof_catalog_module(catalog, (uint32_t)module - 1)->path, "[shared memory]");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_moved_block_is_heap_from_the_look_on);
    tcase_add_test(tests, memory_that_was_reserved_is_unknown_until_a_look);
    tcase_add_test(tests, a_file_that_goes_between_samples_is_forgotten);
    tcase_add_test(tests, a_file_that_has_gone_names_nothing);
    tcase_add_test(tests, a_slow_look_changes_nothing_that_happened_during_it);
    tcase_add_test(tests, a_later_announcement_outlasts_a_look);
    tcase_add_test(tests, where_blocks_move_a_file_needs_a_later_look_and_some_age);
    tcase_add_test(tests, a_stack_may_start_where_an_arena_could);
    tcase_add_test(tests, shared_memory_is_not_called_a_device);
}
