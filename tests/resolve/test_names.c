#include <stdio.h>
#include <string.h>

#include "harness/random.h"
#include "harness/suite.h"
#include "resolve/names.h"
#include "resolve/paths.h"
#include "resolve/ranges.h"

static const struct {
    const char *symbol;
    const char *name;
    const char *short_name;
} symbols[] = {
    {"parse.part.0.cold", "parse", NULL},
    {"memcpy@@GLIBC_2.14", "memcpy", NULL},
    {"main.coldStart", "main.coldStart", NULL},
    {"main._omp_fn.0", "main._omp_fn.0", NULL},
    {"_Znonsense", "_Znonsense", NULL},
    {"_ZNSt6vectorIiSaIiEE9push_backERKi.isra.0",
     "std::vector<int, std::allocator<int> >::push_back(int const&)",
     "std::vector<...>::push_back(int const&)"},
    {"_ZlsIiEvR1ST_", "operator<< <int>(S&, int)", "operator<< <...>(S&, int)"},
    {"_ZN12_GLOBAL__N_11SclEv", "(anonymous namespace)::S::operator()()",
     "(anonymous namespace)::S::operator()()"},
    {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()(int) const",
     "main::{lambda(int)#1}::operator()(int) const"},
    {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42", "core::fmt::write", "core::fmt::write"},
    {"_ZN42_$LT$Vec$LT$T$GT$$u20$as$u20$ops..Drop$GT$4drop17h0123456789abcdefE",
     "<Vec<T> as ops::Drop>::drop", "<Vec<...> as ops::Drop>::drop"},
    {"_RNvNtCs1234_5hello3sub4work", "hello::sub::work", "hello::sub::work"},
    {"_RNvCs1FGabc_5hello10CFGBuilder", "hello::CFGBuilder", "hello::CFGBuilder"},
    {"_RINvC1a1bFG0_EuE", "a::b::<for<'a, 'b> fn()>", "a::b::<...>"},
    {"_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1c", "_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1c", NULL},
    {"_RINvNtCs1234_0core3mem", "_RINvNtCs1234_0core3mem", NULL},
    {"_Z1hyyPKc", "h(unsigned long long, unsigned long long, char const*)", "h(...)"},
    {"_ZN1VIPFviEE1fEi", "V<void (*)(int)>::f(int)", "V<...>::f(int)"},
    {"P$H$_$TLIST_$__$$_FIND$LONGINT$$LONGINT", "H.TLIST.FIND", "H.TLIST.FIND"},
    {"P$H$_$OUTER$TLIST_$$_MIDDLE$$LONGINT", "H.OUTER.MIDDLE", "H.OUTER.MIDDLE"},
    {"SYSTEM$_$TINTERFACEDOBJECT_$__$$__RELEASE$$LONGINT", "SYSTEM.TINTERFACEDOBJECT._RELEASE",
     "SYSTEM.TINTERFACEDOBJECT._RELEASE"},
    {"SYSTEM_$$_$assign$OLEVARIANT$$LONGINT", "SYSTEM.assign", "SYSTEM.assign"},
    {"_$$_", "_$$_", NULL},
    {"_D4mill5Wheel5grindMFiZi", "mill.Wheel.grind(int)", "mill.Wheel.grind(int)"},
    {"_D4mill5grindFAiQcZv.part.0", "mill.grind(int[], int[])", "mill.grind(int[], int[])"},
    {"_Dmain", "D main", "D main"},
    {"_DYNAMIC", "_DYNAMIC", NULL},
    {"_D9short", "_D9short", NULL},
    {"_GLOBAL__I_mill", "global constructors keyed to mill", "global constructors keyed to mill"},
    {"_ada_mill", "mill", NULL},
    {"mill__grind", "mill__grind", NULL},
    {"camlStdlib__List__map_236", "Stdlib.List.map_236", NULL},
    {"camlM__a__b_88", "M.a__b_88", NULL},
    {"camlM__$3c$7c_81", "M.<|_81", NULL},
    {"camlStdlib__List.go$27_85", "Stdlib.List.go'_85", NULL},
    {"camlM.caf$c3$a9_1", "M.caf\xc3\xa9_1", NULL},
    {"camlM$add_12", "M.add_12", NULL},
    {"camlM$$$2b_12", "M.+_12", NULL},
    {"caml_call_gc", "caml_call_gc", NULL},
    {"camlCase", "camlCase", NULL},
};

START_TEST(symbols_become_names)
{
    struct sprof_name name;
    struct sprof_name shortened;
    bool was_mangled = sprof_name_from_symbol(&name, symbols[_i].symbol);
    ck_assert_str_eq(name.text, symbols[_i].name);
    ck_assert_int_eq(was_mangled, symbols[_i].short_name != NULL);
    sprof_name_shorten(&shortened, name.text, 0);
    if (was_mangled)
        ck_assert_str_eq(shortened.text, symbols[_i].short_name);
}

START_TEST(a_name_that_doubles_at_each_step_is_cut)
{
    char symbol[1024];
    char *end = stpcpy(symbol, "_Z1f1PIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        end += sprintf(end, "S_IS%c_S%c_E", *digit, *digit);
    struct sprof_name name;
    ck_assert(sprof_name_from_symbol(&name, symbol));
    ck_assert_uint_eq(strlen(name.text), SPROF_MAX_NAME);
    ck_assert_str_eq(name.text + SPROF_MAX_NAME - 3, "...");
}

START_TEST(a_d_name_that_doubles_at_each_step_is_left_alone)
{
    /* Each step maps the type so far to itself, which starts as far back as it is long. */
    char type[512] = "i";
    for (int step = 0; step < 60; step++) {
        size_t size = strlen(type);
        memmove(type + 1, type, size + 1);
        type[0] = 'H';
        sprintf(type + 1 + size, "Q%c%c", (int)('A' + size / 26), (int)('a' + size % 26));
    }
    char symbol[600];
    snprintf(symbol, sizeof(symbol), "_D1fF%sZv", type);
    struct sprof_name name;
    ck_assert(!sprof_name_from_symbol(&name, symbol));
    ck_assert_str_eq(name.text, symbol);
}

START_TEST(ada_names_are_demangled_on_request)
{
    struct sprof_name name;
    ck_assert(sprof_demangle_ada(&name, "mill__wheel__Oadd__2"));
    ck_assert_str_eq(name.text, "mill.wheel.\"+\"");
    ck_assert(!sprof_demangle_ada(&name, "NotAda"));
}

START_TEST(source_paths_are_joined_and_normalised)
{
    struct sprof_arena arena = {0};
    ck_assert_str_eq(sprof_source_path(&arena, "/no/build", "../src/.", "a.c"), "/no/src/a.c");
    ck_assert_str_eq(sprof_source_path(&arena, "/no/build", "/inc//", "a.h"), "/inc/a.h");
    ck_assert_str_eq(sprof_source_path(&arena, "/no", "src", "/../a b.c"), "/a b.c");
    ck_assert_str_eq(sprof_source_path(&arena, "./lib", "../../x", "a.c"), "../x/a.c");
    sprof_arena_clear(&arena);
}

START_TEST(ranges_agree_with_a_plain_search)
{
    uint64_t state = 1;
    for (int round = 0; round < 200; round++) {
        struct sprof_range all[12];
        struct sprof_ranges ranges = {0};
        for (uint32_t i = 0; i < SPROF_COUNT_OF(all); i++) {
            uint64_t start = next_random(&state) % 40;
            all[i] = (struct sprof_range){start, start + next_random(&state) % 20, i, i};
            ck_assert(sprof_ranges_add(&ranges, all[i]));
        }
        ck_assert(sprof_ranges_seal(&ranges));
        bool agree = true;
        for (uint64_t address = 0; address < 64; address++) {
            const struct sprof_range *best = NULL;
            for (size_t i = 0; i < SPROF_COUNT_OF(all); i++) {
                if (all[i].start <= address && address < all[i].end &&
                    (!best || all[i].start >= best->start))
                    best = &all[i];
            }
            const struct sprof_range *found = sprof_ranges_find(&ranges, address);
            agree &= best && found ? found->value == best->value : best == found;
        }
        ck_assert(agree);
        sprof_ranges_free(&ranges);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, symbols_become_names, 0, SPROF_COUNT_OF(symbols));
    tcase_add_test(tests, a_name_that_doubles_at_each_step_is_cut);
    tcase_add_test(tests, a_d_name_that_doubles_at_each_step_is_left_alone);
    tcase_add_test(tests, ada_names_are_demangled_on_request);
    tcase_add_test(tests, source_paths_are_joined_and_normalised);
    tcase_add_test(tests, ranges_agree_with_a_plain_search);
}
