/* Each way in which a stack can end, and input that makes no sense. */
#include <dwarf.h>

#include "harness/program.h"
#include "harness/random.h"
#include "harness/suite.h"
#include "support/elf_file.h"
#include "unwind/rule.h"
#include "unwind/tracee.h"

/* The scenario's frames, `main`, and three of libc's. */
enum {
    OUTER_FRAMES = 5
};

/* Stops a little way into the first function that is `depth` frames deep, in the scenario. */
static struct tracee *stop_at_depth(const char *program, const char *scenario, uint32_t depth)
{
    struct tracee *tracee = trace_scenario(program, scenario);
    while (tracee->caller_count + 1 >= OUTER_FRAMES)
        require(step_tracee(tracee), "it exited early");
    for (int steps_there = 0; steps_there < 20;) {
        require(step_tracee(tracee), "it exited early");
        steps_there = tracee->caller_count + 1 == depth ? steps_there + 1 : 0;
    }
    end_tracee(tracee);
    return tracee;
}

static void assert_unwinds_to(const struct tracee *tracee, uint32_t count, enum sprof_stack_end end)
{
    struct unwound unwound = unwind_tracee(tracee);
    assert_true_frames(tracee, &unwound);
    ck_assert_uint_eq(unwound.count, count);
    ck_assert_int_eq(unwound.end, end);
}

static struct tracee *stop_under_alloca(void)
{
    return stop_at_depth(WORKLOAD("hard_stacks"), "alloca", OUTER_FRAMES + 2);
}

START_TEST(frame_pointers_continue_past_the_copy)
{
    struct tracee *tracee = stop_at_depth(WORKLOAD("hard_stacks_fp"), "huge", OUTER_FRAMES + 5);
    tracee->now.sample.stack_size = 16 << 10;
    assert_unwinds_to(tracee, 8, SPROF_STACK_WHOLE);
    tracee->now.sample.callchain_count = 0;
    assert_unwinds_to(tracee, 2, SPROF_STACK_CUT_COPY);
}

START_TEST(copy_ends_without_frame_pointers)
{
    struct tracee *tracee = stop_at_depth(WORKLOAD("hard_stacks"), "huge", OUTER_FRAMES + 5);
    tracee->now.sample.stack_size = 40 << 10;
    assert_unwinds_to(tracee, 3, SPROF_STACK_CUT_COPY);
}

START_TEST(generated_code_is_passed_by_its_frame_pointer)
{
    struct tracee *tracee = stop_at_depth(WORKLOAD("hard_stacks"), "jit", OUTER_FRAMES + 3);
    assert_unwinds_to(tracee, OUTER_FRAMES + 3, SPROF_STACK_WHOLE);
    tracee = stop_at_depth(WORKLOAD("hard_stacks_fp"), "frameless_jit", OUTER_FRAMES + 3);
    assert_unwinds_to(tracee, 2, SPROF_STACK_CUT_NO_CFI);
}

START_TEST(limit_is_no_cut)
{
    struct tracee *tracee = stop_under_alloca();
    for (uint32_t limit = 0; limit <= OUTER_FRAMES + 2; limit++) {
        struct unwound unwound = unwind_sample(&tracee->process, &tracee->now.sample, limit);
        ck_assert_uint_eq(unwound.count, limit);
        ck_assert_int_eq(unwound.end,
                         limit < OUTER_FRAMES + 2 ? SPROF_STACK_LIMITED : SPROF_STACK_WHOLE);
    }
}

/* As with a sample in the kernel, or a precise one. */
START_TEST(registers_say_where_to_start)
{
    struct tracee *tracee = stop_under_alloca();
    tracee->now.sample.ip = tracee->callers[1].frame.runtime_addr;
    assert_unwinds_to(tracee, OUTER_FRAMES + 2, SPROF_STACK_WHOLE);
}

START_TEST(unknown_registers_matter_only_when_needed)
{
    struct tracee *tracee = stop_under_alloca();
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++) {
        if (sprof_arch_callee_saved[i] != SPROF_REG_FP)
            *sampled_register(tracee, sprof_arch_callee_saved[i]) = UINT64_MAX;
    }
    assert_unwinds_to(tracee, OUTER_FRAMES + 2, SPROF_STACK_WHOLE);
    *sampled_register(tracee, SPROF_REG_FP) = UINT64_MAX;
    assert_unwinds_to(tracee, 2, SPROF_STACK_CUT_NO_REGISTERS);
}

