/* No command loses a file that is in the way of its output, or leaves litter. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/recorded.h"
#include "harness/files.h"
#include "harness/suite.h"

#define RECORD "\"$SPROF\" record -q --no-cache -e cpu-clock:u "
#define PACK "\"$SPROF\" pack ../input "
#define EXPORT "\"$SPROF\" export --format folded ../input "
#define DIFF "\"$SPROF\" diff ../input ../input2 "

/* Each writes to "$OUT". A command that is refused must not have run. */
static const char *const writers[] = {RECORD "-o \"$OUT\" touch ../ran", PACK "-o \"$OUT\"",
                                      EXPORT "-o \"$OUT\"", DIFF "-o \"$OUT\""};

enum {
    FIRST_EXPORTER = 2,
    WRITER_COUNT = SPROF_COUNT_OF(writers)
};

static const char *shell(const char *script)
{
    return run_ok(ARGV("sh", "-ec", script)).out;
}

static void set_up(void)
{
    setenv("SPROF", SPROF_PROGRAM, 1);
    setenv("TASKS", TASKS, 1);
    setenv("OUT", "out", 1);
    umask(0);
    shell(RECORD "-o input \"$TASKS\" spin 20;" RECORD "-o input2 \"$TASKS\" spin 20; mkdir work");
    ck_assert_int_eq(chdir("work"), 0);
}

static const char *snapshot(void)
{
    return shell("ls -Ai; find . -type f -exec cksum {} + | sort");
}

static void assert_refused(const char *script, const char *why)
{
    unlink("../ran");
    struct outcome outcome = run_program(ARGV("sh", "-c", script));
    ck_assert_msg(outcome.status == 1, "%s: status %d: %s", script, outcome.status, outcome.err);
    assert_contains(outcome.err, why);
    ck_assert_int_ne(access("../ran", F_OK), 0);
}

static void assert_refused_harmlessly(const char *script, const char *why)
{
    const char *before = snapshot();
    assert_refused(script, why);
    ck_assert_str_eq(snapshot(), before);
}

static void assert_written_by(int writer, const char *path)
{
    if (writer < FIRST_EXPORTER)
        ck_assert_uint_eq(read_recorded(path)->run.event_count, 1);
    else
        ck_assert_str_eq(file_contents(path, NULL),
                         shell(writer == FIRST_EXPORTER ? EXPORT : DIFF));
}

START_TEST(a_recording_displaces_no_other_file)
{
    shell("echo notes >out");
    assert_refused_harmlessly(writers[_i], "out is not a recording");
    shell("mv out out.old; cp ../input out");
    assert_refused_harmlessly(writers[_i], "out.old is not a recording");
    shell("rm out.old; ln -s ../input out.old");
    assert_refused_harmlessly(writers[_i], "out.old is not a recording");
}

START_TEST(a_recording_or_perf_data_becomes_the_old_one)
{
    shell("cp ../input out.old; printf PERFILE2h\1 >out");
    shell(writers[_i]);
    ck_assert_str_eq(file_contents("out.old", NULL), "PERFILE2h\1");
    shell("cp out ../first");
    shell(writers[_i]);
    ck_assert_str_eq(shell("cmp out.old ../first; ls -A"), "out\nout.old\n");
}

START_TEST(an_empty_file_gives_way_to_a_private_one)
{
    shell(": >out; echo notes >out.old");
    shell(writers[_i]);
    assert_written_by(_i, "out");
    ck_assert_str_eq(shell("ls -A; cat out.old; stat -c %a out"), "out\nout.old\nnotes\n600\n");
}

START_TEST(an_export_replaces_anything_but_a_recording)
{
    shell("cp ../input out");
    assert_refused_harmlessly(writers[_i], "out is a recording");
    shell("rm out; ln -s ../input out");
    assert_refused_harmlessly(writers[_i], "out is a recording");
    shell("rm out; printf PERFILE2h\1 >out");
    assert_refused_harmlessly(writers[_i], "out is a recording");
    shell("seq 100000 >out");
    shell(writers[_i]);
    assert_written_by(_i, "out");
    ck_assert_str_eq(shell("ls -A; stat -c %a out"), "out\n600\n");
}

