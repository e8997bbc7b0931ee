/* A JIT compiler in miniature. Usage: jit_runtime map|dump|none STEP...
 * It prints its pid, and then takes each step:
 *   A=NAME   says that slot A (or B) now holds NAME
 *   A>B      says that the code in A has moved to B
 *   A:MS     runs the code in A for so many ms of CPU time
 *   A@LINE   says, in a jitdump, that the loop of the next code in A is on this line of mill.src
 *   A!       puts other code in A
 *   wait     makes the file "waiting", and waits for its removal
 *   hold     keeps what it says in a buffer until it exits
 *   isolate  as the first step: goes on in new pid and mount namespaces, with a /tmp of its own
 *   map      goes on with a perf map, beside the jitdump
 *   chop     takes the last byte off the file
 *   fifo, link, stale, foreign   spoil the map */
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    SLOT_SIZE = 64,
    UNSUPPORTED = 77
};

/* Counts its argument down to zero, in a frame of its own. */
#ifdef __x86_64__
static const uint8_t loop[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#else
static const uint32_t loop[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
                                0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif

static char *code;
static char path[64];
static FILE *listing;
static int is_dump;
static int holds;

static void must(int worked, const char *what)
{
    if (!worked) {
        perror(what);
        exit(1);
    }
}

static uint64_t now_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static uint64_t slot(char letter)
{
    return (uintptr_t)code + (uint64_t)(letter - 'A') * SLOT_SIZE;
}

static void put_record(uint32_t kind, const uint64_t *fields, size_t count, const char *name)
{
    size_t name_size = name ? strlen(name) + 1 : 0;
    size_t code_size = name ? SLOT_SIZE : 0;
    uint64_t head[] = {kind | (uint64_t)(24 + 8 * count + name_size + code_size) << 32,
                       now_ns(CLOCK_MONOTONIC), (uint64_t)getpid()};
    fwrite(head, sizeof(head), 1, listing);
    fwrite(fields, 8, count, listing);
    fwrite(name ? name : "", 1, name_size, listing);
    fwrite(code, 1, code_size, listing);
}

static void open_listing(const char *format)
{
    is_dump = strcmp(format, "dump") == 0;
    snprintf(path, sizeof(path), is_dump ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
    unlink(path);
    listing = strcmp(format, "none") == 0 ? fopen("/dev/null", "w") : fopen(path, "w+x");
    must(listing != NULL, path);
    if (!is_dump)
        return;
    const uint32_t header[10] = {0x4A695444, 1, sizeof(header), 0, 0, (uint32_t)getpid()};
    fwrite(header, sizeof(header), 1, listing);
    must(mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(listing), 0) != MAP_FAILED,
         "mmap");
}

static void put_text(const char *file, const char *text)
{
    FILE *out = fopen(file, "w");
    if (!out || fputs(text, out) < 0 || fclose(out) != 0)
        exit(UNSUPPORTED);
}

static void isolate(void)
{
    char users[32];
    char groups[32];
    snprintf(users, sizeof(users), "0 %u 1", geteuid());
    snprintf(groups, sizeof(groups), "0 %u 1", getegid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS) != 0)
        exit(UNSUPPORTED);
    put_text("/proc/self/setgroups", "deny");
    put_text("/proc/self/uid_map", users);
    put_text("/proc/self/gid_map", groups);
    if (mount("none", "/tmp", "tmpfs", 0, NULL) != 0)
        exit(UNSUPPORTED);
    int status;
    if (fork() != 0)
        exit(wait(&status) < 0 || status != 0);
}

static void spoil(const char *how)
{
    static const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    if (strcmp(how, "fifo") == 0) {
        must(unlink(path) == 0 && mkfifo(path, 0600) == 0, how);
    } else if (strcmp(how, "link") == 0) {
        char target[64];
        snprintf(target, sizeof(target), "/proc/%d/fd/%d", getpid(), fileno(listing));
        must(unlink(path) == 0 && symlink(target, path) == 0, how);
    } else if (strcmp(how, "stale") == 0) {
        must(futimens(fileno(listing), long_ago) == 0, how);
    } else if (fchown(fileno(listing), geteuid() + 1, (gid_t)-1) != 0) {
        unlink(path);
        exit(UNSUPPORTED);
    }
}

__attribute__((noinline)) static void run(char letter, uint64_t ms)
{
    uint64_t address = slot(letter);
    void (*function)(long);
    memcpy((void *)&function, &address, sizeof(function));
    uint64_t end_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID) + ms * 1000000;
    while (now_ns(CLOCK_PROCESS_CPUTIME_ID) < end_ns)
        function(500000);
}

/* The loop starts at byte 4 or 8, and the second entry has the first one's file. */
static void put_lines(uint64_t at, uint64_t line)
{
    const uint64_t head[] = {2 | (uint64_t)(32 + 16 + 9 + 16 + 2) << 32, now_ns(CLOCK_MONOTONIC),
                             at, 2};
    fwrite(head, sizeof(head), 1, listing);
    fwrite((uint64_t[]){at, 1}, 16, 1, listing);
    fwrite("mill.src", 9, 1, listing);
    fwrite((uint64_t[]){at + 4, line}, 16, 1, listing);
    fwrite("\xff", 2, 1, listing);
}

static void replace(char letter)
{
    char *start = code + slot(letter) - slot('A');
    memset(start + sizeof(loop), 0xcc, SLOT_SIZE - sizeof(loop));
}

static void wait_for_test(void)
{
    put_text("waiting", "");
    for (int ms = 0; access("waiting", F_OK) == 0; ms++) {
        must(ms < 30000, "wait");
        usleep(1000);
    }
}

static void take(const char *step)
{
    uint64_t at = slot(step[0]);
    if (step[1] == ':')
        run(step[0], strtoull(step + 2, NULL, 10));
    else if (step[1] == '@')
        put_lines(at, strtoull(step + 2, NULL, 10));
    else if (step[1] == '!')
        replace(step[0]);
    else if (strcmp(step, "wait") == 0)
        wait_for_test();
    else if (step[1] == '>')
        put_record(1, (uint64_t[]){slot(step[2]), at, slot(step[2]), SLOT_SIZE, 0}, 5, NULL);
    else if (step[1] == '=' && is_dump)
        put_record(0, (uint64_t[]){at, at, SLOT_SIZE, 0}, 4, step + 2);
    else if (step[1] == '=')
        fprintf(listing, "%llx %x %s\n", (unsigned long long)at, SLOT_SIZE, step + 2);
    else if (strcmp(step, "hold") == 0)
        holds = 1;
    else if (strcmp(step, "map") == 0)
        open_listing(step);
    else if (strcmp(step, "chop") == 0)
        must(truncate(path, ftell(listing) - 1) == 0, "truncate");
    else
        spoil(step);
    if (!holds)
        fflush(listing);
}

int main(int argc, char **argv)
{
    must(argc > 2, "usage");
    int isolates = strcmp(argv[2], "isolate") == 0;
    printf("%d\n", getpid());
    fflush(stdout);
    if (isolates)
        isolate();
    code = mmap(NULL, (size_t)2 * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    must(code != MAP_FAILED, "mmap");
    memcpy(code, loop, sizeof(loop));
    memcpy(code + SLOT_SIZE, loop, sizeof(loop));
    __builtin___clear_cache(code, code + (size_t)2 * SLOT_SIZE);
    open_listing(argv[1]);
    fflush(listing);
    for (int i = 2 + isolates; i < argc; i++)
        take(argv[i]);
    return 0;
}
