/* A static program holds all of libc's kinds of instruction; objdump is the judge. */
#include <inttypes.h>

#include "code/code.h"
#include "code/listing.h"
#include "history/branchy.h"
#include "load/load.h"

static struct sprof_input input;
static struct sprof_profile profile;
static struct sprof_code code;
static uint32_t module;

static void open_code(void)
{
    static const char *const paths[] = {"sprof.data"};
    struct perf_file file = {0};
    start_branchy_file(&file, BRANCHY, "cycles", (struct perf_event_attr){0});
    perf_add_sample(&file, (struct perf_sample){.ip = BRANCHY_BASE, .period = 1});
    perf_write(&file, paths[0]);
    input = INPUT(.paths = {paths, 1});
    struct sprof_error error;
    ck_assert(sprof_profile_load(&profile, &input, &(struct sprof_profile_needs){0}, &error));
    code = sprof_code_empty(&profile);
    module = sprof_catalog_location(profile.catalog, 0)->module;
}

static void close_code(void)
{
    ck_assert(!code.failed);
    sprof_code_clear(&code);
    sprof_profile_clear(&profile);
}

/* Check's assertions are too slow to make a hundred thousand times. */
#define require(condition, address)                                                                \
    do {                                                                                           \
        if (!(condition))                                                                          \
            ck_abort_msg("not " #condition " at 0x%" PRIx64, (address));                           \
    } while (0)

START_TEST(sizes_flows_and_targets_are_those_of_objdump)
{
    listing instructions = list_instructions(BRANCHY, "-d");
    size_t in_routines = 0;
    for (size_t i = 0; i + 1 < instructions.count; i++) {
        const struct listed *listed = &instructions.items[i];
        uint64_t offset = listed->address - BRANCHY_BASE;
        const struct sprof_routine *routine = sprof_code_routine(&code, module, offset);
        if (!routine)
            continue;
        const struct sprof_instruction *ours = sprof_routine_instruction(routine, offset);
        require(ours, listed->address);
        require(routine->offset_to_address == BRANCHY_BASE, listed->address);
        require(listed->address + ours->size <= listed[1].address, listed->address);
        require(ours->flow == listed->flow, listed->address);
        require((ours->has_target ? ours->target + BRANCHY_BASE : 0) == listed->target,
                listed->address);
        in_routines++;
    }
    ck_assert_uint_gt(in_routines, instructions.count * 9 / 10);
}
END_TEST

START_TEST(blocks_are_entered_at_their_start_and_left_at_their_end)
{
    listing instructions = list_instructions(BRANCHY, "-d");
    size_t checked = 0;
    for (size_t i = 0; i < instructions.count; i++) {
        const struct listed *listed = &instructions.items[i];
        struct sprof_block block;
        struct sprof_block target;
        if (listed->flow < SPROF_FLOW_CONDITIONAL ||
            !sprof_code_block(&code, module, listed->address - BRANCHY_BASE, &block))
            continue;
        require(block.last->offset + BRANCHY_BASE == listed->address, listed->address);
        if (sprof_code_block(&code, module, listed->target - BRANCHY_BASE, &target) &&
            target.routine == block.routine) {
            require(target.first->offset + BRANCHY_BASE == listed->target, listed->address);
            checked++;
        }
    }
    ck_assert_uint_gt(checked, 1000);
}
END_TEST

static struct sprof_block first_block_of_often(void)
{
    uint64_t address = list_instructions(BRANCHY, "--disassemble=often").items[0].address;
    struct sprof_block block;
    ck_assert(sprof_code_block(&code, module, address - BRANCHY_BASE, &block));
    return block;
}

START_TEST(an_increment_loads_once_and_can_be_split)
{
    struct sprof_block whole = first_block_of_often();
    size_t loads = 0;
    for (const struct sprof_instruction *at = whole.first; at < whole.last; at++)
        loads += at->loads;
    ck_assert_uint_eq(loads, 1);
    ck_assert_str_eq(sprof_code_text(&code, module, whole.last->offset).text, "ret");

    sprof_code_split(&code, module, whole.last->offset);
    ck_assert_ptr_eq(first_block_of_often().last, whole.last - 1);
}
END_TEST

START_TEST(there_is_no_code_outside_the_text)
{
    struct sprof_instruction instruction;
    ck_assert(!sprof_code_decode(&code, module, UINT64_MAX, &instruction));
    ck_assert(!sprof_code_decode(&code, module + 100, 0, &instruction));
    ck_assert_str_eq(sprof_code_text(&code, module, BRANCHY_LENGTH).text, "");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_code, close_code);
    tcase_add_test(tests, sizes_flows_and_targets_are_those_of_objdump);
    tcase_add_test(tests, blocks_are_entered_at_their_start_and_left_at_their_end);
    tcase_add_test(tests, an_increment_loads_once_and_can_be_split);
    tcase_add_test(tests, there_is_no_code_outside_the_text);
}
