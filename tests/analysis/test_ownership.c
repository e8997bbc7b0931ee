#include "analysis/ownership.h"
#include "harness/suite.h"

#define APP "/home/a/app"

static const struct {
    const char *module;
    const char *file;
    const char *own_dir;
    bool is_own;
} cases[] = {
    {APP, "/home/a/src/main.cc", NULL, true},
    {APP, "src/main.cc", NULL, true},
    {APP, "/library/main.cc", NULL, true},
    {"/usr/local/bin/app", "/usr/src/app/main.c", NULL, true},
    {APP, NULL, NULL, false},
    {APP, "/usr/include/c++/12/vector", NULL, false},
    {APP, "/usr/local/include/boost/any.hpp", NULL, false},
    {APP, "/opt/gcc/include/c++/14/vector", NULL, false},
    {APP, "/rustc/90c541806/library/core/src/ptr/mod.rs", NULL, false},
    {APP, "/home/a/.cargo/registry/src/serde/de.rs", NULL, false},
    {APP, "/home/a/go/pkg/mod/x/y.go", NULL, false},
    {APP, "/usr/lib/go-1.19/src/sort/sort.go", NULL, false},
    {"/usr/lib/libc.so.6", "malloc/malloc.c", NULL, false},
    {"/lib/libstdc++.so.6", "/build/gcc/new_op.cc", NULL, false},
    {APP, "/home/a/src/main.cc", "/home/a/src/", true},
    {APP, "/home/a/src2/main.cc", "/home/a/src", false},
    {"/usr/bin/python3", "Objects/listobject.c", "./Objects", true},
    {APP, "src/main.cc", ".", true},
    {"/usr/lib/libc.so.6", "malloc/malloc.c", ".", false},
};

START_TEST(judges_by_paths)
{
    struct sprof_catalog *catalog = sprof_catalog_new();
    struct sprof_function function = {
        .module = sprof_catalog_add_module(
            catalog, &(struct sprof_module){.kind = SPROF_MODULE_FILE, .path = cases[_i].module})};
    struct sprof_resolver *resolver = sprof_resolver_new(catalog, NULL);
    struct sprof_ownership ownership = sprof_ownership_of(
        catalog, resolver, (struct sprof_strings){&cases[_i].own_dir, cases[_i].own_dir != NULL});
    struct sprof_frame frame = {&function, cases[_i].file, 1};
    ck_assert_int_eq(sprof_is_own(&ownership, &frame), cases[_i].is_own);
    sprof_ownership_clear(&ownership);
    sprof_resolver_free(resolver);
    sprof_catalog_free(catalog);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, judges_by_paths, 0, SPROF_COUNT_OF(cases));
}
