/* Only the right file may give names, and a note must say what is missing. */
#include <stdio.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "resolve/fixture.h"
#include "support/file.h"

#define OPTIONS(...) (&(struct sprof_resolver_options){__VA_ARGS__})

static const char *const with_and_without_id[] = {KNOWN_PLACES("gcc"), KNOWN_PLACES("gcc_no_id")};

static void install(const char *from, const char *to)
{
    run_ok(ARGV("install", "-D", from, to));
}

static void split_debug_file(const char *program)
{
    run_ok(ARGV("objcopy", "--only-keep-debug", program, "app.debug"));
    run_ok(ARGV("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", program, "app"));
}

START_TEST(a_rebuilt_file_gives_no_names)
{
    install(with_and_without_id[_i], "app");
    struct marks marks = marks_of("./app");
    struct fixture fixture = fixture_for(module_of("app"), NULL);
    install(KNOWN_PLACES("gcc_parts"), "app");
    assert_marks_unnamed(fixture, &marks);
    assert_contains(note_of(fixture), "does not match");
}

START_TEST(a_content_hash_outranks_size_and_time)
{
    install(KNOWN_PLACES("gcc_no_id"), "app");
    struct marks marks = marks_of("./app");
    size_t size;
    char *bytes = keep(sprof_read_file("app", SIZE_MAX, &size));
    XXH128_canonical_t hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes, size));
    struct sprof_attachment attachment = {
        .kind = SPROF_ATTACH_CONTENT_HASH, .bytes = hash.digest, .size = sizeof(hash.digest)};

    struct sprof_module touched = module_of("app");
    touched.modified_ns++;
    assert_marks_unnamed(fixture_for(touched, NULL), &marks);
    struct fixture same = fixture_for(touched, NULL);
    fixture_attach(same, attachment);
    assert_marks_resolve(same, &marks);

    hash.digest[0] ^= 1;
    struct fixture different = fixture_for(module_of("app"), NULL);
    fixture_attach(different, attachment);
    assert_marks_unnamed(different, &marks);
}

START_TEST(a_module_without_identity_is_unverified)
{
    struct marks marks = marks_of(KNOWN_PLACES("gcc"));
    struct fixture fixture = fixture_for(
        (struct sprof_module){.kind = SPROF_MODULE_FILE, .path = KNOWN_PLACES("gcc")}, NULL);
    assert_marks_resolve(fixture, &marks);
    assert_contains(note_of(fixture), "unverified");
}

START_TEST(a_missing_file_is_found_through_symfs)
{
    struct marks marks = marks_of(KNOWN_PLACES("gcc"));
    struct sprof_module module = module_of(KNOWN_PLACES("gcc"));
    module.path = "/no such/caf\xc3\xa9";
    struct fixture missing = fixture_for(module, NULL);
    assert_marks_unnamed(missing, &marks);
    ck_assert_uint_eq(place_at(missing, 0x1234, true)->address, 0x1234);
    assert_contains(note_of(missing), "No such file");
    assert_contains(note_of(missing), "--symfs");

    split_debug_file(KNOWN_PLACES("gcc"));
    install("app", "root/no such/caf\xc3\xa9");
    install("app.debug", "root/usr/lib/debug/no such/app.debug");
    assert_marks_resolve(fixture_for(module, OPTIONS(.symfs = "root")), &marks);
}

START_TEST(stripped_code_is_grouped_and_borrows_no_name)
{
    run_ok(ARGV("objcopy", "--strip-all", KNOWN_PLACES("gcc"), "app"));
    struct marks all = marks_of("./app");
    struct marks hidden = marks_in(&all, "hidden");
    struct fixture fixture = fixture_for(module_of("app"), NULL);
    ck_assert_str_eq(function_at(fixture, marks_in(&all, "exported").at[0])->name, "exported");
    assert_marks_unnamed(fixture, &hidden);
    ck_assert_ptr_eq(function_at(fixture, hidden.at[0]), function_at(fixture, hidden.at[1]));

    const char *line = strstr(run_ok(ARGV("nm", "-P", KNOWN_PLACES("gcc"))).out, "\nhidden t ");
    char expected[32];
    snprintf(expected, sizeof(expected), "app+0x%llx",
             strtoull(line + strlen("\nhidden t "), NULL, 16));
    ck_assert_str_eq(function_at(fixture, hidden.at[0])->name, expected);
    assert_contains(note_of(fixture), "stripped");
}

