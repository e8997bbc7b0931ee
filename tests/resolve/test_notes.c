/* Each remedy must be one that works for the recording in hand. */
#include <errno.h>

#include "harness/program.h"
#include "harness/suite.h"
#include "resolve/notes.h"

static const struct {
    struct sprof_jit_process process;
    const char *has;
    const char *lacks;
} runtimes[] = {
    {{7, SPROF_JIT_JAVA, .version = 17},
     "jcmd 7 Compiler.perfmap while it runs, best just before",
     "node"},
    {{7, SPROF_JIT_JAVA, .version = 11}, "Java 11 cannot", "-XX:"},
    {{7, SPROF_JIT_JAVA, .version = 0}, "need Java 16", "node"},
    {{7, SPROF_JIT_NODE, .has_listing = true}, "does not list", "--perf"},
    {{7, .version = 0}, "PostgreSQL with jit_profiling_support=on", "jcmd"},
    {{7, SPROF_JIT_DOTNET, .version = 0}, "DOTNET_PerfMapEnabled=1", "java"},
};

START_TEST(a_runtime_is_told_its_own_flag)
{
    struct sprof_error note;
    sprof_note_unsaved_symbols(&(struct sprof_module){.kind = SPROF_MODULE_JIT, .path = "[jit]"},
                               &runtimes[_i].process, &note);
    assert_contains(note.message, runtimes[_i].has);
    ck_assert_ptr_null(strstr(note.message, runtimes[_i].lacks));
}

static const struct {
    const char *path;
    uint8_t build_id_size;
    int download_errno;
    bool is_offered;
} stripped[] = {
    {"/usr/bin/memcached", 20, 0, true},
    {"/usr/bin/memcached", 0, 0, false},
    {"/usr/bin/memcached", 20, ENOENT, false},
    {"/usr/local/bin/app", 20, 0, false},
    {"/home/a/app", 20, 0, false},
};

START_TEST(debuginfod_is_offered_where_it_can_help)
{
    struct sprof_module module = {.kind = SPROF_MODULE_FILE,
                                  .path = stripped[_i].path,
                                  .build_id.size = stripped[_i].build_id_size};
    struct sprof_condition condition = {.match = SPROF_MATCH_VERIFIED,
                                        .findings.download_errno = stripped[_i].download_errno};
    struct sprof_error note;
    ck_assert(sprof_note_binary(&module, &condition, &note));
    ck_assert_int_eq(strstr(note.message, "set DEBUGINFOD_URLS") != NULL, stripped[_i].is_offered);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_runtime_is_told_its_own_flag, 0, SPROF_COUNT_OF(runtimes));
    tcase_add_loop_test(tests, debuginfod_is_offered_where_it_can_help, 0,
                        SPROF_COUNT_OF(stripped));
}
