/* The modules that every profile has: the kernel, the vDSO and libc. */
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include "resolve/fixture.h"
#include "support/file.h"

static void save_symbol(struct fixture fixture, uint64_t start, uint64_t length, const char *name)
{
    fixture_attach(fixture, (struct sprof_attachment){0, SPROF_ATTACH_SYMBOL, start, length, name,
                                                      strlen(name)});
}

static const char *name_at(struct fixture fixture, uint64_t offset, bool is_return)
{
    const struct sprof_place *place = place_at(fixture, offset, is_return);
    return place->frames[place->frame_count - 1].function->name;
}

START_TEST(saved_symbols_name_the_kernel_within_their_bounds)
{
    const uint64_t base = 0xffffffff81000000;
    struct fixture fixture =
        fixture_for((struct sprof_module){.kind = SPROF_MODULE_KERNEL, .path = "[kernel]"}, NULL);
    save_symbol(fixture, base + 0x10, 0x10, "second.isra.0");
    save_symbol(fixture, base, 0x10, "first");
    ck_assert_str_eq(name_at(fixture, base + 0x10, false), "second");
    ck_assert_str_eq(name_at(fixture, base + 0x10, true), "first");
    ck_assert_str_eq(note_of(fixture), "");
    ck_assert_str_eq(name_at(fixture, base + 0x20, false), "[kernel]+0xffffffff81000020");
    assert_contains(note_of(fixture), "kallsyms");

    save_symbol(fixture, base + 0x40, 0x10, "first.cold");
    ck_assert_ptr_eq(place_at(fixture, base + 0x41, false)->frames[0].function,
                     place_at(fixture, base, false)->frames[0].function);
}

START_TEST(jit_names_lose_only_their_tier)
{
    struct fixture fixture =
        fixture_for((struct sprof_module){.kind = SPROF_MODULE_JIT, .path = "[jit]"}, NULL);
    save_symbol(fixture, 0x1000, 0x10, "JS:*run @scope/a.cold");
    ck_assert_str_eq(name_at(fixture, 0x1008, false), "JS:run @scope/a.cold");
}

START_TEST(the_vdso_is_named_from_its_image)
{
    const struct sprof_module module = {.kind = SPROF_MODULE_VDSO, .path = "[vdso]"};
    const ElfW(Ehdr) *image = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    const uint8_t *entry = dlsym(vdso, "__vdso_clock_gettime");
    if (!entry)
        entry = dlsym(vdso, "__kernel_clock_gettime");
    ck_assert_ptr_nonnull(entry);
    uint64_t offset = entry - (const uint8_t *)image;

    struct fixture fixture = fixture_for(module, NULL);
    fixture_attach(fixture, (struct sprof_attachment){.kind = SPROF_ATTACH_IMAGE,
                                                      .bytes = image,
                                                      .size = image->e_shoff +
                                                              image->e_shnum * image->e_shentsize});
    assert_contains(name_at(fixture, offset, false), "_clock_gettime");
    ck_assert_str_eq(note_of(fixture), "");

    struct fixture without_image = fixture_for(module, NULL);
    assert_contains(name_at(without_image, offset, false), "[vdso]+0x");
    assert_contains(note_of(without_image), "no readable image");
}

#ifdef __x86_64__
START_TEST(a_jump_names_its_target_only_when_it_is_the_only_one)
{
    static const char code[] =
        ".macro entry name, target\n.globl \\name\n.type \\name, @function\n"
        "\\name: jmp \\target\n.size \\name, . - \\name\n.endm\n"
        ".macro body name\n\\name: .cfi_startproc\nnop\nnop\nret\n.cfi_endproc\n.endm\n"
        "body own\nbody shared\nentry alone, own\nentry one, shared\nentry two, shared\n";
    write_whole_file("image.s", code, strlen(code));
    run_ok(
        ARGV("gcc", "-shared", "-nostdlib", "-s", "-Wl,-Ttext=0x1000", "image.s", "-o", "image"));
    struct sprof_attachment image = {.kind = SPROF_ATTACH_IMAGE};
    image.bytes = keep(sprof_read_file("image", SIZE_MAX, &image.size));
    struct fixture fixture =
        fixture_for((struct sprof_module){.kind = SPROF_MODULE_VDSO, .path = "[vdso]"}, NULL);
    fixture_attach(fixture, image);
    ck_assert_str_eq(name_at(fixture, 0x1002, false), "alone");
    ck_assert_str_eq(name_at(fixture, 0x1005, false), "[vdso]+0x1003");
}
#endif

START_TEST(libc_functions_have_the_names_that_callers_use)
{
    void *libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    static const char *const names[] = {"malloc", "free",   "read",  "clock_gettime",
                                        "qsort",  "printf", "raise", "pthread_mutex_lock"};
    Dl_info info;
    ck_assert(dladdr(dlsym(libc, "malloc"), &info));
    struct fixture fixture = fixture_for(module_of(info.dli_fname), NULL);
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++) {
        uint64_t offset = (char *)dlsym(libc, names[i]) - (char *)info.dli_fbase;
        ck_assert_str_eq(name_at(fixture, offset, false), names[i]);
    }
}

START_TEST(ids_do_not_depend_on_which_thread_finishes_first)
{
    static const char *const programs[] = {KNOWN_PLACES("gcc_static"), KNOWN_PLACES("gcc"),
                                           KNOWN_PLACES("gcc_lto"), KNOWN_PLACES("gcc_zlib"),
                                           KNOWN_PLACES("gcc_split")};
    struct sprof_catalog *catalog = sprof_catalog_new();
    for (size_t i = 0; i < SPROF_COUNT_OF(programs); i++) {
        struct sprof_module module = module_of(programs[i]);
        uint32_t id = sprof_catalog_add_module(catalog, &module);
        sprof_catalog_add_location(
            catalog, (struct sprof_location){marks_of(programs[i]).at[0].offset, id, true});
    }
    struct sprof_resolver *resolver = sprof_resolver_new(catalog, NULL);
    struct sprof_error error;
    ck_assert(sprof_resolver_update(resolver, &error));
    static const char *const chain[] = {"inner", "middle", "exported"};
    ck_assert_uint_eq(sprof_resolver_function_count(resolver), 3 * SPROF_COUNT_OF(programs));
    for (uint32_t id = 0; id < sprof_resolver_function_count(resolver); id++) {
        const struct sprof_function *function = sprof_resolver_function(resolver, id);
        ck_assert_uint_eq(function->module, id / 3);
        ck_assert_str_eq(function->name, chain[id % 3]);
        ck_assert_ptr_eq(function->file, sprof_resolver_function(resolver, 0)->file);
    }
    sprof_resolver_free(resolver);
    sprof_catalog_free(catalog);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, saved_symbols_name_the_kernel_within_their_bounds);
    tcase_add_test(tests, jit_names_lose_only_their_tier);
    tcase_add_test(tests, the_vdso_is_named_from_its_image);
#ifdef __x86_64__
    tcase_add_test(tests, a_jump_names_its_target_only_when_it_is_the_only_one);
#endif
    tcase_add_test(tests, libc_functions_have_the_names_that_callers_use);
    tcase_add_test(tests, ids_do_not_depend_on_which_thread_finishes_first);
}