START_TEST(a_debuglink_is_followed_and_checked)
{
    split_debug_file(with_and_without_id[_i]);
    struct marks all = marks_of("./app");
    assert_marks_resolve(fixture_for(module_of("app"), NULL), &all);

    run_ok(ARGV("objcopy", "--only-keep-debug", KNOWN_PLACES("gcc_parts"), "app.debug"));
    struct marks hidden = marks_in(&all, "hidden");
    struct fixture fixture = fixture_for(module_of("app"), NULL);
    assert_marks_unnamed(fixture, &hidden);
    assert_contains(note_of(fixture), "another build");
}

START_TEST(a_debug_file_is_found_by_build_id)
{
    split_debug_file(KNOWN_PLACES("gcc"));
    struct sprof_module module = module_of("app");
    char path[128];
    char *end = stpcpy(path, "store/.build-id/");
    for (size_t i = 0; i < module.build_id.size; i++)
        end += sprintf(end, i ? "%02x" : "%02x/", module.build_id.bytes[i]);
    stpcpy(end, ".debug");
    install("app.debug", path);
    unlink("app.debug");
    struct marks marks = marks_of("./app");
    assert_marks_resolve(
        fixture_for(module, OPTIONS(.debug_dirs = ARGV("none", "store"), .debug_dir_count = 2)),
        &marks);
}

START_TEST(a_dwz_file_is_used_and_checked)
{
    install(KNOWN_PLACES("gcc"), "app");
    install(KNOWN_PLACES("gcc_parts"), "other");
    run_ok(ARGV("dwz", "-m", "common", "app", "other"));
    struct marks marks = marks_of("./app");
    assert_marks_resolve(fixture_for(module_of("app"), NULL), &marks);

    install(KNOWN_PLACES("gcc_dwarf4"), "common");
    struct fixture fixture = fixture_for(module_of("app"), NULL);
    ck_assert_str_eq(function_at(fixture, marks.at[0])->name, "exported");
    assert_contains(note_of(fixture), "dwz");
}

START_TEST(a_missing_dwo_file_costs_only_inlined_functions)
{
    run_ok(ARGV("gcc", "-D_GNU_SOURCE", "-O2", "-g", "-gsplit-dwarf", "-c", KNOWN_PLACES_SOURCE,
                "-o", "app.o"));
    run_ok(ARGV("gcc", "app.o", "-o", "app"));
    ck_assert_int_eq(unlink("app.dwo"), 0);
    struct marks all = marks_of("./app");
    struct marks marks = marks_in(&all, "split");
    struct fixture fixture = fixture_for(module_of("app"), NULL);
    assert_marks_resolve(fixture, &marks);
    assert_contains(note_of(fixture), ".dwo");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_rebuilt_file_gives_no_names, 0, 2);
    tcase_add_test(tests, a_content_hash_outranks_size_and_time);
    tcase_add_test(tests, a_module_without_identity_is_unverified);
    tcase_add_test(tests, a_missing_file_is_found_through_symfs);
    tcase_add_test(tests, stripped_code_is_grouped_and_borrows_no_name);
    tcase_add_loop_test(tests, a_debuglink_is_followed_and_checked, 0, 2);
    tcase_add_test(tests, a_debug_file_is_found_by_build_id);
    tcase_add_test(tests, a_missing_dwo_file_costs_only_inlined_functions);
    if (access("/usr/bin/dwz", X_OK) == 0)
        tcase_add_test(tests, a_dwz_file_is_used_and_checked);
    else
        skip_part("no dwz");
}
