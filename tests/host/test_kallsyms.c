#include "harness/suite.h"
#include "host/kallsyms_cache.h"

enum {
    AS_PARSED,
    FROM_CACHE
};

static const char *kernel_name(const struct sprof_kallsyms *table, uint64_t address)
{
    uint64_t start;
    uint64_t length;
    const char *name = sprof_kallsyms_find(table, address, &start, &length);
    return name ? name : "none";
}

START_TEST(kernel_symbols_have_bounds)
{
    struct sprof_kallsyms table = {0};
    ck_assert(sprof_kallsyms_parse(
        &table, strdup("1000 T _stext\n1000 T start\n1100 T __memcpy\n1100 T memcpy\n"
                       "90000 T _etext\n91000 D data\n"
                       "a00100 t xmit\t[net]\nf00000 t bpf_prog_1\t[bpf]\n")));
    if (_i == FROM_CACHE) {
        sprof_kallsyms_to_cache(&table, 7);
        sprof_kallsyms_clear(&table);
        sprof_kallsyms_from_cache(&table, 8);
        ck_assert_msg(table.symbols.count == 0, "took another boot's symbols");
        sprof_kallsyms_from_cache(&table, 7);
    }
    ck_assert_str_eq(kernel_name(&table, 0xfff), "none");
    ck_assert_str_eq(kernel_name(&table, 0x1000), "start");
    ck_assert_str_eq(kernel_name(&table, 0x8ffff), "memcpy");
    ck_assert_str_eq(kernel_name(&table, 0x90000), "none");
    ck_assert_str_eq(kernel_name(&table, 0xa00200), "xmit");
    ck_assert_str_eq(kernel_name(&table, 0xb00000), "none");
    ck_assert_str_eq(kernel_name(&table, 0xf00010), "bpf_prog_1");
    sprof_kallsyms_clear(&table);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, kernel_symbols_have_bounds, AS_PARSED, FROM_CACHE + 1);
}