START_TEST(a_link_stays_and_its_target_is_written)
{
    shell("mkdir -p far/away; ln -s \"$PWD/far/away\" near; ln -s ../target near/link;"
          "ln -s near/link out");
    for (int i = 0; i < 2; i++)
        shell(writers[_i]);
    assert_written_by(_i, "far/target");
    ck_assert_str_eq(shell("readlink out; ls -A far"), _i < FIRST_EXPORTER
                                                           ? "near/link\naway\ntarget\ntarget.old\n"
                                                           : "near/link\naway\ntarget\n");
    shell("rm out; ln -s out out");
    assert_refused_harmlessly(writers[_i], "Too many levels");
}

START_TEST(devices_pipes_and_descriptors_are_written_as_they_are)
{
    setenv("WRITE", writers[_i], 1);
    shell("OUT=/dev/null; eval \"$WRITE\"; test -c /dev/null;"
          "OUT=-; eval \"$WRITE\" >a;"
          "OUT=/dev/stdout; eval \"$WRITE\" >b; eval \"$WRITE\" | cat >c;"
          "OUT=/dev/fd/7; eval \"$WRITE\" 7>d;"
          "mkfifo out; cat out >e & OUT=out; eval \"$WRITE\"; wait; test -p out");
    for (char name[] = "a"; *name <= 'e'; ++*name)
        assert_written_by(_i, name);
    ck_assert_str_eq(shell("ls -A"), "a\nb\nc\nd\ne\nout\n");
    assert_refused_harmlessly("cp ../input ../copy; OUT=/dev/stdout; eval \"$WRITE\" >>../copy",
                              "open on a recording");
}

START_TEST(standard_output_is_shared_with_an_export_but_not_with_a_recording)
{
    shell("{ echo first;" EXPORT "-o /dev/stdout; echo last; } >a;"
          "{ echo first;" EXPORT "; echo last; } >b; cmp a b");
    ck_assert_str_eq(shell(RECORD "-o /dev/stdout echo words 2>&1 >out"), "words\n");
    assert_written_by(0, "out");
}

/* The limit's signal comes at the first write, and ends sprof unless it is ignored. */
START_TEST(a_failed_or_killed_write_leaves_the_old_file)
{
    setenv("WRITE", writers[_i], 1);
    shell(_i < FIRST_EXPORTER ? "cp ../input out; cp ../input2 out.old" : "echo precious >out");
    const char *before = snapshot();
    /* pack first writes its samples to a temporary file. */
    assert_contains(shell("(trap '' XFSZ; ulimit -f 0; eval \"$WRITE\") 2>&1 | cat"),
                    _i == 1 ? ": File too large. Set TMPDIR" : "cannot write out: File too large");
    ck_assert_str_eq(snapshot(), before);
    int status = run_program(ARGV("sh", "-c", "ulimit -c 0; ulimit -f 0; eval \"$WRITE\"")).status;
    ck_assert_int_eq(status, 128 + SIGXFSZ);
    ck_assert_str_eq(snapshot(), before);
}

/* Its command leaves its id in ../pid, and waits. */
static struct child start_recorder(bool rotates)
{
    setenv("ROTATE", rotates ? "--rotate 1h" : "", 1);
    struct child recorder = start_program(
        ARGV("sh", "-c",
             "exec " RECORD
             "$ROTATE -o out sh -c 'echo $$ >../pid; \"$TASKS\" spin 20; exec sleep 60'"),
        NULL);
    shell("until \"$SPROF\" report --by thread out*; do sleep 0.1; done");
    return recorder;
}

