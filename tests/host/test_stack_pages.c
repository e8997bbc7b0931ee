/* The probe, on this process's own memory, which changes after the mappings have been listed. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/suite.h"
#include "host/stack_pages.h"

enum {
    PAGES = 8,
    SLOT_PAGE = 4
};

static size_t page;
static char *area;
static struct sprof_stack_pages pages;

static bool is_present(const char *addr)
{
    uint64_t entry = 0;
    ck_assert_int_eq(pread(pages.pagemap_fd, &entry, 8, (off_t)((uintptr_t)addr / page * 8)), 8);
    return entry >> 63;
}

static void assert_present(const char *expected)
{
    char found[PAGES + 1] = "";
    for (size_t i = 0; i < PAGES; i++)
        found[i] = is_present(area + i * page) ? 'x' : '.';
    ck_assert_str_eq(found, expected);
}

static void list_area(void)
{
    area = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(area, PAGES * page, MADV_NOHUGEPAGE);
    ck_assert(sprof_stack_pages_open(&pages, getpid()));
}

static void probe(void)
{
    sprof_map_in_hole(&pages, &(struct sprof_stack_hole){getpid(), getpid(), (uintptr_t)area + page,
                                                         (uintptr_t)area + SLOT_PAGE * page});
}

START_TEST(only_the_inside_of_a_frame_that_is_still_there)
{
    list_area();
    probe();
    assert_present("........");
    area[SLOT_PAGE * page] = 1;
    probe();
    assert_present(".xxxx...");
}

START_TEST(not_shared_memory_that_has_taken_its_place)
{
    list_area();
    ck_assert_ptr_eq(mmap(area, PAGES * page, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
                     area);
    area[SLOT_PAGE * page] = 1;
    probe();
    assert_present("....x...");
}

/* Nothing answers, so a fault would also hang the test. */
START_TEST(no_fault_in_memory_that_was_registered_meanwhile)
{
    list_area();
    area[SLOT_PAGE * page] = 1;
    int uffd = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK);
    struct uffdio_register range = {
        {(uintptr_t)area, PAGES * page}, UFFDIO_REGISTER_MODE_MISSING, 0};
    ck_assert_int_eq(ioctl(uffd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}), 0);
    ck_assert_int_eq(ioctl(uffd, UFFDIO_REGISTER, &range), 0);
    probe();
    struct uffd_msg message;
    ck_assert_int_eq(read(uffd, &message, sizeof(message)), -1);
    assert_present("....x...");
}

static atomic_int waiter;
static char *waiters_frame;

static void *wait_for_byte(void *fd)
{
    char byte;
    waiters_frame = __builtin_frame_address(0);
    waiter = gettid();
    return read(*(int *)fd, &byte, 1) == 1 ? fd : NULL;
}

START_TEST(below_a_waiting_threads_stack_pointer)
{
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, wait_for_byte, ends), 0);
    while (!waiter)
        usleep(1000);
    ck_assert(sprof_stack_pages_open(&pages, getpid()));
    /* The thread may not be waiting yet. */
    for (int tries = 0; tries < 2000 && !is_present(waiters_frame - (48 << 10)); tries++) {
        usleep(1000);
        sprof_map_in_waiting_stack(&pages, waiter);
    }
    ck_assert(is_present(waiters_frame - (48 << 10)));
    ck_assert(!is_present(waiters_frame - (256 << 10)));
    close(ends[1]);
    pthread_join(thread, NULL);
}

void add_tests(TCase *tests)
{
    page = (size_t)sysconf(_SC_PAGESIZE);
    tcase_add_test(tests, only_the_inside_of_a_frame_that_is_still_there);
    tcase_add_test(tests, not_shared_memory_that_has_taken_its_place);
    tcase_add_test(tests, below_a_waiting_threads_stack_pointer);
    int uffd = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
    if (uffd < 0) {
        skip_part("userfaultfd needs root");
        return;
    }
    close(uffd);
    tcase_add_test(tests, no_fault_in_memory_that_was_registered_meanwhile);
}
