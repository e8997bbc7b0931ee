#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "collect/sweep.h"
#include "harness/files.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "host/live.h"

enum {
    /* Above any id that Linux gives. */
    FIRST_UNUSED_ID = 1 << 23
};

static struct sprof_run run;
static struct sprof_tasks tasks;
static struct sprof_sweep sweep;

START_TEST(tasks_whose_exit_was_lost_are_forgotten)
{
    sprof_tasks_init(&tasks, sprof_live_host_new((struct sprof_live_host_options){0}, &run));
    const struct sprof_task *self = sprof_tasks_get(&tasks, getpid(), getpid());
    int32_t id = FIRST_UNUSED_ID;
    for (int round = 0; round < 200; round++) {
        for (int i = 0; i < 50; i++, id += 4) {
            sprof_tasks_get(&tasks, getpid(), id);
            sprof_tasks_get(&tasks, id + 1, id + 1);
            sprof_tasks_get(&tasks, id + 2, id + 3);
        }
        ck_assert(sprof_sweep(&sweep, &tasks));
        ck_assert_uint_lt(sprof_map_count(&tasks.threads) + sprof_map_count(&tasks.groups), 3000);
    }
    ck_assert_ptr_eq(sprof_tasks_get(&tasks, getpid(), getpid()), self);
    ck_assert_uint_eq(self->exit_number, 0);
}
END_TEST

START_TEST(mappings_that_pile_up_are_read_afresh)
{
    sprof_tasks_init(&tasks, sprof_live_host_new((struct sprof_live_host_options){0}, &run));
    struct sprof_record record = {PERF_RECORD_MMAP, .pid = getpid(), .tid = getpid(),
                                  .mapping = {0, 0x1000, 0, "//anon", .executable = true}};
    for (int i = 0; i < 140000; i++) {
        record.mapping.start += 0x2000;
        sprof_tasks_apply(&tasks, &record);
    }
    ck_assert(sprof_sweep(&sweep, &tasks));
    const struct sprof_process *process =
        &sprof_tasks_get(&tasks, getpid(), getpid())->group->process;
    ck_assert_uint_lt(process->mapping_count, 200);
    ck_assert_ptr_nonnull(sprof_process_mapping(process, (uintptr_t)sprof_sweep));
}
END_TEST

static size_t open_descriptors(void)
{
    size_t count = 0;
    for (int fd = 0; fd < 2 * SPROF_OPEN_IMAGES; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

START_TEST(among_very_many_libraries_only_those_in_use_are_open)
{
    enum {
        LIBRARIES = SPROF_OPEN_IMAGES + 300
    };
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = limit.rlim_max;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
    run_ok(ARGV("cp", "/bin/true", "library"));
    struct stat status;
    ck_assert_int_eq(stat("library", &status), 0);
    const char *folder = keep(getcwd(NULL, 0));
    char path[PATH_MAX];
    struct sprof_record record = {PERF_RECORD_MMAP, .pid = getpid(), .tid = getpid(),
                                  .mapping = {0, 0x1000, 0, path, true, .inode = status.st_ino}};
    sprof_tasks_init(&tasks, sprof_live_host_new((struct sprof_live_host_options){0}, &run));
    size_t before = open_descriptors();
    for (int i = 0; i < LIBRARIES; i++) {
        snprintf(path, sizeof(path), "%s/%d", folder, i);
        record.mapping.start += 0x1000;
        ck_assert(link("library", path) == 0 && sprof_tasks_apply(&tasks, &record));
    }
    ck_assert_uint_eq(open_descriptors(), before + SPROF_OPEN_IMAGES);

    const struct sprof_process *process =
        &sprof_tasks_get(&tasks, getpid(), getpid())->group->process;
    const struct sprof_image *last = sprof_process_mapping(process, record.mapping.start)->image;
    ck_assert_str_eq(last->module.path, path);
    ck_assert_ptr_nonnull(sprof_image_elf(last));
    ck_assert_ptr_nonnull(last->module.image);
    ck_assert_uint_eq(open_descriptors(), before + SPROF_OPEN_IMAGES + 1);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, among_very_many_libraries_only_those_in_use_are_open);
    tcase_add_test(tests, tasks_whose_exit_was_lost_are_forgotten);
    tcase_add_test(tests, mappings_that_pile_up_are_read_afresh);
}