START_TEST(program_of_32_bits_keeps_its_leaf)
{
    struct tracee *tracee = stop_under_alloca();
    tracee->now.sample.register_abi = PERF_SAMPLE_REGS_ABI_32;
    assert_unwinds_to(tracee, 1, SPROF_STACK_CUT_NO_REGISTERS);
}

static void forget_rules(struct tracee *tracee, struct sprof_image *image)
{
    if (image->free_unwind_table)
        image->free_unwind_table(image->unwind_table);
    image->unwind_table = NULL;
    tracee->process.maps_version++;
}

START_TEST(missing_file_is_marked)
{
    struct tracee *tracee = stop_at_depth(WORKLOAD("hard_stacks"), "noreturn", OUTER_FRAMES + 2);
    struct sprof_image *image =
        sprof_process_mapping(&tracee->process, tracee->now.sample.ip)->image;
    forget_rules(tracee, image);
    keep(image->elf);
    image->elf = NULL;
    assert_unwinds_to(tracee, 1, SPROF_STACK_CUT_NO_FILE);
}

START_TEST(only_libcs_start_is_a_root)
{
    static const char *const programs[] = {WORKLOAD("hard_stacks"), WORKLOAD("hard_stacks_static")};
    struct tracee *tracee = trace_scenario(programs[_i], "alloca");
    end_tracee(tracee);
    ck_assert_uint_ge(tracee->caller_count, 4);
    for (uint32_t i = 0; i < tracee->caller_count; i++)
        ck_assert_int_eq(
            sprof_unwind_is_root(test_unwinder(), &tracee->process, tracee->callers[i].frame),
            i < 3);
}

static uint64_t plausible_word(const struct tracee *tracee, uint64_t *seed)
{
    const struct sprof_mapping *mapping = sprof_process_next_mapping(&tracee->process, 0);
    for (size_t skipped = next_random(seed) % tracee->process.mapping_count; skipped > 0; skipped--)
        mapping = sprof_process_next_mapping(&tracee->process, mapping->end);
    switch (next_random(seed) % 5) {
    case 0:
        return next_random(seed);
    case 1:
        return mapping->start + next_random(seed) % (mapping->end - mapping->start);
    case 2:
        return tracee->callers[next_random(seed) % tracee->caller_count].frame.runtime_addr;
    default:
        return tracee->value[SPROF_REG_SP] + next_random(seed) % 160 * SPROF_WORD;
    }
}

static void assert_unwinding_ends(const struct sprof_process *process,
                                  const struct sprof_raw_sample *sample)
{
    struct unwound unwound = unwind_sample(process, sample, 64);
    require(unwound.count <= 64 && unwound.end < SPROF_STACK_END_COUNT, "no proper end");
    for (uint32_t i = 1; i < unwound.count; i++)
        require(sprof_process_mapping(process,
                                      unwound.items[i].runtime_addr - unwound.items[i].is_return),
                "frame %u is not in code", i);
}

static struct tracee *stop_in_handler(const char *program)
{
    struct tracee *tracee = trace_scenario(program, "signal");
    while (tracee->callers[tracee->caller_count - 1].frame.is_return)
        require(step_tracee(tracee), "it exited early");
    end_tracee(tracee);
    return tracee;
}

START_TEST(random_stacks_end)
{
    struct tracee *tracee = stop_in_handler(WORKLOAD("hard_stacks_fp"));
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        struct sprof_raw_sample sample = tracee->now.sample;
        uint64_t words[128];
        for (size_t i = 0; i < SPROF_COUNT_OF(words); i++)
            words[i] = plausible_word(tracee, &seed);
        for (unsigned i = 0; i < SPROF_REG_COUNT; i++)
            *sampled_register(tracee, i) = plausible_word(tracee, &seed);
        if (round % 8 != 0)
            *sampled_register(tracee, SPROF_REG_SP) = tracee->value[SPROF_REG_SP];
        for (size_t i = 1; i < sample.callchain_count; i++)
            tracee->now.chain[i] = plausible_word(tracee, &seed);
        /* It ends with the array, where a sanitizer sees any read too far. */
        sample.stack_size = next_random(&seed) % sizeof(words);
        sample.stack = (const uint8_t *)words + sizeof(words) - sample.stack_size;
        assert_unwinding_ends(&tracee->process, &sample);
    }
}

