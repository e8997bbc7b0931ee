/* Derives the rules of the stripped C library from its instructions, and compares with its CFI. */
#include <dlfcn.h>
#include <fcntl.h>

#include "harness/program.h"
#include "harness/suite.h"
#include "support/elf_file.h"
#include "unwind/cfi.h"
#include "unwind/entries.h"

#ifdef __x86_64__
struct comparison {
    Dwarf_CFI *cfi;
    uint64_t start;
    bool *is_derived; /* for each byte of .text */
    uint64_t agreeing;
    uint64_t differing;
};

static int slot_of(const struct sprof_rule *rule, uint16_t number)
{
    for (size_t i = 0; i < rule->saved_count; i++) {
        if (rule->saved[i].number == number)
            return rule->saved[i].words;
    }
    return 0;
}

static bool differs(const struct sprof_rule *derived, const struct sprof_rule *stated)
{
    for (size_t i = 0; i < derived->saved_count; i++) {
        int slot = slot_of(stated, derived->saved[i].number);
        if (slot != 0 && slot != derived->saved[i].words)
            return true;
    }
    return derived->cfa_offset != stated->cfa_offset;
}

static void compare(void *context, uint64_t elf_addr, uint64_t length,
                    const struct sprof_rule *derived)
{
    struct comparison *comparison = context;
    for (uint64_t addr = elf_addr; addr < elf_addr + length;) {
        struct sprof_rule stated = {0};
        uint64_t row = 1;
        bool is_stated = sprof_cfi_rule(comparison->cfi, addr, &stated, &row);
        row = SPROF_MIN(row, elf_addr + length - addr);
        if (is_stated && stated.kind == SPROF_RULE_OFFSETS &&
            stated.cfa_register == derived->cfa_register) {
            *(differs(derived, &stated) ? &comparison->differing : &comparison->agreeing) += row;
        }
        memset(comparison->is_derived + (addr - comparison->start), true, row);
        addr += row;
    }
}

START_TEST(rules_agree_with_the_compilers)
{
    Dl_info libc;
    ck_assert(dladdr(dlsym(RTLD_NEXT, "getppid"), &libc));
    struct sprof_image image = {.fd = open(libc.dli_fname, O_RDONLY | O_CLOEXEC)};
    Elf *elf = image.elf = sprof_elf_from_fd(image.fd, ELF_C_READ);
    const Elf64_Shdr *code = elf64_getshdr(sprof_elf_section(elf, ".text"));
    struct comparison comparison = {.cfi = dwarf_getcfi_elf(elf),
                                    .start = code->sh_addr,
                                    .is_derived = keep(calloc(code->sh_size, sizeof(bool)))};
    struct sprof_text text = {.image = &image};
    struct sprof_entries entries = {0};
    for (uint64_t offset = 0; offset < code->sh_size; offset += 61) {
        struct sprof_entry_search search = {
            code->sh_addr + offset, code->sh_addr, code->sh_addr + code->sh_size, 0, true, false};
        struct sprof_function_start start;
        while (!comparison.is_derived[offset] && sprof_next_entry(&entries, &text, &search, &start))
            sprof_follow_flow(&text, start, (struct sprof_rule_sink){compare, &comparison});
    }
    ck_assert_uint_gt(comparison.agreeing, code->sh_size / 2);
    /* The CFI of some of its assembly is wrong. */
    ck_assert_uint_lt(comparison.differing, comparison.agreeing / 1000);
    sprof_entries_free(&entries);
    sprof_text_close(&text);
    dwarf_cfi_end(comparison.cfi);
    elf_end(elf);
}
#endif

void add_tests(TCase *tests)
{
    (void)tests;
#ifdef __x86_64__
    tcase_add_test(tests, rules_agree_with_the_compilers);
#endif
}
