/* Which file on the host may stand for a mapping of a process that has gone. */
#include <sys/stat.h>
#include <unistd.h>

#include "harness/files.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "process/mapped_file.h"

/* The mapping is of the file that `path` leads to now, but for a shift of its device. */
static bool is_adopted(const char *path, uint64_t device_shift)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    struct sprof_record record = {
        .pid = INT32_MAX,
        .tid = INT32_MAX,
        .mapping = {.path = path, .device = status.st_dev + device_shift, .inode = status.st_ino}};
    struct sprof_image image = {.module.path = path, .fd = -1};
    sprof_open_live_file(&image, &record);
    elf_end(image.elf);
    return image.fd >= 0;
}

static const char *here(const char *name)
{
    char *path;
    ck_assert_int_gt(asprintf(&path, "%s/%s", (char *)keep(getcwd(NULL, 0)), name), 0);
    return keep(path);
}

START_TEST(only_the_file_itself_by_its_own_path)
{
    put_text_file("library", "code");
    ck_assert_int_eq(symlink("library", "link"), 0);
    ck_assert_int_eq(symlink(".", "folder"), 0);
    ck_assert_int_eq(mkfifo("fifo", 0600), 0);
    ck_assert(is_adopted(here("library"), 0));
    ck_assert(!is_adopted(here("link"), 0));
    ck_assert(!is_adopted(here("folder/library"), 0));
    ck_assert(!is_adopted(here("fifo"), 0));
    ck_assert(!is_adopted("/proc/version", 0));
}

/* Inode numbers repeat from one tmpfs to the next. */
START_TEST(not_the_same_inode_number_of_another_device)
{
    char path[] = "/dev/shm/sprof-test-XXXXXX";
    ck_assert_int_eq(write(mkstemp(path), "code", 4), 4);
    bool same_is_adopted = is_adopted(path, 0);
    bool other_is_adopted = is_adopted(path, 1);
    unlink(path);
    ck_assert(same_is_adopted);
    ck_assert(!other_is_adopted);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, only_the_file_itself_by_its_own_path);
    tcase_add_test(tests, not_the_same_inode_number_of_another_device);
}
