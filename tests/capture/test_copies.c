/* Pieces as the BPF program writes them become a sample's registers, stack and chain. */
#include <string.h>

#include "bpf/piece.h"
#include "capture/copies.h"
#include "counter/setup.h"
#include "harness/suite.h"
#include "unwind/rule.h"

#define PAGE SPROF_COPY_PAGE_SIZE
#define FIRST_PAGE UINT64_C(0x7f0000000000)
#define SP (FIRST_PAGE + 0x800)
#define BOTTOM (SP - SPROF_RED_ZONE)

static struct sprof_copies copies;

static enum sprof_disposal pass(struct sprof_event_record *taken)
{
    struct sprof_error error;
    return sprof_copies_filter(&copies).check(&copies, taken, &error);
}

/* Each word of it holds its own address. */
static void send(uint32_t cpu, int32_t tid, uint16_t flags, uint64_t start, uint64_t end)
{
    struct {
        struct sprof_piece_header header;
        uint64_t words[SPROF_PIECE_SIZE / sizeof(uint64_t)];
    } piece = {.header = {.offset = start - BOTTOM, .size = end - start, .flags = flags}};
    piece.header.registers[SPROF_PIECE_SP] = SP;
    piece.header.registers[SPROF_PIECE_PC] = 0x1234;
    for (size_t i = 0; i < piece.header.size / sizeof(uint64_t); i++)
        piece.words[i] = start + i * sizeof(uint64_t);
    struct sprof_event_record taken = {
        .record = {.type = PERF_RECORD_SAMPLE,
                   .tid = tid,
                   .cpu = cpu,
                   .sample = {.raw = (void *)&piece,
                              .raw_size = sizeof(piece.header) + piece.header.size}},
        .event = SPROF_STACK_OUTPUT};
    ck_assert_int_eq(pass(&taken), SPROF_DISCARD);
}

static struct sprof_raw_sample sample_of(uint32_t cpu, int32_t tid)
{
    static const uint64_t kernel_chain[] = {PERF_CONTEXT_KERNEL, 0xffff0000};
    struct sprof_event_record taken = {
        .record = {.type = PERF_RECORD_SAMPLE,
                   .tid = tid,
                   .cpu = cpu,
                   .sample = {.callchain = kernel_chain, .callchain_count = 2}},
        .has_bpf_copy = true};
    ck_assert_int_eq(pass(&taken), SPROF_KEEP);
    return taken.record.sample;
}

static bool holds(const struct sprof_raw_sample *sample, uint64_t addr)
{
    struct sprof_span span = {SP - sample->red_zone_size, sample->stack - sample->red_zone_size,
                              sample->red_zone_size + sample->stack_size, sample->missing_pages};
    uint64_t word;
    if (!sprof_span_word(&span, addr, &word))
        return false;
    ck_assert_uint_eq(word, addr);
    return true;
}

START_TEST(a_page_that_could_not_be_read_is_never_filled_from_an_older_copy)
{
    send(0, 7, SPROF_PIECE_IS_FIRST, BOTTOM, FIRST_PAGE + 4 * PAGE);
    struct sprof_raw_sample whole = sample_of(0, 7);
    for (uint64_t addr = BOTTOM; addr < FIRST_PAGE + 4 * PAGE; addr += 8)
        ck_assert(holds(&whole, addr));

    send(0, 7, SPROF_PIECE_IS_FIRST, BOTTOM, FIRST_PAGE + PAGE);
    send(1, 8, SPROF_PIECE_IS_FIRST, BOTTOM, FIRST_PAGE + 2 * PAGE);
    send(0, 7, 0, FIRST_PAGE + 2 * PAGE, FIRST_PAGE + 3 * PAGE);
    struct sprof_raw_sample holed = sample_of(0, 7);
    for (uint64_t addr = BOTTOM - 8; addr < FIRST_PAGE + 4 * PAGE; addr += 8) {
        uint64_t page = (addr - FIRST_PAGE) / PAGE;
        ck_assert_int_eq(holds(&holed, addr), addr >= BOTTOM && (page == 0 || page == 2));
    }
    ck_assert(!holds(&holed, FIRST_PAGE + PAGE - 4));
    sprof_copies_clear(&copies);
}

START_TEST(a_copy_serves_one_sample_of_its_own_thread)
{
    send(0, 7, SPROF_PIECE_IS_FIRST, BOTTOM, FIRST_PAGE + PAGE);
    ck_assert_uint_eq(sample_of(1, 7).register_mask, 0);
    ck_assert_uint_ne(sample_of(0, 7).register_mask, 0);
    ck_assert_uint_eq(sample_of(0, 7).register_mask, 0);
    send(0, 7, SPROF_PIECE_IS_FIRST, BOTTOM, FIRST_PAGE + PAGE);
    ck_assert_ptr_null(sample_of(0, 8).stack);
    sprof_copies_clear(&copies);
}

START_TEST(a_limited_copy_gets_its_chain_after_the_kernels_frames)
{
    send(0, 7, SPROF_PIECE_IS_FIRST | SPROF_PIECE_IS_LIMITED, BOTTOM, FIRST_PAGE + PAGE);
    send(0, 7, SPROF_PIECE_IS_CHAIN, SP, SP + 16);
    struct sprof_raw_sample sample = sample_of(0, 7);
    const uint64_t expected[] = {
        PERF_CONTEXT_KERNEL, 0xffff0000, PERF_CONTEXT_USER, 0x1234, SP, SP + 8};
    ck_assert_uint_eq(sample.callchain_count, 6);
    ck_assert_mem_eq(sample.callchain, expected, sizeof(expected));
    ck_assert(!sample.stack_is_short);
    sprof_copies_clear(&copies);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_page_that_could_not_be_read_is_never_filled_from_an_older_copy);
    tcase_add_test(tests, a_copy_serves_one_sample_of_its_own_thread);
    tcase_add_test(tests, a_limited_copy_gets_its_chain_after_the_kernels_frames);
}