static const struct {
    const char *program;
    const char *section;
} damaged[] = {
    {WORKLOAD("hard_stacks"), ".eh_frame"},
    {WORKLOAD("hard_stacks"), ".eh_frame_hdr"},
    {WORKLOAD("hard_stacks_debug_frame"), ".debug_frame"},
};

START_TEST(corrupt_cfi_ends)
{
    struct tracee *tracee = stop_in_handler(damaged[_i].program);
    const struct sprof_mapping *mapping =
        sprof_process_mapping(&tracee->process, tracee->now.sample.ip);
    struct sprof_image *image = mapping->image;
    /* libelf hands every reader this same buffer. */
    Elf_Data *data = elf_rawdata(sprof_elf_section(image->elf, damaged[_i].section), NULL);
    ck_assert_ptr_nonnull(data);
    uint8_t *bytes = data->d_buf;
    uint8_t *intact = memcpy(keep(malloc(data->d_size)), bytes, data->d_size);
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        forget_rules(tracee, image);
        memcpy(bytes, intact, data->d_size);
        for (int i = 0; i <= round % 32; i++)
            bytes[next_random(&seed) % data->d_size] = (uint8_t)next_random(&seed);
        for (uint64_t pc = mapping->start + round % 24; pc < mapping->end; pc += 24) {
            *sampled_register(tracee, SPROF_REG_PC) = pc;
            assert_unwinding_ends(&tracee->process, &tracee->now.sample);
        }
    }
}

#ifdef __x86_64__
/* Rewrites the expression by which GNU ld describes the PLT, to loop and to overflow a division. */
START_TEST(harmful_expressions_are_refused)
{
    enum {
        LENGTH = 11
    };
    static const uint8_t original[] = {DW_CFA_def_cfa_expression, LENGTH, DW_OP_breg7, 8,
                                       DW_OP_breg16};
    static const uint8_t harmful[][LENGTH] = {
        {DW_OP_skip, 0xfd, 0xff, DW_OP_nop, DW_OP_nop, DW_OP_nop, DW_OP_nop, DW_OP_nop, DW_OP_nop,
         DW_OP_nop, DW_OP_nop},
        {DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, DW_OP_const1s, 0xff, DW_OP_div, DW_OP_nop,
         DW_OP_nop, DW_OP_nop, DW_OP_nop},
    };
    struct tracee *tracee = stop_under_alloca();
    const struct sprof_mapping *mapping =
        sprof_process_mapping(&tracee->process, tracee->now.sample.ip);
    Elf *elf = mapping->image->elf;
    Elf_Data *data = elf_rawdata(sprof_elf_section(elf, ".eh_frame"), NULL);
    uint8_t *found = memmem(data->d_buf, data->d_size, original, sizeof(original));
    ck_assert_ptr_nonnull(found);
    memcpy(found + 2, harmful[_i], LENGTH);
    forget_rules(tracee, mapping->image);

    uint64_t first_stub = elf64_getshdr(sprof_elf_section(elf, ".plt"))->sh_offset + 16;
    *sampled_register(tracee, SPROF_REG_PC) = mapping->start - mapping->offset + first_stub;
    struct unwound unwound = unwind_tracee(tracee);
    ck_assert_uint_eq(unwound.count, 1);
    ck_assert_int_eq(unwound.end, SPROF_STACK_CUT_NO_CFI);
}
#endif

void add_tests(TCase *tests)
{
    tcase_add_test(tests, frame_pointers_continue_past_the_copy);
    tcase_add_test(tests, copy_ends_without_frame_pointers);
    tcase_add_test(tests, generated_code_is_passed_by_its_frame_pointer);
    tcase_add_test(tests, limit_is_no_cut);
    tcase_add_test(tests, registers_say_where_to_start);
    tcase_add_test(tests, unknown_registers_matter_only_when_needed);
    tcase_add_test(tests, program_of_32_bits_keeps_its_leaf);
    tcase_add_test(tests, missing_file_is_marked);
    tcase_add_loop_test(tests, only_libcs_start_is_a_root, 0, 2);
    tcase_add_test(tests, random_stacks_end);
    tcase_add_loop_test(tests, corrupt_cfi_ends, 0, SPROF_COUNT_OF(damaged));
#ifdef __x86_64__
    tcase_add_loop_test(tests, harmful_expressions_are_refused, 0, 2);
#endif
}