START_TEST(a_live_recording_is_locked_until_its_recorder_dies)
{
    struct child recorder = start_recorder(_i);
    const char *files = shell("ls -Ai");
    assert_refused(RECORD "$ROTATE ${ROTATE:+--keep 1} -o ../work/./out touch ../ran",
                   "another sprof is writing");
    for (int writer = 0; writer < WRITER_COUNT; writer++) {
        setenv("WRITE", writers[writer], 1);
        assert_refused("OUT=$(ls); eval \"$WRITE\"", "another sprof is writing");
    }
    ck_assert_str_eq(shell("ls -Ai"), files);
    shell(RECORD "$ROTATE -o beside true; rm beside*");

    kill(recorder.pid, SIGKILL);
    finish_program(&recorder);
    ck_assert_str_eq(shell("ls -Ai"), files);
    /* The first one's command still runs. */
    shell("\"$SPROF\" report out*;" RECORD "$ROTATE -o out true; kill $(cat ../pid)");
    ck_assert_str_eq(shell("ls -A | wc -l"), "2\n");
}

START_TEST(a_live_recording_is_safe_under_any_name)
{
    struct child recorder = start_recorder(false);
    shell("mv out other.old; cp ../input other");
    assert_refused(RECORD "-o other touch ../ran", "another sprof is writing other.old");
    shell("mv other.old other.20010101T000000.000Z;" RECORD "--rotate 1h --keep 1 -o other true");
    kill(recorder.pid, SIGTERM);
    finish_program(&recorder);
    assert_written_by(0, "other.20010101T000000.000Z");
}

START_TEST(text_that_starts_like_a_recording_is_none)
{
    static const char *const scripts[] = {"echo PERFILE2 is the magic >out", "printf PERFILE2 >out",
                                          "echo SPROFREC >out"};
    for (size_t i = 0; i < SPROF_COUNT_OF(scripts); i++) {
        shell(scripts[i]);
        assert_refused_harmlessly(writers[0], "out is not a recording");
    }
}

START_TEST(a_pack_does_not_push_out_its_input)
{
    shell("cp ../input out.old; cp ../input2 out; ln -s out link");
    assert_refused_harmlessly("\"$SPROF\" pack out.old -o out", "out.old would be lost");
    assert_refused_harmlessly("\"$SPROF\" pack - -o link <out.old", "would be lost");
    shell("rm out; \"$SPROF\" pack out.old -o out; cmp out.old ../input");
}

START_TEST(a_command_keeps_the_recording_that_it_names)
{
    shell("cp ../input out; cp ../input2 out.old");
    assert_refused_harmlessly(RECORD "-o out touch ../ran ./out", "the command names ./out,");
    assert_refused_harmlessly(RECORD "-o out touch ../ran --reference=out.old", "names out.old,");
    shell(RECORD "-o new echo new out");
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, a_recording_displaces_no_other_file, 0, FIRST_EXPORTER);
    tcase_add_loop_test(tests, a_recording_or_perf_data_becomes_the_old_one, 0, FIRST_EXPORTER);
    tcase_add_loop_test(tests, an_empty_file_gives_way_to_a_private_one, 0, WRITER_COUNT);
    tcase_add_loop_test(tests, an_export_replaces_anything_but_a_recording, FIRST_EXPORTER,
                        WRITER_COUNT);
    tcase_add_loop_test(tests, a_link_stays_and_its_target_is_written, 0, WRITER_COUNT);
    tcase_add_loop_test(tests, devices_pipes_and_descriptors_are_written_as_they_are, 0,
                        WRITER_COUNT);
    tcase_add_test(tests, standard_output_is_shared_with_an_export_but_not_with_a_recording);
    tcase_add_loop_test(tests, a_failed_or_killed_write_leaves_the_old_file, 1, WRITER_COUNT);
    tcase_add_loop_test(tests, a_live_recording_is_locked_until_its_recorder_dies, 0, 2);
    tcase_add_test(tests, a_live_recording_is_safe_under_any_name);
    tcase_add_test(tests, text_that_starts_like_a_recording_is_none);
    tcase_add_test(tests, a_pack_does_not_push_out_its_input);
    tcase_add_test(tests, a_command_keeps_the_recording_that_it_names);
}
