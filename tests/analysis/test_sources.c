#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/synthetic.h"
#include "harness/files.h"
#include "source/sources.h"

START_TEST(any_encoding_of_a_line_reads_the_same)
{
    static const char *const texts[] = {
        "first\n    x = 1; /* caf\xc3\xa9 */\n",
        "first\r\n\tx\t=  1; /* caf\xe9 */ \r\n",
        "\357\273\277first\nx = 1; /* caf\xc3\xa9 */",
        "first\rx = 1; /* caf\xc3\xa9 */\r",
    };
    put_text_file("a b.c", texts[_i]);
    struct sprof_sources sources = sprof_sources_empty(&INPUT());
    ck_assert_str_eq(sprof_sources_line(&sources, "a b.c", 1), "first");
    ck_assert_str_eq(sprof_sources_line(&sources, "a b.c", 2), "x = 1; /* caf\xc3\xa9 */");
    ck_assert_ptr_null(sprof_sources_line(&sources, "a b.c", 3));
    sprof_sources_clear(&sources);
}

START_TEST(a_long_line_is_cut_between_characters)
{
    char line[1002] = "x";
    for (size_t i = 1; i < 1001; i++)
        line[i] = i % 2 ? '\xc3' : '\xa9';
    put_text_file("long.c", line);
    struct sprof_sources sources = sprof_sources_empty(&INPUT());
    line[399] = '\0';
    ck_assert_str_eq(sprof_sources_line(&sources, "long.c", 1), line);
    sprof_sources_clear(&sources);
}

START_TEST(what_is_no_source_is_unknown)
{
    put_text_file("huge.c", "text\n");
    ck_assert_int_eq(truncate("huge.c", 1L << 32), 0);
    ck_assert_int_eq(mkfifo("fifo.c", 0600), 0);
    static const char *const paths[] = {"huge.c", "fifo.c", "absent.c", ".", "/dev/zero"};
    struct sprof_sources sources = sprof_sources_empty(&INPUT());
    for (size_t i = 0; i < SPROF_COUNT_OF(paths); i++)
        ck_assert_ptr_null(sprof_sources_line(&sources, paths[i], 1));
    ck_assert_str_eq(sources.first_unread, "huge.c");
    ck_assert_int_eq(sources.first_unread_errno, EFBIG);
    ck_assert(!sources.failed);
    sprof_sources_clear(&sources);
}

START_TEST(a_map_replaces_whole_folders)
{
    ck_assert_int_eq(mkdir("new", 0700), 0);
    put_text_file("new/a.c", "found\n");
    struct sprof_input input = INPUT(.source_maps = STRINGS("/ol=wrong", "/old/=new", ".=new"));
    struct sprof_sources sources = sprof_sources_empty(&input);
    ck_assert_pstr_eq(sprof_sources_line(&sources, "/old/a.c", 1), "found");
    ck_assert_pstr_eq(sprof_sources_line(&sources, "a.c", 1), "found");
    ck_assert_ptr_null(sprof_sources_line(&sources, "/a.c", 1));
    sprof_sources_clear(&sources);
}

START_TEST(namesakes_keep_the_folders_that_differ)
{
    static const char *const names[][2] = {
        {"/src/main.c", "main.c"},           {"/src/main.c", "main.c"},
        {"/src/net/util.c", "net/util.c"},   {"/src/a/io/util.c", "a/io/util.c"},
        {"/src/b/io/util.c", "b/io/util.c"}, {"util.c", "util.c"},
    };
    struct sprof_sources sources = sprof_sources_empty(&INPUT());
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++)
        sprof_sources_declare(&sources, names[i][0]);
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++)
        ck_assert_str_eq(sprof_sources_short_name(&sources, names[i][0]), names[i][1]);
    sprof_sources_clear(&sources);
}

START_TEST(a_system_source_does_not_hide_a_missing_one_of_the_user)
{
    struct sprof_input input = INPUT();
    struct sprof_sources sources = sprof_sources_empty(&input);
    static const char *const paths[] = {"elf/rtld.c", "/absent/a.c", "io/read.c", "/absent/b.c"};
    for (size_t i = 0; i < SPROF_COUNT_OF(paths); i++)
        ck_assert_ptr_null(sprof_sources_raw_line(&sources, paths[i], 1));
    ck_assert_str_eq(sources.first_unread, "/absent/a.c");
    sprof_sources_clear(&sources);
}

START_TEST(a_lone_return_ends_no_line_in_go_or_rust)
{
    const char *path = _i ? "a.go" : "a.rs";
    put_text_file(path, "// one\rstill one\ntwo\n");
    struct sprof_sources sources = sprof_sources_empty(&INPUT());
    ck_assert_str_eq(sprof_sources_line(&sources, path, 2), "two");
    sprof_sources_clear(&sources);
}

static const struct {
    const char *function, *text, *declared;
    bool has_moved;
} definitions[] = {
    {"walk", "int walk(int n)\n{", "int other;", true},
    {"tree::walk(int)", "int tree::walk (int n) {", NULL, true},
    {"main.walk", "func walk(n int) {", "", true},
    {"walk", "int walk(int n) {", "int walk(int n) {", false},
    {"walk", "int walk(int n);\nint f() {\n  walk(1);", "DEFINE(alk)", false},
    {"walk", "int walk(int n);\nint sleepwalk(void) {", "define(alk)", false},
    {"walk", "int walk(int n) {", "DEFINE_FAST(alk)", false},
};

START_TEST(only_a_definition_elsewhere_shows_that_a_function_moved)
{
    ck_assert(sprof_function_has_moved(definitions[_i].function, definitions[_i].text,
                                       definitions[_i].declared) == definitions[_i].has_moved);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, any_encoding_of_a_line_reads_the_same, 0, 4);
    tcase_add_test(tests, a_long_line_is_cut_between_characters);
    tcase_add_test(tests, what_is_no_source_is_unknown);
    tcase_add_test(tests, a_map_replaces_whole_folders);
    tcase_add_test(tests, namesakes_keep_the_folders_that_differ);
    tcase_add_test(tests, a_system_source_does_not_hide_a_missing_one_of_the_user);
    tcase_add_loop_test(tests, a_lone_return_ends_no_line_in_go_or_rust, 0, 2);
    tcase_add_loop_test(tests, only_a_definition_elsewhere_shows_that_a_function_moved, 0,
                        SPROF_COUNT_OF(definitions));
}
