/* Perf maps and jitdumps as they are really found: untidy, half written, rewritten or corrupt. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/random.h"
#include "harness/suite.h"
#include "jit/listing.h"
#include "support/file.h"

static struct sprof_code_index codes = {.memory_limit = 1 << 20};
static struct sprof_jit_listing listing;

static void open_listing(void)
{
    listing.fd = open("listing", O_RDWR | O_CREAT | O_APPEND, 0600);
}

static void append_bytes(const void *bytes, size_t size)
{
    ck_assert(sprof_write_all(listing.fd, bytes, size));
    ck_assert(sprof_jit_listing_read(&listing, &codes, SIZE_MAX));
}

static void append(const char *text)
{
    append_bytes(text, strlen(text));
}

static const char *name_at(uint64_t addr)
{
    const struct sprof_jit_code *code = sprof_code_index_newest(&codes, addr);
    return code ? code->name : "?";
}

START_TEST(untidy_lines_are_read_and_half_a_line_waits)
{
    append("\r\n\n1000 10 with space\r\n0x2FF0 0x20  wide \nnonsense\n-1 5 minus\n4000 10 hal");
    ck_assert_str_eq(name_at(0x100f), "with space");
    ck_assert_str_eq(name_at(0x1010), "?");
    ck_assert_str_eq(name_at(0x3008), "wide");
    ck_assert_str_eq(name_at(0x4000), "?");
    append("f\n5000 ffffffffffffffff huge\n");
    ck_assert_str_eq(name_at(0x4000), "half");
    ck_assert_str_eq(name_at(0x5000), "?");
}

START_TEST(a_long_line_is_cut_and_its_rest_is_no_entry)
{
    static char line[SPROF_LISTING_CHUNK + 1];
    snprintf(line, sizeof(line), "1000 10 x%0*d", SPROF_LISTING_CHUNK - 9, 0);
    append(line);
    append("2000 10 rest\n3000 10 next\n");
    ck_assert_uint_eq(strlen(name_at(0x1000)), SPROF_MAX_JIT_NAME);
    ck_assert_str_eq(name_at(0x2000), "?");
    ck_assert_str_eq(name_at(0x3000), "next");
}

START_TEST(a_rewritten_map_is_read_from_its_start)
{
    append("1000 10 one\n");
    ck_assert_int_eq(ftruncate(listing.fd, 0), 0);
    append("2000 10 two\n1000 10 one\n");
    ck_assert_str_eq(name_at(0x2000), "two");
    ck_assert_uint_eq(sprof_code_index_layer(&codes, 0x1000, 1), 0);
}

START_TEST(memory_is_bounded)
{
    for (int i = 0; i < 30000; i++) {
        struct sprof_jit_code code = {0x1000, 16, .name = i % 2 ? "odd" : "even"};
        ck_assert(sprof_code_index_add(&codes, &code));
    }
    ck_assert(!codes.is_full);
    for (uint64_t i = 0; i < 30000; i++)
        ck_assert(sprof_code_index_add(&codes, &(struct sprof_jit_code){i << 12, 1, .name = "f"}));
    ck_assert(codes.is_full);
    ck_assert_uint_le(codes.memory, codes.memory_limit + 1000);
}

START_TEST(random_jitdump_records_do_no_harm)
{
    listing.is_dump = true;
    append_bytes((uint32_t[10]){0x4A695444, 1, 40}, 40);
    uint64_t seed = 5;
    for (int i = 0; i < 2000; i++) {
        uint64_t words[12];
        for (size_t j = 0; j < SPROF_COUNT_OF(words); j++)
            words[j] = next_random(&seed) >> (next_random(&seed) % 64);
        uint64_t size = 16 + next_random(&seed) % (sizeof(words) - 16);
        words[0] = next_random(&seed) % 3 | size << 32;
        append_bytes(words, size);
    }
    ck_assert_uint_eq(listing.offset, listing.size);
    append_bytes((uint64_t[2]){0}, 16);
    ck_assert(listing.is_corrupt);
}

START_TEST(a_finished_map_needs_no_last_newline)
{
    append("\357\273\2771000 10 first\n2000 10 last");
    ck_assert_str_eq(name_at(0x1000), "first");
    ck_assert_str_eq(name_at(0x2000), "?");
    listing.is_finished = true;
    append("");
    ck_assert_str_eq(name_at(0x2000), "last");
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_listing, NULL);
    tcase_add_test(tests, untidy_lines_are_read_and_half_a_line_waits);
    tcase_add_test(tests, a_long_line_is_cut_and_its_rest_is_no_entry);
    tcase_add_test(tests, a_rewritten_map_is_read_from_its_start);
    tcase_add_test(tests, memory_is_bounded);
    tcase_add_test(tests, random_jitdump_records_do_no_harm);
    tcase_add_test(tests, a_finished_map_needs_no_last_newline);
}
