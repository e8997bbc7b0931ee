/* side_stacks SCENE [wait]: runs on a small stack that lies just below memory which it never uses,
 * then prints how many userfaultfd faults were raised, and how many of those pages are in memory.
 * Both are 0 unless something else has reached in. With "wait" it first sleeps on that stack until
 * SIGUSR1.
 *
 *   coroutine, signal   the memory above is registered with userfaultfd
 *   stalled             the same as signal, but nothing answers faults
 *   pool                the memory above and below is other stacks of the same mapping
 *   pool-signal         the same, on an alternate stack, with the interrupted one above
 *   registered          the stack itself is registered, and has a frame with untouched pages
 *   shared, file        the stack is in such memory, and has that frame too */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline)) static
#else
#define FRAME __attribute__((noipa)) static
#endif
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

enum {
    PAGE = 4096,
    STACK_SIZE = 16 * PAGE,
    GAP_SIZE = 4 * PAGE,
    AREA_SIZE = 4 * STACK_SIZE,
    SPARSE_SIZE = 4 * PAGE,
    SPIN_MS = 500
};

static char *area;
static char *stack;
static int uffd = -1;
static atomic_int faults;
static bool waits;
static bool is_sparse;
static char *hole; /* a page in the middle of the sparse frame */

static void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(1);
    }
}

FRAME void spin(void)
{
    for (clock_t end = clock() + SPIN_MS * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 1000000; i++)
            KEEP(i);
}

FRAME void sparse_frame(void)
{
    char buffer[SPARSE_SIZE];
    hole = buffer + PAGE - (size_t)buffer % PAGE + PAGE;
    spin();
    KEEP(buffer);
}

FRAME void on_side_stack(void)
{
    if (waits) {
        sigset_t go;
        sigemptyset(&go);
        sigaddset(&go, SIGUSR1);
        require(write(STDOUT_FILENO, "ready\n", 6) == 6, "write");
        sigwaitinfo(&go, NULL);
    }
    if (is_sparse)
        sparse_frame();
    else
        spin();
    KEEP(0);
}

static void run_coroutine(void *base, void (*function)(void))
{
    static ucontext_t caller;
    static ucontext_t coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = base, .ss_size = STACK_SIZE};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, function, 0);
    swapcontext(&caller, &coroutine);
}

static void handle(int number)
{
    on_side_stack();
    KEEP(number);
}

static void run_handler(void)
{
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR2);
}

/* Counts the faults at pages that the program has no use for. */
static void *answer_faults(void *unused)
{
    struct uffd_msg message;
    while (poll(&(struct pollfd){.fd = uffd, .events = POLLIN}, 1, -1) == 1) {
        if (read(uffd, &message, sizeof(message)) != sizeof(message))
            continue;
        char *page = (char *)(size_t)(message.arg.pagefault.address / PAGE * PAGE);
        faults += page >= stack + STACK_SIZE || page == hole;
        ioctl(uffd, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){.range = {(size_t)page, PAGE}});
    }
    return unused;
}

static void register_range(const char *start, size_t size, bool answers)
{
    uffd = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK);
    struct uffdio_register range = {{(size_t)start, size}, UFFDIO_REGISTER_MODE_MISSING, 0};
    require(uffd >= 0 && ioctl(uffd, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) == 0 &&
                ioctl(uffd, UFFDIO_REGISTER, &range) == 0,
            "userfaultfd");
    pthread_t pager;
    require(!answers || pthread_create(&pager, NULL, answer_faults, NULL) == 0, "pthread_create");
}

/* By the page table, since a file's pages may be in memory without being mapped. */
static int count_present(const char *start, size_t size)
{
    int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    int count = 0;
    for (size_t page = (size_t)start / PAGE; page < ((size_t)start + size) / PAGE; page++) {
        unsigned long long entry;
        require(pread(pagemap, &entry, 8, (off_t)page * 8) == 8, "pagemap");
        count += (int)(entry >> 63);
    }
    close(pagemap);
    return count;
}

static void map_area(const char *scene)
{
    int flags = strcmp(scene, "shared") == 0 ? MAP_SHARED : MAP_PRIVATE;
    int fd = strcmp(scene, "file") == 0 ? memfd_create("stacks", MFD_CLOEXEC) : -1;
    require(fd < 0 || ftruncate(fd, AREA_SIZE) == 0, "ftruncate");
    area = mmap(NULL, AREA_SIZE, PROT_READ | PROT_WRITE, fd < 0 ? flags | MAP_ANONYMOUS : flags, fd,
                0);
    require(area != MAP_FAILED, "mmap");
    madvise(area, AREA_SIZE, MADV_NOHUGEPAGE);
    /* A guard below makes it look more like a thread's stack. */
    mprotect(area, PAGE, PROT_NONE);
    stack = area + STACK_SIZE;
}

int main(int argc, char **argv)
{
    require(argc > 1, "usage");
    const char *scene = argv[1];
    waits = argc > 2;
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    map_area(scene);
    char *above = stack + STACK_SIZE;
    bool keeps_hole = strstr("registered shared file", scene);
    is_sparse = keeps_hole || strcmp(scene, "pool") == 0;
    if (strstr("coroutine signal stalled", scene))
        register_range(above, STACK_SIZE, strcmp(scene, "stalled") != 0);
    else if (strcmp(scene, "registered") == 0)
        register_range(stack, STACK_SIZE, true);
    else
        above[GAP_SIZE] = 1; /* as the top of the next stack would be */

    /* The coroutine that a signal interrupts uses only its top, which lies past the gap. */
    if (strstr("signal stalled", scene))
        run_handler();
    else if (strcmp(scene, "pool-signal") == 0)
        run_coroutine(above + GAP_SIZE + 3 * PAGE - STACK_SIZE, run_handler);
    else
        run_coroutine(stack, on_side_stack);

    struct uffd_msg unanswered;
    faults += uffd >= 0 && read(uffd, &unanswered, sizeof(unanswered)) > 0;
    int present = count_present(area, STACK_SIZE + PAGE) + count_present(above, GAP_SIZE) +
                  (keeps_hole ? count_present(hole, PAGE) : 0);
    printf("%d faults, %d pages\n", faults, present);
    return 0;
}
