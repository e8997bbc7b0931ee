/* Which of this machine's files and symbols may stand for those of a perf.data file. */
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "import/imported.h"

#define OWN_PROGRAM "/proc/self/exe"
#define OTHER_ARCH "riscv64"

enum {
    CODE = 0x400000,
    ALL_OF_IT = 1 << 30
};

static const struct sprof_module *first_module(const struct transcript *read)
{
    return sprof_catalog_module(read->catalog, 0);
}

static void sample_in(struct perf_mapping mapping)
{
    perf_add_event(&made, NULL, (struct perf_event_attr){0});
    perf_add_mapping(&made, mapping);
    perf_add_sample(&made,
                    (struct perf_sample){.ip = mapping.start,
                                         .misc = mapping.in_kernel ? PERF_RECORD_MISC_KERNEL : 0});
}

static bool is_used(uint64_t file_offset, uint64_t inode)
{
    sample_in((struct perf_mapping){OWN_PROGRAM, CODE, ALL_OF_IT, file_offset, .inode = inode});
    return first_module(import_made())->file_size != SPROF_SIZE_OUT_OF_REACH;
}

static void claim_machine(const char *host, const char *arch)
{
    struct utsname own;
    ck_assert_int_eq(uname(&own), 0);
    perf_set_text(&made, SPROF_FEATURE_HOSTNAME, host ? host : own.nodename);
    perf_set_text(&made, SPROF_FEATURE_ARCH, arch ? arch : own.machine);
    perf_set_text(&made, SPROF_FEATURE_OSRELEASE, own.release);
}

START_TEST(a_file_without_identity_is_used_only_if_it_can_be_the_one)
{
    struct stat status;
    ck_assert_int_eq(stat(OWN_PROGRAM, &status), 0);
    ck_assert(is_used(0, 0));
    ck_assert(!is_used(ALL_OF_IT, 0));
    claim_machine(NULL, NULL);
    ck_assert(is_used(0, status.st_ino));
    claim_machine(NULL, NULL);
    ck_assert(!is_used(0, status.st_ino + 1));
    claim_machine("elsewhere", NULL);
    ck_assert(!is_used(0, 0));
    claim_machine(NULL, OTHER_ARCH);
    ck_assert(!is_used(0, status.st_ino));
}

START_TEST(listed_build_ids_reach_their_modules)
{
    perf_list_build_id(&made, "/no/app", "12345678", 8);
    sample_in((struct perf_mapping){"/no/app", CODE, .length = 1});
    const struct sprof_build_id *build_id = &first_module(import_made())->build_id;
    ck_assert_uint_eq(build_id->size, 8);
    ck_assert_mem_eq(build_id->bytes, "12345678", 8);

    perf_list_build_id(&made, "/no/app", "12345678", 8);
    perf_list_build_id(&made, "/no/app", "87654321", 8);
    sample_in((struct perf_mapping){"/no/app", CODE, .length = 1});
    ck_assert_uint_eq(first_module(import_made())->build_id.size, 0);
}

START_TEST(a_build_id_may_follow_its_samples)
{
    sample_in((struct perf_mapping){"/no/app", CODE, .length = 1});
    perf_end_round(&made);
    perf_list_build_id(&made, "/no/app", "12345678", 8);
    struct sprof_buffer *list = &made.features[SPROF_FEATURE_BUILD_ID];
    sprof_buffer_bytes(&made.data, list->bytes.items, list->bytes.count);
    list->bytes.count = 0;
    ck_assert_uint_eq(first_module(import_made())->build_id.size, 8);
}

static uint64_t kernel_generation(const char *build_id, uint64_t start)
{
    perf_list_build_id(&made, "[kernel.kallsyms]", build_id, strlen(build_id));
    sample_in((struct perf_mapping){"[kernel.kallsyms]_text", start, 1, start, .in_kernel = true});
    const struct transcript *read = import_made();
    ck_assert_uint_eq(sprof_catalog_count(read->catalog, SPROF_ATTACHMENTS), 1);
    const struct sprof_attachment *text = sprof_catalog_attachment(read->catalog, 0);
    ck_assert_uint_eq(text->kind, SPROF_ATTACH_KERNEL_TEXT);
    ck_assert_uint_eq(text->start, start);
    return first_module(read)->generation;
}

START_TEST(other_kernels_stay_apart_and_unnamed)
{
    const uint64_t text = 0xffffffff81000000;
    uint64_t generation = kernel_generation("one", text);
    ck_assert_uint_eq(kernel_generation("one", text), generation);
    ck_assert_uint_ne(kernel_generation("two", text), generation);
    ck_assert_uint_ne(kernel_generation("one", text + CODE), generation);
}

START_TEST(a_kernel_without_a_build_id_gets_a_remedy)
{
    claim_machine(NULL, NULL);
    sample_in((struct perf_mapping){"[kernel.kallsyms]_text", CODE, 1, CODE, .in_kernel = true});
    assert_contains(import_made()->run_text, "--buildid-mmap");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_file_without_identity_is_used_only_if_it_can_be_the_one);
    tcase_add_test(tests, listed_build_ids_reach_their_modules);
    tcase_add_test(tests, a_build_id_may_follow_its_samples);
    tcase_add_test(tests, a_kernel_without_a_build_id_gets_a_remedy);
    tcase_add_test(tests, other_kernels_stay_apart_and_unnamed);
}
